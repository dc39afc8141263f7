"""What an exported SDK needs from the machine that it is installed on."""

import os
import re
from contextlib import suppress
from pathlib import Path

from stackbuild.core.binaries.loader import Loader
from stackbuild.core.binaries.span import Damage
from stackbuild.core.binaries.tree import list_tree
from stackbuild.core.binaries.versions import binaries
from stackbuild.core.engine.keys import PrebuiltKey, SourceKey
from stackbuild.core.system.toolchain import Interpreter
from stackbuild.errors import WorkError
from stackbuild.features.export.record import Export
from stackbuild.units import summarise

Version = tuple[int, ...]


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def _host_glibc() -> Version:
    try:
        text = os.confstr("CS_GNU_LIBC_VERSION") or ""
    except (ValueError, OSError):
        return ()
    return tuple(map(int, re.findall(r"\d+", text)[:3]))


def check_host(export: Export, interpreter: Interpreter) -> None:
    if (machine := os.uname().machine) != export.machine:
        cause = f"the SDK is for {export.machine}, and this host is {machine}"
        raise WorkError("machine", cause, hint="Build it on this kind of machine.")
    if (glibc := _host_glibc()) < export.glibc:
        cause = f"the SDK needs glibc {dotted(export.glibc)}, and this host has "
        hint = "Install it on a newer system, or build it on one as old as this."
        raise WorkError("glibc", cause + (dotted(glibc) or "none"), hint=hint)
    python = export.contents.python
    hint = f"Install Python {python.version}, and name it: BABS_PYTHON=python{python.version}"
    if interpreter.version != python.version:
        cause = f"the SDK needs Python {python.version}, and this is {interpreter.version}"
        raise WorkError("python", cause, place=interpreter.path, hint=hint)
    uses_python = any(
        isinstance(one.key, SourceKey | PrebuiltKey) and one.key.python
        for one in export.packages.values()
    )
    if uses_python and interpreter.abi != python.abi:
        cause = f"the SDK needs the Python ABI {python.abi}, and this is {interpreter.abi}"
        raise WorkError("python", cause, place=interpreter.path, hint=hint)


def check_place(export: Export, prefix: Path) -> None:
    fixed = {name: one.fixed_prefix for name, one in export.packages.items() if one.fixed_prefix}
    if misplaced := [name for name, path in fixed.items() if path != str(prefix)]:
        path = fixed[misplaced[0]]
        cause = f"not relocatable, and built for {path}: {summarise(misplaced)}"
        hint = f"Install with --prefix {path}, or build with --prefix {prefix} and export again."
        raise WorkError("not-relocatable", cause, hint=hint)


def missing_libraries(root: Path) -> list[str]:
    """The libraries that the SDK's binaries name, and that neither it nor this host has."""
    tree = list_tree(root)
    loader = Loader(tree.root, tree.folders)
    missing: set[str] = set()
    for path, elf in binaries(tree.files.values()):
        with suppress(Damage):
            missing.update(loader.links(path, elf).unresolved)
    return sorted(missing)
