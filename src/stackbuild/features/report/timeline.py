"""The record of one build run. Times are seconds since its start."""

from pathlib import Path

from msgspec import Struct

from stackbuild.core.system import records
from stackbuild.core.workspace.layout import Workspace
from stackbuild.events import Outcome

FETCH = "fetch"


class Span(Struct, frozen=True, array_like=True):
    """The time that a package spent in one phase."""

    phase: str
    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class Sample(Struct, frozen=True, array_like=True):
    """The busy processors on average, and the most memory in use, since the sample before."""

    end: float
    processors: float
    memory: int


class Track(Struct, frozen=True):
    """One package in a run.

    `gpus` are those it is built for, and None if it does not depend on the choice. `gpu_code` lists
    the processors that each of its files was found to hold code for. A `clean` build began with
    an empty folder.
    """

    outcome: Outcome
    depends: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    gpus: tuple[str, ...] | None = None
    stand_in: bool = False
    output: str = ""
    clean: bool = False
    gpu_code: dict[str, list[str]] = {}

    @property
    def build_start(self) -> float:
        return next((one.start for one in self.spans if one.phase != FETCH), 0.0)


class Timeline(records.Record, frozen=True):
    """The record of one build run.

    `started` is a Unix time. `jobs` and `memory` are the budgets. Dependencies come first.
    """

    started: float
    seconds: float
    release: str
    gpus: tuple[str, ...]
    runs_as: dict[str, str]
    jobs: int
    memory: int
    packages: dict[str, Track]
    samples: tuple[Sample, ...] = ()
    warnings: tuple[str, ...] = ()

    def critical_path(self) -> list[str]:
        """The chain of dependencies that took longest, leaving out waits for a free job.

        Fetches need no dependency, so one counts only at the start of a chain.
        """
        chains: dict[str, tuple[float, list[str]]] = {}
        for name, track in self.packages.items():
            fetching = sum(one.seconds for one in track.spans if one.phase == FETCH)
            building = sum(one.seconds for one in track.spans if one.phase != FETCH)
            below = (chains[other] for other in track.depends if other in chains)
            seconds, chain = max([(fetching, []), *below])
            chains[name] = seconds + building, [*chain, name] if track.spans else chain
        return max(chains.values(), default=(0.0, []))[1]


def last_run(workspace: Workspace) -> Path:
    return workspace.state / "last-run.json"
