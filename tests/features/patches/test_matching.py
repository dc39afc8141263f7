"""Each kind of mess in real patch history, made by git and matched without sources."""

import itertools
from collections import Counter

import pytest

from features.patches.history import Commit, fates, write_series
from features.patches.mutation import MUTATIONS, Generator

CMAKE = """\
cmake_minimum_required(VERSION 3.20)
project(kernels CXX)
option(BUILD_TESTS "Build the tests" ON)
option(BUILD_SAMPLES "Build the samples" ON)
include(GNUInstallDirs)
include(CheckLanguage)
find_package(Threads REQUIRED)
find_package(hip REQUIRED)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(TARGETS "gfx900;gfx906;gfx1030")
list(REMOVE_DUPLICATES TARGETS)
add_subdirectory(library)
add_subdirectory(clients)
enable_testing()
include(CPack)
set(ASSEMBLER "/opt/rocm/llvm/bin/clang")
mark_as_advanced(ASSEMBLER)
configure_file(version.h.in version.h)
install(DIRECTORY include DESTINATION .)
install(FILES LICENSE DESTINATION share)
message(STATUS "Configured")
"""
SETUP = """\
import os
import subprocess
def build(config):
    arguments = ["--config", config]
    workers = os.getenv("MAX_JOBS", str(2 * os.cpu_count()))
    arguments += ["-j" + workers]
    subprocess.check_call(["cmake", "--build", "."] + arguments)
"""
BASE = {"CMakeLists.txt": CMAKE, "setup.py": SETUP}
SCRIPT = """\
#!/bin/sh
prefix=${1:-/opt/rocm}
echo "Building for ${prefix}"
unset CFLAGS LDFLAGS
export CXX=${prefix}/bin/hipcc
mkdir -p build/spatial
USE_ROCM=1 ROCM_PATH=${prefix} python setup.py install
"""


def cmake(old, new):
    return {"CMakeLists.txt": (old, new)}


WORKERS = ("Limit the workers", {"setup.py": ("2 * os", "os")})
NO_TESTS = ("Disable the tests", cmake('tests" ON', 'tests" OFF'))
ASSEMBLER = ("Find clang in the prefix", cmake("rocm/llvm/bin", "rocm_sdk_611/bin"))
GFX1035 = ("Support gfx1035", cmake("gfx1030", "gfx1030;gfx1035"))
NO_TESTS_OR_CLIENTS = (
    "Build less",
    {
        "CMakeLists.txt": CMAKE.replace('tests" ON', 'tests" OFF').replace(
            "add_subdirectory(clients)\n", ""
        )
    },
)


@pytest.fixture
def compare(tmp_path):
    """Takes each release as a series, or as series by project; gives the fates in order."""
    dates = itertools.count(1_600_000_000, 1000)

    def compare(old, new, base=BASE, new_base=None, options=()):
        for side, projects, files in (("old", old, base), ("new", new, new_base or base)):
            for name, series in (
                projects if isinstance(projects, dict) else {"p": projects}
            ).items():
                commits = [Commit(*(*patch, next(dates))[:3]) for patch in series]
                write_series(tmp_path / side / name, files, commits, options * (side == "new"))
        return list(fates(tmp_path / "old", tmp_path / "new").values())

    return compare


def statuses(found):
    return [fate.status for fate in found]


def test_kept_under_another_name_number_and_context(compare):
    shifted = "import sys\n" * 40 + SETUP.replace("arguments", "flags")
    new = [NO_TESTS, ("Use one job for each core", WORKERS[1])]
    found = compare(
        [WORKERS, NO_TESTS], new, new_base=BASE | {"setup.py": shifted}, options=["-U1"]
    )
    assert statuses(found) == ["kept", "kept"]
    assert found[0].matches[0].patch == "p/0002-Use-one-job-for-each-core.patch"


def test_kept_after_a_move_into_a_monorepo(compare):
    new = [("Fewer jobs", {"projects/p/setup.py": WORKERS[1]["setup.py"]})]
    assert statuses(compare([WORKERS], new, new_base={"projects/p/setup.py": SETUP})) == ["kept"]


def test_a_vanished_one_line_patch_is_lost_beside_others_to_its_file(compare):
    other = ("Be verbose", {"setup.py": ('"--config", config', '"--config", config, "-v"')})
    [fate] = compare([WORKERS], [other])
    assert fate.status == "lost"
    assert [line[0] for line in fate.missing[0].lines] == ["-", "+"]


@pytest.mark.parametrize(
    "impostor",
    [
        NO_TESTS[1],
        {"setup.py": ("import os\n", "import os\nimport shutil\n")},
        {"setup.py": ('"MAX_JOBS"', '"TRITON_JOBS"')},
    ],
    ids=["other-file", "same-file", "same-line"],
)
def test_the_same_subject_on_different_content_is_lost(compare, impostor):
    assert statuses(compare([WORKERS], [(WORKERS[0], impostor)])) == ["lost"]


