"""Ends process sessions. As a program, it ends those of a `babs` that was killed.

The program reads lines `+ID` and `-ID`, and ends the sessions still listed when its input closes.
It runs without `site`, so this module imports only the standard library.
"""

import os
import signal
import sys
import time
from collections.abc import Collection

_GRACE_SECONDS = 3.0


def _members(sessions: Collection[int]) -> list[int]:
    members = []
    for name in os.listdir("/proc"):
        try:
            if name.isdigit() and os.getsid(int(name)) in sessions:
                with open(f"/proc/{name}/stat", "rb") as status:
                    if status.read().rpartition(b")")[2].split()[0] != b"Z":
                        members.append(int(name))
        except (OSError, IndexError):
            continue
    return members


def end_sessions(sessions: Collection[int]) -> None:
    """Send TERM, so that make and ninja delete half-written outputs, and later KILL.

    Process groups are not enough: ninja starts each job in a group of its own.
    """
    deadline = time.monotonic() + _GRACE_SECONDS
    asked: set[int] = set()
    while sessions and (members := _members(sessions)):
        late = time.monotonic() > deadline
        for pid in members:
            try:
                if late or pid not in asked:
                    os.kill(pid, signal.SIGKILL if late else signal.SIGTERM)
            except OSError:
                continue
        asked.update(members)
        if time.monotonic() > deadline + _GRACE_SECONDS:
            return
        time.sleep(0.01)


if __name__ == "__main__":
    running: set[int] = set()
    for line in sys.stdin:
        (running.add if line[0] == "+" else running.discard)(int(line[1:]))
    end_sessions(running)
