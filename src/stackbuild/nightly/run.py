"""The stages of a nightly run, in their order."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from stackbuild.engine import sourcing
from stackbuild.engine.assessment import Assessor
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError, as_work_error
from stackbuild.events import Outcome
from stackbuild.nightly import checks, upstream
from stackbuild.nightly.findings import Findings
from stackbuild.nightly.gpusets import GpuSet
from stackbuild.nightly.rebuild import Rebuilder
from stackbuild.nightly.result import Check, Stage
from stackbuild.plan.package import Package
from stackbuild.report.recorder import Recorder
from stackbuild.runs.building import BuildRun, frozen_by_no_deps
from stackbuild.runs.steps import Request
from stackbuild.store.store import Results


class NightlyRun:
    def __init__(
        self, base: Project, sets: Sequence[GpuSet], request: Request, findings: Findings
    ) -> None:
        self._base = base
        self._sets = sets
        self._request = request
        self._findings = findings
        self._results: dict[str, Results] = {}
        self._failed: dict[str, Outcome] = {}

    def run(self, *, verify_clean: bool) -> None:
        base = self._base
        plans = (gpu_set.plan.packages for gpu_set in self._sets)
        packages = {name: one for plan in plans for name, one in plan.items() if one.from_source}
        with base.workspace.lock():
            self._findings.forget_logs()
            for project in (base, *(gpu_set.project for gpu_set in self._sets)):
                project.provide_base(
                    [one for gpu_set in self._sets for one in gpu_set.plan.packages.values()]
                )
            fetched = self._fetch(list(packages.values()))
            self._attempt("patches", checks.series(base, fetched))
            self._attempt("patches", checks.succession(base))
            for gpu_set in self._sets:
                name = gpu_set.name
                base.events.say(f"GPU set {name}: {', '.join(gpu_set.plan.chosen) or 'no GPUs'}")
                results = self._results[name] = self._build(gpu_set)
                self._attempt("audit", checks.audit(gpu_set), name)
                self._attempt("test", checks.smoke_tests(gpu_set, results), name)
            if verify_clean:
                self._verify_clean()

    @contextmanager
    def _stage(self, stage: Stage, gpu_set: str) -> Iterator[None]:
        """A stage that breaks down stops no other."""
        try:
            with as_work_error():
                yield
        except WorkError as error:
            self._findings.add([Check.failure(stage, "the stage as a whole", error, gpu_set)])

    def _attempt(self, stage: Stage, found: Iterator[Check], gpu_set: str = "") -> None:
        """`found` does its work as it is read."""
        with self._stage(stage, gpu_set):
            self._findings.add(found)

    def _fetch(self, packages: list[Package]) -> list[str]:
        """Returns those that were fetched. The others are built from what was fetched before."""
        base, findings = self._base, self._findings
        origins = base.trees.origins
        failures = sourcing.for_each(
            base, packages, lambda tree: origins.fetch(tree.pin, "all"), "fetch", inputs=True
        )
        findings.add(
            checks.of_outcome("fetch", one.name, failures[one.name])
            if one.name in failures
            else Check("fetch", one.name, "passed")
            for one in packages
        )
        for name, (pin, commit) in upstream.branches(base, packages).items():
            if (before := findings.baseline.commits.get(name, commit)) != commit:
                findings.movements.append(upstream.movement(base, name, pin, before, commit))
            findings.commits[name] = commit
        return [one.name for one in packages if one.name not in failures]

    def _build(self, gpu_set: GpuSet) -> Results:
        project, plan, name = gpu_set.project, gpu_set.plan, gpu_set.name
        run = BuildRun(
            project, plan, frozen=frozen_by_no_deps(plan) if self._request.no_deps else ()
        )
        recorder = Recorder(project)
        try:
            with self._stage("build", name), project.events.subscribed(recorder):
                self._repeat_failures(project, run.ledger)
                run.run(whole_release=not self._request.targets)
                self._note_failures(run.ledger)
        finally:
            timeline = self._findings.timelines[name] = recorder.finish(plan, run.ledger.results)
            self._findings.add(
                checks.of_outcome("build", package, track.outcome, name)
                for package, track in timeline.packages.items()
            )
        return run.ledger.results

    def _note_failures(self, ledger: Ledger) -> None:
        for name, outcome in ledger.outcomes.items():
            # Only a build that began has a log.
            if outcome.log and (key := ledger.assessor.assess(ledger.plan.packages[name]).key):
                self._failed[key] = outcome

    def _repeat_failures(self, project: Project, ledger: Ledger) -> None:
        """What the sets share is built once, also when that takes hours and then fails."""
        for name, found in Assessor(project, ledger.plan).predict().items() if self._failed else ():
            if found.may_build and (was := self._failed.get(found.key)):
                ledger.fail(name, WorkError(was.code, was.reason, hint=was.hint), log=was.log)

    def _verify_clean(self) -> None:
        with closing(Rebuilder(self._base)) as rebuilder:
            for gpu_set in self._sets:
                self._base.events.say(f"GPU set {gpu_set.name}: building again from nothing")
                found = rebuilder.verify(gpu_set, self._results[gpu_set.name])
                self._attempt("verify-clean", found, gpu_set.name)
