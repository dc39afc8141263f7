"""Runs the fetches and builds of a plan side by side, within the budgets."""

import queue
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from graphlib import TopologicalSorter

from msgspec import structs

from stackbuild.builds.diagnosis import OutOfMemoryError
from stackbuild.engine import sourcing
from stackbuild.engine.assessment import Assessment
from stackbuild.engine.attempt import Attempt
from stackbuild.engine.costs import Costs
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import BabsError
from stackbuild.events import Progress, Remaining
from stackbuild.jobs import forecast
from stackbuild.jobs.broker import TICK_SECONDS, Broker, Lease
from stackbuild.jobs.budget import Budget, Demand
from stackbuild.system.process import Supervisor
from stackbuild.units import counted

_REPORT_SECONDS = 0.25


class Scheduler:
    """All decisions are made on the calling thread. Other threads post what they finished."""

    def __init__(
        self, project: Project, ledger: Ledger, predicted: Mapping[str, Assessment]
    ) -> None:
        self._project = project
        self._ledger = ledger
        self._packages = ledger.plan.packages
        self._predicted = predicted
        self._costs = Costs(project.workspace.costs)
        building = (self._packages[name] for name, one in predicted.items() if one.may_build)
        self._works = forecast.prioritised(
            self._costs.works(building), project.jobs, project.memory
        )
        self._order = TopologicalSorter({name: one.depends for name, one in self._packages.items()})
        self._posted: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._sourcing = sourcing.Sourcing(project, project.trees.sync, "fetch")
        self._sources: dict[str, list[Future[object]]] = {}
        self._unblocked: dict[str, None] = {}
        self._waiting: dict[str, tuple[Demand, Assessment]] = {}
        self._running: dict[str, Attempt] = {}
        self._broker = Broker(Budget(project.jobs, project.memory))
        self._supervisor = Supervisor()
        self._reported = 0.0

    def run(self, to_sync: list[str]) -> None:
        """`to_sync` are the packages whose sources have to be fetched or brought up to date."""
        finished = False
        try:
            self._start_sources(to_sync)
            self._order.prepare()
            while self._advance():
                self._report()
                self._handle_posted()
            finished = True
        finally:
            self._supervisor.stop()
            self._sourcing.close(wait=finished)
            self._broker.close()
            # A full disk must not hide how the run itself ended.
            with suppress(OSError):
                self._costs.save()

    def _start_sources(self, names: list[str]) -> None:
        names.sort(
            key=lambda name: -self._works[name].demand.priority if name in self._works else 0
        )
        for name in names:
            package, is_ready = self._packages[name], self._project.trees.is_ready
            if futures := self._sourcing.start(package, inputs=name in self._works, skip=is_ready):
                self._sources[name] = futures
            for future in futures:
                future.add_done_callback(partial(self._post_source, name))

    def _post_source(self, name: str, _: Future[object]) -> None:
        self._posted.put(partial(self._source_done, name))

    def _source_done(self, name: str) -> None:
        futures = self._sources.get(name)
        if futures and all(future.done() for future in futures):
            del self._sources[name]
            if (error := sourcing.first_error(futures)) and name not in self._ledger.outcomes:
                self._ledger.fail(name, error)

    def _advance(self) -> bool:
        """Settle or start all that can be. False when nothing is left to wait for."""
        while not self._ledger.is_stopping:
            self._unblocked |= dict.fromkeys(self._order.get_ready())
            if not (ready := [name for name in self._unblocked if name not in self._sources]):
                break
            for name in ready:
                del self._unblocked[name]
                self._consider(name)
        waiting = (
            [] if self._ledger.is_stopping else [demand for demand, _ in self._waiting.values()]
        )
        for lease in self._broker.admit(waiting):
            self._start(lease)
        return bool(self._running) or (not self._ledger.is_stopping and self._order.is_active())

    def _consider(self, name: str) -> None:
        if found := self._ledger.consider(name, self._predicted[name]):
            self._waiting[name] = (self._works[name].demand, found)
        else:
            self._order.done(name)

    def _start(self, lease: Lease) -> None:
        name = lease.share.demand.name
        assessment = self._waiting.pop(name)[1]
        attempt = Attempt(self._project, self._ledger, name, assessment, lease, self._supervisor)
        self._running[name] = attempt

        def work() -> None:
            attempt.run()
            self._posted.put(partial(self._build_done, name))

        threading.Thread(target=work, daemon=True).start()

    def _build_done(self, name: str) -> None:
        attempt = self._running.pop(name)
        self._broker.release(attempt.runner.lease)
        if isinstance(attempt.error, OutOfMemoryError) and self._retry(name, attempt):
            return
        if isinstance(attempt.error, BabsError):
            self._ledger.fail(name, attempt.error, attempt.seconds, str(attempt.runner.log_path))
        elif attempt.error:
            raise attempt.error
        else:
            attempt.record(self._costs)
        self._order.done(name)

    def _retry(self, name: str, attempt: Attempt) -> bool:
        lease = attempt.runner.lease
        demand = lease.share.demand
        if Budget(self._project.jobs, self._project.memory).room(demand) == 1:
            return False
        jobs = max(1, lease.most_jobs // 2)
        self._project.events.warn(f"{name}: {attempt.error}; resuming with {counted(jobs, 'job')}")
        # What it no longer uses must not go to other builds, or the machine is as full as before.
        per_job = demand.memory_per_job * lease.most_jobs // jobs
        demand = structs.replace(
            demand, most_jobs=jobs, memory_per_job=min(per_job, self._fit(demand, jobs))
        )
        self._waiting[name] = (demand, attempt.assessment)
        return True

    def _fit(self, demand: Demand, jobs: int) -> int:
        return max(demand.memory_per_job, (self._project.memory - demand.memory) // jobs)

    def _handle_posted(self) -> None:
        # Tokens have to be moved only while builds compete for them.
        competing = len(self._running) + len(self._waiting) > 1
        try:
            self._posted.get(timeout=TICK_SECONDS if competing else _REPORT_SECONDS)()
            while True:
                self._posted.get_nowait()()
        except queue.Empty:
            return

    def _report(self) -> None:
        if (now := time.monotonic()) < self._reported + _REPORT_SECONDS:
            return
        self._reported = now
        project = self._project
        left = {
            name: work for name, work in self._works.items() if name not in self._ledger.outcomes
        }
        for name, attempt in self._running.items():
            done, total = attempt.runner.progress()
            project.events.emit(Progress(name, done, total, attempt.runner.lease.busy()))
            if total:
                left[name] = left[name].after(done / total)
        seconds = max(forecast.lower_bounds(left, project.jobs, project.memory).values())
        project.events.emit(Remaining(len(left), seconds))
