"""Finds files in a Debian mirror's indexes by their checksums, for hosts that have no apt."""

import gzip
import lzma
import re
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stackbuild.core.sources.debian import SUITES, NoIndexError, architecture
from stackbuild.core.sources.network import (
    TransientError,
    download_url,
    is_remote,
    temporary_download,
)
from stackbuild.core.stack.manifest import Debian
from stackbuild.core.system.urls import without_logins
from stackbuild.errors import WorkError

_OPENERS: dict[str, Callable[..., Any]] = {".xz": lzma.open, ".gz": gzip.open, "": open}
_FOLDER_OR_FILE = re.compile(r"^(?:Directory|Filename): *(\S+)", re.MULTILINE)
_BINARY_CHECKSUM = re.compile(r"^SHA256: *(\w{64})", re.MULTILINE)
_SOURCE_FILE = re.compile(r"^ (\w{64}) +\d+ +(\S+)$", re.MULTILINE)


def _entries(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The SHA-256 and the path of each file in a `Packages` or `Sources` index."""
    for _, group in groupby(lines, str.isspace):
        paragraph = "".join(group)
        if not (place := _FOLDER_OR_FILE.search(paragraph)):
            continue
        if checksum := _BINARY_CHECKSUM.search(paragraph):
            yield checksum[1], place[1]
        else:
            yield from (
                (one, f"{place[1]}/{name}") for one, name in _SOURCE_FILE.findall(paragraph)
            )


class MirrorIndex:
    """One mirror's indexes. Each is read once, when the first file is looked for in it."""

    def __init__(self, mirror: str, stall_seconds: int) -> None:
        self._mirror = mirror.rstrip("/")
        self._stall_seconds = stall_seconds
        self._lock = threading.Lock()
        self._read: dict[str, dict[str, str] | None] = {}
        self._failures: dict[str, WorkError] = {}

    def fetch(self, package: Debian, sha256: str, folder: Path) -> Path:
        """Download into `folder`, and return the file."""
        with self._lock:
            path = self._find(package, sha256, folder)
        url = f"{self._mirror}/{quote(path, safe='/+')}"
        return download_url(url, self._stall_seconds, folder, Path(path).name)

    def _find(self, package: Debian, sha256: str, folder: Path) -> str:
        name = "source/Sources" if package.source else f"binary-{architecture()}/Packages"
        urls = [f"{self._mirror}/dists/{suite}/main/{name}" for suite in SUITES]
        # An index that failed before is asked for again only if no other has the file.
        for url in sorted(urls, key=self._failures.__contains__):
            if url not in self._read:
                try:
                    self._read[url] = self._load(url, folder)
                    self._failures.pop(url, None)
                except WorkError as error:
                    if error.code != "download":
                        raise
                    self._failures[url] = error
            if path := (self._read.get(url) or {}).get(sha256):
                return path
        place, hint = without_logins(self._mirror), "Check the network, and debian_mirror."
        failure = next((self._failures[url] for url in urls if url in self._failures), None)
        if all(self._read.get(url) is None for url in urls):
            cause = str(failure or f"{place} has no {name} for {', '.join(SUITES)}")
            raise NoIndexError("download", cause, hint=hint)
        if failure:
            raise TransientError("download", str(failure), hint=hint)
        raise WorkError(
            "not-served", f"its indexes list no file with SHA-256 {sha256}", place=place
        )

    def _load(self, url: str, folder: Path) -> dict[str, str] | None:
        """The paths in one index by their checksums, or None if the mirror lacks that index."""
        for suffix, opener in _OPENERS.items():
            try:
                with (
                    temporary_download(url + suffix, self._stall_seconds, folder) as path,
                    opener(path, "rt", encoding="utf-8", errors="replace") as lines,
                ):
                    return dict(_entries(lines))
            except (EOFError, lzma.LZMAError, gzip.BadGzipFile, zlib.error) as error:
                place = without_logins(url + suffix)
                raise TransientError("download", f"is damaged: {error}", place=place) from error
            except WorkError as error:
                is_missing = error.code == ("not-served" if is_remote(url) else "download")
                if not is_missing:
                    raise
        return None
