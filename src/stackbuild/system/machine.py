"""What this machine offers: processors and memory within its limits, and GPUs."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def _cgroup_values(root: Path, controller: str, name: str) -> Iterator[list[str]]:
    """The words of a control file in this process's cgroup and each one above it.

    `controller` is empty for cgroup v2.
    """
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError):
                    yield (root / "sys/fs/cgroup" / controller / folder / name).read_text().split()


def processors(root: Path = ROOT) -> int:
    quotas = [(words[0], words[1]) for words in _cgroup_values(root, "", "cpu.max")]
    quotas += zip(
        (words[0] for words in _cgroup_values(root, "cpu", "cpu.cfs_quota_us")),
        (words[0] for words in _cgroup_values(root, "cpu", "cpu.cfs_period_us")),
        strict=False,
    )
    limits = [math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit()]
    return max(1, min([len(os.sched_getaffinity(0)), *limits]))


def memory(root: Path = ROOT) -> int:
    limits = [
        *_cgroup_values(root, "", "memory.max"),
        *_cgroup_values(root, "memory", "memory.limit_in_bytes"),
    ]
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([physical, *(int(words[0]) for words in limits if words[0].isdigit())])


def memory_kills(root: Path = ROOT) -> int:
    """How many processes of this cgroup the kernel has killed for memory."""
    for controller, name in (("", "memory.events"), ("memory", "memory.oom_control")):
        for words in _cgroup_values(root, controller, name):
            if "oom_kill" in words:
                return int(words[words.index("oom_kill") + 1])
    return 0


def gpu_versions(kfd: Path) -> list[int]:
    """The `gfx_target_version` of each GPU node, in node order."""
    versions = []
    nodes = (kfd / "kfd/topology/nodes").glob("*/properties")
    for node in sorted(nodes, key=lambda path: path.parent.name.zfill(6)):
        with suppress(OSError):
            found = re.search(r"^gfx_target_version (\d+)", node.read_text(), re.MULTILINE)
            if found and int(found[1]):
                versions.append(int(found[1]))
    return versions


def paths_in_use() -> bytes:
    """The environment, mapped files and folder of every process that can be read, as one text."""
    parts = []
    for name in os.listdir("/proc"):
        if name.isdigit():
            for item in ("environ", "maps", "cmdline"):
                with suppress(OSError):
                    parts.append(Path("/proc", name, item).read_bytes())
            with suppress(OSError):
                parts.append(os.readlink(f"/proc/{name}/cwd".encode()))
    return b"\0".join([*parts, b""])
