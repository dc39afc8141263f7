"""`patches port` and `patches check` in a checkout that has moved on to a new release."""

import re
from pathlib import Path

import pytest

from features.patches.library import NUMBERS, configured, setting
from features.sdkbuilder.checkouts import TAG
from support.playground import commit, git, write

OLD = "rocm-6.1.1"
V2 = "# v2\n" + configured(setting(18, "near"), setting(35), setting(50, "rival"))


def old_release(co, changes, *, tagged=True, files=None, name="lib"):
    """Writes patches/OLD/NAME, with a patch for each subject. A number tunes that setting."""
    co.recipe(f"0_{name}", files=files or {"config.py": NUMBERS, "file.txt": "a\n"})
    if tagged:
        git(co.upstream(name), "tag", OLD)
    git(co.root, "clone", "--quiet", co.upstream(name), author := co.root / f"author-{name}")
    for subject, change in changes.items():
        if isinstance(change, int):
            change = {"config.py": (author / "config.py").read_text().replace(*setting(change))}
        commit(author, change, subject)
    git(author, "format-patch", "--quiet", "-o", folder := co.work / "patches" / OLD / name, TAG)
    return folder


def statuses(co, *args, **options):
    rows = co.json("patches", *args, **options)["patches"]
    return {Path(row["patch"]).stem.partition("-")[2]: row["status"] for row in rows}


def look(clone):
    asked = (["rev-parse", "HEAD"], ["for-each-ref"], ["ls-files", "--stage"], ["status", "-s"])
    files = {path: path.stat().st_mtime_ns for path in clone.iterdir() if path.is_file()}
    return [git(clone, *words) for words in asked], files


def applied_by_git(co, name="lib"):
    """The new series on the new pin, applied as that tool does it."""
    git(co.root, "clone", "--quiet", "--branch", TAG, co.upstream(name), path := co.root / "am")
    git(path, "am", "--keep-cr", *sorted((co.work / "patches" / TAG / name).glob("*.patch")))
    return path


@pytest.mark.parametrize("tagged", [True, False])
def test_port_gives_every_status_and_leaves_the_clone_alone(co, tagged):
    changes = {"Clean": 5, "Near": 20, "Taken": 35, "Rival": 50, "Again": 6}
    old = old_release(co, changes, tagged=tagged)
    write(old.parent, {"debug/0001-Astray.patch": "", "lib/later/0001-Nested.patch": ""})
    commit(co.upstream("lib"), {"config.py": V2}, tag=TAG)
    co.save()
    commit(clone := co.clone_by_hand("lib"), {"mine.txt": "committed\n"})
    write(clone, {"file.txt": "edited\n", "notes": "n\n"})
    co.upstream("lib").rename(away := co.root / "away")
    before = look(clone)

    conflict = co.json("patches", "port", OLD, TAG, code=1)["conflict"]
    assert (conflict["patch"], conflict["files"]) == ("0004-Rival.patch", ["config.py"])
    tree = Path(conflict["worktree"])
    assert tree == co.source(f"lib@{TAG}")
    assert "markers" in co.error("patches", "port", "--continue", code=1)["cause"]
    assert git(co.work, "status", "--porcelain") == ""
    resolved = V2.replace(*setting(5)).replace(*setting(20)).replace("rival(50)", "both(50)")
    write(tree, {"config.py": resolved})
    assert statuses(co, "port", "--continue") == {
        "Clean": "clean",
        "Near": "refreshed",
        "Taken": "upstream",
        "Rival": "resolved",
        "Again": "clean",
        "Astray": "no-package",
        "Nested": "no-package",
    }
    assert not tree.exists() and look(clone) == before
    assert git(co.work, "status", "--porcelain") == f"?? patches/{TAG}/"
    assert "lib/0003-Taken.patch: " in (co.work / "patches" / TAG / "dropped.yaml").read_text()

    away.rename(co.upstream("lib"))
    wanted = resolved.replace(*setting(6))
    assert (applied_by_git(co) / "config.py").read_text() == wanted
    co.babs("-ap")
    assert [(clone / name).read_text() for name in ("config.py", "file.txt", "mine.txt")] == [
        wanted,
        "edited\n",
        "committed\n",
    ]


def test_a_conflict_can_be_skipped_or_given_up_and_the_clone_is_fetched(co):
    old_release(co, {"Rival": 50, "Clean": 5})
    commit(co.upstream("lib"), {"config.py": V2}, tag=TAG)
    assert TAG in co.error("patches", "port", TAG, OLD)["hint"]
    co.babs("patches", "port", OLD, TAG, code=1)
    assert ".parked" in co.babs("patches", "port", "--abort").stdout
    assert co.error("patches", "port", "--continue")["code"] == "port"
    co.babs("patches", "port", f"patches/{OLD}", f"patches/{TAG}", code=1)
    assert statuses(co, "port", "--skip", "gone") == {"Rival": "dropped", "Clean": "clean"}
    assert statuses(co, "check", OLD, TAG) == {"Rival": "dropped", "Clean": "kept"}


