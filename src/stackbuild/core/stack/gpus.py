"""The table of GPUs, and lists of GPUs as people write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from stackbuild.core.stack import schema
from stackbuild.core.stack.document import Document, Key
from stackbuild.errors import InputError, suggestion

T = TypeVar("T")


class Gpu(schema.Strict, frozen=True):
    """One entry of the table of GPUs."""

    family: str = ""
    products: str = ""
    integrated: bool = False
    runs_as: str = ""


def version_of(name: str) -> tuple[int, int, int]:
    """A GPU's major, minor and step numbers: gfx90a is 9, 0, 10."""
    return int(name[3:-2]), int(name[-2], 16), int(name[-1], 16)


def kfd_version(name: str) -> int:
    major, minor, step = version_of(name)
    return major * 10000 + minor * 100 + step


def split(text: str) -> list[str]:
    """The names in a list that spaces, commas or semicolons separate."""
    return re.findall(r"[^\s,;]+", text.lower())


def by_gpu(table: Mapping[str, T], document: Document, keys: Sequence[Key]) -> dict[str, T]:
    """Check and lower the GPU names of `table`, which stands at `keys` in `document`."""
    lowered: dict[str, T] = {}
    for name, value in table.items():
        if not re.fullmatch(r"gfx[0-9]{1,3}[0-9a-f]{2}", name.lower()):
            raise document.error([*keys, name], f"{name!r} is not a name such as gfx1030")
        if name.lower() in lowered:
            raise document.error([*keys, name], f"{name} appears twice", "Remove one of them.")
        lowered[name.lower()] = value
    return lowered


class GpuTable:
    """The GPUs that a stack knows, from `gpus.yaml`."""

    def __init__(self, path: Path) -> None:
        document = Document(path)
        written = schema.convert(document.data, dict[str, Gpu], document.place)
        self.gpus = {
            name: structs.replace(gpu, runs_as=gpu.runs_as.lower())
            for name, gpu in by_gpu(written, document, []).items()
        }
        if not self.gpus:
            raise document.error([], "lists no GPU", "Delete it to get the shipped table.")
        for name, gpu in written.items():
            if gpu.runs_as and gpu.runs_as.lower() not in self.gpus:
                raise document.error([name, "runs_as"], f"{gpu.runs_as} is not in this table")

    def require(self, name: str, place: object) -> str:
        if name not in self.gpus:
            hint = suggestion(name, self.gpus, f"The GPUs are {', '.join(self.gpus)}.")
            raise InputError("unknown-gpu", f"unknown GPU {name!r}", place=place, hint=hint)
        return name

    def parse(self, text: str, place: object) -> tuple[str, ...]:
        return self.ordered(self.require(name, place) for name in split(text))

    def ordered(self, names: Iterable[str]) -> tuple[str, ...]:
        """Each name once, in one order, so that reordering a list rebuilds nothing."""
        return tuple(sorted(set(names), key=version_of))

    def preselect(self, versions: Iterable[int]) -> tuple[str, ...]:
        """The GPUs to offer for the cards found: an integrated one only when it is alone."""
        present = set(versions)
        found = [name for name in self.gpus if kfd_version(name) in present]
        return self.ordered([name for name in found if not self.gpus[name].integrated] or found)
