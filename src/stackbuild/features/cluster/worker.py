"""What a worker does with a request, in a workspace of its own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from msgspec import Struct, structs

from stackbuild.core.builds.tail import following
from stackbuild.core.engine import keys, provenance
from stackbuild.core.engine.costs import Costs
from stackbuild.core.engine.platform import Platform
from stackbuild.core.engine.provenance import Provenance
from stackbuild.core.engine.resolver import Decision, Decisions, Resolver
from stackbuild.core.engine.scheduler import Scheduler
from stackbuild.core.engine.state import RunState
from stackbuild.core.jobs.budget import Budget
from stackbuild.core.plan.package import Package, Plan
from stackbuild.core.store.store import Result
from stackbuild.core.system import files, records
from stackbuild.core.workspace.layout import Workspace
from stackbuild.errors import WorkError
from stackbuild.events import Events, Phase
from stackbuild.features.cluster import bundle
from stackbuild.features.cluster.messages import (
    BuildRequest,
    Built,
    Declined,
    Failed,
    Inspection,
    LogMessage,
    Message,
    Profile,
)
from stackbuild.features.cluster.transfer import Transfers
from stackbuild.features.cluster.worker_pool import describe

Send = Callable[[Message], None]


def inspect(
    inspection: Inspection, platform: Platform, transfers: Transfers, budget: Budget
) -> Profile | Declined:
    """Describe this machine, if it shares a cache with the coordinator."""
    if not transfers.can_read(inspection.probe):
        return Declined("it cannot read what this machine put in the cache")
    platform.provide(inspection.used)
    described = describe(platform, inspection.used)
    return Profile(described, transfers.send_probe(), budget.jobs, budget.memory)


@contextmanager
def cleared(workspace: Workspace) -> Iterator[None]:
    """Let a build start from nothing, and leave only its downloads and its result."""
    folders = (workspace.builds, workspace.sources)
    for folder in folders:
        files.remove(folder)
    yield
    for folder in folders:
        files.remove(folder)


def plan_of(request: BuildRequest, workspace: Workspace) -> Plan:
    """The request's plan, with the files that came with it unpacked here."""
    packages = request.plan.packages
    package = bundle.unpack(packages[request.name], request.bundle, workspace.scratch / "bundle")
    return structs.replace(request.plan, packages=packages | {request.name: package})


class Build(Struct, frozen=True):
    """Builds the package of one request, if its key is the same here, and uploads the result."""

    request: BuildRequest
    workspace: Workspace
    transfers: Transfers
    events: Events
    send: Send

    def run(
        self, resolver: Resolver, scheduler: Callable[[Resolver, Decisions, RunState], Scheduler]
    ) -> Built | Failed | Declined:
        name, packages = self.request.name, resolver.plan.packages
        self.events.emit(Phase(name, "download"))
        decisions = {
            other: self._dependency(resolver, one)
            for other, one in packages.items()
            if other != name
        }
        decisions[name] = decision = resolver.decide(packages[name])
        if decision.digest != records.digest(self.request.key):
            return self._other_key(decision.key)
        state = RunState(self.events, keep_going=False)
        with following(self.workspace.log(name), lambda text: self.send(LogMessage(text))):
            scheduler(resolver, decisions, state).run([name])
        if not (outcome := state.outcomes[name]).ok:
            # Without a log, it was the fetch that failed, and machines differ in what they reach.
            return Failed(outcome) if outcome.log else Declined(outcome.reason)
        digest, result = state.results[name]
        if digest != decision.digest:
            return Declined("its build changes its source")
        result = structs.replace(result, provenance=self._provenance(result))
        self.events.emit(Phase(name, "upload"))
        transfer = self.transfers.send(digest, result, mend=True)
        return Built(result, transfer, Costs(self.workspace.costs).measured(name))

    def _dependency(self, resolver: Resolver, package: Package) -> Decision:
        """Bring a package below into the store, with the very files that the coordinator has."""
        if package.use:
            decision = resolver.decide(package)
        elif self.transfers.receive(transfer := self.request.below[package.name]):
            decision = Decision("restore", [], transfer.entry, None, Result(transfer.output, {}))
        else:
            raise WorkError("cluster-cache", f"the cache does not give it {package.name}")
        assert decision.result, "a folder of the host is never built"
        resolver.settle(package, decision.result)
        return decision

    def _provenance(self, result: Result) -> dict[str, Any]:
        """The coordinator's tags and paths, with the submodules, which only the worker saw."""
        told, seen = msgspec.convert(self.request.provenance, Provenance), provenance.of(result)
        sources = {
            role: structs.replace(origin, submodules=seen.sources[role].submodules)
            for role, origin in told.sources.items()
        }
        return keys.plain(structs.replace(told, sources=sources))

    def _other_key(self, key: keys.SourceKey | None) -> Declined:
        theirs = msgspec.convert(self.request.key, keys.SourceKey)
        changes = keys.differences(theirs, key) if key else []
        return Declined(f"its key differs: {'; '.join(changes) or 'its source is not known there'}")
