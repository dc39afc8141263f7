"""The bill of materials of an export, in CycloneDX 1.6."""

import re
import uuid
from collections.abc import Iterable, Iterator, Mapping
from email.parser import BytesHeaderParser
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stackbuild.core.engine import provenance
from stackbuild.core.engine.keys import PrebuiltKey, SourceKey
from stackbuild.core.engine.provenance import Origin
from stackbuild.core.sources.trees import SourceIdentity
from stackbuild.core.store.blobs import Blobs
from stackbuild.core.store.output import Output
from stackbuild.features.export.needs import dotted
from stackbuild.features.export.record import Export, Packed

Json = dict[str, Any]
_SDK = "stackbuild:sdk"
_BASE = "stackbuild:base"
_METADATA = re.compile(r"lib/python[\d.]+/site-packages/[^/]+\.dist-info/METADATA")


def document(export: Export, blobs: Blobs, base: Mapping[str, str]) -> Json:
    """The SBOM of an export. `base` has the version of each Debian package in its base."""
    contents = export.contents
    facts = [
        *(("gpu", gpu) for gpu in contents.gpus),
        *(("runs-as", f"{gpu}={other}") for gpu, other in contents.runs_as.items()),
        ("machine", export.machine),
        ("glibc", dotted(export.glibc)),
        ("python", contents.python.version),
    ]
    sdk = _component("platform", _SDK, "sdk", version=contents.release, properties=_facts(facts))
    depends = {_SDK: list(export.packages)} | {
        name: [
            other
            for other in (*one.depends, *provenance.of(export.packages[name].result).depends)
            if other in export.packages
        ]
        for name, one in contents.packages.items()
    }
    components = [_package(name, one, blobs) for name, one in export.packages.items()]
    if contents.base:
        components.append(_base(contents.base.name, base))
        depends[_SDK].append(_BASE)
    tool = {"type": "application", "name": "stackbuild", "version": export.babs}
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": uuid.uuid4().urn,
        "version": 1,
        "metadata": {
            "timestamp": export.created,
            "tools": {"components": [tool]},
            "component": sdk,
        },
        "components": components,
        "dependencies": [{"ref": name, "dependsOn": below} for name, below in depends.items()],
    }


def _filled(**parts: object) -> Json:
    return {key: value for key, value in parts.items() if value}


def _component(kind: str, reference: str, name: str, **parts: object) -> Json:
    return {"type": kind, "bom-ref": reference, "name": name} | _filled(**parts)


def _facts(pairs: Iterable[tuple[str, str]]) -> list[Json]:
    return [{"name": f"stackbuild:{name}", "value": value} for name, value in pairs if value]


def _sha256(digest: str) -> list[Json]:
    return [{"alg": "SHA-256", "content": digest}]


def _url(location: str) -> str:
    """Git's `user@host:path`, and a path with a space, are not URLs as they stand."""
    location = re.sub(r"^(?:[^/@]+@)?([^/:]+):(?!//)/?", r"ssh://\1/", location)
    return quote(location, safe="/:@%+~=,")


def _debian_url(name: str, version: str) -> str:
    return f"pkg:deb/debian/{quote(name)}@{quote(version)}"


def _base(name: str, versions: Mapping[str, str]) -> Json:
    packages = [
        {"type": "library", "name": one, "version": version, "purl": _debian_url(one, version)}
        for one, version in sorted(versions.items())
    ]
    description = "The root file system in which the SDK was built."
    name = name.rpartition("/")[2]
    return _component("operating-system", _BASE, name, description=description, components=packages)


def _package(name: str, packed: Packed, blobs: Blobs) -> Json:
    match packed.key:
        case SourceKey() as key:
            return _built(name, key, packed, blobs)
        case PrebuiltKey() as key:
            return _prebuilt(name, key, packed, blobs)
    return _from_host(name, packed)


def _binary(origin: Origin, checksums: tuple[str, ...]) -> Json:
    """Of a wheel's checksums, which are those of several Pythons, none is singled out."""
    name = origin.debian or origin.wheel or origin.archives[0].rpartition("/")[2]
    return {"type": "file", "name": name} | _filled(
        version=origin.version,
        purl=origin.debian and _debian_url(origin.debian, origin.version),
        hashes=len(checksums) == 1 and _sha256(checksums[0]),
        externalReferences=[{"type": "distribution", "url": _url(url)} for url in origin.archives],
        properties=_facts(("pin", checksum) for checksum in checksums),
    )


