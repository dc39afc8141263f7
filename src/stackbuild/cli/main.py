"""The entry point: the shared options, and the one place that picks an exit code."""

import importlib
import io
import os
import signal
import sys
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from stackbuild import __version__
from stackbuild.cli import arguments
from stackbuild.cli.invocation import Invocation, invocation
from stackbuild.errors import BabsError, as_work_error
from stackbuild.system import process
from stackbuild.workspace.settings import pairs

_MODULES = (
    "building",
    "choosing",
    "planning",
    "sdk",
    "sharing",
    "demo",
    "importing",
    "nightly",
    "patches",
)
_HELP = """Builds AMD's GPU stack from source.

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


def _option(*names: str, text: str, metavar: str | None = None) -> object:
    return typer.Option(*names, help=text, metavar=metavar, show_default=False)


def _options(
    context: typer.Context,
    root: Annotated[Path, _option("-C", text="The workspace.", metavar="DIR")] = Path(),
    stack: Annotated[str, _option("--stack", text="The folder with binfo/.", metavar="DIR")] = "",
    release: Annotated[str, _option("--release", text="The release.", metavar="NAME")] = "",
    gpus: Annotated[
        list[str] | None, _option("--gpus", text="Such as gfx1030,gfx1100.", metavar="LIST")
    ] = None,
    prefix: Annotated[str, _option("--prefix", text="Where the SDK goes.", metavar="DIR")] = "",
    jobs: Annotated[int | None, _option("-j", "--jobs", text="Jobs, in all.", metavar="N")] = None,
    memory: Annotated[str, _option("--memory", text="Memory, in all.", metavar="SIZE")] = "",
    use: Annotated[
        list[str] | None, _option("--use", text="Take a package from the host.", metavar="NAME=DIR")
    ] = None,
    var: Annotated[
        list[str] | None,
        _option("--var", text="Set a variable of the release.", metavar="NAME=VALUE"),
    ] = None,
    keep_going: Annotated[bool, _option("--keep-going", text="Go on after a failure.")] = False,
    offline: Annotated[bool, _option("--offline", text="Download nothing.")] = False,
    cache: Annotated[str, _option("--cache", text="A shared cache to read.", metavar="URL")] = "",
    push: Annotated[bool, _option("--push", text="Write to the shared cache too.")] = False,
    allow_unsigned: Annotated[
        bool, _option("--allow-unsigned", text="Trust the cache without a key.")
    ] = False,
    cluster: Annotated[
        str, _option("--cluster", text="A Dask scheduler, or local:N.", metavar="ADDRESS")
    ] = "",
    no_deps: Annotated[bool, _option("--no-deps", text="Build against what is installed.")] = False,
    dependents: Annotated[bool, _option("--dependents", text="Add the packages above.")] = False,
    json: Annotated[bool, _option("--json", text="Print one JSON document.")] = False,
    version: Annotated[bool, _option("-v", "--version", text="Print the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        print(f"babs {__version__}" if version else context.get_help())
        raise typer.Exit
    run = invocation(context)
    run.root, run.json, run.no_deps, run.dependents = root, json, no_deps, dependents
    run.flags = {
        "stack": stack,
        "release": release,
        "gpus": " ".join(gpus or ()),
        "prefix": prefix,
        "jobs": None if jobs is None else str(jobs),
        "memory": memory,
        "use": pairs(use or (), "--use"),
        "vars": pairs(var or (), "--var"),
        "cache": cache,
        "push": "true" if push else None,
        "allow_unsigned": "true" if allow_unsigned else None,
        "cluster": cluster,
        "keep_going": "true" if keep_going else None,
        "offline": "true" if offline else None,
    }


def _dispatch(words: list[str], run: Invocation) -> None:
    """A rocm_sdk_builder checkout has commands of its own, behind the same options."""
    if _in_sdk_builder_checkout(words):
        from stackbuild.cli import sdkbuilder

        text, modules, words = sdkbuilder.HELP, ["sdkbuilder"], sdkbuilder.normalise(words)
    else:
        text, modules, words = _HELP, list(_MODULES), arguments.normalise(words)
    if arguments.command_of(words) in (arguments.STEPS_COMMAND, "build"):
        # Loading every command would be a tenth of a run with nothing to do.
        del modules[1:]
    app = typer.Typer(
        help=text,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_options)
    for name in modules:
        group = importlib.import_module(f"stackbuild.cli.{name}").app
        if name == "patches":
            app.add_typer(group, name=name)
        else:
            app.add_typer(group)
    app(words, prog_name="babs", obj=run)


def _in_sdk_builder_checkout(words: list[str]) -> bool:
    names_stack = arguments.value_of("--stack", words) or os.environ.get("BABS_STACK")
    return not names_stack and Path(arguments.value_of("-C", words), "binfo/binfo_list.sh").exists()


class _Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Typer would turn a KeyboardInterrupt into an exit of its own."""


def _interrupt(*_: object) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    raise _Interrupted


def _run(run: Invocation) -> int:
    try:
        with as_work_error():
            _dispatch(sys.argv[1:], run)
    except SystemExit as ended:
        return int(ended.code or 0)
    except BabsError as error:
        print(f"error: {error}", *filter(None, [error.hint]), sep="\n", file=sys.stderr)
        parts = ("code", "cause", "place", "hint")
        run.document["error"] = {part: getattr(error, part) for part in parts}
        return error.exit_code
    except _Interrupted:
        process.end_children()
        print("Interrupted. Run the command again to resume.", file=sys.stderr)
        run.document["error"] = {
            "code": "interrupted",
            "cause": "interrupted",
            "place": "",
            "hint": "",
        }
        return 130
    return 0


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up has to stay ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    run = Invocation()
    code = _run(run)
    try:
        run.finish()
        sys.stdout.flush()
        sys.stderr.flush()
    except BrokenPipeError:
        pass
    # Python's own exit would wait for threads that are in the middle of a download.
    os._exit(code)
