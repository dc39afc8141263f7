"""Decides from the traced lines which new patches succeed an old one, and what they lack."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from stackbuild.core.sources.diff import text
from stackbuild.features.patches.match.edits import Change, Edit, FileChange
from stackbuild.features.patches.match.similarity import MetadataMatch, Vocabulary, word_parts
from stackbuild.features.patches.match.tracing import Tracer

Status = Literal["kept", "reworked", "merged", "moved", "upstreamed", "dropped", "lost"]

# The share of an old patch that has to be found.
_ENOUGH = 0.5
_ENOUGH_IF_RELATED = 0.25
"""With a like subject, date or GPUs, or with several edits to the very same lines."""
_ENOUGH_IF_INTACT = 0.3
"""With one edit that is there unchanged."""
_ENOUGH_CROSS_PROJECT = 0.8
_ENOUGH_FOR_SCRIPTS = 0.99
"""In another project, for a patch that only creates files."""
_MINOR = 0.1
"""Less than this is no sign of a successor."""
_SPREAD = 0.2
"""With more than this outside its best successor, a patch counts as merged."""

_MOSTLY_INHERITED = 0.6
"""A new patch that has this share from an old one has little else in it."""
_FEWEST_REVISITED = 2
"""How many edits to the very same lines relate two patches."""
_FEWEST_WEAK_SIGNS = 2
"""How many signs, each too weak alone, make a successor."""
_ENOUGH_WORDS = 0.5
_ENOUGH_WORDS_IN_SAME_COMMIT = 0.4
"""The share of its uncommon words that a rewritten patch must have kept."""
_EDITS_READ = 200
"""How many edits those words are taken from."""


class Gap(msgspec.Struct, frozen=True):
    """The lines of one hunk that no new patch has."""

    file: str
    hunk: str
    lines: list[str]


class Match(msgspec.Struct, frozen=True):
    """A new patch that holds part of an old one."""

    patch: str
    score: float
    """The share of the old patch that is found in this one."""
    evidence: list[str]


class MatchResult(msgspec.Struct, frozen=True):
    """What became of one old patch."""

    status: Status
    score: float
    matches: list[Match]
    """Best first. For a lost patch, the one that came closest, if any did."""
    missing: list[Gap] = []


class Classifier:
    """Turns traced lines into a status."""

    def __init__(
        self, tracer: Tracer, new: Sequence[Change], metadata: MetadataMatch, vocabulary: Vocabulary
    ) -> None:
        self._tracer = tracer
        self._new = new
        self._metadata = metadata
        self._vocabulary = vocabulary

    def results(self, old: Sequence[Change]) -> dict[Change, MatchResult]:
        shares = {change: self._shares(change) for change in old}
        successors = {change: self._successors(change, shares[change]) for change in old}
        predecessors = Counter(successor for group in successors.values() for successor in group)
        results = {}
        for change in old:
            if successors[change]:
                matches = [self._match(change, h, shares[change][h]) for h in successors[change]]
                status = self._status(change, successors[change], predecessors)
                score = sum(shares[change][successor] for successor in successors[change])
                results[change] = MatchResult(
                    status,
                    round(score, 2),
                    matches,
                    _find_gaps(self._tracer, change, successors[change]),
                )
            elif rewrite := self._rewrite(change, predecessors):
                predecessors[rewrite[0]] += 1
                gaps = _find_gaps(self._tracer, change, [rewrite[0]])
                results[change] = MatchResult("reworked", rewrite[1].score, [rewrite[1]], gaps)
            else:
                closest = [self._match(change, *best) for best in shares[change].items()][:1]
                score = closest[0].score if closest else 0.0
                results[change] = MatchResult(
                    "lost", score, closest, _find_gaps(self._tracer, change, [])
                )
        return results

    def _shares(self, old: Change) -> dict[Change, float]:
        """How much of a patch is in each new one, largest first.

        An edit counts by the root of its size, so that one long table does not drown the rest.
        """
        shares: dict[Change, float] = defaultdict(float)
        total = 0.0
        for edit in old.edits:
            size = sum(edit.significance.values())
            part = edit.part
            edit_weight = math.sqrt(
                size * (max(1, part.unsettled / part.traced) if edit.hunk else 1)
            )
            total += edit_weight
            for key, trace in self._tracer.traces[edit].items():
                if part_weight := edit.significance.get(key):
                    shares[trace.to.change] += trace.credit * edit_weight * part_weight / size
        return {new: shares[new] / total for new in sorted(shares, key=lambda new: -shares[new])}

    def _successors(self, old: Change, shares: dict[Change, float]) -> list[Change]:
        """The new patches that carry an old one on; none if they hold too little of it."""
        own = {new: share for new, share in shares.items() if new.project == old.project}
        in_project = round(sum(own.values()), 2)
        if in_project >= _ENOUGH or any(self._is_successor(old, *one) for one in own.items()):
            return list(shares)
        if len(own) == len(shares):
            return []
        best, total = next(iter(shares)), sum(shares.values())
        if all(file.created for file in old.patch.files):
            # Projects get their build scripts from one template, under one subject.
            same = self._metadata.same_commit(old, best)
            return list(shares) if total >= (_ENOUGH if same else _ENOUGH_FOR_SCRIPTS) else []
        needed = _ENOUGH if self._metadata.signs(old, best) else _ENOUGH_CROSS_PROJECT
        return list(shares) if total >= needed else []

    def _is_successor(self, old: Change, new: Change, share: float) -> bool:
        """Whether a patch that holds less than half of an old one still descends from it."""
        related = bool(self._metadata.signs(old, new) or (old.gpus and old.gpus <= new.gpus))
        if share >= _ENOUGH_IF_RELATED and related:
            return True
        revisited = sum(self._is_revisited(edit, new) for edit in old.edits)
        if share >= _ENOUGH_IF_RELATED and revisited >= _FEWEST_REVISITED:
            return True
        if not any(self._is_intact(edit, new) for edit in old.edits):
            return False
        mostly_inherited = self._inherited(old, new) >= _MOSTLY_INHERITED
        return (
            share >= _ENOUGH_IF_INTACT
            or related + mostly_inherited + (share >= _MINOR) >= _FEWEST_WEAK_SIGNS
        )

    def _is_revisited(self, edit: Edit, new: Change) -> bool:
        """Whether the new patch replaces the very same lines, and to a like end."""
        traces = self._tracer.traces[edit]
        found = {key for key, trace in traces.items() if trace.to.change is new}
        return bool(edit.removed) and found.issuperset(edit.counts)

    def _is_intact(self, edit: Edit, new: Change) -> bool:
        traces = [self._tracer.traces[edit].get(key) for key in edit.significance]
        return max(edit.significance.values()) >= 1 and all(
            trace and trace.to.change is new and trace.exact and trace.credit == 1
            for trace in traces
        )

    def _inherited(self, old: Change, new: Change) -> float:
        """The share of a new patch that comes from an old one."""
        found = sum(
            edit.significance.get(key, 0)
            for edit in old.edits
            for key, trace in self._tracer.traces[edit].items()
            if trace.to.change is new
        )
        return found / sum(sum(edit.significance.values()) for edit in new.edits)

    def _status(
        self, old: Change, successors: list[Change], predecessors: Counter[Change]
    ) -> Status:
        best = successors[0]
        if best.project != old.project:
            return "moved"
        spread = [new for new in successors[1:] if self._inherited(old, new) >= _ENOUGH]
        if spread or predecessors[best] > 1 or sum(list(self._shares(old).values())[1:]) > _SPREAD:
            return "merged"
        larger = self._inherited(old, best) <= _ENOUGH and len(best.edits) > len(old.edits)
        return "merged" if larger and not self._metadata.signs(old, best) else "reworked"

    def _rewrite(self, old: Change, predecessors: Counter[Change]) -> tuple[Change, Match] | None:
        """A fix that was written anew: related by its message, and with the same words."""
        found = []
        for new in self._new:
            if new.project != old.project or not (signs := self._metadata.signs(old, new)):
                continue
            same_commit = self._metadata.same_commit(old, new)
            scripts = all(file.created for file in old.patch.files)
            edits = [
                edit
                for edit in new.edits
                if edit.file.path in old.paths or (scripts and edit.file.created)
            ]
            if predecessors[new] and not same_commit:
                continue
            if 2 * sum(bool(edit.gpus - new.gpus) for edit in old.edits) > len(old.edits):
                continue
            if same_commit:
                ours = word_parts(_lines(old.edits, b"+"))
                theirs = word_parts(line for edit in edits for line in edit.written.values())
            else:
                # What an edit leaves as it was is shared by every other fix to that line.
                ours = set().union(*map(_new_words, old.edits[:_EDITS_READ]))
                theirs = word_parts(e.written[key] for e in edits for key in self._tracer.free[e])
            overlap = self._vocabulary.overlap(ours, theirs)
            if overlap >= (_ENOUGH_WORDS_IN_SAME_COMMIT if same_commit else _ENOUGH_WORDS):
                evidence = [f"rewritten with {overlap:.0%} of its words", *signs]
                found.append((new, Match(new.label, round(overlap / 2, 2), evidence)))
        return max(found, key=lambda pair: pair[1].score, default=None)

    def _match(self, old: Change, new: Change, share: float) -> Match:
        equal = adapted = total = 0
        files = set()
        for edit in old.edits:
            total += sum(edit.counts.values())
            for key, trace in self._tracer.traces[edit].items():
                if trace.to.change is new:
                    equal += edit.counts[key] * trace.exact
                    adapted += edit.counts[key] * (not trace.exact)
                    files.add(trace.to.file.path)
        evidence = [f"{equal} of {total} lines compared are equal"]
        if adapted:
            evidence.append(f"{adapted} adapted")
        if others := sorted(files.difference(old.paths)):
            evidence.append("now in " + ", ".join(others[:3]))
        return Match(new.label, round(share, 2), evidence + self._metadata.signs(old, new))


def _lines(edits: Iterable[Edit], sign: bytes) -> Iterable[bytes]:
    return (edit.written[key] for edit in edits for key in edit.counts if key.startswith(sign))


def _new_words(edit: Edit) -> set[bytes]:
    return word_parts(_lines([edit], b"+")) - word_parts(_lines([edit], b"-"))


def _find_gaps(tracer: Tracer, old: Change, successors: list[Change]) -> list[Gap]:
    """The lines of an old patch that its successors lack.

    With no successors, that is the whole patch. Otherwise, comments and braces are not worth a
    report.
    """
    gaps: dict[tuple[str, str], list[str]] = defaultdict(list)
    heaviest = min(1, max((max(edit.significance.values()) for edit in old.edits), default=0))
    for edit in old.edits:
        traces = tracer.traces[edit]
        found = {k for k, trace in traces.items() if trace.whole and trace.to.change in successors}
        absent = [key for key in edit.significance if key not in found]
        if not absent or (successors and max(edit.weights[key] for key in absent) < heaviest):
            continue
        shown = absent if found.intersection(edit.significance) else list(edit.counts)
        where = (edit.file.path, edit.hunk.header if edit.hunk else "")
        gaps[where] += [text(edit.written[key]).removeprefix("=") for key in shown]
    for part in old.files:
        if part.traced < part.unsettled and (count := _untraced(part, successors)):
            gaps[part.diff.path, ""].append(f"{count} more lines")
    return [Gap(file, hunk, lines) for (file, hunk), lines in gaps.items()]


def _untraced(part: FileChange, successors: list[Change]) -> int:
    """How many lines past the traced start of a long file no successor has as they are."""
    lines = set(part.keys) - part.settled
    lines.difference_update(*(edit.written for edit in part.change.edits if edit.part is part))
    for successor in successors:
        lines.difference_update(*(file.keys for file in successor.files if file.name == part.name))
    return len(lines)
