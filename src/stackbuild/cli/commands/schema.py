"""`babs schema`: what an editor needs to check and complete the YAML files."""

import json
from enum import StrEnum, auto
from typing import Annotated

import typer

from stackbuild.cli.invocation import invocation
from stackbuild.workspace.settings import Settings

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
    from stackbuild.stack import editors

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
