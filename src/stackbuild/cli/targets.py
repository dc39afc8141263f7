"""The argument that most commands take."""

from typing import Annotated

import typer

Targets = Annotated[
    list[str] | None,
    typer.Argument(help="Package names, manifests or .blist files. By default, the whole release."),
]
