"""The command that checks the host."""

from collections import Counter

import typer

from stackbuild.audit.tree import shown
from stackbuild.cli.invocation import invocation
from stackbuild.cli.targets import Targets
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
    from stackbuild.engine import checkup

    run = invocation(context)
    project = run.project()
    report = checkup.examine(project, targets or [], dependents=run.dependents)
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
        "release": report.release,
        "distribution": report.distribution,
        "checks": list(map(_row, checks)),
        "install": report.install,
    }
    run.show(document, "\n".join([*lines, report.advice]).rstrip())
    if counts["failed"]:
        raise typer.Exit(1)
