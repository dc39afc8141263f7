"""Scores the evidence that an old edit lives on in a new one, from 0 to 1."""

from typing import NamedTuple

from stackbuild.features.patches.match.edits import FILLER, Edit, gpus
from stackbuild.features.patches.match.similarity import (
    NEAR,
    VERY_NEAR,
    MetadataMatch,
    Paths,
    Vocabulary,
    compare_paths,
    is_elsewhere,
    tokens,
)

_DOUBTFUL = 0.4
"""The credit for a line that may be there by chance: too little for a match without metadata."""

# The weight of the equal lines that two edits need. One full line weighs 1.
_ENOUGH_IN_SAME_FILE = 2
_ENOUGH_IN_OTHER_FILE = 3
_ENOUGH_UNDER_OTHER_SUBJECT = 10
"""For a new patch that has the subject of another old one."""
_ENOUGH_WITH_MOVED_CONTEXT = 2
_LITTLE_CONTEXT = 2
"""No more context lines than this cannot show that the code around an edit has moved."""

# The similarity, from 0 to 1, that two lines need. `IN_PLACE` is for edits at one place.
_REWORDED = 0.6
_MODIFIED = 0.4
_NEW_LINE_IN_PLACE = 0.5
_NEW_LINE_ELSEWHERE = 0.7
_MODIFIED_LINE_IN_PLACE = 0.35
_MODIFIED_LINE_ELSEWHERE = 0.6
_FEWEST_REPEATED = 0.3
"""The share of an old line's modification that the new line must repeat."""

# The credit for an adapted line, which stays below that for an equal one.
_IN_PLACE_FACTOR = 0.95
_IN_PLACE_BONUS = 0.03
_ELSEWHERE_FACTOR = 0.6

# A removal of up to this many lines is compared with this many added ones.
_SHORT_REMOVAL = 3
_REWORDINGS_TRIED = 20


class Trace(NamedTuple):
    """Where an old line went."""

    to: Edit
    credit: float
    exact: bool
    whole: bool = True
    """False when the new line does only part of what the old one did."""


class Scorer:
    """Gives credit for equal and for adapted lines."""

    def __init__(self, metadata: MetadataMatch, vocabulary: Vocabulary) -> None:
        self._metadata = metadata
        self._vocabulary = vocabulary

    def credit(self, old: Edit, new: Edit, amount: float, near: float) -> float:
        """What it is worth that two edits have lines of weight `amount` in common."""
        paths = compare_paths(old.file.path, new.file.path)
        if self.only_rewords(old, new):
            return 0.0
        if old.change.project != new.change.project:
            if paths == Paths.DIFFERENT:
                return float(
                    amount >= _ENOUGH_IN_OTHER_FILE
                    and self._metadata.same_commit(old.change, new.change)
                )
            related = self._metadata.signs(old.change, new.change)
            return float(
                amount >= _ENOUGH_IN_OTHER_FILE
                or near > VERY_NEAR
                or bool(related and (near >= NEAR or not old.hunk))
            )
        if paths == Paths.SAME:
            if near >= NEAR or amount >= _ENOUGH_IN_SAME_FILE:
                return _DOUBTFUL if is_elsewhere(old, new) else 1.0
            if amount <= FILLER * len(old.counts) and amount < 1:
                return 0.0
            alone = old.counts.keys() == new.counts.keys() and not is_elsewhere(old, new)
            imports = all(key.startswith((b"+#include", b"+import")) for key in old.counts)
            return 1.0 if alone or imports else _DOUBTFUL
        if amount >= 1 and self._metadata.same_commit(old.change, new.change):
            return 1.0
        if amount >= _ENOUGH_UNDER_OTHER_SUBJECT or (
            amount >= _ENOUGH_IN_OTHER_FILE
            and not self._metadata.has_other_subject(old.change, new.change)
        ):
            return 1.0
        related = self._metadata.signs(old.change, new.change)
        if old.file.created or new.file.created:  # A script that has been renamed.
            return float(amount >= 1 and bool(related or near >= NEAR))
        if paths == Paths.RELOCATED:
            return float(near > VERY_NEAR or bool(related and (near >= NEAR or not old.hunk)))
        # The same line in another file is another fix, unless the code around it has moved too.
        return float(
            near > VERY_NEAR
            and bool(related or amount >= _ENOUGH_WITH_MOVED_CONTEXT)
            and len(old.context_keys) > _LITTLE_CONTEXT
        )

    def only_rewords(self, old: Edit, new: Edit) -> bool:
        """Whether the new edit only changes the lines that the old one removed.

        A patch that changes a line shows it as removed too, but does not do away with it.
        """
        if old.added or not new.added or len(old.removed) > _SHORT_REMOVAL:
            return False
        others = [
            new.written[key] for key in new.added[:_REWORDINGS_TRIED] if new.weights[key] == 1
        ]
        return all(
            any(
                self._vocabulary.similarity(old.written[key], other) > _REWORDED for other in others
            )
            for key in old.removed
        )

    def _predecessor(self, old: Edit, key: bytes) -> bytes | None:
        """The line that an added line is a modification of, if it is not a fresh one."""
        if not key.startswith(b"+") or not old.replaced:
            return None
        line = old.written[key]
        own = tokens(line).keys()
        best = max(old.replaced, key=lambda other: len(own & tokens(other).keys()))
        return best if self._vocabulary.similarity(best, line) >= _MODIFIED else None

    def adaptation(
        self, old: Edit, key: bytes, new: Edit, new_key: bytes, *, in_place: bool
    ) -> Trace | None:
        """Score a new line as an adapted old one. With `in_place`, their edits are at one place."""
        line, other, before = old.written[key], new.written[new_key], self._predecessor(old, key)
        if key.startswith(b"="):
            both_binary = old.file.binary and new.file.binary and old.file.path == new.file.path
            return Trace(new, _DOUBTFUL, exact=False) if both_binary else None
        brought = gpus(line) - gpus(before or b"")
        if brought and not brought & gpus(other):
            return None
        whole = brought <= gpus(other)
        similarity = self._vocabulary.similarity(line, other)
        if before is None:
            if similarity < (_NEW_LINE_IN_PLACE if in_place else _NEW_LINE_ELSEWHERE):
                return None
            return Trace(
                new, similarity * (1 if in_place else _ELSEWHERE_FACTOR), exact=False, whole=whole
            )
        needed = _MODIFIED_LINE_IN_PLACE if in_place else _MODIFIED_LINE_ELSEWHERE
        if similarity < needed and self._vocabulary.similarity(before, other) < needed:
            return None
        if (repeated := self._vocabulary.repeats(before, line, other)) < _FEWEST_REPEATED:
            return None
        # With nothing of its own, the new line is the old one with something left out.
        whole &= repeated == 1 or not tokens(other).keys() <= tokens(line).keys()
        full = _IN_PLACE_FACTOR * repeated + _IN_PLACE_BONUS
        credit = full if in_place else _ELSEWHERE_FACTOR * repeated
        return Trace(new, credit, exact=False, whole=whole)
