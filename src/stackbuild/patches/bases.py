"""What old patches were made on, which gives the merges of a port their bases."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from stackbuild.errors import InputError, WorkError
from stackbuild.patches.bench import Bench, Relocation
from stackbuild.patches.collection import Collection
from stackbuild.patches.edits import Change
from stackbuild.plan.package import Checkout, Tree
from stackbuild.sources import series
from stackbuild.sources.origins import Origins


class Step(Struct, frozen=True):
    """An old patch as two trees, laid out as the new source is."""

    before: str
    after: str
    file: series.Patch


class Bases(Protocol):
    def covers(self, change: Change) -> bool:
        """Whether the old release has a source for the patch."""

    def steps(self, bench: Bench, tree: Tree, carried: Sequence[Change]) -> dict[Change, Step]:
        """`carried` are bound for `tree`, whose pin is on the bench already."""


class Pins:
    """The bases of a release that has manifests: its series, applied to its own pins."""

    def __init__(self, old: Collection, new: Collection, origins: Origins) -> None:
        if not (old.catalog and new.catalog):
            cause = f"{new.name if old.catalog else old.name} is not a release, so it has no pins"
            raise InputError("unknown-release", cause, hint="Add its file to binfo/releases.")
        self._old, self._new, self._origins = old, new, origins

    def covers(self, change: Change) -> bool:
        return self._old.checkout(change.project) is not None

    def steps(self, bench: Bench, tree: Tree, carried: Sequence[Change]) -> dict[Change, Step]:
        steps = {}
        applied: dict[Path, Step] = {}
        for change in carried:
            old, new = self._old.checkout(change.project), self._new.checkout(change.project)
            assert old and new
            if (path := self._old.files[change.project, change.name]) not in applied:
                applied |= self._apply(bench, old)
            if path not in applied:
                hint = f"The folder's name must be {old.name}, as in the manifest."
                raise WorkError("patch-place", "is not part of any series", place=path, hint=hint)
            move, step = Relocation.between(old, new).of(change.patch), applied[path]
            before, after = (bench.relocated(one, move) for one in (step.before, step.after))
            steps[change] = Step(before, after, step.file)
        return steps

    def _apply(self, bench: Bench, checkout: Checkout) -> dict[Path, Step]:
        steps = {}
        head = bench.pin(self._origins.fetch(checkout.tree.pin))
        for path in checkout.tree.series:
            file = series.Patch(path)
            after = bench.loosely(head, file)
            if not after:
                cause = f"does not apply to the pin of its own release, {self._old.name}"
                hint = f"See `babs patches verify --release {self._old.name}`."
                raise WorkError("patch", cause, place=path, hint=hint)
            steps[path], head = Step(head, after, file), after
        return steps
