"""The commands about the installed SDK."""

import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from stackbuild.cli.commands import Targets, in_place
from stackbuild.cli.display.plain import columns
from stackbuild.cli.invocation import invocation
from stackbuild.core.engine.cleanup import collect, roll_back
from stackbuild.units import format_size, summarise

app = typer.Typer()

_TEST_KEYS = ("status", "reason", "seconds", "log", "excerpt", "signature", "hint")


@app.command()
def audit(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A file or folder; by default, the SDK.")
    ] = None,
) -> None:
    """List the GPUs that binaries really hold code for."""
    from stackbuild.core.binaries import coverage, report

    run = invocation(context)
    lost: dict[str, list[str]] = {}
    unusable: list[str] = []
    if run.in_checkout and not path:
        path = in_place.prefix(run)
    if path:
        found = report.audit_path(path)
    else:
        services = run.services()
        generation = services.generations.installed()
        found, lost = services.auditor().audit(generation)
        chosen = [generation.contents.runs_as.get(gpu, gpu) for gpu in generation.contents.gpus]
        unusable = coverage.without_chosen(found.files, chosen)
    lines = [f"{name}: {' '.join(gpus) or 'no GPU code'}" for name, gpus in found.targets.items()]
    lines = lines or ["No GPU code."]
    lines += [f"no code for a chosen GPU: {summarise(unusable, 10)}"] if unusable else []
    for heading, problems in (
        ("unresolved", found.unresolved),
        ("uses a ROCm outside", found.foreign),
        ("names a ROCm outside", found.mentions),
        ("lost code since its build", lost),
    ):
        lines += [f"{heading}: {name}: {summarise(items)}" for name, items in problems.items()]
    lines += [f"damaged: {name}: {damage}" for name, damage in found.damaged.items()]
    extra = {"lost": lost, "without_chosen": unusable}
    run.show(msgspec.structs.asdict(found) | extra, "\n".join(lines))
    if found.damaged or lost:
        raise typer.Exit(1)


@app.command()
def test(context: typer.Context, targets: Targets = None) -> None:
    """Run the smoke tests of installed packages."""
    run = invocation(context)
    services = run.services()
    rows, counts = [], Counter[str]()
    for package, name, outcome in services.tester().run(targets or []):
        known = msgspec.structs.asdict(outcome)
        rows.append({"package": package, "name": name} | {key: known[key] for key in _TEST_KEYS})
        counts[outcome.status] += 1
        details = [outcome.reason, "" if outcome.ok else f"see {outcome.log}"]
        why = f" ({'; '.join(filter(None, details))})" if outcome.reason else ""
        lines = [f"{package}: {name}: {outcome.status}{why}"]
        lines += [*outcome.excerpt.splitlines(), *outcome.hint.splitlines()]
        run.show({}, "\n    ".join(lines))
    summary = ", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "not run"))
    run.show({"tests": rows}, f"Smoke tests: {summary}")
    if counts["failed"]:
        raise typer.Exit(1)


@app.command()
def generations(context: typer.Context) -> None:
    """List the generations of the SDK."""
    run = invocation(context)
    known = run.services().generations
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
    services = run.services()
    with services.workspace.lock():
        number = roll_back(services.generations, services.store, number)
    run.show({"generation": number}, f"{services.generations.prefix} is now generation {number}.")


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
    services = run.services()
    with services.workspace.lock():
        done = collect(services.workspace, services.generations, services.store, keep, bases=bases)
    lines = [
        f"Deleted {len(done.deleted)} generations, and {format_size(done.freed)} in the store."
    ]
    lines += [f"Generation {number} is in use, and was kept." for number in done.in_use]
    lines += [f"Deleted the base {name}." for name in done.bases]
    run.show(msgspec.structs.asdict(done), "\n".join(lines))
