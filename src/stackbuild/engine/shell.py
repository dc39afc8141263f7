"""Sets a package's build folder up for a person to work in, or to watch its build again."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from stackbuild.builds.builder import Job
from stackbuild.builds.runner import Runner
from stackbuild.builds.systems import SYSTEMS, Setup
from stackbuild.engine.assessment import Assessor
from stackbuild.engine.attempt import job_for
from stackbuild.engine.costs import Costs
from stackbuild.engine.project import Project, require_gpus
from stackbuild.errors import InputError
from stackbuild.jobs.broker import Broker
from stackbuild.jobs.budget import Budget
from stackbuild.stack import signatures
from stackbuild.system.process import Supervisor


def shell_job(project: Project, target: str, others: Sequence[str], *, no_deps: bool) -> Job:
    """`others` are planned too, so that they count as optional dependencies."""
    plan = project.plan([target, *others])
    require_gpus(plan)
    project.provide_base(list(plan.packages.values()))
    package = plan.packages[plan.targets[0]]
    if not package.from_source:
        why = "; ".join(package.remarks) or "it is taken from the host"
        cause = f"{package.name} is not built here: {why}"
        raise InputError("not-built", cause, hint="See `babs plan`.")
    for tree in plan.trees([package.name]):
        project.trees.sync(tree)
    assessor = Assessor(project, plan, frozen=plan.below(package.name) if no_deps else ())
    assessor.predict()
    if missing := [name for name in package.depends if name not in assessor.below]:
        cause = f"{package.name} needs {', '.join(missing)} built first"
        raise InputError("not-built", cause, hint=f"Run `babs -b {' '.join(missing)}`.")
    return job_for(project, plan, assessor, package.name)


def prepare_shell(project: Project, job: Job) -> tuple[Setup, dict[str, str]]:
    """The package's build, ready to start, and the environment that it has."""
    setup = project.builder.prepare(job, project.jobs, keep=True)[0]
    jobs = dict.fromkeys(("JOBS", "MAX_JOBS"), str(project.jobs))
    return setup, {**jobs, **setup.env, "DESTDIR": str(setup.folder.stage)}


def replay(project: Project, job: Job, log: Path) -> None:
    """Run the build's own phases into `log`. Nothing is stored or installed.

    The failed command alone would not do: it may need the stage, or the files of a Python
    frontend, and in a recipe that is not incremental it may not run twice.
    """
    name, supervisor = job.package.name, Supervisor()
    demand = Costs(project.workspace.costs).works([job.package])[name].demand
    known = signatures.load(project.stack.root)
    with closing(Broker(Budget(project.jobs, project.memory))) as broker:
        (lease,) = broker.admit([demand])
        setup = project.builder.prepare(job, lease.share.jobs if demand.reserves else 1)[0]
        runner = Runner(name, log, lease, supervisor, project.events, known)
        try:
            SYSTEMS[setup.recipe.system](setup, runner, project.events.warn).run()
        finally:
            supervisor.stop()
