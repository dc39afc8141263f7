"""The files of a cache, through fsspec. Whatever a transport raises becomes a `TransferError`."""

import base64
import importlib.util
import io
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from stackbuild import __version__
from stackbuild.core.system import files
from stackbuild.errors import InputError
from stackbuild.features.cache.address import Address

CONNECT_SECONDS = 10
STALL_SECONDS = 30
_S3_BLOCK, _S3_FIRST_BLOCK = 16 << 20, 256 << 10


class TransferError(Exception):
    """A file could not be read from or written to the cache.

    `cut` and `refused` concern one file; `down`, the whole cache.
    """

    def __init__(self, cause: str, kind: Literal["cut", "refused", "down"]) -> None:
        super().__init__(cause)
        self.kind = kind


class _Download(io.RawIOBase):
    """A stream from the cache.

    It tells a failing transport from a damaged archive and from a full disk, for the reader.
    """

    def __init__(self, source: Any, failure: Callable[[Exception], TransferError]) -> None:
        self._source = source
        self._failure = failure

    def read(self, size: int = -1) -> bytes:
        try:
            return bytes(self._source.read(size))
        except Exception as error:  # aiohttp's and botocore's errors share no other base.
            raise self._failure(error) from None


class Storage:
    """Reads and writes the files of one cache."""

    def __init__(self, address: Address) -> None:
        self._address = address
        self._lock = threading.Lock()
        self._opened: Any = None
        if address.kind == "s3" and not importlib.util.find_spec("s3fs"):
            hint = 'Install stackbuild with its extra: pip install ".[s3]"'
            raise InputError("cache-url", "S3 needs s3fs", place=address.root, hint=hint)

    @property
    def _system(self) -> Any:
        """The fsspec file system of the cache.

        It is made on first use: a run with nothing to do should not wait for these imports.
        """
        with self._lock:
            if self._opened is None:
                self._opened = _file_system(self._address)
            return self._opened

    def _failure(self, error: Exception, *, partway: bool = False) -> TransferError:
        stalled = isinstance(error, TimeoutError) or "Timeout" in type(error).__name__
        status = getattr(error, "status", None)
        if isinstance(status, int) and status >= 400:
            cause = f"the server answered {status}"
        else:
            said = getattr(error, "strerror", None) or str(error) or type(error).__name__
            cause = "no answer in time" if stalled else self._address.scrub(said)
        # A bucket that may not be listed, also behind HTTPS, refuses what it does not have.
        if status == 403 or isinstance(error, (PermissionError, IsADirectoryError)):
            return TransferError(cause, "refused")
        return TransferError(cause, "cut" if partway and not stalled else "down")

    def is_missing(self) -> bool:
        """Whether the folder or bucket itself is not there. A web server cannot tell."""
        address = self._address
        if address.kind != "s3":
            return address.kind == "folder" and not os.path.isdir(address.root)
        try:
            self._system.call_s3("head_bucket", Bucket=address.root.split("/")[2])
        except Exception as error:  # Being allowed to read entries is all that we ask for.
            return isinstance(error, FileNotFoundError)
        return False

    @contextmanager
    def reading(self, name: str, *, whole: bool) -> Iterator[Any]:
        """A stream of the file, or None if the cache has no such file."""
        address, path = self._address, f"{self._address.root}/{name}"
        options: dict[str, Any] = {}
        if address.kind == "http":
            path += f"?{address.query}" if address.query else ""
            # Without a size, fsspec asks for it first, and reports any failure as "not found".
            options = {"block_size": 0, "size": 1}
        elif address.kind == "s3":
            options = {"block_size": _S3_BLOCK if whole else _S3_FIRST_BLOCK}
        try:
            source = self._system.open(path, "rb", **options)
        except FileNotFoundError:
            source = None
        except Exception as error:
            raise self._failure(error) from None
        if source is None:
            yield None
            return
        with source:
            yield _Download(source, lambda error: self._failure(error, partway=True))

    @contextmanager
    def writing(self, name: str, scratch: Path) -> Iterator[IO[bytes]]:
        """A stream that becomes the file in one step, once it is complete."""
        path = f"{self._address.root}/{name}"
        if self._address.kind == "folder":
            with replacing(Path(path)) as stream:
                yield stream
            return
        scratch.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix=".outgoing-", dir=scratch) as staged:
            yield staged
            staged.flush()
            try:
                self._system.put_file(staged.name, path)
            except Exception as error:
                raise self._failure(error) from None


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Process numbers repeat among the machines and containers that share a folder.
    temporary = path.with_name(f".{path.name}.{os.urandom(8).hex()}.tmp")
    try:
        with temporary.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(path)
    finally:
        with suppress(OSError):
            files.remove(temporary)


def _file_system(address: Address) -> Any:
    import fsspec

    if address.kind == "folder":
        return fsspec.filesystem("file")
    if address.kind == "http":
        import aiohttp

        headers = {"User-Agent": f"stackbuild/{__version__}", "Accept-Encoding": "identity"}
        if address.user or address.password:
            login = base64.b64encode(f"{address.user}:{address.password}".encode()).decode()
            headers["Authorization"] = f"Basic {login}"
        timeout = aiohttp.ClientTimeout(connect=CONNECT_SECONDS, sock_read=STALL_SECONDS)
        client = {"timeout": timeout, "trust_env": True}
        return fsspec.filesystem(
            "http", client_kwargs=client, headers=headers, skip_instance_cache=True
        )
    options = address.options
    system = fsspec.filesystem(
        "s3",
        key=address.user or None,
        secret=address.password or None,
        anon=options.get("anonymous") == "true",
        endpoint_url=options.get("endpoint"),
        client_kwargs={"region_name": options.get("region")},
        config_kwargs={
            "connect_timeout": CONNECT_SECONDS,
            "read_timeout": STALL_SECONDS,
            "retries": {"total_max_attempts": 1},
        },
        use_listings_cache=False,
        skip_instance_cache=True,
    )
    # By default s3fs tries five times, each of which botocore tries five times.
    system.retries = 2
    return system
