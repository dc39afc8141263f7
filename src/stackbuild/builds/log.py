"""Reads build logs, which may hold any bytes and be gigabytes long."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

_PROGRESS = re.compile(rb"^\[ *(\d+)(?:/(\d+)|%)\]", re.MULTILINE)
_ERROR = re.compile(
    r"\berror:|\bError:|CMake Error|undefined reference|command not found|^\w*Error\b|\*\*\* "
)
_OUT_OF_MEMORY = re.compile(
    r"Killed signal terminated program|unable to execute command: Killed|\] (Error 137|Killed)$"
    r"|^FAILED: \[code=137\]|\d Killed\b|^Killed$|<Signals\.SIGKILL|\{SIGKILL\(-9\)\}"
    r"|virtual memory exhausted|cc1\w*: out of memory|LLVM ERROR: out of memory"
)
_UNUSED = re.compile(r"variables were not used by the project:\s+((?:    \S+\n|\S+\n)+)")
_LONGEST_LINE = 400


def progress(path: Path, start: int) -> tuple[int, int]:
    """The last steps done and in all that ninja or CMake's makefiles printed after `start`."""
    with path.open("rb") as stream:
        stream.seek(max(start, os.fstat(stream.fileno()).st_size - 16384))
        found = _PROGRESS.findall(stream.read())
    return (int(found[-1][0]), int(found[-1][1] or 100)) if found else (0, 0)


def _lines(path: Path, start: int) -> Iterator[str]:
    with path.open("rb") as stream:
        stream.seek(start)
        while line := stream.readline(1 << 20):
            text = line[:_LONGEST_LINE].decode(errors="replace").rstrip()
            yield re.sub(r"\x1b\[[\d;]*\w|[\x00-\x08\x0b-\x1f]", "", text)


def first_error(path: Path, start: int) -> str:
    """The first error after `start` with the lines around it, or else the last lines."""
    lines = _lines(path, start)
    recent: deque[str] = deque(maxlen=10)
    for line in lines:
        if _ERROR.search(line):
            following = [text for _, text in zip(range(6), lines, strict=False)]
            return "\n".join([*list(recent)[-2:], line, *following]).rstrip()
        recent.append(line)
    return "\n".join(recent).rstrip()


def shows_memory_kill(path: Path, start: int) -> bool:
    return any(map(_OUT_OF_MEMORY.search, _lines(path, start)))


def unused_options(path: Path, start: int) -> list[str]:
    found = _UNUSED.search("".join(f"{line}\n" for line in _lines(path, start)))
    return found[1].split() if found else []
