"""Follows each changed line of the old patches into the new ones.

A new line accounts for one old line only, and the best claim gets it. So a patch that is gone
cannot hide behind a neighbour that looks like it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stackbuild.features.patches.match.edits import FILLER, Change, Edit
from stackbuild.features.patches.match.scoring import Scorer, Trace
from stackbuild.features.patches.match.similarity import (
    NEAR,
    VERY_NEAR,
    MetadataMatch,
    Paths,
    Vocabulary,
    compare_paths,
    proximity,
    words,
)

_COMMON = 40
"""A line or word that this many new edits hold points at none of them."""
_RAREST_WORDS = 4
"""This many of a line's words vote for the new lines that hold them."""
_CANDIDATES = 4
_VOTE_DIVISOR = 4
"""A line is compared with that many of the best, if they have this part of the winner's votes."""
_PROXIMITY_DIVISOR = 4
"""In ranking those, proximity counts this many times less than credit."""
_EDITS_SEARCHED = 50
"""How many edits of a new patch are searched for lines of the same old one."""
_REPEATED_DIVISOR = 2
"""A line that joined scripts had in common gets this part of the credit again."""

_WordIndex = dict[str, dict[bytes, list[tuple[Edit, bytes]]]]
"""New lines by scope and by each of their words."""


class _Candidate(NamedTuple):
    """A new edit that an old one may have become."""

    rank: float
    old: Edit
    key: bytes
    new_key: bytes
    trace: Trace


