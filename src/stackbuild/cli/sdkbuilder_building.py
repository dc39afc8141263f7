"""The commands that fetch, patch and build in a rocm_sdk_builder checkout."""

import sys
from typing import Annotated

import typer

from stackbuild.cli import arguments, choosing
from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.cli.sdkbuilder_options import Targets, open_checkout
from stackbuild.errors import InputError
from stackbuild.sdkbuilder.steps import Steps, operations

app = typer.Typer()

Yes = Annotated[bool, typer.Option("-y", "--yes", help="Delete all build folders without asking.")]

_SUMMARIES = {
    "init": "Fetch, check out and patch the sources (-i).",
    "fetch": "Fetch branches and tags, and create missing repositories (-f).",
    "checkout": "Save local work, and go to the pin without patches (-co).",
    "apply": "Apply the patches that are missing, keeping local edits (-ap).",
    "build": "Run the phases that are unstamped or out of date (-b).",
    "rebuild": "Clean, then build (-rb).",
    "reset": "Clean, check out and apply (-rs).",
    "clean": "Delete build folders (--clean).",
}


def _confirm_cleaning() -> None:
    print(
        "Delete the build folders of all core recipes? [y/N] ", end="", file=sys.stderr, flush=True
    )
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        print(file=sys.stderr)
        raise InputError("declined", "nothing was deleted", hint="Name a target, or add --yes.")


def _run_steps(run: Invocation, names: list[str], targets: list[str] | None, *, yes: bool) -> None:
    with run.working() as project:
        checkout = open_checkout(run, project, targets)
        steps = Steps(checkout, checkout.selection)
        with checkout.lock():
            if "clean" in operations(names) and not (targets or yes):
                _confirm_cleaning()
            run.perform(steps, names)


def _register(name: str) -> None:
    @app.command(name, help=_SUMMARIES[name])
    def command(context: typer.Context, targets: Targets = None, yes: Yes = False) -> None:
        _run_steps(invocation(context), [name], targets, yes=yes)


for _name in _SUMMARIES:
    _register(_name)


@app.command(arguments.STEPS_COMMAND, hidden=True)
def several(context: typer.Context, steps: str, targets: Targets = None, yes: Yes = False) -> None:
    """What a line of flags becomes. After `-up`, a first word that is no recipe is a branch."""
    words, branch = list(targets or ()), ""
    if "update" in steps.split(",") and words and not words[0].endswith((".binfo", ".blist")):
        branch = words.pop(0)
    arguments.run_in_order(
        steps,
        lambda names: _run_steps(invocation(context), names, words, yes=yes),
        {"configure": lambda: configure(context), "update": lambda: update(context, branch)},
    )


@app.command()
def configure(context: typer.Context) -> None:
    """Choose the GPUs, and save them in build_cfg.user (-c)."""
    run = invocation(context)
    project = run.project()
    checkout = open_checkout(run, project, (), everything=True)
    named = project.settings.gpus or (run.flags["prefix"] and not sys.stdin.isatty())
    gpus = checkout.choices.gpus if named else choosing.ask(project)
    with checkout.lock():
        checkout.adopt()
        project.configuration.save(checkout.catalog.release, gpus, replace=True)
    run.show({"gpus": gpus}, f"Saved: GPUs {', '.join(gpus) or 'none'}.")


@app.command()
def update(
    context: typer.Context,
    branch: Annotated[str, typer.Argument(help="Switch to this branch first.")] = "",
) -> None:
    """Fast-forward the checkout, and clean and patch the recipes that changed (-up)."""
    from stackbuild.sdkbuilder.update import pull

    run = invocation(context)
    with run.working() as project:
        before = open_checkout(run, project, (), everything=True)
        with before.lock():
            commits, after, changed = pull(before, branch)
            names = [recipe.package for recipe in changed]
            lines = [f"Updated {after.root}:", *(f"  {commit}" for commit in commits)]
            lines = lines if commits else ["The checkout is up to date."]
            lines += [f"To be built again: {', '.join(names)}"] if names else []
            run.show({"commits": commits, "changed": names, "packages": {}}, "\n".join(lines))
            if changed:
                run.perform(Steps(after, changed), ["apply", "clean"])
