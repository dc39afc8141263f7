"""Going back to an earlier generation, and deleting those that are no longer needed."""

from msgspec import Struct

from stackbuild.bases import collecting
from stackbuild.bases.editions import Claims
from stackbuild.engine.project import Project
from stackbuild.errors import InputError, WorkError
from stackbuild.sdk.generations import Generation, Generations
from stackbuild.system import files
from stackbuild.units import some


class Collected(Struct, frozen=True):
    deleted: list[int]
    in_use: list[int]
    freed: int
    bases: list[str]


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
    generations.check_prefix()
    generations.switch(usable := _usable(project, known[number]))
    return usable.number


def _usable(project: Project, generation: Generation) -> Generation:
    """`generation`, or a new one with its contents if it was moved or damaged."""
    generations, store, contents = project.generations, project.store, generation.contents
    outputs = {name: store.output(one.output) for name, one in contents.packages.items()}
    # Of what `babs install` put there, the store knows nothing.
    known = {name: output for name, output in outputs.items() if output}
    if generations.can_be_entered(generation) and all(
        generations.holds(generation, name) for name in known
    ):
        return generation
    if lost := [name for name, one in contents.packages.items() if not store.is_whole(one.output)]:
        cause = f"generation {generation.number} is moved or damaged, and the store lacks "
        hint = "Choose another one, or build that state again."
        raise WorkError("damaged", cause + some(lost), hint=hint)
    return generations.assemble(contents, known)


def collect(project: Project, keep: int, *, bases: bool) -> Collected:
    """With `bases`, the workspace gives up its own base too."""
    if project.workspace.original(project.generations.prefix):
        project.generations.check_prefix()
    # What a failed run built is in no generation yet, and may have taken hours.
    waiting = project.store.added_since(
        max((one.created for one in project.generations.all()), default=0)
    )
    deleted, in_use = project.generations.collect(keep)
    prefixes = {project.generations.prefix, *project.workspace.prefixes()}
    left = [one.contents for prefix in prefixes for one in Generations(prefix, project.store).all()]
    keys = {installed.key for contents in left for installed in contents.packages.values()}
    roots = {contents.base.root for contents in left if contents.base}
    # Sysroots keep their own links to these copies.
    files.remove(project.workspace.shared_files)
    freed = project.store.keep_only(keys | waiting)
    unused = collecting.collect(Claims(project.workspace.bases), roots, everything=bases)
    return Collected(deleted, in_use, freed, unused)
