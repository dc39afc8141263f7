"""Large and extreme patches. The tests check what is read from them, and the benchmarks how fast."""

import random

import msgspec

from stackbuild.core.sources import series
from stackbuild.core.sources.patchtext import PatchText
from stackbuild.features.patches import writing
from stackbuild.features.patches.match.edits import Change
from stackbuild.features.patches.match.matcher import match
from stackbuild.features.patches.upstream import Upstream
from support.playground import write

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
    results = [match([old], [Change(name, "b", PatchText(other))])[old] for name in "pq"]
    assert all(0 <= result.score <= 1 for result in results)
    lost = match([old], [])[old]
    assert lost.status == "lost"
    absent = Upstream(lambda _: ("100644", "0", other)).absent(patch)
    msgspec.json.encode([patch.mail, list(patch.defects()), results, lost, absent])


def write_250_patches_twice(folder):
    """Writes `old` and `new`, where six in ten are kept, three reworked and one lost.

    Each patch has many small hunks or a long one.
    """
    pick = random.Random(3)

    def line():
        return f"    value_{pick.getrandbits(20)} = compute(input_{pick.getrandbits(9)}, 1000);\n"

    def hunk(at, added):
        above, below = (" " + line() for _ in range(2))
        lines = "".join("+" + line() for _ in range(added))
        return f"@@ -{at},2 +{at},{added + 2} @@\n{above}{lines}{below}"

    for number in range(250):
        head = "Subject: Change\n\n---\ndiff --git a/f.c b/f.c\n--- a/f.c\n+++ b/f.c\n"
        old = head + ("".join(hunk(9 * at, 4) for at in range(140)) if number % 3 else hunk(1, 920))
        reworked = old.replace("7, 1000", "7, 2000")
        new = {0: head + hunk(1, 920), 1: reworked, 2: reworked, 3: reworked}.get(number % 10, old)
        name = f"project{number // 10}/{number:04}.patch"
        write(folder, {f"old/{name}": old, f"new/{name}": new})
