"""The options of one command line, and its way of printing."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from stackbuild.display.plain import PlainDisplay
from stackbuild.engine.project import Project
from stackbuild.events import Events
from stackbuild.runs.steps import Request, Steps

if TYPE_CHECKING:
    import typer


@dataclass
class Invocation:
    """`document` is what `--json` prints at the end, also after a failure."""

    root: Path = field(default_factory=Path)
    flags: dict[str, Any] = field(default_factory=dict)
    json: bool = False
    no_deps: bool = False
    dependents: bool = False
    document: dict[str, Any] = field(default_factory=dict)

    def project(self) -> Project:
        """A project for a command that only reads, or says little."""
        events = Events()
        events.subscribe(PlainDisplay(sys.stderr, sys.stderr))
        return Project(self.root, self.flags, events)

    @contextmanager
    def working(self) -> Iterator[Project]:
        """A project whose progress is shown."""
        stream = sys.stderr if self.json else sys.stdout
        display = PlainDisplay(stream, sys.stderr)
        if stream.isatty():
            from stackbuild.display.live import LiveDisplay

            display = LiveDisplay(stream, sys.stderr)
        events = Events()
        events.subscribe(display)
        try:
            yield Project(self.root, self.flags, events)
        finally:
            display.close()

    def run_steps(self, names: list[str], targets: list[str]) -> None:
        with self.working() as project:
            steps = Steps(project, Request(targets, self.no_deps, self.dependents))
            try:
                succeeded = steps.run(names)
            finally:
                self.document["packages"] = steps.report
        if not succeeded:
            sys.exit(1)

    def show(self, document: dict[str, Any], text: str) -> None:
        self.document |= document
        if text and not self.json:
            print(text)

    def finish(self) -> None:
        if self.json:
            print(msgspec.json.format(msgspec.json.encode(self.document, enc_hook=str)).decode())


def invocation(context: "typer.Context") -> Invocation:
    found: Invocation = context.obj
    return found
