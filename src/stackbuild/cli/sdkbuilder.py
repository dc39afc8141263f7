"""The commands as they behave in a rocm_sdk_builder checkout."""

from collections.abc import Sequence

import typer

app = typer.Typer()


def normalise(words: Sequence[str]) -> list[str]:
    """The command line in the form that the parser knows, with that tool's own flags."""
    from stackbuild.cli import arguments

    return arguments.normalise(words)
