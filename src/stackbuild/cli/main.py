"""The entry point: the one place that prints an error and picks an exit code."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn

from stackbuild import __version__
from stackbuild.cli import arguments, options
from stackbuild.cli.invocation import Invocation
from stackbuild.errors import BabsError, as_work_error
from stackbuild.runs.steps import STEPS
from stackbuild.system import encoding, process


def _dispatch(words: list[str], run: Invocation) -> None:
    values, words = options.extract(words)
    options.apply(values, run)
    if values["version"]:
        run.show({"version": __version__}, f"babs {__version__}")
        return
    if options.in_checkout(run):
        from stackbuild.cli import commands, sdkbuilder

        commands.dispatch(sdkbuilder.normalise(words), run)
        return
    words = arguments.normalise(words)
    steps, targets = arguments.steps_of(words)
    # Nothing is left to parse here, and loading typer takes a quarter of a run with nothing to do.
    if steps and STEPS.keys() >= set(steps) and not any(word.startswith("-") for word in targets):
        run.run_steps(steps, targets)
        return
    from stackbuild.cli import commands

    commands.dispatch(words, run)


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
    except BrokenPipeError:
        # The reader has left, as `head` does, so there is nobody to tell.
        process.end_children()
        return 1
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
    encoding.restart_in_utf8()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up has to stay ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)
    # A run makes many records and hardly any cycles; collecting as often as usual only costs time.
    gc.set_threshold(100_000)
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
