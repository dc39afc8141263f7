"""What a package installs, and how several of those combine into one folder."""

import posixpath
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from stackbuild.core.stack import placeholders
from stackbuild.core.system import records
from stackbuild.errors import WorkError

# Every build is configured for this prefix. Not even root can create it, so a build that forgets
# DESTDIR fails, and nobody can plant libraries where a stray run path points.
PREFIX = "/proc/babs/sdk"


class Entry(Struct, frozen=True, array_like=True):
    """One installed file, link or folder.

    `content` names a file in the store, or is a link's target.

    A `template` is a text file that holds PREFIX, which is replaced wherever it is installed.
    """

    kind: Literal["file", "template", "link", "folder"]
    content: str = ""


class Output(records.Record, frozen=True):
    """All that one package installs and exports.

    `linked` is the hash of the host's folder, for a package that is taken from there.
    """

    files: dict[str, Entry]
    exports: dict[str, str] = {}
    home: str = ""
    linked: str = ""


def exported(exports: Mapping[str, str]) -> dict[str, str]:
    """A manifest's `exports`, with PREFIX standing for wherever the package is installed."""
    places = {"prefix": PREFIX, "sysroot": PREFIX, "python": f"{PREFIX}/bin/python"}
    return {name: placeholders.fill(value, places) for name, value in exports.items()}


def link_entries(links: Mapping[str, str]) -> dict[str, Entry]:
    """Links whose targets are relative to the prefix, or absolute."""
    return {
        posixpath.normpath(path): Entry(
            "link", to if to.startswith("/") else posixpath.relpath(f"/{to}", f"/{path}/..")
        )
        for path, to in links.items()
    }


def combine(outputs: Mapping[str, Output]) -> dict[str, Entry]:
    """The files of all `outputs`. A path that two of them fill differently is an error."""
    combined: dict[str, Entry] = {}
    owners: dict[str, str] = {}

    def conflict(path: str, cause: str) -> WorkError:
        hint = "Leave it out of one of them with `exclude`, or give one a `home`."
        return WorkError("file-conflict", cause, place=path, hint=hint)

    for name, output in outputs.items():
        for path, entry in output.files.items():
            if combined.setdefault(path, entry) != entry:
                raise conflict(path, f"{owners[path]} and {name} both install it, differently")
            owners.setdefault(path, name)
    folders = {posixpath.dirname(path): owner for path, owner in owners.items()}
    for folder, owner in folders.items():
        while folder:
            if folder in combined and combined[folder].kind != "folder":
                cause = f"{owners[folder]} installs it as a file or link, and {owner} as a folder"
                raise conflict(folder, cause)
            folder = posixpath.dirname(folder)
    return combined
