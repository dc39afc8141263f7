"""`--verify-clean`: builds again from nothing, and compares the outputs."""

from collections.abc import Iterator

from msgspec import structs

from stackbuild.engine import run
from stackbuild.engine.planning import Request
from stackbuild.engine.state import RunState
from stackbuild.events import Events
from stackbuild.nightly.checks import listing, of_outcome
from stackbuild.nightly.gpusets import GpuSet
from stackbuild.nightly.result import Check
from stackbuild.store.output import Output
from stackbuild.store.store import Results, Store
from stackbuild.system import files
from stackbuild.units import some
from stackbuild.workspace.layout import Workspace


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
                headline += f"; that may follow from {some(below)}" if below else ""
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
