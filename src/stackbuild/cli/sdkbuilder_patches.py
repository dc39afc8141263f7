"""`babs patches` in a rocm_sdk_builder checkout. Its modules are imported late, for speed."""

from functools import partial
from typing import Annotated

import typer

from stackbuild.cli import patches
from stackbuild.cli.invocation import invocation
from stackbuild.cli.patches import Abort, Form, Format, New, Old, Resume, Skip, Strict
from stackbuild.cli.sdkbuilder_options import Targets, open_checkout
from stackbuild.sdkbuilder.checkout import Checkout
from stackbuild.units import some

app = typer.Typer(help=patches.app.info.help, no_args_is_help=True)


@app.command()
def check(
    context: typer.Context, old: Old, new: New, strict: Strict = False, form: Form = Format.TEXT
) -> None:
    """Say what became of each patch of OLD in NEW, and fail if one is lost.

    OLD and NEW are folders in patches/, or others that hold PROJECT/*.patch. If NEW is the
    checkout's release, the clones tell which patches are upstream.
    """
    from stackbuild.sdkbuilder import patching

    run = invocation(context)
    project = run.project()
    find = partial(patches.find_release, project)
    compare = partial(patching.check, Checkout(project), old, new, find)
    patches.run_check(run, compare, form, strict=strict)


@app.command()
def verify(context: typer.Context, targets: Targets = None) -> None:
    """Try each series on its pin, without building or touching a work tree."""
    from stackbuild.sdkbuilder import patching

    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets, everything=True)
    with checkout.lock():
        findings = patching.verify(checkout)
    patches.show_rows(run, findings)
    if any(finding.status not in ("clean", "no-package") for finding in findings):
        raise typer.Exit(1)


@app.command()
def save(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A package, or its .binfo file.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace patch files that the clone never held.")
    ] = False,
) -> None:
    """Write the commits in a package's clone back as its series."""
    from stackbuild.sdkbuilder import patching

    run = invocation(context)
    checkout = open_checkout(run, run.project(), [name])
    with checkout.lock():
        saved, left_out = patching.save(checkout, force=force)
    if left_out:
        checkout.events.warn(f"uncommitted or in a submodule, and not saved: {some(left_out, 10)}")
    run.document["uncommitted"] = left_out
    patches.show_rows(run, saved)


@app.command()
def port(
    context: typer.Context,
    old: Old = "",
    new: New = "",
    resume: Resume = False,
    skip: Skip = "",
    abort: Abort = False,
) -> None:
    """Carry the series in patches/OLD to the recipes' pins by three-way merge.

    NEW is the checkout's release.
    """
    from stackbuild.sdkbuilder import patching

    run = invocation(context)
    checkout = open_checkout(run, run.project(), (), everything=True)
    plan = partial(
        patching.port_plan, checkout, find=partial(patches.find_release, checkout.project)
    )
    patches.run_port(run, checkout.lock(), plan, (old, new), resume=resume, skip=skip, abort=abort)
