"""The commands about GPUs: choosing them, and seeing which package supports which."""

import sys
from pathlib import Path

import typer

from stackbuild.cli.commands import Targets, in_place
from stackbuild.cli.display.plain import columns
from stackbuild.cli.invocation import invocation
from stackbuild.cli.services import Services
from stackbuild.core.plan.package import Plan
from stackbuild.core.system import machine
from stackbuild.errors import InputError

app = typer.Typer()

_MARKS = {"yes": "y", "stand-in": "s", "skip": "-", "fail": "x"}
_LEGEND = "y built for it; s built for a stand-in, without code for it; - skipped; x refused"


def ask(services: Services) -> tuple[str, ...]:
    table = services.stack.gpus
    found = table.preselect(machine.gpu_versions(Path(services.settings.kfd)))
    try:
        before = services.configuration.gpus(table)
    except InputError as error:
        services.events.warn(str(error))
        before = ()
    example = f"--gpus {','.join(found)}, which this machine has" if found else "--gpus gfx1100"
    hint = f"Name them, as in {example}."
    try:
        from stackbuild.cli.display import menu
    except ImportError as error:
        raise InputError("no-gpus", "the GPU menu needs Python's curses", hint=hint) from error
    if not menu.can_be_drawn():
        raise InputError("no-gpus", "the GPU menu needs a terminal with a cursor", hint=hint)
    if (chosen := menu.choose(table.gpus, before or found, found)) is None:
        raise InputError("no-gpus", "no GPU was chosen, and nothing was saved", hint=hint)
    return table.ordered(chosen)


@app.command()
def configure(context: typer.Context) -> None:
    """Choose the GPUs, and save them with the release, prefix and --use (-c)."""
    run = invocation(context)
    if run.in_checkout:
        in_place.configure(run, ask)
        return
    services = run.services()
    other_choices = any(run.flags[key] for key in ("release", "prefix", "use", "vars", "stack"))
    keeps_gpus = other_choices and not sys.stdin.isatty()
    gpus = services.planning.gpus if services.settings.gpus or keeps_gpus else ask(services)
    plan = services.planning.plan([], gpus=gpus)
    with services.workspace.lock():
        services.configuration.save(plan.release.name, gpus, replace=True)
    for key in services.configuration.overruled():
        services.events.warn(f"`{key}` in {services.workspace.settings} overrules what was saved")
    lines = [f"Saved: release {plan.release.name}, GPUs {', '.join(gpus) or 'none'}."]
    lines += [f"{gpu} is built as {other}." for gpu, other in plan.runs_as.items()]
    run.show({"release": plan.release.name, "gpus": gpus}, "\n".join(lines))


def _support(plan: Plan, name: str) -> str:
    gpu_decision = plan.packages[name].gpu_decision
    if gpu_decision.skipped:
        return "fail" if gpu_decision.refused else "skip"
    return "stand-in" if gpu_decision.stand_in else "yes"


@app.command()
def gpus(context: typer.Context, targets: Targets = None) -> None:
    """Print what happens to each package for each GPU, chosen alone."""
    run = invocation(context)
    services = run.services()
    table = services.stack.gpus.gpus
    names = list(services.planning.plan(targets or [], gpus=()).packages)
    plans = {
        gpu: services.planning.plan(names, gpus=(gpu,))
        for gpu in (services.planning.gpus if run.flags["gpus"] else table)
    }
    support = {name: {gpu: _support(plan, name) for gpu, plan in plans.items()} for name in names}
    runs_as = {gpu: plan.runs_as[gpu] for gpu, plan in plans.items() if plan.runs_as}
    native = [gpu for gpu in plans if gpu not in runs_as or runs_as[gpu] not in plans]
    first = next(iter(plans.values()))
    rows = [
        (name, *(_MARKS[support[name][gpu]] for gpu in native))
        for name in names
        if first.packages[name].needs_gpus or set(support[name].values()) != {"yes"}
    ]
    lines = [columns(("gfx", *(gpu.removeprefix("gfx") for gpu in native)), rows), "", _LEGEND]
    for other in dict.fromkeys(runs_as.values()):
        cards = [gpu for gpu in runs_as if runs_as[gpu] == other]
        lines.append(f"Run as {other}: {', '.join(cards)}")
    run.show({"packages": support, "runs_as": runs_as}, "\n".join(lines))
