"""Patch files as people save them, and patches that reach where they must not."""

import codecs

from stackbuild.core.sources import series
from support.playground import commit, git, write

MAIL = (
    "From: A <a@example.org>\nDate: Tue, 14 Nov 2023 22:13:20 +0000\nSubject: [PATCH] Tune\n\n"
    "It is like this one:\n--- a/q\n+++ b/q\n@@ -1 +1 @@\n-q\n+r\n---\n"
)
GIT = "diff --git a/file.txt b/file.txt\nindex 7898192..6178079 100644\n"
EDIT = "--- a/file.txt\n+++ b/file.txt\n@@ -1 +1 @@\n-a\n+b\n"


def creating(name, git=True):
    head = f"diff --git a/{name} b/{name}\nnew file mode 100644\n" if git else ""
    return f"{head}--- /dev/null\n+++ {'b/' * git}{name}\n@@ -0,0 +1 @@\n+new\n"


def renaming(old, new):
    return (
        f"diff --git a/{old} b/{new}\nsimilarity index 100%\nrename from {old}\nrename to {new}\n"
    )


def add(ground, patches):
    """One package for each patch, all from the repository `top`, but each with its own tree."""
    for name, text in patches.items():
        git(ground.upstream("top"), "tag", name)
        ground.package(name, source={"git": str(ground.upstream("top")), "rev": name})
        write(ground.stack, {f"patches/r1/{name}/0001-a.patch": text})


def statuses(ground, code):
    return {
        r["project"]: r["status"] for r in ground.json("patches", "verify", code=code)["patches"]
    }


def test_the_effect_that_keys_hold_is_pinned(tmp_path):
    text = MAIL + GIT + EDIT + creating("docs/new") + "-- \n2.39.5\n\n"
    (path := tmp_path / "a.patch").write_text(text)
    effects = [
        series.Patch(path).effect(covers) for covers in (bool, "docs/new".__eq__, str.isupper)
    ]
    assert effects == [
        "578d256ecc349d57323c50bccbfaa7b1c53cdf7f6fd8638972672dce4fd4433d",
        "149f4b349ef04bfe7269cea85000ed147229836da28be54242a444e581f6be27",
        None,
    ]


def test_what_an_editor_does_to_a_patch_changes_nothing(ground):
    ground.repository("top", {"file.txt": "a\n"})
    text = (MAIL + GIT + EDIT + creating("new.txt")).encode()
    saved = {
        "unix": text,
        "dos": text.replace(b"\n", b"\r\n"),
        "marked": codecs.BOM_UTF8 + text,
        "notepad": codecs.BOM_UTF8 + text.replace(b"\n", b"\r\n").rstrip(),
        "unended": text.rstrip(),
    }
    add(ground, saved)
    ground.babs("-i")
    assert len({git(ground.source(name), "rev-parse", "HEAD") for name in saved}) == 1
    assert (ground.source("dos") / "new.txt").read_bytes() == b"new\n"
    assert statuses(ground, 0) == dict.fromkeys(saved, "clean")


def test_a_patch_to_a_crlf_file_keeps_its_line_ends(ground):
    ground.package("a", {"file.txt": "a\r\n"})
    ground.patch("a", {"file.txt": "b\r\n"})
    ground.babs("-i")
    assert (ground.source("a") / "file.txt").read_bytes() == b"b\r\n"


def refusals(ground, cases):
    add(ground, {name: text for name, (text, _) in cases.items()})
    packages = ground.json("-i", code=1)["packages"]
    for name, (_, said) in cases.items():
        row = packages[name]
        assert (name, row.get("code")) == (name, "patch")
        assert said in row["reason"] + row["hint"]
        assert git(ground.source(name), "status", "--porcelain") == ""


def test_what_cannot_be_applied_as_meant_gets_a_message(ground):
    ground.repository("top", {"file.txt": "a\n", "dos.txt": "a\r\n"})
    cases = {
        "wide": ((GIT + EDIT).encode("utf-16"), "UTF-16"),
        "converted": (EDIT.replace("file", "dos").replace("\n", "\r\n"), "CRLF"),
        "mixed": (EDIT + creating("new.txt"), "file.txt"),
        "unprefixed": (EDIT.replace("a/", "").replace("b/", ""), "filename"),
        "corrupt": (MAIL + GIT + EDIT.replace("+b\n", "b\n"), "line 18"),
    }
    refusals(ground, cases)
    assert statuses(ground, 1) == dict.fromkeys(cases, "conflicts") | {"converted": "needs-refresh"}


def test_a_path_cannot_leave_its_repository(ground):
    (outside := ground.root / "outside").mkdir()
    top = ground.repository("top", {"file.txt": "a\n"})
    git(top, "submodule", "add", ground.repository("inner", {"inner.txt": "i\n"}), "sub")
    (top / "link").symlink_to(outside)
    commit(top, {})
    linking = creating("made").replace("100644", "120000").replace("+new", f"+{outside}")
    linking += "\\ No newline at end of file\n"
    refusals(
        ground,
        {
            "above": (creating("../../../outside/escaped"), "out of the source tree"),
            "octal": (creating('"b/\\056\\056/escaped"', git=False), "out of the source tree"),
            "absolute": (creating(f"{outside}/escaped", git=False), "out of the source tree"),
            "renamed": (renaming("file.txt", "../escaped"), "out of the source tree"),
            "linked": (creating("link/escaped"), "symbolic link"),
            "newly-linked": (linking + creating("made/escaped"), "symbolic link"),
            "hook": (creating(".git/hooks/escaped"), "into .git"),
            "inner-hook": (creating("sub/.GIT/escaped"), "into .git"),
            "parent": (creating("sub/../escaped"), "out of the source tree"),
            "moved-up": (renaming("sub/inner.txt", "docs/escaped"), "two repositories"),
            "moved-down": (renaming("file.txt", "sub/escaped"), "two repositories"),
            "appended": (creating("sub/x") + creating("b/docs/escaped", git=False), "two repos"),
        },
    )
    assert list(ground.root.rglob("escaped")) == []
