"""The check that runs after every build."""

import pytest

from core.binaries.containers import (
    bundle_for,
    code_object,
    library,
    library_for,
    wheel,
    write_files,
)
from stackbuild.core.binaries.coverage import check_stage, covers, without_chosen
from stackbuild.errors import WorkError

BOTH = ["gfx1030", "gfx1100"]


def failure(root, gpus, required=(), gated=True):
    with pytest.raises(WorkError) as error:
        check_stage(root, gpus, required, gated)
    assert error.value.code == "gpu-code-missing"
    return error.value.cause


@pytest.mark.parametrize(
    ("target", "gpu", "expected"),
    [
        ("gfx1030", "gfx1030", True),
        ("gfx1030", "gfx1031", False),
        ("gfx90a:xnack+", "gfx90a", True),
        ("gfx90a", "gfx90a:xnack-", True),
        ("gfx90a:sramecc+", "gfx90a:xnack-", True),
        ("gfx90a:sramecc+:xnack+", "gfx90a:xnack-", False),
        ("gfx11-generic", "gfx1151", True),
        ("gfx11-generic", "gfx1200", False),
        ("gfx1100", "gfx11-generic", False),
        ("gfx10-3-generic", "gfx1035", True),
        ("gfx10-1-generic", "gfx1030", False),
        ("gfx9-generic:xnack-", "gfx906", True),
        ("gfx9-generic", "gfx908", False),
        ("gfx9-generic", "gfx90a", False),
        ("gfx9-4-generic", "gfx950", True),
        ("gfx12-generic", "gfx1250", False),
    ],
)
def test_covers(target, gpu, expected):
    assert covers(target, gpu) is expected


def test_a_complete_stage(tmp_path):
    files = {"lib/a.so": library_for("gfx1030", "gfx11-generic"), "lib/host.so": library_for()}
    audit = check_stage(write_files(tmp_path, files), BOTH, ["lib/a.so"], True)
    assert (audit.files, audit.warnings) == ({"lib/a.so": ["gfx1030", "gfx11-generic"]}, [])


def test_only_a_gated_package_must_serve_every_gpu(tmp_path):
    write_files(tmp_path, {"lib/a.so": library_for("gfx1100")})
    assert "no code for gfx1030 (only for gfx1100)" in failure(tmp_path, BOTH)
    assert check_stage(tmp_path, BOTH, [], False).warnings == []


def test_a_gated_package_may_hold_no_code_at_all(tmp_path):
    write_files(tmp_path, {"include/a.h": b"", "lib/host.so": library_for()})
    assert check_stage(tmp_path, BOTH, [], True).files == {}


def test_one_library_that_lacks_a_gpu_warns_unless_it_is_required(tmp_path):
    write_files(tmp_path, {"lib/a.so": library_for(*BOTH), "lib/b.so": library_for("gfx1100")})
    warning = "lib/b.so holds no code for gfx1030 (only for gfx1100)"
    assert check_stage(tmp_path, BOTH, [], True).warnings == [warning]
    assert failure(tmp_path, BOTH, ["lib/*.so"]) == warning


def test_required_files_must_exist_and_hold_code(tmp_path):
    write_files(tmp_path, {"lib/host.so": library_for(), "a.txt": b"gfx1030"})
    assert failure(tmp_path, BOTH, ["lib/a.so"], gated=False) == "no file matches lib/a.so"
    assert "lib/host.so holds no code" in failure(tmp_path, BOTH, ["lib/host.so"])
    assert "*.txt holds no code" in failure(tmp_path, BOTH, ["*.txt"])


def test_a_pattern_may_name_a_link_but_not_one_that_leaves_the_stage(tmp_path):
    write_files(tmp_path, {"stage/a.so.1": library_for(*BOTH), "b.so": library_for(*BOTH)})
    (tmp_path / "stage/a.so").symlink_to("a.so.1")
    (tmp_path / "stage/b.so").symlink_to("../b.so")
    assert list(check_stage(tmp_path / "stage", BOTH, ["a.so"], True).files) == ["a.so.1"]
    assert failure(tmp_path / "stage", BOTH, ["b.so"]) == "no file matches b.so"


@pytest.mark.parametrize("pattern", ["library/*{gpu}*", "library/*.co", "library/*"])
def test_files_of_kernels_serve_one_gpu_each(tmp_path, pattern):
    files = {
        "library/lazy_gfx1030.dat": b"\x81",
        "library/k_gfx1030.co": code_object("gfx1030"),
        "library/k_gfx11-generic.co": bundle_for("gfx11-generic"),
    }
    assert check_stage(write_files(tmp_path, files), BOTH, [pattern], True).warnings == []
    assert "gfx90a" in failure(tmp_path, [*BOTH, "gfx90a"], [pattern], gated=False)


def test_an_index_alone_is_not_code(tmp_path):
    files = {
        "lib/a.so": library_for(*BOTH),
        "library/lazy_gfx1030.dat": b"\x81",
        "library/lazy_gfx1100.dat": b"\x81",
        "library/k_gfx1100.co": code_object("gfx1100"),
    }
    (warning,) = check_stage(write_files(tmp_path, files), BOTH, [], True).warnings
    assert warning.startswith("library/lazy_gfx1030.dat is an index")
    cause = failure(tmp_path, BOTH, ["library/*{gpu}*"])
    assert cause == "library/*gfx1030* holds no code for gfx1030"


def test_wheels_count(tmp_path):
    write_files(tmp_path, {"a.whl": wheel({"a/_C.so": library_for("gfx1100")})})
    assert "gfx1030" in failure(tmp_path, BOTH)


def test_damage_warns_unless_the_file_is_required(tmp_path):
    write_files(tmp_path, {"a.so": library(bundle_for(*BOTH)[:-1])})
    (warning,) = check_stage(tmp_path, BOTH, [], True).warnings
    assert warning.startswith("a.so: truncated")
    assert failure(tmp_path, BOTH, ["a.so"]) == warning


def test_a_long_list_of_problems_is_cut(tmp_path):
    write_files(tmp_path, {f"{n}.so": library_for() for n in range(25)})
    assert failure(tmp_path, BOTH, ["*.so"]).endswith("; and 15 more")


def test_without_chosen():
    files = {"stand-in": ["gfx90a"], "generic": ["gfx11-generic"], "both": BOTH, "host": []}
    assert without_chosen(files, ["gfx1030", "gfx1151"]) == ["stand-in"]