def test_changing_a_line_is_not_removing_it(compare):
    old = ("No clients", cmake("add_subdirectory(clients)\n", ""))
    new = ("Build faster", cmake("(clients)", "(clients EXCLUDE_FROM_ALL)"))
    assert statuses(compare([old], [new])) == ["lost"]


def test_a_gpu_list_may_grow(compare):
    [fate] = compare(
        [GFX1035], [("More APUs", cmake("gfx1030", "gfx1010;gfx1030;gfx1035;gfx1103"))]
    )
    assert (fate.status, fate.missing) == ("reworked", [])


def test_a_gpu_list_with_another_name_is_a_loss(compare):
    assert statuses(compare([GFX1035], [(GFX1035[0], cmake("gfx1030", "gfx1030;gfx1036"))])) == [
        "lost"
    ]


def test_a_gpu_list_that_shrinks_survives_in_part(compare):
    [fate] = compare([("Add GPUs", cmake("gfx1030", "gfx1030;gfx1035;gfx1036"))], [GFX1035])
    assert fate.status == "reworked"
    assert "gfx1036" in fate.missing[0].lines[-1]


GFX1036 = ("Support gfx1036", cmake("gfx1035", "gfx1035;gfx1036"))


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ("gfx1035;gfx1036", ["merged", "merged"]),
        ("gfx1035;gfx1036;gfx1103", ["merged", "merged"]),
        ("gfx1036", ["lost", "reworked"]),
        ("gfx1035", ["kept", "lost"]),
    ],
)
def test_two_patches_to_one_line_are_told_apart(compare, targets, expected):
    new = [("APUs", cmake("gfx1030", f"gfx1030;{targets}"))]
    assert statuses(compare([GFX1035, GFX1036], new)) == expected


@pytest.mark.parametrize("path", ["/opt/rocm_sdk_612/bin", "${CMAKE_INSTALL_PREFIX}/bin"])
def test_a_path_fix_done_another_way_is_reworked(compare, path):
    [fate] = compare([ASSEMBLER], [("Drop a fixed location", cmake("/opt/rocm/llvm/bin", path))])
    assert fate.status == "reworked"
    assert 0.5 <= fate.score < 1


def test_a_squash_merges_and_a_split_does_too(compare):
    both = ("Prepare the build", WORKERS[1] | NO_TESTS[1])
    found = compare(
        {"p": [WORKERS, NO_TESTS], "q": [both]}, {"p": [both], "q": [WORKERS, NO_TESTS]}
    )
    assert statuses(found) == ["merged"] * 3
    assert [len(fate.matches) for fate in found] == [1, 1, 2]


def test_a_patch_that_survives_in_part_lists_the_missing_hunk(compare):
    [fate] = compare([NO_TESTS_OR_CLIENTS], [NO_TESTS])
    assert fate.status == "reworked"
    assert [gap.lines for gap in fate.missing] == [["-add_subdirectory(clients)"]]


def test_moved_to_another_project(compare):
    new = {"monorepo": [("Fewer jobs", {"p/setup.py": WORKERS[1]["setup.py"]})]}
    [fate] = compare([WORKERS], new, new_base={"p/setup.py": SETUP})
    assert (fate.status, fate.matches[0].patch) == ("moved", "monorepo/0001-Fewer-jobs.patch")


def test_a_sister_project_with_the_same_patch_does_not_hide_a_loss(compare):
    found = compare({"p": [GFX1035], "q": [GFX1035]}, {"q": [GFX1035]})
    assert statuses(found) == ["lost", "kept"]


def test_the_same_line_in_another_file_is_another_fix(compare):
    base = {"a.h": "#pragma once\nstruct A;\n", "b.h": "#pragma once\nstruct B;\n"}
    old, new = (
        [("Add a missing include", {name: ("once\n", "once\n#include <cstdint>\n")})]
        for name in base
    )
    assert statuses(compare(old, new, base)) == ["lost"]


def test_equal_patches_to_two_places_are_told_apart(compare):
    first, second = (
        ("Add a guard", cmake(line, line + "cmake_policy(PUSH)\n"))
        for line in ("project(kernels CXX)\n", "include(CPack)\n")
    )
    assert statuses(compare([first, second], [second])) == ["lost", "kept"]


