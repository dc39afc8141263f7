"""`--cluster local:N`: a scheduler in this process, and N worker processes, on loopback."""

# Much of Dask has no annotations.
# mypy: allow-untyped-calls

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import dask
from distributed import LocalCluster, Security

from stackbuild.core.system import files
from stackbuild.core.system.process import Supervisor
from stackbuild.core.workspace.settings import Configuration
from stackbuild.errors import WorkError
from stackbuild.features.cluster.connection import Connection, connected, silence_dask

# Without a host, Dask listens everywhere, and finds its address by a socket towards a public one.
_HOST = "127.0.0.1"
# Dask opens an HTTP port even without a dashboard. With no routes, it serves nothing.
_HTTP = f"{_HOST}:0"


class LocalWorkers:
    """Worker processes on this machine, which share this run's job and memory budgets."""

    def __init__(self, configuration: Configuration, count: int) -> None:
        self.count = min(count, configuration.jobs)
        self._configuration = configuration
        self._folder = configuration.workspace.scratch / "cluster"
        self._threads: list[threading.Thread] = []

    @contextmanager
    def running(self) -> Iterator[Connection]:
        silence_dask()
        with ExitStack() as stack:
            files.fresh_folder(self._folder)
            stack.callback(files.remove, self._folder)
            # Without TLS, any user of this machine could have the workers run code.
            security = Security.temporary()
            stack.enter_context(dask.config.set({"distributed.scheduler.http.routes": []}))
            cluster = LocalCluster(
                n_workers=0,
                host=_HOST,
                protocol="tls://",
                security=security,
                silence_logs=False,
                scheduler_kwargs={"dashboard": False, "dashboard_address": _HTTP},
            )
            stack.callback(cluster.close, timeout=5)
            supervisor = Supervisor()
            stack.callback(supervisor.stop)
            self._start(supervisor, cluster.scheduler_address, security)
            yield stack.enter_context(connected(cluster.scheduler_address, security))

    def _start(self, supervisor: Supervisor, address: str, security: Any) -> None:
        (secrets := self._folder / "tls").mkdir(mode=0o700)
        files.write(certificate := secrets / "certificate.pem", security.tls_worker_cert)
        files.write(key := secrets / "key.pem", security.tls_worker_key)
        for number in range(self.count):
            argv = [
                *(sys.executable, "-P", "-m", "distributed.cli.dask_worker", address),
                *("--name", f"local-{number + 1}", "--host", _HOST, "--no-nanny"),
                *("--nthreads", "1", "--memory-limit", "0", "--death-timeout", "60"),
                *("--no-dashboard", "--dashboard-address", _HTTP),
                *("--local-directory", str(self._folder)),
                *("--tls-ca-file", str(certificate), "--tls-cert", str(certificate)),
                *("--tls-key", str(key)),
            ]
            thread = threading.Thread(
                target=self._run, args=(supervisor, argv, number), daemon=True
            )
            thread.start()
            self._threads.append(thread)

    def _environment(self, number: int) -> dict[str, str]:
        configuration = self._configuration
        jobs, spare = divmod(configuration.jobs, self.count)
        return {k: v for k, v in os.environ.items() if not k.startswith("BABS_")} | {
            "BABS_JOBS": str(jobs + (number < spare)),
            "BABS_MEMORY": str(configuration.memory // self.count),
            "BABS_CACHE": configuration.settings.cache,
            "BABS_DEBIAN_MIRROR": configuration.settings.debian_mirror,
            "BABS_DEBIAN_SNAPSHOT": configuration.settings.debian_snapshot,
            "BABS_SIGNING_KEY": configuration.settings.signing_key,
            "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
            "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
        }

    def _run(self, supervisor: Supervisor, argv: list[str], number: int) -> None:
        # The supervisor raises when it is stopped.
        with suppress(WorkError), (self._folder / "workers.log").open("ab", buffering=0) as log:
            supervisor.run(argv, Path.cwd(), self._environment(number), log)

    def alive(self) -> int:
        """How many run or are starting. It is an error when none does."""
        if count := sum(thread.is_alive() for thread in self._threads):
            return count
        printed = (self._folder / "workers.log").read_text(errors="replace").splitlines()
        raise WorkError(
            "cluster-lost",
            "\n".join(["all local workers have ended:", *printed[-5:]]),
            hint="Run the command again. What they finished is in the cache.",
        )
