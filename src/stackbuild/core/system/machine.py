"""What this machine offers: processors and memory within its limits, disk space, and GPUs."""

import math
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

ROOT = Path("/")


def cgroups(root: Path, controller: str) -> Iterator[Path]:
    """The folder of this process's cgroup, then each above. `controller` is empty for cgroup v2."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for line in memberships:
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                yield root / "sys/fs/cgroup" / controller / folder


def _cgroup_values(root: Path, controller: str, name: str) -> Iterator[list[str]]:
    """The words of a control file in each of those folders."""
    for folder in cgroups(root, controller):
        with suppress(OSError):
            yield (folder / name).read_text().split()


def numbers(path: Path) -> dict[str, int]:
    """A file of the kernel's with a name and a number on each line."""
    rows = map(str.split, path.read_text().splitlines())
    return {row[0].rstrip(":"): int(row[1]) for row in rows}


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


def free_memory(root: Path = ROOT) -> int:
    with suppress(OSError, KeyError):
        return min(memory(root), numbers(root / "proc/meminfo")["MemAvailable"] * 1024)
    return memory(root)


def nearest(path: Path) -> Path:
    """`path`, or the first one above it that exists."""
    return next(one for one in (path, *path.parents) if os.path.exists(one))


def free_disk(path: Path) -> int:
    return shutil.disk_usage(nearest(path)).free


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


def open_paths(pid: str) -> Iterator[str]:
    """The working folder of a process, then its open files. Nothing for another user's."""
    with suppress(OSError):
        yield os.readlink(f"/proc/{pid}/cwd")
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                yield os.readlink(f"/proc/{pid}/fd/{descriptor}")


def paths_in_use() -> bytes:
    """The environment, files and folder of every process that can be read, as one text."""
    parts = []
    for name in os.listdir("/proc"):
        if name.isdigit():
            for item in ("environ", "maps", "cmdline"):
                with suppress(OSError):
                    parts.append(Path("/proc", name, item).read_bytes())
            parts += map(os.fsencode, open_paths(name))
    return b"\0".join([*parts, b""])
