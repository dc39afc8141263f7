"""What each build needs and takes: as measured here, or else as its manifest estimates."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from stackbuild.core.jobs.budget import Demand
from stackbuild.core.jobs.forecast import Work
from stackbuild.core.plan.package import Package
from stackbuild.core.stack.manifest import BuildSpec
from stackbuild.core.stack.placeholders import placeholder
from stackbuild.core.system import records
from stackbuild.units import GIB, parse_duration, parse_size

_DEFAULT_MEMORY_PER_JOB = 2 * GIB
_HEADROOM = 1.25
_READS_JOBS = re.compile(rf"\$\{{?(MAX_)?JOBS\b|[\"'](MAX_)?JOBS\\?[\"']|{placeholder('jobs')}")


class Measured(Struct, frozen=True):
    """A build from an empty folder. `peak` is the memory of its largest process."""

    cpu: float
    serial: float
    peak: int
    disk: int


class _History(records.Record, frozen=True):
    """The measurements of a workspace, by package."""

    packages: dict[str, Measured] = {}


def reserves(spec: BuildSpec) -> bool:
    if spec.reserve is not None:
        return spec.reserve
    return spec.system == "python" or bool(_READS_JOBS.search(msgspec.json.encode(spec).decode()))


class Costs:
    """The time, memory and disk that each package's build is expected to take."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._history = records.load(path, _History) or _History()

    def record(self, name: str, now: Measured, *, from_scratch: bool) -> None:
        """An incremental build, or one that hit the compiler cache, understates a full one."""
        before = self.measured(name)
        if before:
            longer = now if from_scratch and now.cpu > before.cpu / 2 else before
            now = Measured(longer.cpu, longer.serial, max(now.peak, before.peak), longer.disk)
        if before or from_scratch:
            self._history.packages[name] = now

    def measured(self, name: str) -> Measured | None:
        return self._history.packages.get(name)

    def save(self) -> None:
        records.save(self._path, self._history)

    def disk(self, package: Package) -> int:
        measured = self.measured(package.name)
        return max(measured.disk if measured else 0, parse_size(package.recipe.estimate.disk))

    def works(self, packages: Iterable[Package]) -> dict[str, Work]:
        return {package.name: self._work(package) for package in packages}

    def _work(self, package: Package) -> Work:
        spec, estimate = package.recipe.build, package.recipe.estimate
        measured = self.measured(package.name)
        if spec.memory_per_job:
            per_job = parse_size(spec.memory_per_job)
        else:
            per_job = int(measured.peak * _HEADROOM) if measured else _DEFAULT_MEMORY_PER_JOB
        demand = Demand(package.name, per_job, parse_size(spec.memory or "0"), reserves(spec))
        if measured:
            return Work(demand, measured.cpu, measured.serial, package.depends)
        cpu = parse_duration(estimate.cpu) + parse_duration(estimate.cpu_per_gpu) * len(
            package.gpus
        )
        return Work(demand, cpu, parse_duration(estimate.serial), package.depends)
