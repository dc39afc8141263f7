import shutil

import pytest

from features.patches.history import Commit, write_series
from features.patches.large import write_250_patches_twice
from features.patches.library import FILES, NUMBERS, configured, setting
from stackbuild.core.sources.patchtext import PatchText
from stackbuild.core.stack.stack import Stack
from stackbuild.features.patches.upstream import Upstream
from support.playground import CHECKOUT, write


def test_every_status(ground, library):
    names = ["Same", "Adapted", "Half", "Other", "Away", "Taken", "Needless", "Forgotten", "Stale"]
    library.patches("r1", **{name: setting(6 * at + 1) for at, name in enumerate(names)})
    v2 = "# v2\n" + configured(setting(31), setting(49, "rewritten"))
    library.release_v2({"config.py": v2})
    squashed = (
        NUMBERS[NUMBERS.index("default(13)") : NUMBERS.index("setting_20")],
        configured(setting(13), setting(19))
        .partition("setting_13 = ")[2]
        .partition("setting_20")[0],
    )
    adapted = ("default(7)", "tuned(7, strict=True)")
    library.patches("r2", {"config.py": v2}, Renamed=setting(1), Grown=adapted, Both=squashed)
    away = Commit("Away", {"lib/config.py": setting(25)})
    write_series(library.folder("r2").with_name("monorepo"), {"lib/config.py": NUMBERS}, [away])
    write(ground.stack, {"patches/r2/dropped.yaml": "lib/0007-Needless.patch: GCC 12 is gone\n"})

    report = ground.json("patches", "check", "r1", "r2", code=1)
    assert [row["status"] for row in report["patches"]] == [
        *("kept", "reworked", "merged", "merged", "moved", "lost", "dropped", "lost", "lost")
    ]
    assert report["patches"][0]["match"] == "lib/0001-Renamed.patch"
    assert "Could not test for upstreamed in lib" in report["notes"][0]
    assert not (ground.work / ".babs").exists()

    ground.babs("-f", "--release", "r2")
    rows = library.rows("check", "r1", "r2", code=1)
    assert rows["Taken"]["status"] == "upstreamed"
    assert (rows["Forgotten"]["applies"], rows["Stale"]["applies"]) == (True, False)
    assert rows["Needless"]["reason"] == "GCC 12 is gone"

    text = ground.babs("patches", "check", "r1", "r2", code=1).stdout
    for part in ("Subject: Forgotten", "+setting_43 = tuned(43)", "It still applies", "2 lost"):
        assert part in text
    markdown = ground.babs("patches", "check", "r1", "r2", "--format", "markdown", code=1).stdout
    assert "### Lost: `lib/0008-Forgotten.patch`" in markdown
    assert "| `lib/0001-Same.patch` | kept | 1.00 |" in markdown


@pytest.mark.parametrize("extra", [{}, {"binfo/core/001_lib.binfo": "BINFO_APP_NAME=lib\n"}])
def test_needs_nothing_but_the_folders(ground, extra):
    del ground.env["BABS_STACK"]
    write(ground.work, extra)
    gpus = Commit("Add an APU", {"readme.txt": "A library, also for gfx1035.\n"})
    write_series(ground.work / "patches/6.1.1/lib", FILES, [gpus])
    (ground.work / "patches/6.1.2").mkdir()
    for old, new in (("6.1.1", "6.1.2"), ("patches/6.1.1/", ground.work / "patches/6.1.2")):
        report = ground.json("patches", "check", old, new, code=1)
        assert [row["status"] for row in report["patches"]] == ["lost"]
    assert report["gpus"] == [{"project": "lib", "gpus": ["gfx1035"], "seen_in": "patches"}]
    assert ground.error("patches", "check", "6.1.1", "6.1.3")["code"] == "unknown-release"


def test_files_that_are_no_patches_are_lost_too(ground):
    write(ground.work, {"a/p/0001-\udce9.patch": b"", "a/p/0002.patch": b"\xff\0\x1b", "b/x": ""})
    rows = ground.json("patches", "check", "a", "b", code=1)["patches"]
    assert [row["status"] for row in rows] == ["lost", "lost"]


def test_strict_fails_on_a_missing_hunk_unless_upstream_has_it(ground, library):
    library.patches("r1", Tune=(NUMBERS, configured(setting(5), setting(50))))
    library.patches("r2", Tune=setting(5))
    [gap] = library.rows("check", "r1", "r2")["Tune"]["missing"]
    assert gap["lines"] == ["-setting_50 = default(50)", "+setting_50 = tuned(50)"]
    assert "in part" in ground.babs("patches", "check", "r1", "r2", "--strict", code=1).stdout
    library.release_v2({"config.py": configured(setting(50))})
    ground.babs("-f", "--release", "r2")
    assert library.statuses("check", "r1", "r2", "--strict") == {"Tune": "reworked"}


def test_extends_inherits_a_series_until_the_release_has_its_own(ground, library):
    ground.release("r2", extends="r1")
    library.patches("r1", Tune=setting(5))
    assert library.statuses("check", "r1", "r2") == {"Tune": "kept"}
    library.patches("r2", Other=setting(40))
    folders = [ground.stack / "patches" / name for name in ("r1", "r2")]
    assert library.statuses("check", *folders, code=1) == {"Tune": "lost"}


