"""Fetches from Debian's snapshot archive, which keeps every version that the mirrors ever had.

Its interface is described at https://salsa.debian.org/snapshot-team/snapshot/raw/master/API.
"""

from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import msgspec

from stackbuild.core.sources.debian import architecture
from stackbuild.core.sources.network import download_url, temporary_download
from stackbuild.core.stack.manifest import Debian
from stackbuild.core.system import files
from stackbuild.core.system.urls import without_logins
from stackbuild.errors import WorkError


class _File(msgspec.Struct):
    """A file of a package. The archive knows it by its SHA-1."""

    hash: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]+$")]
    architecture: str = ""


class _Name(msgspec.Struct):
    """One name that the archive knows a file by."""

    name: str


class _Listing(msgspec.Struct):
    """The files of one version of a package, and the names that each has had."""

    result: list[_File]
    fileinfo: dict[str, list[_Name]] = {}


def _candidates(package: Debian, listing: _Listing) -> dict[str, str]:
    """The names of the files that may be the pinned one, by their hashes."""
    if package.source:
        return {
            one.hash: package.file
            for one in listing.result
            if _Name(package.file) in listing.fileinfo.get(one.hash, [])
        }
    # Debian leaves the epoch out of file names.
    version = package.version.split(":", 1)[-1]
    return {
        one.hash: f"{package.binary}_{version}_{one.architecture}.deb"
        for one in listing.result
        if one.architecture in (architecture(), "all")
    }


def fetch(archive: str, stall_seconds: int, package: Debian, sha256: str, folder: Path) -> Path:
    """Download into `folder`, and return the file."""
    archive, version = archive.rstrip("/"), quote(package.version, safe="")
    # A binary is asked for by its own version, which a rebuild (+b1) makes unlike its source's.
    url = (
        f"{archive}/mr/package/{quote(package.source)}/{version}/srcfiles?fileinfo=1"
        if package.source
        else f"{archive}/mr/binary/{quote(package.binary)}/{version}/binfiles"
    )
    place = without_logins(url)
    try:
        with temporary_download(url, stall_seconds, folder) as answer:
            listing = msgspec.json.decode(answer.read_bytes(), type=_Listing)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise WorkError("download", f"is no list of files: {error}", place=place) from error
    if not (candidates := list(_candidates(package, listing).items())):
        wanted = package.file if package.source else f"for {architecture()}"
        raise WorkError("not-served", f"lists no file {wanted}", place=place)
    # One name may stand for several files, as when the security archive had its own.
    while True:
        sha1, name = candidates.pop(0)
        path = download_url(f"{archive}/file/{sha1}", stall_seconds, folder, name)
        if not candidates or files.sha256(path) == sha256:
            return path
        path.unlink()
