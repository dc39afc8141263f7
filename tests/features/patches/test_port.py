import shutil
from pathlib import Path

from features.patches.library import FILES, NUMBERS, configured, setting
from support.playground import commit, git, write

V2 = "# v2\n" + configured(setting(18, "near"), setting(35), setting(50, "rival"))


def test_verify_sorts_the_patches(ground, library):
    library.patches("r2", Clean=setting(5), Near=setting(20), Taken=setting(35), Rival=setting(50))
    write(ground.stack, {"patches/r2/lob/0001-Astray.patch": ""})
    offline = ground.json("patches", "verify", "lib", "--release", "r2", code=1)["patches"]
    assert {row["status"] for row in offline} == {"not-fetched"}
    library.release_v2({"config.py": V2})
    assert library.statuses("verify", "--release", "r2", code=1) == {
        "Clean": "clean",
        "Near": "needs-refresh",
        "Taken": "upstream",
        "Rival": "conflicts",
        "Astray": "no-package",
    }
    assert not ground.source("lib").exists()


def test_the_round_of_edit_save_port_and_check(ground, library):
    ground.babs("-i")
    changes = {"Clean": 5, "Near": 20, "Taken": 35, "Rival": 50, "After": 51}
    for count, subject in enumerate(changes, 1):
        text = configured(*map(setting, list(changes.values())[:count]))
        commit(ground.source("lib"), {"config.py": text}, subject)
    ground.babs("patches", "save", "lib")
    library.release_v2({"config.py": V2})
    assert set(library.statuses("check", "r1", "r2", code=1).values()) == {"lost"}

    stopped = ground.json("patches", "port", "r1", "r2", code=1)
    assert (stopped["conflict"]["patch"], stopped["conflict"]["files"]) == (
        "0004-Rival.patch",
        ["config.py"],
    )
    tree = Path(stopped["conflict"]["worktree"])
    assert "markers" in ground.error("patches", "port", "--continue", code=1)["cause"]
    assert ground.error("patches", "port", "r2", "r1")["code"] == "port"
    assert not library.series("r2")
    resolved = (
        V2.replace(*setting(5)).replace(*setting(20)).replace("rival(50)", "tuned(rival(50))")
    )
    write(tree, {"config.py": resolved})

    # The next patch changes the line below, which is a conflict to git too.
    assert library.statuses("port", "--continue", code=1)["After"] == "conflicts"
    write(tree, {"config.py": resolved.replace(*setting(51))})
    git(tree, "commit", "--all", "--message", "Resolved")
    assert library.statuses("port", "r1", "r2") == {
        "Clean": "clean",
        "Near": "refreshed",
        "Taken": "upstream",
        "Rival": "resolved",
        "After": "resolved",
    }
    assert not tree.exists()
    ported = library.series("r2")
    assert ported["0001-Clean.patch"] == library.series("r1")["0001-Clean.patch"]
    assert "lib/0003-Taken.patch: " in (ground.stack / "patches/r2/dropped.yaml").read_text()

    assert library.statuses("check", "r1", "r2", "--strict") == {
        "Clean": "kept",
        "Near": "kept",
        "Taken": "upstreamed",
        "Rival": "reworked",
        "After": "kept",
    }
    assert set(library.statuses("verify", "--release", "r2").values()) == {"clean"}
    ground.babs("-b", "--release", "r2")
    assert ground.installed("lib", "config.py") == resolved.replace(*setting(51))
    ground.babs("patches", "port", "r1", "r2")
    ground.babs("patches", "save", "lib", "--release", "r2")
    assert library.series("r2") == ported


def test_a_patch_in_conflict_can_be_dropped_or_the_port_given_up(ground, library):
    library.patches("r1", Rival=setting(50))
    library.release_v2({"config.py": None})
    assert ground.error("patches", "port", "--continue")["code"] == "port"
    ground.babs("patches", "port", "r1", "r2", code=1)
    assert "deleted" in ground.error("patches", "port", "--continue", code=1)["cause"]
    assert ".parked" in ground.babs("patches", "port", "--abort").stdout
    write(ground.stack, {"patches/r2/dropped.yaml": "# Reasons\nother/x.patch: old"})
    ground.babs("patches", "port", "r1", "r2", code=1)
    assert library.statuses("port", "--skip", 'gone: see "#12"') == {"Rival": "dropped"}
    assert library.rows("check", "r1", "r2")["Rival"]["reason"] == 'gone: see "#12"'
    assert (ground.stack / "patches/r2/dropped.yaml").read_text().startswith("# Reasons\nother/")


def test_follows_a_renamed_file_and_keeps_the_new_releases_own_patches(ground, library):
    library.patches("r1", Tune=setting(5))
    library.release_v2({"config.py": None, "lib/settings.py": NUMBERS})
    own = ground.patch("lib", {"readme.txt": "Ours.\n"}, release="r2")
    assert library.statuses("port", "r1", "r2") == {"Tune": "refreshed"}
    assert sorted(library.series("r2")) == [own.name, "0002-Tune.patch"]
    ground.babs("-i", "--release", "r2")
    assert (ground.source("lib") / "lib/settings.py").read_text() == configured(setting(5))
    assert library.statuses("check", "r1", "r2") == {"Tune": "reworked"}


def test_follows_a_package_into_a_monorepo(ground, library):
    library.patches("r1", Tune=setting(5), Taken=setting(35))
    mono = ground.repository("mono", {"projects/lib/config.py": V2} | FILES)
    source = {"git": str(mono), "rev": "v1", "subdir": "projects/lib"}
    ground.change("lib", releases={"r2": {"source": source}})
    ground.babs("-f", "--release", "r2")
    rows = library.rows("check", "r1", "r2", code=1)
    assert (rows["Tune"]["applies"], rows["Taken"]["status"]) == (True, "upstreamed")
    ground.babs("patches", "port", "r1", "r2")
    assert b"+++ b/projects/lib/config.py" in library.series("r2")["0001-Tune.patch"]
    assert library.statuses("check", "r1", "r2") == {"Tune": "kept", "Taken": "upstreamed"}


def test_an_inherited_series_that_is_all_upstream_is_overridden(ground, library):
    ground.release("r2", extends="r1")
    library.patches("r1", Tune=setting(5), Retune=("tuned(5)", "retuned(5)"))
    library.release_v2({"config.py": configured(setting(5, "retuned"))})
    assert library.statuses("port", "r1", "r2") == {"Tune": "upstream", "Retune": "upstream"}
    assert library.statuses("verify", "--release", "r2") == {}
    assert set(library.statuses("check", "r1", "r2").values()) == {"upstreamed"}


def test_a_copied_workspace_leaves_the_conflict_of_the_original_alone(ground, library):
    library.patches("r1", Rival=setting(50))
    library.release_v2({"config.py": V2})
    tree = Path(ground.json("patches", "port", "r1", "r2", code=1)["conflict"]["worktree"])
    write(tree, {"config.py": "half an hour of work\n"})
    copy = shutil.copytree(ground.work, ground.root / "copy", symlinks=True)
    again = ground.json("-C", copy, "patches", "port", "--continue", code=1)
    assert Path(again["conflict"]["worktree"]).is_relative_to(copy)
    assert (tree / "config.py").read_text() == "half an hour of work\n"
