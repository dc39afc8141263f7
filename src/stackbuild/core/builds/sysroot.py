"""A folder that holds exactly a build's dependencies, at a path that never changes."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from stackbuild.core.store.blobs import Blobs, mode_of
from stackbuild.core.store.output import PREFIX, Entry
from stackbuild.core.system import files, records

_Marks = tuple[int, int, int]
# Smaller files keep their usual mode, since builds copy them and then write to the copies.
_LARGE = 8 << 20


class _Contents(records.Record, frozen=True):
    """The files that a sysroot was last given."""

    entries: dict[str, tuple[Entry, _Marks]]


def _marks(status: os.stat_result) -> _Marks:
    return status.st_mtime_ns, status.st_size, status.st_mode


class Sysroot:
    """The folder in which a build finds its dependencies.

    Its files are links to `shared`, a copy of the store's, so no build can harm the SDK.

    One that is mounted `read_only` needs no such copy of its large files.
    """

    def __init__(self, path: Path, store: Blobs, shared: Blobs, *, read_only: bool) -> None:
        self._read_only = read_only
        self.path = path
        self._record = path.with_name(f".{path.name}.json")
        self._store = store
        self._shared = shared
        self._entries: dict[str, tuple[Entry, _Marks]] = {}

    def sync(self, wanted: Mapping[str, Entry], *, first: bool) -> None:
        """Change only what differs. `first` says that nothing was compiled against it yet."""
        known = None if first else records.load(self._record, _Contents)
        had = known.entries if known else {}
        kept = {}
        for path, status in list(files.walk(self.path)):
            if path in wanted and had.get(path) == (wanted[path], _marks(status)):
                kept[path] = had[path]
            else:
                files.remove_with_empty_parents(self.path, path)
        self.path.mkdir(parents=True, exist_ok=True)
        missing = [path for path in wanted if path not in kept]
        for folder in {os.path.dirname(path) for path in missing}:
            os.makedirs(self.path / folder, exist_ok=True)
        for path in missing:
            entry, target = wanted[path], f"{self.path}/{path}"
            if entry.kind == "folder":
                os.makedirs(target, exist_ok=True)
            else:
                self._place(entry, target, first)
                kept[path] = (entry, _marks(os.lstat(target)))
        self._entries = kept
        if kept != had:
            records.save(self._record, _Contents(kept))

    def _place(self, entry: Entry, target: str, first: bool) -> None:
        if not first:
            files.remove(target)
        if entry.kind == "link":
            os.symlink(entry.content, target)
        elif entry.kind == "template":
            self._store.install(entry.content, target, (PREFIX, str(self.path)))
            os.chmod(target, mode_of(entry.content))
        elif first and self._read_only and self._is_large(entry):
            self._store.install(entry.content, target)
        elif first:
            self._shared.add(self._store.path(entry.content), entry.content, move=False)
            self._shared.install(entry.content, target)
        else:
            # A link could bring an older time, and make and ninja would keep their stale output.
            shutil.copyfile(self._store.path(entry.content), target)
            os.chmod(target, mode_of(entry.content))

    def _is_large(self, entry: Entry) -> bool:
        return os.path.getsize(self._store.path(entry.content)) > _LARGE

    def altered(self) -> list[str]:
        """The files that were written to, or removed, since `sync`."""
        found = {path: _marks(status) for path, status in files.walk(self.path)}
        return sorted(
            path for path, (_, marks) in self._entries.items() if found.get(path) != marks
        )
