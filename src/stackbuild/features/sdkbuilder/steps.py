"""The steps of one command line, such as `-i -co -b` or `-up`, in a rocm_sdk_builder checkout."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from stackbuild.core.engine.steps import OperationQueue
from stackbuild.core.stack.update import fast_forward, switch
from stackbuild.core.system import files, records
from stackbuild.errors import BabsError, InputError, WorkError, as_work_error
from stackbuild.events import Finished, Outcome, Phase
from stackbuild.features.sdkbuilder.catalog import Origin
from stackbuild.features.sdkbuilder.checkout import Checkout
from stackbuild.features.sdkbuilder.recipe import Recipe
from stackbuild.features.sdkbuilder.stamps import Stamps

_SIDE_BY_SIDE = 4
_COMPOUND = {"reset": ("clean", "checkout", "apply"), "rebuild": ("clean", "build")}


def operations(steps: Sequence[str]) -> list[str]:
    """A checkout and an apply become one move, so files that end up the same stay untouched."""
    flat = " ".join(operation for step in steps for operation in _COMPOUND.get(step, (step,)))
    return flat.replace("checkout apply", "restore").split()


class Steps:
    """Does the steps on some of a checkout's recipes."""

    def __init__(self, checkout: Checkout, recipes: Sequence[Recipe]) -> None:
        keep_going = checkout.configuration.settings.keep_going
        self.queue = OperationQueue(checkout.events, keep_going=keep_going)
        self._checkout = checkout
        self._sources = checkout.sources
        self._recipes = recipes
        self._names = [recipe.package for recipe in recipes]

    def run(self, steps: Sequence[str]) -> bool:
        """Do the steps. False if something failed. The caller holds the lock."""
        checkout = self._checkout
        self.queue.later = operations(steps)
        if self.queue.builds_later:
            checkout.require_gpus()
        checkout.adopt()
        if {"init", "build"} & set(self.queue.later):
            checkout.configuration.save(
                checkout.catalog.release, checkout.choices.gpus, replace=False
            )
        return self.queue.run(
            {
                "init": self._init,
                "fetch": self._fetch,
                "apply": self._apply,
                "checkout": self._to_pin,
                "restore": self._restore,
                "clean": self._clean,
                "build": self._build,
            }
        )

    def _each(self, action: Callable[[Origin], None], phase: str, done: str) -> bool:
        """Do `action` once for each folder, whatever fails."""
        from concurrent.futures import ThreadPoolExecutor

        events, catalog = self._checkout.events, self._checkout.catalog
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
        failed = {
            recipe.package: failure
            for recipe in self._recipes
            if (failure := failures[catalog.origin(recipe).folder])
        }
        return self.queue.ended(done, self._names, failed, self._names)

    def _init(self) -> bool:
        replaced_next = self.queue.later[:1] in (["checkout"], ["restore"])

        def init(origin: Origin) -> None:
            if not (replaced_next and origin.url):
                self._sources.sync(origin)

        return self._each(init, "fetch", "initialised")

    def _fetch(self) -> bool:
        return self._each(self._sources.fetch, "fetch", "fetched")

    def _apply(self) -> bool:
        return self._each(self._sources.sync, "patch", "patched")

    def _reset(self, *, patched: bool) -> Callable[[Origin], None]:
        sweep = bool(self._checkout.targets)
        return lambda origin: self._sources.reset(origin, patched=patched, sweep=sweep)

    def _to_pin(self) -> bool:
        return self._each(self._reset(patched=False), "checkout", "checked out")

    def _restore(self) -> bool:
        return self._each(self._reset(patched=True), "patch", "patched")

    def _clean(self) -> bool:
        for recipe in self._recipes:
            if recipe.source.is_relative_to(recipe.build_dir):
                cause, hint = "holds the recipe's sources", "Delete what you want gone by hand."
                raise WorkError("clean", cause, place=recipe.build_dir, hint=hint)
            files.remove(recipe.build_dir)
        return self.queue.ended("cleaned", self._names)

    def _build(self) -> bool:
        from stackbuild.features.sdkbuilder.executor import Executor

        executor = Executor(self._checkout)
        try:
            return executor.run()
        finally:
            self.queue.built(self._names, executor.outcomes)


def _marks(checkout: Checkout) -> dict[Recipe, str]:
    marks = {}
    for recipe in checkout.catalog.recipes:
        origin = checkout.catalog.origin(recipe)
        patches = [patch.effect(lambda _: True) for patch in checkout.sources.clone(origin).patches]
        marks[recipe] = records.digest((recipe.code, origin.rev, patches))
    return marks


def pull(before: Checkout, branch: str) -> tuple[list[str], Checkout, list[Recipe]]:
    """The new commits, the checkout as it is now, and the changed recipes that are in use."""
    old: dict[Path, str] = {}
    # The pull may be what repairs a broken recipe.
    with suppress(InputError):
        before.adopt()
        old = {recipe.path: mark for recipe, mark in _marks(before).items()}
    if branch:
        switch(before.root, branch)
    commits = fast_forward(before.root)
    after = Checkout(before.configuration, before.network, before.events, everything=True)
    changed = [
        recipe
        for recipe, mark in _marks(after).items()
        if old.get(recipe.path, mark) != mark
        and (Stamps(recipe).started() or after.sources.clone(after.catalog.origin(recipe)).exists())
    ]
    return commits, after, changed
