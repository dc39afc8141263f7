"""Turns the events of a build run into its timeline, with its use of processors and memory."""

import os
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from stackbuild.core.plan.package import Package, Plan
from stackbuild.core.store.store import Result, Results
from stackbuild.core.system import records
from stackbuild.core.system.machine import cgroups, numbers
from stackbuild.core.workspace.settings import Configuration
from stackbuild.events import Event, Events, Finished, Notice, Outcome, Phase, Remaining
from stackbuild.features.report.timeline import Sample, Span, Timeline, Track, last_run

MOST_SAMPLES = 600
_FIRST_INTERVAL = 0.2
_MOST_WARNINGS = 200


class Gauge:
    """Reads this process's control group, since /proc shows a container all of its host."""

    def __init__(self, root: Path = Path("/")) -> None:
        self._proc = root / "proc"
        self._group: Path | None = None
        with suppress(OSError, LookupError, ValueError):
            if group := next(cgroups(root, ""), None):
                self._of_group(group)
                self._group = group

    def read(self) -> tuple[float, int] | None:
        """Processor seconds so far, and bytes that are not cached files. None if unknown."""
        with suppress(OSError, LookupError, ValueError):
            return self._of_group(self._group) if self._group else self._of_machine()
        return None

    def _of_group(self, group: Path) -> tuple[float, int]:
        memory = numbers(group / "memory.stat")
        return numbers(group / "cpu.stat")["usage_usec"] / 1e6, memory["anon"] + memory["shmem"]

    def _of_machine(self) -> tuple[float, int]:
        with (self._proc / "stat").open() as stream:
            user, nice, system, _, _, irq, soft = map(int, stream.readline().split()[1:8])
        memory = numbers(self._proc / "meminfo")
        seconds = (user + nice + system + irq + soft) / os.sysconf("SC_CLK_TCK")
        return seconds, (memory["MemTotal"] - memory["MemAvailable"]) * 1024


class Meter:
    """Samples the machine's load, in a bounded number of samples.

    When the samples get too many, neighbours are joined, which keeps averages and peaks.
    """

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._interval = _FIRST_INTERVAL
        self._peak = 0
        first = gauge.read()
        # Each holds the time, the processor seconds so far, and the peak since the one before.
        self._points = [(0.0, first[0], 0)] if first else []

    def measure(self, now: float, *, last: bool = False) -> None:
        if not (self._points and (reading := self._gauge.read())):
            return
        self._peak = max(self._peak, reading[1])
        # The kernel counts in ticks, so a very short sample would be noise.
        if now - self._points[-1][0] < (_FIRST_INTERVAL if last else self._interval):
            return
        self._points.append((now, reading[0], self._peak))
        self._peak = 0
        if len(self._points) > MOST_SAMPLES:
            pairs = zip(self._points[1::2], self._points[2::2], strict=True)
            self._points[1:] = [(*later[:2], max(one[2], later[2])) for one, later in pairs]
            self._interval = now / len(self._points)

    def samples(self) -> tuple[Sample, ...]:
        return tuple(
            Sample(round(end, 2), round(max(used - before, 0) / (end - start), 2), peak)
            for (start, before, _), (end, used, peak) in zip(
                self._points, self._points[1:], strict=False
            )
        )


class Recorder:
    """A subscriber that notes when each package entered each phase, and how it ended."""

    def __init__(self, configuration: Configuration) -> None:
        self._configuration = configuration
        self._date = time.time()
        self._started = time.monotonic()
        self._meter = Meter(Gauge())
        self._open: dict[str, tuple[str, float]] = {}
        self._spans: dict[str, list[Span]] = defaultdict(list)
        self._outcomes: dict[str, Outcome] = {}
        self._warnings: list[str] = []

    def _now(self) -> float:
        return round(time.monotonic() - self._started, 3)

    def __call__(self, event: Event) -> None:
        match event:
            case Remaining():
                self._meter.measure(self._now())
            case Phase(package, phase):
                self._enter(package, phase)
            case Finished(package, outcome):
                self._enter(package, "")
                self._outcomes[package] = outcome
            case Notice(text, True) if len(self._warnings) < _MOST_WARNINGS:
                self._warnings.append(text)

    def _enter(self, package: str, phase: str) -> None:
        now = self._now()
        if left := self._open.pop(package, None):
            self._spans[package].append(Span(*left, now))
        if phase:
            self._open[package] = phase, now

    def finish(self, plan: Plan, results: Results | None = None) -> Timeline:
        """The timeline so far. `results` tell which GPU code was made."""
        for package in list(self._open):
            self._enter(package, "")
        self._meter.measure(self._now(), last=True)
        made = {name: result for name, (_, result) in (results or {}).items()}
        return Timeline(
            started=round(self._date, 3),
            seconds=self._now(),
            release=plan.release.name,
            gpus=plan.chosen,
            runs_as=plan.runs_as,
            jobs=self._configuration.jobs,
            memory=self._configuration.memory,
            packages={
                name: self._track(one, made.get(name)) for name, one in plan.packages.items()
            },
            samples=self._meter.samples(),
            warnings=tuple(self._warnings),
        )

    def _track(self, package: Package, result: Result | None) -> Track:
        stopped = Outcome("blocked", "the run stopped before it was done")
        return Track(
            outcome=self._outcomes.get(package.name, stopped),
            depends=package.depends,
            spans=tuple(self._spans[package.name]),
            gpus=package.gpus if package.needs_gpus else None,
            stand_in=package.gpu_decision.stand_in,
            output=result.output if result else "",
            clean=bool(result and result.clean),
            gpu_code=result.gpu_code if result else {},
        )

    def save(self, plan: Plan, results: Results, events: Events) -> None:
        """Keep the run for `babs report`. A full disk must not hide how the run itself ended."""
        try:
            records.save(last_run(self._configuration.workspace), self.finish(plan, results))
        except (OSError, UnicodeEncodeError) as error:
            events.warn(f"this run cannot be kept for `babs report`: {error}")
