"""Fetches and checks out the sources of many packages, side by side."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

from stackbuild.builds.wheels import build_needs
from stackbuild.engine.project import Project
from stackbuild.errors import BabsError, InputError, WorkError, as_work_error
from stackbuild.events import Finished, Outcome, Phase
from stackbuild.plan.package import Package, Tree
from stackbuild.sources.network import is_remote
from stackbuild.units import some

_SIDE_BY_SIDE = 4


class Sourcing:
    """Does `action` once for each tree. With `inputs`, it fetches declared downloads too."""

    def __init__(self, project: Project, action: Callable[[Tree], object], phase: str) -> None:
        self._project = project
        self._action = action
        self._phase = phase
        self._pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
        self._started: dict[object, Future[object]] = {}

    def start(
        self, package: Package, *, inputs: bool, skip: Callable[[Tree], bool] = lambda _: False
    ) -> list[Future[object]]:
        project, downloads = self._project, self._project.trees.origins.downloads
        tasks: dict[object, Callable[[], object]] = {
            use.tree: partial(self._action, use.tree)
            for use in package.checkouts
            if use.tree in self._started or not skip(use.tree)
        }
        if inputs:
            for source in package.head.downloads.values():
                tasks[source] = partial(downloads.get, source)
            for pin in (*build_needs(package.body), *package.body.python.run):
                if not project.requirements.is_kept(pin):
                    tasks[pin] = partial(project.requirements.fetch, pin)
        for subject, task in tasks.items():
            if subject not in self._started:
                self._started[subject] = self._pool.submit(self._run, package.name, task)
        return [self._started[subject] for subject in tasks]

    def _run(self, name: str, task: Callable[[], object]) -> object:
        self._project.events.emit(Phase(name, self._phase))
        try:
            with as_work_error(self._project.workspace.root):
                return task()
        finally:
            self._project.events.emit(Phase(name, ""))

    def close(self, *, wait: bool) -> None:
        self._pool.shutdown(wait=wait, cancel_futures=True)


def first_error(futures: Iterable[Future[object]]) -> BabsError | None:
    try:
        for future in futures:
            future.result()
    except BabsError as error:
        return error
    return None


def for_each(
    project: Project,
    packages: list[Package],
    action: Callable[[Tree], object],
    phase: str,
    *,
    inputs: bool,
) -> dict[str, Outcome]:
    """Run to the end, whatever fails, and return the failures."""
    sourcing, started = Sourcing(project, action, phase), time.monotonic()
    failures = {}
    try:
        futures = {package.name: sourcing.start(package, inputs=inputs) for package in packages}
        for name, own in futures.items():
            if error := first_error(own):
                failures[name] = Outcome.failure(error, time.monotonic() - started)
                project.events.emit(Finished(name, failures[name]))
    finally:
        sourcing.close(wait=False)
    return failures


def check_offline(project: Project, packages: list[Package]) -> None:
    """Refuse at the start what would need the network hours in."""
    for package in packages:
        if why := package.body.unknown_downloads:
            cause = f"{package.name} cannot be built with --offline: {why}"
            raise InputError("offline", cause, place=package.path, hint="Build it while online.")
    if missing := [package.name for package in packages if _needs_network(project, package)]:
        cause = f"--offline, but not everything is downloaded for {some(missing, 10)}"
        raise WorkError("offline", cause, hint="Run `babs -f` with the same targets while online.")


def _needs_network(project: Project, package: Package) -> bool:
    trees, origins = project.trees, project.trees.origins
    pins = list(package.head.downloads.values())
    for tree in (use.tree for use in package.checkouts):
        state = trees.state(tree)
        if not (state and trees.is_current(tree, state)) and not origins.kept(tree.pin):
            pins.append(tree.pin)
    for pin in pins:
        local = any(not is_remote(place) for place in (pin.git, pin.path, *pin.urls) if place)
        if not local and not (pin.sha256 and origins.downloads.kept(pin)):
            return True
    requirements = (*build_needs(package.body), *package.body.python.run)
    return not all(map(project.requirements.is_kept, requirements))
