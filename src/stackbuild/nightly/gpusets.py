"""The GPU sets of a nightly run, each with a project and a plan of its own."""

import re
from collections.abc import Sequence

from msgspec import Struct

from stackbuild.engine.project import Project, require_gpus
from stackbuild.errors import InputError
from stackbuild.plan.package import Plan
from stackbuild.runs.steps import Request
from stackbuild.stack.document import Data

_OPTION = "--gpu-set"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)


class GpuSet(Struct, frozen=True):
    name: str
    flags: Data
    project: Project
    plan: Plan


def prepare(base: Project, flags: Data, texts: Sequence[str], request: Request) -> list[GpuSet]:
    """`texts` are `[NAME=]LIST`. With none, there is one set: the workspace's GPUs and prefix."""
    choices: dict[str, Data] = {}
    for text in texts:
        name, gpus = _parse(base, text)
        if name in choices:
            raise InputError("gpu-set", f"{name} is given twice", place=_OPTION)
        # In one prefix, a package that failed would be left over from the set before.
        choices[name] = {"gpus": " ".join(gpus), "prefix": f"{base.generations.prefix}-{name}"}
    sets = []
    for name, choice in (choices or {"default": {}}).items():
        own = flags | choice | {"keep_going": "true"}
        project = Project(base.workspace.root, own, base.events)
        plan = project.plan(request.targets, dependents=request.dependents)
        require_gpus(plan)
        project.generations.check_prefix()
        sets.append(GpuSet(name, own, project, plan))
    return sets


def _parse(base: Project, text: str) -> tuple[str, tuple[str, ...]]:
    name, named, listed = text.rpartition("=")
    hint = f"For example: {_OPTION} gfx90a {_OPTION} rdna=gfx1030,gfx1100."
    if not (gpus := base.stack.gpus.parse(listed, _OPTION)):
        raise InputError("gpu-set", f"{text!r} lists no GPU", place=_OPTION, hint=hint)
    name = name if named else "-".join(gpus)
    if not _NAME.fullmatch(name):
        cause = f"{text!r} needs a name of up to 100 letters, digits, dots and dashes"
        raise InputError("gpu-set", cause, place=_OPTION, hint=hint)
    return name, gpus
