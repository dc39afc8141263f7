"""Compilers, programs, headers and Python."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from features.doctor.running import doctor, mounted, needs_clang, run, script
from stackbuild.core.stack.stack import Stack, shipped
from stackbuild.core.system.toolchain import Compilers, Interpreter
from stackbuild.features.doctor import compiler, distribution, python
from stackbuild.features.doctor.host import Host
from support.playground import write

GCC = subprocess.check_output(["/usr/bin/c++", "-dumpversion"], text=True).strip().split(".")[0]
CLANG = {"BABS_CC": "clang-19", "BABS_CXX": "clang++-19"}
WHICH = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(a C CXX)\n"
    'file(WRITE ${CMAKE_BINARY_DIR}/id "${CMAKE_C_COMPILER_ID} ${CMAKE_CXX_COMPILER_ID}")\n'
    "install(FILES ${CMAKE_BINARY_DIR}/id DESTINATION share/a)\n"
}


def host(family="debian", interpreter=None):
    table = Stack(shipped()).host_requirements
    return Host(Compilers("", "", {}), interpreter, distribution.Distribution("", family), table)


def test_a_sound_host_passes_and_nothing_is_written(ground):
    ground.package("a", host=["gcc>=4", "make", "python-headers", "python-venv"], gpus={})
    found = doctor(ground)
    for name in ("git", "compiler", "python-headers", "python-venv", "host:gcc>=4", "host:make"):
        assert found.status(name) == "ok", found[name]
    assert (found.status("gpus"), found.install) == ("warning", "")
    assert "0 failed" in ground.babs("doctor").stdout
    assert not list(ground.work.iterdir())


def test_targets_choose_what_is_covered(ground):
    ground.package("low", host=["no-low"])
    ground.package("top", host=["no-top"], depends=["low"])
    ground.package("other", host=["no-other"])
    assert doctor(ground, "top").install.endswith(" no-low no-top")
    assert ground.babs("doctor", code=1).stdout.endswith(" no-low no-other no-top\n")


def test_it_works_while_the_workspace_is_busy(ground):
    ground.package(
        "a",
        run=[f'cd "{ground.work}"; {sys.executable} -m stackbuild doctor --stack "{ground.stack}"'],
    )
    ground.babs("-b")
    assert "0 failed" in ground.log("a")


def test_versions_of_programs_and_headers(ground):
    table = """
