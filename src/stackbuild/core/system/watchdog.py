"""Ends child processes. As a program, it ends those of a `babs` that was killed.

The program reads lines `+ID` and `-ID`, and ends the sessions still listed when its input closes.
Every child also inherits that pipe, so it is found even if there was no time to list it.
It runs without `site`, so this module imports only the standard library.
"""

import os
import signal
import sys
import time
from collections.abc import Callable, Collection, Iterable, Iterator

_GRACE_SECONDS = 3.0


def _sessions() -> Iterator[tuple[int, int]]:
    """Each process, with its session."""
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        try:
            yield pid, os.getsid(pid)
        except OSError:
            continue


def _parent(pid: int) -> int | None:
    """The parent of a process; None for one that has ended."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as status:
            state, parent = status.read().rpartition(b")")[2].split()[:2]
    except (OSError, ValueError):
        return None
    return None if state == b"Z" else int(parent)


def _holds(pid: int, descriptor: int, pipe: str) -> bool:
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor}") == pipe
    except OSError:
        return False


def _members(sessions: Collection[int]) -> set[int]:
    return {pid for pid, its in _sessions() if its in sessions and _parent(pid) is not None}


def _send(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        try:
            os.kill(pid, number)
        except OSError:
            continue


def _end(find: Callable[[], set[int]]) -> None:
    """Send TERM, so that make and ninja delete half-written outputs, and later KILL."""
    deadline = time.monotonic() + _GRACE_SECONDS
    asked: set[int] = set()
    # All are stopped first, or a compiler that just started could write after make has cleaned up.
    while (new := find() - asked) and time.monotonic() < deadline:
        _send(new, signal.SIGSTOP)
        asked |= new
    _send(asked, signal.SIGTERM)
    _send(asked, signal.SIGCONT)
    while asked and (left := find()) and time.monotonic() < deadline + _GRACE_SECONDS:
        if time.monotonic() > deadline:
            _send(left, signal.SIGKILL)
        time.sleep(0.01)


def end_sessions(sessions: Collection[int]) -> None:
    """Process groups are not enough: ninja starts each job in a group of its own."""
    _end(lambda: _members(sessions))


def _watch(home: int, descriptor: int) -> None:
    """Short commands run in the session `home`, among the user's own processes."""
    pipe = os.readlink("/proc/self/fd/0")
    sessions: set[int] = set()
    commands: set[int] = set()
    for line in sys.stdin:
        (sessions.add if line[0] == "+" else sessions.discard)(int(line[1:]))

    def find() -> set[int]:
        found = set()
        for pid, session in _sessions():
            holds = _holds(pid, descriptor, pipe)
            if session != home:
                sessions.update([session] if holds else [])
            elif (parent := _parent(pid)) is not None and (holds or commands & {pid, parent}):
                found.add(pid)
        commands.update(found)
        return found | _members(sessions)

    _end(find)


if __name__ == "__main__":
    _watch(*map(int, sys.argv[1:]))
