"""Paths that a text file or a binary spells out."""

import re
from collections.abc import Iterator

from stackbuild.audit.elf import read_elf
from stackbuild.audit.span import CHUNK, Damage, Span, open_span

_LONGEST = 256
_REST_OF_PATH = re.compile(rb"[\w.+/-]{0,200}")
_MOST_FOUND = 20
_MOST_SEARCHED = 64 << 20


def find_strings(path: str, start: bytes) -> list[str]:
    """The first few distinct paths in a file that begin with `start`."""
    found: set[str] = set()
    try:
        with open_span(path) as span:
            for region in _regions(span):
                for text in _search(region, start):
                    found.add(text)
                    if len(found) == _MOST_FOUND:
                        return sorted(found)
    except (Damage, OSError):
        # Reading the file's contents has reported that already.
        pass
    return sorted(found)


def _regions(span: Span) -> list[Span]:
    """All of a text file, but only a binary's constants: code and debugging data are most of it."""
    if elf := read_elf(span):
        return [section for name, section in elf.sections(b".rodata") if name == ".rodata"][:1]
    head = span.peek(0, 1024)
    return [] if b"\0" in head or head.startswith(b"!<arch>") else [span]


def _search(region: Span, start: bytes) -> Iterator[str]:
    for offset in range(0, min(region.size, _MOST_SEARCHED), CHUNK):
        # The overlap completes a path that starts at the end of the chunk.
        data = region.peek(offset, CHUNK + _LONGEST)
        at = data.find(start)
        while 0 <= at < CHUNK and (rest := _REST_OF_PATH.match(data, at + len(start))):
            yield (start + rest[0]).decode().rstrip("./")
            at = data.find(start, rest.end())
