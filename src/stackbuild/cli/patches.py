"""`babs patches`."""

import typer

app = typer.Typer(help="Check, verify, save and port patch series.")
