"""Reads patch files: mails from `git format-patch`, git diffs and plain unified diffs.

Everything stays bytes, since a patch may hold any encoding and both kinds of line end. The parser
refuses nothing: whether a patch applies is for git to say.
"""

import codecs
import hashlib
import re

import msgspec

_HUNK = re.compile(rb"@@ -(\d{1,12})(?:,(\d{1,12}))? \+\d{1,12}(?:,(\d{1,12}))? @@ ?(.*)")
_HEADER = re.compile(rb"([A-Za-z][\w-]*):[ \t]*(.*)")
_SUBJECT_TAG = re.compile(r"\A\[[^]]{0,40}PATCH[^]]{0,40}\]\s*")
_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"')
_NOTHING = "/dev/null"
_PLUS, _MINUS, _SPACE, _BACKSLASH = b"+- \\"


class Hunk(msgspec.Struct, frozen=True):
    header: str
    section: bytes
    """The function or heading that git names after the line numbers."""
    lines: list[bytes]
    """Each with its leading `+`, `-` or space, and with the carriage return that it may have."""


class FileDiff(msgspec.Struct, frozen=True):
    path: str
    old_path: str
    """Differs from `path` after a rename or a copy."""
    hunks: list[Hunk]
    created: bool = False
    deleted: bool = False
    mode: str = ""
    """The new mode, when the patch changes it."""
    binary: str = ""
    """For a binary file, the start of its new blob's id, or else a digest of the payload."""


class Patch(msgspec.Struct, frozen=True):
    subject: str
    author: str
    date: str
    body: str
    files: list[FileDiff]
    head: bytes
    """All that stands before the first diff, as written."""


def parse(data: bytes) -> Patch:
    lines = data.removeprefix(codecs.BOM_UTF8).split(b"\n")
    if not lines[-1]:
        lines.pop()
    files: list[FileDiff] = []
    first = len(lines)
    # A commit message may quote a diff. In a mail, the real one follows the `---` line.
    at = _end_of_message(lines)
    while at < len(lines):
        if _starts_file(lines, at):
            first = min(first, at)
            file, at = _read_file(lines, at)
            files.append(file)
        else:
            at += 1
    headers, body = _read_message(lines[:first])
    return Patch(
        subject=_SUBJECT_TAG.sub("", headers.get("subject", "")),
        author=headers.get("from", ""),
        date=headers.get("date", ""),
        body=body,
        files=files,
        head=b"".join(line + b"\n" for line in lines[:first]),
    )


def text(data: bytes) -> str:
    """Bytes of a patch, fit to be shown."""
    return data.decode(errors="replace").rstrip("\r")


def _end_of_message(lines: list[bytes]) -> int:
    if lines and lines[0].startswith((b"From ", b"From:")):
        for at, line in enumerate(lines):
            if line.startswith(b"diff --git "):
                break
            if line in (b"---", b"---\r"):
                return at
    return 0


def _starts_file(lines: list[bytes], at: int) -> bool:
    if lines[at].startswith(b"diff --git "):
        return True
    return (
        lines[at].startswith(b"--- ")
        and at + 2 < len(lines)
        and lines[at + 1].startswith(b"+++ ")
        and lines[at + 2].startswith(b"@@ -")
    )


