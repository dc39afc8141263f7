"""The text files of a stack or workspace, as people name and save them."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stackbuild.core.system import files
from stackbuild.errors import InputError, warn_input

LARGEST = 1 << 20
LIMITS_HINT = "docs/manifests.md lists the limits."

_NEARLY_YAML = re.compile(r"\.ya?ml(\.txt)?$", re.IGNORECASE)


def _require_small(path: Path) -> None:
    # Reading reports what is missing or forbidden.
    with suppress(OSError):
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) and not os.path.samefile(path, os.devnull):
            raise InputError("unreadable", "is not a file", place=path, hint="Check the path.")
        if status.st_size > LARGEST:
            cause = f"is larger than {LARGEST >> 20} MB"
            raise InputError("too-large", cause, place=path, hint=LIMITS_HINT)


def _null_byte(place: str) -> InputError:
    hint = "Save the file as UTF-8. Part of it may be UTF-16, as PowerShell's >> writes it."
    return InputError("encoding", "holds a null byte", place=place, hint=hint)


def read(path: Path) -> str:
    """Read a file without the spaces that editors add or drop at line ends, which keys ignore."""
    _require_small(path)
    text = files.read_text(path).removesuffix("\n") + "\n"
    if (offset := text.find("\0")) >= 0:
        raise _null_byte(f"{path}:{line_of(text, offset)}")
    if " \n" in text or "\t\n" in text:
        return "\n".join(line.rstrip(" \t") for line in text.split("\n"))
    return text


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def lines(path: Path) -> list[tuple[str, str]]:
    """The place and text of each line of a list, without comments and blank lines."""
    _require_small(path)
    found = [(f"{path}:{number}", line) for number, line in files.read_lines(path)]
    for place, line in found:
        if "\0" in line:
            raise _null_byte(place)
    return found


def _names(folder: Path) -> list[str]:
    try:
        return sorted(name for name in os.listdir(folder) if not name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _misnamed(path: Path, proper: str) -> None:
    warn_input("is not read under this name", place=path, hint=f"Rename it to {proper}.")


def exists(path: Path) -> bool:
    """Whether an optional file is there. One whose name is nearly right draws a warning."""
    for name in _names(path.parent):
        meant = _NEARLY_YAML.sub(".yaml", name).lower().removesuffix(".txt")
        if meant == path.name != name:
            _misnamed(path.with_name(name), path.name)
    return path.exists()


def yaml_files(*folders: Path) -> Iterator[Path]:
    for folder in folders:
        for name in _names(folder):
            if name.endswith(".yaml"):
                yield folder / name
            elif _NEARLY_YAML.search(name):
                _misnamed(folder / name, _NEARLY_YAML.sub(".yaml", name))
