"""The file format of cache entries and exports: a zstd tar file that starts with a signed index.

The index holds the size and hash of every later member, so the archive is checked as it streams
in, and its first few kilobytes tell what it is. A member's name is compared, never opened.
"""

import hashlib
import io
import os
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Generic, TypeVar

import msgspec
import zstandard
from msgspec import Struct

from stackbuild.core.store.blobs import Blobs
from stackbuild.errors import WorkError, newer_format
from stackbuild.features.cache import safety
from stackbuild.features.cache.safety import damaged
from stackbuild.features.cache.signing import Keyring

FORMAT = 1
_INDEX = "index.json"
_LARGEST_INDEX = 256 << 20  # It is read before its signature can be checked.
_CHUNK = 1 << 20
_THREADS = 4

T = TypeVar("T")


class _Version(Struct, frozen=True):
    """The format number of an archive, which is read before all else."""

    format: int


class _Envelope(_Version, frozen=True):
    """The index of an archive, with its signature.

    `sha256` and `signature` cover the bytes of `body` as they stand in the file.
    """

    sha256: str
    signer: str
    signature: bytes
    body: msgspec.Raw


class _Body(Struct, frozen=True):
    """The signed part of the index.

    `documents` holds each one's size and hash; `blobs`, which are named by hash, their size.
    """

    subject: msgspec.Raw
    documents: dict[str, tuple[int, str]]
    blobs: dict[str, int]


def write(
    stream: IO[bytes],
    subject: Struct,
    keyring: Keyring,
    blobs: Blobs,
    names: Iterable[str],
    documents: Mapping[str, bytes] = {},
) -> None:
    """Write `subject`, the `documents` for people and other tools, and the blobs `names`."""
    sizes = {name: os.path.getsize(blobs.path(name)) for name in sorted(names)}
    listed = {name: (len(data), _sha256(data)) for name, data in documents.items()}
    body = msgspec.json.encode(_Body(msgspec.Raw(msgspec.json.encode(subject)), listed, sizes))
    envelope = _Envelope(
        FORMAT, _sha256(body), keyring.signer, keyring.sign(body), msgspec.Raw(body)
    )
    compressor = zstandard.ZstdCompressor(write_checksum=True, threads=_THREADS)
    with compressor.stream_writer(stream, closefd=False) as packed:

        def add(name: str, size: int, source: IO[bytes]) -> str:
            header = tarfile.TarInfo(name)
            header.size = size
            packed.write(header.tobuf(tarfile.GNU_FORMAT))
            digest = _copy(source.read, packed.write, size)
            packed.write(bytes(-size % tarfile.BLOCKSIZE))
            return digest

        for name, data in {_INDEX: msgspec.json.encode(envelope), **documents}.items():
            add(name, len(data), io.BytesIO(data))
        for name, size in sizes.items():
            with open(blobs.path(name), "rb") as source:
                if add(f"files/{name}", size, source) != name[:64]:
                    hint = "Run `babs -b`, which builds it again."
                    cause = "a file in the store has changed"
                    raise WorkError("store", cause, place=blobs.path(name), hint=hint)
        packed.write(bytes(2 * tarfile.BLOCKSIZE))


class Reader(Generic[T]):
    """Reads and verifies an archive.

    The index is read at once. `unpack` or `verify` reads the rest.
    """

    def __init__(self, stream: IO[bytes], kind: type[T], keyring: Keyring) -> None:
        self._unpacked = zstandard.ZstdDecompressor().stream_reader(stream, closefd=False)
        size = self._header(_INDEX)
        if size > _LARGEST_INDEX:
            raise damaged("its index is too large")
        index = io.BytesIO()
        self._content(index.write, size)
        if (version := _decode(index.getvalue(), _Version).format) != FORMAT:
            raise newer_format(WorkError, version, FORMAT)
        envelope = _decode(index.getvalue(), _Envelope)
        body = bytes(envelope.body)
        if _sha256(body) != envelope.sha256:
            raise damaged("its index has the wrong hash")
        keyring.check(body, envelope.signer, envelope.signature)
        self._body = _decode(body, _Body)
        self.signer = envelope.signer
        self.subject = _decode(bytes(self._body.subject), kind)
        self.documents: dict[str, bytes] = {}
        for name in self._body.blobs:
            safety.check_blob(name)

    def require(self, names: set[str]) -> None:
        if names != self._body.blobs.keys():
            raise damaged("it holds other files than it needs")

    def verify(self) -> None:
        for name, size in self._blobs():
            self._member(f"files/{name}", size, name[:64], len)

    def unpack(self, blobs: Blobs) -> None:
        """Add the blobs to a store, each only after its hash was checked."""
        blobs.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".incoming-", dir=blobs.folder) as folder:
            incoming = Path(folder, "file")
            for name, size in self._blobs():
                with incoming.open("wb") as target:
                    self._member(f"files/{name}", size, name[:64], target.write)
                blobs.add(incoming, name, move=True)

    def _blobs(self) -> Iterator[tuple[str, int]]:
        for name, (size, sha256) in self._body.documents.items():
            document = io.BytesIO()
            self._member(name, size, sha256, document.write)
            self.documents[name] = document.getvalue()
        yield from self._body.blobs.items()
        end = bytes(2 * tarfile.BLOCKSIZE)
        if self._read(len(end) + 1) != end:
            raise damaged("it does not end where its index says")

    def _member(self, name: str, size: int, sha256: str, keep: Callable[[bytes], int]) -> None:
        if self._header(name) != size or self._content(keep, size) != sha256:
            raise damaged(f"{name!r} has the wrong hash")

    def _header(self, name: str) -> int:
        # TarFile would act on extension headers, of any size, before anything is verified.
        try:
            header = tarfile.TarInfo.frombuf(self._read(tarfile.BLOCKSIZE), "utf-8", "replace")
        except tarfile.HeaderError:
            raise damaged("it is cut short, or not an archive of babs") from None
        if header.name != name or header.type != tarfile.REGTYPE or header.size < 0:
            raise damaged(f"it holds {header.name!r} where the file {name!r} belongs")
        return header.size

    def _content(self, keep: Callable[[bytes], int], size: int) -> str:
        digest = _copy(self._read, keep, size)
        self._read(-size % tarfile.BLOCKSIZE)
        return digest

    def _read(self, size: int) -> bytes:
        try:
            return self._unpacked.read(size)
        except zstandard.ZstdError:
            raise damaged("it cannot be decompressed") from None


def _copy(read: Callable[[int], bytes], keep: Callable[[bytes], int], size: int) -> str:
    digest = hashlib.sha256()
    while size:
        if not (chunk := read(min(size, _CHUNK))):
            raise damaged("it is cut short")
        digest.update(chunk)
        keep(chunk)
        size -= len(chunk)
    return digest.hexdigest()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _decode(raw: bytes, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(raw, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(f"its index cannot be read ({error})") from None
