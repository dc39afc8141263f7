"""Events and tables as plain text, which reads the same on a terminal, in a log and in CI."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TextIO

from stackbuild.events import Event, Finished, Notice, Outcome, Phase, Progress
from stackbuild.units import format_duration

_HEARTBEAT_SECONDS = 60
_ANNOUNCED = {"fetch": "fetching", "prepare": "building"}


def describe(package: str, outcome: Outcome) -> str:
    took = f" in {format_duration(outcome.seconds)}" if outcome.status == "built" else ""
    lines = f"{package}: {outcome.status}{took}: {outcome.reason}".split("\n")
    if outcome.phase and f"{outcome.phase} phase" not in lines[0]:
        lines.append(f"Phase: {outcome.phase}")
    lines += outcome.hint.splitlines()
    lines += [f"Log: {outcome.log}"] if outcome.log else []
    lines += [f"Reproduce: {outcome.reproduce}"] if outcome.reproduce else []
    return "\n    ".join(lines)


class PlainDisplay:
    """Warnings and failures go to `errors`, the rest to `stream`."""

    def __init__(self, stream: TextIO, errors: TextIO) -> None:
        self._stream = stream
        self._errors = errors
        self._counts: Counter[str] = Counter()
        self._started = time.monotonic()
        self._last_heard: dict[str, float] = {}
        self._announced: set[Phase] = set()

    def __call__(self, event: Event) -> None:
        match event:
            case Notice(text, warning):
                self.line(f"warning: {text}" if warning else text, "warning" if warning else "")
            case Finished(package, outcome):
                self._counts[outcome.status] += 1
                if outcome.status != "up-to-date":
                    self.line(describe(package, outcome), outcome.status)
            case _:
                self.activity(event)

    def activity(self, event: Event) -> None:
        now = time.monotonic()
        match event:
            case Phase(package, phase) if phase in _ANNOUNCED and event not in self._announced:
                self._announced.add(event)
                self._last_heard[package] = now
                self.line(f"{package}: {_ANNOUNCED[phase]}")
            case Progress(package, done, total) if (
                now > self._last_heard.setdefault(package, now) + _HEARTBEAT_SECONDS
            ):
                self._last_heard[package] = now
                self.line(f"{package}: {f'step {done} of {total}' if total else 'still building'}")

    def line(self, text: str, kind: str = "") -> None:
        print(
            text, file=self._errors if kind in ("warning", "failed") else self._stream, flush=True
        )

    def close(self) -> None:
        if self._counts:
            counts = ", ".join(
                f"{count} {status}" for status, count in sorted(self._counts.items())
            )
            self.line(f"{counts} ({format_duration(time.monotonic() - self._started)})")


def columns(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    table = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in table)
    return "\n".join(lines)
