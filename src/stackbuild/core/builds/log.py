"""Reads build logs, which may hold any bytes and be gigabytes long."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

_PROGRESS = re.compile(rb"^\[ *(\d+)(?:/(\d+)|%)\]", re.MULTILINE)
_UNUSED = re.compile(r"variables were not used by the project:\s+((?:    \S+\n|\S+\n)+)")
# Colours, a terminal's links and titles, and control characters.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)
_LONGEST_LINE = 8192
_BLOCK = 1 << 20
_LONGEST_CUE = 64


class Line(NamedTuple):
    """One line of a log. `text` is printable, and holds only the beginning of a huge line."""

    text: str
    start: int
    end: int


def start_anew(path: Path) -> None:
    """Begin an empty log, keeping the one before it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        path.replace(path.with_name("previous.log"))
    path.touch()


def progress(path: Path, start: int) -> tuple[int, int]:
    """The last steps done and in all that ninja or CMake's makefiles printed after `start`."""
    with path.open("rb") as stream:
        stream.seek(max(start, os.fstat(stream.fileno()).st_size - 16384))
        found = _PROGRESS.findall(stream.read(16384))
    return (int(found[-1][0][:18]), int(found[-1][1][:18] or 100)) if found else (0, 0)


def printable(raw: bytes) -> str:
    """One line as a terminal would leave it: of a progress bar, only the last state."""
    last = raw.rstrip(b"\r\n").rpartition(b"\r")[2]
    return _UNPRINTABLE.sub("", last.decode(errors="replace")).rstrip()


class Log:
    """The part of an open log from `start` to `end`, by default its end."""

    def __init__(self, stream: BinaryIO, start: int = 0, end: int | None = None) -> None:
        self._stream = stream
        self.end = os.fstat(stream.fileno()).st_size if end is None else end
        self.start = min(start, self.end)

    def part(self, start: int, end: int | None = None) -> "Log":
        return Log(self._stream, start, self.end if end is None else end)

    def _read(self, start: int, end: int) -> bytes:
        return os.pread(self._stream.fileno(), min(end, self.end) - start, start)

    def lines(self, start: int | None = None) -> Iterator[Line]:
        at = self.start if start is None else start
        while at < self.end:
            self._stream.seek(at)
            rest = raw = self._stream.readline(min(_LONGEST_LINE, self.end - at))
            while rest and not rest.endswith(b"\n"):
                rest = self._stream.readline(min(_BLOCK, self.end - self._stream.tell()))
            if not raw:
                return
            start, at = at, self._stream.tell()
            # Half a word may be half a secret, which nothing would recognise.
            kept = raw if at - start == len(raw) else raw[: raw.rfind(b" ") + 1] + b"[...]"
            yield Line(printable(kept), start, at)

    def tail(self, size: int) -> Iterator[Line]:
        """The whole lines among the last `size` bytes."""
        if self.end - size <= self.start:
            return self.lines()
        lines = self.lines(self.end - size - 1)
        next(lines, None)
        return lines

    def last(self, count: int) -> list[str]:
        """The last lines that are not blank, as far as a few long ones reach."""
        raw = self._read(max(self.start, self.end - 8 * _LONGEST_LINE), self.end)
        texts = map(printable, raw.rstrip().split(b"\n")[-4 * count :])
        return [text for text in texts if text][-count:]

    def lines_with(self, cues: Iterable[re.Pattern[bytes]]) -> Iterator[Line]:
        """The lines that hold a cue. Each cue should start with plain text, which is found fast."""
        done = self.start
        for at in range(self.start, self.end, _BLOCK):
            block = self._read(at, at + _BLOCK + _LONGEST_CUE)
            for hit in sorted(at + one.start() for cue in cues for one in cue.finditer(block)):
                if done <= hit and (line := next(self.lines(self._line_start(hit)), None)):
                    done = line.end
                    yield line

    def _line_start(self, at: int) -> int:
        """In a huge line, a place shortly before `at`."""
        start = max(self.start, at - _LONGEST_LINE // 2)
        before = self._read(start, at)
        found = max(before.rfind(b"\n"), before.rfind(b"\r"))
        return start + found + 1 if found >= 0 or start == self.start else at - 200


def unused_options(path: Path, start: int) -> list[str]:
    """The options that CMake did not use, which it names at the end of its output."""
    with path.open("rb") as stream:
        text = "".join(f"{line.text}\n" for line in Log(stream, start).tail(_BLOCK))
    found = _UNUSED.search(text)
    return found[1].split() if found else []
