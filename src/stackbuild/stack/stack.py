"""A stack: the folder that holds manifests, releases and patches."""

import os
from functools import cached_property
from pathlib import Path

from stackbuild.errors import InputError, suggestion
from stackbuild.stack import schema
from stackbuild.stack.document import Document
from stackbuild.stack.gpus import GpuTable
from stackbuild.stack.manifest import NAME
from stackbuild.stack.release import Release, Releases
from stackbuild.system import files


class HostRequirement(schema.Strict, frozen=True):
    program: str = ""
    header: str = ""
    pkg_config: str = ""
    file: str = ""
    packages: dict[str, str] = {}

    def __post_init__(self) -> None:
        probes = [self.program, self.header, self.pkg_config, self.file]
        cause = "name exactly one of `program`, `header`, `pkg_config` and `file`"
        schema.require(sum(map(bool, probes)) == 1, "", cause)


def shipped() -> Path:
    """The folder with our `binfo/`, `patches/` and `demo/`: in the wheel, or the checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "shipped" if (package / "shipped").is_dir() else package.parent.parent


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
        return GpuTable(own if own.exists() else shipped() / "binfo/gpus.yaml")

    @cached_property
    def host_requirements(self) -> dict[str, HostRequirement]:
        table: dict[str, HostRequirement] = {}
        for root in dict.fromkeys((shipped(), self.root)):
            if (path := root / "binfo/host.yaml").exists():
                document = Document(path)
                table |= schema.convert(document.data, dict[str, HostRequirement], document.place)
        return table

    @cached_property
    def manifests(self) -> dict[str, Path]:
        """Each package's manifest, by the package's name in lower case."""
        found: dict[str, Path] = {}
        for folder in ("core", "extra"):
            for path in sorted((self.root / "binfo" / folder).glob("[!.]*.yaml")):
                if not NAME.fullmatch(path.stem):
                    hint = "Rename it to letters, digits and _ . + - only."
                    raise InputError("manifest", "is not a package name", place=path, hint=hint)
                if (other := found.setdefault(path.stem.lower(), path)) != path:
                    cause = f"names the same package as {other}"
                    raise InputError("manifest", cause, place=path, hint="Rename one of them.")
        return found

    def manifest(self, name: str, place: object = "") -> Path:
        if path := self.manifests.get(name.lower()):
            return path
        names = [path.stem for path in self.manifests.values()]
        hint = suggestion(name, names, "`babs list` shows the packages.")
        raise InputError("unknown-package", f"unknown package {name!r}", place=place, hint=hint)

    def targets(self, target: str, place: object = "", within: tuple[Path, ...] = ()) -> list[str]:
        """The packages that a name, a manifest's path or a `.blist` stands for."""
        if not target.endswith((".yaml", ".blist")):
            return [self.manifest(target, place).stem]
        folders = [self.root, self.root / "binfo/extra"]
        folders.insert(len(folders) if within else 0, Path.cwd())
        path = next((folder / target for folder in folders if (folder / target).is_file()), None)
        if path is None:
            hint = f"Paths are relative to the stack, {self.root}."
            raise InputError("unknown-package", f"there is no {target}", place=place, hint=hint)
        if target.endswith(".yaml"):
            known = self.manifests.get(path.stem.lower())
            if known is None or not known.samefile(path):
                cause = f"{target} is not a manifest of the stack {self.root}"
                hint = "Move it to binfo/extra, or name its stack with --stack."
                raise InputError("unknown-package", cause, place=place, hint=hint)
            return [known.stem]
        if path.resolve() in within:
            raise InputError(
                "cycle", f"{target} lists itself", place=place, hint="Remove the line."
            )
        return [
            name
            for number, line in files.read_lines(path)
            for name in self.targets(line, f"{path}:{number}", (*within, path.resolve()))
        ]

    def series_folders(self, release: Release) -> dict[str, Path]:
        """Each name's patch folder: that of the nearest release that has one."""
        folders: dict[str, Path] = {}
        for name in reversed(release.lineage):
            if (folder := self.root / "patches" / name).is_dir():
                folders |= {
                    entry.name: Path(entry) for entry in os.scandir(folder) if entry.is_dir()
                }
        return folders
