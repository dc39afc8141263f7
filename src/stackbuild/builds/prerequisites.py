"""Checks what packages need from the host, before anything is built."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from msgspec import Struct

from stackbuild.errors import WorkError
from stackbuild.plan.package import Package
from stackbuild.stack.manifest import HOST_REQUIREMENT
from stackbuild.stack.stack import HostRequirement
from stackbuild.system import process
from stackbuild.system.toolchain import HOST_PATH, Compilers
from stackbuild.units import some

_INSTALLERS = {
    "debian": "apt-get install",
    "fedora": "dnf install",
    "arch": "pacman -S",
    "opensuse": "zypper install",
}
_IMPLIED = {"autotools": ("make",)}
_ENV = {"PATH": HOST_PATH, "LC_ALL": "C"}


class Lack(Struct, frozen=True):
    """`packages` is what installs it; empty when installing would not help."""

    what: str
    users: list[str]
    packages: str


def distribution() -> str:
    import platform

    with suppress(OSError):
        release = platform.freedesktop_os_release()
        for name in (release["ID"], *release.get("ID_LIKE", "").split()):
            if name in _INSTALLERS:
                return name
    return "debian"


def _version_in(printed: bytes) -> str:
    found = re.search(r"\d+(\.\d+)+", printed.decode(errors="replace"))
    return found[0] if found else ""


def _probe(name: str, need: HostRequirement, compilers: Compilers, ranged: bool) -> str | None:
    """The version that the host has, empty when it does not matter, or None when it has none."""
    if name == "gcc":
        if not (compilers.cc and compilers.cxx):
            return None
        if not ranged or "clang" in compilers.identity["cxx"]:
            return ""
        return _version_in(process.capture([compilers.cxx, "-dumpfullversion"], env=_ENV).stdout)
    if need.file:
        return "" if os.path.exists(need.file) else None
    program = compilers.cxx if need.header else need.program or "pkg-config"
    if not (path := shutil.which(program, path=HOST_PATH)):
        return None
    if need.header:
        source = f"#if !__has_include(<{need.header}>)\n#error\n#endif\n".encode()
        return (
            None
            if process.capture([path, "-E", "-xc++", "-"], env=_ENV, data=source).returncode
            else ""
        )
    if need.pkg_config:
        done = process.capture([path, "--modversion", need.pkg_config], env=_ENV)
        return None if done.returncode else _version_in(done.stdout)
    if not ranged:
        return ""
    done = process.capture([path, "--version"], env=_ENV)
    return _version_in(done.stdout + done.stderr)


def lacks(
    packages: Iterable[Package], table: Mapping[str, HostRequirement], compilers: Compilers
) -> Iterator[Lack]:
    users: dict[str, list[str]] = {}
    for package in packages:
        if package.use:
            for path, debian in package.body.use_needs.items():
                if not os.path.exists(f"{package.use}/{path}"):
                    installs = debian if distribution() == "debian" else ""
                    yield Lack(f"{package.use}/{path}", [package.name], installs)
        else:
            for text in (*package.body.host, *_IMPLIED.get(package.body.build.system, ())):
                users.setdefault(text, []).append(package.name)
    for text, names in users.items():
        parsed = HOST_REQUIREMENT.fullmatch(text)
        assert parsed, "checked with the manifest"
        name, bounds = parsed.groups()
        need = table.get(name) or HostRequirement(program=name)
        if (version := _probe(name, need, compilers, bool(bounds))) is None:
            yield Lack(text, names, need.packages.get(distribution(), name))
        elif bounds and version:
            from packaging.specifiers import SpecifierSet

            if version not in SpecifierSet(bounds):
                yield Lack(f"{text}, but the host has {version}", names, "")


def check(
    packages: Iterable[Package], table: Mapping[str, HostRequirement], compilers: Compilers
) -> None:
    if not (found := list(lacks(packages, table, compilers))):
        return
    lines = [f"  {lack.what} (for {some(lack.users)})" for lack in found]
    install = sorted({word for lack in found for word in lack.packages.split()})
    hints = [f"Install: sudo {_INSTALLERS[distribution()]} {' '.join(install)}"] if install else []
    if any(not lack.packages for lack in found):
        hints.append("Install a version in range. The settings cc and cxx choose the compiler.")
    raise WorkError("host", "\n".join(["the host lacks:", *lines]), hint="\n".join(hints))
