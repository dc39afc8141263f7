"""Keys: one document for all that decides a package's output, and how two of them differ."""

from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
from msgspec import Struct, structs

from stackbuild.plan.package import Package
from stackbuild.sources.trees import SourceIdentity
from stackbuild.stack.manifest import Body
from stackbuild.system import records
from stackbuild.units import some

Document = dict[str, Any]
FORMAT = 1


class Below(Struct, frozen=True, array_like=True):
    """A dependency's output, and a hash of the outputs below it, which are in the sysroot too."""

    output: str
    deeper: str


class Host(Struct, frozen=True):
    toolchain: dict[str, str]
    python: str
    prefix: str


def plain(value: object) -> Document:
    """`value` as it comes back from the store."""
    decoded: Document = msgspec.json.decode(msgspec.json.encode(value))
    return decoded


def _recipe(body: Body) -> Document:
    """The keys that shape the output. Memory, estimates, tests and labels do not."""
    build = structs.replace(body.build, memory_per_job=None, memory=None, reserve=None)
    shaping = Body(
        build=build,
        home=body.home,
        links=body.links,
        exports=body.exports,
        exclude=body.exclude,
        python=body.python,
    )
    return plain(shaping)


def document(
    package: Package,
    sources: Mapping[str, SourceIdentity],
    depends: Mapping[str, Below],
    host: Host,
    base: Mapping[str, str] | None = None,
) -> Document:
    """`base` has the versions of the package's own requirements, if it is built in a base."""
    recipe = _recipe(package.body)
    text = msgspec.json.encode(recipe).lower()
    uses_python = base is not None or b"python" in text or b"wheel_dir" in text
    parts = {
        "format": FORMAT,
        "name": package.name,
        "sources": sources,
        "downloads": {role: source.sha256 for role, source in package.head.downloads.items()},
        "recipe": recipe,
        "gpus": package.gpus,
        "kernels": package.kernels,
        "depends": depends,
        "toolchain": host.toolchain,
        "python": host.python if uses_python else "",
        "prefix": "" if package.body.relocatable else host.prefix,
    }
    return plain(parts if base is None else parts | {"base": base})


def prebuilt_document(package: Package, python: str) -> Document:
    """Nothing is compiled, so neither the toolchain nor the dependencies shape the output."""
    recipe = _recipe(package.body)
    del recipe["build"]
    has_wheels = package.body.python.run or any(
        binary.wheel or any(url.endswith(".whl") for url in binary.source.urls)
        for binary in package.binaries
    )
    parts = {
        "format": FORMAT,
        "name": package.name,
        "prebuilt": [binary.checksums for binary in package.binaries],
        "recipe": recipe,
        "gpus": package.gpus,
        "kernels": package.kernels,
        "python": python if has_wheels else "",
    }
    return plain(parts)


def has_edits(document: Document) -> bool:
    return any("edits" in source for source in document["sources"].values())


def is_unedited(key: str, document: Document) -> bool:
    """Whether anybody with the same stack gets `key`: the source was not edited, before or during
    the build."""
    return not has_edits(document) and key == records.digest(document)


def differences(old: Document, new: Document) -> list[str]:
    """What changed, in words."""
    if "sources" not in old:
        return [
            "it was prebuilt before" if "prebuilt" in old else "it was taken from the host before"
        ]
    found = [
        text
        for role in {**old["sources"], **new["sources"]}
        for text in _source_changes(
            role, old["sources"].get(role, {}), new["sources"].get(role, {})
        )
    ]
    if old["gpus"] != new["gpus"]:
        found.append(_change("the GPUs", " ".join(old["gpus"]), " ".join(new["gpus"])))
    for key in ("recipe", "downloads", "kernels", "python", "prefix"):
        found += _value_changes("" if key == "recipe" else key, old[key], new[key])
    found += _value_changes("host", old["toolchain"], new["toolchain"])
    if ("base" in old) != ("base" in new):
        found.append(f"it is now built {'in a base' if 'base' in new else 'on the host'}")
    else:
        found += _value_changes("base", old.get("base"), new.get("base"))
    for name in {**old["depends"], **new["depends"]}:
        before, now = old["depends"].get(name), new["depends"].get(name)
        if not (before and now):
            found.append(f"the dependency {name} was {'added' if now else 'removed'}")
        elif before[0] != now[0]:
            found.append(f"the dependency {name} changed")
        elif before != now:
            found.append(f"a package below {name} changed")
    return found


def _source_changes(role: str, old: Document, new: Document) -> Iterator[str]:
    name = f"the source {role}" if role else "the source"
    if old.get("pin") != new.get("pin"):
        yield _change(f"the pin of {name}", old.get("pin", "")[:12], new.get("pin", "")[:12])
    if old.get("patches") != new.get("patches"):
        yield f"the patches of {name} changed"
    before, now = old.get("edits", {}), new.get("edits", {})
    if edited := sorted(path for path in {**before, **now} if before.get(path) != now.get(path)):
        yield f"{name} was edited: {some(edited)}"
    for key in ("scope", "submodules"):
        if old.get(key) != new.get(key):
            yield f"the {key} of {name} changed"


def _value_changes(name: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old or new, dict):
        for key in {**(old or {}), **(new or {})}:
            inner = f"{name}.{key}" if name else key
            yield from _value_changes(inner, (old or {}).get(key), (new or {}).get(key))
    elif old != new:
        yield f"{name} changed" if isinstance(old or new, list) else _change(name, old, new)


def _change(name: str, old: object, new: object) -> str:
    return f"{name} changed from {old or '(none)'} to {new or '(none)'}"
