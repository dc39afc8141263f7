"""A stack: the folder that holds manifests, releases and patches."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from stackbuild.errors import InputError, suggestion
from stackbuild.stack import schema, textfiles
from stackbuild.stack.document import Document
from stackbuild.stack.gpus import GpuTable
from stackbuild.stack.manifest import NAME
from stackbuild.stack.release import Release, Releases

_DEEPEST_BLIST = 40

T = TypeVar("T")


class HostRequirement(schema.Strict, frozen=True):
    program: str = ""
    header: str = ""
    pkg_config: str = ""
    file: str = ""
    python_header: str = ""
    python_module: str = ""
    version: str = ""
    packages: dict[str, str] = {}

    def __post_init__(self) -> None:
        probes = ("program", "header", "pkg_config", "file", "python_header", "python_module")
        cause = f"name exactly one of {', '.join(f'`{probe}`' for probe in probes)}"
        schema.require(sum(bool(getattr(self, probe)) for probe in probes) == 1, "", cause)
        schema.require(self.header or not self.version, "version", "goes with `header` only")
        is_module = all(map(str.isidentifier, self.python_module.split(".")))
        schema.require(is_module or not self.python_module, "python_module", "is not a module name")


def shipped() -> Path:
    """The folder with our `binfo/`, `patches/` and `demo/`: in the wheel, or the checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent.parent


def joined_table(stack: Path, file: str, kind: type[dict[str, T]]) -> dict[str, T]:
    """The entries of the stack's own `file`, then the shipped ones that it does not replace."""
    table: dict[str, T] = {}
    for root in dict.fromkeys((stack, shipped())):
        if textfiles.exists(path := root / file):
            document = Document(path)
            for name, entry in schema.convert(document.data, kind, document.place).items():
                table.setdefault(name, entry)
    return table


def _slip(target: str) -> str:
    """What is wrong with the way a target is written, if that can be told."""
    if "\\" in target:
        return "Write paths with /, not with a backslash."
    if re.search(r"[\s,;]", target):
        return "Give each target a word, or in a blist a line, of its own."
    return "The name of a manifest ends in .yaml." if target.lower().endswith(".yml") else ""


class Stack:
    def __init__(self, root: Path) -> None:
        if not (root / "binfo").is_dir():
            hint = "Name a folder that holds binfo/ with --stack."
            raise InputError("no-stack", "is not a stack", place=root, hint=hint)
        self.root = root
        self.releases = Releases(root / "binfo/releases")

    @cached_property
    def gpus(self) -> GpuTable:
        own = self.root / "binfo/gpus.yaml"
        return GpuTable(own if textfiles.exists(own) else shipped() / "binfo/gpus.yaml")

    @cached_property
    def host_requirements(self) -> dict[str, HostRequirement]:
        return joined_table(self.root, "binfo/host.yaml", dict[str, HostRequirement])

    @cached_property
    def manifests(self) -> dict[str, Path]:
        """Each package's manifest, by the package's name in lower case."""
        found: dict[str, Path] = {}
        for path in textfiles.yaml_files(self.root / "binfo/core", self.root / "binfo/extra"):
            if (other := found.setdefault(path.stem.lower(), path)) is not path:
                cause = f"has the same name as {other}, apart from case or folder"
                raise InputError("manifest", cause, place=path, hint="Rename one of them.")
            if not NAME.fullmatch(path.stem):
                hint = "Rename it to letters, digits and _ . + - only."
                raise InputError("manifest", "is not a package name", place=path, hint=hint)
        return found

    def manifest(self, name: str, place: object = "") -> Path:
        if path := self.manifests.get(name.lower()):
            return path
        names = [path.stem for path in self.manifests.values()]
        hint = _slip(name) or suggestion(name, names, "`babs list` shows the packages.")
        raise InputError("unknown-package", f"unknown package {name!r}", place=place, hint=hint)

    def named(self, targets: Sequence[str]) -> list[str]:
        """The packages of a command line's targets. An empty blist must not mean all of them."""
        names = [name for target in targets for name in self.targets(target)]
        if targets and not names:
            hint = "Add a target to it, one a line."
            raise InputError("unknown-package", "lists no package", place=targets[0], hint=hint)
        return names

    def targets(self, target: str) -> list[str]:
        """The packages that a name, a manifest's path or a `.blist` stands for."""
        return list(dict.fromkeys(self._targets(target, "", (), set())))

    def _targets(
        self, target: str, place: str, within: tuple[Path, ...], seen: set[Path]
    ) -> Iterator[str]:
        """`within` are the blists that led here, and `seen` all that were read."""
        if not target.lower().endswith((".yaml", ".blist")):
            yield self.manifest(target, place).stem
            return
        path = self._find(target, place, listed=bool(within))
        if target.lower().endswith(".yaml"):
            yield self._package_at(path, place)
            return
        if (real := path.resolve()) in within:
            cause = f"{target} lists itself"
            raise InputError("cycle", cause, place=place, hint="Remove the line.")
        if len(within) == _DEEPEST_BLIST:
            cause = f"blists nest deeper than {_DEEPEST_BLIST} levels"
            raise InputError("too-large", cause, place=place, hint=textfiles.LIMITS_HINT)
        if real not in seen:
            seen.add(real)
            for inner, line in textfiles.lines(path):
                yield from self._targets(line, inner, (*within, real), seen)

    def _find(self, target: str, place: str, *, listed: bool) -> Path:
        folders = [self.root, self.root / "binfo/extra"]
        folders.insert(len(folders) if listed else 0, Path.cwd())
        for folder in folders:
            if os.path.isfile(folder / target):
                return folder / target
        hint = _slip(target) or f"Paths are relative to the stack, {self.root}."
        raise InputError("unknown-package", f"there is no {target}", place=place, hint=hint)

    def _package_at(self, path: Path, place: str) -> str:
        known = self.manifests.get(path.stem.lower())
        if known is None or not known.samefile(path):
            cause = f"{path} is not a manifest of the stack {self.root}"
            hint = "Move it to binfo/extra, or name its stack with --stack."
            raise InputError("unknown-package", cause, place=place, hint=hint)
        return known.stem

    def series_folders(self, release: Release) -> dict[str, Path]:
        """Each name's patch folder: that of the nearest release that has one."""
        folders: dict[str, Path] = {}
        for name in reversed(release.lineage):
            if (folder := self.root / "patches" / name).is_dir():
                folders |= {
                    entry.name: Path(entry) for entry in os.scandir(folder) if entry.is_dir()
                }
        return folders
