"""Everything that reads a patch, on bytes that are none. `SEEDS` lengthens the random tests."""

import os
import random
import time
import tracemalloc
from contextlib import suppress

import msgspec
import pytest
from patches.samples import damaged

from playground import commit, git
from stackbuild.errors import WorkError
from stackbuild.patches import writing
from stackbuild.patches.bench import Bench
from stackbuild.patches.edits import Change
from stackbuild.patches.matching import match
from stackbuild.patches.upstream import Upstream
from stackbuild.sources import series
from stackbuild.sources.patchtext import PatchText
from stackbuild.sources.remotes import Part
from stackbuild.system.git import Repository

SEEDS = range(int(os.environ.get("SEEDS", "1")))


def read_in_every_way(path, data, other):
    """All readers that need no git. `other` is a rival patch, and the text of each source file."""
    path.write_bytes(data)
    patch = series.Patch(path)
    assert patch.header + b"".join(section.text for section in patch.sections) == patch.raw
    assert len(patch.effect(lambda _: True)) == 64
    assert sum(len(h.lines) for f in patch.files for h in f.hunks) <= data.count(b"\n") + 1
    assert writing.with_diff(patch.header, b"diff").endswith(b"diff")
    old = Change("p", "0001-a.patch", patch)
    assert match([old], [Change("p", "0002-a.patch", patch)])[old].status == "kept"
    fates = [match([old], [Change(name, "b", PatchText(other))])[old] for name in "pq"]
    assert all(0 <= fate.score <= 1 for fate in fates)
    lost = match([old], [])[old]
    assert lost.status == "lost"
    absent = Upstream(lambda _: ("100644", "0", other)).absent(patch)
    msgspec.json.encode([patch.mail, list(patch.defects()), fates, lost, absent])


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
    bench = Bench(top, None)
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
        bench.holds(parts[0].commit, patch)
    assert 1 < applied < 40
    assert git(top, "status", "--porcelain") == ""


PLAIN = b"--- a/x\n+++ b/x\n"
EXTREMES = {
    "encoded": b"Subject: " + b"=?a?q?" * 200_000,
    "folded": b"Subject: x\n" + b" folded\n" * 100_000,
    "quoted": b'diff --git "' + b"\\" * 1_000_000,
    "escapes": b'--- "a/' + b"\\t" * 100_000 + b'"\n+++ b/x\n',
    "headers": b"--- a\n+++ b\n" * 20_000,
    "halves": b"diff --git a/" + b" b/" * 300_000 + b"x\n",
    "index": PLAIN + b"index 0.." + b"0" * 1_000_000,
    "signature": PLAIN + b"-- \n2" + b" " * 1_000_000 + b"\nx",
    "long-lines": PLAIN + b"@@ -1 +1 @@\n-" + b"a1 " * 300_000 + b"\n+" + b"(" * 1_000_000,
    "runs": PLAIN + b"@@ -1,99999 +1,99999 @@\n" + b" a\n-b\n+b \n" * 10_000,
}


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_input_takes_linear_time(tmp_path, name):
    started = time.process_time()
    read_in_every_way(tmp_path / "a.patch", EXTREMES[name], EXTREMES[name] + b"x")
    assert time.process_time() - started < 5


@pytest.mark.parametrize("name", ["quoted", "halves", "long-lines"])
def test_memory_stays_in_proportion(tmp_path, name):
    tracemalloc.start()
    try:
        read_in_every_way(tmp_path / "a.patch", EXTREMES[name], EXTREMES[name] + b"x")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 30 * len(EXTREMES[name])
