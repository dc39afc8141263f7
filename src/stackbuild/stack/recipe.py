"""One manifest file as one release sees it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stackbuild.errors import doubt
from stackbuild.stack import schema, templates
from stackbuild.stack.document import Data, Document, Key
from stackbuild.stack.manifest import Body, Head
from stackbuild.stack.release import Release

_KINDS = frozenset({"git", "archive", "debian", "path"})
_NOT_BUILT_FROM = frozenset({"tests", "note", "description", "labels"})
_KEYS = (*Head.__struct_fields__, *Body.__struct_fields__, "only")
# Stands in for the recipe of a package that has binaries only. It never runs.
_NO_BUILD = {"system": "script", "run": ["false"]}


def _merge(base: Any, override: Any, is_source: bool = False) -> Any:
    if not isinstance(base, dict) or not isinstance(override, dict):
        return override
    if is_source and any(override.get(kind) for kind in _KINDS - base.keys()):
        base = {key: base[key] for key in ("subdir", "paths") if key in base}
    merged = dict(base)
    for key, value in override.items():
        nested_source = isinstance(base.get(key), dict) and bool(_KINDS & base[key].keys())
        below = None if key == "prebuilt" else base.get(key)
        merged[key] = _merge(below, value, nested_source and key not in ("options", "env"))
    return merged


class Recipe:
    """A manifest with the release's overrides merged in. `head` is rendered; the body is not."""

    def __init__(self, path: Path, release: Release) -> None:
        self.name = path.stem
        self.path = path
        self._release = release
        self._document = Document(path)
        data = self._merged()
        self._values = {"release": {**release.vars, "name": release.name}}
        only = schema.convert(data.pop("only", None) or [], tuple[str, ...], self._place_of("only"))
        for at, name in enumerate(only):
            self._check_case(name, ["only", at])
        self.available = not only or bool(set(only) & set(release.lineage))
        self._head = {key: data[key] for key in data if key in Head.__struct_fields__}
        self._body = {key: data[key] for key in data if key not in self._head}
        if not data.get("source") and data.get("prebuilt"):
            self._body["build"] = _NO_BUILD

    def _merged(self) -> Data:
        data = dict(self._document.data)
        overrides = data.pop("releases", None) or {}
        if not isinstance(overrides, dict):
            raise self._document.error(["releases"], "releases: expected a map of release names")
        for name, override in [("", data), *overrides.items()]:
            keys: list[Key] = ["releases", name] if name else []
            if not isinstance(override, dict | None):
                raise self._document.error(keys, f"releases.{name}: expected `key: value` lines")
            self._check_case(name, keys)
            schema.known_keys(override or {}, _KEYS, self._document.place, keys)
        for name in reversed(self._release.lineage):
            data = _merge(data, overrides.get(name) or {})
        return data

    def _check_case(self, name: str, keys: Sequence[Key]) -> None:
        """A manifest may name releases that the stack lacks, but this is surely a slip."""
        for release in self._release.lineage:
            if name != release and name.lower() == release.lower():
                place = self._document.place(keys)
                doubt(f"unknown release {name!r}", place=place, hint=f"Write {release}.")

    def place(self, keys: Sequence[Key]) -> str:
        return self._document.place(keys, self._release.lineage)

    def _place_of(self, key: str) -> schema.Locate:
        return lambda keys: self.place([key, *keys])

    def head(self) -> Head:
        rendered = templates.render(self._head, self._values, self.place)
        return schema.convert(rendered, Head, self.place)

    def body(self, values: Mapping[str, object]) -> Body:
        rendered = templates.render(self._body, {**self._values, **values}, self.place)
        return schema.convert(rendered, Body, self.place)

    def reads_gpus(self) -> bool:
        built_from = [value for key, value in self._body.items() if key not in _NOT_BUILT_FROM]
        return templates.reads(built_from, "gpus")
