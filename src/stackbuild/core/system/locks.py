"""Locks that the kernel frees however their holder ends, and git's, which it does not."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackbuild.core.system import files, machine
from stackbuild.errors import WorkError

# Editors take git's locks through a library, without a git process, but only for a moment.
_MOMENT_SECONDS = 1.0


@contextmanager
def opened(path: Path) -> Iterator[int]:
    """A descriptor to lock: that of a folder, or of a file that is made if it is missing."""
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR | os.O_CREAT, 0o644)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def take(descriptor: int, *, wait: bool = False) -> bool:
    """Take a lock. False when somebody else has it."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True


def clear_git_locks(git_dir: Path, tree: Path) -> None:
    """Delete the locks that a killed git left in a repository of `tree`. Refuse one in use."""
    saved = (git_dir / "refs/babs").rglob("*.lock")
    for lock in [git_dir / "index.lock", git_dir / "HEAD.lock", *saved]:
        with suppress(FileNotFoundError):
            age = time.time() - lock.stat().st_mtime
            time.sleep(_MOMENT_SECONDS - min(max(age, 0), _MOMENT_SECONDS))
            if pid := _holder(lock, tree):
                cause = f"git is at work in this tree, as process {pid}"
                hint = "Nothing was changed. Let it finish, and run the command again."
                raise WorkError("git-busy", cause, place=lock, hint=hint)
            lock.unlink()


def _holder(lock: Path, tree: Path) -> str | None:
    """Git closes its lock while an editor is open, so any git in the tree may be the holder."""
    owner, name, root = lock.stat().st_uid, str(lock.resolve()), str(tree.resolve())
    for pid in filter(str.isdigit, os.listdir("/proc")):
        paths = list(machine.open_paths(pid))
        with suppress(OSError):
            if paths:
                inside = files.is_within(paths[0], root)
            else:
                inside = os.stat(f"/proc/{pid}").st_uid == owner != os.geteuid()
            if name in paths or (inside and Path(f"/proc/{pid}/comm").read_bytes() == b"git\n"):
                return pid
    return None
