"""How a nightly run differs from what the runs before it left as their baseline."""

from collections.abc import Iterator, Mapping, Sequence

from stackbuild.core.binaries.targets import covers
from stackbuild.features.ci.result import (
    Baseline,
    Changes,
    Check,
    LostCode,
    Movement,
    NightlyResult,
    Slower,
)
from stackbuild.features.report.timeline import Timeline, Track

# Builds share the machine, so smaller differences are noise.
_SLOWER_FACTOR = 1.5
_SLOWER_SECONDS = 2.0

GpuCode = Mapping[str, Sequence[str]]


def _tracks(timelines: Mapping[str, Timeline]) -> Iterator[tuple[str, str, Track]]:
    for gpu_set, timeline in timelines.items():
        for package, track in timeline.packages.items():
            if track.outcome.ok:
                yield gpu_set, package, track


def _is_slower(track: Track, before: float) -> bool:
    return track.outcome.seconds >= max(before * _SLOWER_FACTOR, before + _SLOWER_SECONDS)


def advance(
    old: Baseline,
    checks: Sequence[Check],
    timelines: Mapping[str, Timeline],
    commits: Mapping[str, str],
) -> Baseline:
    """`old`, with all that this run found out."""
    failing = set(old.failing) - {one.title for one in checks if one.status == "passed"}
    failing |= {one.title for one in checks if one.status == "failed"}
    if not any(one.stage == "run" and one.status == "failed" for one in checks):
        failing &= {one.title for one in checks}
    seconds, gpu_code = dict(old.seconds), dict(old.gpu_code)
    for gpu_set, package, track in _tracks(timelines):
        key = f"{gpu_set}/{package}"
        gpu_code[key] = track.gpu_code
        # After a quick incremental build, every full one would seem to be slower.
        telling = track.clean or key not in seconds or _is_slower(track, seconds[key])
        if track.outcome.status == "built" and telling:
            seconds[key] = track.outcome.seconds
    gpu_code = {key: code for key, code in gpu_code.items() if code}
    return Baseline(sorted(failing), seconds, gpu_code, old.commits | dict(commits))


def compare(previous: NightlyResult, night: NightlyResult, movements: list[Movement]) -> Changes:
    old = previous.baseline
    slower, lost = [], []
    for gpu_set, package, track in _tracks(night.gpu_sets):
        key, timeline = f"{gpu_set}/{package}", night.gpu_sets[gpu_set]
        if key in old.seconds and _is_slower(track, old.seconds[key]):
            slower.append(Slower(gpu_set, package, old.seconds[key], track.outcome.seconds))
        for gpu in dict.fromkeys(timeline.runs_as.get(gpu, gpu) for gpu in timeline.gpus):
            if paths := lost_files(old.gpu_code.get(key, {}), track.gpu_code, gpu):
                lost.append(LostCode(gpu_set, package, gpu, paths))
    passed = (one.title for one in night.checks if one.status == "passed")
    return Changes(
        since=previous.started,
        newly_broken=[one.title for one in night.failures if one.title not in old.failing],
        fixed=[title for title in passed if title in old.failing],
        slower=slower,
        gpu_code_lost=lost,
        upstream=movements,
    )


def lost_files(before: GpuCode, now: GpuCode, gpu: str) -> list[str]:
    """The files that no longer serve `gpu`. A new file that does may be an old one, renamed."""
    was, still = (
        {path for path, targets in code.items() if any(covers(one, gpu) for one in targets)}
        for code in (before, now)
    )
    renamed = bool(still - before.keys())
    return sorted(path for path in was - still if path in now or not renamed)
