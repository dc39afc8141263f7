"""Runs a user's command on the terminal, as if `babs` were not between the two."""

import os
import signal
import subprocess
from contextlib import suppress
from typing import NoReturn

import msgspec

from stackbuild.core.system.sandbox import Command
from stackbuild.errors import WorkError

_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)
_PASSED_ON = (signal.SIGTERM, signal.SIGHUP)
_SIGNALS = (*_FROM_TERMINAL, *_PASSED_ON)


def replace_process(command: Command) -> NoReturn:
    """Become the command. Outside a sandbox, nobody has to wait for it."""
    # Python ignores these two, and a command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command.argv[0], command.argv, command.env)
    except OSError as error:
        cause = f"cannot start {command.argv[0]}: {error.strerror}"
        raise WorkError("cannot-start", cause, hint="Install it.") from error


def with_default_signals(argv: list[str]) -> list[str]:
    """`argv`, for use inside the sandbox of a command that `wait_for` runs."""
    heard = (one.name for one in _SIGNALS if signal.getsignal(one) != signal.SIG_IGN)
    return ["env", f"--default-signal={','.join(heard)}", *argv]


def wait_for(command: Command) -> int:
    """Run a bubblewrap line, and return its exit code.

    Bubblewrap would die of a Ctrl-C or TERM that the command handles. So it starts with those
    ignored, and the signals that are sent to `babs` alone are passed on to the command.
    """
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    argv = [command.argv[0], "--die-with-parent", "--info-fd", str(writer), *command.argv[1:]]
    with subprocess.Popen(argv, env=command.env, close_fds=False) as child:
        os.close(writer)
        with open(reader, "rb") as stream:
            started = stream.read()

        def pass_on(number: int, _: object) -> None:
            with suppress(ProcessLookupError):
                os.kill(msgspec.json.decode(started)["child-pid"], number)

        for number in _PASSED_ON if started else ():
            signal.signal(number, pass_on)
    return child.returncode if child.returncode >= 0 else 128 - child.returncode
