"""A run's dealings with the shared cache."""

from contextlib import suppress

from stackbuild.engine import keys
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.plan.package import Plan
from stackbuild.stack.manifest import Source
from stackbuild.store.store import Result, Results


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


def push_missing(project: Project, results: Results) -> None:
    """Push what the store had already and the cache lacks."""
    if project.settings.push and project.cache:
        for name, (key, result) in results.items():
            if not project.cache.peek(key):
                push(project, name, key, result)


def push(project: Project, name: str, key: str, result: Result) -> None:
    """Give a result to the cache, if --push asks for it and anybody would get the same bytes."""
    if not (project.settings.push and project.cache) or "sources" not in result.document:
        return
    if not keys.is_unedited(key, result.document):
        project.events.say(f"{name}: not pushed, since its source has local edits")
    elif not result.clean:
        project.events.say(f"{name}: not pushed, since it was built incrementally; see -rb")
    else:
        project.cache.push(key, result)