def test_a_clone_that_is_still_on_the_old_release_moves_only_with_the_next_build(co):
    old = old_release(co, {"Near": 20})
    git(co.upstream("lib"), "tag", "--delete", TAG)
    git(co.work, "clone", "--quiet", "-o", "upstream", co.upstream("lib"), co.source("lib"))
    git(clone := co.source("lib"), "am", *old.iterdir())
    head = git(clone, "rev-parse", "HEAD")
    commit(co.upstream("lib"), {"config.py": V2}, tag=TAG)
    assert statuses(co, "port", OLD, TAG) == {"Near": "refreshed"}
    assert (git(clone, "rev-parse", "HEAD"), git(clone, "status", "--porcelain")) == (head, "")
    assert statuses(co, "port", OLD, TAG) == {"Near": "present"}
    assert co.built() == {"0_lib"}
    assert (clone / "config.py").read_text() == V2.replace(*setting(20))


def test_without_a_tag_it_follows_a_rename_but_not_to_a_twin(co):
    twin = NUMBERS.replace(*setting(40))
    files = {"config.py": NUMBERS, "a.txt": "".join(f"line {n}\n" for n in range(30))}
    files["b.txt"] = files["a.txt"] + "b\n"
    changes = {"Tune": 5, "Twin": {"a.txt": files["a.txt"].replace("line 9\n", "nine\n")}}
    old_release(co, changes, tagged=False, files=files)
    commit(co.upstream("lib"), {"config.py": None, "lib/settings.py": twin})
    commit(co.upstream("lib"), {"a.txt": None}, tag=TAG)
    assert statuses(co, "port", OLD, TAG, code=1) == {"Tune": "refreshed", "Twin": "conflicts"}
    co.babs("patches", "port", "--skip", "its file is gone")
    assert (applied_by_git(co) / "lib/settings.py").read_text() == twin.replace(*setting(5))


def test_patches_that_name_no_blobs_and_a_tag_that_was_not_their_pin(co):
    old = old_release(co, {"Near": 20, "Taken": 35, "Stray": {"file.txt": "b\n"}}, tagged=False)
    for path in old.iterdir():
        text = re.sub(r"(?m)^index .*\n", "", path.read_text())
        path.write_text(text.replace("\n-a\n", "\n-never\n"))
    commit(co.upstream("lib"), {"config.py": "rewritten\n"}, tag=OLD)
    commit(co.upstream("lib"), {"config.py": V2}, tag=TAG)
    assert co.error("patches", "port", OLD, TAG, code=1)["place"].endswith("0003-Stray.patch")
    write(co.work, {f"patches/{TAG}/dropped.yaml": "lib/0003-Stray.patch: never applied\n"})
    found = statuses(co, "port", OLD, TAG)
    assert found == {"Near": "refreshed", "Taken": "upstream", "Stray": "dropped"}
    assert (applied_by_git(co) / "config.py").read_text() == V2.replace(*setting(20))


def test_a_refreshed_patch_still_moves_its_submodule(co):
    old = old_release(co, {"Near": 20})
    link = (
        "diff --git a/sub b/sub\nnew file mode 160000\nindex 0000000..1111111\n--- /dev/null\n"
        f"+++ b/sub\n@@ -0,0 +1 @@\n+Subproject commit {'1' * 40}\n"
    )
    (path,) = old.iterdir()
    path.write_text(path.read_text().rpartition("-- \n")[0] + link)
    commit(co.upstream("lib"), {"config.py": V2}, tag=TAG)
    assert statuses(co, "port", OLD, TAG) == {"Near": "refreshed"}
    assert git(applied_by_git(co), "rev-parse", "HEAD:sub") == "1" * 40


def test_names_that_share_a_clone_are_ported_as_one_series(co):
    old = old_release(co, {"First": 20, "Second": 21})
    co.recipe("second", repo="lib", folder="extra")
    (old.parent / "second").mkdir()
    (old / "0002-Second.patch").rename(old.parent / "second/0002-Second.patch")
    commit(co.upstream("lib"), {"config.py": "# v2\n" + NUMBERS}, tag=TAG)
    assert statuses(co, "port", OLD, TAG) == {"First": "clean", "Second": "clean"}
    assert statuses(co, "verify", "second") == {"First": "clean", "Second": "clean"}


def test_check_reads_the_pin_in_the_clone_and_says_where_it_could_not(co):
    def check(new=TAG):
        report = co.json("patches", "check", OLD, new, code=1)
        rows = [(row["status"], row["applies"]) for row in report["patches"]]
        return rows, " ".join(report["notes"])

    old_release(co, {"Mine": 5, "Taken": 35, "Rival": 50})
    old_release(co, {"Other": {"file.txt": "other\n"}}, name="other")
    commit(co.upstream("lib"), {"config.py": V2}, tag=TAG)
    # What the user has committed is not upstream.
    commit(clone := co.clone_by_hand("lib"), {"config.py": V2.replace(*setting(5))})
    before = look(clone)
    tested = [("lost", True), ("upstreamed", None), ("lost", False), ("lost", None)]
    rows, notes = check()
    assert rows == tested and "upstreamed in other: the pin is not fetched" in notes
    assert look(clone) == before and not co.source("other").exists()

    write(co.work, {"binfo/core/0_other.binfo": "if then\n", "patches/next/.keep": ""})
    rows, notes = check()
    assert rows == tested and "0_other.binfo, which cannot be loaded" in notes
    rows, notes = check("next")
    assert rows == [("lost", None)] * 4 and f"the pins of {TAG}, not those of next" in notes
    write(co.work, {"binfo/core/0_other.binfo": "exit 3\n", f"patches/{TAG}/.keep": ""})
    rows, notes = check()
    assert rows == [("lost", None)] * 4 and "0_other.binfo: cannot be loaded" in notes
