"""Files that are pinned by checksum. They are kept, and verified in each run that uses them."""

import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from stackbuild import __version__
from stackbuild.errors import WorkError, check_room
from stackbuild.sources.debian import Apt, DebianArchive
from stackbuild.sources.network import Network, PassingError, is_remote
from stackbuild.stack.manifest import Source
from stackbuild.system import files


def _file_name(location: str) -> str:
    return re.sub(r"^\.+|[^\w.+~-]", "_", Path(urlsplit(location).path).name) or "download"


def _transfer(url: str, stall_seconds: int, folder: Path) -> Path:
    """Download into `folder`, continuing where an earlier try ended."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    target = folder / _file_name(url)
    have = target.stat().st_size if target.exists() else 0
    headers = {"User-Agent": f"stackbuild/{__version__}"}
    if have:
        headers["Range"] = f"bytes={have}-"
    try:
        with urlopen(Request(url, headers=headers), timeout=stall_seconds) as response:
            with target.open("ab" if response.status == 206 else "wb") as stream:
                # `read` would drop what it had gathered when the connection stalls.
                while chunk := response.read1(1 << 20):
                    stream.write(chunk)
            if getattr(response, "length", None):
                raise HTTPException("the connection closed early")
    except HTTPError as error:
        if error.code == 416:
            return target
        cause, hint = f"the server answered {error.code}", "Check the URL in the manifest."
        if error.code in (408, 429) or error.code >= 500:
            raise PassingError("download", cause, place=url, hint="Try again later.") from error
        code = "not-served" if error.code in (404, 410) else "download"
        raise WorkError(code, cause, place=url, hint=hint) from error
    except (OSError, HTTPException, ValueError) as error:
        check_room(str(error), target)
        cause = f"the download failed: {getattr(error, 'reason', error)}"
        raise PassingError("download", cause, place=url, hint="Check the network.") from error
    return target


def _copy(path: str, folder: Path) -> Path:
    try:
        return Path(shutil.copyfile(path, folder / _file_name(path)))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        hint = "Check the path in the manifest; it is relative to the stack."
        raise WorkError("download", str(error.strerror), place=path, hint=hint) from error


class Downloads:
    def __init__(self, folder: Path, network: Network, archive: DebianArchive) -> None:
        self._folder = folder
        self._network = network
        self._apt = Apt(folder / "apt", archive.mirror, network.stall_seconds)
        self._verified: set[str] = set()
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def kept(self, source: Source) -> Path | None:
        return next((self._folder / "files" / source.sha256).glob("[!.]*"), None)

    def get(self, source: Source) -> Path:
        """The file, from the first of its locations that has the right bytes."""
        with self._locks[source.sha256]:
            if kept := self.kept(source):
                if source.sha256 in self._verified or files.sha256(kept) == source.sha256:
                    self._verified.add(source.sha256)
                    return kept
                files.remove(kept.parent)
            errors = []
            for location, action in self._locations(source):
                try:
                    return self._fetch(source.sha256, location, action)
                except WorkError as error:
                    errors.append(error)
            first = errors[0]
            cause = "; ".join([first.cause, *map(str, errors[1:])])
            raise WorkError(first.code, cause, place=first.place, hint=first.hint)

    def _locations(self, source: Source) -> list[tuple[str, Callable[[Path], Path]]]:
        stall = self._network.stall_seconds
        locations: list[tuple[str, Callable[[Path], Path]]] = [
            (url, partial(_copy, url) if url.startswith("/") else partial(_transfer, url, stall))
            for url in source.urls
        ]
        if debian := source.debian:
            name = f"Debian's {debian.source or debian.binary} {debian.version}"
            locations.insert(
                0, (name, lambda into: self._apt.fetch(debian, files.fresh_folder(into)))
            )
        return locations

    def _fetch(self, sha256: str, location: str, action: Callable[[Path], Path]) -> Path:
        folder = self._folder / "partial" / sha256
        folder.mkdir(parents=True, exist_ok=True)
        resumed = any(folder.iterdir())
        path = self._network.attempt(location, lambda: action(folder), remote=is_remote(location))
        if (found := files.sha256(path)) != sha256:
            files.remove(folder)
            if resumed:  # The fault may lie in the part that an earlier run left.
                return self._fetch(sha256, location, action)
            raise WorkError(
                "checksum",
                f"has SHA-256 {found}, but the manifest pins {sha256}",
                place=location,
                hint="Try again. If it stays so, the file was replaced: check it, and pin it anew.",
            )
        target = self._folder / "files" / sha256 / path.name
        target.parent.mkdir(parents=True, exist_ok=True)
        path.replace(target)
        files.remove(folder)
        self._verified.add(sha256)
        return target
