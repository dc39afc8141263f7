"""Names patch files, and writes a series with the least change to its folder."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from stackbuild.core.plan.catalog import Catalog
from stackbuild.core.plan.package import Tree
from stackbuild.core.sources.patchtext import END_OF_MESSAGE
from stackbuild.core.stack.stack import shipped
from stackbuild.core.system import files
from stackbuild.errors import InputError, unwritable

_NUMBER = re.compile(r"\A(\d+)[-_]")
_KEEP = ".keep"


def stem(name: str) -> str:
    """A file's name without its number."""
    return _NUMBER.sub("", name)


def numbered(names: Sequence[str], keep_number: Sequence[bool]) -> list[str]:
    """Names that sort in the given order. The `keep_number` ones stay as they are, if all can."""
    chosen: list[str] = []
    for name, stays in zip(names, keep_number, strict=True):
        last = _NUMBER.match(chosen[-1]) if chosen else None
        number, width = (int(last[1]) + 1, len(last[1])) if last else (1, 4)
        chosen.append(name if stays else f"{number:0{width}}-{stem(name)}")
    numbers = Counter(name.removesuffix(stem(name)) for name in chosen)
    fresh = (name for name, stays in zip(chosen, keep_number, strict=True) if not stays)
    clash = any(numbers[name.removesuffix(stem(name))] > 1 for name in fresh)
    if chosen == sorted(chosen) and not clash:
        return chosen
    return [f"{number:04}-{stem(name)}" for number, name in enumerate(names, 1)]


def with_diff(header: bytes, diff: bytes) -> bytes:
    """A patch's own message with another diff, and without the statistics of the old one."""
    message, *rest = re.split(END_OF_MESSAGE, header, maxsplit=1)
    if rest:
        return message + b"---\n" + diff
    return re.sub(rb"(?m)^(diff -|Index: |={20}).*\n", b"", message) + diff


def own_folder(catalog: Catalog) -> Path:
    """Where the release's own patches are written."""
    root = catalog.stack.root
    if root == shipped() and root.name == "shipped":
        hint = "Copy its binfo/ and patches/ into the workspace, and work on those."
        raise InputError("shipped-stack", "is part of the installed program", place=root, hint=hint)
    return root / "patches" / catalog.release.name


def series_of(tree: Tree, project: str) -> list[Path]:
    """One project's part of a tree's patches, be it the release's own or inherited."""
    return [path for path in tree.series if path.parent.name == project]


def write_series(root: Path, tree: Tree, project: str, wanted: Mapping[str, bytes]) -> None:
    """Writes below the release's folder `root`. An inherited series that is right stays so."""
    folder, now = root / project, series_of(tree, project)
    if {path.name: path.read_bytes() for path in now} == wanted:
        return
    try:
        for name, text in wanted.items():
            if not (folder / name).exists() or (folder / name).read_bytes() != text:
                files.write(folder / name, text)
        for path in now:
            if path.parent == folder and path.name not in wanted:
                path.unlink()
        if wanted:
            files.remove(folder / _KEEP)
        else:  # Git would forget an empty folder, and an inherited series would come back.
            files.write(folder / _KEEP, b"")
    except OSError as error:
        raise unwritable("unwritable", folder, error, "Work on a copy of the stack.") from error
