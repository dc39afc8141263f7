"""Puts the commands together, and hands them a command line."""

import importlib
import inspect
import sys

import click
import typer
from typer.core import TyperArgument, TyperGroup, TyperOption
from typer.models import ArgumentInfo

from stackbuild.cli import candidates
from stackbuild.cli.arguments import STEPS_COMMAND
from stackbuild.cli.examples import examples
from stackbuild.cli.invocation import Invocation
from stackbuild.cli.options import OPTIONS, in_checkout
from stackbuild.errors import InputError, suggestion

_NATIVE = (
    "building",
    "choosing",
    "planning",
    "sdk",
    "bases",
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
_IN_CHECKOUT = ("sdkbuilder", "schema", "completion")
_HELP = """{}

Options may stand before or after the command. Flags are short forms of commands, and run from left
to right:

\b
  -c  configure   -co checkout          -b   build     -rs  reset
  -i  init        -ap apply             -rb  rebuild   -rsb reset, build
  -f  fetch       -ca checkout, apply   -up  update    --clean
"""
_NATIVE_TITLE = "Builds AMD's GPU stack from source."
_CHECKOUT_TITLE = "Builds this rocm_sdk_builder checkout in place, from its .binfo files."
_SHARED = "`babs --help` lists the options of all commands, such as -C, --gpus and --json."


def tree(checkout: bool) -> click.Group:
    """The commands for a native stack, or for a rocm_sdk_builder checkout."""
    app = typer.Typer(
        help=_HELP.format(_CHECKOUT_TITLE if checkout else _NATIVE_TITLE),
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name in _IN_CHECKOUT if checkout else _NATIVE:
        group = importlib.import_module(f"stackbuild.cli.{name}").app
        if name == "patches":
            app.add_typer(group, name=name)
        else:
            app.add_typer(group)
    root = typer.main.get_group(app)
    root.params += [
        TyperOption(
            param_decls=list(option.names),
            metavar=option.metavar or None,
            is_flag=not option.metavar,
            help=option.help,
            expose_value=False,
        )
        for option in OPTIONS
    ]
    _describe(root, "", checkout)
    return root


def _describe(command: click.Command, name: str, checkout: bool) -> None:
    """Complete the help of `command` and of those below it."""
    lines = "".join(f"\n  {line}" for line in examples(name, in_checkout=checkout))
    if name:
        command.epilog = f"\b\nExamples:{lines}\n\n{_SHARED}"
    else:
        command.help = f"{command.help}\n\n\b\nExamples:{lines}"
    # Left to itself, click cuts a summary off at the end of the line.
    command.short_help = " ".join((command.help or "").partition("\n\n")[0].split())
    _restore_argument_help(command)
    if isinstance(command, TyperGroup):
        command.suggest_commands = False
        for word, below in command.commands.items():
            _describe(below, f"{name} {word}".strip(), checkout)


def _restore_argument_help(command: click.Command) -> None:
    """Click 8.5 overwrites the help that typer has given to an argument, and lists it again."""
    vars(command)["format_arguments"] = lambda *_: None
    declared = inspect.get_annotations(command.callback) if command.callback else {}
    for parameter in command.params:
        for info in getattr(declared.get(parameter.name or ""), "__metadata__", ()):
            if isinstance(parameter, TyperArgument) and isinstance(info, ArgumentInfo):
                parameter.help = info.help


def _refuse_native_command(root: click.Group, word: str) -> None:
    from stackbuild.cli.sdkbuilder_options import native_only

    if word not in root.commands and word in tree(checkout=False).commands:
        raise native_only(f"`{word}`")


def _refuse_unknown_command(root: click.Group, words: list[str]) -> None:
    """Click would also suggest hidden commands."""
    command: click.Command = root
    path = "babs"
    for word in words:
        if not isinstance(command, click.Group) or word.startswith("-"):
            return
        if word not in command.commands:
            known = [name for name, one in command.commands.items() if not one.hidden]
            hint = suggestion(word, known, f"`{path} --help` lists the commands.")
            raise InputError("usage", f"unknown command {word!r}", hint=hint)
        command, path = command.commands[word], f"{path} {word}"


def _as_input_error(error: click.UsageError) -> InputError:
    path = error.ctx.command_path if error.ctx else "babs"
    hint = f"See `{path.removesuffix(f' {STEPS_COMMAND}')} --help`."
    if not isinstance(error, click.NoSuchOption):
        return InputError("usage", error.format_message(), hint=hint)
    known = candidates.option_names(error.ctx.command) if error.ctx else {}
    hint = suggestion(error.option_name, known, hint)
    return InputError("usage", f"unknown option {error.option_name}", hint=hint)


def dispatch(words: list[str], run: Invocation) -> None:
    """`words` are without the shared options, which only the help has to know of."""
    if words and words[0].startswith(candidates.REQUEST):
        print(*candidates.answer(words[0].removeprefix(candidates.REQUEST), tree), sep="\n")
        return
    root = tree(checkout := in_checkout(run))
    if checkout and words:
        _refuse_native_command(root, words[0])
    _refuse_unknown_command(root, words)
    try:
        code = root(words or ["--help"], prog_name="babs", obj=run, standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        raise InputError("usage", "a command is missing", hint=error.format_message()) from error
    except click.UsageError as error:
        raise _as_input_error(error) from error
    if code:
        sys.exit(code)
