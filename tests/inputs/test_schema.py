"""`babs schema`, as an editor uses it: with a YAML that has numbers, booleans and null."""

import json

import jsonschema
import pytest
import yaml

from playground import CHECKOUT, Playground

MINIMAL = "source: {path: src}\nbuild: {system: cmake}\n"


@pytest.fixture(scope="module")
def schemas(tmp_path_factory):
    ground = Playground(tmp_path_factory.mktemp("schema"))
    return {
        "manifest": json.loads(ground.babs("schema").stdout),
        "release": json.loads(ground.babs("schema", "release").stdout),
        "settings": ground.json("schema", "settings"),
    }


def faults(schema, text):
    return list(jsonschema.Draft7Validator(schema).iter_errors(yaml.load(text, yaml.CSafeLoader)))


def test_every_shipped_file_is_accepted(schemas):
    paths = [path for top in ("binfo", "demo/binfo") for path in (CHECKOUT / top).glob("*/*.yaml")]
    kinds = {"core": "manifest", "extra": "manifest", "releases": "release"}
    paths = [path for path in paths if path.parent.name in kinds]
    assert len(paths) > 50
    for path in paths:
        assert not faults(schemas[kinds[path.parent.name]], path.read_text()), path


@pytest.mark.parametrize("kind", ["manifest", "release", "settings"])
def test_it_is_a_schema_and_describes_every_key(schemas, kind):
    jsonschema.Draft7Validator.check_schema(schemas[kind])
    keys = schemas[kind]["properties"]
    for name in keys.keys() & {"source", "build", "gpus"}:
        keys = keys | keys[name].get("properties", {})
    assert [name for name, key in keys.items() if not key.get("description")] == []


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("manifest", "source: {git: x, rev: 7.10}\nbuild: {system: cmake, options: {A: ON, B: 1}}"),
        ("manifest", MINIMAL + "toolchain: \"{{ has('a') }}\"\nnote:\nonly: [r1]"),
        ("manifest", "source: {path: a}\nbuild: {system: '{{ release.system }}'}"),
        ("manifest", "build: {system: cmake}\nreleases: {r1: {source: {debian: {version: 2}}}}"),
        ("manifest", MINIMAL + "releases: {r1: {links: {a: null}, build: {env: null}}, r2: null}"),
        ("release", "default: true\nvars: {tag: 7.2}"),
        ("settings", ""),
        ("settings", "gpus: [gfx1030]\njobs: 4\nmemory: 8G\nuse: {llvm: /usr/lib/llvm-19}"),
    ],
)
def test_what_babs_reads_is_accepted(schemas, kind, text):
    assert not faults(schemas[kind], text)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("manifest", MINIMAL + "depend: [a]"),
        ("manifest", MINIMAL + "depends: a"),
        ("manifest", MINIMAL + "tests: [{name: a}]"),
        ("manifest", MINIMAL + "toolchain: maybe"),
        ("manifest", MINIMAL + "releases: {r1: {build: {optoins: {}}}}"),
        ("manifest", MINIMAL + "releases: {r1: {releases: {}}}"),
        ("manifest", "source: {path: src}\nbuild: {system: meson}"),
        ("manifest", "source: {path: src}\nbuild: {}"),
        ("manifest", "build: {system: cmake}"),
        ("release", "extend: r1"),
        ("settings", "job: 4"),
        ("settings", "jobs: many"),
    ],
)
def test_a_mistake_is_rejected(schemas, kind, text):
    assert faults(schemas[kind], text)
