"""A program on a real pseudo-terminal."""

import os
import pty
import select
import subprocess
import termios
from contextlib import suppress

from support.playground import wait_for


class Terminal:
    """`screen` is every byte that the program has written so far."""

    def __init__(self, argv, *, cwd, env):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self.screen = b""
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        # Shells want a controlling terminal.
        self.child = subprocess.Popen(["setsid", "--ctty", *argv], cwd=cwd, env=env, **streams)
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._ours)
        self.child.kill()
        self.child.wait()

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def _read(self):
        with suppress(OSError):
            while select.select([self._ours], [], [], 0)[0] and (more := os.read(self._ours, 4096)):
                self.screen += more

    def wait(self, condition, seconds=120):
        try:
            wait_for(lambda: self._read() or condition(), seconds)
        except AssertionError:
            raise AssertionError(f"waited in vain, and saw:\n{self.text}") from None
        self._read()

    def finish(self):
        self.wait(lambda: self.child.poll() is not None)
        return self.child.returncode

    @property
    def text(self):
        return self.screen.decode(errors="replace").replace("\r\n", "\n")