def _read_file(lines: list[bytes], at: int) -> tuple[FileDiff, int]:
    old = new = mode = blob = binary = ""
    created = deleted = False
    if lines[at].startswith(b"diff --git "):
        old = new = _git_path(lines[at].rstrip(b"\r")[11:])
        at += 1
    while at < len(lines):
        line = lines[at].rstrip(b"\r")
        if line.startswith(b"--- "):
            old = _path(line[4:])
        elif line.startswith(b"+++ "):
            new = _path(line[4:])
            at += 1
            break
        elif line.startswith((b"rename from ", b"copy from ")):
            old = _unquote(line.split(b" ", 2)[2])
        elif line.startswith((b"rename to ", b"copy to ")):
            new = _unquote(line.split(b" ", 2)[2])
        elif line.startswith(b"new file mode "):
            created = True
        elif line.startswith(b"deleted file mode "):
            deleted = True
        elif line.startswith(b"new mode "):
            mode = text(line[9:])
        elif line.startswith(b"index "):
            blob = text(line.partition(b"..")[2][:7])
        elif line.startswith((b"GIT binary patch", b"Binary files ")):
            digest, at = _read_binary(lines, at + 1)
            binary = blob or digest
            break
        elif not line.startswith((b"old mode ", b"similarity ", b"dissimilarity ")):
            break
        at += 1

    hunks = []
    while at < len(lines) and (match := _HUNK.match(lines[at])):
        hunk, at = _read_hunk(lines, at + 1, match)
        hunks.append(hunk)
    created |= old == _NOTHING
    deleted |= new == _NOTHING
    path = old if deleted else new
    # `diff -u x.c.orig x.c` names two files, but renames nothing.
    same = created or old.removesuffix(".orig").removesuffix("~") == path
    return FileDiff(path, path if same else old, hunks, created, deleted, mode, binary), at


def _read_hunk(lines: list[bytes], at: int, header: re.Match[bytes]) -> tuple[Hunk, int]:
    """Goes by the header's counts, as git does: the lines may themselves look like a patch."""
    old, new = int(header[2] or 1), int(header[3] or 1)
    body = []
    end = len(lines)
    while at < end and (old > 0 or new > 0):
        line = lines[at]
        sign = line[0] if line else 0
        if sign == _PLUS:
            new -= 1
        elif sign == _MINUS:
            old -= 1
        elif sign == _SPACE or line in (b"", b"\r"):
            old -= 1
            new -= 1
            if sign != _SPACE:  # Editors strip the space of an empty context line.
                line = b" " + line
        elif sign == _BACKSLASH:
            at += 1
            continue
        else:
            break
        body.append(line)
        at += 1
    if at < end and lines[at].startswith(b"\\"):
        at += 1
    return Hunk(text(header[0]), header[4].strip(), body), at


def _read_binary(lines: list[bytes], at: int) -> tuple[str, int]:
    digest = hashlib.sha256()
    while at < len(lines) and not lines[at].startswith((b"diff ", b"-- ", b"--- ")):
        digest.update(lines[at].rstrip(b"\r"))
        at += 1
    return digest.hexdigest()[:16], at


def _git_path(names: bytes) -> str:
    """The path in `a/NAME b/NAME`. NAME may hold spaces, so the line is cut in the middle."""
    return _path(names[len(names) // 2 + 1 :])


def _path(name: bytes) -> str:
    path = _unquote(name.partition(b"\t")[0])
    return path if path == _NOTHING else path.partition("/")[2] or path


def _unquote(name: bytes) -> str:
    if match := _QUOTED.match(name):
        name = re.sub(rb"\\([0-3][0-7]{2}|.)", _unescape, match[1])
    return name.decode(errors="replace")


def _unescape(match: re.Match[bytes]) -> bytes:
    code = match[1]
    return bytes([int(code, 8)]) if len(code) == 3 else {b"t": b"\t", b"n": b"\n"}.get(code, code)


def _read_message(lines: list[bytes]) -> tuple[dict[str, str], str]:
    """The mail's headers, unfolded and decoded, and the rest of the commit message."""
    folded: dict[str, list[str]] = {}
    parts: list[str] = []
    at = 1 if lines and lines[0].startswith(b"From ") else 0
    while at < len(lines):
        if match := _HEADER.match(lines[at]):
            parts = folded.setdefault(match[1].decode().lower(), [])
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
    headers = {name: _decode_words(" ".join(parts)) for name, parts in folded.items()}
    return headers, "\n".join(body).strip()


def _decode_words(value: str) -> str:
    # The standard decoder takes quadratic time, and no real header is this long.
    if "=?" not in value or len(value) > 4000:
        return value
    from email.errors import MessageError
    from email.header import decode_header, make_header

    try:
        return str(make_header(decode_header(value)))
    except (MessageError, LookupError, ValueError):
        return value
