"""Moves results between machines, through the shared cache."""

import os
import threading
from collections import defaultdict

from stackbuild.cache.signing import Keyring
from stackbuild.cluster.messages import Shipment
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.store.output import Output
from stackbuild.store.store import Result
from stackbuild.system import records


def send(project: Project, key: str, result: Result, *, mend: bool = False) -> Shipment:
    """Make sure that the cache holds exactly these files.

    An incremental result must not be found under its key, and a build that is not reproducible
    may have left other bytes there. Such results travel under a key made from their contents,
    which no build looks up. With `mend`, an entry that is there already is read to its end, and
    replaced if it is damaged.
    """
    cache = project.cache
    assert cache, "checked before the cluster is used"
    contents = {"carries": result.output, "wheels": result.wheels}
    entries = {key: result} if result.clean else {}
    entries[records.digest(contents)] = Result(
        result.output, contents, wheels=result.wheels, clean=True
    )
    for entry, content in entries.items():
        found = None if mend else cache.peek(entry)
        if found is None and not (cache.push(entry, content) and (found := cache.peek(entry))):
            break
        if found and (found.output, found.wheels) == (result.output, result.wheels):
            return Shipment(result.output, entry)
    raise WorkError(
        "cluster-cache",
        "cannot write to the cache",
        place=cache.name,
        hint="Every machine must be able to write to the cache. See docs/cluster.md.",
    )


def receive(project: Project, shipment: Shipment) -> bool:
    """Bring a shipment's files into the store. False when the cache does not give them."""
    assert project.cache, "checked before the cluster is used"
    found = project.store.lookup(shipment.entry)
    if not (found and found.output == shipment.output):
        found = project.cache.pull(shipment.entry)
    return found is not None and found.output == shipment.output


def greet(project: Project) -> Shipment:
    """Send an empty output. Whoever can read it can get this machine's results too."""
    document = {"greeting": records.digest((os.uname().nodename, os.getuid(), signer(project)))}
    result = Result(project.store.add_output(Output({})), document, clean=True)
    return send(project, records.digest(document), result, mend=True)


def arrives(project: Project, greeting: Shipment) -> bool:
    return project.cache is not None and project.cache.peek(greeting.entry) is not None


def signer(project: Project) -> str:
    """The public half of this machine's signing key, if it has one."""
    return Keyring((), project.settings.signing_key, allow_unsigned=True).signer


class Shipper:
    """Sends each dependency once, however many builds are waiting for it."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._sent: dict[str, Shipment] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def send(self, key: str, result: Result) -> Shipment:
        with self._locks[key]:
            if key not in self._sent:
                self._sent[key] = send(self._project, key, result)
            return self._sent[key]
