"""Runs the engine's patch checks, audit and smoke tests, and words their results as checks."""

import time
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from msgspec import structs

from stackbuild.core.engine import run
from stackbuild.core.engine.planning import Request
from stackbuild.core.engine.state import RunState
from stackbuild.core.plan.catalog import Catalog
from stackbuild.core.sources.origins import Origins
from stackbuild.core.store.output import Output
from stackbuild.core.store.store import Results, Store
from stackbuild.core.system import files
from stackbuild.core.workspace.layout import Workspace
from stackbuild.events import Events, Outcome
from stackbuild.features.ci.gpusets import GpuSet
from stackbuild.features.ci.result import Check, Stage, Status
from stackbuild.features.patches import collection
from stackbuild.features.patches.check import check
from stackbuild.features.patches.verify import verify
from stackbuild.units import summarise

_OF_OUTCOME: dict[str, Status] = {
    "failed": "failed",
    "blocked": "skipped",
    "skipped": "skipped",
    "not run": "skipped",
}
_MOST_LINES = 30


def of_outcome(stage: Stage, name: str, outcome: Outcome, gpu_set: str = "") -> Check:
    """An outcome as a row of `result.json`."""
    status = _OF_OUTCOME.get(outcome.status, "passed")
    if stage == "test":
        detail = outcome.reason + (f"\n{outcome.excerpt}" if status == "failed" else "")
    else:
        detail = outcome.reason if status == "failed" else f"{outcome.status}: {outcome.reason}"
    reproduce = f"Reproduce: {outcome.reproduce}" if outcome.reproduce else ""
    hint = f"{outcome.hint}\n{reproduce}".strip()
    return Check(
        stage,
        name,
        status,
        detail,
        gpu_set,
        seconds=outcome.seconds,
        code=outcome.code,
        hint=hint,
        log=outcome.log,
    )


def listing(headline: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return "\n".join([headline, *lines[:_MOST_LINES], *more])


def series(
    catalog: Catalog, origins: Origins, scratch: Path, packages: Collection[str]
) -> Iterator[Check]:
    """Whether the patches of `packages` apply to what was fetched."""
    if not packages:
        return
    release = collection.Collection.of(catalog)
    found = verify(release, list(packages), origins, scratch)
    for name in dict.fromkeys(one.project for one in found):
        own = [one for one in found if one.project == name]
        lines = [
            ": ".join(filter(None, (one.patch, one.status, one.detail)))
            for one in own
            if one.status != "clean"
        ]
        if lines:
            detail = listing(f"{len(lines)} of {len(own)} patches do not apply as they are", lines)
            hint = f"`babs patches verify {name.partition('.')[0]}` tries them again."
            yield Check("patches", name, "failed", detail, code="patch", hint=hint)
        else:
            yield Check("patches", name, "passed", f"{len(own)} of {len(own)} patches apply")


def succession(catalog: Catalog, origins: Origins) -> Iterator[Check]:
    """Whether every patch of the previous release is accounted for in this one."""
    release = catalog.release
    if not release.previous:
        return
    old = Catalog(catalog.stack, catalog.stack.releases.load(release.previous))
    before, after = map(collection.Collection.of, (old, catalog))
    rows = check(before, after, origins).patches
    name = f"none lost since {release.previous}"
    if lost := [f"{row.project}/{row.patch}" for row in rows if row.status == "lost"]:
        detail = listing(f"{len(lost)} of {len(rows)} patches are lost", lost)
        hint = f"`babs patches check {release.previous} {release.name}` says more."
        yield Check("patches", name, "failed", detail, code="patch-lost", hint=hint)
    else:
        yield Check("patches", name, "passed", f"{len(rows)} of {len(rows)} are accounted for")


def audit(gpu_set: GpuSet, events: Events) -> Iterator[Check]:
    started = time.monotonic()
    if not (generation := gpu_set.auditor.generations.current()):
        yield Check("audit", "the SDK", "skipped", "nothing is installed", gpu_set.name)
        return
    found, lost = gpu_set.auditor.audit(generation)
    for heading, problems in (("unresolved", found.unresolved), ("outside ROCm", found.foreign)):
        for path, items in list(problems.items())[:_MOST_LINES]:
            events.warn(f"{heading}: {path}: {summarise(items)}")
    lines = [f"{path}: {damage}" for path, damage in found.damaged.items()]
    lines += [f"{path}: lost its code for {', '.join(gpus)}" for path, gpus in lost.items()]
    seconds = round(time.monotonic() - started, 2)
    if lines:
        detail = listing("GPU code in the SDK is damaged or missing", lines)
        yield Check("audit", "the SDK", "failed", detail, gpu_set.name, seconds, "audit")
    else:
        detail = f"files with GPU code: {len(found.files)}"
        yield Check("audit", "the SDK", "passed", detail, gpu_set.name, seconds)


def smoke_tests(gpu_set: GpuSet, results: Results) -> Iterator[Check]:
    """Test what this run installed. An older build that is still in the SDK proves nothing."""
    generation = gpu_set.tester.generations.current()
    installed = generation.contents.packages if generation else {}
    for name, package in gpu_set.plan.packages.items():
        titles = _distinct([f"{name}: {test.name}" for test in package.recipe.tests])
        if not (name in results and name in installed and installed[name].key == results[name][0]):
            why = "this run did not install the package"
            yield from (Check("test", title, "skipped", why, gpu_set.name) for title in titles)
        elif titles:
            for title, test in zip(titles, gpu_set.tester.run([name]), strict=True):
                yield of_outcome("test", title, test.outcome, gpu_set.name)


def _distinct(titles: list[str]) -> list[str]:
    counts = Counter(titles)
    return [one if counts[one] == 1 else f"{one} ({at})" for at, one in enumerate(titles, 1)]


class Rebuilder:
    """Builds into an empty store of its own, which the GPU sets share, and installs nothing.

    The workspace stays the same, so that the sources, local edits included, are the same too.
    """

    def __init__(self, workspace: Workspace, events: Events) -> None:
        self._workspace = workspace
        self._events = events
        self._folder = workspace.scratch / "clean-store"

    def verify(self, gpu_set: GpuSet, results: Results) -> Iterator[Check]:
        plan, store = gpu_set.plan, Store(self._folder)
        packages = {name: one for name, one in plan.packages.items() if name in results}
        names = [name for name, one in packages.items() if one.from_source]
        for name in names:
            files.remove(self._workspace.builds / name)
        state, built = (
            RunState(self._events, keep_going=True),
            structs.replace(plan, packages=packages),
        )
        run.build(built, Request(), gpu_set.clean_stages(store), state)
        again = state.results
        differing = {name for name in again if again[name][1].output != results[name][1].output}
        for name in names:
            check = of_outcome("verify-clean", name, state.outcomes[name], gpu_set.name)
            if name in differing:
                before = gpu_set.auditor.store.output(results[name][1].output)
                after = store.output(again[name][1].output)
                below = [other for other in plan.below(name) if other in differing]
                headline = "a clean build gives other files"
                headline += f"; that may follow from {summarise(below)}" if below else ""
                detail = listing(headline, _differences(before, after) if before and after else [])
                check = structs.replace(check, status="failed", detail=detail, code="differs")
            elif name in again:
                check = structs.replace(check, detail="a clean build gives the same files")
            yield check

    def close(self) -> None:
        files.remove(self._folder)


def _differences(before: Output, after: Output) -> list[str]:
    old, new = before.files, after.files
    return [
        f"{path}: {'differs' if path in old and path in new else 'new' if path in new else 'gone'}"
        for path in sorted(old.keys() | new.keys())
        if old.get(path) != new.get(path)
    ]
