"""The compilers and Python of the host or a base, and what identifies them in a key."""

import importlib.machinery
import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from subprocess import CompletedProcess

from msgspec import Struct

from stackbuild.core.system import files, process
from stackbuild.core.system.sandbox import UNCONFINED, Sandbox
from stackbuild.errors import InputError

_LARGEST_HASHED = 8 << 20
_PROBE = (
    "import json, sys, sysconfig; print(json.dumps([sys._base_executable,"
    " sysconfig.get_python_version(), sysconfig.get_config_var('SOABI')]))"
)


class Compilers(Struct, frozen=True):
    """The paths are empty on a host without a compiler."""

    cc: str
    cxx: str
    identity: dict[str, str]


class Interpreter(Struct, frozen=True):
    """A Python, with its minor version and its ABI tag."""

    path: str
    version: str
    abi: str

    @property
    def site_packages(self) -> str:
        return f"lib/python{self.version}/site-packages"

    def make_environment(self, root: Path, path_lines: list[str]) -> None:
        """Make `root` a virtual environment, whose `sys.path` gains `path_lines`."""
        config = f"home = {os.path.dirname(self.path)}\ninclude-system-site-packages = false\n"
        files.write(root / "pyvenv.cfg", config)
        for name in ("python", "python3", f"python{self.version}"):
            files.symlink(root / "bin" / name, self.path)
        files.write(root / self.site_packages / "babs.pth", "".join(f"{x}\n" for x in path_lines))


def _program(name: str, setting: str, sandbox: Sandbox) -> str:
    """Find a program. In a base, a name without a slash is one of the base's."""
    if found := sandbox.which(name) if sandbox.is_base else shutil.which(name):
        return os.path.abspath(found)
    hint = "Install it, or correct the setting."
    raise InputError(
        "setting", f"{name} is not a program", place=f"the setting {setting}", hint=hint
    )


def _first_line(sandbox: Sandbox, *argv: str) -> str:
    return sandbox.probe(*argv, brief=True).stdout.decode(errors="replace").partition("\n")[0]


def _describe(program: str, sandbox: Sandbox) -> str:
    if not program:
        return "none"
    size = os.path.getsize(file := sandbox.outside(program))
    content = files.sha256(file)[:16] if size < _LARGEST_HASHED else f"{size} bytes"
    return f"{_first_line(sandbox, program, '--version')} [{content}]"


def _libc(sandbox: Sandbox) -> str | None:
    if sandbox.is_base:
        return _first_line(sandbox, "getconf", "GNU_LIBC_VERSION")
    return os.confstr("CS_GNU_LIBC_VERSION")


def compilers(cc: str, cxx: str, sandbox: Sandbox = UNCONFINED) -> Compilers:
    """The named compilers, or else the system's: never what conda or a ROCm put on `PATH`."""
    cc = _program(cc, "cc", sandbox) if cc else sandbox.which("cc")
    cxx = _program(cxx, "cxx", sandbox) if cxx else sandbox.which("c++")
    identity = {
        "cc": _describe(cc, sandbox),
        "cxx": _describe(cxx, sandbox),
        "ld": _describe(sandbox.which("ld"), sandbox),
        "libc": f"{_libc(sandbox)} {os.uname().machine}",
    }
    return Compilers(cc, cxx, identity)


def _on_host(*argv: str, brief: bool) -> CompletedProcess[bytes]:
    return process.capture(argv, brief=brief)


def own_python() -> str:
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def interpreter(name: str, sandbox: Sandbox = UNCONFINED) -> Interpreter:
    """The named Python, or else the base's, or else the one that runs `babs`."""
    if not (name := name or (sandbox.which("python3") if sandbox.is_base else "")):
        suffix = importlib.machinery.EXTENSION_SUFFIXES[0]
        return Interpreter(own_python(), sysconfig.get_python_version(), suffix.split(".")[1])
    # On the host, a name such as pyenv's shim leads to files that no sandbox knows of yet.
    run = sandbox.probe if sandbox.is_base else _on_host
    try:
        printed = run(_program(name, "python", sandbox), "-Ic", _PROBE, brief=True).stdout
        base, version, abi = json.loads(printed)
    except ValueError as error:
        hint = "Name a Python 3 interpreter."
        raise InputError(
            "setting", f"{name} is not Python", place="the setting python", hint=hint
        ) from error
    return Interpreter(sandbox.real(base), version, abi)


def installations(program: str) -> Iterator[str]:
    """What a sandbox has to show for `program` to work: its whole prefix, if it has its own."""
    for path in map(Path, (program, os.path.realpath(program))):
        has_prefix = path.parent.name == "bin" and not Path.home().is_relative_to(path.parents[1])
        is_shared = not has_prefix or path.parents[1] in map(Path, ("/tmp", "/opt", "/usr/local"))
        yield str(path if is_shared else path.parents[1])
