"""The steps of one command line, such as `-i -co -ap -b`, in a rocm_sdk_builder checkout."""

from collections.abc import Callable, Sequence
from pathlib import Path

from stackbuild.errors import BabsError, WorkError, as_work_error
from stackbuild.events import Finished, Outcome, Phase
from stackbuild.sdkbuilder.catalog import Origin
from stackbuild.sdkbuilder.checkout import Checkout
from stackbuild.sdkbuilder.recipe import Recipe
from stackbuild.system import files

_SIDE_BY_SIDE = 4
_COMPOUND = {"reset": ("clean", "checkout", "apply"), "rebuild": ("clean", "build")}


def operations(steps: Sequence[str]) -> list[str]:
    """A checkout and an apply become one move, so files that end up the same stay untouched."""
    flat = " ".join(operation for step in steps for operation in _COMPOUND.get(step, (step,)))
    return flat.replace("checkout apply", "restore").split()


class Steps:
    """`report` holds each package's state after the last operation that ran."""

    def __init__(self, checkout: Checkout, recipes: Sequence[Recipe]) -> None:
        self.report: dict[str, object] = {}
        self._site = checkout
        self._sources = checkout.sources
        self._recipes = recipes
        self._later: list[str] = []

    def run(self, steps: Sequence[str]) -> bool:
        """False if something failed. The caller holds the lock."""
        checkout, project = self._site, self._site.project
        self._later = operations(steps)
        if "build" in self._later:
            checkout.require_gpus()
        checkout.adopt()
        if {"init", "build"} & set(self._later):
            project.configuration.save(
                checkout.catalog.release, checkout.choices.gpus, replace=False
            )
        succeeded = True
        while self._later and (succeeded or project.settings.keep_going):
            succeeded &= getattr(self, f"_{self._later.pop(0)}")()
        return succeeded

    def _each(self, action: Callable[[Origin], None], phase: str, done: str) -> bool:
        """Do `action` once for each folder, whatever fails."""
        from concurrent.futures import ThreadPoolExecutor

        events, catalog = self._site.events, self._site.catalog
        first: dict[Path, Recipe] = {}
        for recipe in self._recipes:
            first.setdefault(catalog.origin(recipe).folder, recipe)

        def attempt(recipe: Recipe) -> Outcome | None:
            events.emit(Phase(recipe.package, phase))
            try:
                with as_work_error():
                    action(catalog.origin(recipe))
            except BabsError as error:
                events.emit(Finished(recipe.package, failure := Outcome.failure(error)))
                return failure
            events.emit(Phase(recipe.package, ""))
            return None

        nested = any(parent in first for folder in first for parent in folder.parents)
        pool = ThreadPoolExecutor(1 if nested else _SIDE_BY_SIDE)
        try:
            failures = dict(zip(first, pool.map(attempt, first.values()), strict=True))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        succeeded = not any(failures.values())
        otherwise: object = {"status": "done", "reason": done}
        if not succeeded and "build" in self._later:
            otherwise = Outcome("blocked", "not started after a failure; see --keep-going")
        self.report = {
            recipe.package: failures[catalog.origin(recipe).folder] or otherwise
            for recipe in self._recipes
        }
        if succeeded:
            events.say(f"{done.capitalize()}: {len(self.report)} of {len(self.report)} packages.")
        return succeeded

    def _init(self) -> bool:
        replaced_next = self._later[:1] in (["checkout"], ["restore"])

        def init(origin: Origin) -> None:
            if not (replaced_next and origin.url):
                self._sources.sync(origin)

        return self._each(init, "fetch", "initialised")

    def _fetch(self) -> bool:
        return self._each(self._sources.fetch, "fetch", "fetched")

    def _apply(self) -> bool:
        return self._each(self._sources.sync, "patch", "patched")

    def _reset(self, *, patched: bool) -> Callable[[Origin], None]:
        sweep = bool(self._site.targets)
        return lambda origin: self._sources.reset(origin, patched=patched, sweep=sweep)

    def _checkout(self) -> bool:
        return self._each(self._reset(patched=False), "checkout", "checked out")

    def _restore(self) -> bool:
        return self._each(self._reset(patched=True), "patch", "patched")

    def _clean(self) -> bool:
        for recipe in self._recipes:
            if recipe.source.is_relative_to(recipe.build_dir):
                cause, hint = "holds the recipe's sources", "Delete what you want gone by hand."
                raise WorkError("clean", cause, place=recipe.build_dir, hint=hint)
            files.remove(recipe.build_dir)
        self.report = {
            one.package: {"status": "done", "reason": "cleaned"} for one in self._recipes
        }
        self._site.events.say(f"Cleaned: {len(self.report)} of {len(self.report)} packages.")
        return True

    def _build(self) -> bool:
        from stackbuild.sdkbuilder.executor import Executor

        executor = Executor(self._site)
        try:
            return executor.run()
        finally:
            blocked = Outcome("blocked", "the run stopped before it")
            self.report = {
                recipe.package: executor.outcomes.get(recipe.package, blocked)
                for recipe in self._recipes
            }
