"""Decides, from the patches alone, what became of each patch of an old release."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from stackbuild.patches.edits import Change, Edit
from stackbuild.patches.excerpts import excerpt
from stackbuild.patches.gaps import Gap, find_gaps
from stackbuild.patches.likeness import Kinship, Vocabulary, word_parts
from stackbuild.patches.tracing import Tracer
from stackbuild.patches.twins import find_twins

Status = Literal["kept", "reworked", "merged", "moved", "upstreamed", "dropped", "lost"]

_ENOUGH = 0.5
_ENOUGH_FOR_KIN = 0.25
_ENOUGH_ABROAD = 0.8
_MINOR = 0.1


class Match(msgspec.Struct, frozen=True):
    patch: str
    score: float
    """The share of the old patch that is found in this one."""
    evidence: list[str]


class Fate(msgspec.Struct, frozen=True):
    status: Status
    score: float
    matches: list[Match]
    """Best first. For a lost patch, the one that came closest, if any did."""
    missing: list[Gap] = []


def match(old: Sequence[Change], new: Sequence[Change]) -> dict[Change, Fate]:
    """Each old patch's fate: kept, reworked, merged, moved or lost."""
    kinship = Kinship(old, new)
    twins = find_twins(old, new, kinship)
    fates = {before: _twin_fate(before, after, kinship) for before, after in twins.items()}
    if left := [change for change in old if change not in twins]:
        taken = set(twins.values())
        vocabulary = Vocabulary([*old, *new])
        unclaimed = [change for change in new if change not in taken]
        excerpt(left, unclaimed)
        tracer = Tracer(left, unclaimed, kinship, vocabulary)
        tracer.run()
        fates |= _Judge(tracer, unclaimed, kinship, vocabulary).fates(left)
    return {change: fates[change] for change in old}


def _twin_fate(old: Change, new: Change, kinship: Kinship) -> Fate:
    where = "the same files" if old.paths == new.paths else "files that have moved"
    evidence = [f"the same change to {where}", *kinship.signs(old, new)]
    return Fate("kept", 1.0, [Match(new.label, 1.0, evidence)])


