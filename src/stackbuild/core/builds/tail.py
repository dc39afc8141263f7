"""Reads a log while a build writes it."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_POLL_SECONDS = 0.2
# Dask's scheduler keeps the last 1000 messages in memory.
_CHUNK = 64 << 10


class _Tail:
    """Hands on what has been added to a log since it last looked."""

    def __init__(self, path: Path, deliver: Callable[[bytes], None]) -> None:
        self._path = path
        self._deliver = deliver
        self._stream: BinaryIO | None = None

    def _drain(self) -> None:
        while self._stream and (text := self._stream.read(_CHUNK)):
            self._deliver(text)

    def catch_up(self) -> None:
        with suppress(FileNotFoundError):
            # A build that resumes after running out of memory starts a new file.
            now = self._path.stat()
            if not (self._stream and os.path.samestat(now, os.fstat(self._stream.fileno()))):
                self.close()
                self._stream = self._path.open("rb")
        self._drain()

    def close(self) -> None:
        if self._stream:
            self._drain()
            self._stream.close()
            self._stream = None


@contextmanager
def following(path: Path, deliver: Callable[[bytes], None]) -> Iterator[None]:
    """Hand over all that is written to `path` until the block ends."""
    tail, over = _Tail(path, deliver), threading.Event()

    def follow() -> None:
        while not over.wait(_POLL_SECONDS):
            tail.catch_up()
        tail.catch_up()
        tail.close()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
