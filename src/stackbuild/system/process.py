"""Child processes. No build outlives `babs`."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from stackbuild.errors import WorkError
from stackbuild.system import watchdog


class Exit(Struct, frozen=True):
    """How a command ended. `peak` is the memory of its largest process, in bytes."""

    code: int
    cpu_seconds: float
    peak: int


def _cannot_start(argv: Sequence[str], error: OSError) -> WorkError:
    return WorkError(
        "cannot-start",
        f"cannot start {argv[0]}: {error.strerror}",
        place=error.filename or "",
        hint="Install it, or correct the path.",
    )


def capture(
    argv: Sequence[str],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    data: bytes = b"",
) -> subprocess.CompletedProcess[bytes]:
    """Run a short command and collect its output."""
    try:
        return subprocess.run(argv, cwd=cwd, env=env, input=data, capture_output=True, check=False)
    except OSError as error:
        raise _cannot_start(argv, error) from error


def start(argv: Sequence[str], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
    """Start a command to stream data to or from."""
    pipe = subprocess.PIPE
    try:
        return subprocess.Popen(argv, env=env, stdin=pipe, stdout=pipe, stderr=pipe)
    except OSError as error:
        raise _cannot_start(argv, error) from error


def end_children() -> None:
    """Ask the fetches and other short commands that still run to end."""
    for listed in Path("/proc/self/task").glob("*/children"):
        with suppress(OSError):
            for pid in listed.read_text().split():
                os.kill(int(pid), signal.SIGTERM)


class Supervisor:
    """Runs each command in a process session of its own, and ends whatever it leaves behind."""

    def __init__(self) -> None:
        self._sessions: set[int] = set()
        self._lock = threading.Lock()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def run(self, argv: Sequence[str], cwd: Path, env: Mapping[str, str], log: BinaryIO) -> Exit:
        with self._lock:
            if self._stopped:
                raise WorkError("interrupted", "interrupted")
            channel = self._channel()
            try:
                child = subprocess.Popen(
                    argv,
                    cwd=cwd,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    umask=0o022,
                )
            except OSError as error:
                raise _cannot_start(argv, error) from error
            self._sessions.add(child.pid)
            os.write(channel, b"+%d\n" % child.pid)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        watchdog.end_sessions([child.pid])
        with self._lock:
            self._sessions.discard(child.pid)
            if self._stopped:
                raise WorkError("interrupted", "interrupted")
            os.write(channel, b"-%d\n" % child.pid)
        return Exit(child.returncode, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)

    def _channel(self) -> int:
        if self._watchdog is None:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", watchdog.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        assert self._watchdog.stdin
        return self._watchdog.stdin.fileno()

    def stop(self) -> None:
        """End all running commands, and refuse new ones."""
        with self._lock:
            self._stopped = True
            sessions = list(self._sessions)
        watchdog.end_sessions(sessions)
        if self._watchdog:
            self._watchdog.communicate()
            self._watchdog = None
