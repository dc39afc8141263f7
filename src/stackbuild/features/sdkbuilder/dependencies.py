"""Infers what each recipe needs, since rocm_sdk_builder declares nothing but an order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from stackbuild.core.stack import schema
from stackbuild.core.stack.document import Document
from stackbuild.features.sdkbuilder.catalog import Catalog
from stackbuild.features.sdkbuilder.recipe import Recipe, paths_below

Basis = Literal["known relations", "its own references", "the order of the list"]

_NAMED = re.compile(r"-D([\w.+-]+?)_(?:ROOT_DIR|DIR|ROOT|PATH|HOME)[:=]|--with-([\w.+-]+)(?!=no)\b")
_PROGRAM = re.compile(r"(?:^|[;&|] *|_COMPILER=)([\w.+-]+)(?= |$)", re.MULTILINE)


class Relations(schema.Strict, frozen=True):
    """The shipped table of what known projects need and provide."""

    needs: dict[str, tuple[str, ...]]
    provides: dict[str, tuple[str, ...]]
    toolchain: tuple[str, ...]
    clashes: dict[str, str]


class Needs(Struct, frozen=True):
    """Each dependency, with why it is one."""

    basis: Basis
    reasons: dict[Recipe, str]


def relations() -> Relations:
    """Load the shipped table, with the names in lower case."""
    document = Document(Path(__file__).with_name("relations.yaml"))
    read = schema.convert(document.data, Relations, document.place)

    def lower(table: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
        return {key.lower(): tuple(map(str.lower, names)) for key, names in table.items()}

    toolchain = tuple(map(str.lower, read.toolchain))
    return Relations(lower(read.needs), lower(read.provides), toolchain, read.clashes)


class Inference:
    """Infers the dependencies of each recipe.

    `lists` are the blists. `recipes` has the core list first, then the extras in list order.
    """

    def __init__(
        self, catalog: Catalog, recipes: Sequence[Recipe], lists: Sequence[Sequence[Recipe]]
    ) -> None:
        self.relations = relations()
        self._catalog = catalog
        self._recipes = recipes
        self._lists = lists
        self._found: dict[Recipe, Needs] = {}

    def run(self) -> dict[Recipe, Needs]:
        for recipe in self._recipes:
            self._found[recipe] = self._needs(recipe)
        return self._found

    def _listed_before(self, recipe: Recipe) -> list[Recipe]:
        core = self._catalog.core
        if recipe in core:
            return core[: core.index(recipe)]
        own = (listed[: listed.index(recipe)] for listed in self._lists if recipe in listed)
        return [*core, *(other for before in own for other in before)]

    def _candidates(self, recipe: Recipe) -> list[Recipe]:
        """The recipes that this one may depend on.

        Extras have no order among them, so one may need any other that does not need it.
        """
        before = self._listed_before(recipe)
        above = {recipe}
        while more := {
            other
            for other, needs in self._found.items()
            if other not in above and not above.isdisjoint(needs.reasons)
        }:
            above |= more
        if recipe not in self._catalog.core:
            after = {one for listed in self._lists if recipe in listed for one in listed}
            before += [
                other
                for other in self._recipes
                if other not in after and other.path.parent.name == "extra"
                if other.name != recipe.name or other in self._found
            ]
        return [other for other in dict.fromkeys(before) if other not in above]

    def _needs(self, recipe: Recipe) -> Needs:
        candidates = self._candidates(recipe)
        by_name: dict[str, list[Recipe]] = {}
        for other in candidates:
            by_name.setdefault(other.name.lower(), []).append(other)
        named = dict(self._references(recipe, candidates, by_name))
        reasons = dict(self._implied(recipe, candidates, by_name)) | named
        basis: Basis = "its own references"
        if recipe.name.lower() in self.relations.needs:
            basis = "known relations"
            known = self._known(recipe.name.lower(), by_name, set())
            reasons |= dict.fromkeys(known, "a known relation")
        elif not named:
            basis = "the order of the list"
            reasons = dict.fromkeys(self._listed_before(recipe), "before it in the list") | reasons
        return Needs(basis, {other: reasons[other] for other in candidates if other in reasons})

    def _known(
        self, name: str, by_name: Mapping[str, list[Recipe]], seen: set[str]
    ) -> Iterator[Recipe]:
        """The recipes that stand for a needed project.

        A project that this checkout lacks altogether stands for what it would have needed.
        """
        present = {recipe.name.lower() for recipe in self._recipes}
        for needed in self.relations.needs.get(name, ()):
            yield from by_name.get(needed, ())
            if needed not in present and needed not in seen:
                seen.add(needed)
                yield from self._known(needed, by_name, seen)

    def _references(
        self, recipe: Recipe, candidates: Sequence[Recipe], by_name: Mapping[str, list[Recipe]]
    ) -> Iterator[tuple[Recipe, str]]:
        """The projects that the recipe names outright."""
        catalog, texts = self._catalog, [*recipe.cmake, *recipe.commands]
        words = {"".join(match) for match in _NAMED.findall("\n".join(texts))}
        for path in paths_below(catalog.prefix, texts):
            words |= set(Path(path).relative_to(catalog.prefix).parts) - {"cmake"}
        for word in sorted(words):
            for other in by_name.get(word.lower(), ()):
                yield other, f"it names {word}"
        folders = {origin.folder for origin in catalog.origins(recipe)[1:]}
        for other in candidates:
            if other.url and other.clone in folders:
                folders.remove(other.clone)
                yield other, f"it reads the source of {other.name}"
            if recipe.mentions(other.build_dir):
                yield other, f"it reads the build folder of {other.package}"

    def _implied(
        self, recipe: Recipe, candidates: Sequence[Recipe], by_name: Mapping[str, list[Recipe]]
    ) -> Iterator[tuple[Recipe, str]]:
        """Needs that are real, but say nothing of what else the recipe may need."""
        catalog, texts = self._catalog, [*recipe.cmake, *recipe.commands]
        words = set(_PROGRAM.findall("\n".join(texts)))
        words |= {part for path in paths_below(catalog.prefix, texts) for part in Path(path).parts}
        for word in sorted(words & self.relations.provides.keys()):
            for name in self.relations.provides[word]:
                yield from ((other, f"it uses {word}") for other in by_name.get(name, ()))
        folder = catalog.origin(recipe).folder
        if owner := next((one for one in candidates if one.url and one.clone == folder), None):
            yield owner, f"it shares the repository of {owner.package}"
