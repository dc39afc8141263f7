"""A stack: the folder that holds manifests, releases and patches."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from stackbuild.core.stack import schema, textfiles
from stackbuild.core.stack.document import Document
from stackbuild.core.stack.gpus import GpuTable
from stackbuild.core.stack.manifest import NAME, Label
from stackbuild.core.stack.release import Release, Releases
from stackbuild.core.system import records
from stackbuild.errors import InputError, suggestion, warn_input

_DEEPEST_BLIST = 40

T = TypeVar("T")


class HostRequirement(schema.Strict, frozen=True):
    """How to find one requirement on the host, and the packages that provide it."""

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
    package = Path(__file__).resolve().parents[2]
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
    """A folder with `binfo/`, whose files are found by name and read on first use."""

    def __init__(self, root: Path) -> None:
        if not (root / "binfo").is_dir():
            hint = "Name a folder that holds binfo/ with --stack."
            raise InputError("no-stack", "is not a stack", place=root, hint=hint)
        self.root = root
        self.releases = Releases(root / "binfo/releases")
        self._common: dict[str, Document] = {}
        self._labels: dict[str, dict[str, Label]] = {}

    @cached_property
    def gpus(self) -> GpuTable:
        own = self.root / "binfo/gpus.yaml"
        return GpuTable(own if textfiles.exists(own) else shipped() / "binfo/gpus.yaml")

    @cached_property
    def host_requirements(self) -> dict[str, HostRequirement]:
        return joined_table(self.root, "binfo/host.yaml", dict[str, HostRequirement])

    @cached_property
    def _manifest_files(self) -> dict[str, Path]:
        """The files of the form `NAME` and `NAME@RELEASE`, by that name in lower case."""
        found: dict[str, Path] = {}
        for path in textfiles.yaml_files(self.root / "binfo/core", self.root / "binfo/extra"):
            if (other := found.setdefault(path.stem.lower(), path)) is not path:
                cause = f"has the same name as {other}, apart from case or folder"
                raise InputError("manifest", cause, place=path, hint="Rename one of them.")
            if not NAME.fullmatch(path.stem.partition("@")[0]):
                hint = "Rename it to letters, digits and _ . + - only."
                raise InputError("manifest", "is not a package name", place=path, hint=hint)
        for path in found.values():
            name, at, release = path.stem.partition("@")
            if name.lower() not in found:
                cause = f"there is no {name}.yaml for it to replace"
                hint = f"Rename it to {name}.yaml, and give it `only: [{release}]`."
                raise InputError("manifest", cause, place=path, hint=hint)
            if at and release.lower() not in map(str.lower, self.releases.names):
                hint = suggestion(release, self.releases.names, "Add the release, or delete it.")
                warn_input(f"is for the unknown release {release!r}", place=path, hint=hint)
        return found

    @cached_property
    def manifests(self) -> dict[str, Path]:
        """Each package's general manifest, by the package's name in lower case."""
        return {name: path for name, path in self._manifest_files.items() if "@" not in name}

    @cached_property
    def names_digest(self) -> str:
        """A hash of the names of all packages."""
        return records.digest([path.stem for path in self.manifests.values()])

    def manifest_in(self, release: Release, name: str) -> Path:
        """The file that describes a package in `release`: the nearest release's own, if any."""
        own = (self._manifest_files.get(f"{name}@{one}".lower()) for one in release.lineage)
        return next(filter(None, own), None) or self.manifest(name)

    @cached_property
    def _common_files(self) -> dict[str, Path]:
        return {path.stem: path for path in textfiles.yaml_files(self.root / "binfo/common")}

    def common(self, name: str, place: str) -> Document:
        """The file in `binfo/common` that an `inherit` at `place` names."""
        if name not in self._common_files:
            hint = suggestion(name, self._common_files, "Name a file there, without .yaml.")
            cause = f"inherit: binfo/common has no {name!r}"
            raise InputError("manifest", cause, place=place, hint=hint)
        if name not in self._common:
            self._common[name] = Document(self._common_files[name])
        return self._common[name]

    def labels(self, release: str) -> dict[str, Label]:
        """The labels in a release's file in `binfo/labels`, by package name in lower case."""
        if release not in self._labels:
            path = self.root / f"binfo/labels/{release}.yaml"
            self._labels[release] = self._read_labels(path) if textfiles.exists(path) else {}
        return self._labels[release]

    def _read_labels(self, path: Path) -> dict[str, Label]:
        document = Document(path)
        labels = schema.convert(document.data, dict[str, Label], document.place)
        for name in labels:
            if name.lower() not in self.manifests:
                hint = suggestion(name, self.manifests, "Remove its label.")
                warn_input(f"unknown package {name!r}", place=document.place([name]), hint=hint)
        return {name.lower(): label for name, label in labels.items()}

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
        """Expand one target. `within` are the blists that led here, and `seen` all those read."""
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
        known = self._manifest_files.get(path.stem.lower())
        if known is None or not known.samefile(path):
            cause = f"{path} is not a manifest of the stack {self.root}"
            hint = "Move it to binfo/extra, or name its stack with --stack."
            raise InputError("unknown-package", cause, place=place, hint=hint)
        return self.manifest(known.stem.partition("@")[0]).stem

    def series_folders(self, release: Release) -> dict[str, Path]:
        """Each name's patch folder: that of the nearest release that has one."""
        folders: dict[str, Path] = {}
        for name in reversed(release.lineage):
            if (folder := self.root / "patches" / name).is_dir():
                folders |= {
                    entry.name: Path(entry) for entry in os.scandir(folder) if entry.is_dir()
                }
        return folders
