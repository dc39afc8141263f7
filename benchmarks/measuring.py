"""Times commands, and prints each figure beside its baseline and target."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

BABS = Path(sys.executable).with_name("babs")
CORES = len(os.sched_getaffinity(0))
# A compiler cache would make every cold build after the first a warm one.
ENV = {**os.environ, "BABS_CCACHE": "false"}


class Timing(NamedTuple):
    """`busy` is the part of the cores' time that went to the command and its children."""

    seconds: float
    busy: float
    peak_mb: float
    output: str


def timed(argv: Sequence[object], cwd: Path) -> Timing:
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        started = time.perf_counter()
        child = subprocess.Popen(list(map(str, argv)), cwd=cwd, env=ENV, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        printed = out.read().decode(errors="replace")
        if child.returncode:
            sys.exit(
                f"{argv} failed:\n{printed[-3000:]}{err.read().decode(errors='replace')[-3000:]}"
            )
    busy = (usage.ru_utime + usage.ru_stime) / seconds / CORES
    return Timing(seconds, busy, usage.ru_maxrss / 1024, printed)


def babs(workspace: Path, *args: object) -> Timing:
    workspace.mkdir(parents=True, exist_ok=True)
    return timed([BABS, "--json", *args], workspace)


def packages(timing: Timing, status: str) -> list[str]:
    rows: dict[str, Any] = json.loads(timing.output)["packages"]
    return sorted(name for name, row in rows.items() if row["status"] == status)


def build(workspace: Path, built: int, *args: object) -> Timing:
    """A `babs -b` that has to build exactly `built` packages."""
    timing = babs(workspace, "-b", *args)
    if len(names := packages(timing, "built")) != built:
        sys.exit(f"expected {built} packages to build in {workspace}, but these did: {names}")
    return timing


def median(timings: Sequence[Timing]) -> Timing:
    middle = statistics.median_low(timing.seconds for timing in timings)
    return next(timing for timing in timings if timing.seconds == middle)


def repeated(measure: Callable[[], Timing], times: int = 7) -> Timing:
    return median([measure() for _ in range(times)])


def report(work: str, figure: str, baseline: str, target: str, met: bool | None) -> None:
    verdict = {True: "met", False: "MISSED", None: ""}[met]
    print(f"| {work} | {figure} | {baseline} | {target} | {verdict} |", flush=True)
