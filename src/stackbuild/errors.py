"""The failures that users are expected to meet. Anything else is a bug and gets a traceback."""

import errno
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _as_utf8(text: str) -> str:
    """A file name may hold bytes that JSON cannot."""
    return text.encode(errors="backslashreplace").decode()


class BabsError(Exception):
    """A failure with a cause, a place and a next step.

    `code` is a stable name for the kind of failure, for scripts and tests.
    """

    exit_code = 1

    def __init__(self, code: str, cause: str, *, place: object = "", hint: str = "") -> None:
        super().__init__(cause)
        self.code = code
        self.cause = _as_utf8(cause)
        self.place = _as_utf8(str(place))
        self.hint = _as_utf8(hint)

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class WorkError(BabsError):
    """A fetch, patch, build or check failed."""


class BuildError(WorkError):
    """A failure within a phase of a build. What is known of it is filled in on its way up."""

    phase = ""
    excerpt = ""
    signature = ""
    reproduce = ""


class MissingCodeError(WorkError):
    """A package's files hold no code for a GPU that they have to serve."""

    def __init__(self, cause: str, *, hint: str) -> None:
        super().__init__("gpu-code-missing", cause, hint=hint)


class InputError(BabsError):
    """The command line, a manifest or a setting is wrong, or the workspace is busy."""

    exit_code = 2


class InputWarning(UserWarning):
    """Input that is accepted, but probably does not mean what its writer thinks."""


def warn_input(cause: str, *, place: object = "", hint: str) -> None:
    warnings.warn(f"{BabsError('', cause, place=place)}. {hint}", InputWarning, stacklevel=1)


def suggestion(name: str, known: Iterable[str], otherwise: str = "") -> str:
    """A hint that names the closest of `known`, or `otherwise` when none is close."""
    import difflib

    known = list(known)
    longer = [other for other in known if len(name) > 2 and other.startswith(name.lower())]
    close = difflib.get_close_matches(name.lower(), longer or known, n=1)
    return f"Did you mean {close[0]}?" if close else otherwise


def unwritable(code: str, place: object, error: OSError, hint: str) -> InputError:
    """The error for a place that the user chose, and that cannot be written."""
    return InputError(code, f"cannot be written: {error.strerror}", place=place, hint=hint)


def newer_format(kind: type[BabsError], found: int, known: int, place: object = "") -> BabsError:
    cause = f"it has format {found}, and this babs reads up to {known}"
    return kind("newer-format", cause, place=place, hint="Upgrade stackbuild.")


def system_error(error: OSError) -> WorkError:
    hint = "Check the free space and the permissions there, and run the command again."
    if error.errno in NO_ROOM:
        hint = "Make room, as with `babs gc` or `babs --clean NAME`. The same command then resumes."
    return WorkError("system", error.strerror or str(error), place=error.filename or "", hint=hint)


def check_room(said: str, place: object) -> None:
    """Raise if a failed program `said` that the disk is full: that is no fault of its input."""
    # Git has a wording of its own.
    said = said.replace("Out of diskspace", os.strerror(errno.ENOSPC))
    for number in NO_ROOM:
        if (cause := os.strerror(number)) in said:
            raise system_error(OSError(number, cause, place))


@contextmanager
def as_work_error(place: object = "") -> Iterator[None]:
    """Report a full disk or a refused access as a failure, not as a bug.

    A failed write names no file, so `place` stands in.
    """
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        error.filename = error.filename or place
        raise system_error(error) from error
