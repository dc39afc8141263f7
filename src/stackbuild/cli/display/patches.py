"""The results of the `patches` commands as text, and that of `check` as Markdown too."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from stackbuild.cli.display.plain import columns
from stackbuild.features.patches.check import GpuLoss, Report, Row
from stackbuild.features.patches.match.successors import Status
from stackbuild.features.patches.port.porting import Ported
from stackbuild.features.patches.save import Saved
from stackbuild.features.patches.verify import Finding

Listed = Finding | Ported | Saved

_LINES_SHOWN = 40
_LINE_WIDTH = 200
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _tally(statuses: Iterable[str]) -> str:
    counts = Counter(statuses)
    return ", ".join(f"{count} {status}" for status, count in counts.items()) or "no patches"


def as_table(rows: Sequence[Listed]) -> str:
    cells = [
        (f"{row.project}/{row.patch}", row.status, row.detail if isinstance(row, Finding) else "")
        for row in rows
    ]
    table = [columns(("patch", "status", ""), cells), ""] if cells else []
    return _CONTROL.sub("?", "\n".join([*table, _tally(row.status for row in rows)]))


def as_text(report: Report) -> str:
    blocks = []
    if report.patches:
        rows = ([_label(row), _status(row), _score(row), _why(row)] for row in report.patches)
        blocks.append(columns(["patch", "status", "score", "evidence"], rows))
    for row in _troubled(report):
        lines = [*_facts(row), *_missing(row)]
        blocks.append("\n    ".join([f"{_status(row)}: {_label(row)}", *lines]))
    remarks = [*map(_gpus, report.gpus), *report.notes]
    blocks.append("\n".join([*remarks, _summary(report), *_advice(report)]))
    return _CONTROL.sub("?", "\n\n".join(blocks))


def as_markdown(report: Report) -> str:
    blocks = ["## Patches", _escaped(_summary(report)), *_advice(report)]
    for row in _troubled(report):
        missing = "\n".join(_missing(row))
        fence = "`" * max([2, *map(len, re.findall("`+", missing))]) + "`"
        blocks.append(f"### {_status(row).capitalize()}: `{_label(row)}`")
        blocks.append("\n".join(f"- {_escaped(fact)}" for fact in _facts(row)))
        blocks.append(f"{fence}diff\n{missing}\n{fence}")
    if remarks := [*map(_gpus, report.gpus), *report.notes]:
        blocks += ["### Notes", "\n".join(f"- {_escaped(remark)}" for remark in remarks)]
    table = ["| patch | status | score | evidence |", "|---|---|---|---|"]
    for row in report.patches:
        cells = [f"`{_label(row)}`".replace("|", "\\|"), _status(row), _score(row)]
        table.append(f"| {' | '.join(cells)} | {_escaped(_why(row))} |")
    blocks += ["### Every patch", "\n".join(table)]
    return _CONTROL.sub("?", "\n\n".join(blocks))


def _escaped(text: str) -> str:
    return re.sub(r"([\\|<>*\[\]])", r"\\\1", text)


def _troubled(report: Report) -> list[Row]:
    """Losses come last, where a terminal leaves them in view."""
    rows = report.patches
    return [row for row in rows if row.partial] + [row for row in rows if row.status == "lost"]


def _label(row: Row) -> str:
    return f"{row.project}/{row.patch}".lstrip("/")


def _status(row: Row) -> str:
    return f"{row.status} in part" if row.partial else row.status


def _score(row: Row) -> str:
    return f"{row.score:.2f}" if row.match else ""


def _why(row: Row) -> str:
    if row.match:
        return "; ".join(f"{one.patch} ({', '.join(one.evidence)})" for one in row.matches)
    found = "the new source has the change" if row.status == "upstreamed" else ""
    return " ".join(row.reason.split()) or found


def _facts(row: Row) -> Iterator[str]:
    yield f"Subject: {row.subject}"
    if row.status == "lost":
        for one in row.matches:
            yield f"Closest: {one.patch}, score {one.score:.2f} ({', '.join(one.evidence)})"
        yield {
            True: "It still applies to the new source.",
            False: "It no longer applies to the new source.",
            None: "Whether it still applies, or is upstream, could not be tested.",
        }[row.applies]


def _missing(row: Row) -> list[str]:
    lines = [line for gap in row.missing for line in (f"{gap.file} {gap.hunk}".strip(), *gap.lines)]
    shown = [x[:_LINE_WIDTH] + "..." * (len(x) > _LINE_WIDTH) for x in lines[:_LINES_SHOWN]]
    rest = len(lines) - len(shown)
    return [*shown, f"... and {rest} more; see --json"] if rest else shown


def _gpus(loss: GpuLoss) -> str:
    gpus = ", ".join(loss.gpus)
    if loss.seen_in == "manifest":
        return f"{loss.project} no longer supports {gpus}."
    return f"The patches of {loss.project} no longer add {gpus}."


def _summary(report: Report) -> str:
    statuses = sorted((row.status for row in report.patches), key=get_args(Status).index)
    partial = sum(row.partial for row in report.patches)
    suffix = f"; {partial} of them only in part" if partial else ""
    return f"{report.old} to {report.new}: {_tally(statuses)}{suffix}"


def _advice(report: Report) -> list[str]:
    if not report.fails(strict=False):
        return []
    return [
        "Carry a lost patch over with `babs patches port`, or add `PROJECT/FILE: the reason` "
        "to the new release's dropped.yaml."
    ]
