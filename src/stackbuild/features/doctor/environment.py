"""What else is installed or activated: builds do not see it, but the user's programs do."""

import glob
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from stackbuild.core.binaries.tree import is_inside
from stackbuild.core.stack import schema, textfiles
from stackbuild.core.stack.document import Document
from stackbuild.core.stack.stack import shipped
from stackbuild.features.doctor.check import Check
from stackbuild.units import summarise

Environment = Mapping[str, str]
_TABLE = "binfo/other-rocm.yaml"


class Marks(schema.Strict, frozen=True):
    """How to recognise another ROCm. The shipped table describes each key."""

    variables: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    visible: tuple[str, ...] = ()


def marks(stack: Path) -> Marks:
    own = stack / _TABLE
    document = Document(own if textfiles.exists(own) else shipped() / _TABLE)
    return schema.convert(document.data, Marks, document.place)


def conda(env: Environment) -> Check:
    if not (active := env.get("CONDA_PREFIX")):
        return Check("conda", "ok", "not active")
    hint = "Builds do not see it. Run `conda deactivate` before you use the SDK."
    return Check("conda", "warning", f"conda is active: {active}", hint)


def pyenv(env: Environment) -> Check:
    shims = os.path.join(env.get("PYENV_ROOT") or f"{env.get('HOME')}/.pyenv", "shims")
    if os.path.normpath(shims) not in map(os.path.normpath, env.get("PATH", "").split(":")):
        return Check("pyenv", "ok", "not active")
    hint = "Builds do not see it. Source env_rocm.sh after pyenv's set-up, to get the SDK's Python."
    return Check("pyenv", "warning", f"pyenv is active: {shims}", hint)


def _is_foreign(path: str, generations: Path) -> bool:
    return not is_inside(os.path.realpath(path), str(generations))


def activated_rocm(known: Marks, env: Environment, generations: Path) -> Iterator[Check]:
    if found := [
        f"{name}={env[name]}"
        for name in known.variables
        if env.get(name) and _is_foreign(env[name], generations)
    ]:
        hint = "Builds do not see it. Unset that before you use the SDK."
        yield Check(
            "rocm-variables", "warning", f"another ROCm is active: {summarise(found)}", hint
        )


def installed_rocm(known: Marks, generations: Path) -> Check:
    def present(patterns: tuple[str, ...]) -> list[str]:
        paths = (path for pattern in patterns for path in sorted(glob.glob(pattern)))
        return [path for path in paths if os.path.exists(path) and _is_foreign(path, generations)]

    visible, apart = present(known.visible), present(known.folders)
    if not (visible or apart):
        return Check("other-rocm", "ok", "none found")
    hint = (
        "A build may take these where a recipe lacks a dependency; `babs audit` finds such links."
        if visible
        else "Builds do not see it. Keep it out of PATH and LD_LIBRARY_PATH when you use the SDK."
    )
    detail = f"another ROCm is installed: {summarise([*visible, *apart])}"
    return Check("other-rocm", "warning", detail, hint)