def test_dropping_takes_a_reason(ground, library):
    library.patches("r1", Tune=setting(5))
    write(ground.stack, {"patches/r2/dropped.yaml": "lib/0001-Tune.patch:\n"})
    assert "gives no reason" in ground.babs("patches", "check", "r1", "r2", code=1).stdout
    write(ground.stack, {"patches/r2/dropped.yaml": "lib:\n  - 0001-Tune.patch\n"})
    assert ground.error("patches", "check", "r1", "r2")["code"] == "dropped"


def test_gpus_that_a_manifest_no_longer_supports(ground, library):
    fewer = {"r2": {"gpus": {"supported": ["gfx1030"]}}}
    ground.change("lib", gpus={"supported": ["gfx906", "gfx1030"]}, releases=fewer)
    assert "lib no longer supports gfx906." in ground.babs("patches", "check", "r1", "r2").stdout


def test_removing_what_an_earlier_patch_added_is_not_upstream(ground, library):
    added = ("default(5)\n", "default(5)\nenable_tracing()\nenable_tuning()\n")
    library.patches("r1", Enable=added, Quieter=("enable_tracing()\n", ""))
    library.patches("r2", Enable=added)
    library.release_v2({})
    ground.babs("-f", "--release", "r2")
    assert library.statuses("check", "r1", "r2", code=1) == {"Enable": "kept", "Quieter": "lost"}


FIRST = ("setting_1 =", "import tuning\nsetting_1 =")
CALL = ("default(5)\n", "default(5)\nflush_cache()\n")
BLOCK = ("default(5)\n", "default(5)\nlock()\nflush()\nunlock()\n")
REMOVAL = ("setting_5 = default(5)\n", "")
LAST = ("setting_60 = default(60)\n", "")


@pytest.mark.parametrize(
    ("change", "source", "found"),
    [
        (FIRST, "# Licence\n" + configured(FIRST), True),
        (FIRST, NUMBERS, False),
        (setting(5), configured(setting(5), setting(4, "a"), setting(6, "b")), True),
        (setting(5), configured(setting(5)).replace("\n", "\r\n"), True),
        (setting(5), configured(setting(5, "other")), False),
        (setting(5), NUMBERS + "setting_5 = tuned(5)\n", False),
        (CALL, configured(CALL, setting(6)), True),
        (CALL, configured(setting(6)) + "flush_cache()\n", False),
        (BLOCK, configured(setting(6)) + "lock()\nflush()\nunlock()\n", False),
        (BLOCK, "moved()\nlock()\nflush()\nunlock()\n", True),
        (REMOVAL, configured(REMOVAL, setting(4)), True),
        (REMOVAL, configured(setting(4)), False),
        (REMOVAL, configured(setting(5)), False),
        (REMOVAL, "rewritten()\n", False),
        (LAST, NUMBERS, False),
        (LAST, configured(setting(60)), False),
        (LAST, configured(LAST), True),
        (("setting_5 =", "    setting_5 ="), NUMBERS, False),
    ],
    ids=lambda value: str(value) if isinstance(value, bool) else "",
)
def test_upstream_is_judged_by_content(tmp_path, change, source, found):
    [file] = write_series(tmp_path, FILES, [Commit("Change", {"config.py": change})])
    absent = Upstream(lambda path: ("100644", "0", source.encode())).absent(
        PatchText(file.read_bytes())
    )
    assert (not absent) == found


def compare_with_previous(ground, stack):
    """Checks each release of a stack that names a `previous`. Returns each patch's status."""
    releases, found = Stack(stack).releases, {}
    for name in releases.names:
        if previous := releases.load(name).previous:
            report = ground.json("--stack", stack, "patches", "check", previous, name, "--strict")
            found[name] = {f"{r['project']}/{r['patch']}": r["status"] for r in report["patches"]}
    return found


def test_no_shipped_release_loses_a_patch_of_its_previous(ground):
    """A `previous` may have no patches, so a release is added whose `previous` has real ones."""
    for folder in ("binfo", "patches"):
        shutil.copytree(CHECKOUT / folder, ground.stack / folder, dirs_exist_ok=True)
    old, new = (ground.stack / "patches" / name for name in ("rocm-6.4-debian", "next"))
    ground.release(new.name, extends=old.name, previous=old.name)
    shutil.copytree(old, new)
    patches = sorted(str(path.relative_to(old)) for path in old.glob("*/*.patch"))
    found = compare_with_previous(ground, ground.stack)
    assert patches and found.pop(new.name) == dict.fromkeys(patches, "kept")
    assert found, "no shipped release names a previous one"

    (new / patches[0]).unlink()
    with pytest.raises(AssertionError, match=r'(?s)exit 1.*"lost"'):
        compare_with_previous(ground, ground.stack)


def test_250_patches_against_250_in_20_megabytes(ground):
    write_250_patches_twice(ground.work)
    assert sum(path.stat().st_size for path in ground.work.rglob("*.patch")) > 20e6
    rows = ground.json("patches", "check", "old", "new", code=1)["patches"]
    lost = {row["patch"] for row in rows if row["status"] == "lost"}
    assert lost == {f"{number:04}.patch" for number in range(0, 250, 10)}
