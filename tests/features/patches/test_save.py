from features.patches.library import NUMBERS, configured, setting
from support.playground import commit, git, write


def test_saves_commits_and_leaves_unchanged_patches_alone(ground, library):
    library.patches("r1", First=setting(5), Second=setting(20))
    by_hand = (
        "Found by hand.\n\n--- a/config.py\t2024-01-01\n+++ b/config.py\t2024-01-01\n"
        "@@ -1,3 +1,3 @@\n setting_39 = default(39)\n-setting_40 = default(40)\n"
        "+setting_40 = tuned(40)\n setting_41 = default(41)\n"
    )
    write(library.folder("r1"), {"0007-by-hand.patch": by_hand.replace("-1,3 +1,3", "-30,3 +30,3")})
    ground.babs("-i")
    before, source = library.series("r1"), ground.source("lib")
    assert set(library.statuses("save", "lib").values()) == {"unchanged"}

    files = {"dos.txt": "a\r\nb\r\n", "logo.bin": b"\0\1\2", "readme.txt": None, "über.txt": "x"}
    commit(source, files, "[RFC] Größer\n\nWhy:\n---\ndiff --git a/x b/x")
    write(source, {"config.py": (source / "config.py").read_text() + "pending = 1\n"})
    assert ground.json("patches", "save", "lib")["uncommitted"] == ["config.py"]
    saved = library.series("r1")
    assert saved.items() > before.items()
    assert max(saved).startswith("0008-")

    ground.babs("patches", "save", "lib")
    assert library.series("r1") == saved
    ground.babs("-b")
    assert ground.installed("lib", "config.py").endswith("pending = 1\n")
    ground.babs("-ca")
    assert (source / "dos.txt").read_bytes() == b"a\r\nb\r\n"
    ground.babs("patches", "save", "lib")
    assert library.series("r1") == saved


def test_a_rebase_changes_only_the_patches_that_it_touches(ground, library):
    library.patches("r1", First=setting(5), Second=setting(20), Third=setting(35), Last=setting(50))
    ground.babs("-i")
    before, source = library.series("r1"), ground.source("lib")
    third, last = git(source, "rev-parse", "HEAD^", "HEAD").split()
    git(source, "reset", "--hard", "HEAD~3")
    write(source, {"config.py": "# shifted\n" + configured(setting(5))})
    git(source, "commit", "--amend", "--all", "--no-edit")
    git(source, "cherry-pick", third, last)
    expected = {"First": "changed", "Second": "removed", "Third": "unchanged", "Last": "unchanged"}
    assert library.statuses("save", "lib") == expected
    after = library.series("r1")
    assert b"+# shifted" in after.pop("0001-First.patch")
    assert after.items() < before.items()


def test_submodules(ground):
    inner = ground.repository("inner", {"inner.py": NUMBERS})
    ground.package("top", {"top.txt": "top\n"})
    git(ground.upstream("top"), "submodule", "add", inner, "third/inner")
    commit(ground.upstream("top"), {}, tag="v1")
    tuned = {"inner.py": configured(setting(5))}
    first = ground.patch("top", tuned, repository="inner", inside="third/inner")
    written = first.read_bytes()
    ground.babs("-i")
    source = ground.source("top")
    commit(source / "third/inner", {"new.txt": "one\n"}, "Recorded above")
    commit(source, {"top.txt": "changed\n"}, "Use it")
    commit(source / "third/inner", {"new.txt": None, "renamed.txt": "one\n"}, "Not recorded")

    assert len(ground.json("patches", "save", "top")["patches"]) == 4
    saved = {path: path.read_bytes() for path in first.parent.iterdir()}
    assert saved[first] == written
    ground.babs("-ca")
    assert (source / "third/inner/renamed.txt").read_text() == "one\n"
    assert (source / "top.txt").read_text() == "changed\n"
    ground.babs("patches", "save", "top")
    assert {path: path.read_bytes() for path in first.parent.iterdir()} == saved

    commit(ground.upstream("top") / "third/inner", {"inner.py": configured(setting(3))})
    git(inner, "pull", ground.upstream("top") / "third/inner", "HEAD")
    commit(ground.upstream("top"), {}, tag="v2")
    ground.change("top", releases={"r2": {"source": {"rev": "v2"}}})
    ground.release("r2", packages=["top"])
    ground.babs("patches", "port", "r1", "r2")
    ground.babs("-i", "--release", "r2")
    assert (source / "third/inner/inner.py").read_text() == configured(setting(3), setting(5))


def test_packages_that_share_a_tree_keep_their_own_series(ground):
    source = {"git": str(ground.repository("mono", {"a/x": "a\n", "b/x": "b\n"})), "rev": "v1"}
    for name in "ab":
        ground.package(name, source=source | {"subdir": name})
        ground.patch(name, {f"{name}/x": "patched\n"}, repository="mono")
    ground.babs("-i")
    commit(ground.source("a"), {"a/y": "new\n"}, "More")
    rows = ground.json("patches", "save", "a")["patches"]
    assert [tuple(row.values()) for row in rows] == [
        ("a", "0001-change.patch", "unchanged"),
        ("a", "0002-More.patch", "added"),
        ("b", "0001-change.patch", "unchanged"),
    ]
    commit(ground.source("a"), {"b/x": "needs the patch of b\n"}, "Too early")
    assert ground.error("patches", "save", "a", code=1)["code"] == "patch-save"
    assert not list(ground.stack.rglob("*Too-early*"))


def test_an_inherited_series_is_copied_only_when_it_changes(ground, library):
    ground.release("r3", extends="r1")
    library.patches("r1", First=setting(5))
    ground.babs("-i", "--release", "r3")
    ground.babs("patches", "save", "lib")
    assert not library.folder("r3").exists()
    git(ground.source("lib"), "reset", "--hard", "HEAD^")
    assert library.statuses("save", "lib") == {"First": "removed"}
    assert [path.name for path in library.folder("r3").iterdir()] == [".keep"]
    assert len(library.series("r1")) == 1


def test_a_patch_that_the_tree_never_held_is_not_lost(ground, library):
    assert ground.error("patches", "save", "lib", code=1)["code"] == "patch-save"
    assert ground.error("patches", "save", "lob")["code"] == "unknown-package"
    ground.babs("-i")
    [pulled] = library.patches("r1", Pulled=setting(5))
    commit(ground.source("lib"), {"mine.txt": "mine\n"}, "Mine")
    assert ground.error("patches", "save", "lib", code=1)["code"] == "patch-overwrite"
    git(ground.source("lib"), "am", pulled)
    assert library.statuses("save", "lib") == {"Mine": "added", "Pulled": "changed"}
    ground.babs("-co")
    assert ground.error("patches", "save", "lib", code=1)["code"] == "patch-overwrite"
    assert set(library.statuses("save", "lib", "--force").values()) == {"removed"}
