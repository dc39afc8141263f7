"""The command that packs a bug report."""

import time
from pathlib import Path
from typing import Annotated

import typer

from stackbuild.cli.invocation import invocation

app = typer.Typer()


@app.command("bug-report")
def bug_report(
    context: typer.Context,
    targets: Annotated[
        list[str] | None,
        typer.Argument(help="The packages whose logs to pack. By default, those that failed."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The .tar.gz file to write.")
    ] = None,
) -> None:
    """Pack what a maintainer needs into one archive, without secrets."""
    from stackbuild.bugreport.gathering import gather

    run = invocation(context)
    path = (output or Path(time.strftime("babs-bug-report-%Y%m%d-%H%M%S.tar.gz"))).absolute()
    bundle, names = gather(run.root, run.flags, targets or [])
    sizes = bundle.write(path)
    lines = ["Packed:", *(f"  {name}" for name in sizes)]
    lines += [f"Left out: {what}: {why}" for what, why in bundle.problems.items()]
    lines += [] if names else ["No build has failed. For a package's logs, name it."]
    lines += ["", f"Wrote {path}", "Known kinds of secrets are hidden. Read it before you post it."]
    document = {"file": path, "packages": names, "files": sizes, "problems": bundle.problems}
    run.show(document, "\n".join(lines))
