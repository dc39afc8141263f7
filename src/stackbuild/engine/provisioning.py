"""Gets what a plan needs before anything is compiled: its base, and its prebuilt packages."""

import os
from collections.abc import Collection
from typing import TYPE_CHECKING

from stackbuild.engine import keys, provenance
from stackbuild.engine.project import Project
from stackbuild.errors import BabsError, MissingCodeError, WorkError, as_work_error, doubt
from stackbuild.events import Phase
from stackbuild.plan.package import Package, Plan, Prebuilt
from stackbuild.store.store import Result
from stackbuild.system import records
from stackbuild.units import some

if TYPE_CHECKING:
    from stackbuild.builds.prebuilt import Unpacker

_SIDE_BY_SIDE = 4


def provide(
    project: Project, plan: Plan, frozen: Collection[str] = ()
) -> tuple[Plan, dict[str, BabsError]]:
    """The plan with every origin decided, and the prebuilt packages that cannot be had."""
    project.provide_base(list(plan.packages.values()))
    _compare_with_lock(project)
    wanted = [
        package
        for package in plan.packages.values()
        if package.binaries
        and not (package.verdict.skipped or package.name in frozen)
        and not project.store.lookup(records.digest(_document(project, package)))
    ]
    if not wanted:
        return plan, {}
    failures = _store_all(project, wanted)
    plan = project.shortfalls.applied_to(plan)
    # What now has to be compiled may need more of the base.
    project.provide_base(list(plan.packages.values()))
    return plan, {name: error for name, error in failures.items() if plan.packages[name].binaries}


def _compare_with_lock(project: Project) -> None:
    if not (base := project.base):
        return
    lock = project.trees.origins.lock
    if not (locked := lock.bases.get(os.path.basename(base.name))):
        return
    now = base.packages.versions
    if changes := [
        f"{name} is {now[name]}, not {version}"
        for name, version in locked.packages.items()
        if now.get(name, version) != version
    ]:
        cause = f"the base {base.name} differs from the locked one: {some(changes)}"
        doubt(cause, place=lock.path, hint="`babs lock` records this one.")


def _document(project: Project, package: Package) -> keys.Document:
    return keys.prebuilt_document(package, project.interpreter.abi)


def _store_all(project: Project, packages: list[Package]) -> dict[str, BabsError]:
    from concurrent.futures import ThreadPoolExecutor

    from stackbuild.builds.prebuilt import Unpacker

    unpacker = Unpacker(
        project.trees.origins.downloads,
        project.requirements,
        project.interpreter,
        project.store,
        project.workspace.scratch,
    )
    pool = ThreadPoolExecutor(_SIDE_BY_SIDE)
    try:
        futures = {one.name: pool.submit(_store, project, unpacker, one) for one in packages}
        return {name: error for name, future in futures.items() if (error := future.result())}
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _store(project: Project, unpacker: "Unpacker", package: Package) -> BabsError | None:
    name, events = package.name, project.events
    if cause := project.shortfalls.of(package):
        return _unfit(package, cause)
    events.emit(Phase(name, "fetch"))
    try:
        with as_work_error(project.workspace.root):
            found = unpacker.unpack(package, lambda text: events.warn(f"{name}: {text}"))
            document = _document(project, package)
            result = Result(
                output=found.output,
                document=document,
                reason=Prebuilt.remark,
                wheels=found.wheels,
                gpu_code=found.gpu_code,
                provenance=provenance.describe(package, project.trees, project.stack.root),
            )
            project.store.add(records.digest(document), result)
    except MissingCodeError as error:
        project.shortfalls.note(package, error.cause)
        return _unfit(package, error.cause)
    except BabsError as error:
        return error
    finally:
        events.emit(Phase(name, ""))
    return None


def _unfit(package: Package, cause: str) -> WorkError:
    hint = "It has no source in this release. Choose other GPUs, or another release."
    return MissingCodeError(f"its binaries lack a chosen GPU: {cause}", hint=hint)
