"""The one Dask task. It runs a request in a process of its own, and passes on the reports.

Dask cannot stop a running task, but a process can be stopped. That process also ends with the
worker, however the worker ends, because its input closes.
"""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stackbuild import __version__
from stackbuild.features.cluster import messages, settings
from stackbuild.features.cluster.messages import Declined, Lost, Message, Started

TOPIC = "babs"
_WATCH_SECONDS = 0.1
# One build has the whole machine, also on a worker with several threads and several coordinators.
_ONE_AT_A_TIME = threading.Lock()


class VersionError(Exception):
    """Another version may not understand the request, and cannot be trusted to build alike."""


def relay(version: str, call: str, request: bytes) -> None:
    """Run one request on a worker, as a Dask task.

    `call` is the task's key. Later versions must keep this name and these parameters.
    """
    from distributed import Status, get_worker

    if version != __version__:
        raise VersionError(f"its babs is {__version__}, but here it is {version}")
    worker = get_worker()

    def publish(report: bytes) -> None:
        worker.log_event(TOPIC, {"call": call, "report": report})

    def is_wanted() -> bool:
        # The scheduler cancels the task when the coordinator lets go of it, or disconnects.
        task = worker.state.tasks.get(call)
        closing = worker.status in (Status.closing, Status.closed)
        return task is not None and task.state != "cancelled" and not closing

    with _ONE_AT_A_TIME:
        if is_wanted():
            publish(messages.encode(Started()))
            ending = _run(Path(worker.local_directory, "babs"), request, publish, is_wanted)
            publish(messages.encode(ending))


def _run(
    workspace: Path, request: bytes, publish: Callable[[bytes], None], is_wanted: Callable[[], bool]
) -> Message:
    """What to tell a coordinator that is still waiting once the process has ended."""
    with tempfile.TemporaryFile() as errors:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "stackbuild.cli.worker", workspace],
            env=settings.worker_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
        over = threading.Event()

        def feed() -> None:
            assert child.stdin
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(request)
                child.stdin.flush()
                while is_wanted() and not over.wait(_WATCH_SECONDS):
                    pass

        threading.Thread(target=feed, daemon=True).start()
        assert child.stdout
        try:
            with child.stdout:
                while report := messages.read(child.stdout):
                    publish(report)
        finally:
            over.set()
            code = child.wait()
        if code <= 0:
            return Lost("its build was stopped")
        errors.seek(0)
        printed = errors.read().decode(errors="replace").rstrip()
        return Declined(f"babs crashed there:\n{printed[-2000:]}")
