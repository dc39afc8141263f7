"""The result of one check."""

from typing import Literal

from msgspec import Struct

Status = Literal["ok", "warning", "failed"]


class Check(Struct, frozen=True):
    """One finding about the host.

    `packages` of the host's distribution would remedy it.

    `stops` is the error code with which a build is refused. A failure that rests on an estimate, or
    on a guess at what a recipe uses, has none.
    """

    name: str
    status: Status
    detail: str
    hint: str = ""
    packages: tuple[str, ...] = ()
    stops: Literal["", "host", "prefix", "workspace"] = ""


def severity(needed: object) -> Status:
    return "failed" if needed else "warning"
