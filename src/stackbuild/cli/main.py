"""The entry point: the one place that prints an error and picks an exit code."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn

from stackbuild import __version__
from stackbuild.cli import arguments
from stackbuild.cli.invocation import Invocation
from stackbuild.core.engine.steps import STEPS
from stackbuild.core.system import process
from stackbuild.errors import BabsError, InputWarning, as_work_error

if TYPE_CHECKING:
    import click


def restart_in_utf8() -> None:
    """Start this program again if the locale has another encoding; Python fixes it at its start."""
    if sys.getfilesystemencoding() != "utf-8" and not sys.flags.utf8_mode:
        # The variable is for the Pythons that this one starts; the option holds even under -E.
        argv = [sys.executable, "-X", "utf8", *sys.orig_argv[1:]]
        os.execve(sys.executable, argv, {**os.environ, "PYTHONUTF8": "1"})


def _commands(in_checkout: bool) -> "click.Group":
    from stackbuild.cli import app

    return app.tree(in_checkout)


def _dispatch(words: list[str], run: Invocation) -> None:
    words = run.read(words)
    if run.version:
        run.show({"version": __version__}, f"babs {__version__}")
        return
    steps, targets = arguments.steps_of(words)
    only_steps = steps and STEPS.keys() >= set(steps) and not run.in_checkout
    # Nothing is left to parse here, and loading typer takes a third of a run with nothing to do.
    if only_steps and not any(word.startswith("-") for word in targets):
        run.run_steps(steps, targets)
        return
    from stackbuild.cli import app

    app.dispatch(words, run)


class _Interrupted(BaseException):
    """Ctrl-C or SIGTERM. Typer would turn a KeyboardInterrupt into an exit of its own."""


def _on_signals(handler: Callable[..., object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM):
        # Under nohup, a hang-up has to stay ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def _ignore(*_: object) -> None:
    """Ignore a signal. Children would inherit SIG_IGN, so this is a handler."""


def _interrupt(*_: object) -> NoReturn:
    _on_signals(_ignore)
    raise _Interrupted


def _unraisable(dropped: "sys.UnraisableHookArgs") -> None:
    """Repeat an interruption that came inside a finalizer, where Python drops exceptions."""
    if dropped.exc_type is _Interrupted:
        _on_signals(_interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.05)
    else:
        sys.__unraisablehook__(dropped)


def _was_interrupted(error: BaseException | None) -> bool:
    """Whether an error is an interruption, or a failure of the clean-up after one."""
    while error and not isinstance(error, _Interrupted):
        error = error.__context__
    return error is not None


def _fail(run: Invocation, error: BabsError, *lines: str) -> None:
    run.document["error"] = {
        part: getattr(error, part) for part in ("code", "cause", "place", "hint")
    }
    # The output may go to the disk that is full.
    with suppress(OSError):
        print(*filter(None, lines), sep="\n", file=sys.stderr)


def _run(run: Invocation) -> int:
    try:
        try:
            _on_signals(_interrupt)
            with as_work_error():
                _dispatch(sys.argv[1:], run)
        finally:
            _on_signals(_ignore)
    except SystemExit as ended:
        return int(ended.code or 0)
    except BaseException as error:
        if _was_interrupted(error):
            process.end_children(orderly=False)
            stopped = BabsError("interrupted", "interrupted")
            _fail(run, stopped, "Interrupted. Run the command again to resume.")
            return 130
        if isinstance(error, BabsError):
            _fail(run, error, f"error: {error}", error.hint)
            return error.exit_code
        if isinstance(error, BrokenPipeError):
            return 1  # The reader has left, as `head` does, so there is nobody to tell.
        raise
    return 0


def main() -> NoReturn:
    restart_in_utf8()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    warnings.simplefilter("default", InputWarning)
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    sys.unraisablehook = _unraisable
    # A run makes many records and hardly any cycles; collecting as often as usual only costs time.
    gc.set_threshold(100_000)
    run = Invocation(_commands)
    code = _run(run)
    process.end_children(orderly=True)
    try:
        with suppress(BrokenPipeError), as_work_error("standard output"):
            run.finish()
            sys.stdout.flush()
            sys.stderr.flush()
    except BabsError as error:
        _fail(run, error, f"error: {error}")
        code = code or error.exit_code
    # Python's own exit would wait for threads that are in the middle of a download.
    os._exit(code)
