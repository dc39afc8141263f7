"""The commands as they behave in a rocm_sdk_builder checkout."""

import shutil
import sys
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from stackbuild.cli import arguments, choosing, demo, importing, sdk, sdkbuilder_patches
from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.cli.sdkbuilder_options import IMPORT_HINT, Targets, open_checkout
from stackbuild.display.columns import columns
from stackbuild.errors import InputError
from stackbuild.sdkbuilder.checkout import Checkout
from stackbuild.sdkbuilder.recipe import PHASES, Recipe
from stackbuild.sdkbuilder.stamps import Stamps
from stackbuild.sdkbuilder.steps import Steps, operations
from stackbuild.units import some

HELP = """Builds this rocm_sdk_builder checkout in place, from its .binfo and .blist files.

Flags are short forms of commands, and run from left to right:

\b
  -c  configure   -co checkout          -b   build     -rs  reset
  -i  init        -ap apply             -rb  rebuild   -rsb reset, build
  -f  fetch       -ca checkout, apply   -up  update    --clean

\b
Examples:
  babs plan                              see what would be built, and why
  babs -b                                build the core list
  babs -b binfo/extra/ai_tools.blist     build a list of extras
  babs import . --output ../stack        turn the checkout into a native stack
"""

app = typer.Typer()
app.add_typer(importing.app)
app.add_typer(demo.app)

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
_RETIRED = {
    ("-cp", "--create_patches"): "`babs patches save NAME` writes commits back as patches.",
    ("-fs", "--fetch_submod"): "`babs -f` fetches submodules too.",
    ("-g", "--generate_repo_list"): "`babs list --json` gives each repository and revision.",
    ("-s", "--sync"): "`babs -f -ca` fetches, checks out and patches.",
}
_NATIVE_COMMANDS = (
    *("export", "gc", "generations", "gpus", "graph", "install", "keygen"),
    *("lock", "nightly", "report", "rollback", "shell", "test"),
    *("bug-report", "doctor"),
)


def normalise(words: Sequence[str]) -> list[str]:
    """That tool's retired flags become a command, and `-c` comes first from any position."""
    for flags in _RETIRED:
        if set(flags) & set(words):
            return [flags[1].lstrip("-")]
    return arguments.normalise(sorted(words, key=lambda word: word not in ("-c", "--configure")))


def _refuse(name: str, code: str, cause: str, hint: str) -> None:
    anything = {"allow_extra_args": True, "ignore_unknown_options": True}

    @app.command(name, hidden=True, context_settings=anything)
    def command() -> None:
        raise InputError(code, cause, hint=hint)


for (_short, _long), _hint in _RETIRED.items():
    _refuse(_long.lstrip("-"), "retired", f"{_short} ({_long}) is retired", _hint)
for _name in _NATIVE_COMMANDS:
    _refuse(
        _name,
        "native-only",
        f"`{_name}` does not apply to a rocm_sdk_builder checkout",
        IMPORT_HINT,
    )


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
            try:
                succeeded = steps.run(names)
            finally:
                run.document["packages"] = steps.report
    if not succeeded:
        raise typer.Exit(1)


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
    for on_packages, group in groupby(steps.split(","), _SUMMARIES.__contains__):
        if on_packages:
            _run_steps(invocation(context), list(group), words, yes=yes)
            continue
        for name in group:
            if name == "configure":
                configure(context)
            else:
                update(context, branch)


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
            run.show({"commits": commits, "changed": names}, "\n".join(lines))
            steps = Steps(after, changed)
            succeeded = not changed or steps.run(["apply", "clean"])
            run.document["packages"] = steps.report
    if not succeeded:
        raise typer.Exit(1)


def _facts(checkout: Checkout, recipe: Recipe) -> dict[str, object]:
    origin = checkout.catalog.origin(recipe)
    return {
        "name": recipe.name,
        "recipe": recipe.path,
        "core": recipe in checkout.catalog.core,
        "gpus": checkout.choices.gpus if recipe.reads_gpus else (),
        "depends": (),
        "git": origin.url,
        "rev": origin.rev,
        "source_dir": recipe.source,
        "patches": len(origin.series),
    }


