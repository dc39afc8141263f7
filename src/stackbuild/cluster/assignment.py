"""The program that carries out one request on a worker, in the worker's own workspace.

The request comes on standard input, and reports go to standard output. When the input closes, the
program ends, with all that it started.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import msgspec
from msgspec import structs

from stackbuild.bases.base import NamedBase
from stackbuild.bases.editions import Claims
from stackbuild.builds.tail import following
from stackbuild.cluster import freight, host, messages, parcel, settings
from stackbuild.cluster.messages import (
    Built,
    Declined,
    Failed,
    Happened,
    Inspection,
    Logged,
    Message,
    Order,
    Profile,
)
from stackbuild.engine import checkup, keys, provenance, sourcing
from stackbuild.engine.assessment import Assessment, Assessor
from stackbuild.engine.costs import Costs
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.engine.provenance import Provenance
from stackbuild.engine.scheduler import Scheduler
from stackbuild.errors import BabsError, WorkError, as_work_error
from stackbuild.events import Event, Events, Notice, Phase, Progress
from stackbuild.plan.package import Package
from stackbuild.store.store import Result
from stackbuild.system import files, records

Send = Callable[[Message], None]


def inspect(project: Project, inspection: Inspection) -> Profile | Declined:
    if not freight.arrives(project, inspection.greeting):
        return Declined("it cannot read what this machine put in the cache")
    project.provide_base(inspection.used)
    described = host.describe(project, inspection.used)
    return Profile(described, freight.greet(project), project.jobs, project.memory)


def build(project: Project, order: Order, send: Send) -> Built | Failed | Declined:
    name, workspace = order.name, project.workspace
    package = parcel.unpack(order.plan.packages[name], order.parcel, workspace.scratch / "parcel")
    plan = structs.replace(order.plan, packages=order.plan.packages | {name: package})
    project.host_requirements = order.host_requirements
    project.provide_base(list(plan.packages.values()))
    checkup.require(project, package)
    if project.settings.offline:
        sourcing.check_offline(project, [package])
    # The coordinator has decided that it needs a build, which may be a rebuild.
    assessor = Assessor(project, plan, forced=[name])
    project.events.emit(Phase(name, "download"))
    predicted = {
        other: _dependency(project, order, assessor, one)
        for other, one in plan.packages.items()
        if other != name
    }
    predicted[name] = found = assessor.assess(package)
    if found.key != records.digest(order.document):
        return _other_key(order, found.document)
    ledger = Ledger(plan, assessor, project.events, keep_going=False)
    with following(workspace.log(name), lambda text: send(Logged(text))):
        Scheduler(project, ledger, predicted).run([name])
    if not (outcome := ledger.outcomes[name]).ok:
        # Without a log, it was the fetch that failed, and machines differ in what they reach.
        return Failed(outcome) if outcome.log else Declined(outcome.reason)
    key, result = ledger.results[name]
    if key != found.key:
        return Declined("its build changes its source")
    result = structs.replace(result, provenance=_provenance(order, result))
    project.events.emit(Phase(name, "upload"))
    shipment = freight.send(project, key, result, mend=True)
    return Built(result, shipment, Costs(workspace.costs).measured(name))


def _dependency(project: Project, order: Order, assessor: Assessor, package: Package) -> Assessment:
    """Bring a package below into the store, with the very files that the coordinator has."""
    if package.use:
        found = assessor.assess(package)
    elif freight.receive(project, shipment := order.below[package.name]):
        found = Assessment("restore", [], shipment.entry, {}, Result(shipment.output, {}))
    else:
        raise WorkError("cluster-cache", f"the cache does not give it {package.name}")
    assert found.result, "a folder of the host is never built"
    assessor.settle(package, found.result)
    return found


def _provenance(order: Order, result: Result) -> dict[str, Any]:
    """The coordinator knows the tags and the stack's paths; only the worker saw the submodules."""
    told, seen = msgspec.convert(order.provenance, Provenance), provenance.of(result)
    sources = {
        role: structs.replace(origin, submodules=seen.sources[role].submodules)
        for role, origin in told.sources.items()
    }
    return keys.plain(structs.replace(told, sources=sources))


def _other_key(order: Order, document: keys.Document) -> Declined:
    changes = keys.differences(order.document, document) if document else []
    return Declined(f"its key differs: {'; '.join(changes) or 'its source is not known there'}")


@contextmanager
def _cleared(project: Project) -> Iterator[None]:
    """Each build starts from nothing, and leaves only its downloads and its result."""
    folders = (project.workspace.builds, project.workspace.sources)
    for folder in folders:
        files.remove(folder)
    yield
    for folder in folders:
        files.remove(folder)


def answer(root: Path, request: messages.Request, send: Send) -> Message:
    warnings: list[str] = []

    def forward(event: Event) -> None:
        match event:
            case Phase():
                send(Happened(phase=event))
            case Progress():
                send(Happened(progress=event))
            case Notice() if isinstance(request, Order):
                send(Happened(notice=event))
            case Notice(text):
                warnings.append(text)

    events = Events()
    events.subscribe(forward)
    found: Message
    try:
        with as_work_error():
            project = Project(root, settings.worker_flags(request.settings), events)
            if request.base:
                project.base = NamedBase(request.base, Claims(project.workspace.bases))
            with project.workspace.lock():
                if isinstance(request, Order):
                    with _cleared(project):
                        return build(project, request, send)
                found = inspect(project, request)
    except BabsError as error:
        found = Declined(str(error))
    return Declined("; ".join([found.reason, *warnings])) if isinstance(found, Declined) else found


class _Stopped(BaseException):
    pass


def _stop(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Stopped


def _stop_at_end_of_input() -> None:
    os.read(0, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)


def _sender(stream: BinaryIO) -> Send:
    lock = threading.Lock()

    def send(message: Message) -> None:
        with lock, suppress(BrokenPipeError):
            stream.write(messages.encode(message))
            stream.flush()

    return send


def main() -> None:
    send = _sender(os.fdopen(os.dup(1), "wb"))
    # Nothing that a library prints may end up between the reports.
    os.dup2(2, 1)
    with suppress(_Stopped):
        signal.signal(signal.SIGTERM, _stop)
        if raw := messages.read(sys.stdin.buffer):
            threading.Thread(target=_stop_at_end_of_input, daemon=True).start()
            send(answer(Path(sys.argv[1]), messages.request(raw), send))
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # The builds have ended by now, but a download's git or pip may still be running.
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
