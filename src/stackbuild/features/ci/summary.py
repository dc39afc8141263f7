"""A nightly run in Markdown, for a job's summary page or a mail."""

import re
from collections import Counter
from collections.abc import Iterator

from stackbuild.features.ci.result import Changes, NightlyResult
from stackbuild.features.report.page import format_date, tally
from stackbuild.units import format_duration, summarise

_MOST_COMMITS = 20
_MOST_WARNINGS = 30


def _text(text: str) -> str:
    """Logs and commit subjects come from others, and must not become links, images or HTML."""
    return re.sub(r"([\\`*_\[\]<>|&~#@$]|:(?=//))", r"\\\1", " ".join(text.split()))


def _block(text: str) -> str:
    fence = "`" * max([2, *map(len, re.findall(r"`+", text))]) + "`"
    return f"{fence}text\n{text}\n{fence}"


def _bullets(heading: str, items: list[str]) -> Iterator[str]:
    if items:
        yield heading
        yield "\n".join(f"- {_text(item)}" for item in items)


def change_lists(changes: Changes) -> dict[str, list[str]]:
    """Each kind of change but the upstream commits, in words."""
    lists = {
        "Newly broken": changes.newly_broken,
        "Fixed": changes.fixed,
        "GPU code lost": [
            f"{one.package} [{one.gpu_set}]: {one.gpu}, in {summarise(one.files)}"
            for one in changes.gpu_code_lost
        ],
        "Slower": [
            f"{one.package} [{one.gpu_set}]: "
            f"from {format_duration(one.before)} to {format_duration(one.now)}"
            for one in changes.slower
        ],
    }
    return {heading: items for heading, items in lists.items() if items}


def _changes(changes: Changes | None) -> Iterator[str]:
    if not changes:
        yield "There is no previous run to compare with."
        return
    yield f"## Since {format_date(changes.since)}"
    if changes.is_empty:
        yield "Nothing changed."
    for heading, items in change_lists(changes).items():
        yield from _bullets(f"### {heading}", items)
    for moved in changes.upstream:
        lines = [f"{one.commit[:12]} {one.subject} ({one.author})" for one in moved.commits]
        if (more := len(lines) - _MOST_COMMITS) > 0:
            lines[_MOST_COMMITS:] = [f"and {more} more in report.html"]
        title = f"{moved.source}: {moved.branch} moved from {moved.before[:12]} to {moved.now[:12]}"
        yield from _bullets(f"### {_text(title)}", [*filter(None, [moved.note]), *lines])


def _paragraphs(night: NightlyResult) -> Iterator[str]:
    yield f"# Nightly{f' of {_text(night.release)}' if night.release else ''}: {night.status}"
    yield f"Began {format_date(night.started)}, and took {format_duration(night.seconds)}."
    yield from _changes(night.changes)
    if night.failures:
        yield "## Failures"
    for check in night.failures:
        yield f"### {_text(check.title)}"
        yield _block("\n".join(filter(None, [check.detail, check.hint])))
        if check.log:
            yield f"Log: {_text(check.log)}"
    yield "## Checks"
    rows = ["| Stage | Passed | Failed | Skipped |", "|---|--:|--:|--:|"]
    for suite, checks in night.suites().items():
        counts = Counter(check.status for check in checks)
        cells = (_text(suite), counts["passed"], counts["failed"], counts["skipped"])
        rows.append(f"| {' | '.join(map(str, cells))} |")
    yield "\n".join(rows)
    sets = [
        f"{name} ({', '.join(timeline.gpus) or 'no GPUs'}): "
        + ", ".join(f"{count} {status}" for status, count in tally(timeline).items())
        for name, timeline in night.gpu_sets.items()
    ]
    yield from _bullets("## GPU sets", sets)
    warnings = night.warnings[:_MOST_WARNINGS]
    if more := len(night.warnings) - len(warnings):
        warnings.append(f"and {more} more in report.html")
    yield from _bullets("## Warnings", warnings)


def render(night: NightlyResult) -> str:
    return "\n\n".join(_paragraphs(night)) + "\n"
