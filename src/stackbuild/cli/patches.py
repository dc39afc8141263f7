"""`babs patches`: check, verify, save and port. Their modules are imported late, for speed."""

import gc
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.cli.targets import Targets
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.stack.stack import shipped
from stackbuild.units import some

if TYPE_CHECKING:
    from stackbuild.display.patches import Listed
    from stackbuild.patches.check import Report
    from stackbuild.patches.collection import Collection
    from stackbuild.patches.port.porting import PortPlan

app = typer.Typer(help="Check, verify, save and port patch series.", no_args_is_help=True)

Old = Annotated[str, typer.Argument(help="The earlier release.", show_default=False)]
New = Annotated[str, typer.Argument(help="The later release.", show_default=False)]


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"


Form = Annotated[Format, typer.Option("--format", help="How to print.")]
Strict = Annotated[
    bool, typer.Option("--strict", help="Also fail when a patch survives only in part.")
]
Resume = Annotated[bool, typer.Option("--continue", help="Go on after a conflict.")]
Skip = Annotated[
    str, typer.Option("--skip", metavar="REASON", help="Drop the patch in conflict, and go on.")
]
Abort = Annotated[bool, typer.Option("--abort", help="Give up the unfinished port.")]


def find_release(project: Project, name: str) -> "Collection":
    from stackbuild.patches.collection import find

    root, settings = project.workspace.root, project.settings
    stacks = [Path(settings.stack).resolve()] if settings.stack else [root, shipped()]
    return find(name, stacks, root, {settings.release: settings.vars})


def _releases(run: Invocation, *names: str) -> tuple[Project, list["Collection"]]:
    """The named releases or folders, and a project on the stack of the last one."""
    project = run.project()
    found = [find_release(project, name) for name in names]
    if catalog := found[-1].catalog:
        run.flags["stack"] = str(catalog.stack.root)
        project = run.project()
    return project, found


def show_rows(run: Invocation, rows: Sequence["Listed"], *after: str) -> None:
    from stackbuild.display.patches import as_table

    run.show({"patches": rows}, "\n".join([as_table(rows), *after]))


def run_check(
    run: Invocation, check: Callable[[], "Report"], form: Format, *, strict: bool
) -> None:
    from stackbuild.display import patches as display

    # All that is made here lives to the end, and collecting would take a third of the time.
    gc.disable()
    report = check()
    render = display.as_markdown if form == Format.MARKDOWN else display.as_text
    run.show(msgspec.to_builtins(report), render(report))
    if report.fails(strict=strict):
        raise typer.Exit(1)


@app.command("check")
def check_command(
    context: typer.Context, old: Old, new: New, strict: Strict = False, form: Form = Format.TEXT
) -> None:
    """Say what became of each patch of OLD in NEW, and fail if one is lost.

    OLD and NEW are releases, or folders that hold PROJECT/*.patch.
    """
    from stackbuild.patches.check import check

    run = invocation(context)
    project, (before, after) = _releases(run, old, new)
    origins = project.trees.origins if after.catalog else None
    run_check(run, lambda: check(before, after, origins), form, strict=strict)


@app.command("verify")
def verify_command(context: typer.Context, targets: Targets = None) -> None:
    """Try each series on its pin, without building or touching a work tree."""
    from stackbuild.patches.collection import Collection
    from stackbuild.patches.verify import verify

    run = invocation(context)
    project = run.project()
    names = project.stack.named(targets or ())
    with project.workspace.lock():
        release = Collection.of(project.catalog)
        findings = verify(release, names, project.trees.origins, project.workspace.scratch)
    show_rows(run, findings)
    if any(finding.status != "clean" for finding in findings):
        raise typer.Exit(1)


@app.command("save")
def save_command(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A package, or a folder in src_projects.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace patch files that the work tree never held.")
    ] = False,
) -> None:
    """Write the commits in src_projects/NAME back as its series."""
    from stackbuild.patches.collection import Collection
    from stackbuild.patches.save import Saver, SaveTarget
    from stackbuild.patches.writing import own_folder

    run = invocation(context)
    project = run.project()
    checkout, trees = Collection.of(project.catalog).require(name), project.trees
    tree = checkout.tree
    with project.workspace.lock():
        target = SaveTarget(
            trees.worktree(tree), trees.state(tree), trees.origins.identity(tree.pin)
        )
        saver = Saver(checkout, target, project.workspace.scratch)
        saved = saver.save(own_folder(project.catalog), force=force)
        scan = project.trees.scan(checkout.tree, again=True)
    if uncommitted := sorted(scan.edits) if scan else []:
        project.events.warn(f"not committed, and so not saved: {some(uncommitted, 10)}")
    run.document["uncommitted"] = uncommitted
    show_rows(run, saved)


@app.command("port")
def port_command(
    context: typer.Context,
    old: Old = "",
    new: New = "",
    resume: Resume = False,
    skip: Skip = "",
    abort: Abort = False,
) -> None:
    """Carry the series of OLD to the pins of NEW by three-way merge."""
    from stackbuild.patches.port.merge_bases import PinnedBases
    from stackbuild.patches.port.porting import PortPlan
    from stackbuild.patches.writing import own_folder

    run = invocation(context)

    def make_plan(old: str, new: str) -> PortPlan:
        project, (before, after) = _releases(run, old, new)
        bases = PinnedBases(before, after, project.trees.origins)
        assert after.catalog
        return PortPlan(before, after, own_folder(after.catalog), project.trees.origins, bases)

    lock = run.project().workspace.lock()
    run_port(run, lock, make_plan, (old, new), resume=resume, skip=skip, abort=abort)


def run_port(
    run: Invocation,
    lock: AbstractContextManager[object],
    make_plan: Callable[[str, str], "PortPlan"],
    names: tuple[str, str],
    *,
    resume: bool,
    skip: str,
    abort: bool,
) -> None:
    """Starts, resumes or gives up a port. `names` are empty for the one that is under way."""
    from stackbuild.patches.port.conflicts import Journal
    from stackbuild.patches.port.porting import advance

    workspace = run.project().workspace
    with lock:
        journal = Journal(workspace)
        if abort:
            parked = journal.close()
            run.show({}, f"The work tree is now {parked}" if parked else "No port is under way.")
            return
        progress = journal.begin(*names, resume=resume or bool(skip))
        plan = make_plan(progress.old, progress.new)
        rows, conflict = advance(workspace, progress, plan, skip)
    if not conflict:
        show_rows(run, rows, f"Next: babs patches check {plan.old.name} {plan.new.name}")
        return
    show_rows(run, rows)
    run.document["conflict"] = conflict
    raise WorkError(
        "patch-conflict",
        f"{conflict.project}/{conflict.patch} conflicts in {', '.join(conflict.files)}",
        place=conflict.worktree,
        hint="Resolve it there. Then, in the workspace, run `babs patches port --continue`, "
        "or drop the patch with `babs patches port --skip REASON`.",
    )
