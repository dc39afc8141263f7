"""Files that are pinned by checksum. They are kept, and verified in each run that uses them."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from stackbuild.core.sources import debian_snapshot
from stackbuild.core.sources.debian import Apt, DebianArchive, NoIndexError
from stackbuild.core.sources.debian_index import MirrorIndex
from stackbuild.core.sources.network import Network, download_url, file_name, is_remote
from stackbuild.core.stack.manifest import Debian, Source
from stackbuild.core.system import files
from stackbuild.errors import WorkError

# A way to get a file. It takes a folder for partial downloads, and returns the file.
_Action = Callable[[Path], Path]

_MIRROR, _SNAPSHOT = "Debian's mirror", "Debian's snapshot archive"
_SET_MIRROR = "Set debian_mirror in babs.yaml, or BABS_DEBIAN_MIRROR, to a Debian mirror's URL."


def _copy(path: str, folder: Path) -> Path:
    try:
        return Path(shutil.copyfile(path, folder / file_name(path)))
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        hint = "Check the path in the manifest; it is relative to the stack."
        raise WorkError("download", str(error.strerror), place=path, hint=hint) from error


def _failure(errors: list[WorkError]) -> WorkError:
    """One error that tells of all `errors`, with the code and hint of the first."""
    first = errors[0]
    cause = "; ".join([first.cause, *map(str, errors[1:])])
    return WorkError(first.code, cause, place=first.place, hint=first.hint)


def _debian_failure(package: Debian, errors: dict[str, WorkError]) -> WorkError:
    """One error that tells what happened at each place that was tried for a Debian file."""
    mirror, snapshot = errors[_MIRROR], errors.get(_SNAPSHOT)
    # If the mirror is merely without the file, the outcome depends on the snapshot archive.
    decisive = snapshot if snapshot and mirror.code in ("not-served", "no-mirror") else mirror
    if decisive.code == "offline":
        return _failure(list(errors.values()))
    hint = decisive.hint
    if decisive.code == "not-served" and snapshot:
        hint = "Check the name and the version, with its epoch, or add an `archive`."
    elif decisive.code == "not-served":
        hint = (
            "Debian drops old versions. Set debian_snapshot, pin a newer one, or add an `archive`."
        )
    elif decisive.code == "download":
        setting = "debian_mirror" if decisive is mirror else "debian_snapshot"
        hint = f"Check the network and {setting}, and try again."
    tried = [
        f"{place}: {error}" if place in (_MIRROR, _SNAPSHOT) else str(error)
        for place, error in errors.items()
    ]
    if not snapshot:
        tried.append(f"{_SNAPSHOT} is switched off")
    return WorkError(decisive.code, "; ".join(tried), place=_title(package), hint=hint)


def _title(package: Debian) -> str:
    return f"Debian's {package.source or package.binary} {package.version}"


class Downloads:
    """A folder of pinned files, which fetches those that it lacks."""

    def __init__(self, folder: Path, network: Network, archive: DebianArchive) -> None:
        self._folder = folder
        self._network = network
        self._archive = archive
        self._apt = Apt(folder / "apt", archive, network.stall_seconds)
        self._index = MirrorIndex(archive.mirror, network.stall_seconds)
        self._mirror_is_down = False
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
            errors = {}
            for place, action in self._places(source):
                package = source.debian if place in (_MIRROR, _SNAPSHOT) else None
                location = _title(package) if package else place
                try:
                    return self._fetch(source.sha256, location, action)
                except WorkError as error:
                    if error.code in ("system", "interrupted"):
                        raise
                    self._mirror_is_down |= isinstance(error, NoIndexError)
                    errors[place] = error
            if source.debian:
                raise _debian_failure(source.debian, errors)
            raise _failure(list(errors.values()))

    def _places(self, source: Source) -> list[tuple[str, _Action]]:
        """The places that may have the file, in the order in which to try them."""
        stall = self._network.stall_seconds
        places: list[tuple[str, _Action]] = [
            (
                url,
                partial(_copy, url) if url.startswith("/") else partial(download_url, url, stall),
            )
            for url in source.urls
        ]
        if not (package := source.debian):
            return places
        if (snapshot := self._archive.snapshot) and not self._network.offline:
            fetch = partial(debian_snapshot.fetch, snapshot, stall, package, source.sha256)
            places.append((_SNAPSHOT, fetch))
        mirror = (_MIRROR, partial(self._from_mirror, package, source.sha256))
        # Otherwise each of many files would wait for all the tries at a mirror that is down.
        return [*places, mirror] if self._mirror_is_down else [mirror, *places]

    def _from_mirror(self, package: Debian, sha256: str, folder: Path) -> Path:
        if not self._archive.known_mirror():
            raise WorkError("no-mirror", "this host knows none", hint=_SET_MIRROR)
        if shutil.which("apt-get"):
            # Apt needs an empty folder, and `folder` may hold a part from another place.
            return self._apt.fetch(package, files.fresh_folder(folder / ".apt"))
        return self._index.fetch(package, sha256, folder)

    def _fetch(self, sha256: str, location: str, action: _Action) -> Path:
        folder = self._folder / "partial" / sha256
        folder.mkdir(parents=True, exist_ok=True)
        resumed = any(path.is_file() for path in folder.iterdir())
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
