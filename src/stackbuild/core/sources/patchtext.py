"""The text of a patch: a message, as `git format-patch` writes it, and then diffs.

Each part is read when it is first asked for, since a run with nothing to do needs only `sections`.
"""

import codecs
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from msgspec import Struct

from stackbuild.core.sources.diff import FileDiff, named_paths, read_files, text

_GIT_START = rb"\ndiff --git "
_PLAIN_START = rb"\n--- (?=.*+\n\+\+\+ )"
END_OF_MESSAGE = rb"(?m)^---\r?\n"


class Section(Struct, frozen=True):
    """The part of a patch that changes one file. `paths` is empty when it cannot be told."""

    paths: tuple[str, ...]
    text: bytes


class Mail(Struct, frozen=True):
    """The message of a patch."""

    subject: str
    date: str
    body: str


class PatchText:
    """A patch, split into its message and its diffs.

    `raw` is the text without what an editor did to it, and `header` its part above the diffs.
    """

    def __init__(self, data: bytes) -> None:
        self.raw = _as_written(data)
        self._starts = _starts(self.raw, _GIT_START) or _starts(self.raw, _PLAIN_START)
        self.header = self.raw[: self._starts[0]] if self._starts else self.raw

    @cached_property
    def sections(self) -> list[Section]:
        """The patch, cut into one part for each file.

        Keys are made of these, so to cut elsewhere would make users build again.
        """
        texts = (self.raw[start:end] for start, end in pairwise([*self._starts, len(self.raw)]))
        return [Section(named_paths(one), one) for one in texts]

    @property
    def diff(self) -> bytes:
        """What git is given. The message may quote a diff, so only its line count is kept."""
        if not self._starts:
            return self.raw
        return b"\n" * self.header.count(b"\n") + terminated(self.raw[len(self.header) :])

    @cached_property
    def files(self) -> list[FileDiff]:
        return [*self._plain_diffs, *read_files(self.raw[len(self.header) :])]

    @cached_property
    def _plain_diffs(self) -> list[FileDiff]:
        """Plain diffs above the first of git's, unless they are quoted in the message."""
        return read_files(re.split(END_OF_MESSAGE, self.header, maxsplit=1)[-1])

    @cached_property
    def mail(self) -> Mail:
        return _read_mail(self.header.split(b"\n"))

    def defects(self) -> Iterator[str]:
        """Why it must not be applied, where git would not say so clearly, or not at all."""
        if self.raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield "it is saved as UTF-16, not as UTF-8"
        for file in self._plain_diffs:
            yield f"the plain diff of {file.path} stands above git's diffs, and not in its own file"
        for file in self.files:
            names = file.path.lower().split("/")
            if file.path.startswith("/") or ".." in names:
                yield f"the path {file.path} leads out of the source tree"
            elif ".git" in names:
                yield f"the path {file.path} leads into .git"


def terminated(diff: bytes) -> bytes:
    """The text with its last line ended, since git takes a diff without that for corrupt."""
    return diff if diff.endswith(b"\n") else diff + b"\n"


def _as_written(data: bytes) -> bytes:
    data = data.removeprefix(codecs.BOM_UTF8)
    # Git ends its own lines with LF, even for a CRLF file; an editor converted this patch.
    converted = (
        b"\r\n" in data
        and not re.search(rb"[^\r]\n", data)
        and re.search(rb"(?m)^(diff --git |\+\+\+ ).*\r\n", data)
    )
    return data.replace(b"\r\n", b"\n") if converted else data


def _starts(raw: bytes, pattern: bytes) -> list[int]:
    # A pattern that begins with a line end is found many times faster than one with `^`.
    return [match.start() for match in re.finditer(pattern, b"\n" + raw)]


def _read_mail(lines: list[bytes]) -> Mail:
    folded: dict[bytes, list[str]] = {}
    parts: list[str] = []
    at = 1 if lines[0].startswith(b"From ") else 0
    while at < len(lines):
        if match := re.match(rb"([A-Za-z][\w-]*):(.*)", lines[at]):
            parts = folded.setdefault(match[1].lower(), [])
            parts.append(text(match[2]).strip())
        elif folded and lines[at].startswith((b" ", b"\t")):
            parts.append(text(lines[at]).strip())
        else:
            break
        at += 1
    body = []
    for line in lines[at:]:
        if line.rstrip() == b"---" or line.startswith((b"diff -", b"Index: ")):
            break
        body.append(text(line))
    subject, date = (_decode_words(" ".join(folded.get(one, ()))) for one in (b"subject", b"date"))
    subject = re.sub(r"\A\[[^]]{0,40}PATCH[^]]{0,40}\]\s*", "", subject)
    return Mail(subject, date, "\n".join(body).strip())


def _decode_words(value: str) -> str:
    # The standard decoder takes quadratic time, and no real header is this long.
    if "=?" not in value or len(value) > 4000:
        return value
    from email.errors import MessageError
    from email.header import decode_header, make_header

    try:
        # Some encodings can give half a surrogate pair, which JSON cannot hold.
        return str(make_header(decode_header(value))).encode(errors="replace").decode()
    except (MessageError, LookupError, ValueError):
        return value
