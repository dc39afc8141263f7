"""The live view on a terminal: a row for each package at work, under the lines that are final."""

import os
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO

from stackbuild.cli.display.plain import PlainDisplay
from stackbuild.events import Event, Finished, Phase, Progress, Remaining
from stackbuild.units import counted, format_duration

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_STYLES = {
    "built": "green",
    "restored": "cyan",
    "skipped": "yellow",
    "warning": "yellow",
    "failed": "bold red",
    "blocked": "red",
}


@dataclass
class _Row:
    """What is shown of one package that is at work."""

    phase: str = ""
    progress: Progress | None = None
    started: float = field(default_factory=time.monotonic)


class LiveDisplay(PlainDisplay):
    """Shows a row for each running package on a terminal.

    Rich is imported when the first package starts work, so a run with nothing to do is quick.
    """

    def __init__(self, stream: TextIO, errors: TextIO) -> None:
        super().__init__(stream, errors)
        self._rows: dict[str, _Row] = {}
        self._remaining: Remaining | None = None
        self._live: Live | None = None
        self._can_redraw = os.environ.get("TERM") not in ("dumb", "unknown")

    def __call__(self, event: Event) -> None:
        if isinstance(event, Finished):
            self._rows.pop(event.package, None)
        super().__call__(event)

    def activity(self, event: Event) -> None:
        if not self._can_redraw:
            super().activity(event)
            return
        match event:
            case Phase(package, ""):
                self._rows.pop(package, None)
            case Phase(package, phase):
                self._rows.setdefault(package, _Row()).phase = phase
                self._start()
            case Progress(package) if package in self._rows:
                self._rows[package].progress = event
            case Remaining():
                self._remaining = event

    def _start(self) -> None:
        if self._live is None:
            from rich.console import Console
            from rich.live import Live

            console = Console(file=self._stream, highlight=False)
            self._live = Live(console=console, get_renderable=self._render, transient=True)
            self._live.start()

    def _render(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        now = time.monotonic()
        table = Table.grid(padding=(0, 2))
        for width in (16, 9, 0, 9, 7, 0):
            table.add_column(min_width=width, no_wrap=True)
        for name, row in list(self._rows.items()):
            steps = row.progress if row.progress and row.progress.total else None
            jobs = row.progress.jobs if row.progress else 0
            table.add_row(
                Text(name, "bold"),
                row.phase,
                ProgressBar(steps.total if steps else None, steps.done if steps else 0, width=16),
                f"{steps.done}/{steps.total}" if steps else "",
                counted(jobs, "job") if jobs else "",
                format_duration(now - row.started),
            )
        footer = f"{format_duration(now - self._started)} so far"
        if left := self._remaining:
            footer += f"; {left.packages} to go, about {format_duration(left.seconds)} left"
        return Group(table, Text(footer, "dim"))

    def line(self, text: str, kind: str = "") -> None:
        if self._live is None or (kind in ("warning", "failed") and not self._errors.isatty()):
            super().line(text, kind)
            return
        from rich.text import Text

        first, newline, rest = text.partition("\n")
        styled = Text.assemble((first, _STYLES.get(kind, "")), newline + rest)
        self._live.console.print(styled, soft_wrap=True)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
        super().close()
