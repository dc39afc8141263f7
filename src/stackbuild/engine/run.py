"""A build run, from a plan to an installed SDK. Read this file first.

`babs -b` makes a plan (planning.py) and calls `build`. Each stage lives in the module of its name,
and cli/services.py puts them together.
"""

from collections.abc import Callable

from msgspec import Struct

from stackbuild.engine.installation import Installer
from stackbuild.engine.planning import Request, refusals
from stackbuild.engine.provisioning import Provisioner
from stackbuild.engine.remote_cache import Publisher
from stackbuild.engine.resolver import Decisions, Resolver
from stackbuild.engine.state import RunState
from stackbuild.plan.package import Plan


class Stages(Struct, frozen=True):
    """The parts of a run. Without an `installer`, a run only fills the store."""

    provisioner: Provisioner
    resolver: Callable[[Plan, Request], Resolver]
    scheduler: Callable[[Resolver, Decisions, Request, RunState], None]
    publisher: Publisher
    installer: Installer | None


def build(plan: Plan, request: Request, stages: Stages, state: RunState) -> None:
    """Bring the SDK to what `plan` says, and note in `state` how each package fared.

    The caller holds the workspace's lock.
    """
    # 1. Get the base and the prebuilt packages. Binaries that lack a chosen GPU change the plan.
    plan, unobtainable = stages.provisioner.provide(plan, request.frozen(plan))

    # 2. Work out each package's key, and take what the store or the shared cache has under it.
    resolver = stages.resolver(plan, request)
    decisions = resolver.restore_all()
    for name, error in (unobtainable | refusals(plan)).items():
        state.fail(name, error)

    # 3. Fetch, patch and build the rest, side by side, on this machine or on a cluster.
    if not state.is_stopping:
        stages.scheduler(resolver, decisions, request, state)
    state.close(plan, decisions)

    # 4. What was built has been pushed already. Give the shared cache the rest that it lacks.
    stages.publisher.push_missing(state.reused)

    # 5. Assemble a new generation of the SDK from the results, and switch to it.
    if stages.installer and not state.is_stopping:
        stages.installer.install(plan, state, whole_release=not request.targets)
