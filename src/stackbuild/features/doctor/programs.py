"""Checks the programs that `babs` itself runs: git, bash, find and bubblewrap."""

import shutil
from collections.abc import Iterator

from stackbuild.core.system import process
from stackbuild.core.system.sandbox import require_namespaces
from stackbuild.errors import WorkError
from stackbuild.features.doctor.check import Check
from stackbuild.features.doctor.host import Host, version_in

# The first that reads GIT_CONFIG_GLOBAL, which keeps the user's settings away from the sources.
_OLDEST_GIT = (2, 32)


def git(host: Host) -> Check:
    if not (path := shutil.which("git")):
        return Check("git", "failed", "git is missing", "", host.packages("git"), "host")
    version = version_in(process.capture([path, "--version"]).stdout)
    if version and tuple(map(int, version.split("."))) >= _OLDEST_GIT:
        return Check("git", "ok", version)
    hint = f"Put git {'.'.join(map(str, _OLDEST_GIT))} or later first on PATH."
    return Check("git", "failed", f"{path} is {version or 'of an unknown version'}", hint)


def others(host: Host) -> Iterator[Check]:
    for name in ("bash", "find"):
        if path := shutil.which(name):
            yield Check(name, "ok", path)
        else:
            yield Check(name, "failed", f"{name} is missing", "", host.packages(name))


def namespaces(*, needed: bool) -> Check:
    """Check that bubblewrap works. Builds on the host do without it, unless it is `needed`."""
    try:
        require_namespaces()
    except WorkError as error:
        if not needed:
            return Check("sandbox", "ok", f"not used; {error.cause}")
        packages = () if shutil.which("bwrap") else ("bubblewrap",)
        return Check("sandbox", "failed", error.cause, error.hint, packages)
    return Check("sandbox", "ok", "bubblewrap can confine builds")
