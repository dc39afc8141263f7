"""A build run, from a plan to an installed SDK."""

from collections.abc import Collection

from stackbuild.engine import installation
from stackbuild.engine.assessment import Assessment, Assessor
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
        self._plan = plan
        self._frozen = frozen
        self.ledger = Ledger(plan, Assessor(project, plan, forced, frozen), project.events)

    def run(self, *, whole_release: bool) -> None:
        project, ledger = self._project, self.ledger
        predicted = ledger.assessor.predict()
        self._work(predicted)
        ledger.close(predicted)
        if not ledger.has_failed or project.settings.keep_going:
            installation.install(project, ledger, whole_release=whole_release)

    def _work(self, predicted: dict[str, Assessment]) -> None:
        project, packages = self._project, self._plan.packages
        for package in packages.values():
            if package.verdict.refused:
                self.ledger.fail(package.name, refusal(package))
        if self.ledger.has_failed and not project.settings.keep_going:
            return
        building = [packages[name] for name, one in predicted.items() if one.may_build]
        to_sync = [
            name
            for name, package in packages.items()
            if package.from_source
            and name not in self._frozen
            and (
                predicted[name].may_build
                or any(project.trees.needs_sync(use.tree) for use in package.checkouts)
            )
        ]
        if not to_sync:
            return
        # Imported here, since a run with nothing to do needs none of it.
        from stackbuild.builds import prerequisites
        from stackbuild.engine import sourcing
        from stackbuild.engine.scheduler import Scheduler

        if project.settings.offline:
            sourcing.check_offline(project, building)
        used = [package for package in packages.values() if package.use]
        prerequisites.check([*used, *building], project.stack.host_requirements, project.compilers)
        for package in packages.values():
            if predicted[package.name].may_build:
                for remark in filter(None, (package.verdict.remark, package.body.note)):
                    project.events.say(f"{package.name}: {remark}")
        Scheduler(project, self.ledger, predicted).run(to_sync)
