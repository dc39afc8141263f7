"""Writes the four files of a nightly run, however the run ends."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from stackbuild.errors import BabsError, WorkError, as_work_error, unwritable
from stackbuild.nightly import junit, summary
from stackbuild.nightly.findings import Findings
from stackbuild.nightly.result import Night
from stackbuild.report import page
from stackbuild.system import files, urls

RESULT = "result.json"

# XML allows none of these, and JSON no surrogates, which stand for bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def _publishable(data: Any) -> Any:
    if isinstance(data, dict):
        return {_publishable(key): _publishable(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_publishable(item) for item in data]
    if isinstance(data, str):
        return _UNPRINTABLE.sub("\ufffd", urls.public(data))
    return data


def write(folder: Path, night: Night) -> Night:
    """Returns `night` as it was written."""
    night = msgspec.convert(_publishable(msgspec.to_builtins(night)), Night)
    files.write(folder / RESULT, msgspec.json.format(msgspec.json.encode(night)) + b"\n")
    files.write(folder / "junit.xml", junit.render(night))
    files.write(folder / "summary.md", summary.render(night).encode())
    template = page.environment("stackbuild.nightly").get_template("night.html")
    lists = summary.change_lists(night.changes) if night.changes else {}
    files.write(folder / "report.html", template.render(night=night, change_lists=lists).encode())
    return night


@contextmanager
def reporting(
    folder: Path, previous: Path | None, written: Callable[[Night], None]
) -> Iterator[Findings]:
    """The findings for a run to fill. At its end, `written` gets what the files hold."""
    findings = Findings(folder, previous or folder / RESULT)
    # A run that is killed outright must not leave the last one's success behind.
    error: BabsError | None = WorkError("unfinished", "the run is under way, or was killed")
    try:
        write(folder, findings.night(error))
    except OSError as refused:
        raise unwritable("output", folder, refused, "Choose another --output.") from refused
    try:
        with as_work_error():
            yield findings
        error = None
    except BabsError as known:
        error = known
        raise
    except Exception as bug:
        error = WorkError("internal", f"a fault in babs: {bug!r}", hint="Please report it.")
        raise
    except BaseException:
        error = WorkError("interrupted", "the run was interrupted")
        raise
    finally:
        written(write(folder, findings.night(error)))
