"""Sends the warnings that a Python build backend hands to this process into its package's log.

`warnings.catch_warnings` will not do: it would take those of the builds in other threads too.
"""

import functools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TextIO

_log: ContextVar[Path | None] = ContextVar("log", default=None)


@functools.cache
def _install() -> None:
    usual = warnings.showwarning

    def show(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: TextIO | None = None,
        line: str | None = None,
    ) -> None:
        if path := _log.get():
            with path.open("a", encoding="utf-8", errors="backslashreplace") as stream:
                stream.write(f"{filename}:{lineno}: warning: {message}\n")
        else:
            usual(message, category, filename, lineno, file, line)

    warnings.showwarning = show


@contextmanager
def warnings_into(log: Path) -> Iterator[None]:
    _install()
    token = _log.set(log)
    try:
        yield
    finally:
        _log.reset(token)
