"""Deletes the temporary files and folders of processes that were killed."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stackbuild.core.system import files, locks

# What `files.sibling` makes, and git's lock on such a file.
_TEMPORARY = re.compile(r"\..*\.(\d+)-\d+\.tmp(\.lock)?")


def sweep(folder: Path, *, deep: bool = False, start: str = ".") -> None:
    """Delete what ended processes left in a folder, if its name has that `start`."""
    for parent, folders, names in os.walk(folder):
        for name in (*folders, *names):
            found = name.startswith(start) and _TEMPORARY.fullmatch(name)
            if found and not os.path.exists(f"/proc/{found[1]}"):
                with suppress(OSError):
                    files.remove(f"{parent}/{name}")
        if not deep:
            return


@contextmanager
def private_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    """A temporary folder. If this process is killed, the next that makes one deletes it.

    A lock shows that it is in use, since containers may share `parent` but not their process ids.
    """
    import tempfile

    for old in (parent or Path(tempfile.gettempdir())).glob(f"{prefix}*"):
        with suppress(OSError):
            # Without the mark, it may be so new that it is not locked yet.
            if old.lstat().st_uid == os.geteuid() and (old / ".locked").exists():
                with locks.opened(old) as descriptor:
                    if locks.take(descriptor):
                        files.remove(old)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    with locks.opened(folder) as descriptor:
        # Some network file systems cannot lock a folder.
        with suppress(OSError):
            locks.take(descriptor, wait=True)
            (folder / ".locked").touch()
        try:
            yield folder
        finally:
            with suppress(OSError):
                files.remove(folder)
