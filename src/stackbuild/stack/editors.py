"""JSON Schemas of the records, for editors. Their descriptions are the rows of the manual."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import inspect

from stackbuild.stack import manifest
from stackbuild.stack.document import Data
from stackbuild.stack.release import ReleaseFile
from stackbuild.stack.stack import shipped
from stackbuild.system import files

# Babs reads every scalar as text, but an editor's YAML has types.
_TEXT = {"type": ["string", "number", "boolean"]}
_TEMPLATE = {"type": "string", "pattern": r"\{[{%]|\{##"}
_BOOLEAN = (
    {"enum": [True, False, 0, 1]},
    {"type": "string", "pattern": "^([Tt]rue|TRUE|[Ff]alse|FALSE|0|1)$"},
)
_INTEGER = ({"type": "integer"}, {"type": "string", "pattern": "^-?[0-9]+$"})

# The heading of the first column of the table that describes each record.
_TABLES: dict[type, str] = {
    manifest.Head: "key",
    manifest.Body: "key",
    manifest.Source: "key of `source`",
    manifest.Build: "key of `build`",
    manifest.Gate: "key of `gpus`",
    manifest.Binary: "key of `prebuilt`",
    ReleaseFile: "key of a release",
}


def _rows() -> Iterator[tuple[str, list[str]]]:
    """The cells of each row of a table, with the heading of that table's first column."""
    for page in ("manifests.md", "reference.md"):
        text = files.read_text(shipped() / "docs" / page)
        for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
            rows = [re.split(r" *(?<!\\)\| *", line)[1:-1] for line in table.splitlines()]
            yield from ((rows[0][0], row) for row in rows[2:])


class _Writer:
    """Maps are merged with overrides, so only the items of a list have to be complete."""

    def __init__(self, tables: dict[type, str], *, templates: bool) -> None:
        self._tables = tables
        self._templates = [_TEMPLATE] if templates else []
        self._meanings = {
            (heading, key): row[-1]
            for heading, row in _rows()
            for key in re.findall(r"`(\w+)`", row[0])
        }

    def described(self, owner: type, key: str, schema: Data) -> Data:
        meaning = self._meanings.get((self._tables.get(owner, ""), key))
        return schema | {"description": meaning} if meaning else schema

    def properties(self, record: Any) -> Data:
        return {
            field.name: self.described(record.cls, field.name, self.or_null(field.type))
            for field in record.fields
        }

    def or_null(self, kind: Any) -> Data:
        return _one_of([*self._forms(kind), {"type": "null"}])

    def _forms(self, kind: Any) -> list[Data]:
        match kind:
            case inspect.UnionType():
                return [form for one in kind.types for form in self._forms(one)]
            case inspect.StructType():
                return [_closed(self.properties(kind))]
            case inspect.DictType():
                return [{"type": "object", "additionalProperties": self.or_null(kind.value_type)}]
            case inspect.VarTupleType():
                items = _one_of(self._forms(kind.item_type)) | _required(kind.item_type)
                return [{"type": "array", "items": items}]
            case inspect.LiteralType():
                return [{"enum": list(kind.values)}, *self._templates]
            case inspect.BoolType():
                return [*_BOOLEAN, *self._templates]
            case inspect.IntType():
                return [*_INTEGER, *self._templates]
            case inspect.StrType():
                return [_TEXT]
            case inspect.NoneType():
                return []
        raise NotImplementedError(kind)


def _closed(properties: Data) -> Data:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _one_of(forms: list[Data]) -> Data:
    """One schema where the forms differ in type: editors word its errors better than `anyOf`'s."""
    listed = [form.get("type", "") for form in forms]
    types = [name for one in listed for name in ([one] if isinstance(one, str) else one)]
    if "" in types or len(set(types)) < len(types):
        return {"anyOf": forms}
    return {key: value for form in forms for key, value in form.items()} | {"type": types}


def _required(*records: Any) -> Data:
    fields = [one for record in records for one in getattr(record, "fields", ()) if one.required]
    inner = {field.name: below for field in fields if (below := _required(field.type))}
    names = {"required": [field.name for field in fields]} if fields else {}
    return names | ({"properties": inner} if inner else {})


def _titled(title: str, schema: Data) -> Data:
    return {"$schema": "http://json-schema.org/draft-07/schema#", "title": title, **schema}


def manifest_schema() -> Data:
    writer = _Writer(_TABLES, templates=True)
    head, body, names = inspect.multi_type_info([manifest.Head, manifest.Body, tuple[str, ...]])
    keys = writer.properties(head) | writer.properties(body)
    keys["only"] = writer.described(manifest.Head, "only", writer.or_null(names))
    override = _closed({key: {"$ref": f"#/properties/{key}"} for key in keys})
    nullable = {"type": ["object", "null"]}
    releases = {**nullable, "additionalProperties": override | nullable}
    keys["releases"] = writer.described(manifest.Head, "releases", releases)
    source, build = (
        _required(one) for one in inspect.multi_type_info([manifest.Source, manifest.Build])
    )
    compiled = {"required": ["source", "build"], "properties": {"source": source, "build": build}}
    binaries_only = {"required": ["prebuilt"], "not": {"required": ["source"]}}
    complete = {"if": {"anyOf": [{"required": ["releases"]}, binaries_only]}, "else": compiled}
    return _titled("babs manifest", _closed(keys) | complete)


def release_schema() -> Data:
    writer = _Writer(_TABLES, templates=False)
    return _titled("babs release", writer.or_null(inspect.type_info(ReleaseFile)))


def settings_schema(settings: type) -> Data:
    writer = _Writer({settings: "setting"}, templates=False)
    return _titled("babs settings", writer.or_null(inspect.type_info(settings)))
