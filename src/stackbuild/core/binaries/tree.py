"""The files below a folder."""

import os

import msgspec

from stackbuild.core.binaries.elf import printable


class Tree(msgspec.Struct, frozen=True):
    """The listing of a folder.

    `files` and `links` map names, which are relative and fit for JSON, to paths.
    """

    root: str
    files: dict[str, str]
    links: dict[str, str]
    folders: list[str]
    unreadable: dict[str, str]


def list_tree(top: str | os.PathLike[str]) -> Tree:
    """List all below `top`, without following links, and without pipes and devices."""
    root = os.path.realpath(top)
    files, links, unreadable, folders = {}, {}, {}, []
    pending = [(root, "")]
    while pending:
        folder, prefix = pending.pop()
        folders.append(folder)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    name = prefix + shown(entry.name)
                    if entry.is_file(follow_symlinks=False):
                        files[name] = entry.path
                    elif entry.is_symlink():
                        links[name] = entry.path
                    elif entry.is_dir():
                        pending.append((entry.path, name + "/"))
        except OSError as error:
            unreadable[prefix.rstrip("/") or "."] = f"cannot be read: {error.strerror}"
    return Tree(root, dict(sorted(files.items())), links, sorted(folders), unreadable)


def shown(path: str) -> str:
    return path if path.isascii() else printable(os.fsencode(path))


def is_inside(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")
