"""Child processes. None outlives `babs`."""

import fcntl
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from msgspec import Struct

from stackbuild.core.system import watchdog
from stackbuild.errors import WorkError

_PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
_FROM_OUTSIDE = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
# Above the descriptors that shell scripts pick for themselves.
_INHERITED_FROM = 100


class Exit(Struct, frozen=True):
    """How a command ended. `peak` is the memory of its largest process, in bytes."""

    code: int
    cpu_seconds: float
    peak: int


def _popen(argv: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(argv, **options)
    except OSError as error:
        raise WorkError(
            "cannot-start",
            f"cannot start {argv[0]}: {error.strerror}",
            place=error.filename or "",
            hint="Install it, or correct the path.",
        ) from error


class _Watch:
    """Starts children, and before the first of them a watchdog, which keeps `held` open."""

    def __init__(self, held: Sequence[int] = ()) -> None:
        self._held = held
        self._lock = threading.Lock()
        self._children: list[subprocess.Popen[bytes]] = []
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._inherited = self._channel = -1
        self._closed = False

    def start(self, argv: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise WorkError("interrupted", "interrupted")
            self._watchdog = self._watchdog or self._start_watchdog()
            child = _popen(argv, pass_fds=[self._inherited], **options)
            self._children = [*self._running(), child]
            return child

    def _start_watchdog(self) -> subprocess.Popen[bytes]:
        end, self._channel = os.pipe()
        self._inherited = fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, _INHERITED_FROM)
        os.close(end)
        return _popen(
            [sys.executable, "-IS", watchdog.__file__, str(os.getsid(0)), str(self._inherited)],
            stdin=self._inherited,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=self._held,
            start_new_session=True,
        )

    def _running(self) -> list[subprocess.Popen[bytes]]:
        return [child for child in self._children if child.returncode is None]

    def tell(self, line: bytes) -> None:
        with self._lock:
            if not self._closed:
                os.write(self._channel, line)

    def close(self, *, orderly: bool) -> None:
        """End what still runs. An `orderly` end spares daemons, such as git's credential cache."""
        with self._lock:
            self._closed, dog, self._watchdog = True, self._watchdog, None
        if dog:
            if orderly and not self._running():
                dog.kill()
            os.close(self._inherited)
            os.close(self._channel)
            dog.wait()


_watches = [_Watch()]


@contextmanager
def watched(held: int) -> Iterator[None]:
    """Keep the descriptor `held` open until the children started here have ended, in any event."""
    _watches.append(watch := _Watch([held]))
    orderly = False
    try:
        yield
        orderly = True
    except (Exception, SystemExit):
        orderly = True
        raise
    finally:
        watch.close(orderly=orderly)
        _watches.remove(watch)


def end_children(*, orderly: bool) -> None:
    """End all commands that still run, and refuse new ones."""
    for watch in _watches[::-1]:
        watch.close(orderly=orderly)


def capture(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    data: bytes = b"",
    brief: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    """Run a command and collect its output. It keeps the terminal, where SSH asks for passwords.

    A `brief` command only reads and ends at once, so it needs no watchdog.
    """
    child = (_popen if brief else _watches[-1].start)(argv, cwd=cwd, env=env, **_PIPES)
    printed, said = child.communicate(data)
    # Callers take a failure for an answer, such as "no such file". This is none.
    if -child.returncode in _FROM_OUTSIDE:
        cause = f"{argv[0]} was ended by {signal.Signals(-child.returncode).name}"
        raise WorkError("interrupted", cause, hint="Run the command again.")
    return subprocess.CompletedProcess(argv, child.returncode, printed, said)


def start(argv: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a command to stream data to or from."""
    return _watches[-1].start(argv, env=env, **_PIPES)


class Supervisor:
    """Runs each command in a process session of its own, and ends whatever it leaves behind."""

    def __init__(self) -> None:
        self._sessions: set[int] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], log: BinaryIO) -> Exit:
        watch = _watches[-1]
        with self._lock:
            if self._stopped:
                raise WorkError("interrupted", "interrupted")
            child = watch.start(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                umask=0o022,
            )
            self._sessions.add(child.pid)
            watch.tell(b"+%d\n" % child.pid)
        _, status, usage = os.wait4(child.pid, 0)
        # While `stop` is at work, a second TERM would cut short what the first one began.
        with self._lock:
            stopped = self._stopped
            self._sessions.discard(child.pid)
        watchdog.end_sessions([child.pid])
        child.returncode = os.waitstatus_to_exitcode(status)
        watch.tell(b"-%d\n" % child.pid)
        if stopped:
            raise WorkError("interrupted", "interrupted")
        return Exit(child.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)

    def stop(self) -> None:
        """End all running commands, and refuse new ones."""
        with self._lock:
            self._stopped = True
            watchdog.end_sessions(self._sessions)
