"""Says why a command failed: its first real error, and the known cause if there is one."""

import re
import shutil
import signal
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from stackbuild.core.builds import excerpt
from stackbuild.core.builds.log import Log
from stackbuild.core.stack.signatures import DISK_FULL, OUT_OF_MEMORY, Signatures
from stackbuild.errors import BuildError

_QUOTED_SOURCE = re.compile(r" *\d+ \| ")
# Jobs that were running when one failed may still print this much after it.
_END_OF_LOG = 4 << 20
_LEAST_FREE = 1 << 20
_HEAD, _TAIL = 350, 150


class OutOfMemoryError(BuildError):
    """The build was killed for memory. It may succeed with fewer jobs."""


class Diagnosis(Struct, frozen=True):
    """What a log says of a failure.

    `signature` names the known failure, if any, and `hint` holds its cause and cure.
    """

    excerpt: str = ""
    signature: str = ""
    hint: str = ""


def _searched(lines: Iterable[str]) -> str:
    return "\n".join(line for line in lines if not _QUOTED_SOURCE.match(line))


def _shortened(line: str) -> str:
    return line if len(line) <= _HEAD + _TAIL else f"{line[:_HEAD]} [...] {line[-_TAIL:]}"


def _diagnosis(lines: list[str], signatures: Signatures, name: str) -> Diagnosis:
    known = signatures.get(name)
    hint = f"Cause: {known.cause.strip()}\nCure: {known.cure.strip()}" if known else ""
    return Diagnosis("\n".join(map(_shortened, lines)).strip("\n"), name, hint)


def recognise(lines: list[str], signatures: Signatures) -> Diagnosis:
    """Find the known failure in the lines of an error."""
    text = _searched(lines)
    found = (name for name, one in signatures.items() if one.is_in(text))
    return _diagnosis(lines, signatures, next(found, ""))


def diagnose(path: Path, start: int, signatures: Signatures, *, killed: bool = False) -> Diagnosis:
    """Of the command whose output begins at `start`."""
    with path.open("rb") as stream:
        log = Log(stream, start)
        lines = excerpt.find(log)
        end = _searched([*lines, *(line.text for line in log.tail(_END_OF_LOG))])
    # These come first, since they cause errors of every other kind.
    causes = [OUT_OF_MEMORY] if killed else []
    causes += [name for name, one in signatures.items() if one.anywhere and one.is_in(end)]
    # On a full disk, the log cannot say so.
    usage = shutil.disk_usage(path)
    causes += [DISK_FULL] if usage.total and usage.free < _LEAST_FREE else []
    return _diagnosis(lines, signatures, causes[0]) if causes else recognise(lines, signatures)


def is_kill(code: int) -> bool:
    return code in (-signal.SIGKILL, 128 + signal.SIGKILL)


def failure(phase: str, code: int, found: Diagnosis) -> BuildError:
    if found.signature == OUT_OF_MEMORY:
        cause = f"the {phase} phase ran out of memory and was killed"
        error: BuildError = OutOfMemoryError("out-of-memory", cause, hint=found.hint)
    else:
        how = f"exit code {code}" if code > 0 else f"signal {-code}"
        cause = f"the {phase} phase failed with {how}\n{found.excerpt}".rstrip()
        error = BuildError("build", cause, hint=found.hint)
    error.phase, error.excerpt, error.signature = phase, found.excerpt, found.signature
    return error
