"""What a patch changes, without what a rebase alters: line numbers, white space and hunk bounds."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from stackbuild.core.sources.diff import MINUS, PLUS, SPACE, FileDiff, Hunk
from stackbuild.core.sources.patchtext import PatchText
from stackbuild.features.patches.writing import stem

BLANKS = b" \t\r\f\v"
FILLER = 0.05
"""The weight of a line that could stand anywhere, such as `}` or `endif()`. A full line has 1."""
COMMENT = 0.15
"""The weight of a comment."""

GPU = re.compile(rb"gfx_?(\d{2,3}[\da-f])(?!\d)", re.IGNORECASE)
_FILLER = re.compile(
    rb".(?:\W|else|end(?:if|foreach|function|macro|while)?|fi|done|do|then|esac|break|continue"
    rb"|return|pass|try|default|true|false|True|False|None|0|1){0,12}"
)
_COMMENT = re.compile(
    rb".(?://|/\*|\*|#(?!include|define|undef|if|el|endif|pragma|error|cmakedefine))"
)
_EMPTY_LINE = re.compile(rb"\n[-+](?![^\n])")
_RUN = re.compile(rb"[-+]+")
_CONTEXT = 3
_LONGEST_FILLER = 20
"""A line of this many characters or more is never filler."""
_REPLACED_LINES = 60
"""How many of the lines that an edit removes are searched for the origin of an added one."""


def weight(line: bytes) -> float:
    """How much it means to find this signed, blank-free line again."""
    if len(line) < _LONGEST_FILLER and _FILLER.fullmatch(line):
        return FILLER
    return COMMENT if _COMMENT.match(line) else 1.0


def gpus(line: bytes) -> set[bytes]:
    return {b"gfx" + name.lower() for name in GPU.findall(line)}


class Edit:
    """A run of changed lines, or one change to a whole file, such as a rename.

    Lines are known by their key: the sign and the text without blanks. A change to a whole file
    is a line with the sign `=`.
    """

    def __init__(
        self,
        part: "FileChange",
        lines: list[bytes],
        hunk: Hunk | None = None,
        span: tuple[int, int] = (0, 0),
    ) -> None:
        self.part = part
        self.change = part.change
        self.file = part.diff
        self.hunk = hunk
        self._span = span
        self.written: dict[bytes, bytes] = {}
        self.counts: dict[bytes, int] = {}
        for line in lines:
            key = line.translate(None, BLANKS)
            self.written[key] = line
            self.counts[key] = self.counts.get(key, 0) + 1
        self.cosmetic = not self._drop_cosmetic_lines()
        self.weights = {key: weight(key) for key in self.counts}
        self.removed = [key for key in self.counts if key[0] == MINUS]
        self.added = [key for key in self.counts if key[0] != MINUS]

    def _drop_cosmetic_lines(self) -> bool:
        """Leaves out blank and re-indented lines, unless there is nothing else."""
        counts = dict(self.counts)
        counts.pop(b"+", None)
        counts.pop(b"-", None)
        if self.file.path.endswith((".patch", ".diff")):
            # In a patch within a patch, the inner context and line numbers are noise too.
            counts = {k: n for k, n in counts.items() if k[1:2] in b"+-" or k[:1] == b"="}
        for key in [key for key in counts if key.startswith(b"-")]:
            if b"+" + key[1:] in counts:
                del counts[key], counts[b"+" + key[1:]]
            else:  # To comment a line out is to remove it.
                counts.pop(b"+#" + key[1:], None)
                counts.pop(b"+//" + key[1:], None)
        if counts:
            self.counts = counts
        return bool(counts)

    @cached_property
    def significance(self) -> dict[bytes, float]:
        """What each line adds to the edit's meaning.

        Lines that are replaced only say where the edit is. They count as far as they outnumber
        their replacements.
        """
        removed = sum(self.weights[key] for key in self.removed)
        added = sum(self.weights[key] for key in self.added)
        if removed <= added:
            return {key: self.weights[key] for key in self.added}
        surplus = 1 - added / removed
        return {k: w * surplus if k.startswith(b"-") else w for k, w in self.weights.items()}

    @cached_property
    def replaced(self) -> list[bytes]:
        """The first lines that the edit removes, as written, be they settled or not."""
        start, end = self._span
        lines = self.hunk.lines[start : min(end, start + _REPLACED_LINES)] if self.hunk else []
        return [line for line in lines if line[0] == MINUS]

    @cached_property
    def context(self) -> tuple[list[bytes], list[bytes]]:
        """The distinctive lines above and below, nearest first, each as if it had been added."""
        if not self.hunk:
            return [], []
        start, end = self._span
        above = self.hunk.lines[max(0, start - 2 * _CONTEXT) : start][::-1]
        return _distinctive(above), _distinctive(self.hunk.lines[end : end + 2 * _CONTEXT])

    @cached_property
    def context_keys(self) -> frozenset[bytes]:
        return frozenset(self.context[0] + self.context[1])

    @cached_property
    def gpus(self) -> set[bytes]:
        """The GPUs that the edit brings in."""
        return gpus(b"\n".join(self.added)) - gpus(b"\n".join(self.replaced))


def _distinctive(lines: list[bytes]) -> list[bytes]:
    keys = [b"+" + line.translate(None, BLANKS) for line in lines if line[0] == SPACE]
    return [key for key in keys if len(key) >= _LONGEST_FILLER or weight(key) > FILLER][:_CONTEXT]


class FileChange:
    """What one patch does to one file."""

    def __init__(self, change: "Change", diff: FileDiff) -> None:
        self.change = change
        self.diff = diff
        self.name = diff.path.rpartition("/")[2]
        self.hunks = [] if diff.deleted else diff.hunks
        # The order of the added lines counts; how a diff interleaves the removed ones does not.
        lines = [line for hunk in self.hunks for line in hunk.lines if line[0] == MINUS]
        lines += [line for hunk in self.hunks for line in hunk.lines if line[0] == PLUS]
        squeezed = b"\n".join([b"", *_whole_file_lines(diff), *lines]).translate(None, BLANKS)
        self.normalised = _EMPTY_LINE.sub(b"", squeezed)
        """The key of each changed line that is not empty, after a line break."""
        self.settled: set[bytes] = set()
        """Lines that are already known to be on both sides."""
        self.unsettled = 0
        self.traced = 0
        """How many of the unsettled lines are in edits."""

    @cached_property
    def keys(self) -> list[bytes]:
        return self.normalised.split(b"\n")[1:]

    def edits(self, limit: int, sought: set[bytes]) -> list[Edit]:
        """Edits for the first `limit` unsettled lines, and for those of `sought` after them."""
        edits = [Edit(self, [line]) for line in _whole_file_lines(self.diff)]
        self.traced = len(edits)
        if len(self.keys) <= limit or 0 < self.unsettled <= limit:
            limit, sought = sys.maxsize, set()
        else:
            sought = sought.intersection(self.keys) - self.settled
        for hunk in self.hunks:
            if self.traced >= limit and not sought:
                break
            for start, end in runs(hunk):
                lines = hunk.lines[start:end]
                if self.settled:
                    lines = [x for x in lines if x.translate(None, BLANKS) not in self.settled]
                if len(lines) > (room := max(0, limit - self.traced)):
                    added = [line for line in lines if line[0] == PLUS]
                    first = added[: room - min(room // 2, len(lines) - len(added))]
                    first = lines[: room - len(first)] + first
                    if sought:
                        first += [x for x in lines if x.translate(None, BLANKS) in sought]
                    lines = list(dict.fromkeys(first))
                if lines:
                    edits.append(Edit(self, lines, hunk, (start, end)))
                    self.traced += len(lines)
        return edits

    def block(self, lines: int, number: int) -> Edit:
        """One edit that stands for many settled lines."""
        edit = Edit(self, [b"=%d lines that another patch has too (%d)" % (lines, number)])
        edit.counts = dict.fromkeys(edit.counts, lines)
        edit.weights = dict.fromkeys(edit.counts, float(lines * len(self.hunks)))
        return edit


class Change:
    """One patch of one project."""

    def __init__(self, project: str, name: str, patch: PatchText) -> None:
        self.project = project
        self.name = name
        self.patch = patch
        self.label = f"{project}/{name}".lstrip("/")
        self.files = [FileChange(self, diff) for diff in patch.files]
        self.paths = sorted(diff.path for diff in patch.files)
        self.edits: list[Edit] = []
        """Filled in by `sampling`, for patches that need a closer look."""

    @cached_property
    def subject(self) -> str:
        """The subject of the mail. A plain diff has only its file name to go by."""
        words = re.sub("[-_]", " ", stem(self.name).removesuffix(".patch"))
        return self.patch.mail.subject or words

    @cached_property
    def fingerprint(self) -> tuple[bytes, ...]:
        """Equal for patches that add and remove the same lines, whatever the files are called."""
        return tuple(sorted(file.normalised for file in self.files))

    @cached_property
    def gpus(self) -> set[bytes]:
        """The GPUs that the patch names more often than the lines that it removes did."""
        balance: Counter[bytes] = Counter()
        for file in self.files:
            if b"gfx" in file.normalised or b"GFX" in file.normalised:
                removed, _, added = file.normalised.partition(b"\n+")
                balance.update(name.lower() for name in GPU.findall(added))
                balance.subtract(name.lower() for name in GPU.findall(removed))
        return {b"gfx" + name for name in +balance}


def runs(hunk: Hunk) -> Iterator[tuple[int, int]]:
    """Where each run of changed lines starts and ends."""
    return map(re.Match.span, _RUN.finditer(bytes([line[0] for line in hunk.lines])))


def _whole_file_lines(file: FileDiff) -> list[bytes]:
    if file.deleted:  # Whatever upstream has done to its contents since.
        return [b"=delete the file"]
    lines = []
    if file.old_path != file.path:
        name = file.old_path.rpartition("/")[2].encode()
        lines.append(b"=rename or copy " + name)
    if file.mode:
        lines.append(b"=set the mode to " + file.mode.encode())
    if file.binary:
        lines.append(b"=binary contents " + file.binary.encode())
    elif file.created and not file.hunks:
        lines.append(b"=create an empty file")
    return lines
