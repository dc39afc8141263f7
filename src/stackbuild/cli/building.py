"""The commands that fetch, patch and build."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from stackbuild.cli import choosing
from stackbuild.cli.arguments import STEPS_COMMAND, run_in_order
from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.cli.targets import Targets
from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.system import foreground
from stackbuild.system.sandbox import Command

if TYPE_CHECKING:
    from stackbuild.builds.builder import Job

app = typer.Typer()

_SUMMARIES = {
    "init": "Fetch, check out and patch the sources (-i).",
    "fetch": "Download all that a build needs, and follow branches (-f).",
    "checkout": "Save local work, and go to the pin without patches (-co).",
    "apply": "Save local work, and go to the pin with its patches (-ap).",
    "build": "Build what changed, and install it (-b).",
    "rebuild": "Build the named packages again from nothing (-rb).",
    "reset": "Clean, check out and apply (-rs).",
    "clean": "Delete build folders (--clean).",
}


def _register(name: str) -> None:
    @app.command(name, help=_SUMMARIES[name])
    def command(context: typer.Context, targets: Targets = None) -> None:
        invocation(context).run_steps([name], targets or [])


for _name in _SUMMARIES:
    _register(_name)


@app.command(STEPS_COMMAND, hidden=True)
def several(context: typer.Context, steps: str, targets: Targets = None) -> None:
    """What a line of flags becomes."""
    run_in_order(
        steps,
        lambda names: invocation(context).run_steps(names, targets or []),
        {
            "configure": lambda: choosing.configure(context),
            "update": lambda: update(context, targets),
        },
    )


@app.command()
def update(context: typer.Context, targets: Targets = None) -> None:
    """Fast-forward the stack's checkout, and show what will rebuild (-up)."""
    from stackbuild.cli import planning
    from stackbuild.engine.update import fast_forward

    run = invocation(context)
    project = run.project()
    with project.workspace.lock():
        commits = fast_forward(project.stack.root)
    lines = [f"Updated {project.stack.root}:", *(f"  {commit}" for commit in commits), ""]
    run.show({"commits": commits}, "\n".join(lines) if commits else "The stack is up to date.\n")
    planning.show_work(run, run.project(), targets or [])


@app.command()
def lock(context: typer.Context, targets: Targets = None) -> None:
    """Record the commit of each tag and branch, and the base's packages, in babs.lock."""
    from stackbuild.engine import locking

    run = invocation(context)
    with run.working() as project, project.workspace.lock():
        commits = locking.lock(project, project.plan(targets or []))
        path = project.trees.origins.lock.path
    lines = [f"{name}: {commit}" for name, commit in commits.items()]
    run.show({"file": path, "commits": commits}, "\n".join([*lines, f"Wrote {path}"]))


def _replay(run: Invocation, project: Project, job: "Job") -> None:
    from stackbuild.builds.tail import following
    from stackbuild.engine.shell import replay

    def show(text: bytes) -> None:
        stream = (sys.stderr if run.json else sys.stdout).buffer
        with suppress(BrokenPipeError):
            stream.write(text)
            stream.flush()

    log = project.workspace.log(job.package.name).with_name("replay.log")
    log.unlink(missing_ok=True)
    with following(log, show):
        replay(project, job, log)
    run.show({"log": log}, f"{job.package.name}: every phase passed. `babs -b` installs it.")


@app.command()
def shell(
    context: typer.Context,
    package: str,
    command: Annotated[str, typer.Option(help="Run this instead of an interactive shell.")] = "",
    replay: Annotated[
        bool, typer.Option("--replay", help="Run the build's phases here, and install nothing.")
    ] = False,
    others: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="NAME", help="Plan this optional dependency too."),
    ] = None,
) -> None:
    """Open a shell in a package's build folder, with its build's environment."""
    from stackbuild.engine.shell import prepare_shell, shell_job

    if replay and command:
        raise InputError("usage", "--replay takes no --command", hint="Give one of the two.")
    run = invocation(context)
    project = run.project()
    with project.workspace.lock():
        job = shell_job(project, package, others or [], no_deps=run.no_deps)
        if replay:
            _replay(run, project, job)
            return
        setup, env = prepare_shell(project, job)
    env |= {name: os.environ[name] for name in ("TERM", "COLORTERM") if name in os.environ}
    env["PS1"] = f"({package}) \\w\\$ "
    os.chdir(setup.folder.build)
    argv = ["bash", "--norc", *(["-c", command] if command else [])]
    if not setup.sandbox.root:
        foreground.replace_process(Command(argv, env))
    argv = foreground.with_default_signals(argv)
    confined = setup.sandbox.confine(argv, setup.folder.build, env, setup.access)
    raise typer.Exit(foreground.wait_for(confined))
