"""`babs completion`: the script with which a shell asks `candidates` what may follow."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stackbuild.cli.invocation import invocation

app = typer.Typer()


class Shell(StrEnum):
    bash = "bash"
    zsh = "zsh"
    fish = "fish"


@app.command()
def completion(
    context: typer.Context, shell: Annotated[Shell, typer.Argument(help="Your shell.")]
) -> None:
    """Print a script that completes commands, options, packages, releases and GPUs."""
    script = (Path(__file__).parent.parent / "completions" / f"babs.{shell}").read_text()
    invocation(context).show({"script": script}, script.rstrip())
