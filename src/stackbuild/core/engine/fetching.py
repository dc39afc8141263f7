"""Fetches and checks out the sources of many packages, side by side."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec import Struct

from stackbuild.core.builds.wheels import Requirements, build_needs
from stackbuild.core.plan.package import Package, Tree
from stackbuild.core.sources.network import is_remote
from stackbuild.core.sources.trees import Trees
from stackbuild.errors import BabsError, InputError, WorkError, as_work_error
from stackbuild.events import Events, Finished, Outcome, Phase
from stackbuild.units import summarise

_SIDE_BY_SIDE = 4
TreeAction = Callable[[Tree], object]


class Fetcher(Struct, frozen=True):
    """Gets a package's trees, and its inputs: the declared downloads and Python packages."""

    workspace: Path
    trees: Trees
    requirements: Callable[[], Requirements]
    events: Events

    def for_each(
        self, packages: Iterable[Package], action: TreeAction, phase: str, *, inputs: bool
    ) -> dict[str, Outcome]:
        """Do `action` once for each tree, to the end whatever fails, and return the failures."""
        pool, started = FetchPool(self, action, phase), time.monotonic()
        failures = {}
        try:
            futures = {package.name: pool.start(package, inputs=inputs) for package in packages}
            for name, own in futures.items():
                if error := first_error(own):
                    failures[name] = Outcome.failure(error, time.monotonic() - started)
                    self.events.emit(Finished(name, failures[name]))
        finally:
            pool.close(wait=False)
        return failures

    def check_offline(self, packages: list[Package]) -> None:
        """Refuse at the start what would need the network hours in."""
        for package in packages:
            if why := package.recipe.unknown_downloads:
                cause = f"{package.name} cannot be built with --offline: {why}"
                hint = "Build it while online."
                raise InputError("offline", cause, place=package.path, hint=hint)
        if missing := [package.name for package in packages if self._needs_network(package)]:
            cause = f"--offline, but not everything is downloaded for {summarise(missing, 10)}"
            hint = "Run `babs -f` with the same targets while online."
            raise WorkError("offline", cause, hint=hint)

    def _needs_network(self, package: Package) -> bool:
        trees, origins = self.trees, self.trees.origins
        pins = list(package.inputs.downloads.values())
        for tree in (use.tree for use in package.checkouts):
            state = trees.state(tree)
            if not (state and trees.is_current(tree, state)) and not origins.kept(tree.pin):
                pins.append(tree.pin)
        for pin in pins:
            local = any(not is_remote(place) for place in (pin.git, pin.path, *pin.urls) if place)
            if not local and not (pin.sha256 and origins.downloads.kept(pin)):
                return True
        return not all(map(self.requirements().is_kept, _python_pins(package)))


def _python_pins(package: Package) -> tuple[str, ...]:
    return (*build_needs(package.recipe), *package.recipe.python.run)


class FetchPool:
    """Threads that do `action` once for each tree, however many packages share it."""

    def __init__(self, fetcher: Fetcher, action: TreeAction, phase: str) -> None:
        self._fetcher = fetcher
        self._action = action
        self._phase = phase
        self._pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
        self._started: dict[object, Future[object]] = {}

    def start(
        self, package: Package, *, inputs: bool, skip: Callable[[Tree], bool] = lambda _: False
    ) -> list[Future[object]]:
        """Start what `package` needs, and return all that it has to wait for."""
        tasks: dict[object, Callable[[], object]] = {
            use.tree: partial(self._action, use.tree)
            for use in package.checkouts
            if use.tree in self._started or not skip(use.tree)
        }
        if inputs:
            requirements = self._fetcher.requirements()
            for source in package.inputs.downloads.values():
                tasks[source] = partial(self._fetcher.trees.origins.downloads.get, source)
            for pin in _python_pins(package):
                if not requirements.is_kept(pin):
                    tasks[pin] = partial(requirements.fetch, pin)
        for subject, task in tasks.items():
            if subject not in self._started:
                self._started[subject] = self._pool.submit(self._run, package.name, task)
        return [self._started[subject] for subject in tasks]

    def _run(self, name: str, task: Callable[[], object]) -> object:
        self._fetcher.events.emit(Phase(name, self._phase))
        try:
            with as_work_error(self._fetcher.workspace):
                return task()
        finally:
            self._fetcher.events.emit(Phase(name, ""))

    def close(self, *, wait: bool) -> None:
        self._pool.shutdown(wait=wait, cancel_futures=True)


def first_error(futures: Iterable[Future[object]]) -> BabsError | None:
    try:
        for future in futures:
            future.result()
    except BabsError as error:
        return error
    return None
