"""Digests of file names and change times, which show that a tree is as it was without reading it.

Each comes with whether it is settled. It is not when a file changed within the last tick of the
file system's clock, since a further change in that tick would not show.
"""

import array
import hashlib
import os
import time
from pathlib import Path

from stackbuild.core.system import files, process

# Beyond this many files, the rest of a tree is shared out between several `find` processes.
_LARGE = 3000
_FINDERS = 8


def _threshold(started: int, sample: int) -> int:
    return started - (20_000_000 if sample % 1_000_000_000 else 2_000_000_000)


def of_times(names: list[str], times: list[int], started: int) -> tuple[str, bool]:
    """A digest of names and times. `started` is when the first of the times was read."""
    digest = hashlib.sha256(os.fsencode("\0".join(names)))
    digest.update(array.array("q", times))
    newest = max(times, default=0)
    return digest.hexdigest(), newest < _threshold(started, newest)


def of_tree(root: Path, *, skip: str) -> tuple[str, bool]:
    started = time.time_ns()
    names: list[str] = []
    times: list[int] = []
    pending = [""]
    while pending and len(times) < _LARGE:
        prefix = pending.pop(0)
        for name, status in files.children(root, prefix, pending, skip):
            names.append(name)
            times.append(status.st_ctime_ns)
    if not pending:
        return of_times(names, times, started)
    from concurrent.futures import ThreadPoolExecutor

    seconds, nanoseconds = divmod(_threshold(started, max(times)), 1_000_000_000)
    expression = ["-name", skip, "-prune", "-o", "!", "-type", "d", "-printf", r"%p %C@\0"]
    expression += ["-newerct", f"@{seconds}.{nanoseconds:09}", "-printf", r"\0"]

    def find(share: int) -> tuple[str, bool]:
        folders = [f"./{folder}" for folder in pending[share::_FINDERS]]
        done = process.capture(["find", *folders, *expression], cwd=root, brief=True)
        # A `find` that fails must not pass for an unchanged tree.
        listed = os.urandom(16) if done.returncode else done.stdout
        return hashlib.sha256(listed).hexdigest(), b"\0\0" not in done.stdout

    with ThreadPoolExecutor(_FINDERS) as pool:
        shares = list(pool.map(find, range(min(_FINDERS, len(pending)))))
    digest, settled = of_times([*names, *(part for part, _ in shares)], times, started)
    return digest, settled and all(quiet for _, quiet in shares)
