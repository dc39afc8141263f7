"""The one bash process that runs all phases of a build, so that exports carry over."""

import os
import select
import threading
from collections.abc import Callable
from pathlib import Path

from stackbuild.core.system import files
from stackbuild.core.system.process import Supervisor
from stackbuild.errors import WorkError
from stackbuild.features.sdkbuilder.evaluation import Choices, script

_TICK_SECONDS = 0.5


class Shell:
    """A bash process that runs the code that it is sent.

    `spare_tools` is searched last, for a host that lacks CMake or Ninja.
    """

    def __init__(self, root: Path, choices: Choices, scratch: Path, spare_tools: str) -> None:
        self.alive = True
        self._supervisor = Supervisor()
        files.fresh_folder(scratch)
        pipes = {name: str(scratch / name) for name in ("requests", "replies")}
        for path in pipes.values():
            os.mkfifo(path)
        # Held open both ways, a pipe never blocks an open and never reaches its end.
        self._requests, self._replies = (os.open(path, os.O_RDWR) for path in pipes.values())
        argv = ["bash", "-c", script(root, choices, "phases.bash", pipes)]
        search = ":".join(filter(None, [os.environ.get("PATH"), spare_tools]))
        # CMake would take a file that changed within the second for the one that is installed.
        env = os.environ | {"PATH": search, "CMAKE_INSTALL_ALWAYS": "1"}
        log = (scratch / "start.log").open("ab")

        def serve() -> None:
            code = 1
            try:
                code = self._supervisor.run(argv, root, env, log).code
            except WorkError:
                return  # It was stopped.
            finally:
                log.close()
                self.alive = False
                # An `exit 0` in a recipe has still not finished the phase.
                os.write(self._replies, b"%d\n" % (code or 1))

        self._thread = threading.Thread(target=serve, daemon=True)
        self._thread.start()

    def run(self, code: str, tick: Callable[[], None] | None = None) -> int:
        """The status of `code`, or that of the shell if it ended."""
        os.write(self._requests, os.fsencode(code) + b"\0")
        while not select.select([self._replies], [], [], _TICK_SECONDS)[0]:
            if tick:
                tick()
        return int(os.read(self._replies, 64).split()[0])

    def close(self) -> None:
        self._supervisor.stop()
        self._thread.join()
        os.close(self._requests)
        os.close(self._replies)
