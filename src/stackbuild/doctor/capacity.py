"""Disk and memory, against estimates. Estimates are guesses, so these never refuse a build."""

from collections.abc import Sequence
from pathlib import Path

from stackbuild.doctor.check import Check, severity
from stackbuild.jobs.budget import Demand
from stackbuild.system import machine
from stackbuild.units import format_size

# With less than this part of an estimate, there is no hope that it was merely too careful.
_HOPELESS = 0.5


def disk(folder: Path, needed: int) -> Check:
    free = machine.free_disk(folder)
    detail = f"{format_size(free)} free for {folder}; the builds take about {format_size(needed)}"
    if free >= needed:
        return Check("disk", "ok", detail)
    hint = "Choose another workspace with -C, or free space: `babs gc`, `babs --clean NAME`."
    return Check("disk", severity(free < needed * _HOPELESS), detail, hint)


def memory(demands: Sequence[Demand], root: Path = machine.ROOT) -> Check:
    """Check that the largest single job fits into memory.

    The budget cuts the number of jobs, so only a single job can be too large.
    """
    total, free = machine.memory(root), machine.free_memory(root)
    detail = f"{format_size(free)} of {format_size(total)} of memory is free"
    if not demands:
        return Check("memory", "ok", detail)
    largest = max(demands, key=lambda demand: demand.memory + demand.memory_per_job)
    needed = largest.memory + largest.memory_per_job
    detail += f"; with one job, {largest.name} takes about {format_size(needed)}"
    if free >= needed:
        return Check("memory", "ok", detail)
    hint = "End other programs, or add memory or swap."
    return Check("memory", severity(total < needed * _HOPELESS), detail, hint)


def budget(allowed: int) -> Check:
    detail = f"builds may use {format_size(allowed)}"
    if allowed <= (total := machine.memory()):
        return Check("memory-budget", "ok", detail)
    detail += f", but there is only {format_size(total)}"
    return Check("memory-budget", "warning", detail, "Lower --memory, unless you count on swap.")
