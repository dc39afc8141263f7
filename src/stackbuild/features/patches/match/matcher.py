"""Matches old patches with new ones: first those that are equal, then the rest by their lines."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from stackbuild.features.patches.match.edits import Change
from stackbuild.features.patches.match.sampling import sample
from stackbuild.features.patches.match.similarity import (
    NEAR,
    VERY_NEAR,
    MetadataMatch,
    Paths,
    Vocabulary,
    compare_paths,
    is_elsewhere,
    proximity,
)
from stackbuild.features.patches.match.successors import Classifier, Match, MatchResult
from stackbuild.features.patches.match.tracing import Tracer

_FILES_COMPARED = 5
_LINES_COMPARED = 8
"""The places of two equal patches are compared by this many lines of that many files."""
_SHORT_PATCH = 2
"""No more lines than this may recur by chance in a file of the same name."""


def match(old: Sequence[Change], new: Sequence[Change]) -> dict[Change, MatchResult]:
    """Say of each old patch whether it was kept, reworked, merged, moved or lost."""
    metadata = MetadataMatch(old, new)
    exact = _exact_matches(old, new, metadata)
    results = {before: _kept(before, after, metadata) for before, after in exact.items()}
    if left := [change for change in old if change not in exact]:
        taken = set(exact.values())
        vocabulary = Vocabulary([*old, *new])
        unclaimed = [change for change in new if change not in taken]
        sample(left, unclaimed)
        tracer = Tracer(left, unclaimed, metadata, vocabulary)
        tracer.run()
        results |= Classifier(tracer, unclaimed, metadata, vocabulary).results(left)
    return {change: results[change] for change in old}


def _kept(old: Change, new: Change, metadata: MetadataMatch) -> MatchResult:
    where = "the same files" if old.paths == new.paths else "files that have moved"
    evidence = [f"the same change to {where}", *metadata.signs(old, new)]
    return MatchResult("kept", 1.0, [Match(new.label, 1.0, evidence)])


def _exact_matches(
    old: Sequence[Change], new: Sequence[Change], metadata: MetadataMatch
) -> dict[Change, Change]:
    """Pair the patches of one project that make the same change, one to one."""
    groups = defaultdict(list)
    for change in new:
        groups[change.project, change.fingerprint].append(change)
    equals = Counter((change.project, change.fingerprint) for change in old)
    pairs = []
    for before in old:
        group = (before.project, before.fingerprint)
        for after in groups[group]:
            related = metadata.rank(before, after)
            if not before.patch.files:  # There is nothing to compare but the message.
                near, fits = 0.0, bool(related)
            elif (
                before.paths == after.paths and related and equals[group] == len(groups[group]) == 1
            ):
                near, fits = 1.0, True
            else:
                near, fits = _fit(before, after, bool(related))
            if fits:
                pairs.append(((before.paths != after.paths, -near, -related), before, after))
    exact: dict[Change, Change] = {}
    taken = set()
    for _, before, after in sorted(pairs, key=lambda pair: pair[0]):
        if before not in exact and after not in taken:
            exact[before] = after
            taken.add(after)
    return exact


def _fit(old: Change, new: Change, related: bool) -> tuple[float, bool]:
    """How near the places of two patches with the same lines are, and whether that will do."""
    paths = max(map(compare_paths, old.paths, new.paths))
    if paths == Paths.DIFFERENT:
        return 0.0, False
    ours, theirs = (
        [e for f in c.files[:_FILES_COMPARED] for e in f.edits(_LINES_COMPARED, set())]
        for c in (old, new)
    )
    pairs = list(zip(ours, theirs, strict=False))
    near = sum(proximity(a, b) for a, b in pairs) / max(1, len(pairs))
    if paths == Paths.SAME:
        return near, related or not (pairs and all(is_elsewhere(a, b) for a, b in pairs))
    return near, near > VERY_NEAR or (
        related and (near >= NEAR or sum(len(a.counts) for a, _ in pairs) > _SHORT_PATCH)
    )
