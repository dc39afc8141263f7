"""The commands that describe a rocm_sdk_builder checkout without changing it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from stackbuild.cli import sdk
from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.cli.sdkbuilder_options import Targets, open_checkout
from stackbuild.display.columns import columns
from stackbuild.errors import InputError
from stackbuild.sdkbuilder import overview
from stackbuild.sdkbuilder.checkout import Checkout
from stackbuild.sdkbuilder.stamps import Stamps
from stackbuild.units import some

app = typer.Typer()


def _show(run: Invocation, checkout: Checkout, packages: Mapping[str, object], table: str) -> None:
    catalog, gpus = checkout.catalog, checkout.choices.gpus
    heading = f"Release {catalog.release}; GPUs: {', '.join(gpus) or 'none chosen'}"
    document = {"release": catalog.release, "gpus": gpus, "prefix": catalog.prefix}
    run.show(document | {"packages": packages}, f"{heading}; prefix {catalog.prefix}\n\n{table}")


@app.command("list")
def list_packages(
    context: typer.Context,
    targets: Targets = None,
    everything: Annotated[bool, typer.Option("--all", help="With the extra recipes.")] = False,
) -> None:
    """List the recipes, in the order in which they are built."""
    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets, everything=everything)
    packages = {one.package: overview.facts(checkout, one) for one in checkout.selection}
    rows = [(name, one.name, one.rev or "-", str(one.patches)) for name, one in packages.items()]
    _show(run, checkout, packages, columns(("package", "name", "revision", "patches"), rows))
    if everything and (broken := checkout.catalog.evaluation.broken):
        raise next(iter(broken.values()))


@app.command("plan")
def plan_command(context: typer.Context, targets: Targets = None) -> None:
    """Show what a build would do, and why."""
    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets)
    checkout.require_gpus()
    packages = {one.package: overview.forecast(checkout, one) for one in checkout.selection}
    rows = [(name, one.action, one.reason) for name, one in packages.items()]
    _show(run, checkout, packages, columns(("package", "action", "reason"), rows))


@app.command()
def why(context: typer.Context, package: str) -> None:
    """Say why a package would be built."""
    plan_command(context, [package])


@app.command()
def status(context: typer.Context, targets: Targets = None) -> None:
    """Show the state of each source and build."""
    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets)
    packages = {one.package: overview.condition(checkout, one) for one in checkout.selection}
    rows = [(name, one.sdk, one.source, some(one.edits)) for name, one in packages.items()]
    _show(run, checkout, packages, columns(("package", "SDK", "source", "edits"), rows))


@app.command()
def log(
    context: typer.Context,
    package: str,
    path: Annotated[bool, typer.Option("--path", help="Print only where the log is.")] = False,
) -> None:
    """Print the log of a package's last build."""
    run = invocation(context)
    first, *others = open_checkout(run, run.project(), [package]).selection
    if others:
        hint = f"Name one of {some([one.package for one in (first, *others)], 10)}."
        raise InputError("unknown-package", f"{package} stands for several recipes", hint=hint)
    run.show_log(first.package, Stamps(first).log, path_only=path)


@app.command()
def audit(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A file or folder; by default, the prefix.")
    ] = None,
) -> None:
    """List the GPUs that binaries really hold code for."""
    run = invocation(context)
    if path is None and not (path := open_checkout(run, run.project(), ()).catalog.prefix).is_dir():
        raise InputError("no-sdk", "no SDK is installed", place=path, hint="Run `babs -b` first.")
    sdk.audit(context, path)
