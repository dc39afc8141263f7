"""Writes the four files of a nightly run, however the run ends."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import msgspec

from stackbuild.core.system import files, urls
from stackbuild.errors import BabsError, WorkError, as_work_error, unwritable
from stackbuild.features.ci import summary
from stackbuild.features.ci.findings import Findings
from stackbuild.features.ci.result import Check, NightlyResult
from stackbuild.features.report import page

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


def write(folder: Path, night: NightlyResult) -> NightlyResult:
    """Write the four files, and return the result as it was written."""
    night = msgspec.convert(_publishable(msgspec.to_builtins(night)), NightlyResult)
    files.write(folder / RESULT, msgspec.json.format(msgspec.json.encode(night)) + b"\n")
    files.write(folder / "junit.xml", render(night))
    files.write(folder / "summary.md", summary.render(night).encode())
    template = page.environment("stackbuild.features.ci").get_template("night.html")
    lists = summary.change_lists(night.changes) if night.changes else {}
    files.write(folder / "report.html", template.render(night=night, change_lists=lists).encode())
    return night


@contextmanager
def reporting(
    folder: Path, previous: Path | None, written: Callable[[NightlyResult], None]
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


def _totals(checks: Sequence[Check]) -> dict[str, str]:
    return {
        "tests": str(len(checks)),
        "failures": str(sum(one.status == "failed" for one in checks)),
        "errors": "0",
        "time": f"{sum(one.seconds for one in checks):.3f}",
    }


def render(night: NightlyResult) -> bytes:
    root = ElementTree.Element("testsuites", _totals(night.checks), name="babs nightly")
    stamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(night.started))
    for name, checks in night.suites().items():
        skipped = str(sum(one.status == "skipped" for one in checks))
        suite = ElementTree.SubElement(
            root, "testsuite", _totals(checks), name=name, skipped=skipped, timestamp=stamp
        )
        for check in checks:
            case = ElementTree.SubElement(
                suite, "testcase", classname=name, name=check.name, time=f"{check.seconds:.3f}"
            )
            headline = check.detail.partition("\n")[0]
            if check.status == "failed":
                failure = ElementTree.SubElement(case, "failure", message=headline, type=check.code)
                log = f"Log: {check.log}" if check.log else ""
                failure.text = "\n".join(filter(None, [check.detail, log, check.hint]))
            elif check.status == "skipped":
                ElementTree.SubElement(case, "skipped", message=headline)
            elif check.detail:
                ElementTree.SubElement(case, "system-out").text = check.detail
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"
