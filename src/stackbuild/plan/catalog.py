"""The manifests of one release, read once, and the work trees that they share."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from msgspec import structs

from stackbuild.errors import InputError, doubt, suggestion
from stackbuild.plan import gate
from stackbuild.plan.package import Checkout, Tree
from stackbuild.stack.manifest import Head, Source
from stackbuild.stack.recipe import Recipe
from stackbuild.stack.release import Release
from stackbuild.stack.stack import Stack
from stackbuild.stack.template_cache import TemplateCache


def _is_local(location: str) -> bool:
    """Whether a location is a path. By git's rule, a colon before the first slash makes a URL."""
    return ":" not in location.partition("/")[0]


class Catalog:
    """The packages of one release: their recipes, their checked heads and their work trees."""

    def __init__(
        self, stack: Stack, release: Release, templates: TemplateCache | None = None
    ) -> None:
        self.templates = templates or TemplateCache()
        self.stack = stack
        self.release = release
        self._recipes: dict[str, Recipe] = {}
        self._heads: dict[str, Head] = {}

    def recipe(self, name: str) -> Recipe:
        if name not in self._recipes:
            self._recipes[name] = Recipe(name, self.stack, self.release, self.templates)
        return self._recipes[name]

    def names(self) -> list[str]:
        """Every package that exists in this release."""
        stems = (path.stem for path in self.stack.manifests.values())
        return [name for name in stems if self.recipe(name).available]

    def has(self, name: str) -> bool:
        return name.lower() in self.stack.manifests and self.recipe(name).available

    def require(self, name: str, place: object) -> str:
        """The proper spelling of a package that must exist in this release."""
        name = self.stack.manifest(name, place).stem
        if not self.has(name):
            cause = f"{name} is not part of the release {self.release.name}"
            hint = f"See `only` in {self.recipe(name).path}."
            raise InputError("unknown-package", cause, place=place, hint=hint)
        return name

    def head(self, name: str) -> Head:
        if name not in self._heads:
            self._heads[name] = self._checked_head(self.recipe(name))
        return self._heads[name]

    def _checked_head(self, recipe: Recipe) -> Head:
        head = recipe.head()
        if head.gpus:
            known = self.stack.gpus.gpus
            if (word := head.gpus.otherwise.lower()) not in known and word not in gate.POLICIES:
                raise InputError(
                    "manifest",
                    f"gpus.otherwise: {word!r} is not skip, fail or a GPU",
                    place=recipe.place(["gpus", "otherwise"]),
                    hint=suggestion(word, [*gate.POLICIES, *known], "See binfo/gpus.yaml."),
                )
        for role in head.extra_sources:
            if other := self.stack.manifests.get(f"{recipe.name}.{role}".lower()):
                cause = f"extra_sources.{role}: its work tree would be that of {other.stem}"
                place = recipe.place(["extra_sources", role])
                raise InputError("manifest", cause, place=place, hint="Rename one of them.")
        depends = [
            self.require(other, recipe.place(["depends", at]))
            for at, other in enumerate(head.depends)
        ]
        optional = [
            self.stack.manifest(other, recipe.place(["optional", at])).stem
            for at, other in enumerate(head.optional)
        ]
        return structs.replace(
            head,
            depends=tuple(dict.fromkeys(depends)),
            optional=tuple(other for other in dict.fromkeys(optional) if other not in depends),
            downloads={key: self._pin(source) for key, source in head.downloads.items()},
            prebuilt=tuple(
                one if one.wheel else structs.replace(one, archive=self._pin(one.source).urls)
                for one in head.binaries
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
        head = self.head(name)
        extras = [(role, f"{name}.{role}", source) for role, source in head.extra_sources.items()]
        return [("", name, head.source), *extras] if head.source else []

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
            doubt(cause, place=folder, hint=f"Rename it to {meant}.")


def _series(folder: Path) -> list[Path]:
    if nested := next(folder.glob("*/**/*.patch"), None):
        hint = f"Move it to {folder}, with paths that start at the top of the work tree."
        raise InputError("patch-place", "is in a subfolder of its series", place=nested, hint=hint)
    return sorted(folder.glob("[!.]*.patch"))
