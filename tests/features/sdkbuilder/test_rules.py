"""The rules of the format, seen in one checkout that uses them all."""

import json
import re
import subprocess

from features.sdkbuilder.checkouts import PHASES
from support.playground import git


def test_every_recipe_builds_and_the_checkout_stays_clean(full):
    packages = json.loads(full.first.stdout)["packages"]
    assert {name: row["status"] for name, row in packages.items()} == dict.fromkeys(
        full.core, "built"
    )
    assert list(packages) == full.core
    env = {"LD_LIBRARY_PATH": str(full.prefix / "lib64")}
    assert subprocess.check_output([full.prefix / "bin/ask"], env=env) == b"42\n"
    for phase in PHASES:
        assert (full.work / f"builddir/008_headers/.result_{phase}").read_text() == "0\n"
    assert git(full.work, "status", "--porcelain") == ""
    assert "'GFX900' does not start with gfx" in full.first.stderr
    assert "'gfx906' is ignored" in full.first.stderr


def test_cmake_arguments_are_split_but_not_evaluated(full):
    assert full.installed("gpu", "values.txt").splitlines()[:4] == [
        "TARGETS=[gfx1100;gfx1030]",
        'QUOTED=["-O3"]',
        "CMAKE_BUILD_TYPE=[Debug]",
        "CMAKE_INSTALL_LIBDIR=[lib64]",
    ]
    assert full.installed("reader", "gpus.txt") == "gfx1100"


def test_only_build_entries_escape_evaluation(full):
    assert full.installed("intree", "shell.txt") == "A b expAnded\n"
    assert full.installed("intree", "args.txt") == "[gfx1100;gfx1030][&&]['$LATE'][a.in][b.in]"


def test_exports_carry_over_apart_from_the_restored_ones(full):
    assert "ENV{TOP}=[from-a-later-recipe]" in full.installed("gpu", "values.txt")
    assert full.installed("first", "values.txt") == "ENV{CARRIED}=[yes]\n"
    assert full.installed("second", "values.txt") == "ENV{CARRIED}=[]\n"
    assert "make VERBOSE=1 -j3\n" in full.log("003_gpu")
    assert "make VERBOSE=1 -j7\n" in full.log("004_first")
    env = (full.work / "builddir/010_values/env.txt").read_text()
    prefix = full.prefix
    for start in (
        f"CFLAGS=-I{prefix}/include ",
        f"PATH={prefix}/bin:{prefix}/hcc/bin:",
        f"FROM_POST={prefix}/bin/clang\n",
        f"ROCM_PATH={prefix}\n",
        f"DEVICE_LIB_PATH={prefix}/amdgcn/bitcode\n",
        "HIP_PLATFORM=amd\n",
        "HIPCC_VERBOSE=7\n",
    ):
        assert f"\n{start}" in f"\n{env}"
    assert "SEPARATED_GPU" not in env


def test_the_variables_that_recipes_read(full):
    text = (full.work / "builddir/010_values/read.txt").read_text().strip()
    read = dict(item.split("=", 1) for item in re.split(r" (?=\w+=)", text))
    assert all(read.values())
    expected = {
        "SDK_SRC_PYTHON_WHEEL_BACKUP_DIR": f"{full.work}/packages/whl",
        "INSTALL_DIR_PREFIX_SDK_AI_MODELS": f"{full.root}/models",
        "COMMA_SEPARATED_GPU_TARGET_LIST_DEFAULT": "gfx1100,gfx1030",
        "LF_SEPARATED_GPU_TARGET_LIST_DEFAULT": "gfx1100 gfx1030",
        "BINFO_GPU_TARGET_COUNT_DEFAULT": "2",
        "SDK_C_COMPILER_DEFAULT": f"{full.prefix}/bin/hipcc",
        "SDK_CXX_COMPILER_HIP_CLANG": f"{full.prefix}/bin/clang++",
        "BUILD_CPU_COUNT_DEFAULT": "7",
        "BUILD_CPU_COUNT_MODERATE": "6",
        "BUILD_CPU_COUNT_SAFE": "3",
        "ROCM_VERSION_STR": "6.1.2",
        "ROCM_VERSION_NMBR": "60102",
        "ROCM_LIBPATCH_VERSION": "60102",
    }
    assert {name: read[name] for name in expected} == expected
    assert git(full.work, "rev-parse", "HEAD").startswith(read["ROCM_SDK_BUILDER_SRC_REV"])


def test_clones_are_shared_patched_and_usable_by_the_other_tool(full):
    assert full.installed("third") == "patched\n"
    assert (full.prefix / "share/intree/file.txt").read_bytes() == b"crlf\r\npatched\r\n"
    assert full.installed("intree", "inner.txt") == "inner\n"
    mono = full.source("mono")
    assert git(mono, "log", "--format=%s", "rocm-6.1.2..") == "Patch 1 of twin"
    assert git(mono, "remote", "get-url", "upstream") == str(full.upstream("mono"))
    assert git(mono, "status", "--porcelain") == ""


def test_a_second_run_only_repeats_the_phases_that_ask_for_it(full):
    full.trace()
    before = {path: path.lstat().st_mtime_ns for path in full.prefix.rglob("*")}
    log = full.log("003_gpu")
    assert set(full.statuses("-j", "5").values()) == {"up-to-date"}
    assert full.trace() == ["config", "post-config"]
    assert {path: path.lstat().st_mtime_ns for path in full.prefix.rglob("*")} == before
    assert full.babs("log", "gpu").stdout == log
    states = full.json("status")["packages"]
    assert states["007_intree"] == {"sdk": "up to date", "source": "clean", "edits": []}


def test_only_recipes_that_read_the_gpus_depend_on_them(full):
    actions = full.actions("--gpus", "gfx942")
    assert [name for name, action in actions.items() if action == "build"] == [
        "003_gpu",
        "007_intree",
        "009_reader",
        "010_values",
    ]


def test_the_last_two_always_switches_stay_set(full):
    assert full.built("binfo/extra/more.blist") == {"forced", "after"}
    assert full.built("binfo/extra/more.blist") == {"forced", "after"}
    assert "==> config" not in full.log("after")
    assert full.built("after") == set()


def test_audit_reads_the_prefix(full):
    assert full.json("audit")["files"] == {}
    assert full.error("audit", "--prefix", full.root / "nowhere")["code"] == "no-sdk"
