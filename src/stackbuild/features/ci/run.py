"""The stages of a nightly run, in their order."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from stackbuild.core.engine import run
from stackbuild.core.engine.fetching import Fetcher
from stackbuild.core.engine.planning import Request
from stackbuild.core.engine.platform import Platform
from stackbuild.core.engine.state import RunState
from stackbuild.core.plan.catalog import Catalog
from stackbuild.core.plan.package import Package
from stackbuild.core.store.store import Results
from stackbuild.core.workspace.settings import Configuration
from stackbuild.errors import WorkError, as_work_error
from stackbuild.events import Outcome
from stackbuild.features.ci import checks, upstream
from stackbuild.features.ci.checks import Rebuilder
from stackbuild.features.ci.findings import Findings
from stackbuild.features.ci.gpusets import GpuSet
from stackbuild.features.ci.result import Check, Stage
from stackbuild.features.report.recorder import Recorder


class NightlyRun:
    """Fetches, checks the patches, and builds, audits and tests each GPU set, into `findings`."""

    def __init__(
        self,
        configuration: Configuration,
        catalog: Catalog,
        platform: Platform,
        fetcher: Fetcher,
        findings: Findings,
    ) -> None:
        self._configuration = configuration
        self._catalog = catalog
        self._platform = platform
        self._fetcher = fetcher
        self._events = fetcher.events
        self._findings = findings
        self._results: dict[str, Results] = {}
        self._failed_builds: dict[str, Outcome] = {}

    def run(self, sets: Sequence[GpuSet], request: Request, *, verify_clean: bool) -> None:
        workspace, origins = self._configuration.workspace, self._fetcher.trees.origins
        planned = [package for gpu_set in sets for package in gpu_set.plan.packages.values()]
        compiled = {package.name: package for package in planned if package.from_source}
        with workspace.lock():
            self._findings.forget_logs()
            for platform in (self._platform, *(one.stages.provisioner.platform for one in sets)):
                platform.provide(planned)
            fetched = self._fetch(list(compiled.values()))
            self._attempt(
                "patches", checks.series(self._catalog, origins, workspace.scratch, fetched)
            )
            self._attempt("patches", checks.succession(self._catalog, origins))
            for gpu_set in sets:
                name = gpu_set.name
                self._events.say(f"GPU set {name}: {', '.join(gpu_set.plan.chosen) or 'no GPUs'}")
                results = self._results[name] = self._build(gpu_set, request)
                self._attempt("audit", checks.audit(gpu_set, self._events), name)
                self._attempt("test", checks.smoke_tests(gpu_set, results), name)
            if verify_clean:
                self._verify_clean(sets)

    @contextmanager
    def _stage(self, stage: Stage, gpu_set: str) -> Iterator[None]:
        """Record a stage that breaks down as a failed check, so that it stops no other."""
        try:
            with as_work_error():
                yield
        except WorkError as error:
            self._findings.add([Check.failure(stage, "the stage as a whole", error, gpu_set)])

    def _attempt(self, stage: Stage, found: Iterator[Check], gpu_set: str = "") -> None:
        """Run a stage. `found` does its work as it is read."""
        with self._stage(stage, gpu_set):
            self._findings.add(found)

    def _fetch(self, packages: list[Package]) -> list[str]:
        """Fetch, and name the packages that were. Others build from what was fetched before."""
        origins, findings = self._fetcher.trees.origins, self._findings
        failures = self._fetcher.for_each(
            packages, lambda tree: origins.fetch(tree.pin, "all"), "fetch", inputs=True
        )
        findings.add(
            checks.of_outcome("fetch", one.name, failures[one.name])
            if one.name in failures
            else Check("fetch", one.name, "passed")
            for one in packages
        )
        for name, (pin, commit) in upstream.branches(origins, packages).items():
            if (before := findings.baseline.commits.get(name, commit)) != commit:
                findings.movements.append(
                    upstream.movement(self._configuration, name, pin, before, commit)
                )
            findings.commits[name] = commit
        return [one.name for one in packages if one.name not in failures]

    def _build(self, gpu_set: GpuSet, request: Request) -> Results:
        plan, name = gpu_set.plan, gpu_set.name
        state = RunState(self._events, keep_going=True, failed_builds=self._failed_builds)
        recorder = Recorder(self._configuration)
        try:
            with self._stage("build", name), self._events.subscribed(recorder):
                run.build(plan, request, gpu_set.stages, state)
        finally:
            timeline = self._findings.timelines[name] = recorder.finish(plan, state.results)
            self._findings.add(
                checks.of_outcome("build", package, track.outcome, name)
                for package, track in timeline.packages.items()
            )
        return state.results

    def _verify_clean(self, sets: Sequence[GpuSet]) -> None:
        with closing(Rebuilder(self._configuration.workspace, self._events)) as rebuilder:
            for gpu_set in sets:
                self._events.say(f"GPU set {gpu_set.name}: building again from nothing")
                found = rebuilder.verify(gpu_set, self._results[gpu_set.name])
                self._attempt("verify-clean", found, gpu_set.name)
