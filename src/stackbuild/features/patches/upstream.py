"""Tells whether a source tree already holds a patch's change, by comparing content.

`git apply --reverse --check` would miss a change whose context has moved on since.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice

from stackbuild.core.sources.diff import FileDiff, Hunk
from stackbuild.core.sources.patchtext import PatchText
from stackbuild.features.patches.match.edits import BLANKS, FILLER, runs, weight

Reader = Callable[[str], tuple[str, str, bytes] | None]
"""Gives the mode, blob id and contents of a path in the tree."""

_CONTEXT = 3
_REACH = 4
"""How far from the changed lines their context may now be."""
_DISTINCT_BLOCK = 3
"""This many added lines are recognised without their context."""


class Upstream:
    """Looks for the hunks of patches in one source tree.

    Ask about a series from its last patch to its first.

    Each hunk that is found is undone in memory, so that an earlier patch whose lines it overwrote
    is found too.
    """

    def __init__(self, read: Reader) -> None:
        self._read = cache(read)
        self._texts: dict[str, list[bytes] | None] = {}

    def absent(self, patch: PatchText) -> set[tuple[str, str]]:
        """The file and header of each hunk that the tree lacks; no header for a whole file."""
        absent = set()
        for file in patch.files:
            if not self._has_file_change(file):
                absent.add((file.path, ""))
            for hunk in () if file.deleted else reversed(file.hunks):
                if not self._undo(file, hunk):
                    absent.add((file.path, hunk.header))
        return absent

    def _has_file_change(self, file: FileDiff) -> bool:
        if file.deleted:
            return self._read(file.path) is None
        if file.hunks and not file.mode and file.path == file.old_path:
            return True
        if (entry := self._read(file.path)) is None:
            return False
        mode, blob, _ = entry
        return file.mode in ("", mode) and blob.startswith(file.binary)

    def _undo(self, file: FileDiff, hunk: Hunk) -> bool:
        if file.path not in self._texts:
            entry = self._read(file.path)
            self._texts[file.path] = list(_squeezed(entry[2].split(b"\n"))) if entry else None
        if (text := self._texts[file.path]) is None:
            return False
        text = list(text)
        # White space counts only in a hunk that changes nothing else.
        only_spacing = _side(hunk.lines, b" -") == _side(hunk.lines, b" +")
        for start, end in reversed(list(runs(hunk))):
            above = _context(hunk, range(start - 1, -1, -1), b" +")[::-1]
            below = _context(hunk, range(end, len(hunk.lines)), b" -")
            removed, added = (_side(hunk.lines[start:end], sign) for sign in (b"-", b"+"))
            if removed == added:
                if only_spacing and not self._has_spacing(file, hunk, start, end):
                    return False
            elif (at := _locate(text, above, removed, added, below)) is None:
                return False
            else:
                text[at : at + len(added)] = removed
        self._texts[file.path] = text
        return True

    def _has_spacing(self, file: FileDiff, hunk: Hunk, start: int, end: int) -> bool:
        entry = self._read(file.path)
        lines = hunk.lines[max(0, start - 1) : end + 1]
        wanted = b"".join(b"\n" + line[1:] for line in lines if not line.startswith(b"-"))
        return entry is not None and wanted + b"\n" in b"\n" + entry[2] + b"\n"


def _squeezed(lines: Iterable[bytes]) -> Iterator[bytes]:
    return (bare for line in lines if (bare := line.translate(None, BLANKS)))


def _side(lines: list[bytes], signs: bytes) -> list[bytes]:
    return list(_squeezed(line[1:] for line in lines if line[0] in signs))


def _context(hunk: Hunk, outward: range, signs: bytes) -> list[bytes]:
    """The nearest lines of one side. One hunk can have thousands of runs, so it stops early."""
    lines = (line[1:] for at in outward if (line := hunk.lines[at])[0] in signs)
    return list(islice(_squeezed(lines), _CONTEXT))


def _distinctive(lines: list[bytes]) -> list[bytes]:
    return [line for line in lines if weight(b"+" + line) > FILLER]


def _places(text: list[bytes], block: list[bytes]) -> Iterator[int]:
    at = -1
    while block:
        try:
            at = text.index(block[0], at + 1)
        except ValueError:
            return
        if text[at : at + len(block)] == block:
            yield at


def _locate(
    text: list[bytes],
    above: list[bytes],
    removed: list[bytes],
    added: list[bytes],
    below: list[bytes],
) -> int | None:
    """Where the text has the added lines in place of the removed ones, if it does."""
    gone = set(_distinctive(removed) or removed).difference(added)
    if above and below:
        for at in _places(text, above + added + below):
            return at + len(above)
    if not added:
        return None if gone.intersection(text) else _closed_gap(text, above, below)
    if (removed or (above and below)) and any(True for _ in _places(text, above + removed + below)):
        return None
    for at in _places(text, above + added + below) if above or below else ():
        return at + len(above)

    marks = set(_distinctive(above + below))
    if marks.issuperset(_distinctive(added)) and marks:  # It would be found among its own context.
        return None
    # While the old place still stands, equal lines elsewhere are another use of them.
    distinct = not marks.intersection(text) and (
        len(_distinctive(added)) >= _DISTINCT_BLOCK or gone or not marks
    )
    imports = all(line.startswith((b"#include", b"import")) for line in added)
    for at in _places(text, added):
        around = text[max(0, at - _REACH) : at] + text[at + len(added) : at + len(added) + _REACH]
        if marks.intersection(around) and not gone.intersection(around):
            return at
        if (distinct or imports) and not gone.intersection(text):
            return at
    return None


def _closed_gap(text: list[bytes], above: list[bytes], below: list[bytes]) -> int | None:
    """Where the lines above and below a removal have closed up.

    A line that upstream has only reworded is gone too, but still keeps them apart.
    """
    starts = {at + len(above) - i for i, line in enumerate(above) for at in _places(text, [line])}
    ends = {at - i for i, line in enumerate(below) for at in _places(text, [line])}
    return min((starts if above else {0}) & (ends if below else {len(text)}), default=None)
