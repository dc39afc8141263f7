"""How alike two lines, two places or two patches are."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import islice

from stackbuild.patches.edits import FILLER, GPU, Change, Edit

_TOKEN = re.compile(rb"\w+|[^\w\s]")
_WORD = re.compile(rb"\w+")
_PART = re.compile(rb"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_RENAMED = 0.6
"""What a word still counts for with a suffix or another number."""
_LONGEST_LINE = 2000
_LINES_SAMPLED = 10_000
_KEYWORDS = frozenset(
    _WORD.findall(
        b"if else elif elseif endif for while return set option message include import from define"
        b" ifdef ifndef int void const static auto char bool def self echo export std in not and or"
        b" case STATUS"
    )
)
_EMPTY_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a add added an and are as at be build by change changes do error fix fixed fixes for"
        " from if in is it not of on or patch rocm sdk support that the to update use when with",
    )
)


class Paths(IntEnum):
    SAME = 0
    RELOCATED = 1
    """The same file name in another folder, as after a move into a monorepo."""
    DIFFERENT = 2


def compare_paths(old: str, new: str) -> Paths:
    if old == new:
        return Paths.SAME
    same_name = old.rpartition("/")[2] == new.rpartition("/")[2]
    return Paths.RELOCATED if same_name else Paths.DIFFERENT


def nearness(old: Edit, new: Edit) -> float:
    """From 0 to 1: how sure it is that two edits are at one place. 0.5 and more is sure enough."""
    if old.file.path == new.file.path and (new.file.created or not old.hunk):
        return 1.0
    around = old.surroundings
    # After a squash, the lines around an edit may be among those that the new edit adds.
    shared = {key for key in around if key in new.surroundings or key in new.counts}
    near = len(shared) / max(2, min(len(around), len(new.surroundings) or len(around)))
    if any(a and b and a[0] == b[0] for a, b in zip(old.context, new.context, strict=True)):
        near = max(near, 0.5)
    if any(key in new.counts and old.weights[key] > FILLER for key in old.removed):
        return 0.6 + 0.4 * min(near, 1.0)
    return min(near, 1.0) * (0.9 if near > 0.6 else 1.0)


def is_elsewhere(old: Edit, new: Edit) -> bool:
    """Whether two short, equal edits are plainly two different fixes."""
    if not (old.hunk and new.hunk and old.surroundings and new.surroundings):
        return False
    if old.surroundings & new.surroundings or len(old.added) > 2:
        return False
    functions = [hunk.section.partition(b"(") for hunk in (old.hunk, new.hunk)]
    if all(bracket for _, bracket, _ in functions) and functions[0][0] != functions[1][0]:
        return True
    return max(old.weights.values()) <= FILLER


@lru_cache(maxsize=1 << 15)
def tokens(line: bytes) -> Counter[bytes]:
    return Counter(_TOKEN.findall(line, 1, _LONGEST_LINE))


def words(line: bytes) -> list[bytes]:
    return _WORD.findall(line, 0, _LONGEST_LINE)


class Vocabulary:
    """Weighs each word by how rare it is in the patches at hand, context included."""

    def __init__(self, changes: Sequence[Change]) -> None:
        each = max(20, _LINES_SAMPLED // max(1, len(changes)))
        lines: set[bytes] = set()
        for change in changes:
            hunks = (hunk for file in change.patch.files for hunk in file.hunks)
            lines.update(islice((line[1:] for hunk in hunks for line in hunk.lines), each))
        self._lines = lines
        self._seen = Counter(word for line in lines for word in set(words(line)))
        self._weight = cache(self._weigh)

    def _weigh(self, token: bytes) -> float:
        if not _WORD.match(token):
            return 0.1
        # A word of one line is seen twice when that line is adapted.
        rarity = math.log(2 + len(self._lines) / max(2, self._seen[token]))
        return rarity / 4 if token in _KEYWORDS else rarity

    def mass(self, some: Iterable[bytes]) -> float:
        # An exact sum, since the order of a set differs from run to run.
        return math.fsum(map(self._weight, some))

    def similarity(self, old: bytes, new: bytes) -> float:
        """From 0 to 1. A line that has only grown, as a list does, stays similar."""
        a, b = tokens(old).keys(), tokens(new).keys()
        shared = self.mass(a & b) + _RENAMED * self.mass(_extended(a - b, b - a))
        mass = self.mass(a)
        if not shared:
            return 0.0
        dice = min(1.0, 2 * shared / (mass + self.mass(b)))
        return max(dice, 0.9 * (shared / mass) ** 2) if len(a) > 3 else dice

    def repeats(self, before: bytes, after: bytes, other: bytes) -> float:
        """How much of the step from `before` to `after` is also in `other`, from 0 to 1.

        Two patches to one long line are nearly equal as text even if they have nothing in
        common, so only the words that came and went are compared.
        """
        base, result, found = tokens(before), tokens(after), tokens(other)
        came = [token for token in result if result[token] > base[token]]
        went = [token for token in base if base[token] > result[token]]
        if any(map(_WORD.match, came + went)):
            came, went = (list(filter(_WORD.match, side)) for side in (came, went))
        shares = []
        if came:
            # A patch that spells out the release's number gets another with each release.
            versions = {_unnumbered(token) for token in found if found[token] > base[token]}
            equal = self.mass(t for t in came if found[t] > base[t])
            longer = _extended(came, found.keys() - result.keys())
            alike = self.mass(t for t in came if t in longer or _unnumbered(t) in versions)
            shares.append((equal + _RENAMED * (alike - equal)) / self.mass(came))
        if went:
            shares.append(self.mass(t for t in went if found[t] < base[t]) / self.mass(went))
        return sum(shares) / len(shares) if shares else 0.0

    @cached_property
    def _common_parts(self) -> set[bytes]:
        seen = Counter(part for line in self._lines for part in word_parts([line]))
        return {part for part, count in seen.items() if count > max(6, len(self._lines) / 50)}

    def overlap(self, old: set[bytes], new: set[bytes]) -> float:
        """The share of the uncommon word parts of `old` in `new`; 0 if they are too few to tell."""
        telling = old - _KEYWORDS - self._common_parts
        return len(telling & new) / len(telling) if len(telling & new) >= 4 else 0.0


def _extended(some: Iterable[bytes], others: Iterable[bytes]) -> set[bytes]:
    """Those of `some` that are in `others` with one more part, as `lookup` is in `lookup_v2`."""
    stems = {stem for x in others for stem in (x.rpartition(b"_")[0], x.partition(b"_")[2])}
    return {token for token in some if len(token) > 4 and token in stems}


def _unnumbered(token: bytes) -> bytes:
    return token if GPU.search(token) else re.sub(rb"\d+", b"0", token)


def word_parts(lines: Iterable[bytes]) -> set[bytes]:
    """`KERNELS_SOURCE_DIR` and `src/kernels` have a part in common."""
    found = (_PART.findall(line, 0, _LONGEST_LINE) for line in islice(lines, 2000))
    return {part.lower() for parts in found for part in parts}


class Kinship:
    """Signs, apart from their lines, that a new patch descends from an old one.

    None of them makes a match: each only lowers how much of the content must be found.
    """

    def __init__(self, old: Sequence[Change], new: Sequence[Change]) -> None:
        self._dates = [Counter(change.patch.mail.date for change in side) for side in (old, new)]
        self._subjects = {(change.project, change.subject) for change in old}

    def same_commit(self, old: Change, new: Change) -> bool:
        """Rebasing and amending keep the author's date. Scripts give many commits one date."""
        date = old.patch.mail.date
        if not date or date != new.patch.mail.date or len(self._dates[0]) < 3:
            return False
        return all(dates[date] == 1 for dates in self._dates)

    def is_spoken_for(self, old: Change, new: Change) -> bool:
        """Whether the new patch bears the subject of another old one."""
        return old.subject != new.subject and (new.project, new.subject) in self._subjects

    def rank(self, old: Change, new: Change) -> int:
        """For choosing among patches that fit equally well."""
        return len(self.signs(old, new)) + (old.subject == new.subject)

    def signs(self, old: Change, new: Change) -> list[str]:
        found = []
        if old.subject == new.subject:
            found.append("same subject")
        elif _similar(_topic(old.subject, old.project), _topic(new.subject, new.project)):
            found.append("similar subject")
        elif len(old.subject) > 15 and old.subject in new.patch.mail.body:
            found.append("its subject is in the new message")
        if self.same_commit(old, new):
            found.append("same author date")
        return found


@lru_cache(maxsize=1 << 12)
def _topic(subject: str, project: str) -> frozenset[str]:
    found = set(re.findall(r"[^\W_]+", subject.lower())) - _EMPTY_WORDS - {project.lower()}
    return frozenset(word.removesuffix("s") for word in found)


def _similar(old: frozenset[str], new: frozenset[str]) -> bool:
    return bool(old & new) and 4 * len(old & new) >= len(old) + len(new)
