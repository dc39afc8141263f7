"""Checks the disk, the memory and the GPUs. None of these ever refuses a build.

Estimates are guesses, and no build needs a GPU.
"""

import grp
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from stackbuild.core.jobs.budget import Demand
from stackbuild.core.plan.package import Plan
from stackbuild.core.system import machine
from stackbuild.core.system.machine import ROOT
from stackbuild.features.doctor.check import Check, severity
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


def _read(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _is_wsl(root: Path) -> bool:
    return bool(re.search("(?i)microsoft|wsl", _read(root / "proc/sys/kernel/osrelease")))


def _is_open(path: Path) -> bool:
    return os.access(path, os.R_OK | os.W_OK)


def _access_hint(device: Path) -> str:
    status = device.stat()
    if status.st_gid and status.st_mode & 0o060 == 0o060:
        with suppress(KeyError):
            group = grp.getgrgid(status.st_gid).gr_name
            return f"Run `sudo usermod -aG {group} $USER`, and log in again."
    return "Give it to a group of yours, such as render: by a udev rule, or with --group-add."


def kfd(root: Path = ROOT) -> Check:
    device, nodes = root / "dev/kfd", sorted(root.glob("dev/dri/renderD*"))
    passing = "A container needs --device /dev/kfd --device /dev/dri."
    if not device.exists():
        hint = "WSL has none." if _is_wsl(root) else f"Load the amdgpu driver. {passing}"
        return Check("kfd", "warning", f"no {device}: the SDK builds, but finds no GPU", hint)
    if not _is_open(device):
        return Check("kfd", "warning", f"you may not open {device}", _access_hint(device))
    if not nodes:
        return Check("kfd", "warning", f"no render node in {root / 'dev/dri'}", passing)
    if not any(map(_is_open, nodes)):
        return Check("kfd", "warning", f"you may not open {nodes[0]}", _access_hint(nodes[0]))
    return Check("kfd", "ok", f"you may open {device} and a render node")


def wsl(workspace: Path, root: Path = ROOT) -> Check:
    if not _is_wsl(root):
        return Check("wsl", "ok", "not WSL")
    detail = "this is WSL, where a GPU is behind /dev/dxg and needs AMD's runtime for WSL"
    hint = "The SDK builds here. `memory` in .wslconfig sets how much memory it gets."
    mounts = re.findall(r"(?m)^\S+ (\S+) (?:9p|drvfs|virtiofs) ", _read(root / "proc/self/mounts"))
    if any(map(workspace.is_relative_to, mounts)):
        detail += "; the workspace is on a Windows drive, which is slow and ignores letter case"
        hint += " Move the workspace to your Linux home."
    return Check("wsl", "warning", detail, hint)


def choice(plan: Plan, present: Sequence[str]) -> Check:
    """Check the chosen GPUs against the plan, and against those `present` in this machine."""
    hint = "Choose with `babs -c`, or with --gpus."
    for name, package in plan.packages.items():
        if package.gpu_decision.refused:
            return Check("gpus", "failed", f"{name} {package.gpu_decision.remark}", hint)
    if not any(package.needs_gpus for package in plan.packages.values()):
        return Check("gpus", "ok", "no package depends on the choice")
    has = f"this machine has {', '.join(present)}"
    if not plan.chosen:
        return Check("gpus", "warning", "none is chosen" + (f"; {has}" if present else ""), hint)
    chosen = ", ".join(plan.chosen)
    if not set(present) <= set(plan.chosen):
        return Check("gpus", "warning", f"{has}, but the choice is {chosen}", hint)
    return Check("gpus", "ok", chosen)
