"""The coordinator's line to a Dask scheduler."""

# Much of Dask has no annotations.
# mypy: allow-untyped-calls

import logging
import queue
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from distributed import Client, KilledWorker, Security

from stackbuild import __version__
from stackbuild.errors import InputError, WorkError
from stackbuild.features.cluster import messages
from stackbuild.features.cluster.messages import (
    Answer,
    Declined,
    EventMessage,
    LogMessage,
    Lost,
    Report,
    Started,
)
from stackbuild.features.cluster.relay import TOPIC, VersionError, relay

# Longer than a worker takes to end a build that ignores SIGTERM.
_STOP_SECONDS = 8.0
_ASK_SECONDS = 5.0


def silence_dask() -> None:
    """Switch Dask's logging off.

    Its tracebacks would tear the display, and what matters in them arrives as errors.
    """
    # Dask gives several loggers below these a level and a handler of their own.
    for name in list(logging.root.manager.loggerDict):
        if name.partition(".")[0] in ("distributed", "tornado", "asyncio"):
            logging.getLogger(name).setLevel(logging.CRITICAL + 1)


class _Call:
    """One request to one worker."""

    def __init__(self, worker: str) -> None:
        self.worker = worker
        self.future: Any = None
        self.reports: queue.SimpleQueue[Report] = queue.SimpleQueue()
        self.started = False
        self.over = threading.Event()

    def take(self, report: Report) -> None:
        self.started |= isinstance(report, Started)
        if isinstance(report, Answer):
            self.over.set()
        self.reports.put(report)


class Connection:
    """Lists a scheduler's workers, and sends requests to them."""

    def __init__(self, client: Any, address: str) -> None:
        self.address = address
        self._client = client
        self._calls: dict[str, _Call] = {}
        self._lock = threading.Lock()
        self._stopped = False
        client.subscribe_topic(TOPIC, self._on_event)

    def _on_event(self, event: tuple[float, dict[str, Any]]) -> None:
        if call := self._calls.get(event[1]["call"]):
            call.take(messages.report(event[1]["report"]))

    def _gone(self) -> WorkError:
        hint = "Run the command again. What the workers finished is in the cache."
        return WorkError("cluster-lost", "the scheduler is gone", place=self.address, hint=hint)

    def _list_workers(self) -> dict[str, Any]:
        """Ask the scheduler, for as long as the client is connected to it.

        A request that is made just as the scheduler dies would try to connect for half a minute.
        """
        client = self._client
        while client.status == "running":
            try:
                identity = client.scheduler.identity
                answer = client.sync(identity, n_workers=-1, callback_timeout=_ASK_SECONDS)
            except TimeoutError:
                continue
            except (OSError, RuntimeError, AttributeError) as error:
                # The client drops its connection, and its attributes, when it loses the scheduler.
                raise self._gone() from error
            return dict(answer["workers"])
        raise self._gone()

    def workers(self) -> dict[str, str]:
        """The name of each worker, by its address. Calls to any other worker end as lost."""
        calls = list(self._calls.values())
        listed = self._list_workers()
        for call in calls:
            if call.worker not in listed:
                call.take(Lost("it left the cluster"))
        return {address: str(worker["name"]) for address, worker in listed.items()}

    def ask(
        self,
        worker: str,
        request: messages.Request,
        on_message: Callable[[EventMessage | LogMessage], None],
    ) -> Answer:
        """Wait for a worker's answer. Several threads may do so at once."""
        key, call = f"babs-{uuid.uuid4().hex}", _Call(worker)
        raw = messages.encode(request)
        with self._lock:
            if self._stopped or self._client.status != "running":
                return Lost("the run stopped")
            self._calls[key] = call
            # Tied to its worker, or Dask would run it again on one that was refused.
            call.future = self._client.submit(
                relay, __version__, key, raw, key=key, workers=[worker], pure=False
            )
        call.future.add_done_callback(partial(_task_ended, call))
        try:
            while not isinstance(report := call.reports.get(), Answer):
                if not isinstance(report, Started):
                    on_message(report)
            return report
        finally:
            del self._calls[key]
            call.future.release()

    def stop(self) -> None:
        """End the remote builds, and wait a little for the workers to say that they have."""
        with self._lock:
            self._stopped = True
            calls = list(self._calls.values())
        for call in calls:
            call.future.release()
        deadline = time.monotonic() + _STOP_SECONDS
        for call in calls:
            if call.started and self._client.status == "running":
                call.over.wait(max(0.0, deadline - time.monotonic()))


def _task_ended(call: _Call, future: Any) -> None:
    if future.status != "error":
        return
    match error := future.exception():
        case KilledWorker():
            call.take(Lost("it died"))
        case VersionError():
            call.take(Declined(str(error)))
        case _:
            call.take(Declined(f"Dask cannot run babs there: {error!r}"))


def _configured_tls(place: str) -> Security:
    hint = "Set distributed.comm.tls in Dask's configuration. See docs/cluster.md."
    security = Security(require_encryption=True)
    files = security.get_tls_config_for_role("client")
    if not (files["ca_file"] and files["cert"]):
        raise InputError("cluster-tls", "tls:// needs certificates", place=place, hint=hint)
    try:
        security.get_connection_args("client")
    except OSError as error:
        cause = f"the TLS certificates cannot be loaded: {error.strerror or error}"
        raise InputError("cluster-tls", cause, place=place, hint=hint) from error
    return security


@contextmanager
def connected(address: str, security: Security | None = None) -> Iterator[Connection]:
    silence_dask()
    if security is None and address.startswith("tls://"):
        security = _configured_tls(address)
    try:
        client = Client(address, security=security, set_as_default=False)
    except (OSError, RuntimeError) as error:
        cause = f"cannot reach the scheduler: {error.__cause__ or error}"
        hint = "Check the address, that `dask scheduler` runs there, and its certificates."
        raise WorkError("cluster-unreachable", cause, place=address, hint=hint) from error
    connection = Connection(client, address)
    try:
        yield connection
    finally:
        connection.stop()
        with suppress(OSError):
            client.close(timeout=2)
