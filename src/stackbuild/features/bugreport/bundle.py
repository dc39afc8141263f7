"""The files of a bug report. Nothing gets into the archive but through the redactor."""

import io
import json
import tarfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec

from stackbuild.core.builds.log import Log
from stackbuild.core.system import files
from stackbuild.errors import BabsError, InputError, unwritable
from stackbuild.features.bugreport.redaction import Redactor

_FOLDER = "babs-bug-report"
_HEAD, _TAIL = 256 << 10, 768 << 10


def _bounded(path: Path) -> str:
    """The beginning and the end of a log, in whole lines."""
    with path.open("rb") as stream:
        log = Log(stream)
        head = list(takewhile(lambda line: line.start < _HEAD, log.lines()))
        reached = head[-1].end if head else 0
        tail = list(log.part(reached).tail(_TAIL))
    gap = (tail[0].start if tail else log.end) - reached
    lines = [line.text for line in head] + [f"[{gap} bytes left out]"] * (gap > 0)
    return "\n".join([*lines, *(line.text for line in tail), ""])


class Bundle:
    """The files of a bug report, with their secrets hidden.

    `problems` says what could not be gathered, which is often the fault itself.
    """

    def __init__(self) -> None:
        self.redactor = Redactor()
        self.problems: dict[str, str] = {}
        self._members: dict[str, Any] = {}

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        try:
            yield
        except (BabsError, OSError) as error:
            self.problems[what] = str(error)
        except Exception as error:  # A fault in babs is what a report is for.
            import traceback

            self.problems[what] = "".join(traceback.format_exception(error))

    def add(self, name: str, document: object) -> None:
        self._members[name] = msgspec.to_builtins(document, enc_hook=str)

    def add_file(self, name: str, path: Path) -> None:
        """Add a file if it is there. A link may lead to anything, so none is followed."""
        with self.attempt(name):
            if path.is_file() and not path.is_symlink():
                self._members[name] = _bounded(path)

    def write(self, path: Path) -> dict[str, int]:
        """The size of each member."""
        if self.problems:
            self.add("problems.json", self.problems)
        packed, sizes = io.BytesIO(), {}
        with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=6) as archive:
            for name, content in self._members.items():
                public = self.redactor.data(content)
                text = public if isinstance(public, str) else f"{json.dumps(public, indent=2)}\n"
                raw = text.encode(errors="replace")
                member = tarfile.TarInfo(f"{_FOLDER}/{name}")
                member.size = sizes[name] = len(raw)
                member.mtime = int(time.time())
                archive.addfile(member, io.BytesIO(raw))
        hint = "Name another file with --output."
        try:
            if path.exists() and not path.is_file():
                raise InputError("output", "is not a plain file", place=path, hint=hint)
            files.write(path, packed.getvalue())
        except OSError as error:
            raise unwritable("output", path, error, hint) from error
        return sizes
