"""A nightly run as JUnit XML: a suite for each stage and GPU set, and a case for each check."""

import time
from collections.abc import Sequence
from xml.etree import ElementTree

from stackbuild.nightly.result import Check, Night


def _totals(checks: Sequence[Check]) -> dict[str, str]:
    return {
        "tests": str(len(checks)),
        "failures": str(sum(one.status == "failed" for one in checks)),
        "errors": "0",
        "time": f"{sum(one.seconds for one in checks):.3f}",
    }


def render(night: Night) -> bytes:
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
