"""Everything that reads a patch, on bytes that are none. `SEEDS` lengthens the random tests."""

import os
import random
import time
import tracemalloc
from contextlib import suppress

import pytest

from features.patches.large import EXTREMES, read_in_every_way
from features.patches.samples import damaged
from stackbuild.core.sources import series
from stackbuild.core.sources.remotes import Part
from stackbuild.core.system.git import Repository
from stackbuild.errors import WorkError
from stackbuild.features.patches.scratch_repo import ScratchRepo
from support.playground import commit, git

SEEDS = range(int(os.environ.get("SEEDS", "1")))


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_patches_are_read_without_a_traceback(awkward, tmp_path, seed):
    pick = random.Random(seed)
    for _ in range(300):
        read_in_every_way(tmp_path / "a.patch", damaged(awkward, pick), damaged(awkward, pick))


@pytest.mark.parametrize("seed", SEEDS)
def test_damaged_patches_apply_or_are_refused(ground, seed):
    top = ground.repository("top", {"x": "a\n"})
    inner = ground.repository("inner", {"x": "a\n"})
    git(top, "submodule", "add", inner, "sub")
    parts = [
        Part("", "", "", commit(top, {})),
        Part("sub", "", "", git(inner, "rev-parse", "HEAD")),
    ]
    repo = ScratchRepo(top, None)
    sound = b"From: A <a@example.org>\nDate: Tue, 14 Nov 2023 22:13:20 +0000\nSubject: S\n\n---\n"
    for name in (b"x", b"sub/x"):
        sound += b"diff --git a/%b b/%b\n--- a/%b\n+++ b/%b\n@@ -1 +1 @@\n-a\n+b\n" % (4 * (name,))
    pick, path, applied = random.Random(seed), ground.root / "a.patch", 0
    with_nul = [
        sound.replace(word, word + b"\0") for word in (b": A", b"<a", b"Tue", b": S", b"/x")
    ]
    for data in [sound, *with_nul, *(damaged(sound, pick, most=2) for _ in range(40))]:
        path.write_bytes(data)
        patch = series.Patch(path)
        with suppress(WorkError):
            series.apply([patch], parts, lambda part: Repository(top / part.path))
            applied += 1
        repo.contains(parts[0].commit, patch)
    assert 1 < applied < 40
    assert git(top, "status", "--porcelain") == ""


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_input_does_not_hang(tmp_path, name):
    started = time.process_time()
    read_in_every_way(tmp_path / "a.patch", EXTREMES[name], EXTREMES[name] + b"x")
    assert time.process_time() - started < 60


@pytest.mark.parametrize("name", ["quoted", "halves", "long-lines"])
def test_memory_stays_in_proportion(tmp_path, name):
    tracemalloc.start()
    try:
        read_in_every_way(tmp_path / "a.patch", EXTREMES[name], EXTREMES[name] + b"x")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30 * len(EXTREMES[name])