class Tracer:
    """Finds, for each old line, the new line that stands for it."""

    def __init__(
        self,
        old: Sequence[Change],
        new: Sequence[Change],
        metadata: MetadataMatch,
        known: Vocabulary,
    ) -> None:
        self._metadata = metadata
        self._scorer = Scorer(metadata, known)
        self._old = [edit for change in old for edit in change.edits]
        self._new = [edit for change in new for edit in change.edits]
        self.traces: dict[Edit, dict[bytes, Trace]] = {edit: {} for edit in self._old}
        self.free = {edit: dict(edit.counts) for edit in self._new}
        """The lines of each new edit that no old line has claimed."""
        self._owners: dict[Edit, set[Change]] = defaultdict(set)
        self._rewritten_by = self._find_rewrites()
        self._chained: set[tuple[Change, Change]] = set()
        for (edit, _), later in self._rewritten_by.items():
            self._chained |= {(edit.change, later.change), (later.change, edit.change)}

    def run(self) -> None:
        # A project's own patches come first, since sister projects carry nearly equal ones.
        for cross_project in (False, True):
            self._trace_equal(cross_project)
            self._trace_rewritten()
            self._trace_adapted(cross_project)
        self._trace_repeated()

    def _open(self, edit: Edit) -> list[bytes]:
        traced = self.traces[edit]
        return [key for key in edit.counts if key not in traced]

    def _trace_equal(self, cross_project: bool) -> None:
        anywhere: dict[bytes, list[Edit]] = defaultdict(list)
        by_file: dict[tuple[str, str], list[Edit]] = defaultdict(list)
        for new in self._new:
            by_file[new.change.project, new.file.path].append(new)
            for key in self.free[new]:
                anywhere[key].append(new)
        crowded: dict[tuple[str, str], dict[bytes, list[Edit]]] = {}

        claims = []
        for old in self._old:
            file = (old.change.project, old.file.path)
            shared: dict[Edit, float] = defaultdict(float)
            for key in self._open(old):
                holders = anywhere.get(key, ())
                if len(holders) > _COMMON:
                    if file not in crowded:
                        crowded[file] = self._by_line(by_file[file])
                    holders = self._holders_nearby(old, key, crowded[file])
                for new in holders:
                    shared[new] += old.weights[key]
            for new, amount in shared.items():
                if (new.change.project != old.change.project) != cross_project:
                    continue
                near = proximity(old, new)
                if credit := self._scorer.credit(old, new, amount, near):
                    paths = compare_paths(old.file.path, new.file.path)
                    fit = amount / sum(old.weights.values()) + near
                    related = self._metadata.rank(old.change, new.change)
                    rank = (paths, -credit, -related if paths else 0, -fit, -related, -amount)
                    claims.append((rank, old, new, credit))
        for _, old, new, credit in sorted(claims, key=lambda claim: claim[0]):
            for key in self._open(old):
                if key in self.free[new]:
                    self._take(old, key, key, Trace(new, credit, exact=True))

    def _by_line(self, edits: list[Edit]) -> dict[bytes, list[Edit]]:
        """The edits by each free line, and by that line together with each line around it."""
        index = defaultdict(list)
        for edit in edits:
            for key in self.free[edit]:
                index[key].append(edit)
                for around in edit.context_keys:
                    index[key + b"\n" + around].append(edit)
        return index

    @staticmethod
    def _holders_nearby(old: Edit, key: bytes, index: dict[bytes, list[Edit]]) -> list[Edit]:
        """Of the many edits to one file that hold a line, those that share the rarest context."""
        choices = [index.get(key + b"\n" + around) for around in sorted(old.context_keys)]
        holders = index.get(key, [])
        if len(holders) > _COMMON:
            holders = min(filter(None, choices), key=len, default=holders)
        return holders[:_COMMON]

    def _take(self, old: Edit, key: bytes, new_key: bytes, trace: Trace) -> None:
        self.traces[old][key] = trace
        self._owners[trace.to].add(old.change)
        free = self.free[trace.to]
        if new_key in free:
            free[new_key] -= old.counts[key]
            if free[new_key] <= 0:
                del free[new_key]

    def _find_rewrites(self) -> dict[tuple[Edit, bytes], Edit]:
        """For each line that an old patch adds, the later edit of its series that removes it."""
        removers: dict[tuple[str, str], dict[bytes, Edit]] = defaultdict(dict)
        rewrites = {}
        for edit in reversed(self._old):
            later = removers[edit.change.project, edit.file.path]
            for key in later.keys() & edit.added:
                if later[key].change is not edit.change and edit.weights[key] > FILLER:
                    rewrites[edit, key] = later[key]
            later.update((b"+" + key[1:], edit) for key in edit.removed)
        return rewrites

    def _trace_rewritten(self) -> None:
        """Account for lines that a later patch of the old series replaced.

        A squash hides a line that one patch adds and the next replaces. Nothing is lost.
        """
        for (old, key), later in self._rewritten_by.items():
            after = self.traces[later]
            if key in self.traces[old] or b"-" + key[1:] in after:
                continue
            if later.added and all(line in after and after[line].exact for line in later.added):
                trace = after[later.added[0]]
            elif not later.added and self.traces[old]:
                trace = next(iter(self.traces[old].values()))
            else:
                continue
            self.traces[old][key] = trace
            after[b"-" + key[1:]] = trace

    def _trace_adapted(self, cross_project: bool) -> None:
        wanted = [
            (old, key)
            for old in self._old
            if not (cross_project and self.traces[old])
            for key in self._open(old)
            if key in old.significance and old.weights[key] > FILLER
        ]
        word_index = self._word_index(
            {scope for old, _ in wanted for scope in _scopes(old, cross_project)}, cross_project
        )
        candidates = [
            candidate
            for old, key in wanted
            for candidate in self._candidates(old, key, word_index, cross_project)
        ]
        for candidate in sorted(candidates, key=lambda candidate: -candidate.rank):
            if candidate.key not in self.traces[candidate.old] and self._is_available(candidate):
                self._take(candidate.old, candidate.key, candidate.new_key, candidate.trace)

    def _is_available(self, candidate: _Candidate) -> bool:
        """Whether the new line can still be claimed.

        Two old patches share a new line only if one rewrote the other's, and no longer does.
        """
        new = candidate.trace.to
        if candidate.new_key in self.free[new]:
            return True
        return b"-" + candidate.key[1:] not in new.counts and any(
            (candidate.old.change, owner) in self._chained for owner in self._owners[new]
        )

    def _word_index(self, scopes: set[str], cross_project: bool) -> _WordIndex:
        """The new lines that could be adapted old ones."""
        chained = {change for change, _ in self._chained}
        word_index: _WordIndex = {scope: defaultdict(list) for scope in scopes}
        for new in self._new:
            indexes = [
                word_index[scope] for scope in _scopes(new, cross_project) if scope in word_index
            ]
            keys = new.counts if self._owners[new] & chained else self.free[new]
            for key in keys if indexes else ():
                if new.weights[key] > FILLER:
                    entry = (new, key)
                    for word in set(words(new.written[key])):
                        for index in indexes:
                            index[word].append(entry)
        return word_index

    def _candidates(
        self, old: Edit, key: bytes, word_index: _WordIndex, cross_project: bool
    ) -> Iterator[_Candidate]:
        """Compares a line with the few that share its rarest words."""
        own = dict.fromkeys(words(old.written[key]))
        votes: dict[tuple[Edit, bytes], float] = defaultdict(float)
        for scope in _scopes(old, cross_project):
            holders = sorted(filter(None, map(word_index[scope].get, own)), key=len)
            for group in holders[:_RAREST_WORDS]:
                for entry in group if len(group) <= _COMMON else ():
                    votes[entry] += 1 / len(group)
        ranked = [
            (new, new_key)
            for new, new_key in sorted(votes, key=votes.__getitem__, reverse=True)
            if new_key[0] == key[0] and (new.change.project != old.change.project) == cross_project
        ]
        for new, new_key in ranked[:_CANDIDATES]:
            if votes[new, new_key] < votes[ranked[0]] / _VOTE_DIVISOR:
                break
            near = proximity(old, new)
            if not self._may_adapt(old, new, near):
                continue
            in_place = near >= NEAR or old.change in self._owners[new]
            if trace := self._scorer.adaptation(old, key, new, new_key, in_place=in_place):
                yield _Candidate(trace.credit + near / _PROXIMITY_DIVISOR, old, key, new_key, trace)

    def _may_adapt(self, old: Edit, new: Edit, near: float) -> bool:
        if self._scorer.only_rewords(old, new):
            return False
        paths = compare_paths(old.file.path, new.file.path)
        related = bool(self._metadata.signs(old.change, new.change))
        if old.change.project != new.change.project:
            return paths != Paths.DIFFERENT and near >= NEAR and (related or near > VERY_NEAR)
        if paths == Paths.SAME or old.change in self._owners[new]:
            return True
        if old.file.created and new.file.created:
            return related
        if self._metadata.same_commit(old.change, new.change) or (
            related
            and any(old.change in self._owners[edit] for edit in new.change.edits[:_EDITS_SEARCHED])
        ):
            return True
        return near >= NEAR and (related or paths == Paths.RELOCATED) and bool(old.removed)

    def _trace_repeated(self) -> None:
        """Account for lines that several created files had in common.

        When a patch's scripts are joined, the lines that they all began with are left once.
        """
        seen: dict[tuple[Change, bytes], Trace] = {}
        scripts = [old for old in self._old if old.file.created]
        for old in scripts:
            seen |= {(old.change, key): trace for key, trace in self.traces[old].items()}
        for old in scripts:
            for key in self._open(old):
                if (trace := seen.get((old.change, key))) and trace.to.file.path != old.file.path:
                    self.traces[old][key] = trace._replace(credit=trace.credit / _REPEATED_DIVISOR)


def _scopes(edit: Edit, cross_project: bool) -> list[str]:
    """Where to look for adapted lines: any file of the project, or else files of that name."""
    project = edit.change.project
    return [edit.part.name] if cross_project else [project, f"{project}/{edit.file.path}"]
