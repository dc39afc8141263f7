"""`babs nightly` and `babs report`. Their modules are imported late, for speed."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from stackbuild.cli.invocation import invocation
from stackbuild.cli.targets import Targets
from stackbuild.errors import InputError, unwritable
from stackbuild.runs.steps import Request
from stackbuild.system import files, records

if TYPE_CHECKING:
    from stackbuild.nightly.result import Night

app = typer.Typer()


@app.command()
def nightly(
    context: typer.Context,
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where the reports go.")],
    targets: Targets = None,
    gpu_set: Annotated[
        list[str] | None,
        typer.Option(metavar="[NAME=]LIST", help="GPUs to build an SDK for. May be repeated."),
    ] = None,
    previous: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The result.json to compare with; by default, DIR's."),
    ] = None,
    verify_clean: Annotated[
        bool, typer.Option("--verify-clean", help="Build again from nothing, and compare.")
    ] = False,
) -> None:
    """Fetch, check the patches, build, audit and test, and write reports."""
    from stackbuild.nightly import gpusets
    from stackbuild.nightly.output import reporting
    from stackbuild.nightly.run import NightlyRun

    run = invocation(context)
    request = Request(targets or [], run.no_deps, run.dependents)

    def show(night: "Night") -> None:
        failures = [(one.title, one.detail.partition("\n")[0]) for one in night.failures]
        lines = [f"failed: {title}: {headline}" for title, headline in failures]
        lines.append(f"The nightly run {night.status}. See {output / 'report.html'}")
        run.show(msgspec.to_builtins(night), "\n".join(lines))

    with reporting(output, previous, show) as findings, run.working() as project:
        for warning in findings.warnings:
            project.events.warn(warning)
        project.events.subscribe(findings)
        if gpu_set and run.flags.get("gpus"):
            hint = "Give those GPUs as one more --gpu-set."
            raise InputError("gpu-set", "--gpus and --gpu-set exclude each other", hint=hint)
        findings.release = project.catalog.release.name
        sets = gpusets.prepare(project, run.flags, gpu_set or [], request)
        NightlyRun(project, sets, request, findings).run(verify_clean=verify_clean)
    if run.document["status"] != "passed":
        raise typer.Exit(1)


@app.command()
def report(
    context: typer.Context,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="By default, report.html in the workspace."),
    ] = None,
) -> None:
    """Write the last build as one HTML page: timeline, reasons, GPU code and errors."""
    from stackbuild.report import page
    from stackbuild.report.timeline import Timeline, last_run

    run = invocation(context)
    workspace = run.project().workspace
    if not (timeline := records.load(last_run(workspace), Timeline)):
        hint = "Run `babs -b` first. A run with nothing to build is not recorded."
        raise InputError("no-run", "no build is on record", place=workspace.root, hint=hint)
    path = output or workspace.root
    path = path / "report.html" if path.is_dir() else path
    try:
        files.write(path, page.render(timeline).encode())
    except OSError as error:
        raise unwritable("output", path, error, "Choose another --output.") from error
    run.show({"file": path}, f"Wrote {path}")
