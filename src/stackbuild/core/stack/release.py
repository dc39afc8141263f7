"""Releases, with what they inherit."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated

from msgspec import Struct

from stackbuild.core.stack import schema, textfiles
from stackbuild.core.stack.document import Document
from stackbuild.core.stack.gpus import by_gpu
from stackbuild.core.stack.manifest import NAME, Repository
from stackbuild.core.stack.merging import Value
from stackbuild.core.stack.schema import doc
from stackbuild.errors import InputError, suggestion


class ReleaseFile(schema.Strict, frozen=True):
    """One release's file, without what it inherits."""

    description: Annotated[str, doc("One line.")] = ""
    extends: Annotated[str, doc("The release that it inherits from.")] = ""
    previous: Annotated[
        str, doc("The release that `babs patches check` compares it with in CI.")
    ] = ""
    default: Annotated[bool, doc("`true` for the release that is used when none is named.")] = False
    packages: Annotated[tuple[str, ...] | None, doc("What a bare `babs -b` builds.")] = None
    vars: Annotated[
        dict[str, str], doc("Values for templates. Users override them with `--var NAME=VALUE`.")
    ] = {}
    runs_as: Annotated[
        dict[str, str], doc("GPUs to build another target for, beyond those in `gpus.yaml`.")
    ] = {}
    base: Annotated[str, doc("The base that it is built in, unless the user chooses another.")] = ""
    use: Annotated[dict[str, str], doc("Packages to take from a folder, as with `--use`.")] = {}
    prebuilt: Annotated[
        tuple[str, ...] | None,
        doc("The packages that are taken as binaries, although they have a source."),
    ] = None
    repositories: Annotated[
        dict[str, Repository], doc("Sources that several packages share, by name.")
    ] = {}
    gpu_sets: Annotated[
        dict[str, tuple[str, ...]], doc("Lists of GPUs that several packages share, by name.")
    ] = {}

    def __post_init__(self) -> None:
        for folder in self.use.values():
            absolute = folder.startswith("/") or not folder
            schema.require(absolute, "use", f"{folder!r} must be an absolute path")
        for name in self.gpu_sets:
            plain = NAME.fullmatch(name) and not name.lower().startswith("gfx")
            schema.require(plain, "gpu_sets", f"{name!r} could be taken for a GPU or a pattern")


class Release(Struct, frozen=True):
    """A release with all that it inherits.

    `lineage` is this release and those it extends, nearest first. `repositories` and `gpu_sets`
    become parts of manifests, so they keep their places for errors.
    """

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
    repositories: dict[str, Value] = {}
    gpu_sets: dict[str, Value] = {}


def _named_values(documents: Iterable[Document], key: str) -> dict[str, Value]:
    """The entries under `key`, where a later file replaces an entry whole or removes it."""
    found = {
        name: Value.of(data, document, (key, name))
        for document in documents
        for name, data in (document.data.get(key) or {}).items()
    }
    return {name: value for name, value in found.items() if value.data is not None}


class Releases:
    """The files in `binfo/releases`."""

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

    def _default_document(self) -> list[Document]:
        """The default release's file, if there is one.

        A stack's manifests name its repositories and GPU sets, so a release that was written
        without any borrows them.
        """
        try:
            return [self._read(self.default(), self._folder)[0]]
        except InputError:
            return []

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
        documents = [document for document, _ in reversed(chain.values())]
        if not (last.repositories or last.gpu_sets):
            documents = [*self._default_document(), *documents]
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
            repositories=_named_values(documents, "repositories"),
            gpu_sets=_named_values(documents, "gpu_sets"),
        )
