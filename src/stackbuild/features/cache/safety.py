"""Checks on records from elsewhere, so that installing them writes only inside its folder."""

import re

from stackbuild.core.store.output import Output, combine
from stackbuild.core.store.store import Result, blob_names
from stackbuild.core.system import records
from stackbuild.errors import WorkError, newer_format

_BLOB = re.compile(r"[0-9a-f]{64}x?")
_WHEEL = re.compile(r"\w[\w.+!-]*\.whl")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
# What `files.sibling` makes. A link of that name would lead our own next write elsewhere.
_TEMPORARY = re.compile(r"\..*\.\d+-\d+\.tmp")


def damaged(cause: str) -> WorkError:
    return WorkError("damaged", cause, hint="Copy it again, or make it anew.")


def _require(holds: object, what: str, value: str) -> None:
    if not holds:
        raise damaged(f"it holds the unsafe {what} {value!r}")


def _stays_inside(path: str) -> bool:
    return path.isprintable() and not any(
        part in ("", ".", "..") or _TEMPORARY.fullmatch(part) for part in path.split("/")
    )


def check_blob(name: str) -> None:
    _require(_BLOB.fullmatch(name), "file name", name)


def check_key(key: str) -> None:
    _require(re.fullmatch(r"[0-9a-f]{64}", key), "key", key)


def check(result: Result, output: Output) -> None:
    """Refuse a result that is unsafe to install.

    A link may point anywhere, as Debian's do, but no path may lead through one.
    """
    for record in (result, output):
        if record.format > record.FORMAT:
            raise newer_format(WorkError, record.format, record.FORMAT)
    if records.digest(output) != result.output:
        raise damaged("its list of files has the wrong hash")
    for path, entry in output.files.items():
        _require(_stays_inside(path), "path", path)
        if entry.kind == "link":
            _require(entry.content and "\0" not in entry.content, "link", entry.content)
    try:
        combine({"it": output})
    except WorkError as error:
        raise damaged(f"it holds a path below the file or link {error.place!r}") from None
    _require(not output.home or _stays_inside(output.home), "home", output.home)
    for name in output.exports:
        _require(_VARIABLE.fullmatch(name), "variable", name)
    for name in result.wheels:
        _require(_WHEEL.fullmatch(name), "wheel name", name)
    for name in needed_blobs(result, output):
        check_blob(name)


def needed_blobs(result: Result, output: Output) -> set[str]:
    return blob_names(output) | set(result.wheels.values())
