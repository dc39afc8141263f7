"""The workers of a run: which are accepted, and which of them should get a package."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from stackbuild.core.engine.platform import Platform
from stackbuild.core.jobs.budget import Budget, Demand
from stackbuild.core.plan.package import Package
from stackbuild.errors import WorkError
from stackbuild.events import Events
from stackbuild.features.cluster.messages import Answer, Declined, Lost, Profile
from stackbuild.units import counted, format_size


def describe(platform: Platform, used: Iterable[Package]) -> dict[str, str]:
    """All about this machine that enters keys."""
    host = platform.compilers.identity | {"Python": platform.interpreter.abi}
    for package in used:
        contents = "missing"
        if platform.sandbox.exists(package.use):
            contents = f"a folder with the hash {platform.folder_hash(package)[:12]}"
        host[f"{package.use} (--use {package.name})"] = contents
    return host


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> str:
    """How a worker's description differs from this machine's; empty if it does not."""
    return "; ".join(
        f"its {part} is {theirs.get(part, 'unknown')}, but here it is {value}"
        for part, value in ours.items()
        if theirs.get(part) != value
    )


@dataclass(eq=False)
class Worker:
    """A Dask worker. It has a `profile` once it is accepted, and is `busy` while inspected too."""

    address: str
    name: str
    profile: Profile | None = None
    busy: bool = True


def least_memory(demand: Demand) -> int:
    return demand.memory + demand.memory_per_job


class WorkerPool:
    """The workers that are present. Those that differ from `ours`, this host, are refused."""

    def __init__(self, ours: Mapping[str, str], events: Events) -> None:
        self.workers: dict[str, Worker] = {}
        self._ours = ours
        self._events = events
        self._refusals: list[str] = []
        self._has_accepted = False

    def update(self, present: Mapping[str, str]) -> list[Worker]:
        """Forget the workers that left, and return those that are new."""
        known = {address: one for address, one in self.workers.items() if address in present}
        new = [Worker(address, name) for address, name in present.items() if address not in known]
        self.workers = known | {worker.address: worker for worker in new}
        return new

    def forget(self, worker: Worker) -> None:
        """Drop a lost worker. If it is still there after all, it is inspected again."""
        if self.workers.get(worker.address) is worker:
            del self.workers[worker.address]

    def judge(self, worker: Worker, answer: Answer) -> None:
        worker.busy = False
        match answer:
            case Profile(theirs) if not differences(self._ours, theirs):
                worker.profile, self._has_accepted = answer, True
                jobs = counted(answer.jobs, "job")
                self._events.say(f"worker {worker.name}: {jobs}, {format_size(answer.memory)}")
            case Profile(theirs):
                self._refuse(worker, differences(self._ours, theirs))
            case Declined(reason):
                self._refuse(worker, reason)
            case Lost():
                self.forget(worker)

    def _refuse(self, worker: Worker, reason: str) -> None:
        self._refusals.append(f"  {worker.name}: {reason}")
        self._events.warn(f"worker {worker.name} is refused: {reason}")

    @property
    def is_inspecting(self) -> bool:
        return any(worker.busy and not worker.profile for worker in self.workers.values())

    def accepted(self) -> Iterator[tuple[Worker, Profile]]:
        return ((worker, worker.profile) for worker in self.workers.values() if worker.profile)

    def check_not_all_refused(self) -> None:
        if self._refusals and not self._has_accepted and not self.is_inspecting:
            raise WorkError(
                "workers-refused",
                "\n".join(["every worker is refused:", *self._refusals]),
                hint="Run babs and the workers in one container image. See docs/cluster.md.",
            )

    def able(self, demand: Demand, declined: Collection[str]) -> list[Worker]:
        """The workers with enough memory: first those that run the most jobs, then the smallest."""
        ranks = {
            worker: (-Budget(profile.jobs, profile.memory).room(demand), profile.memory)
            for worker, profile in self.accepted()
            if profile.memory >= least_memory(demand) and worker.address not in declined
        }
        return sorted(ranks, key=ranks.__getitem__)
