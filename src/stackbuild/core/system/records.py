"""Records on disk: JSON with a format number, and the hash that identifies a value."""

import hashlib
from pathlib import Path
from typing import ClassVar, TypeVar

import msgspec
from msgspec import structs

from stackbuild.core.system import files
from stackbuild.errors import InputError, newer_format


class Record(msgspec.Struct, frozen=True, kw_only=True):
    """A value that is stored as JSON, with the format number of its kind.

    A kind whose layout changes sets a higher `FORMAT` in its own class, and goes on reading the
    earlier layouts. No other kind is affected.
    """

    FORMAT: ClassVar[int] = 1
    format: int = 1

    def __post_init__(self) -> None:
        # Whatever it was read from, it now has today's layout. A higher number stays, so that
        # the reader can refuse it.
        if self.format < self.FORMAT:
            structs.force_setattr(self, "format", self.FORMAT)


R = TypeVar("R", bound=Record)


def load(path: files.StrPath, kind: type[R]) -> R | None:
    """The record at `path`; None when it is missing or damaged."""
    try:
        with open(path, "rb", buffering=0) as stream:
            raw = stream.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    record = _decode(raw, kind)
    header = record or _decode(raw, Record)
    if header and header.format > kind.FORMAT:
        raise newer_format(InputError, header.format, kind.FORMAT, path)
    return record


def _decode(raw: bytes, kind: type[R]) -> R | None:
    try:
        return msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def save(path: files.StrPath, record: Record) -> None:
    files.write(Path(path), msgspec.json.encode(record))


def digest(value: object) -> str:
    """The SHA-256 of `value` as canonical JSON.

    A record's format number does not count. It is always hashed as 1, since the names of stored
    outputs were made with that.
    """
    if isinstance(value, Record):
        value = structs.asdict(value) | {"format": 1}
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
