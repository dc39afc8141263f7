"""Pins every tag and branch of a plan to the commit that it names now, and records the base."""

import os
from concurrent.futures import ThreadPoolExecutor

from stackbuild.engine.project import Project
from stackbuild.plan.package import Plan
from stackbuild.sources.lockfile import LockedBase
from stackbuild.sources.remotes import is_commit


def lock(project: Project, plan: Plan) -> dict[str, str]:
    """Write the lock file, and return the commit of each name in `src_projects`."""
    origins = project.trees.origins
    trees = [tree for tree in plan.trees(plan.packages) if tree.pin.git]
    moving = [tree.pin for tree in trees if not is_commit(tree.pin.rev)]
    with ThreadPoolExecutor(4) as pool:
        commits = dict(zip(moving, pool.map(origins.current_commit, moving), strict=True))
    project.provide_base(list(plan.packages.values()))
    if base := project.base:
        name = os.path.basename(base.name)
        origins.lock.bases[name] = LockedBase(base.created, base.packages.versions)
    origins.lock.update(commits)
    return {name: commits.get(tree.pin, tree.pin.rev) for tree in trees for name in tree.names}
