"""A build run, from a plan to an installed SDK."""

from collections.abc import Collection

from stackbuild.engine import installation, provisioning, sharing
from stackbuild.engine.assessment import Assessment, Assessor, to_compile
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.plan.package import Package, Plan


def refusal(package: Package) -> WorkError:
    cause = f"{package.name} {package.verdict.remark}"
    hint = f"It supports {', '.join(package.head.gpus.supported)}." if package.head.gpus else ""
    return WorkError("unsupported-gpu", cause, place=package.path, hint=hint)


def frozen_by_no_deps(plan: Plan) -> set[str]:
    return plan.packages.keys() - set(plan.targets)


class BuildRun:
    """`forced` are built even if the store has them; `frozen` stay as they are installed."""

    def __init__(
        self,
        project: Project,
        plan: Plan,
        forced: Collection[str] = (),
        frozen: Collection[str] = (),
    ) -> None:
        self._project = project
        plan, self._unobtainable = provisioning.provide(project, plan, frozen)
        self._plan = plan
        self._frozen = frozen
        assessor = Assessor(project, plan, forced, frozen, writes=True)
        self.ledger = Ledger(plan, assessor, project.events, keep_going=project.settings.keep_going)

    def run(self, *, whole_release: bool) -> None:
        self.build(record=True)
        if not self.ledger.is_stopping:
            installation.install(self._project, self.ledger, whole_release=whole_release)

    def build(self, *, record: bool = False) -> None:
        """Fill the store and the ledger. With `record`, keep a timeline for `babs report`."""
        project, ledger = self._project, self.ledger
        predicted = ledger.assessor.predict()
        for package in self._plan.packages.values():
            if package.verdict.refused:
                ledger.fail(package.name, refusal(package))
            elif error := self._unobtainable.get(package.name):
                ledger.fail(package.name, error)
        if not ledger.is_stopping and (project.settings.cluster or self._to_sync(predicted)):
            self._work(predicted, record)
        else:
            ledger.close(predicted)
        found = ledger.results.items()
        stored = {name: one for name, one in found if ledger.outcomes[name].status != "built"}
        sharing.push_missing(project, stored)

    def _to_sync(self, predicted: dict[str, Assessment]) -> list[str]:
        """The packages that may be built here, or whose checked-out source is behind."""
        trees = self._project.trees
        return [
            name
            for name, package in self._plan.packages.items()
            if package.from_source
            and name not in self._frozen
            and name not in self.ledger.outcomes
            and (
                predicted[name].may_build
                or any(trees.needs_sync(use.tree) for use in package.checkouts)
            )
        ]

    def _work(self, predicted: dict[str, Assessment], record: bool) -> None:
        """Its imports are late, since a run with nothing to do needs none of them."""
        from stackbuild.report.recorder import Recorder

        project = self._project
        building = to_compile(self._plan, predicted)
        for package in building:
            for remark in filter(None, (*package.remarks, package.body.note)):
                project.events.say(f"{package.name}: {remark}")
        recorder = Recorder(project)
        try:
            with project.events.subscribed(recorder):
                if project.settings.cluster:
                    from stackbuild.cluster.dispatch import build_remotely

                    build_remotely(project, self.ledger, predicted)
                if not self.ledger.is_stopping:
                    self._work_here(
                        predicted, [one for one in building if one.name not in self.ledger.outcomes]
                    )
                self.ledger.close(predicted)
        finally:
            if building and record:
                recorder.close(self._plan, self.ledger.results)

    def _work_here(self, predicted: dict[str, Assessment], building: list[Package]) -> None:
        from stackbuild.engine import checkup, sourcing
        from stackbuild.engine.scheduler import Scheduler

        project = self._project
        if project.settings.offline:
            sourcing.check_offline(project, building)
        checkup.before_build(project, self._plan, building)
        Scheduler(project, self.ledger, predicted).run(self._to_sync(predicted))
