"""The commands that give a newcomer a stack to start from: `demo` and `import`."""

import shlex
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from stackbuild.cli.display.plain import PlainDisplay
from stackbuild.cli.invocation import invocation
from stackbuild.core.stack.stack import shipped
from stackbuild.core.system import process
from stackbuild.errors import WorkError
from stackbuild.events import Events
from stackbuild.units import summarise

app = typer.Typer()

_RUN = "source sdk/bin/env_rocm.sh && report && python -m shapes"
_NEXT = """
The demo's workspace is {root}. Edit a file in its src_projects,
and `babs -C {root} -b` rebuilds just what the edit touches.

To build real ROCm, in an empty folder:
  babs --release rocm-6.4-trixie -c   # choose your GPUs
  babs plan                           # see what will be built, and how long it takes
  babs -b clr                         # HIP alone; minutes
  babs -b                             # with PyTorch; hours"""


@app.command()
def demo(context: typer.Context) -> None:
    """Build and run a small example stack, with no download."""
    run = invocation(context)
    base = None if run.root == Path() else run.root
    if base:
        base.mkdir(parents=True, exist_ok=True)
    root = run.root = Path(tempfile.mkdtemp(prefix="babs-demo-", dir=base)).resolve()
    shutil.copytree(shipped() / "demo", root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    run.flags |= {
        "stack": str(root),
        "release": "demo",
        "prefix": str(root / "sdk"),
        "offline": "true",
    }
    run.flags["gpus"] = run.flags["gpus"] or "gfx1030"
    run.run_steps(["init", "build"], [])
    done = process.capture(["bash", "-c", _RUN], cwd=root)
    printed = (done.stdout + done.stderr).decode(errors="replace").rstrip()
    if done.returncode:
        raise WorkError("demo", f"the demo's programs failed:\n{printed}", place=root)
    text = f"\n$ {_RUN}\n{printed}\n{_NEXT.format(root=shlex.quote(str(root)))}"
    run.show({"workspace": root, "output": printed}, text)


@app.command("import")
def import_command(
    context: typer.Context,
    checkout: Annotated[Path, typer.Argument(help="A rocm_sdk_builder checkout.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="A new or empty folder.")
    ],
) -> None:
    """Write a native stack from a rocm_sdk_builder checkout, which stays as it is."""
    from stackbuild.features.sdkbuilder.importer import Importer
    from stackbuild.features.sdkbuilder.report import REPORT, summary

    events = Events()
    events.subscribe(PlainDisplay(sys.stderr, sys.stderr))
    output = output.resolve()
    report = Importer(checkout.resolve(), events).run(output)
    lines = [summary(report)]
    lines += [f"Look at: {summarise(report.to_repair, 10)}"] if report.to_repair else []
    lines += [f"Report: {output / REPORT}", f"Next: babs -C {output} plan"]
    extra = {"output": output, "report": output / REPORT, "repair": report.to_repair}
    invocation(context).show(msgspec.to_builtins(report) | extra, "\n".join(lines))
