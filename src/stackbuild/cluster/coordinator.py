"""Gives ready packages to workers, longest path first, and books what comes back."""

import queue
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from stackbuild.cluster import address, freight, host, settings
from stackbuild.cluster.connection import Connection, connected
from stackbuild.cluster.crew import Crew, Member, least_memory
from stackbuild.cluster.errand import Errand
from stackbuild.cluster.local import LocalWorkers
from stackbuild.cluster.messages import Answer, Built, Declined, Failed, Inspection, Lost, Profile
from stackbuild.engine.assessment import Assessment
from stackbuild.engine.costs import Costs
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.events import Phase, Remaining
from stackbuild.jobs import forecast
from stackbuild.units import format_size

_ROLL_CALL_SECONDS = 0.25
# A package that takes down this many workers is probably the cause.
_MOST_LOSSES = 3


@contextmanager
def coordinating(
    project: Project, ledger: Ledger, predicted: Mapping[str, Assessment]
) -> Iterator["Coordinator"]:
    named = project.settings.cluster
    used = [package for package in ledger.plan.packages.values() if package.use]
    base = settings.named_base(project)
    inspection = Inspection(settings.shared(project), used, freight.greet(project), base)
    count = address.local_workers(named)
    local = LocalWorkers(project, count) if count else None
    with local.running() if local else connected(address.scheduler(named, "")) as connection:
        coordinator = Coordinator(project, ledger, predicted, connection, inspection, local)
        try:
            yield coordinator
        finally:
            coordinator.costs.save()


class Coordinator:
    """All decisions are made on the calling thread. Other threads wait for workers."""

    def __init__(
        self,
        project: Project,
        ledger: Ledger,
        predicted: Mapping[str, Assessment],
        connection: Connection,
        inspection: Inspection,
        local: LocalWorkers | None,
    ) -> None:
        self.waiting: dict[str, Assessment] = {}
        self.costs = Costs(project.workspace.costs)
        self._project = project
        self._ledger = ledger
        self._connection = connection
        self._inspection = inspection
        self._local = local
        building = (ledger.plan.packages[name] for name, one in predicted.items() if one.may_build)
        self._works = forecast.prioritised(self.costs.works(building), project.jobs, project.memory)
        self._crew = Crew(host.describe(project, inspection.used), project.events)
        self._shipper = freight.Shipper(project)
        self._running: dict[str, Errand] = {}
        self._declined: dict[str, set[str]] = defaultdict(set)
        self._losses: Counter[str] = Counter()
        self._posted: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._called_roll = 0.0
        self._said_waiting = False

    @property
    def has_work(self) -> bool:
        return bool(self.waiting or self._running)

    def step(self) -> None:
        """Start what can be, and wait briefly for something to end."""
        if time.monotonic() > self._called_roll + _ROLL_CALL_SECONDS:
            self._call_roll()
            self._report()
            self._called_roll = time.monotonic()
        self._place()
        try:
            self._posted.get(timeout=_ROLL_CALL_SECONDS)()
        except queue.Empty:
            return

    def _in_background(self, work: Callable[[], Answer], then: Callable[[Answer], None]) -> None:
        def fail(error: Exception) -> None:
            raise error

        def run() -> None:
            try:
                self._posted.put(partial(then, work()))
            except Exception as error:  # Raised again on the calling thread.
                self._posted.put(partial(fail, error))

        threading.Thread(target=run, daemon=True).start()

    def _call_roll(self) -> None:
        for member in self._crew.update(self._connection.workers()):
            self._in_background(partial(self._inspect, member), partial(self._crew.judge, member))

    def _inspect(self, member: Member) -> Answer:
        answer = self._connection.ask(member.address, self._inspection, lambda _: None)
        if isinstance(answer, Profile) and not freight.arrives(self._project, answer.greeting):
            return Declined("what it puts in the cache is not found here, or not trusted")
        return answer

    def _place(self) -> None:
        crew, events = self._crew, self._project.events
        expects_more = self._local is not None and self._local.alive() > len(crew.members)
        if not expects_more:
            crew.check_not_all_refused()
        if not any(crew.accepted()):
            if not (self._said_waiting or expects_more or crew.is_inspecting):
                self._said_waiting = True
                events.say(f"Waiting for a worker to join {self._connection.address}.")
            return
        self._said_waiting = False
        for name in sorted(self.waiting, key=lambda name: -self._works[name].demand.priority):
            demand = self._works[name].demand
            able = crew.able(demand, self._declined[name])
            if member := next((member for member in able if not member.busy), None):
                errand = Errand(self._project, self._ledger, demand, self.waiting.pop(name), member)
                self._start(errand)
            elif not (able or expects_more or crew.is_inspecting):
                del self.waiting[name]
                needs = f"has the {format_size(least_memory(demand))} that it needs"
                why = "can build it" if self._declined[name] else needs
                events.warn(f"{name}: no worker {why}, so it builds on this machine")

    def _start(self, errand: Errand) -> None:
        errand.member.busy = True
        self._running[errand.name] = errand
        self._project.events.say(f"{errand.name}: sent to the worker {errand.member.name}")
        work = partial(errand.run, self._connection, self._shipper)
        self._in_background(work, partial(self._book, errand))

    def _book(self, errand: Errand, answer: Answer) -> None:
        name, member = errand.name, errand.member
        del self._running[name]
        member.busy = False
        match answer:
            case Built(result, _, measured):
                if measured:
                    self.costs.record(name, measured, clean=True)
                self._ledger.built(name, errand.assessment.key, result, errand.seconds)
            case Failed(outcome):
                self._ledger.fail(name, errand.failure(outcome), errand.seconds, str(errand.log))
            case Declined(reason):
                self._declined[name].add(member.address)
                self._try_again(errand, f"the worker {member.name} cannot build it: {reason}")
            case Lost(reason):
                self._crew.forget(member)
                self._lost(errand, reason)

    def _lost(self, errand: Errand, reason: str) -> None:
        self._losses[errand.name] += 1
        if self._losses[errand.name] < _MOST_LOSSES:
            self._try_again(errand, f"lost the worker {errand.member.name}: {reason}; trying again")
            return
        error = WorkError(
            "worker-lost",
            f"{_MOST_LOSSES} workers were lost while building it",
            hint="Check the workers' time limit, and the package's `memory_per_job`.",
        )
        log = str(errand.log) if errand.log.exists() else ""
        self._ledger.fail(errand.name, error, errand.seconds, log)

    def _try_again(self, errand: Errand, why: str) -> None:
        self._project.events.emit(Phase(errand.name, ""))
        self._project.events.warn(f"{errand.name}: {why}")
        self.waiting[errand.name] = errand.assessment

    def _report(self) -> None:
        if not (profiles := [profile for _, profile in self._crew.accepted()]):
            return
        left = {name: one for name, one in self._works.items() if name not in self._ledger.outcomes}
        for name, errand in self._running.items():
            if errand.share_done:
                left[name] = left[name].after(errand.share_done)
        jobs, memory = [one.jobs for one in profiles], [one.memory for one in profiles]
        # A package runs on one worker, so the largest bounds the critical path.
        seconds = max(
            forecast.lower_bounds(left, max(jobs), max(memory))["critical path"],
            *forecast.lower_bounds(left, sum(jobs), sum(memory)).values(),
        )
        self._project.events.emit(Remaining(len(left), seconds))
