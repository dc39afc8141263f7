"""The commands that teach editors and shells about `babs`: `schema` and `completion`."""

import json
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from stackbuild.cli.invocation import invocation
from stackbuild.core.workspace.settings import Settings

app = typer.Typer()


class Kind(StrEnum):
    """The kinds of file that have a schema."""

    MANIFEST = auto()
    COMMON = auto()
    LABELS = auto()
    RELEASE = auto()
    SETTINGS = auto()


@app.command()
def schema(
    context: typer.Context,
    kind: Annotated[Kind, typer.Argument(help="The kind of file.")] = Kind.MANIFEST,
) -> None:
    """Print the JSON Schema of a manifest, a release or babs.yaml, for editors."""
    from stackbuild.features import editors

    match kind:
        case Kind.MANIFEST:
            document = editors.manifest_schema()
        case Kind.COMMON:
            document = editors.common_schema()
        case Kind.LABELS:
            document = editors.labels_schema()
        case Kind.RELEASE:
            document = editors.release_schema()
        case Kind.SETTINGS:
            document = editors.settings_schema(Settings)
    invocation(context).show(document, json.dumps(document, indent=2))


class Shell(StrEnum):
    """The shells that have a completion script."""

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
