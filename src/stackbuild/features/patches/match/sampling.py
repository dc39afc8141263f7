"""Chooses the lines that are traced one by one, so that megabytes of patches take no longer.

Ordinary patches are traced whole. Of long ones, the lines that old and new have in common are
settled by set operations and stand in as one heavy line; of the rest, the start of each file is
traced and speaks for the remainder.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from stackbuild.features.patches.match.edits import Change, Edit, FileChange

_LONG = 100
"""A change of this many lines to one file is compared in bulk."""
_OLD_LINES = 5000
_NEW_LINES = 12_000
"""How many lines are traced in all, of the old patches and of the new."""
_PROBES = 24
"""How many lines of a long change are looked up to find its counterparts."""
_COUNTERPARTS = 4
"""How many of those it is compared with."""
_FEWEST_LINES = 4
"""Each changed file may have this many lines traced, however many files there are."""


def sample(old: Sequence[Change], new: Sequence[Change]) -> None:
    """Sets the `edits` of each patch."""
    settled = _settle(old, new)
    _cut(old, _OLD_LINES, set(), settled)
    # However long a new patch is, a short old one that was squashed into it must be found.
    sought = {key for change in old for edit in change.edits for key in edit.counts}
    _cut(new, _NEW_LINES, sought, settled)


def _settle(old: Sequence[Change], new: Sequence[Change]) -> dict[FileChange, list[Edit]]:
    before, after = (
        {f: Counter(f.keys) for change in side for f in change.files if len(f.keys) >= _LONG}
        for side in (old, new)
    )
    same_name = defaultdict(list)
    for file in after:
        same_name[file.name].append(file)
    pairs = []
    for file in before:
        probes = set(file.keys[:: len(file.keys) // _PROBES])
        for other in same_name[file.name]:
            if hits := len(after[other].keys() & probes):
                cross_project = file.change.project != other.change.project
                pairs.append(
                    ((cross_project, file.diff.path != other.diff.path, -hits), file, other)
                )

    settled = defaultdict(list)
    tries: Counter[FileChange] = Counter()
    for number, (_, file, other) in enumerate(sorted(pairs, key=lambda pair: pair[0])):
        tries[file] += 1
        if tries[file] > _COUNTERPARTS:
            continue
        # A line that one side has more often is left open: one of its hunks may be gone.
        theirs = after[other]
        common = {key for key, count in before[file].items() if theirs.get(key) == count}
        common -= file.settled
        common -= other.settled
        if len(common) >= _LONG // 2:
            for side in (file, other):
                side.settled |= common
                settled[side].append(side.block(len(common), number))
    return settled


def _cut(
    changes: Sequence[Change], lines: int, sought: set[bytes], settled: dict[FileChange, list[Edit]]
) -> None:
    for change in changes:
        for file in change.files:
            file.unsettled = len(file.keys)
            if file.settled:
                file.unsettled -= sum(map(file.settled.__contains__, file.keys))
    each = _fair_share([sum(f.unsettled for f in change.files) for change in changes], lines)
    for change in changes:
        limit = _fair_share([file.unsettled for file in change.files], each)
        edits = [e for f in change.files for e in [*settled.get(f, ()), *f.edits(limit, sought)]]
        change.edits = [edit for edit in edits if not edit.cosmetic] or edits


def _fair_share(demands: list[int], supply: int) -> int:
    """The largest limit on each demand that keeps their sum within the supply."""
    for served, demand in enumerate(sorted(demands)):
        if demand * (len(demands) - served) > supply:
            return max(_FEWEST_LINES, supply // (len(demands) - served))
        supply -= demand
    return max([_FEWEST_LINES, *demands])
