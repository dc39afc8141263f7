"""A run's dealings with the shared cache."""

from contextlib import suppress

from stackbuild.engine import keys
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.plan.package import Plan
from stackbuild.stack.manifest import Source
from stackbuild.store.store import Result
from stackbuild.system import records


def resolve_names(project: Project, plan: Plan, *, remember: bool) -> None:
    """Learn the commit of each tag and branch, so that a hit needs no download of its source."""
    from concurrent.futures import ThreadPoolExecutor

    origins = project.trees.origins

    def resolve(pin: Source) -> None:
        # The fetch reports it, if the package has to be built.
        with suppress(WorkError):
            origins.learn(pin, remember=remember)

    pins = [tree.pin for tree in plan.trees(plan.packages) if tree.pin.git]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(resolve, [pin for pin in pins if origins.identity(pin) is None]))


def push(project: Project, name: str, key: str, result: Result) -> None:
    """Give a result to the cache, if --push asks for it and anybody would get the same bytes."""
    if not (project.settings.push and project.cache) or "sources" not in result.document:
        return
    if keys.has_edits(result.document) or key != records.digest(result.document):
        project.events.say(f"{name}: not pushed, since its source has local edits")
    elif not result.clean:
        project.events.say(f"{name}: not pushed, since it was built incrementally; see -rb")
    else:
        project.cache.push(key, result)
