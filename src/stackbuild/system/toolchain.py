"""The host's compilers and Python, and what identifies them in a key."""

import importlib.machinery
import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path

from msgspec import Struct

from stackbuild.errors import InputError
from stackbuild.system import files, process

HOST_PATH = "/usr/bin:/bin"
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


def _program(name: str, setting: str) -> str:
    if found := shutil.which(name):
        return os.path.abspath(found)
    hint = "Install it, or correct the setting."
    raise InputError(
        "setting", f"{name} is not a program", place=f"the setting {setting}", hint=hint
    )


def _describe(program: str) -> str:
    if not program:
        return "none"
    printed = process.capture([program, "--version"], env={"PATH": HOST_PATH}, brief=True).stdout
    size = os.path.getsize(program)
    content = files.sha256(program)[:16] if size < _LARGEST_HASHED else f"{size} bytes"
    return f"{printed.decode(errors='replace').partition(chr(10))[0]} [{content}]"


def compilers(cc: str, cxx: str) -> Compilers:
    """The named compilers, or else the system's: never what conda or a ROCm put on `PATH`."""
    cc = _program(cc, "cc") if cc else shutil.which("cc", path=HOST_PATH) or ""
    cxx = _program(cxx, "cxx") if cxx else shutil.which("c++", path=HOST_PATH) or ""
    identity = {
        "cc": _describe(cc),
        "cxx": _describe(cxx),
        "ld": _describe(shutil.which("ld", path=HOST_PATH) or ""),
        "libc": f"{os.confstr('CS_GNU_LIBC_VERSION')} {os.uname().machine}",
    }
    return Compilers(cc, cxx, identity)


def interpreter(name: str) -> Interpreter:
    """The named Python, or else the one that runs `babs`."""
    if not name:
        base = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
        suffix = importlib.machinery.EXTENSION_SUFFIXES[0]
        return Interpreter(base, sysconfig.get_python_version(), suffix.split(".")[1])
    try:
        base, version, abi = json.loads(
            process.capture([_program(name, "python"), "-Ic", _PROBE], brief=True).stdout
        )
    except ValueError as error:
        hint = "Name a Python 3 interpreter."
        raise InputError(
            "setting", f"{name} is not Python", place="the setting python", hint=hint
        ) from error
    return Interpreter(os.path.realpath(base), version, abi)
