"""The command that checks the host."""

from collections import Counter
from functools import partial

import typer

from stackbuild.audit.tree import shown
from stackbuild.cli.commands import Targets
from stackbuild.cli.invocation import invocation
from stackbuild.display.columns import columns
from stackbuild.doctor.check import Check
from stackbuild.units import counted

app = typer.Typer()


def _row(check: Check) -> dict[str, object]:
    """Paths and variables may hold any bytes, and JSON may not."""
    texts = {key: shown(getattr(check, key)) for key in ("name", "status", "detail", "hint")}
    return {**texts, "packages": check.packages}


@app.command()
def doctor(context: typer.Context, targets: Targets = None) -> None:
    """Check that this machine can build the plan and use the SDK."""
    run = invocation(context)
    services = run.services()
    make_plan = partial(services.planning.plan, targets or [], dependents=run.dependents)
    report = services.doctor.examine(make_plan, services.resolver)
    checks = report.checks
    rows: list[tuple[str, str, str]] = []
    for check in sorted(checks, key=lambda one: ("ok", "warning", "failed").index(one.status)):
        rows.append((check.status, check.name, check.detail))
        rows += [("", "", check.hint)] if check.hint else []
    counts = Counter(check.status for check in checks)
    total = (
        f"{counts['ok']} ok, {counted(counts['warning'], 'warning')}, {counts['failed']} failed."
    )
    lines = [columns(("status", "check", "detail"), rows), "", total]
    document = {
        "release": services.catalog.release.name,
        "distribution": report.distribution,
        "checks": list(map(_row, checks)),
        "install": report.install,
    }
    run.show(document, "\n".join([*lines, report.advice]).rstrip())
    if counts["failed"]:
        raise typer.Exit(1)