class _Judge:
    """Turns traced lines into a status."""

    def __init__(
        self, tracer: Tracer, new: Sequence[Change], kinship: Kinship, vocabulary: Vocabulary
    ) -> None:
        self._tracer = tracer
        self._new = new
        self._kinship = kinship
        self._vocabulary = vocabulary

    def fates(self, old: Sequence[Change]) -> dict[Change, Fate]:
        shares = {change: self._shares(change) for change in old}
        heirs = {change: self._heirs(change, shares[change]) for change in old}
        ancestors = Counter(heir for some in heirs.values() for heir in some)
        fates = {}
        for change in old:
            if heirs[change]:
                matches = [self._match(change, h, shares[change][h]) for h in heirs[change]]
                status = self._status(change, heirs[change], ancestors)
                score = sum(shares[change][heir] for heir in heirs[change])
                fates[change] = Fate(
                    status, round(score, 2), matches, find_gaps(self._tracer, change, heirs[change])
                )
            elif rewrite := self._rewrite(change, ancestors):
                ancestors[rewrite[0]] += 1
                gaps = find_gaps(self._tracer, change, [rewrite[0]])
                fates[change] = Fate("reworked", rewrite[1].score, [rewrite[1]], gaps)
            else:
                closest = [self._match(change, *best) for best in shares[change].items()][:1]
                score = closest[0].score if closest else 0.0
                fates[change] = Fate("lost", score, closest, find_gaps(self._tracer, change, []))
        return fates

    def _shares(self, old: Change) -> dict[Change, float]:
        """How much of a patch is in each new one, largest first.

        An edit counts by the root of its size, so that one long table does not drown the rest.
        """
        shares: dict[Change, float] = defaultdict(float)
        total = 0.0
        for edit in old.edits:
            size = sum(edit.stakes.values())
            part = edit.part
            heft = math.sqrt(size * (max(1, part.unsettled / part.traced) if edit.hunk else 1))
            total += heft
            for key, trace in self._tracer.traces[edit].items():
                if stake := edit.stakes.get(key):
                    shares[trace.to.change] += trace.credit * heft * stake / size
        return {new: shares[new] / total for new in sorted(shares, key=lambda new: -shares[new])}

    def _heirs(self, old: Change, shares: dict[Change, float]) -> list[Change]:
        """The new patches that carry an old one on; none if they hold too little of it."""
        home = {new: share for new, share in shares.items() if new.project == old.project}
        at_home = round(sum(home.values()), 2)
        if at_home >= _ENOUGH or any(self._is_heir(old, *one) for one in home.items()):
            return list(shares)
        if len(home) == len(shares):
            return []
        best, total = next(iter(shares)), sum(shares.values())
        if all(file.created for file in old.patch.files):
            # Projects get their build scripts from one template, under one subject.
            same = self._kinship.same_commit(old, best)
            return list(shares) if total >= (_ENOUGH if same else 0.99) else []
        needed = _ENOUGH if self._kinship.signs(old, best) else _ENOUGH_ABROAD
        return list(shares) if total >= needed else []

    def _is_heir(self, old: Change, new: Change, share: float) -> bool:
        """Whether a patch that holds less than half of an old one still descends from it."""
        kin = bool(self._kinship.signs(old, new) or (old.gpus and old.gpus <= new.gpus))
        if share >= _ENOUGH_FOR_KIN and kin:
            return True
        revisited = sum(self._is_revisited(edit, new) for edit in old.edits)
        if share >= _ENOUGH_FOR_KIN and revisited >= 2:
            return True
        if not any(self._is_intact(edit, new) for edit in old.edits):
            return False
        offshoot = self._inherited(old, new) >= 0.6
        return share >= 0.3 or kin + offshoot + (share >= _MINOR) >= 2

    def _is_revisited(self, edit: Edit, new: Change) -> bool:
        """Whether the new patch replaces the very same lines, and to a like end."""
        traces = self._tracer.traces[edit]
        found = {key for key, trace in traces.items() if trace.to.change is new}
        return bool(edit.removed) and found.issuperset(edit.counts)

    def _is_intact(self, edit: Edit, new: Change) -> bool:
        traces = [self._tracer.traces[edit].get(key) for key in edit.stakes]
        return max(edit.stakes.values()) >= 1 and all(
            trace and trace.to.change is new and trace.exact and trace.credit == 1
            for trace in traces
        )

    def _inherited(self, old: Change, new: Change) -> float:
        """The share of a new patch that comes from an old one."""
        found = sum(
            edit.stakes.get(key, 0)
            for edit in old.edits
            for key, trace in self._tracer.traces[edit].items()
            if trace.to.change is new
        )
        return found / sum(sum(edit.stakes.values()) for edit in new.edits)

    def _status(self, old: Change, heirs: list[Change], ancestors: Counter[Change]) -> Status:
        best = heirs[0]
        if best.project != old.project:
            return "moved"
        spread = [new for new in heirs[1:] if self._inherited(old, new) >= _ENOUGH]
        if spread or ancestors[best] > 1 or sum(list(self._shares(old).values())[1:]) > 2 * _MINOR:
            return "merged"
        larger = self._inherited(old, best) <= _ENOUGH and len(best.edits) > len(old.edits)
        return "merged" if larger and not self._kinship.signs(old, best) else "reworked"

    def _rewrite(self, old: Change, ancestors: Counter[Change]) -> tuple[Change, Match] | None:
        """A fix that was written anew: related by its message, and with the same words."""
        found = []
        for new in self._new:
            if new.project != old.project or not (signs := self._kinship.signs(old, new)):
                continue
            same_commit = self._kinship.same_commit(old, new)
            scripts = all(file.created for file in old.patch.files)
            edits = [
                edit
                for edit in new.edits
                if edit.file.path in old.paths or (scripts and edit.file.created)
            ]
            if ancestors[new] and not same_commit:
                continue
            if 2 * sum(bool(edit.gpus - new.gpus) for edit in old.edits) > len(old.edits):
                continue
            if same_commit:
                ours = word_parts(_lines(old.edits, b"+"))
                theirs = word_parts(line for edit in edits for line in edit.written.values())
            else:
                # What an edit leaves as it was is shared by every other fix to that line.
                ours = set().union(*map(_new_words, old.edits[:200]))
                theirs = word_parts(e.written[key] for e in edits for key in self._tracer.free[e])
            overlap = self._vocabulary.overlap(ours, theirs)
            if overlap >= (0.4 if same_commit else _ENOUGH):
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
        return Match(new.label, round(share, 2), evidence + self._kinship.signs(old, new))


def _lines(edits: Iterable[Edit], sign: bytes) -> Iterable[bytes]:
    return (edit.written[key] for edit in edits for key in edit.counts if key.startswith(sign))


def _new_words(edit: Edit) -> set[bytes]:
    return word_parts(_lines([edit], b"+")) - word_parts(_lines([edit], b"-"))
