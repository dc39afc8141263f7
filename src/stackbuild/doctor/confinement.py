"""Whether this host can confine builds, and what a base will still be given."""

import shutil
from collections.abc import Sequence

from stackbuild.bases.base import Base
from stackbuild.doctor.check import Check
from stackbuild.errors import WorkError
from stackbuild.system.sandbox import require_namespaces
from stackbuild.units import some

USE_A_BASE = "A base brings its own compilers, libraries and Python: --base debian-13."


def namespaces(*, needed: bool) -> Check:
    """Builds on the host do without, so there a refusal is only mentioned."""
    try:
        require_namespaces()
    except WorkError as error:
        if not needed:
            return Check("sandbox", "ok", f"not used; {error.cause}")
        packages = () if shutil.which("bwrap") else ("bubblewrap",)
        return Check("sandbox", "failed", error.cause, error.hint, packages)
    return Check("sandbox", "ok", "bubblewrap can confine builds")


def base(chosen: Base, lacking: Sequence[str]) -> Check:
    if not chosen.is_made:
        return Check("base", "ok", f"{chosen.name} will be made, with {some(list(lacking), 10)}")
    adds = f"; the build adds {some(list(lacking), 10)}" if lacking else ""
    return Check("base", "ok", f"{chosen.name} is at {chosen.root}{adds}")
