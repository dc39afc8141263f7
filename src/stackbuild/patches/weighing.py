"""What it is worth that an old edit and a new one have equal or similar lines."""

from typing import NamedTuple

from stackbuild.patches.edits import FILLER, Edit, gpus
from stackbuild.patches.likeness import (
    Kinship,
    Paths,
    Vocabulary,
    compare_paths,
    is_elsewhere,
    tokens,
)

NEAR = 0.5
_DOUBTFUL = 0.4
"""The credit for a line that may be there by chance: too little for a match without kinship."""


class Trace(NamedTuple):
    """Where an old line went."""

    to: Edit
    credit: float
    exact: bool
    whole: bool = True
    """False when the new line does only part of what the old one did."""


class Weigher:
    def __init__(self, kinship: Kinship, vocabulary: Vocabulary) -> None:
        self._kinship = kinship
        self._vocabulary = vocabulary

    def credit(self, old: Edit, new: Edit, amount: float, near: float) -> float:
        """What it is worth that two edits have lines of weight `amount` in common."""
        paths = compare_paths(old.file.path, new.file.path)
        if self.only_rewords(old, new):
            return 0.0
        if old.change.project != new.change.project:
            if paths == Paths.DIFFERENT:
                return float(amount >= 3 and self._kinship.same_commit(old.change, new.change))
            kin = self._kinship.signs(old.change, new.change)
            return float(amount >= 3 or near > 0.8 or bool(kin and (near >= NEAR or not old.hunk)))
        if paths == Paths.SAME:
            if near >= NEAR or amount >= 2:
                return _DOUBTFUL if is_elsewhere(old, new) else 1.0
            if amount <= FILLER * len(old.counts) and amount < 1:
                return 0.0
            alone = old.counts.keys() == new.counts.keys() and not is_elsewhere(old, new)
            imports = all(key.startswith((b"+#include", b"+import")) for key in old.counts)
            return 1.0 if alone or imports else _DOUBTFUL
        if amount >= 1 and self._kinship.same_commit(old.change, new.change):
            return 1.0
        if amount >= 10 or (
            amount >= 3 and not self._kinship.is_spoken_for(old.change, new.change)
        ):
            return 1.0
        kin = self._kinship.signs(old.change, new.change)
        if old.file.created or new.file.created:  # A script that has been renamed.
            return float(amount >= 1 and bool(kin or near >= NEAR))
        if paths == Paths.RELOCATED:
            return float(near > 0.8 or bool(kin and (near >= NEAR or not old.hunk)))
        # The same line in another file is another fix, unless the code around it has moved too.
        return float(near > 0.8 and bool(kin or amount >= 2) and len(old.surroundings) > 2)

    def only_rewords(self, old: Edit, new: Edit) -> bool:
        """A patch that changes a line shows it as removed too, but does not do away with it."""
        if old.added or not new.added or len(old.removed) > 3:
            return False
        others = [new.written[key] for key in new.added[:20] if new.weights[key] == 1]
        return all(
            any(self._vocabulary.similarity(old.written[key], other) > 0.6 for other in others)
            for key in old.removed
        )

    def _predecessor(self, old: Edit, key: bytes) -> bytes | None:
        """The line that an added line is a modification of, if it is not a fresh one."""
        if not key.startswith(b"+") or not old.replaced:
            return None
        line = old.written[key]
        own = tokens(line).keys()
        best = max(old.replaced, key=lambda other: len(own & tokens(other).keys()))
        return best if self._vocabulary.similarity(best, line) >= 0.4 else None

    def adaptation(
        self, old: Edit, key: bytes, new: Edit, new_key: bytes, *, placed: bool
    ) -> Trace | None:
        """A new line as an adapted old one. With `placed`, the two are known to be at one place."""
        line, other, before = old.written[key], new.written[new_key], self._predecessor(old, key)
        if key.startswith(b"="):
            both_binary = old.file.binary and new.file.binary and old.file.path == new.file.path
            return Trace(new, _DOUBTFUL, exact=False) if both_binary else None
        brought = gpus(line) - gpus(before or b"")
        if brought and not brought & gpus(other):
            return None
        whole = brought <= gpus(other)
        likeness = self._vocabulary.similarity(line, other)
        if before is None:
            if likeness < (0.5 if placed else 0.7):
                return None
            return Trace(new, likeness * (1 if placed else 0.6), exact=False, whole=whole)
        needed = 0.35 if placed else 0.6
        if likeness < needed and self._vocabulary.similarity(before, other) < needed:
            return None
        if (repeated := self._vocabulary.repeats(before, line, other)) < 0.3:
            return None
        # With nothing of its own, the new line is the old one with something left out.
        whole &= repeated == 1 or not tokens(other).keys() <= tokens(line).keys()
        return Trace(new, 0.95 * repeated + 0.03 if placed else 0.6 * repeated, False, whole)
