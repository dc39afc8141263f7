"""The steps of one command line, such as `-i -co -ap -b`, run from left to right."""

from collections.abc import Callable, Sequence
from functools import cached_property

from msgspec import Struct

from stackbuild.engine import provisioning
from stackbuild.engine.project import Project, require_gpus
from stackbuild.events import Finished, Outcome
from stackbuild.plan.package import Package, Plan, Tree
from stackbuild.runs.building import BuildRun, frozen_by_no_deps
from stackbuild.runs.sequence import OperationSequence
from stackbuild.system import files

# Each step, as the operations that it consists of.
STEPS = {
    "init": ("init",),
    "fetch": ("fetch",),
    "checkout": ("checkout",),
    "apply": ("apply",),
    "clean": ("clean",),
    "reset": ("clean", "apply"),
    "build": ("build",),
    "rebuild": ("clean", "rebuild"),
}


class Request(Struct, frozen=True):
    targets: Sequence[str]
    no_deps: bool = False
    dependents: bool = False


def operations(steps: Sequence[str]) -> list[str]:
    """A checkout right before an apply is dropped, so that unchanged files stay untouched."""
    flat = [operation for step in steps for operation in STEPS[step]]
    following = [*flat[1:], ""]
    return [
        one
        for one, after in zip(flat, following, strict=True)
        if (one, after) != ("checkout", "apply")
    ]


class Steps(OperationSequence):
    def __init__(self, project: Project, request: Request) -> None:
        super().__init__(project)
        self._request = request
        self._unobtainable: dict[str, Outcome] = {}

    @cached_property
    def plan(self) -> Plan:
        return self._project.plan(self._request.targets, dependents=self._request.dependents)

    def run(self, steps: Sequence[str]) -> bool:
        """False if something failed."""
        project, plan = self._project, self.plan
        self._later = operations(steps)
        if self._builds_later:
            require_gpus(plan)
        project.generations.check_prefix()
        with project.workspace.lock():
            project.catalog.templates.save()  # A first run plans before the workspace exists.
            refused = any(package.verdict.refused for package in plan.packages.values())
            if {"init", "build", "rebuild"} & set(self._later) and not refused:
                project.configuration.save(plan.release.name, plan.chosen, replace=False)
            return self._run_all()

    def _named(self) -> list[Package]:
        """The targets; without any, every package of the release."""
        names = self.plan.targets if self._request.targets else self.plan.packages
        return [self.plan.packages[name] for name in names if self.plan.packages[name].from_source]

    def _needed(self) -> list[Package]:
        everything = [package for package in self.plan.packages.values() if package.from_source]
        return self._named() if self._request.no_deps else everything

    def _sources(
        self, packages: list[Package], action: Callable[[Tree], object], phase: str, done: str
    ) -> bool:
        from stackbuild.engine import sourcing

        inputs = phase == "fetch"
        failures = sourcing.for_each(self._project, packages, action, phase, inputs=inputs)
        failures |= self._unobtainable if inputs else {}
        packages = [*packages, *(self.plan.packages[name] for name in failures)]
        return self._ended(done, (one.name for one in packages), failures, self.plan.packages)

    def _provide(self) -> None:
        """Get the base and the binaries, which decide what sources are needed."""
        frozen = frozen_by_no_deps(self.plan) if self._request.no_deps else set()
        self.plan, errors = provisioning.provide(self._project, self.plan, frozen)
        self._unobtainable = {name: Outcome.failure(error) for name, error in errors.items()}
        for name, outcome in self._unobtainable.items():
            self._project.events.emit(Finished(name, outcome))

    def _fetch(self) -> bool:
        self._provide()
        origins = self._project.trees.origins
        return self._sources(
            self._needed(), lambda tree: origins.fetch(tree.pin, "all"), "fetch", "fetched"
        )

    def _init(self) -> bool:
        self._provide()
        trees = self._project.trees
        replaced_next = self._later[:1] in (["checkout"], ["apply"])
        spared = set(self.plan.trees(one.name for one in self._named())) if replaced_next else set()

        def init(tree: Tree) -> None:
            state = trees.state(tree)
            if not (state and trees.is_current(tree, state)) or trees.origins.kept(tree.pin):
                trees.origins.fetch(tree.pin, "branches")
            if tree not in spared:
                trees.sync(tree)

        return self._sources(self._needed(), init, "fetch", "initialised")

    def _checkout(self) -> bool:
        trees = self._project.trees
        return self._sources(
            self._named(), lambda tree: trees.reset(tree, patched=False), "checkout", "checked out"
        )

    def _apply(self) -> bool:
        trees = self._project.trees
        return self._sources(
            self._named(), lambda tree: trees.reset(tree, patched=True), "patch", "patched"
        )

    def _clean(self) -> bool:
        for package in self._named():
            files.discard(self._project.workspace.builds / package.name)
        return self._ended("cleaned", (one.name for one in self._named()))

    def _rebuild(self) -> bool:
        return self._build([package.name for package in self._named()])

    def _build(self, forced: Sequence[str] = ()) -> bool:
        frozen = frozen_by_no_deps(self.plan) if self._request.no_deps else set()
        run = BuildRun(self._project, self.plan, forced, frozen)
        try:
            run.run(whole_release=not self._request.targets)
        finally:
            self._built(self.plan.packages, run.ledger.outcomes)
        return not run.ledger.has_failed
