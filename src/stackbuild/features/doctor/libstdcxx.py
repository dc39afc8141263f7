"""Finds a libstdc++, usually conda's, that is older than an SDK needs and would be loaded first."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from stackbuild.core.binaries.tree import is_inside, list_tree
from stackbuild.core.binaries.versions import symbol_versions
from stackbuild.core.system.toolchain import Interpreter
from stackbuild.features.doctor.check import Check, Status

_LIBRARY = "libstdc++.so.6"
_VERSION = rb"(?:GLIBCXX|CXXABI)_\d+(?:\.\d+)+"
_UPDATE = "`conda install -c conda-forge libstdcxx-ng` updates conda's."


def _other_copies(
    sdk: Path, interpreter: Interpreter, env: Mapping[str, str]
) -> Iterator[tuple[str, Status, str, str]]:
    """Each library, how sure it is to win, when it does, and what to do; the surest first."""
    folders = [f"{sdk}/lib", f"{sdk}/lib64", *re.split("[:;]", env.get("LD_LIBRARY_PATH", ""))]
    paths = (f"{folder}/{_LIBRARY}" for folder in folders if folder)
    if (first := next(filter(os.path.isfile, paths), "")) and not is_inside(first, str(sdk)):
        yield first, "failed", "through LD_LIBRARY_PATH", f"Take its folder out of that. {_UPDATE}"
    home = Path(interpreter.path).parent.parent
    if (home / "conda-meta").is_dir():
        # The SDK's own run paths lead past it, but the loader keeps whichever came first.
        when = "in the SDK's Python when a module without a run path, or conda's, asks first"
        hint = f"{_UPDATE} Or name another interpreter in the setting python, and build."
        yield f"{home}/lib/{_LIBRARY}", "warning", when, hint
    if active := env.get("CONDA_PREFIX"):
        hint = f"Use the SDK's Python. {_UPDATE}"
        yield f"{active}/lib/{_LIBRARY}", "warning", "in conda's programs", hint


def _newest_last(name: bytes) -> tuple[bool, list[int]]:
    return name.startswith(b"GLIBCXX"), list(map(int, re.findall(rb"\d+", name)))


def check(sdk: Path, interpreter: Interpreter, env: Mapping[str, str]) -> Check:
    if copies := [one for one in _other_copies(sdk, interpreter, env) if os.path.isfile(one[0])]:
        # A copy of the library names every version, without needing any.
        users = (path for name, path in list_tree(sdk).files.items() if "libstdc++" not in name)
        needed = symbol_versions(users, _VERSION)
        for path, status, when, hint in copies:
            if lacking := needed - symbol_versions([path], _VERSION):
                newest = max(lacking, key=_newest_last).decode()
                detail = f"{path} lacks {newest}, which the SDK needs, and is loaded {when}"
                return Check("libstdc++", status, detail, hint)
    return Check("libstdc++", "ok", "no older one shadows the one that the SDK needs")
