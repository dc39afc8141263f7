"""What old patches were made on, which gives the merges of a port their bases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from stackbuild.core.plan.package import Checkout, Tree
from stackbuild.core.sources import series
from stackbuild.core.sources.origins import Origins
from stackbuild.errors import InputError, WorkError
from stackbuild.features.patches.collection import Collection
from stackbuild.features.patches.match.edits import Change
from stackbuild.features.patches.scratch_repo import Relocation, ScratchRepo


class PatchTrees(Struct, frozen=True):
    """An old patch as two trees, laid out as the new source is."""

    before: str
    after: str
    file: series.Patch


class MergeBases(Protocol):
    """Finds the trees before and after each old patch."""

    def covers(self, change: Change) -> bool:
        """Whether the old release has a source for the patch."""

    def steps(
        self, repo: ScratchRepo, tree: Tree, carried: Sequence[Change]
    ) -> dict[Change, PatchTrees]:
        """The trees of the patches `carried` to `tree`, whose pin is in `repo` already."""


class PinnedBases:
    """The bases of a release that has manifests: its series, applied to its own pins."""

    def __init__(self, old: Collection, new: Collection, origins: Origins) -> None:
        if not (old.catalog and new.catalog):
            cause = f"{new.name if old.catalog else old.name} is not a release, so it has no pins"
            raise InputError("unknown-release", cause, hint="Add its file to binfo/releases.")
        self._old, self._new, self._origins = old, new, origins

    def covers(self, change: Change) -> bool:
        return self._old.checkout(change.project) is not None

    def steps(
        self, repo: ScratchRepo, tree: Tree, carried: Sequence[Change]
    ) -> dict[Change, PatchTrees]:
        steps = {}
        applied: dict[Path, PatchTrees] = {}
        for change in carried:
            old, new = self._old.checkout(change.project), self._new.checkout(change.project)
            assert old and new
            if (path := self._old.files[change.project, change.name]) not in applied:
                applied |= self._apply(repo, old)
            if path not in applied:
                hint = f"The folder's name must be {old.name}, as in the manifest."
                raise WorkError("patch-place", "is not part of any series", place=path, hint=hint)
            move, step = Relocation.between(old, new).of(change.patch), applied[path]
            before, after = (repo.relocated(one, move) for one in (step.before, step.after))
            steps[change] = PatchTrees(before, after, step.file)
        return steps

    def _apply(self, repo: ScratchRepo, checkout: Checkout) -> dict[Path, PatchTrees]:
        steps = {}
        head = repo.pin(self._origins.fetch(checkout.tree.pin))
        for path in checkout.tree.series:
            file = series.Patch(path)
            after = repo.apply_fuzzy(head, file)
            if not after:
                cause = f"does not apply to the pin of its own release, {self._old.name}"
                hint = f"See `babs patches verify --release {self._old.name}`."
                raise WorkError("patch", cause, place=path, hint=hint)
            steps[path], head = PatchTrees(head, after, file), after
        return steps
