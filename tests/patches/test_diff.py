import random
import subprocess
import time

import pytest
from patches.history import Commit, write_series

from stackbuild.patches.diff import parse
from stackbuild.patches.edits import Change
from stackbuild.patches.matching import match
from stackbuild.patches.upstream import Upstream

SUBJECT = "Größere Puffer: " + "a subject that is long enough for git to fold it " * 3 + "twice"
INNER = "From: B\n---\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-a\n+b\n-- \n2.1\n"


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    base = {
        "dos.txt": "one\r\ntwo\r\n",
        "old name.c": "".join(f"line {n}\n" for n in range(20)),
        "gone.txt": "bye\n",
        "run.sh": "true\n",
        "notes.sql": "-- a comment\nselect 1",
    }
    changes = {
        "dos.txt": "one\r\nthree\r\n",
        "old name.c": None,
        "süd/new name.c": base["old name.c"],
        "gone.txt": None,
        "run.sh": "true\n",
        "notes.sql": "++ a comment\nselect 2",
        "logo.bin": bytes(range(256)),
        "empty": "",
        "inner.patch": INNER,
    }
    message = f"{SUBJECT}\n\nThe body quotes a diff:\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n-q\n+r\n"
    commit = Commit(message, changes, executable={"run.sh"})
    [file] = write_series(tmp_path_factory.mktemp("awkward"), base, [commit])
    return file.read_bytes()


def test_reads_every_kind_of_change(awkward):
    patch = parse(awkward)
    files = {file.path: file for file in patch.files}
    assert (patch.subject, patch.author) == (SUBJECT, "A <a@example.org>")
    assert len(files) == len(patch.files) == 8
    assert files["dos.txt"].hunks[0].lines == [b" one\r", b"-two\r", b"+three\r"]
    assert files["süd/new name.c"].old_path == "old name.c"
    assert files["gone.txt"].deleted
    assert files["run.sh"].mode == "100755"
    assert files["notes.sql"].hunks[0].lines[0] == b"--- a comment"
    assert files["logo.bin"].binary
    assert files["empty"].created
    assert len(files["inner.patch"].hunks[0].lines) == INNER.count("\n")


def test_a_patch_saved_with_crlf_is_the_same_change(awkward):
    unix, dos = (Change("p", "x", parse(d)) for d in (awkward, awkward.replace(b"\n", b"\r\n")))
    assert (dos.subject, dos.paths, dos.fingerprint) == (SUBJECT, unix.paths, unix.fingerprint)


def test_reads_the_output_of_plain_diff(tmp_path):
    for side, text in (("a", "1\n\n2\n"), ("b", "1\n\n3\n")):
        (tmp_path / side).mkdir()
        (tmp_path / side / "x.c").write_text(text)
        (tmp_path / side / "y.c").write_text(text)
    output = subprocess.run(["diff", "-ru", "a", "b"], cwd=tmp_path, capture_output=True).stdout
    patch = parse(output.replace(b"\n \n", b"\n\n"))
    assert [file.path for file in patch.files] == ["x.c", "y.c"]
    assert patch.files[1].hunks[0].lines == [b" 1", b" ", b"-2", b"+3"]


def damaged(data, pick):
    lines = data.split(b"\n")
    for _ in range(pick.randrange(1, 12)):
        at, other = pick.randrange(len(lines)), pick.choice(lines)
        lines[at : at + 1] = pick.choice(
            [
                [lines[at], other],
                [b""],
                [lines[at][: pick.randrange(20)]],
                [lines[at][:8] + pick.randbytes(pick.randrange(30))],
                [b"@@ -1,999999999999 +1,0 @@"],
                [b"@@ -0,0 +0,0 @@"],
                [b"Subject: =?nonsense?b?\xff?= =?utf-8?b?x?= =?utf-8?q?=ff?="],
                [b'+++ "b/\\999\\'],
            ]
        )
    return b"\n".join(lines[: pick.choice([None, pick.randrange(len(lines))])])


def test_damaged_patches_are_read_and_matched_without_a_traceback(awkward):
    pick = random.Random(5)
    for _ in range(400):
        data, other = damaged(awkward, pick), damaged(awkward, pick)
        patch = parse(data)
        assert sum(len(h.lines) for f in patch.files for h in f.hunks) <= data.count(b"\n") + 1
        old = Change("p", "0001-a.patch", patch)
        assert match([old], [Change("p", "0002-a.patch", patch)])[old].status == "kept"
        assert 0 <= match([old], [Change(pick.choice("pq"), "b", parse(other))])[old].score <= 1
        assert match([old], [])[old].status == "lost"
        Upstream(lambda path, other=other: ("100644", "0", other)).absent(patch)


@pytest.mark.parametrize(
    "data",
    [
        b"Subject: " + b"=?a?q?" * 200_000,
        b"Subject: x\n" + b" folded\n" * 100_000,
        b'diff --git "' + b"\\" * 1_000_000,
        b"--- a\n+++ b\n" * 50_000,
        b"--- a/x\n+++ b/x\n@@ -1 +1 @@\n-" + b"a1 " * 300_000 + b"\n+" + b"(" * 1_000_000,
    ],
    ids=["encoded", "folded", "quoted", "headers", "long-lines"],
)
def test_extreme_input_takes_linear_time(data):
    started = time.process_time()
    old, new = Change("p", "a", parse(data)), Change("p", "b", parse(data + b"x"))
    match([old], [new])
    assert time.process_time() - started < 2