def _prebuilt(name: str, key: PrebuiltKey, packed: Packed, blobs: Blobs) -> Json:
    noted = provenance.of(packed.result)
    binaries = list(map(_binary, noted.binaries, key.prebuilt))
    return _component(
        "library",
        name,
        name,
        version=binaries[0].get("version") if binaries else "",
        description=noted.description,
        licenses=noted.license and [{"expression": noted.license}],
        components=[*binaries, *_python_packages(packed.output, blobs)],
        properties=_facts(
            [
                ("origin", "prebuilt"),
                *_gpu_facts(key.gpus, packed),
                ("output", packed.result.output),
            ]
        ),
    )


def _gpu_facts(built_for: tuple[str, ...], packed: Packed) -> list[tuple[str, str]]:
    found = {gpu for gpus in packed.result.gpu_code.values() for gpu in gpus}
    chosen = [("gpu", gpu) for gpu in built_for]
    return [*chosen, *(("gpu-code", gpu) for gpu in sorted(found))]


def _from_host(name: str, packed: Packed) -> Json:
    facts = [("host-folder", packed.host_folder), ("host-folder-hash", packed.output.linked)]
    description = "Taken from the host, and not part of the archive."
    return _component("library", name, name, description=description, properties=_facts(facts))


def _built(name: str, key: SourceKey, packed: Packed, blobs: Blobs) -> Json:
    noted = provenance.of(packed.result)
    sources = {
        role: _source(noted.sources.get(role, Origin()), identity)
        for role, identity in key.sources.items()
    }
    own = sources.pop("", {})
    parts = [
        *own.pop("components", ()),
        *({"type": "library", "name": role, **source} for role, source in sources.items()),
        *(
            {"type": "file", "name": role}
            | _source(noted.downloads.get(role, Origin()), SourceIdentity(sha256))
            for role, sha256 in key.downloads.items()
        ),
        *_python_packages(packed.output, blobs),
    ]
    facts = [
        *_gpu_facts(key.gpus, packed),
        *((f"toolchain:{tool}", text) for tool, text in key.toolchain.items()),
        ("built", noted.built),
        ("output", packed.result.output),
        ("fixed-prefix", packed.fixed_prefix),
    ]
    own["properties"] = [*own.get("properties", ()), *_facts(facts)]
    return _component(
        "library",
        name,
        name,
        description=noted.description,
        licenses=noted.license and [{"expression": noted.license}],
        components=parts,
        **own,
    )


def _source(origin: Origin, identity: SourceIdentity) -> Json:
    """The fields of a component that say what it was made from. `identity` is from the key."""
    pin, edits = identity.pin, identity.edits
    references: list[Json] = [
        {"type": "source-distribution", "url": _url(url), "hashes": _sha256(pin)}
        for url in origin.archives
    ]
    references += [{"type": "vcs", "url": _url(origin.git)}] if origin.git else []
    facts = [
        ("pin", pin),
        ("debian", origin.debian),
        ("path", origin.path),
        ("subdir", origin.subdir),
        *(("patch", f"{sha256} {path}") for path, sha256 in origin.patches.items()),
        *(("edited", path) for path in edits),
    ]
    pedigree = _filled(
        commits=origin.git and [{"uid": pin, "url": _url(origin.git)}],
        patches=[{"type": "unofficial", "diff": {"url": quote(path)}} for path in origin.patches],
        notes=edits and "Built with local edits.",
    )
    submodules = [
        {"type": "library", "name": path} | _source(Origin(git=one.url), SourceIdentity(one.commit))
        for path, one in origin.submodules.items()
    ]
    return _filled(
        version=origin.version or pin,
        externalReferences=references,
        pedigree=pedigree,
        components=submodules,
        properties=_facts(facts),
    )


def _python_packages(output: Output, blobs: Blobs) -> Iterator[Json]:
    """The installed wheels, built or pinned, as their own metadata describes them."""
    for path, entry in output.files.items():
        if entry.kind in ("file", "template") and _METADATA.fullmatch(path):
            fields = BytesHeaderParser().parsebytes(Path(blobs.path(entry.content)).read_bytes())
            name, version, expression, free_text = (
                str(fields.get(field, "")).strip().partition("\n")[0]
                for field in ("Name", "Version", "License-Expression", "License")
            )
            licenses: list[Json] = [{"license": {"name": free_text}}] if free_text else []
            plain = re.sub(r"[-_.]+", "-", name).lower()
            yield {"type": "library", "name": name} | _filled(
                version=version,
                purl=f"pkg:pypi/{quote(plain)}@{quote(version)}",
                licenses=[{"expression": expression}] if expression else licenses,
            )
