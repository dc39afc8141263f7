"""Puts the commands together, and hands them a command line."""

import importlib

import typer
from typer.core import TyperOption

from stackbuild.cli.invocation import Invocation
from stackbuild.cli.options import OPTIONS

NATIVE = (
    "building",
    "choosing",
    "planning",
    "sdk",
    "sharing",
    "demo",
    "importing",
    "nightly",
    "patches",
    "doctor",
    "bugreport",
    "schema",
    "completion",
)
HELP = """Builds AMD's GPU stack from source.

Options may stand before or after the command. Flags are short forms of commands, and run from left
to right:

\b
  -c  configure   -co checkout          -b   build     -rs  reset
  -i  init        -ap apply             -rb  rebuild   -rsb reset, build
  -f  fetch       -ca checkout, apply   -up  update    --clean

\b
Examples:
  babs demo                        build and run a small example
  babs -c                          choose your GPUs
  babs plan pytorch                see what would be built, and why
  babs --gpus gfx1030 -b pytorch   build PyTorch and all that it needs
"""


def dispatch(words: list[str], run: Invocation, modules: tuple[str, ...], text: str) -> None:
    """`words` are without the shared options, which only the help has to know of."""
    app = typer.Typer(
        help=text,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)
    for name in modules:
        group = importlib.import_module(f"stackbuild.cli.{name}").app
        if name == "patches":
            app.add_typer(group, name=name)
        else:
            app.add_typer(group)
    command = typer.main.get_command(app)
    command.params += [
        TyperOption(
            param_decls=list(option.names),
            metavar=option.metavar or None,
            is_flag=not option.metavar,
            help=option.help,
            expose_value=False,
        )
        for option in OPTIONS
    ]
    command(words or ["--help"], prog_name="babs", obj=run)
