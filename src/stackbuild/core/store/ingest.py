"""Makes a stage relocatable, and moves its files into the store."""

import hashlib
import mmap
import os
import stat
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

from stackbuild.core.store.blobs import Blobs, name_for
from stackbuild.core.store.output import PREFIX, Entry
from stackbuild.core.system import files
from stackbuild.errors import WorkError

_LARGE = 1 << 20
_THREADS = 4


def drop_excluded(root: Path, patterns: Sequence[str]) -> None:
    # Libtool's files name the sysroot, and make the next libtool add it as a run path.
    patterns = ["lib*/*.la", *patterns, *(f"{pattern.rstrip('/')}/*" for pattern in patterns)]
    for path, _ in list(files.walk(root)):
        if any(fnmatchcase(path, pattern) for pattern in patterns):
            files.remove_with_empty_parents(root, path)


def _empty_folders(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        if not folders and not names and folder != str(root):
            yield os.path.relpath(folder, root)


class Ingester:
    """Takes a tree of installed files into the store.

    `aliases` are the paths that stood for the prefix during the build, such as the sysroot.
    """

    def __init__(self, blobs: Blobs, root: Path, aliases: Sequence[str] = ()) -> None:
        self.binaries_with_prefix: list[str] = []
        self._blobs = blobs
        self._root = root
        self._aliases = [*aliases, PREFIX]
        # Each search reads gigabytes, and one that holds another alias finds nothing more.
        self._needles = [
            os.fsencode(alias)
            for alias in self._aliases
            if not any(other in alias for other in self._aliases if other != alias)
        ]

    def entries(self) -> dict[str, Entry]:
        entries = dict.fromkeys(_empty_folders(self._root), Entry("folder"))
        large = {}
        for path, status in list(files.walk(self._root)):
            if not path.isprintable() or stat.S_IFMT(status.st_mode) not in (
                stat.S_IFREG,
                stat.S_IFLNK,
            ):
                cause = f"the build installed {path!r}, which is no plain file or has no UTF-8 name"
                raise WorkError("stage", cause, hint="Leave it out with `exclude`.")
            if stat.S_ISLNK(status.st_mode):
                entries[path] = self._link(path)
            elif status.st_size < _LARGE:
                entries[path] = self._file(path, status)
            else:
                large[path] = status
        # Hashing lets go of the interpreter, so it runs beside another file's search.
        with ThreadPoolExecutor(_THREADS) as pool:
            entries |= zip(large, pool.map(self._file, large, large.values()), strict=True)
        return dict(sorted(entries.items()))

    def _link(self, path: str) -> Entry:
        target = os.readlink(self._root / path)
        for alias in self._aliases:
            if files.is_within(target, alias):
                inside = target[len(alias) :] or "/"
                return Entry("link", os.path.relpath(inside, os.path.dirname(f"/{path}")))
        return Entry("link", target)

    def _file(self, path: str, status: os.stat_result) -> Entry:
        source = self._root / path
        aliases = [os.fsencode(alias) for alias in self._aliases]
        rewritten = None
        digest = hashlib.sha256()
        if status.st_size:
            with (
                source.open("rb") as stream,
                mmap.mmap(stream.fileno(), 0, prot=mmap.PROT_READ) as data,
            ):
                is_text = data.find(b"\0") < 0
                if is_text and any(data.find(alias) >= 0 for alias in aliases):
                    rewritten = data[:]
                    for alias in aliases:
                        rewritten = rewritten.replace(alias, PREFIX.encode())
                    digest.update(rewritten)
                elif self._hash_and_search(data, digest, [] if is_text else self._needles):
                    self.binaries_with_prefix.append(path)
        if rewritten is not None:
            files.write(source, rewritten)
        name = name_for(digest.hexdigest(), bool(status.st_mode & 0o100))
        self._blobs.add(source, name, move=True)
        return Entry("file" if rewritten is None else "template", name)

    @staticmethod
    def _hash_and_search(data: mmap.mmap, digest: "hashlib._Hash", needles: list[bytes]) -> bool:
        """Go through `data` in windows, so that a library of gigabytes never fills the memory."""
        window, found = 1 << 23, False
        for start in range(0, len(data), window):
            digest.update(data[start : start + window])
            found = found or any(
                data.find(needle, start, start + window + len(needle)) >= 0 for needle in needles
            )
            data.madvise(mmap.MADV_DONTNEED)
        return found
