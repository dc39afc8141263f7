"""What `result.json` holds. docs/ci.md describes each field."""

from typing import Literal

from msgspec import Struct

from stackbuild.core.system import records
from stackbuild.errors import BabsError
from stackbuild.features.report.timeline import Timeline

Stage = Literal["run", "fetch", "patches", "build", "audit", "test", "verify-clean"]
Status = Literal["passed", "failed", "skipped"]


class Check(Struct, frozen=True):
    """One thing that can fail. `gpu_set` is empty where it holds for all of them."""

    stage: Stage
    name: str
    status: Status
    detail: str = ""
    gpu_set: str = ""
    seconds: float = 0.0
    code: str = ""
    hint: str = ""
    log: str = ""

    @classmethod
    def failure(cls, stage: Stage, name: str, error: BabsError, gpu_set: str = "") -> "Check":
        return cls(stage, name, "failed", str(error), gpu_set, code=error.code, hint=error.hint)

    @property
    def suite(self) -> str:
        return f"{self.stage} [{self.gpu_set}]" if self.gpu_set else self.stage

    @property
    def title(self) -> str:
        """Names it from one run to the next."""
        return f"{self.suite}: {self.name}"


class Slower(Struct, frozen=True):
    """A package whose build takes much longer than it did."""

    gpu_set: str
    package: str
    before: float
    now: float


class LostCode(Struct, frozen=True):
    """The files of a package that no longer hold code for a GPU."""

    gpu_set: str
    package: str
    gpu: str
    files: list[str]


class Commit(Struct, frozen=True):
    """One commit by which a branch moved."""

    commit: str
    author: str
    subject: str


class Movement(Struct, frozen=True):
    """A branch that moved. `note` says why `commits`, the newest first, are not all of them."""

    source: str
    branch: str
    before: str
    now: str
    commits: list[Commit]
    note: str = ""


class Changes(Struct, frozen=True):
    """How a run differs from the one before.

    `since` is when the previous run began. The first two lists hold titles of checks.
    """

    since: float
    newly_broken: list[str]
    fixed: list[str]
    slower: list[Slower]
    gpu_code_lost: list[LostCode]
    upstream: list[Movement]

    @property
    def is_empty(self) -> bool:
        lists = (self.newly_broken, self.fixed, self.slower, self.gpu_code_lost, self.upstream)
        return not any(lists)


class Baseline(Struct, frozen=True):
    """The last that is known of everything, so that a run which stops early loses none of it.

    `seconds` and `gpu_code` are by `SET/PACKAGE`, and `commits` by source.
    """

    failing: list[str] = []
    seconds: dict[str, float] = {}
    gpu_code: dict[str, dict[str, list[str]]] = {}
    commits: dict[str, str] = {}


class NightlyResult(records.Record, frozen=True):
    """All of `result.json`."""

    status: Literal["passed", "failed"]
    started: float
    seconds: float
    release: str
    checks: list[Check]
    changes: Changes | None
    warnings: list[str]
    gpu_sets: dict[str, Timeline]
    baseline: Baseline

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if check.status == "failed"]

    def suites(self) -> dict[str, list[Check]]:
        found: dict[str, list[Check]] = {}
        for check in self.checks:
            found.setdefault(check.suite, []).append(check)
        return found
