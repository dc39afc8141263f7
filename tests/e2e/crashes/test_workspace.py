"""A workspace that was copied, partly deleted or damaged."""

import os
import shutil
import subprocess

import pytest

from e2e.crashes.scenario import copy
from stackbuild.core.system import files
from support.playground import write

CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(a NONE)\ninstall(FILES file.txt DESTINATION share/a)\n"


def times(root):
    return {path: status.st_ctime_ns for path, status in files.walk(root)}


def test_a_copy_neither_uses_nor_touches_the_original(ground):
    ground.package("a", tests=[{"name": "passes", "run": ["true"]}])
    ground.babs("-b")
    write(ground.source("a"), {"file.txt": "second"})
    ground.babs("-b")
    overlay = next(ground.work.glob(".sdk-generations/python*"))
    script = f"#!{overlay}/bin/python\nimport sys; print(sys.prefix)\n"
    files.write(overlay / "bin/from-pip", script, executable=True)
    original, ground.work = ground.work, ground.root / "the copy"
    subprocess.run(["cp", "-R", original, ground.work], check=True)
    before = times(original)

    assert ground.error("test", code=1)["code"] == "damaged"
    ground.babs("rollback")
    assert ground.in_sdk('cat "$ROCM_PATH/share/a/file.txt"') == "a"
    assert ground.built() == set()
    seen = ground.in_sdk("from-pip; python -c 'import sys; print(sys.path)'; env")
    assert seen.startswith(str(ground.work)) and f"{original}/" not in seen
    write(ground.source("a"), {"file.txt": "third"})
    assert ground.built() == {"a"}
    ground.babs("gc")
    assert times(original) == before


def test_a_prefix_outside_follows_a_move_but_not_a_copy(ground):
    ground.package("a")
    prefix = ground.root / "opt/sdk"
    ground.babs("-b", "--prefix", prefix)
    ground.work = ground.work.rename(ground.root / "moved")
    assert ground.statuses() == {"a": "up-to-date"}
    copy(ground.work, ground.root / "copy")
    ground.work = ground.root / "copy"
    write(ground.source("a"), {"file.txt": "copy"})
    for command in ("-b", "gc"):
        assert ground.error(command)["code"] == "prefix"
    ground.babs("-b", "--prefix", "sdk")
    assert ground.error("-b")["code"] == "prefix"
    assert (prefix / "share/a/file.txt").read_text() == "a\n"
    ground.babs("-b", "--prefix", prefix)
    assert ground.statuses() == {"a": "up-to-date"}
    copy(ground.work, ground.root / "third")
    ground.work = ground.root / "third"
    ground.babs("-c", "--gpus", "gfx1030", "--prefix", "own")
    assert ground.statuses() == {"a": "restored"}


def test_deleted_parts_of_builddir_come_back(ground):
    ground.package("base")
    build = {"system": "cmake", "mirror": True}
    ground.package("a", {"CMakeLists.txt": CMAKE, "file.txt": ""}, build=build, depends=["base"])
    ground.babs("-b")
    for parts in ("a/build/build.ninja .shared a/sysroot/share", "a/source a/build/CMakeFiles"):
        for part in parts.split():
            (ground.work / "builddir" / part).rename(ground.root / "deleted")
            files.remove(ground.root / "deleted")
        write(ground.source("a"), {"file.txt": parts})
        assert (ground.built(), ground.installed("a")) == ({"a"}, parts)
        assert (ground.work / "builddir/a/sysroot/share/base/file.txt").read_text() == "base\n"


@pytest.mark.parametrize("how", ["truncated", "emptied by a power failure", "deleted"])
def test_a_damaged_store_file_is_built_again(ground, how):
    ground.package("a")
    ground.babs("-b")
    blob = next(ground.work.glob(".babs/store/files/*/*"))
    was = blob.stat()
    blob.chmod(0o644)
    os.truncate(blob, 1 if how == "truncated" else 0)
    blob.chmod(was.st_mode)
    if how == "deleted":
        blob.unlink()
    elif how != "truncated":
        os.utime(blob, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert (ground.built(), ground.installed("a")) == ({"a"}, "a\n")


def test_damaged_records_are_made_again(ground):
    ground.package("a")
    ground.babs("-b")
    for path in ground.work.rglob("*.json"):
        if path.name != "babs-state.json":
            os.truncate(path, 9)
    assert ground.json("gc")["deleted"] == [] and ground.installed("a") == "a\n"
    assert "workspace.json is damaged" in ground.babs("-b").stderr
    assert ground.statuses() == {"a": "up-to-date"}
    shutil.rmtree(next(ground.work.glob(".sdk-generations/python*")))
    ground.babs("-b")
    assert ground.in_sdk("python -c 'print(1)'") == "1"
    write(ground.source("a"), {".git/babs-state.json": "{", "file.txt": "mine"})
    assert ground.json("-b", code=1)["packages"]["a"]["code"] == "foreign-source"
    assert "refs/babs/saved" in ground.babs("-ca", "a").stdout


def test_gc_spares_a_generation_of_which_only_a_file_is_open(ground):
    ground.package("a")
    ground.babs("-b")
    with (ground.sdk / "share/a/file.txt").open():
        write(ground.source("a"), {"file.txt": "second"})
        ground.babs("-b")
        assert ground.json("gc")["in_use"] == [1]


def test_output_to_a_full_disk_is_an_error_and_no_traceback(ground):
    ground.package("a")
    with open("/dev/full", "w") as full:
        for words in (["-b"], ["--json", "plan"]):
            assert "No space left" in ground.babs(*words, stdout=full, code=1).stderr
