"""The command that packs a bug report."""

import time
from pathlib import Path
from typing import Annotated

import typer

from stackbuild.bugreport.bundle import Bundle
from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.cli.services import Services
from stackbuild.events import Events
from stackbuild.workspace.layout import Workspace

app = typer.Typer()


def _gather(run: Invocation, targets: list[str]) -> tuple[Bundle, list[str]]:
    """The report, and the packages whose logs it holds: `targets`, or else those that failed."""
    from stackbuild.bugreport import gathering

    bundle, workspace, services = Bundle(), Workspace(run.root.resolve()), None
    bundle.redactor.learn(run.flags)
    outcomes = gathering.add_workspace(bundle, workspace)
    with bundle.attempt("settings"):
        services = Services(run.root, run.flags | {"offline": "true"}, Events())
        gathering.add_settings(bundle, services.settings)
    if targets:
        find = (lambda target: services.stack.targets(target)) if services else None
        names = gathering.named(workspace, targets, find)
    else:
        names = gathering.failed(workspace, outcomes)
    if services:
        _add_plan(bundle, services, names)
    for name in names:
        gathering.add_logs(bundle, workspace, name)
    return bundle, names


def _add_plan(bundle: Bundle, services: Services, names: list[str]) -> None:
    """Add all that needs the stack. Each part is tried even if the others fail."""
    from stackbuild.bugreport import gathering

    with bundle.attempt("toolchain"):
        compilers, python = services.platform.compilers, services.platform.interpreter
        bundle.add("toolchain.json", {**compilers.identity, "python": python})
    with bundle.attempt("stack"):
        gathering.add_stack(bundle, services.stack.root)
    with bundle.attempt("plan"):
        # The release, and the extra packages among the named ones.
        release = services.planning.plan([]).targets
        plan = services.planning.plan([*release, *filter(services.catalog.has, names)])
        bundle.redactor.learn(plan.release.vars)
        with bundle.attempt("doctor"):
            bundle.add(
                "doctor.json", services.doctor.examine(lambda: plan, services.resolver).checks
            )
        decisions, current = services.resolver(plan).predict(), services.generations.current()
        bundle.add("plan.json", gathering.states(plan, decisions, services.trees, current))
    for name in names:
        with bundle.attempt(f"recipe of {name}"):
            gathering.add_recipe(bundle, services.planning, name)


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
    run = invocation(context)
    path = (output or Path(time.strftime("babs-bug-report-%Y%m%d-%H%M%S.tar.gz"))).absolute()
    bundle, names = _gather(run, targets or [])
    sizes = bundle.write(path)
    lines = ["Packed:", *(f"  {name}" for name in sizes)]
    lines += [f"Left out: {what}: {why}" for what, why in bundle.problems.items()]
    lines += [] if names else ["No build has failed. For a package's logs, name it."]
    lines += ["", f"Wrote {path}", "Known kinds of secrets are hidden. Read it before you post it."]
    document = {"file": path, "packages": names, "files": sizes, "problems": bundle.problems}
    run.show(document, "\n".join(lines))
