"""The commands about the installed SDK."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from stackbuild.cli.invocation import invocation
from stackbuild.cli.targets import Targets
from stackbuild.display.columns import columns
from stackbuild.engine import housekeeping
from stackbuild.units import format_size, some

app = typer.Typer()


@app.command()
def audit(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A file or folder; by default, the SDK.")
    ] = None,
) -> None:
    """List the GPUs that binaries really hold code for."""
    from stackbuild.audit import coverage, report
    from stackbuild.engine import proof

    run = invocation(context)
    lost: dict[str, list[str]] = {}
    unusable: list[str] = []
    if path:
        found = report.audit_path(path)
    else:
        project = run.project()
        generation = project.installed()
        found = report.audit_path(
            project.generations.path(generation.number), project.sandbox_of(generation)
        )
        lost = proof.lost_code(project, generation, found.files)
        chosen = [generation.contents.runs_as.get(gpu, gpu) for gpu in generation.contents.gpus]
        unusable = coverage.without_chosen(found.files, chosen)
    lines = [f"{name}: {' '.join(gpus) or 'no GPU code'}" for name, gpus in found.targets.items()]
    lines = lines or ["No GPU code."]
    lines += [f"no code for a chosen GPU: {some(unusable, 10)}"] if unusable else []
    for heading, problems in (
        ("unresolved", found.unresolved),
        ("uses a ROCm outside", found.foreign),
        ("names a ROCm outside", found.mentions),
        ("lost code since its build", lost),
    ):
        lines += [f"{heading}: {name}: {some(items)}" for name, items in problems.items()]
    lines += [f"damaged: {name}: {damage}" for name, damage in found.damaged.items()]
    extra = {"lost": lost, "without_chosen": unusable}
    run.show(msgspec.structs.asdict(found) | extra, "\n".join(lines))
    if found.damaged or lost:
        raise typer.Exit(1)


@app.command()
def test(context: typer.Context, targets: Targets = None) -> None:
    """Run the smoke tests of installed packages."""
    from stackbuild.engine import proof

    run = invocation(context)
    project = run.project()
    trials = []
    for trial in proof.smoke_tests(project, targets or []):
        trials.append(trial)
        details = [trial.reason, f"see {trial.log}" if trial.status == "failed" else ""]
        why = f" ({'; '.join(filter(None, details))})" if trial.reason else ""
        lines = [f"{trial.package}: {trial.name}: {trial.status}{why}"]
        lines += [*trial.excerpt.splitlines(), *trial.hint.splitlines()]
        run.show({}, "\n    ".join(lines))
    counts = Counter(trial.status for trial in trials)
    summary = ", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "not run"))
    run.show({"tests": trials}, f"Smoke tests: {summary}")
    if counts["failed"]:
        raise typer.Exit(1)


@app.command()
def generations(context: typer.Context) -> None:
    """List the generations of the SDK."""
    run = invocation(context)
    known = run.project().generations
    current = known.current()
    listed = [
        {
            "number": one.number,
            "current": one == current,
            "created": time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(one.created)),
            "release": one.contents.release,
            "gpus": one.contents.gpus,
            "packages": list(one.contents.packages),
            "path": known.path(one.number),
        }
        for one in known.all()
    ]
    rows = [
        (
            f"{one.number}{' (current)' if one == current else ''}",
            str(row["created"]),
            one.contents.release,
            " ".join(one.contents.gpus) or "-",
            str(len(one.contents.packages)),
        )
        for one, row in zip(known.all(), listed, strict=False)
    ]
    table = columns(("generation", "created", "release", "GPUs", "packages"), rows)
    run.show({"generations": listed}, table if rows else "No SDK has been built yet.")


@app.command()
def rollback(
    context: typer.Context,
    number: Annotated[int | None, typer.Argument(help="By default, the one before.")] = None,
) -> None:
    """Switch the SDK to another generation."""
    run = invocation(context)
    project = run.project()
    with project.workspace.lock():
        number = housekeeping.roll_back(project, number)
    run.show({"generation": number}, f"{project.generations.prefix} is now generation {number}.")


@app.command()
def gc(
    context: typer.Context,
    keep: Annotated[int, typer.Option(min=0, help="Older generations to keep.")] = 0,
    bases: Annotated[
        bool, typer.Option("--bases", help="Delete every base that no other workspace uses.")
    ] = False,
) -> None:
    """Delete old generations, what only they need in the store, and outdated bases."""
    run = invocation(context)
    project = run.project()
    with project.workspace.lock():
        done = housekeeping.collect(project, keep, bases=bases)
    lines = [
        f"Deleted {len(done.deleted)} generations, and {format_size(done.freed)} in the store."
    ]
    lines += [f"Generation {number} is in use, and was kept." for number in done.in_use]
    lines += [f"Deleted the base {name}." for name in done.bases]
    run.show(msgspec.structs.asdict(done), "\n".join(lines))
