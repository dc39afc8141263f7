"""Turns the events of a build run into its timeline."""

import time
from collections import defaultdict

from stackbuild.events import Event, Events, Finished, Notice, Outcome, Phase, Remaining
from stackbuild.plan.package import Package, Plan
from stackbuild.report.meter import Gauge, Meter
from stackbuild.report.timeline import Span, Timeline, Track, last_run
from stackbuild.store.store import Result, Results
from stackbuild.system import records
from stackbuild.workspace.settings import Configuration

_MOST_WARNINGS = 200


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
            stand_in=package.verdict.stand_in,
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
