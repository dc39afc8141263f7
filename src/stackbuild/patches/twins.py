"""Finds the patches that both releases have, which then need no closer look."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from stackbuild.patches.edits import Change
from stackbuild.patches.likeness import Kinship, Paths, compare_paths, is_elsewhere, nearness


def find_twins(
    old: Sequence[Change], new: Sequence[Change], kinship: Kinship
) -> dict[Change, Change]:
    """Pairs patches of one project that make the same change, one to one."""
    groups = defaultdict(list)
    for change in new:
        groups[change.project, change.fingerprint].append(change)
    rivals = Counter((change.project, change.fingerprint) for change in old)
    pairs = []
    for before in old:
        group = (before.project, before.fingerprint)
        for after in groups[group]:
            kin = kinship.rank(before, after)
            if not before.patch.files:  # There is nothing to compare but the message.
                near, fits = 0.0, bool(kin)
            elif before.paths == after.paths and kin and rivals[group] == len(groups[group]) == 1:
                near, fits = 1.0, True
            else:
                near, fits = _fit(before, after, bool(kin))
            if fits:
                pairs.append(((before.paths != after.paths, -near, -kin), before, after))
    twins: dict[Change, Change] = {}
    taken = set()
    for _, before, after in sorted(pairs, key=lambda pair: pair[0]):
        if before not in twins and after not in taken:
            twins[before] = after
            taken.add(after)
    return twins


def _fit(old: Change, new: Change, kin: bool) -> tuple[float, bool]:
    """For patches with the same lines: how near their places are, and whether that will do."""
    paths = max(map(compare_paths, old.paths, new.paths))
    if paths == Paths.DIFFERENT:
        return 0.0, False
    ours, theirs = ([e for f in c.files[:5] for e in f.edits(8, set())] for c in (old, new))
    pairs = list(zip(ours, theirs, strict=False))
    near = sum(nearness(a, b) for a, b in pairs) / max(1, len(pairs))
    if paths == Paths.SAME:
        return near, kin or not (pairs and all(is_elsewhere(a, b) for a, b in pairs))
    return near, near > 0.8 or (kin and (near >= 0.5 or sum(len(a.counts) for a, _ in pairs) > 2))
