"""Records on disk: JSON with a format version, and the hash that identifies a value."""

import hashlib
from pathlib import Path
from typing import TypeVar

import msgspec

from stackbuild.errors import InputError, newer_format
from stackbuild.system import files

FORMAT = 1


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT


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
    if header and header.format > FORMAT:
        raise newer_format(InputError, header.format, FORMAT, path)
    return record


def _decode(raw: bytes, kind: type[R]) -> R | None:
    try:
        return msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return None


def save(path: files.StrPath, record: Record) -> None:
    files.write(Path(path), msgspec.json.encode(record))


def digest(value: object) -> str:
    """The SHA-256 of `value` as canonical JSON."""
    return hashlib.sha256(msgspec.json.encode(value, order="sorted")).hexdigest()
