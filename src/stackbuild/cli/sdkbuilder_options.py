"""What the commands in a rocm_sdk_builder checkout share: targets, and options that they refuse."""

from collections.abc import Sequence
from typing import Annotated

import typer

from stackbuild.cli.invocation import Invocation
from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.sdkbuilder.checkout import Checkout

Targets = Annotated[
    list[str] | None,
    typer.Argument(help="Package names, .binfo or .blist files. By default, the core list."),
]

_NATIVE_OPTIONS = (
    *("release", "use", "vars", "base", "sandbox", "prebuilt", "from_source"),
    *("memory", "cache", "push", "cluster"),
)


def native_only(what: str) -> InputError:
    hint = "`babs import . --output DIR` makes a native stack, where it works."
    cause = f"{what} does not apply to a rocm_sdk_builder checkout"
    return InputError("native-only", cause, hint=hint)


def open_checkout(
    run: Invocation, project: Project, targets: Sequence[str] | None, *, everything: bool = False
) -> Checkout:
    given = [
        name.replace("vars", "var").replace("_", "-") for name in _NATIVE_OPTIONS if run.flags[name]
    ]
    checkout = Checkout(project, targets or (), everything=everything)
    if "release" in given and run.flags["release"] == checkout.catalog.release:
        given.remove("release")
    if refused := given + ["dependents"] * run.dependents:
        raise native_only(f"--{refused[0]}")
    return checkout
