"""What the coordinator asks of a worker, and what the worker reports."""

import os
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from stackbuild.core.engine.costs import Measured
from stackbuild.core.engine.keys import Json
from stackbuild.core.plan.package import Package, Plan
from stackbuild.core.stack.bases import Definition
from stackbuild.core.stack.stack import HostRequirement
from stackbuild.core.store.store import Result
from stackbuild.events import Notice, Outcome, Phase, Progress
from stackbuild.features.cluster.bundle import SourceBundle


class Message(Struct, frozen=True, tag=True):
    """Anything that passes between the coordinator and a worker."""


class Transfer(Struct, frozen=True):
    """An output on its way between machines, and the key of the cache entry that holds it."""

    output: str
    entry: str


class Inspection(Message, frozen=True):
    """Asks for a `Profile`. `probe` is something that the coordinator put in the cache."""

    settings: dict[str, Any]
    used: list[Package]
    probe: Transfer
    base: Definition | None = None


class BuildRequest(Message, frozen=True):
    """Asks for one build. `plan` holds what is below the package, and then the package."""

    settings: dict[str, Any]
    name: str
    key: Json
    provenance: dict[str, Any]
    plan: Plan
    bundle: SourceBundle
    below: dict[str, Transfer]
    host_requirements: dict[str, HostRequirement]
    base: Definition | None = None


class Started(Message, frozen=True):
    """The worker has begun with the request."""


class EventMessage(Message, frozen=True):
    """One of the engine's events."""

    phase: Phase | None = None
    progress: Progress | None = None
    notice: Notice | None = None


class LogMessage(Message, frozen=True):
    """The next part of the build's log."""

    text: bytes


class Profile(Message, frozen=True):
    """Describes a worker: all about it that enters keys, and what it put in the cache."""

    host: dict[str, str]
    probe: Transfer
    jobs: int
    memory: int


class Built(Message, frozen=True):
    """The build succeeded, and its files are in the cache."""

    result: Result
    transfer: Transfer
    measured: Measured | None


class Failed(Message, frozen=True):
    """The build itself failed, as it would anywhere."""

    outcome: Outcome


class Declined(Message, frozen=True):
    """This worker cannot do it, though another machine may."""

    reason: str


class Lost(Message, frozen=True):
    """The worker, or the process that it started, ended without an answer."""

    reason: str


Request = Inspection | BuildRequest
Answer = Profile | Built | Failed | Declined | Lost
Report = Started | EventMessage | LogMessage | Answer


def encode(message: Message) -> bytes:
    """MessagePack behind its length, so that messages can follow each other in a pipe."""
    body = msgspec.msgpack.encode(message, enc_hook=os.fsencode)
    return len(body).to_bytes(8) + body


def read(stream: Any) -> bytes:
    """The next message, still encoded; empty at the end."""
    header: bytes = stream.read(8)
    body: bytes = stream.read(size := int.from_bytes(header))
    return header + body if len(header) == 8 and len(body) == size else b""


def _path(_: type, raw: bytes) -> Path:
    return Path(os.fsdecode(raw))


def request(raw: bytes) -> Request:
    decoded: Request = msgspec.msgpack.decode(raw[8:], type=Request, dec_hook=_path)
    return decoded


def report(raw: bytes) -> Report:
    decoded: Report = msgspec.msgpack.decode(raw[8:], type=Report)
    return decoded
