"""The table of GPUs, and lists of GPUs as people write them."""

import re
from collections.abc import Iterable
from pathlib import Path

from stackbuild.errors import InputError, suggestion
from stackbuild.stack import schema
from stackbuild.stack.document import Document


class Gpu(schema.Strict, frozen=True):
    family: str = ""
    products: str = ""
    integrated: bool = False
    runs_as: str = ""


def version_of(name: str) -> tuple[int, int, int]:
    """Major, minor and step: gfx90a is 9, 0, 10."""
    return int(name[3:-2]), int(name[-2], 16), int(name[-1], 16)


def kfd_version(name: str) -> int:
    major, minor, step = version_of(name)
    return major * 10000 + minor * 100 + step


class GpuTable:
    def __init__(self, path: Path) -> None:
        document = Document(path)
        self.gpus = schema.convert(document.data, dict[str, Gpu], document.place)
        for name, gpu in self.gpus.items():
            if not re.fullmatch(r"gfx\d+[0-9a-f]{2}", name):
                raise document.error([name], f"{name!r} is not a name such as gfx1030")
            if gpu.runs_as and gpu.runs_as not in self.gpus:
                raise document.error([name, "runs_as"], f"{gpu.runs_as} is not in this table")

    def parse(self, text: str, place: object) -> tuple[str, ...]:
        """The names in `text`, which spaces, commas or semicolons separate."""
        names = [word for word in re.split(r"[\s,;]+", text.lower()) if word]
        for name in names:
            if name not in self.gpus:
                hint = suggestion(name, self.gpus, f"The GPUs are {', '.join(self.gpus)}.")
                raise InputError("unknown-gpu", f"unknown GPU {name!r}", place=place, hint=hint)
        return self.ordered(names)

    def ordered(self, names: Iterable[str]) -> tuple[str, ...]:
        """Each name once, in one order, so that reordering a list rebuilds nothing."""
        return tuple(sorted(set(names), key=version_of))

    def preselect(self, versions: Iterable[int]) -> tuple[str, ...]:
        """The GPUs to offer for the cards found: an integrated one only when it is alone."""
        present = set(versions)
        found = [name for name in self.gpus if kfd_version(name) in present]
        return self.ordered([name for name in found if not self.gpus[name].integrated] or found)
