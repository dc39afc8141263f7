"""Going back to an earlier generation, and deleting those that are no longer needed."""

from msgspec import Struct

from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.sdk.generations import Generations
from stackbuild.system import files


class Collected(Struct, frozen=True):
    deleted: list[int]
    in_use: list[int]
    freed: int


def roll_back(project: Project, number: int | None) -> int:
    generations = project.generations
    known = {one.number: one for one in generations.all()}
    if number is None:
        current = project.installed().number
        number = max((one for one in known if one < current), default=None)
    if number is None or number not in known:
        cause = (
            "there is no earlier generation"
            if number is None
            else f"there is no generation {number}"
        )
        raise InputError("no-generation", cause, hint="`babs generations` lists them.")
    generations.switch(known[number])
    return number


def collect(project: Project, keep: int) -> Collected:
    # What a failed run built is in no generation yet, and may have taken hours.
    waiting = project.store.added_since(
        max((one.created for one in project.generations.all()), default=0)
    )
    deleted, in_use = project.generations.collect(keep)
    prefixes = {project.generations.prefix, *project.workspace.prefixes()}
    keys = {
        installed.key
        for prefix in prefixes
        for generation in Generations(prefix, project.store).all()
        for installed in generation.contents.packages.values()
    }
    # Sysroots keep their own links to these copies.
    files.remove(project.workspace.shared_files)
    return Collected(deleted, in_use, project.store.keep_only(keys | waiting))
