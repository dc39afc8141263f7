"""Which checks of the host a plan calls for: all for `babs doctor`, the quick ones for a build."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from stackbuild.audit.tree import shown
from stackbuild.builds.folder import BuildFolder
from stackbuild.builds.wheels import build_needs
from stackbuild.doctor import (
    capacity,
    compiler,
    devices,
    distribution,
    environment,
    libstdcxx,
    paths,
    prerequisites,
    programs,
    python,
)
from stackbuild.doctor.check import Check
from stackbuild.doctor.host import Host
from stackbuild.engine.assessment import Assessor, to_compile
from stackbuild.engine.costs import Costs
from stackbuild.engine.project import Project
from stackbuild.errors import InputError, WorkError
from stackbuild.plan.package import Package, Plan
from stackbuild.system import machine
from stackbuild.system.toolchain import Compilers, Interpreter


def host_of(project: Project) -> Host:
    """The place in which builds run: the base, or else the host."""
    base, table = project.base, project.host_requirements
    found = distribution.identify(base.root, within=base.name) if base else distribution.identify()
    return Host(project.compilers, project.interpreter, found, table, project.sandbox)


def _real_host(project: Project) -> Host:
    """The host, for the programs that `babs` itself runs."""
    unknown = Compilers("", "", {}), Interpreter("", "", "")
    return Host(*unknown, distribution.identify(), project.host_requirements)


def _uses_python(packages: Sequence[Package]) -> bool:
    return any(
        one.body.python.run or (one.from_source and build_needs(one.body))
        for one in packages
        if not one.use
    )


def _compiles(project: Project, packages: Sequence[Package]) -> bool:
    systems = {one.body.build.system for one in packages if one.from_source}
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
    return to_compile(plan, predicted)


def _toolchain(host: Host, packages: Sequence[Package]) -> Iterator[Check]:
    yield from compiler.working(host, prerequisites.users_of(prerequisites.COMPILER, packages))
    yield from _newest_gcc(host, needed=any(one.body.toolchain for one in packages))
    yield python.headers(host, needed=_uses_python(packages))
    yield python.pip(host, needed=_uses_python(packages))
    yield from prerequisites.declared(host, packages)


def _newest_gcc(host: Host, *, needed: bool) -> Iterator[Check]:
    return compiler.newest_gcc(host, needed=needed, root=Path(host.sandbox.root or "/"))


class Report(Struct, frozen=True):
    """All checks, the line that installs what the host lacks, and the advice to print last."""

    release: str
    distribution: distribution.Distribution
    checks: list[Check]
    install: str
    advice: str


def examine(project: Project, targets: Sequence[str], *, dependents: bool = False) -> Report:
    """Every check for a plan. Without a sandbox, nothing can be said of what would run in it."""
    real, base = _real_host(project), project.base
    sandbox = programs.namespaces(needed=bool(base or project.settings.sandbox))
    own = [real.distribution.check(), programs.git(real), *programs.others(real), sandbox]
    inside: list[Check] = []
    rest: list[Check] = []
    advice = ""
    if sandbox.status == "ok":
        plan = project.plan(targets, dependents=dependents)
        packages = [package for package in plan.packages.values() if not package.verdict.skipped]
        lacking = base.lacking(packages, project.host_requirements) if base else []
        rest = [prerequisites.base(base, lacking)] if base else []
        if not base or (base.is_made and not lacking):
            inside = list(_toolchain(host := host_of(project), packages))
            advice = _advice(host, inside, also=() if base else own)
        rest += _machine(project, plan, packages)
    if base or sandbox.status != "ok":
        advice = "\n".join(filter(None, [real.distribution.advice(own), advice]))
    install = real.distribution.install_line(own if base else [*own, *inside])
    checks = [*own, *inside, *rest]
    return Report(project.catalog.release.name, real.distribution, checks, install, advice)


def _advice(host: Host, checks: Sequence[Check], also: Sequence[Check] = ()) -> str:
    """How to cure `checks` of the toolchain, and `also` those of other programs."""
    lines = [host.distribution.advice([*also, *checks])]
    if not host.sandbox.is_base and any(check.status == "failed" for check in checks):
        # The install line stays the last, where scripts look for it.
        lines.insert(0, prerequisites.USE_A_BASE)
    return "\n".join(filter(None, lines))


def _machine(project: Project, plan: Plan, packages: Sequence[Package]) -> Iterator[Check]:
    generations, root = project.generations, project.workspace.root
    yield paths.workspace(root, packages)
    yield paths.prefix(generations)
    yield from _capacity(project, _to_build(project, plan), quick=False)
    yield capacity.budget(project.memory)
    yield environment.conda(os.environ)
    yield environment.pyenv(os.environ)
    marks = environment.marks(project.stack.root)
    yield environment.installed_rocm(marks, generations.folder)
    yield from environment.activated_rocm(marks, os.environ, generations.folder)
    present = project.stack.gpus.preselect(machine.gpu_versions(Path(project.settings.kfd)))
    yield devices.choice(plan, present)
    yield devices.kfd()
    yield devices.wsl(root)
    if current := generations.current():
        sdk = generations.path(current.number)
        yield libstdcxx.check(sdk, current.contents.python, os.environ)


def _needs(project: Project, host: Host, packages: Sequence[Package]) -> Iterator[Check]:
    yield programs.git(_real_host(project))
    users = prerequisites.users_of(prerequisites.COMPILER, packages)
    if users or _compiles(project, packages):
        yield from compiler.working(host, users)
    if any(one.body.toolchain for one in packages):
        yield from _newest_gcc(host, needed=True)
    if _uses_python(packages):
        yield python.pip(host, needed=True)
    yield from prerequisites.declared(host, packages)


def _refuse(host: Host, checks: Sequence[Check]) -> None:
    stopping = [check for check in checks if check.stops]
    if lacks := [check for check in stopping if check.stops == "host"]:
        who = "the base" if host.sandbox.is_base else "the host"
        cause = "\n  ".join([f"{who} lacks:", *(check.detail for check in lacks)])
        hints = dict.fromkeys([host.distribution.advice(checks), *(one.hint for one in lacks)])
        if not host.sandbox.is_base and any(check.name != "git" for check in lacks):
            hints[prerequisites.USE_A_BASE] = None
        raise WorkError("host", cause, hint="\n".join(filter(None, hints)))
    if stopping:
        raise InputError(stopping[0].stops, stopping[0].detail, hint=stopping[0].hint)


def require(project: Project, package: Package) -> None:
    """For a machine that builds one package for another's SDK."""
    host = host_of(project)
    _refuse(host, list(_needs(project, host, [package])))


def before_build(project: Project, plan: Plan, building: Sequence[Package]) -> None:
    """Refuse what cannot work, and warn in one line of each thing that may not."""
    if not building:
        return
    host, generations = host_of(project), project.generations
    used = [package for package in plan.packages.values() if package.use]
    marks = environment.marks(project.stack.root)
    checks = [
        *_needs(project, host, [*used, *building]),
        paths.workspace(project.workspace.root, building),
        paths.prefix(generations),
        *_capacity(project, building, quick=True),
        environment.conda(os.environ),
        *environment.activated_rocm(marks, os.environ, generations.folder),
    ]
    for check in checks:
        if check.status != "ok" and not check.stops:
            project.events.warn(f"{shown(check.detail)}; see `babs doctor`")
    _refuse(host, checks)
