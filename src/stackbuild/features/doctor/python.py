"""What the SDK's interpreter has, which is often not the host's `python3`."""

import os
import re

from stackbuild.features.doctor.check import Check, severity
from stackbuild.features.doctor.host import Host

_INCLUDE = "import os, sysconfig; os.write(1, os.fsencode(sysconfig.get_path('include')))"
_CHOOSE = "The setting python chooses the interpreter."


def has_header(host: Host, header: str) -> bool:
    folder = os.fsdecode(host.probe(host.interpreter.path, "-ISc", _INCLUDE).stdout)
    return host.sandbox.exists(os.path.join("/", folder, header))


def has_module(host: Host, module: str) -> bool:
    return not host.probe(host.interpreter.path, "-ISc", f"import {module}").returncode


def remedy(host: Host, requirement: str) -> tuple[str, tuple[str, ...]]:
    """A hint, and the packages that add a part to this very interpreter."""
    path, version = host.interpreter.path, host.interpreter.version
    if os.path.dirname(path) != "/usr/bin":
        return f"No package of the distribution adds to {path}. {_CHOOSE}", ()
    packages = host.packages(requirement)
    if host.sandbox.real("/usr/bin/python3") != path:
        version = version.replace(".", "") if host.distribution.family == "opensuse" else version
        packages = tuple(re.sub(r"^python3\b", f"python{version}", name) for name in packages)
    return _CHOOSE, packages


def headers(host: Host, *, needed: bool) -> Check:
    path = host.interpreter.path
    if has_header(host, "Python.h"):
        return Check("python-headers", "ok", f"{path} has Python.h")
    detail = f"{path} has no Python.h, which extension modules need"
    return Check("python-headers", severity(needed), detail, *remedy(host, "python-headers"))


def pip(host: Host, *, needed: bool) -> Check:
    path = host.interpreter.path
    if has_module(host, "ensurepip"):
        return Check("python-venv", "ok", f"{path} has ensurepip")
    detail = f"{path} has no ensurepip, so the SDK gets no pip"
    return Check("python-venv", severity(needed), detail, *remedy(host, "python-venv"))