def test_a_build_script_is_followed_through_a_rename_and_a_rewrite(compare):
    rewritten = SCRIPT.replace("install", "bdist_wheel").replace("Building for", "Building against")
    new = [("Scripts", {"build.sh": rewritten, "install.sh": "pip install dist/*.whl\n"})]
    [fate] = compare([("Add a build helper", {"build_p_rocm.sh": SCRIPT})], new)
    assert fate.status in ("reworked", "merged")
    assert "now in build.sh" in fate.matches[0].evidence


def test_the_script_of_a_new_project_does_not_hide_a_loss(compare):
    old = {"audio": [("Add a build script", {"build.sh": SCRIPT})]}
    new = {
        "vision": [("Add a build script", {"build.sh": SCRIPT.replace("USE_ROCM", "FORCE_HIP")})]
    }
    assert statuses(compare(old, new)) == ["lost"]


def test_a_fix_written_anew_is_recognised_by_its_subject_and_words(compare):
    old = 'if(EXISTS "${SOURCE_DIR}/tuning/${ARCH}.db.xz")\nenable_testing()\nendif()\n'
    new = "# Some GPUs have no db.xz.\nif(EXISTS ${TUNING_SOURCE_DIR}/${name})\nendif()\nproject("
    [fate] = compare(
        [("Skip a missing tuning database", cmake("enable_testing()\n", old))],
        [("Do not install a missing tuning database", cmake("project(", new))],
    )
    assert fate.status == "reworked"
    assert "similar subject" in fate.matches[0].evidence


def test_an_amended_commit_is_recognised_by_its_date(compare):
    lookup = 'find_program(ASSEMBLER clang HINTS "${SDK}/bin" /opt/rocm/llvm/bin)\nenable_testing()'
    new = [WORKERS, NO_TESTS, ("Look it up", cmake("enable_testing()", lookup), 5000)]
    found = compare([WORKERS, NO_TESTS, (*ASSEMBLER, 5000)], new)
    assert found[2].status == "reworked"
    assert "same author date" in found[2].matches[0].evidence


def test_line_ends_do_not_matter_but_a_patch_that_converts_them_does(compare):
    dos = {name: text.replace("\n", "\r\n") for name, text in BASE.items()}
    old = [WORKERS, ("Use Unix line ends", {"CMakeLists.txt": CMAKE})]
    assert statuses(compare(old, [WORKERS], dos, BASE)) == ["kept", "lost"]


def test_binary_files_renames_and_deletions(compare):
    kept = [
        ("Add a database", {"a.db": b"\0one"}),
        ("Rename", {"setup.py": None, "build.py": SETUP}),
        ("Delete", {"CMakeLists.txt": None}),
    ]
    new = [*kept, ("Something else", {"c.db": b"\0three"})]
    found = compare([*kept, ("Add another", {"b.db": b"\0two"})], new)
    assert statuses(found) == ["kept", "kept", "kept", "lost"]


def test_patches_that_add_patch_files(compare, tmp_path):
    def inner(patch, padding):
        base = {name: "\n" * padding + text for name, text in BASE.items()}
        [file] = write_series(tmp_path / f"inner{padding}", base, [Commit(*patch, padding)])
        return file.read_text()

    old = [
        ("Patch it", {"deps/a.patch": inner(GFX1035, 1)}),
        ("More", {"b.patch": inner(WORKERS, 2)}),
    ]
    new = [
        ("Fix it", {"deps/a.patch": inner(GFX1035, 9)}),
        ("More", {"b.patch": inner(NO_TESTS, 8)}),
    ]
    found = compare(old, new)
    assert statuses(found) == ["reworked", "lost"]
    assert found[0].missing == []


def table(start, stop, factor=7):
    return "".join(f"- [{n}, {n * factor}, tile_{n % 97}_{factor}]\n" for n in range(start, stop))


def test_long_patches(compare):
    old = [("Tune", {"a.yaml": table(0, 30_000)}), ("Tune more", {"b.yaml": table(0, 9000, 3)})]
    new = [("Retune", {"a.yaml": table(8000, 40_000)} | WORKERS[1])]
    found = compare([*old, WORKERS], new)
    assert statuses(found) == ["merged", "lost", "merged"]
    assert found[0].missing
    assert not found[2].missing


def test_mutated_series(tmp_path):
    """Every deletion is lost, although a decoy took its place, and at most 5% of the rest are."""
    lost, total = Counter(), Counter()
    for seed in range(5):
        folder = tmp_path / str(seed)
        truth = Generator(seed).releases(folder)
        for label, fate in fates(folder / "old", folder / "new").items():
            total[truth[label]] += 1
            lost[truth[label]] += fate.status == "lost"
    print({how: f"{lost[how]}/{total[how]}" for how in MUTATIONS})
    assert min(total[how] for how in MUTATIONS) >= 10
    assert lost.pop("delete") == total.pop("delete")
    assert lost.total() <= 0.05 * total.total()
