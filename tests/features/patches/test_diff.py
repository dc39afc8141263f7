import subprocess

from features.patches.samples import INNER, SUBJECT
from stackbuild.core.sources.patchtext import PatchText
from stackbuild.features.patches.match.edits import Change


def test_reads_every_kind_of_change(awkward):
    patch = PatchText(awkward)
    files = {file.path: file for file in patch.files}
    assert patch.mail.subject == SUBJECT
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
    unix, dos = (Change("p", "x", PatchText(d)) for d in (awkward, awkward.replace(b"\n", b"\r\n")))
    assert (dos.subject, dos.paths, dos.fingerprint) == (SUBJECT, unix.paths, unix.fingerprint)


def test_reads_the_output_of_plain_diff(tmp_path):
    for side, text in (("a", "1\n\n2\n"), ("b", "1\n\n3\n")):
        (tmp_path / side).mkdir()
        (tmp_path / side / "x.c").write_text(text)
        (tmp_path / side / "y.c").write_text(text)
    output = subprocess.run(["diff", "-ru", "a", "b"], cwd=tmp_path, capture_output=True).stdout
    patch = PatchText(output.replace(b"\n \n", b"\n\n"))
    assert [file.path for file in patch.files] == ["x.c", "y.c"]
    assert patch.files[1].hunks[0].lines == [b" 1", b" ", b"-2", b"+3"]
