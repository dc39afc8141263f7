"""The lines of an old patch that its heirs lack."""

from collections import defaultdict

import msgspec

from stackbuild.patches.edits import Change, FileChange
from stackbuild.patches.tracing import Tracer
from stackbuild.sources.diff import text


class Gap(msgspec.Struct, frozen=True):
    """The lines of one hunk that no new patch has."""

    file: str
    hunk: str
    lines: list[str]


def find_gaps(tracer: Tracer, old: Change, heirs: list[Change]) -> list[Gap]:
    """With no heirs, the whole patch. Otherwise, comments and braces are not worth a report."""
    gaps: dict[tuple[str, str], list[str]] = defaultdict(list)
    heaviest = min(1, max((max(edit.stakes.values()) for edit in old.edits), default=0))
    for edit in old.edits:
        traces = tracer.traces[edit]
        found = {k for k, trace in traces.items() if trace.whole and trace.to.change in heirs}
        absent = [key for key in edit.stakes if key not in found]
        if not absent or (heirs and max(edit.weights[key] for key in absent) < heaviest):
            continue
        shown = absent if found.intersection(edit.stakes) else list(edit.counts)
        where = (edit.file.path, edit.hunk.header if edit.hunk else "")
        gaps[where] += [text(edit.written[key]).removeprefix("=") for key in shown]
    for part in old.files:
        if part.traced < part.unsettled and (count := _untraced(part, heirs)):
            gaps[part.diff.path, ""].append(f"{count} more lines")
    return [Gap(file, hunk, lines) for (file, hunk), lines in gaps.items()]


def _untraced(part: FileChange, heirs: list[Change]) -> int:
    """How many lines past the traced start of a long file no heir has as they are."""
    lines = set(part.keys) - part.settled
    lines.difference_update(*(edit.written for edit in part.change.edits if edit.part is part))
    for heir in heirs:
        lines.difference_update(*(file.keys for file in heir.files if file.name == part.name))
    return len(lines)
