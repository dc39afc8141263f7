"""The engine's way in: decides what goes to workers, and leaves the rest to this machine."""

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
from stackbuild.system import records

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
            stopping = ledger.has_failed and not project.settings.keep_going
            ready = {} if stopping else frontier.advance()
            if ready and coordinator is None:
                # Dask takes a second to import, and a run with nothing to build needs no cluster.
                from stackbuild.cluster.coordinator import coordinating

                coordinator = stack.enter_context(coordinating(project, ledger, predicted))
            if coordinator is None:
                return
            coordinator.waiting |= ready
            if stopping:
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
        self._packages = ledger.plan.packages
        self._order = TopologicalSorter({name: one.depends for name, one in self._packages.items()})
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
        ledger, found = self._ledger, self._predicted[name]
        if name in ledger.outcomes or ledger.block_if_needed(name):
            return None
        if found.may_build:
            found = ledger.assessor.assess(self._packages[name])
        if not found.may_build:
            ledger.settle(name, found)
        elif why := self._stays_here(name, found):
            self._events.say(f"{name}: builds on this machine, since {why}")
        else:
            return found
        return None

    def _stays_here(self, name: str, found: Assessment) -> str:
        if not found.key:
            return "its source has to be fetched or checked out first"
        if keys.has_edits(found.document):
            return "its source has local edits"
        for other in self._ledger.plan.below(name):
            key, result = self._ledger.results[other]
            if "sources" in result.document and (
                keys.has_edits(result.document) or key != records.digest(result.document)
            ):
                return f"{other} has local edits"
        return ""
