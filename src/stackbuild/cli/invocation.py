"""The options of one command line, and its way of printing."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from stackbuild.display.plain import PlainDisplay
from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.events import Events
from stackbuild.runs.steps import Request, Steps

if TYPE_CHECKING:
    import typer


class Performer(Protocol):
    """The steps of a native stack, or those of a rocm_sdk_builder checkout."""

    report: dict[str, object]

    def run(self, steps: Sequence[str]) -> bool: ...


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
            self.perform(Steps(project, Request(targets, self.no_deps, self.dependents)), names)

    def perform(self, steps: Performer, names: list[str]) -> None:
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

    def show_log(self, package: str, file: Path, *, path_only: bool) -> None:
        if not file.exists():
            hint = f"Run `babs -rb {package}`."
            raise InputError("no-log", f"{package} has no build log", hint=hint)
        self.show({"package": package, "log": file}, str(file) if path_only else "")
        if not (path_only or self.json):
            with file.open("rb") as stream:
                shutil.copyfileobj(stream, sys.stdout.buffer)

    def finish(self) -> None:
        if self.json:
            print(msgspec.json.format(msgspec.json.encode(self.document, enc_hook=str)).decode())


def invocation(context: "typer.Context") -> Invocation:
    found: Invocation = context.obj
    return found
