"""Sets a package's build folder up for a person to work in."""

from pathlib import Path

from stackbuild.engine.assessment import Assessor
from stackbuild.engine.attempt import job_for
from stackbuild.engine.project import Project, require_gpus
from stackbuild.errors import InputError


def prepare_shell(project: Project, target: str) -> tuple[Path, dict[str, str]]:
    """The build folder, and the environment that the package's build has."""
    plan = project.plan([target])
    require_gpus(plan)
    package = plan.packages[plan.targets[0]]
    if not package.from_source:
        why = package.verdict.remark or "it is taken from the host"
        cause = f"{package.name} is not built here: {why}"
        raise InputError("not-built", cause, hint="See `babs plan`.")
    for tree in plan.trees([package.name]):
        project.trees.sync(tree)
    assessor = Assessor(project, plan)
    assessor.predict()
    if missing := [name for name in package.depends if name not in assessor.below]:
        cause = f"{package.name} needs {', '.join(missing)} built first"
        raise InputError("not-built", cause, hint=f"Run `babs -b {' '.join(missing)}`.")
    job = job_for(project, plan, assessor, package.name)
    setup = project.builder.prepare(job, project.jobs, keep=True)[0]
    jobs = dict.fromkeys(("JOBS", "MAX_JOBS"), str(project.jobs))
    return setup.folder.build, {**jobs, **setup.env, "DESTDIR": str(setup.folder.stage)}
