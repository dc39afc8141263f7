"""The manifests of one release, read once, and the work trees that they share."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from msgspec import structs

from stackbuild.core.plan import gate
from stackbuild.core.plan.package import Checkout, Tree
from stackbuild.core.stack.manifest import Inputs, Source
from stackbuild.core.stack.manifest_file import Manifest
from stackbuild.core.stack.release import Release
from stackbuild.core.stack.stack import Stack
from stackbuild.core.stack.template_cache import TemplateCache
from stackbuild.errors import InputError, suggestion, warn_input


def _is_local(location: str) -> bool:
    """Whether a location is a path. By git's rule, a colon before the first slash makes a URL."""
    return ":" not in location.partition("/")[0]


class Catalog:
    """The packages of one release: their manifests, their checked inputs and their work trees."""

    def __init__(
        self, stack: Stack, release: Release, templates: TemplateCache | None = None
    ) -> None:
        self.templates = templates or TemplateCache()
        self.stack = stack
        self.release = release
        self._manifests: dict[str, Manifest] = {}
        self._inputs: dict[str, Inputs] = {}

    def manifest(self, name: str) -> Manifest:
        if name not in self._manifests:
            self._manifests[name] = Manifest(name, self.stack, self.release, self.templates)
        return self._manifests[name]

    def names(self) -> list[str]:
        """Every package that exists in this release."""
        stems = (path.stem for path in self.stack.manifests.values())
        return [name for name in stems if self.manifest(name).available]

    def has(self, name: str) -> bool:
        return name.lower() in self.stack.manifests and self.manifest(name).available

    def require(self, name: str, place: object) -> str:
        """The proper spelling of a package that must exist in this release."""
        name = self.stack.manifest(name, place).stem
        if not self.has(name):
            cause = f"{name} is not part of the release {self.release.name}"
            hint = f"See `only` in {self.manifest(name).path}."
            raise InputError("unknown-package", cause, place=place, hint=hint)
        return name

    def inputs(self, name: str) -> Inputs:
        if name not in self._inputs:
            self._inputs[name] = self._checked_head(self.manifest(name))
        return self._inputs[name]

    def _checked_head(self, manifest: Manifest) -> Inputs:
        inputs = manifest.inputs()
        if inputs.gpus:
            known = self.stack.gpus.gpus
            if (word := inputs.gpus.otherwise.lower()) not in known and word not in gate.POLICIES:
                raise InputError(
                    "manifest",
                    f"gpus.otherwise: {word!r} is not skip, fail or a GPU",
                    place=manifest.place(["gpus", "otherwise"]),
                    hint=suggestion(word, [*gate.POLICIES, *known], "See binfo/gpus.yaml."),
                )
        for role in inputs.extra_sources:
            if other := self.stack.manifests.get(f"{manifest.name}.{role}".lower()):
                cause = f"extra_sources.{role}: its work tree would be that of {other.stem}"
                place = manifest.place(["extra_sources", role])
                raise InputError("manifest", cause, place=place, hint="Rename one of them.")
        depends = [
            self.require(other, manifest.place(["depends", at]))
            for at, other in enumerate(inputs.depends)
        ]
        optional = [
            self.stack.manifest(other, manifest.place(["optional", at])).stem
            for at, other in enumerate(inputs.optional)
        ]
        return structs.replace(
            inputs,
            depends=tuple(dict.fromkeys(depends)),
            optional=tuple(other for other in dict.fromkeys(optional) if other not in depends),
            downloads={key: self._pin(source) for key, source in inputs.downloads.items()},
            prebuilt=tuple(
                one if one.wheel else structs.replace(one, archive=self._pin(one.source).urls)
                for one in inputs.binaries
            ),
        )

    def _pin(self, source: Source) -> Source:
        """The pin of `source`: with absolute paths, and without `subdir` and `paths`."""

        def absolute(location: str) -> str:
            local = location and _is_local(location)
            return os.path.normpath(self.stack.root / location) if local else location

        return structs.replace(
            source,
            git=absolute(source.git),
            archive=tuple(map(absolute, source.urls)),
            path=absolute(source.path),
            sha256=source.sha256.lower(),
            subdir="",
            paths=(),
        )

    def _sources(self, name: str) -> list[tuple[str, str, Source]]:
        inputs = self.inputs(name)
        extras = [(role, f"{name}.{role}", source) for role, source in inputs.extra_sources.items()]
        return [("", name, inputs.source), *extras] if inputs.source else []

    @cached_property
    def _trees(self) -> dict[str, Tree]:
        """The work tree of each source.

        A tree holds the patches of all that share it, so that the targets do not change it.
        """
        folders = self.stack.series_folders(self.release)
        sharers: dict[object, dict[str, Source]] = {}
        for path in self.stack.manifests.values():
            try:
                sources = self._sources(path.stem) if self.has(path.stem) else []
            except InputError:
                # A broken manifest stops only the runs that need it, or need its patches.
                if path.stem in folders:
                    raise
                continue
            for _, name, source in sources:
                pin = self._pin(source)
                same = pin.sha256 or (
                    pin.git.removesuffix(".git"),
                    pin.rev,
                    pin.submodules,
                    pin.path,
                )
                sharers.setdefault(same, {})[name] = pin
        _check_case(folders, (name for pins in sharers.values() for name in pins))
        trees: dict[str, Tree] = {}
        for pins in sharers.values():
            names = tuple(sorted(pins))
            series = [path for name in names if name in folders for path in _series(folders[name])]
            trees |= dict.fromkeys(names, Tree(pins[names[0]], names, tuple(series)))
        return trees

    def checkouts(self, package: str) -> tuple[Checkout, ...]:
        return tuple(
            Checkout(role, name, source, self._trees[name])
            for role, name, source in self._sources(package)
        )


def _check_case(folders: Mapping[str, Path], names: Iterable[str]) -> None:
    proper = {name.lower(): name for name in names}
    for name, folder in folders.items():
        if (meant := proper.get(name.lower(), name)) != name:
            cause = "its patches are not applied under this name"
            warn_input(cause, place=folder, hint=f"Rename it to {meant}.")


def _series(folder: Path) -> list[Path]:
    if nested := next(folder.glob("*/**/*.patch"), None):
        hint = f"Move it to {folder}, with paths that start at the top of the work tree."
        raise InputError("patch-place", "is in a subfolder of its series", place=nested, hint=hint)
    return sorted(folder.glob("[!.]*.patch"))
