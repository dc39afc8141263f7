"""The members of static archives and of wheels."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

from stackbuild.core.binaries.elf import printable
from stackbuild.core.binaries.span import CHUNK, Damage, Span

AR = b"!<arch>\n"
ZIP = b"PK\x03\x04"

_AR_HEADER = 60
_IN_MEMORY = 8 << 20


def ar_members(span: Span) -> Iterator[tuple[str, Span]]:
    long_names = span.part(0, 0, "the table of names")
    offset = len(AR)
    while offset < span.size:
        header = span.read(offset, _AR_HEADER, "a member's header")
        name, size = header[:16].rstrip(), header[48:58].strip()
        if not header.endswith(b"`\n") or not size.isdigit():
            raise Damage(f"the archive has no member header at byte {offset}")
        if name[:1] == b"/" and name[1:].isdigit():
            name = long_names.peek(int(name[1:]), 256).partition(b"\n")[0]
        shown = printable(name.removesuffix(b"/"))
        member = span.part(offset + _AR_HEADER, int(size), f"member {shown}")
        offset += _AR_HEADER + member.size + member.size % 2
        if name == b"//":
            long_names = member
        elif name in (b"/", b"/SYM64/"):
            _check_index(span, member, 4 if name == b"/" else 8)
        elif name.startswith(b"#1/") and name[3:].isdigit():
            # BSD's format puts the name before the contents.
            length = int(name[3:])
            yield printable(member.peek(0, min(length, 256)).rstrip(b"\0")), member.rest(length)
        else:
            yield shown, member


def _check_index(archive: Span, index: Span, width: int) -> None:
    """Check that the symbol index points only inside the archive.

    Only the symbol index shows that an archive was cut between two members.
    """
    if count := int.from_bytes(index.peek(0, width), "big"):
        last = int.from_bytes(index.read(count * width, width, "the symbol index"), "big")
        archive.require(last, _AR_HEADER, "the header of the last indexed member")


def zip_members(span: Span, wanted: Callable[[str, bytes], bool]) -> Iterator[tuple[str, Span]]:
    """Unpacks the members whose name and first bytes are `wanted`, each until the next is read."""
    import lzma
    import zipfile
    import zlib

    # zipfile lets through what its decoders and its own arithmetic raise on bad input.
    faults = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError)
    place = "not a whole zip file"
    try:
        with zipfile.ZipFile(_File(span)) as archive:
            for info in archive.infolist():
                place = info.filename
                # zipfile unpacks the other methods with no limit on memory; wheels never use them.
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise Damage(f"{place}: compressed by a method other than deflate")
                with archive.open(info) as member:
                    head = member.read(64)
                    if wanted(info.filename, head):
                        span.allowance.spend(info.file_size)
                        for copy in _unpacked(head, member, info.file_size, span):
                            yield info.filename, copy
    except faults as error:
        raise Damage(f"{place}: {str(error) or 'truncated'}") from None


def _unpacked(head: bytes, member: IO[bytes], size: int, archive: Span) -> Iterator[Span]:
    """Yields one copy that can be read in any order, as ELF needs, and then discards it."""
    import shutil
    import tempfile

    if size <= _IN_MEMORY:
        data = head + member.read(size)
        yield Span(lambda length, at: data[at : at + length], len(data), archive.allowance)
        return
    with tempfile.TemporaryFile() as copy:
        copy.write(head)
        shutil.copyfileobj(member, copy, CHUNK)
        copy.flush()
        yield Span(partial(os.pread, copy.fileno()), copy.tell(), archive.allowance)


class _File:
    """A span as the file object that zipfile reads."""

    def __init__(self, span: Span) -> None:
        self._span = span
        self._offset = 0

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._offset

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += (0, self._offset, self._span.size)[whence]
        if offset < 0:
            raise OSError("an offset in the zip file lies before its start")
        self._offset = offset
        return offset

    def read(self, size: int = -1) -> bytes:
        data = self._span.peek(self._offset, self._span.size if size < 0 else size)
        self._offset += len(data)
        return data
