"""`babs import`. Every start loads this module, so the importer is imported late."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from stackbuild.cli.invocation import invocation
from stackbuild.display.plain import PlainDisplay
from stackbuild.events import Events
from stackbuild.units import some

app = typer.Typer()


@app.command("import")
def import_command(
    context: typer.Context,
    checkout: Annotated[Path, typer.Argument(help="A rocm_sdk_builder checkout.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")
    ],
) -> None:
    """Write a native stack from a rocm_sdk_builder checkout, which stays as it is."""
    from stackbuild.sdkbuilder.importer import Importer
    from stackbuild.sdkbuilder.report import REPORT, summary

    events = Events()
    events.subscribe(PlainDisplay(sys.stderr, sys.stderr))
    output = output.resolve()
    report = Importer(checkout.resolve(), events).run(output)
    lines = [summary(report)]
    lines += [f"Look at: {some(report.to_repair, 10)}"] if report.to_repair else []
    lines += [f"Report: {output / REPORT}", f"Next: babs -C {output} plan"]
    extra = {"output": output, "report": output / REPORT, "repair": report.to_repair}
    invocation(context).show(msgspec.to_builtins(report) | extra, "\n".join(lines))
