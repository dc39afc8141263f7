"""Turns an archive or a folder into a git commit.

Members stream into `git fast-import` and never touch the disk under their own names, so none can
escape its folder, be dropped by a `.gitignore`, or have its line ends changed.
"""

import io
import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import zstandard

from stackbuild.errors import WorkError
from stackbuild.system import files, git

_LINK = "120000"
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstandard.ZstdError)


class Member(NamedTuple):
    """A file or link. A hard link has no content, and names the earlier member in `twin`."""

    path: str
    mode: str
    size: int = 0
    content: IO[bytes] | None = None
    twin: str = ""


def _file_mode(mode: int) -> str:
    return _LINK if stat.S_ISLNK(mode) else "100755" if mode & 0o100 else "100644"


def _link(path: str, target: str) -> Member:
    raw = os.fsencode(target)
    return Member(path, _LINK, len(raw), io.BytesIO(raw))


def _seek_deb_data(stream: IO[bytes]) -> None:
    """Move to the `data.tar` in a `.deb`, which is an `ar` archive."""
    stream.seek(8)
    while not (header := stream.read(60)).startswith(b"data.tar"):
        size = int(header[48:58])
        stream.seek(size + size % 2, os.SEEK_CUR)


def archive_members(path: Path) -> Iterator[Member]:
    with path.open("rb") as stream:
        if stream.peek(4).startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(stream) as zipped:
                for item in zipped.infolist():
                    if not item.is_dir():
                        mode = _file_mode(item.external_attr >> 16)
                        yield Member(item.filename, mode, item.file_size, zipped.open(item))
            return
        if stream.peek(8).startswith(b"!<arch>\n"):
            _seek_deb_data(stream)
        data: IO[bytes] = stream
        if os.pread(stream.fileno(), 4, stream.tell()) == b"\x28\xb5\x2f\xfd":
            data = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)
        with tarfile.open(fileobj=data, mode="r|*") as tar:
            while entry := tar.next():
                # The list of members that tarfile keeps would take 100 MB for LLVM.
                vars(tar)["members"].clear()
                if entry.issym():
                    yield _link(entry.name, entry.linkname)
                elif entry.islnk():
                    yield Member(entry.name, _file_mode(entry.mode), twin=entry.linkname)
                elif entry.isfile():
                    mode = _file_mode(entry.mode)
                    yield Member(entry.name, mode, entry.size, tar.extractfile(entry))


def folder_members(root: Path) -> Iterator[Member]:
    for path, status in files.walk(root, skip="__pycache__"):
        if stat.S_ISLNK(status.st_mode):
            yield _link(path, os.readlink(root / path))
        elif stat.S_ISREG(status.st_mode):
            with (root / path).open("rb") as stream:
                yield Member(path, _file_mode(status.st_mode), status.st_size, stream)


def _clean(name: str) -> str:
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if name.startswith("/") or ".." in parts:
        raise ValueError(f"its member {name!r} leads out of the folder")
    return "/".join(parts)


def _quoted(path: str) -> bytes:
    raw = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"')
    return b'"%s"' % raw.replace(b"\n", b"\\n")


def _stream(members: Iterator[Member], sink: IO[bytes], strip_top: bool) -> None:
    marks: dict[str, tuple[str, int]] = {}
    for mark, member in enumerate(members, 2):
        path = _clean(member.path)
        if not path or ".git" in path.lower().split("/"):
            continue
        if member.content is None:
            marks[path] = marks[_clean(member.twin)]
            continue
        sink.write(b"blob\nmark :%d\ndata %d\n" % (mark, member.size))
        shutil.copyfileobj(member.content, sink)
        marks[path] = (member.mode, mark)
    top = next(iter(marks), "").partition("/")[0] + "/"
    skipped = len(top) if strip_top and all(path.startswith(top) for path in marks) else 0
    committer = f"committer {git.NAME} <{git.EMAIL}> {git.DATE}"
    sink.write(f"commit refs/heads/main\nmark :1\n{committer}\ndata 7\nSource\n".encode())
    for path, (mode, mark) in marks.items():
        sink.write(b"M %s :%d %s\n" % (mode.encode(), mark, _quoted(path[skipped:])))
    sink.write(b"\nget-mark :1\ndone\n")


def commit(repository: git.Repository, origin: Path) -> str:
    """Commit the contents of the archive or folder `origin`."""
    repository.create()
    members = folder_members(origin) if origin.is_dir() else archive_members(origin)
    options = ("--quiet", "--done", "--force", "--depth=0")
    child = repository.start("-c", "core.compression=1", "fast-import", *options)
    assert child.stdin
    try:
        with suppress(BrokenPipeError):
            _stream(members, child.stdin, strip_top=not origin.is_dir())
    except (*_DAMAGE, ValueError, KeyError, EOFError) as error:
        hint = "The source must be a sound tar, zip or .deb file."
        raise WorkError(
            "archive", f"cannot be unpacked: {error}", place=origin, hint=hint
        ) from error
    finally:
        printed, said = child.communicate()
    if child.returncode:
        raise git.GitError("git", said.decode(errors="replace").strip(), place=origin)
    return printed.decode().strip()
