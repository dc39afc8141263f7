"""Which checks of the host a plan calls for: all for `babs doctor`, the quick ones for a build."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stackbuild.audit.tree import shown
from stackbuild.builds.folder import BuildFolder
from stackbuild.builds.wheels import build_needs
from stackbuild.doctor import (
    capacity,
    compiler,
    devices,
    distribution,
    places,
    prerequisites,
    programs,
    python,
    shadowing,
    surroundings,
)
from stackbuild.doctor.check import Check
from stackbuild.doctor.host import Host
from stackbuild.engine.assessment import Assessor
from stackbuild.engine.costs import Costs
from stackbuild.engine.project import Project
from stackbuild.errors import InputError, WorkError
from stackbuild.plan.package import Package, Plan
from stackbuild.stack.stack import HostRequirement
from stackbuild.system import machine


def host_of(project: Project, table: Mapping[str, HostRequirement]) -> Host:
    return Host(project.compilers, project.interpreter, distribution.identify(), table)


def _uses_python(packages: Sequence[Package]) -> bool:
    return any(build_needs(one.body) or one.body.python.run for one in packages if not one.use)


def _compiles(project: Project, packages: Sequence[Package]) -> bool:
    systems = {one.body.build.system for one in packages if not one.use}
    return bool(systems & {"cmake", "autotools"} or project.settings.cc or project.settings.cxx)


def _capacity(project: Project, building: Sequence[Package], *, quick: bool) -> Iterator[Check]:
    costs, builds = Costs(project.workspace.costs), project.workspace.builds

    def growth(package: Package) -> int:
        folder, estimate = BuildFolder(builds / package.name), costs.disk(package)
        if not (estimate and os.path.exists(folder.build)):
            return estimate
        # Adding up a large build folder takes longer than a small rebuild in it.
        return 0 if quick else max(estimate - folder.disk_use(), 0)

    yield capacity.disk(builds, sum(map(growth, building)))
    # The default for a package of which nothing is known is no estimate.
    known = (
        one
        for one in building
        if one.body.build.memory_per_job or one.body.build.memory or costs.measured(one.name)
    )
    yield capacity.memory([work.demand for work in costs.works(known).values()])


def _to_build(project: Project, plan: Plan) -> list[Package]:
    try:
        predicted = Assessor(project, plan).predict()
    except (WorkError, OSError):
        # No git, or no access to the workspace: other checks say so.
        return [package for package in plan.packages.values() if package.from_source]
    return [plan.packages[name] for name, one in predicted.items() if one.may_build]


def everything(project: Project, plan: Plan, host: Host) -> Iterator[Check]:
    packages = [package for package in plan.packages.values() if not package.verdict.skipped]
    generations, root = project.generations, project.workspace.root
    yield host.distribution.check()
    yield programs.git(host)
    yield from programs.others(host)
    yield from compiler.working(host, prerequisites.users_of(prerequisites.COMPILER, packages))
    yield from compiler.newest_gcc(host, needed=any(one.body.toolchain for one in packages))
    yield python.headers(host, needed=_uses_python(packages))
    yield python.pip(host, needed=_uses_python(packages))
    yield from prerequisites.declared(host, packages)
    yield places.workspace(root, packages)
    yield places.prefix(generations)
    yield from _capacity(project, _to_build(project, plan), quick=False)
    yield capacity.budget(project.memory)
    yield surroundings.conda(os.environ)
    yield surroundings.pyenv(os.environ)
    marks = surroundings.marks(project.stack.root)
    yield surroundings.installed_rocm(marks, generations.folder)
    yield from surroundings.activated_rocm(marks, os.environ, generations.folder)
    present = project.stack.gpus.preselect(machine.gpu_versions(Path(project.settings.kfd)))
    yield devices.choice(plan, present)
    yield devices.kfd()
    yield devices.wsl(root)
    if current := generations.current():
        sdk = generations.path(current.number)
        yield shadowing.check(sdk, current.contents.python, os.environ)


def _needs(project: Project, host: Host, packages: Sequence[Package]) -> Iterator[Check]:
    yield programs.git(host)
    users = prerequisites.users_of(prerequisites.COMPILER, packages)
    if users or _compiles(project, packages):
        yield from compiler.working(host, users)
    if any(one.body.toolchain for one in packages):
        yield from compiler.newest_gcc(host, needed=True)
    if _uses_python(packages):
        yield python.pip(host, needed=True)
    yield from prerequisites.declared(host, packages)


def _refuse(host: Host, checks: Sequence[Check]) -> None:
    stopping = [check for check in checks if check.stops]
    if lacks := [check for check in stopping if check.stops == "host"]:
        cause = "\n  ".join(["the host lacks:", *(check.detail for check in lacks)])
        hints = dict.fromkeys([host.distribution.advice(checks), *(one.hint for one in lacks)])
        raise WorkError("host", cause, hint="\n".join(filter(None, hints)))
    if stopping:
        raise InputError(stopping[0].stops, stopping[0].detail, hint=stopping[0].hint)


def require(project: Project, package: Package, table: Mapping[str, HostRequirement]) -> None:
    """For a machine that builds one package for another's SDK."""
    host = host_of(project, table)
    _refuse(host, list(_needs(project, host, [package])))


def before_build(project: Project, plan: Plan, building: Sequence[Package]) -> None:
    """Refuse what cannot work, and warn in one line of each thing that may not."""
    if not building:
        return
    host, generations = host_of(project, project.stack.host_requirements), project.generations
    used = [package for package in plan.packages.values() if package.use]
    marks = surroundings.marks(project.stack.root)
    checks = [
        *_needs(project, host, [*used, *building]),
        places.workspace(project.workspace.root, building),
        places.prefix(generations),
        *_capacity(project, building, quick=True),
        surroundings.conda(os.environ),
        *surroundings.activated_rocm(marks, os.environ, generations.folder),
    ]
    for check in checks:
        if check.status != "ok" and not check.stops:
            project.events.warn(f"{shown(check.detail)}; see `babs doctor`")
    _refuse(host, checks)
