"""`babs import`."""

import typer

app = typer.Typer()
