"""The symbol versions, such as GLIBC_2.34, that binaries need or define."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stackbuild.core.binaries.elf import Elf, read_elf
from stackbuild.core.binaries.span import Damage, open_span

_SYMBOL_VERSION = rb"GLIBC_(\d+(?:\.\d+)+|ABI_DT_RELR)"
_PACKED_RELOCATIONS = (2, 36)  # The first glibc that has GLIBC_ABI_DT_RELR.


def binaries(paths: Iterable[str]) -> Iterator[tuple[str, Elf]]:
    for path in paths:
        with suppress(Damage), open_span(path) as span:
            if elf := read_elf(span):
                yield path, elf


def symbol_versions(paths: Iterable[str], pattern: bytes) -> set[bytes]:
    """The names that match `pattern`; if it has a group, that part of them."""
    name = re.compile(rb"(?<=\0)%b(?=\0)" % pattern)
    found: set[bytes] = set()
    for _, elf in binaries(paths):
        # Test data may be damaged on purpose; `babs audit` is the place that reports it.
        with suppress(Damage):
            for _, strings in elf.sections(b".dynstr"):
                found.update(name.findall(strings.read(0, strings.size, ".dynstr")))
    return found


def glibc_needed(paths: Iterable[str]) -> tuple[int, ...]:
    """The newest symbol version that the files ask for, which is often older than the builder's."""
    names = symbol_versions(paths, _SYMBOL_VERSION)
    versions = [
        tuple(map(int, name.split(b"."))) if name[:1].isdigit() else _PACKED_RELOCATIONS
        for name in names
    ]
    return max(versions, default=())
