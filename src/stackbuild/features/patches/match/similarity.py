"""How alike two lines, two places or two patches are."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache, cached_property, lru_cache
from itertools import islice

from stackbuild.features.patches.match.edits import FILLER, GPU, Change, Edit

# The scale of `proximity`, from 0 to 1.
NEAR = 0.5
"""Two edits are probably at one place."""
VERY_NEAR = 0.8
"""Above this they are at one place, even if nothing else says so."""
_SAME_REMOVAL = 0.6
"""The proximity of edits that remove the same line, before their context counts."""
_SAME_REMOVAL_CONTEXT = 0.4
"""What equal context adds to that."""
_MOST_CONTEXT = 0.6
_CONTEXT_ALONE = 0.9
"""Above `_MOST_CONTEXT`, equal context without an equal removal is discounted by this."""
_SHORT_EDIT = 2
"""An edit that adds no more lines than this may recur by chance."""

# The weights of words.
_PUNCTUATION = 0.1
_RENAMED = 0.6
"""What a word still counts for with a suffix or another number."""
_KEYWORD_DIVISOR = 4
"""A keyword weighs this many times less than another word that is as rare."""
_GROWN_LINE = 0.9
"""The similarity of a line to one that holds all of its tokens, and more."""
_SHORT_LINE = 3
"""A line of no more tokens than this is within too many others for that to count."""
_SHORT_WORD = 4
"""A word of no more letters than this is part of too many others to count as renamed."""
_COMMON_PART_COUNT = 6
_COMMON_PART_LINES = 50
"""A word part is common if it is in more lines than that count, and than one in this many."""
_FEWEST_SHARED_PARTS = 4
"""Fewer word parts in common are taken for chance."""

# What messages and dates can tell.
_FEWEST_DATES = 3
"""With fewer distinct dates among the old patches, an equal date means nothing."""
_SHORT_SUBJECT = 15
"""A subject of no more characters than this may be in another message by chance."""

# Limits on the work.
_FEWEST_LINES_SAMPLED = 20
_LINES_SAMPLED = 10_000
_LINES_SPLIT = 2000
_LONGEST_LINE = 2000

_TOKEN = re.compile(rb"\w+|[^\w\s]")
_WORD = re.compile(rb"\w+")
_PART = re.compile(rb"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_KEYWORDS = frozenset(
    _WORD.findall(
        b"if else elif elseif endif for while return set option message include import from define"
        b" ifdef ifndef int void const static auto char bool def self echo export std in not and or"
        b" case STATUS"
    )
)
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a add added an and are as at be build by change changes do error fix fixed fixes for"
        " from if in is it not of on or patch rocm sdk support that the to update use when with",
    )
)


class Paths(IntEnum):
    """How the paths of two files compare."""

    SAME = 0
    RELOCATED = 1
    """The same file name in another folder, as after a move into a monorepo."""
    DIFFERENT = 2


def compare_paths(old: str, new: str) -> Paths:
    if old == new:
        return Paths.SAME
    same_name = old.rpartition("/")[2] == new.rpartition("/")[2]
    return Paths.RELOCATED if same_name else Paths.DIFFERENT


def proximity(old: Edit, new: Edit) -> float:
    """How sure it is that two edits are at one place, from 0 to 1."""
    if old.file.path == new.file.path and (new.file.created or not old.hunk):
        return 1.0
    around = old.context_keys
    # After a squash, the lines around an edit may be among those that the new edit adds.
    shared = {key for key in around if key in new.context_keys or key in new.counts}
    near = len(shared) / max(2, min(len(around), len(new.context_keys) or len(around)))
    if any(a and b and a[0] == b[0] for a, b in zip(old.context, new.context, strict=True)):
        near = max(near, NEAR)
    if any(key in new.counts and old.weights[key] > FILLER for key in old.removed):
        return _SAME_REMOVAL + _SAME_REMOVAL_CONTEXT * min(near, 1.0)
    return min(near, 1.0) * (_CONTEXT_ALONE if near > _MOST_CONTEXT else 1.0)


def is_elsewhere(old: Edit, new: Edit) -> bool:
    """Whether two short, equal edits are plainly two different fixes."""
    if not (old.hunk and new.hunk and old.context_keys and new.context_keys):
        return False
    if old.context_keys & new.context_keys or len(old.added) > _SHORT_EDIT:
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
        each = max(_FEWEST_LINES_SAMPLED, _LINES_SAMPLED // max(1, len(changes)))
        lines: set[bytes] = set()
        for change in changes:
            hunks = (hunk for file in change.patch.files for hunk in file.hunks)
            lines.update(islice((line[1:] for hunk in hunks for line in hunk.lines), each))
        self._lines = lines
        self._seen = Counter(word for line in lines for word in set(words(line)))
        self._weight = cache(self._weigh)

    def _weigh(self, token: bytes) -> float:
        if not _WORD.match(token):
            return _PUNCTUATION
        # A word of one line is seen twice when that line is adapted.
        rarity = math.log(2 + len(self._lines) / max(2, self._seen[token]))
        return rarity / _KEYWORD_DIVISOR if token in _KEYWORDS else rarity

    def total_weight(self, tokens: Iterable[bytes]) -> float:
        # An exact sum, since the order of a set differs from run to run.
        return math.fsum(map(self._weight, tokens))

    def similarity(self, old: bytes, new: bytes) -> float:
        """How alike two lines are, from 0 to 1. One that has only grown stays similar."""
        a, b = tokens(old).keys(), tokens(new).keys()
        shared = self.total_weight(a & b) + _RENAMED * self.total_weight(_extended(a - b, b - a))
        total_weight = self.total_weight(a)
        if not shared:
            return 0.0
        dice = min(1.0, 2 * shared / (total_weight + self.total_weight(b)))
        return (
            max(dice, _GROWN_LINE * (shared / total_weight) ** 2) if len(a) > _SHORT_LINE else dice
        )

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
            equal = self.total_weight(t for t in came if found[t] > base[t])
            longer = _extended(came, found.keys() - result.keys())
            alike = self.total_weight(t for t in came if t in longer or _unnumbered(t) in versions)
            shares.append((equal + _RENAMED * (alike - equal)) / self.total_weight(came))
        if went:
            shares.append(
                self.total_weight(t for t in went if found[t] < base[t]) / self.total_weight(went)
            )
        return sum(shares) / len(shares) if shares else 0.0

    @cached_property
    def _common_parts(self) -> set[bytes]:
        seen = Counter(part for line in self._lines for part in word_parts([line]))
        return {
            part
            for part, count in seen.items()
            if count > max(_COMMON_PART_COUNT, len(self._lines) / _COMMON_PART_LINES)
        }

    def overlap(self, old: set[bytes], new: set[bytes]) -> float:
        """The share of the uncommon word parts of `old` in `new`; 0 if they are too few to tell."""
        distinctive = old - _KEYWORDS - self._common_parts
        return (
            len(distinctive & new) / len(distinctive)
            if len(distinctive & new) >= _FEWEST_SHARED_PARTS
            else 0.0
        )


def _extended(tokens: Iterable[bytes], others: Iterable[bytes]) -> set[bytes]:
    """Those of `tokens` that are in `others` with one more part, as `lookup` is in `lookup_v2`."""
    stems = {stem for x in others for stem in (x.rpartition(b"_")[0], x.partition(b"_")[2])}
    return {token for token in tokens if len(token) > _SHORT_WORD and token in stems}


def _unnumbered(token: bytes) -> bytes:
    return token if GPU.search(token) else re.sub(rb"\d+", b"0", token)


def word_parts(lines: Iterable[bytes]) -> set[bytes]:
    """The parts of all words, so that `KERNELS_SOURCE_DIR` and `src/kernels` share one."""
    found = (_PART.findall(line, 0, _LONGEST_LINE) for line in islice(lines, _LINES_SPLIT))
    return {part.lower() for parts in found for part in parts}


class MetadataMatch:
    """Signs, apart from their lines, that a new patch descends from an old one.

    None of them makes a match: each only lowers how much of the content must be found.
    """

    def __init__(self, old: Sequence[Change], new: Sequence[Change]) -> None:
        self._dates = [Counter(change.patch.mail.date for change in side) for side in (old, new)]
        self._subjects = {(change.project, change.subject) for change in old}

    def same_commit(self, old: Change, new: Change) -> bool:
        """Whether two patches have an author date that no other has.

        Rebasing and amending keep the author's date. Scripts give many commits one date.
        """
        date = old.patch.mail.date
        if not date or date != new.patch.mail.date or len(self._dates[0]) < _FEWEST_DATES:
            return False
        return all(dates[date] == 1 for dates in self._dates)

    def has_other_subject(self, old: Change, new: Change) -> bool:
        """Whether the new patch bears the subject of another old one."""
        return old.subject != new.subject and (new.project, new.subject) in self._subjects

    def rank(self, old: Change, new: Change) -> int:
        """Count the signs, for choosing among patches that fit equally well."""
        return len(self.signs(old, new)) + (old.subject == new.subject)

    def signs(self, old: Change, new: Change) -> list[str]:
        found = []
        if old.subject == new.subject:
            found.append("same subject")
        elif _similar(_topic(old.subject, old.project), _topic(new.subject, new.project)):
            found.append("similar subject")
        elif len(old.subject) > _SHORT_SUBJECT and old.subject in new.patch.mail.body:
            found.append("its subject is in the new message")
        if self.same_commit(old, new):
            found.append("same author date")
        return found


@lru_cache(maxsize=1 << 12)
def _topic(subject: str, project: str) -> frozenset[str]:
    found = set(re.findall(r"[^\W_]+", subject.lower())) - _STOP_WORDS - {project.lower()}
    return frozenset(word.removesuffix("s") for word in found)


def _similar(old: frozenset[str], new: frozenset[str]) -> bool:
    return bool(old & new) and 4 * len(old & new) >= len(old) + len(new)
