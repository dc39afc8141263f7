"""Decides what goes to workers, and leaves the rest to this machine."""

import importlib.util
from collections.abc import Mapping
from contextlib import ExitStack
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from stackbuild.cluster import address
from stackbuild.engine import keys
from stackbuild.engine.assessment import Assessment
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import InputError

if TYPE_CHECKING:
    from stackbuild.cluster.coordinator import Coordinator


def check_settings(project: Project) -> None:
    settings, place = project.settings, project.configuration.place(["cluster"])
    if not address.local_workers(settings.cluster):
        address.scheduler(settings.cluster, place)
    if project.cache is None:
        cause = "needs a cache that every machine can write to"
        hint = "Leave out --offline." if settings.cache else "Add --cache with a folder or s3://."
        raise InputError("cluster-cache", cause, place=place, hint=hint)
    if settings.cache.lower().startswith(("http://", "https://")):
        cause = "cannot send results through an HTTP cache, which is read only"
        raise InputError("cluster-cache", cause, place=place, hint="Use a folder or s3://.")
    if importlib.util.find_spec("distributed") is None:
        hint = 'Install it: pip install "stackbuild[cluster]"'
        raise InputError("cluster-dask", "needs Dask", place=place, hint=hint)


def build_remotely(project: Project, ledger: Ledger, predicted: Mapping[str, Assessment]) -> None:
    """End in `ledger` every package that workers can build, and those that need no build."""
    check_settings(project)
    frontier = _Frontier(project, ledger, predicted)
    coordinator: Coordinator | None = None
    with ExitStack() as stack:
        while True:
            ready = {} if ledger.is_stopping else frontier.advance()
            if ready and coordinator is None:
                # Dask takes a second to import, and a run with nothing to build needs no cluster.
                from stackbuild.cluster.coordinator import coordinating

                coordinator = stack.enter_context(coordinating(project, ledger, predicted))
            if coordinator is None:
                return
            coordinator.waiting |= ready
            if ledger.is_stopping:
                coordinator.waiting.clear()
            if not coordinator.has_work:
                return
            coordinator.step()


class _Frontier:
    """Walks up the graph. It never gets above a package that is left to this machine."""

    def __init__(
        self, project: Project, ledger: Ledger, predicted: Mapping[str, Assessment]
    ) -> None:
        self._events = project.events
        self._ledger = ledger
        self._predicted = predicted
        packages = ledger.plan.packages
        self._order = TopologicalSorter({name: one.depends for name, one in packages.items()})
        self._order.prepare()
        self._open: list[str] = []

    def advance(self) -> dict[str, Assessment]:
        """The packages that have become ready for a worker."""
        outcomes = self._ledger.outcomes
        ready: dict[str, Assessment] = {}
        while True:
            self._order.done(*(name for name in self._open if name in outcomes))
            self._open = [name for name in self._open if name not in outcomes]
            if not (reached := self._order.get_ready()):
                return ready
            self._open += reached
            ready |= {name: found for name in reached if (found := self._consider(name))}

    def _consider(self, name: str) -> Assessment | None:
        found = self._ledger.consider(name, self._predicted[name])
        if found and (why := self._stays_here(name, found)):
            self._events.say(f"{name}: builds on this machine, since {why}")
            return None
        return found

    def _stays_here(self, name: str, found: Assessment) -> str:
        if not found.key:
            return "its source has to be fetched or checked out first"
        if keys.has_edits(found.document):
            return "its source has local edits"
        for other in self._ledger.plan.below(name):
            key, result = self._ledger.results[other]
            if "sources" in result.document and not keys.is_unedited(key, result.document):
                return f"{other} has local edits"
        return ""