libc: {header: features.h, version: __GLIBC__.__GLIBC_MINOR__}
stdio: {header: stdio.h}
module: {pkg_config: no-such-module, packages: {debian: m, fedora: m, arch: m, opensuse: m}}
"""
    write(ground.stack, {"binfo/host.yaml": table})
    expected = {
        "libc>=2.5": "ok",
        "libc<2.5": "failed",
        "stdio>=1": "warning",
        "bash>=3. <99": "ok",
        "bash<2": "failed",
        "module": "failed",
        f"gcc>={GCC}": "ok",
        f"gcc<{GCC}": "failed",
    }
    ground.package("a", host=list(expected))
    found = doctor(ground)
    assert {text: found.status(f"host:{text}") for text in expected} == expected
    assert f"glibc {found['host:libc>=2.5']['detail']}" == os.confstr("CS_GNU_LIBC_VERSION")


@pytest.mark.parametrize(
    "entry", ["{program: a, version: A}", "{python_module: 'os; 1'}", "{program: a, header: a.h}"]
)
def test_a_wrong_entry_is_refused(ground, entry):
    write(ground.stack, {"binfo/host.yaml": f"a: {entry}"})
    assert ground.error("doctor")["place"].endswith("host.yaml:1")


def test_a_program_that_only_the_shell_finds(ground):
    ground.package("a", host=["mytool"])
    tool = script(ground.root / "bin/mytool", "true")
    found = doctor(ground, env={"PATH": f"{ground.root}/bin:{os.environ['PATH']}"})
    assert found.status("host:mytool") == "failed" and tool in found["host:mytool"]["hint"]


def test_what_a_used_folder_lacks(ground):
    ground.package("a", use_needs={"bin/x": "x-tools", "bin/y": "y-tools"}, host=["no-such-tool"])
    write(folder := ground.root / "host", {"bin/x": ""})
    found = doctor(ground, "--use", f"a={folder}")
    assert found["use:a"]["detail"] == f"no {folder}/bin/y (for a)"
    assert "host:no-such-tool" not in found


def test_git_and_find_are_missing_or_old(ground):
    ground.package("a")
    env = {"PATH": str(ground.root / "bin")}
    found = doctor(ground, env=env)
    assert {found.status(name) for name in ("git", "find", "bash")} == {"failed"}
    assert found.install.endswith(" bash findutils git")
    assert ground.error("-b", env=env, code=1)["code"] == "host"
    script(ground.root / "bin/git", "echo git version 2.25.1")
    assert "2.32" in doctor(ground, env=env)["git"]["hint"]


def test_no_compiler_stops_only_those_that_ask_for_one(ground):
    ground.package("plain")
    ground.package("compiled", host=["gcc>=4", "zlib"])
    hidden = mounted(["--bind", os.devnull, os.path.realpath("/usr/bin/c++")])
    found = doctor(ground, within=hidden)
    assert found.status("compiler") == "failed" and found["compiler"]["packages"]
    assert "no C++ compiler (for compiled)" in run(ground, "-b", within=hidden).stderr
    assert run(ground, "-b", "plain", within=hidden).returncode == 0


@pytest.mark.parametrize(
    ("setting", "line", "said"),
    [
        ("CXX", 'exec /usr/bin/cc "$@"', "undefined reference"),
        ("CC", 'exec /usr/bin/c++ "$@"', "cannot build a C program"),
        ("CC", 'exec /usr/bin/cc -nostdinc "$@"', "stdio.h"),
        ("CC", "true", "made no program"),
    ],
)
def test_a_compiler_that_cannot_compile_or_link(ground, setting, line, said):
    ground.package("a", host=["gcc"])
    env = {f"BABS_{setting}": script(ground.root / "compiler", line)}
    error = ground.error("-b", env=env, code=1)
    assert error["code"] == "host" and said in error["cause"]
    assert not (ground.work / "builddir").exists()


def test_a_run_with_nothing_to_do_probes_nothing(ground):
    ground.package("a", host=["gcc"])
    calls = ground.root / "calls"
    env = {"BABS_CC": script(ground.root / "cc", f'echo "$@" >> {calls}; exec /usr/bin/cc "$@"')}
    ground.babs("-b", env=env)
    assert "probe.c" in calls.read_text()
    calls.unlink()
    assert ground.babs("-b", env=env | {"CONDA_PREFIX": "/conda"}).stderr == ""
    assert calls.read_text() == "--version\n"


@needs_clang
def test_the_settings_pick_the_compiler_and_a_mixed_pair_is_named(ground):
    ground.package("a", WHICH, build={"system": "cmake"})
    ground.package(
        "b",
        run=['mkdir -p "$DESTDIR$PREFIX/share/b"; $CXX --version > "$DESTDIR$PREFIX/share/b/id"'],
    )
    assert "cxx is" not in ground.babs("-b", env=CLANG).stderr
    assert ground.installed("a", "id") == "Clang Clang" and "clang" in ground.installed("b", "id")
    said = ground.babs("-b", "b", env={"BABS_CC": "clang-19"}).stderr
    assert "warning: cc is clang 19" in said and f"cxx is GCC {GCC}" in said


@needs_clang
def test_with_clang_a_range_of_gcc_applies_to_the_library(ground):
    ground.package("a", host=["gcc>=8.3", "gcc<8"])
    found = doctor(ground, env=CLANG)
    assert (found.status("host:gcc>=8.3"), found.status("host:gcc<8")) == ("ok", "warning")
    assert "uses the C++ library of GCC" in ground.babs("-b", env=CLANG).stderr


def gcc_without_cxx(usr):
    """Add a GCC 99 as its C front end alone would install it."""
    start = Path(
        subprocess.check_output(["/usr/bin/cc", "-print-file-name=crtbegin.o"], text=True).strip()
    )
    (folder := usr / "lib/gcc" / start.parts[-3] / "99").mkdir(parents=True)
    shutil.copy(start, folder)
    return folder


@needs_clang
def test_a_clang_whose_newest_gcc_has_no_headers(ground):
    ground.package("a")
    folder = gcc_without_cxx(usr := ground.root / "usr")
    clang = script(ground.root / "clang++", f'exec clang++-19 --gcc-toolchain={usr} "$@"')
    check = doctor(ground, env={"BABS_CXX": clang})["compiler"]
    assert check["status"] == "failed" and str(folder) in check["hint"] and check["packages"]


def test_the_newest_gcc_matters_to_a_clang_that_is_not_built_yet(tmp_path):
    assert not list(compiler.newest_gcc(host(), needed=True, root=tmp_path))
    folder = gcc_without_cxx(tmp_path / "usr")
    write(tmp_path, {folder.with_name("100") / "README": "", "usr/include/c++/9/cmath": ""})
    shutil.copytree(folder, folder.with_name("9"))
    (check,) = compiler.newest_gcc(host(), needed=True, root=tmp_path)
    assert (check.status, check.packages) == ("failed", ("libstdc++-99-dev",))
    write(tmp_path, {"usr/include/c++/99/cmath": ""})
    assert next(compiler.newest_gcc(host(), needed=True, root=tmp_path)).status == "ok"


def test_headers_and_pip_are_those_of_the_sdks_python(ground):
    """A real interpreter, copied with its library but without headers and ensurepip."""
    library = Path(sysconfig.get_path("stdlib"))
    (lean := ground.root / "lean" / library.parent.name / library.name).mkdir(parents=True)
    for item in library.iterdir():
        if item.name != "ensurepip":
            (lean / item.name).symlink_to(item)
    (ground.root / "lean/bin").mkdir()
    env = {"BABS_PYTHON": shutil.copy(os.path.realpath(sys.executable), ground.root / "lean/bin")}
    if subprocess.run([env["BABS_PYTHON"], "-c", ""]).returncode:
        pytest.skip("this Python cannot be moved")
    ground.package("plain")
    ground.package("wheel", host=["python-headers"], build={"system": "python"})
    for target, status in (("plain", "warning"), ("wheel", "failed")):
        found = doctor(ground, target, env=env)
        assert (found.status("python-headers"), found.status("python-venv")) == (status, status)
        assert found.install == ""
    assert "python-headers" in ground.error("-b", env=env, code=1)["cause"]


@pytest.mark.parametrize(
    ("family", "package"),
    [("debian", "python3.99-dev"), ("fedora", "python3.99-devel"), ("opensuse", "python399-devel")],
)
def test_a_second_python_of_the_distribution_has_its_own_packages(family, package):
    second = Interpreter("/usr/bin/python3.99", "3.99", "")
    assert python.remedy(host(family, second), "python-headers")[1] == (package,)