def _show(run: Invocation, checkout: Checkout, packages: dict[str, object], table: str) -> None:
    catalog, gpus = checkout.catalog, checkout.choices.gpus
    heading = f"Release {catalog.release}; GPUs: {', '.join(gpus) or 'none chosen'}"
    document = {"release": catalog.release, "gpus": gpus, "prefix": catalog.prefix}
    run.show(document | {"packages": packages}, f"{heading}; prefix {catalog.prefix}\n\n{table}")


@app.command("list")
def list_packages(
    context: typer.Context,
    targets: Targets = None,
    everything: Annotated[bool, typer.Option("--all", help="With the extra recipes.")] = False,
) -> None:
    """List the recipes, in the order in which they are built."""
    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets, everything=everything)
    catalog = checkout.catalog
    rows = [
        (one.package, one.name, (origin := catalog.origin(one)).rev or "-", str(len(origin.series)))
        for one in checkout.selection
    ]
    packages: dict[str, object] = {one.package: _facts(checkout, one) for one in checkout.selection}
    _show(run, checkout, packages, columns(("package", "name", "revision", "patches"), rows))
    if everything and catalog.evaluation.broken:
        raise next(iter(catalog.evaluation.broken.values()))


@app.command("plan")
def plan_command(context: typer.Context, targets: Targets = None) -> None:
    """Show what a build would do, and why."""
    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets)
    checkout.require_gpus()
    rows, packages = [], dict[str, object]()
    for recipe in checkout.selection:
        work = checkout.assess(recipe, checkout.key(recipe))
        action = "build" if work.phases else "none"
        rows.append((recipe.package, action, work.reason))
        row = {"action": action, "reason": work.reason, "phases": [one.name for one in work.phases]}
        packages[recipe.package] = _facts(checkout, recipe) | row
    _show(run, checkout, packages, columns(("package", "action", "reason"), rows))


@app.command()
def why(context: typer.Context, package: str) -> None:
    """Say why a package would be built."""
    plan_command(context, [package])


@app.command()
def status(context: typer.Context, targets: Targets = None) -> None:
    """Show the state of each source and build."""
    run = invocation(context)
    checkout = open_checkout(run, run.project(), targets)
    rows, packages = [], dict[str, object]()
    for recipe in checkout.selection:
        origin, missing = checkout.catalog.origin(recipe), Stamps(recipe).missing()
        if missing:
            state = "not installed" if missing == PHASES else f"stopped before {missing[0].name}"
        else:
            work = Stamps(recipe).assess(
                checkout.built_from(recipe), checkout.key(recipe), repeat=False
            )
            state = "stale" if work.phases else "up to date"
        source, edits = checkout.sources.condition(origin), sorted(checkout.sources.edits(origin))
        edits = edits if source != "no repository" else []
        rows.append((recipe.package, state, source, some(edits)))
        packages[recipe.package] = {"sdk": state, "source": source, "edits": edits}
    _show(run, checkout, packages, columns(("package", "SDK", "source", "edits"), rows))


@app.command()
def log(
    context: typer.Context,
    package: str,
    path: Annotated[bool, typer.Option("--path", help="Print only where the log is.")] = False,
) -> None:
    """Print the log of a package's last build."""
    run = invocation(context)
    first, *others = open_checkout(run, run.project(), [package]).selection
    if others:
        hint = f"Name one of {some([one.package for one in (first, *others)], 10)}."
        raise InputError("unknown-package", f"{package} stands for several recipes", hint=hint)
    if not (file := Stamps(first).log).exists():
        hint = f"Run `babs -rb {first.package}`."
        raise InputError("no-log", f"{first.package} has no build log", hint=hint)
    run.show({"package": first.package, "log": file}, str(file) if path else "")
    if not (path or run.json):
        with file.open("rb") as stream:
            shutil.copyfileobj(stream, sys.stdout.buffer)


@app.command()
def audit(
    context: typer.Context,
    path: Annotated[
        Path | None, typer.Argument(help="A file or folder; by default, the prefix.")
    ] = None,
) -> None:
    """List the GPUs that binaries really hold code for."""
    run = invocation(context)
    if path is None and not (path := open_checkout(run, run.project(), ()).catalog.prefix).is_dir():
        raise InputError("no-sdk", "no SDK is installed", place=path, hint="Run `babs -b` first.")
    sdk.audit(context, path)


app.add_typer(sdkbuilder_patches.app, name="patches")
