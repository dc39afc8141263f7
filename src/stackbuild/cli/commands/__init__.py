"""The commands. Each parses its arguments, calls the engine or a feature, and prints."""

from typing import Annotated

import typer

Targets = Annotated[
    list[str] | None,
    typer.Argument(help="Package names, manifests or .blist files. By default, the whole release."),
]
