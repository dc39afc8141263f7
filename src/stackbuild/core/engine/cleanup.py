"""Going back to an earlier generation, and deleting those that are no longer needed."""

from msgspec import Struct

from stackbuild.core.bases import editions
from stackbuild.core.bases.editions import Claims
from stackbuild.core.sdk.generations import Generation, Generations
from stackbuild.core.store.store import Store
from stackbuild.core.system import files
from stackbuild.core.workspace.layout import Workspace
from stackbuild.errors import InputError, WorkError
from stackbuild.units import summarise


class Collected(Struct, frozen=True):
    """What `gc` deleted, and the generations that it had to keep."""

    deleted: list[int]
    in_use: list[int]
    freed: int
    bases: list[str]


def roll_back(generations: Generations, store: Store, number: int | None) -> int:
    """Switch to a generation, by default the one before, and return its number."""
    known = {one.number: one for one in generations.all()}
    if number is None:
        current = generations.installed().number
        number = max((one for one in known if one < current), default=None)
    if number is None or number not in known:
        cause = (
            "there is no earlier generation"
            if number is None
            else f"there is no generation {number}"
        )
        raise InputError("no-generation", cause, hint="`babs generations` lists them.")
    generations.check_prefix()
    generations.switch(usable := _usable(generations, store, known[number]))
    return usable.number


def _usable(generations: Generations, store: Store, generation: Generation) -> Generation:
    """`generation`, or a new one with its contents if it was moved or damaged."""
    contents = generation.contents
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
        raise WorkError("damaged", cause + summarise(lost), hint=hint)
    return generations.assemble(contents, known)


def collect(
    workspace: Workspace, generations: Generations, store: Store, keep: int, *, bases: bool
) -> Collected:
    """Delete all but `keep` old generations, and what only they need.

    With `bases`, the workspace gives up its own base too.
    """
    if workspace.original(generations.prefix):
        generations.check_prefix()
    # What a failed run built is in no generation yet, and may have taken hours.
    waiting = store.added_since(max((one.created for one in generations.all()), default=0))
    deleted, in_use = generations.collect(keep)
    prefixes = {generations.prefix, *workspace.prefixes()}
    left = [one.contents for prefix in prefixes for one in Generations(prefix, store).all()]
    keys = {installed.key for contents in left for installed in contents.packages.values()}
    roots = {contents.base.root for contents in left if contents.base}
    # Sysroots keep their own links to these copies.
    files.remove(workspace.shared_files)
    freed = store.keep_only(keys | waiting)
    unused = editions.collect(Claims(workspace.bases), roots, everything=bases)
    return Collected(deleted, in_use, freed, unused)
