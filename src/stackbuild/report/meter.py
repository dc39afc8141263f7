"""Processor and memory use over time, in a bounded number of samples."""

import os
from contextlib import suppress
from pathlib import Path

from stackbuild.report.timeline import Sample
from stackbuild.system.machine import cgroups, numbers

MOST_SAMPLES = 600
_FIRST_INTERVAL = 0.2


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
    """When the samples get too many, neighbours are joined, which keeps averages and peaks."""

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
