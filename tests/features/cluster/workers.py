"""A real Dask scheduler and worker processes, on loopback."""

import json
import subprocess
import sys

from support.playground import wait_for

_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Fleet:
    """Each worker has a folder of its own, and knows no stack and no workspace."""

    def __init__(self, root, env):
        self.root = root
        self.workers = {}
        self._env = {k: v for k, v in env.items() if k != "BABS_STACK"}
        self._env["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"
        self._file = root / "scheduler.json"
        self.scheduler = self._start("scheduler", "dask_scheduler", ["--port", "0"], {})

    def _start(self, name, program, options, env):
        argv = [sys.executable, "-m", f"distributed.cli.{program}", *_LOOPBACK, *options]
        with open(self.root / f"{name}.log", "w") as log:
            return subprocess.Popen(
                [*argv, "--scheduler-file", self._file],
                cwd=self.root,
                env=self._env | env,
                stdout=log,
                stderr=log,
            )

    @property
    def address(self):
        wait_for(lambda: self._file.exists() and self._file.read_text().endswith("}"))
        return json.loads(self._file.read_text())["address"]

    def add(self, name, *, nanny=False, **settings):
        options = ["--name", name, "--nanny" if nanny else "--no-nanny", "--nthreads", "2"]
        options += ["--local-directory", self.root / name]
        env = {f"BABS_{key.upper()}": value for key, value in ({"jobs": "1"} | settings).items()}
        self.workers[name] = self._start(name, "dask_worker", options, env)

    def wait(self):
        for name in self.workers:
            wait_for(lambda name=name: "Registered to" in (self.root / f"{name}.log").read_text())

    def kill(self, name):
        worker = self.workers.pop(name)
        worker.kill()
        worker.wait()

    def close(self):
        for name in list(self.workers):
            self.kill(name)
        self.scheduler.kill()
        self.scheduler.wait()
