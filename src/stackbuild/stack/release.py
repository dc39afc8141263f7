"""Releases, with what they inherit."""

from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from stackbuild.errors import InputError, suggestion
from stackbuild.stack import schema, textfiles
from stackbuild.stack.document import Document
from stackbuild.stack.gpus import by_gpu


class ReleaseFile(schema.Strict, frozen=True):
    description: str = ""
    extends: str = ""
    previous: str = ""
    default: bool = False
    packages: tuple[str, ...] | None = None
    vars: dict[str, str] = {}
    runs_as: dict[str, str] = {}
    base: str = ""
    use: dict[str, str] = {}
    prebuilt: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        for folder in self.use.values():
            absolute = folder.startswith("/") or not folder
            schema.require(absolute, "use", f"{folder!r} must be an absolute path")


class Release(Struct, frozen=True):
    """`lineage` is this release and those it extends, nearest first."""

    name: str
    lineage: tuple[str, ...]
    description: str
    previous: str
    packages: tuple[str, ...]
    packages_place: str
    vars: dict[str, str]
    runs_as: dict[str, str]
    base: str = ""
    use: dict[str, str] = {}
    prebuilt: tuple[str, ...] = ()


class Releases:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names = sorted(path.stem for path in textfiles.yaml_files(folder))

    def _read(self, name: str, place: object) -> tuple[Document, ReleaseFile]:
        if name not in self.names:
            hint = suggestion(name, self.names, f"The releases are {', '.join(self.names)}.")
            raise InputError("unknown-release", f"unknown release {name!r}", place=place, hint=hint)
        document = Document(self._folder / f"{name}.yaml")
        return document, schema.convert(document.data, ReleaseFile, document.place)

    def default(self) -> str:
        names = self.names
        if len(names) > 1:
            names = [name for name in names if self._read(name, self._folder)[1].default]
        if len(names) != 1:
            choose = f"Choose one with --release: {', '.join(self.names)}."
            raise InputError(
                "no-release",
                "there is no single default release",
                place=self._folder,
                hint=choose if self.names else "Add a release file; see docs/manifests.md.",
            )
        return names[0]

    def load(self, name: str, overrides: Mapping[str, str] | None = None) -> Release:
        chain = {name: self._read(name, self._folder)}
        document, last = own = chain[name]
        while parent := last.extends:
            if parent in chain:
                cycle = " -> ".join([*chain, parent])
                raise document.error(["extends"], f"releases extend each other: {cycle}")
            document, last = chain[parent] = self._read(parent, document.place(["extends"]))
        values: dict[str, str] = {}
        use: dict[str, str] = {}
        base = ""
        prebuilt: tuple[str, ...] = ()
        for _, file in reversed(chain.values()):
            values |= file.vars
            use |= {name.lower(): folder for name, folder in file.use.items()}
            base = file.base or base
            prebuilt = prebuilt if file.prebuilt is None else file.prebuilt
        for key in overrides or {}:
            if key not in values:
                hint = suggestion(key, values, f"It has: {', '.join(values) or 'none'}.")
                cause = f"the release {name} has no variable {key!r}"
                raise InputError("unknown-var", cause, place="--var", hint=hint)
        document, listing = next(
            (link for link in chain.values() if link[1].packages is not None), own
        )
        runs_as = by_gpu(own[1].runs_as, own[0], ["runs_as"])
        return Release(
            name=name,
            lineage=tuple(chain),
            description=own[1].description,
            previous=own[1].previous,
            packages=listing.packages or (),
            packages_place=document.place(["packages"]),
            vars=values | dict(overrides or {}),
            runs_as={gpu: other.lower() for gpu, other in runs_as.items()},
            base=base,
            use={name: folder for name, folder in use.items() if folder},
            prebuilt=prebuilt,
        )
