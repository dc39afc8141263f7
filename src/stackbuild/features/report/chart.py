"""A timeline laid out for the page. Positions are percentages, so the page needs no script."""

from collections.abc import Sequence

from msgspec import Struct

from stackbuild.core.binaries.targets import covers
from stackbuild.features.report.timeline import Timeline, Track
from stackbuild.units import counted, format_size

_TICK_SECONDS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200)
_MOST_TICKS = 8


class Bar(Struct, frozen=True):
    """One phase of a package on the timeline."""

    phase: str
    left: float
    width: float
    seconds: float


class Row(Struct, frozen=True):
    """One package on the timeline."""

    package: str
    critical: bool
    failed: bool
    seconds: float
    bars: list[Bar]


class Curve(Struct, frozen=True):
    """The use of processors or of memory over time.

    `points` outline an area in a square of 100. `level` is the height of a labelled line.
    """

    name: str
    points: str
    level: float
    level_text: str
    summary: str


class Cell(Struct, frozen=True):
    """One cell of the table of GPUs."""

    kind: str
    text: str


class Chart:
    """Lays a timeline out for the report's page."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.critical = timeline.critical_path()
        self._length = max(timeline.seconds, 0.001)

    def _percent(self, seconds: float) -> float:
        return round(100 * seconds / self._length, 3)

    def rows(self) -> list[Row]:
        """The packages that did something, in the order in which their builds began."""
        tracks = [(name, one) for name, one in self.timeline.packages.items() if one.spans]
        tracks.sort(key=lambda item: item[1].build_start)
        return [
            Row(
                package=name,
                critical=name in self.critical,
                failed=track.outcome.status == "failed",
                seconds=sum(span.seconds for span in track.spans),
                bars=[
                    Bar(s.phase, self._percent(s.start), self._percent(s.seconds), s.seconds)
                    for s in track.spans
                ],
            )
            for name, track in tracks
        ]

    def ticks(self) -> list[tuple[float, str]]:
        least = self._length / _MOST_TICKS
        step = next((one for one in _TICK_SECONDS if one >= least), (least // 3600 + 1) * 3600)
        size, unit = (3600, "h") if step >= 3600 else (60, "min") if step >= 60 else (1, "s")
        times = (step * number for number in range(int(self._length * 0.96 / step) + 1))
        return [(self._percent(time), f"{time / size:g} {unit}") for time in times]

    def curves(self) -> list[Curve]:
        timeline = self.timeline
        if not (samples := timeline.samples):
            return []
        starts = [0.0, *(one.end for one in samples)]
        used = sum(
            one.processors * (one.end - start) for one, start in zip(samples, starts, strict=False)
        )
        memory = [one.memory for one in samples]
        peak, budget = max(memory), timeline.memory
        # Against a budget far above it, the curve would be a flat line.
        level = budget if peak * 4 > budget else peak
        return [
            self._curve(
                "CPU",
                [one.processors for one in samples],
                (timeline.jobs, counted(timeline.jobs, "job")),
                f"{used / samples[-1].end:.1f} cores on average",
            ),
            self._curve(
                "Memory",
                memory,
                (level, format_size(level)),
                f"peak {format_size(peak)} of {format_size(budget)}",
            ),
        ]

    def _curve(
        self, name: str, values: Sequence[float], level: tuple[int, str], summary: str
    ) -> Curve:
        top = max(*values, level[0], 1) * 1.1
        points, left = ["0,100"], 0.0
        for sample, value in zip(self.timeline.samples, values, strict=True):
            right, y = self._percent(sample.end), round(100 - 100 * value / top, 1)
            points += [f"{left},{y}", f"{right},{y}"]
            left = right
        outline = " ".join([*points, f"{left},100"])
        return Curve(name, outline, round(100 * level[0] / top, 1), level[1], summary)

    def gpu_table(self) -> dict[str, list[Cell]]:
        """For each package that has to do with GPUs, a cell for each chosen one."""
        return {
            name: [self._cell(track, gpu) for gpu in self.timeline.gpus]
            for name, track in self.timeline.packages.items()
            if self.timeline.gpus and (track.gpus is not None or track.gpu_code)
        }

    def _cell(self, track: Track, chosen: str) -> Cell:
        gpu, status = self.timeline.runs_as.get(chosen, chosen), track.outcome.status
        count = sum(any(covers(one, gpu) for one in held) for held in track.gpu_code.values())
        if count:
            through = f" as {gpu}" if gpu != chosen else ""
            return Cell("passed", counted(count, "file") + through)
        if track.stand_in and track.gpus and track.outcome.ok:
            return Cell("blocked", f"stand-in {track.gpus[0]}")
        if track.gpus is not None and gpu not in track.gpus:
            return Cell("skipped", "not supported")
        return Cell("skipped", "no code") if track.output else Cell(status, status)
