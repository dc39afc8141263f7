"""The printed command is run as a person would paste it: elsewhere, and without BABS_* set."""

import re
import subprocess

import pytest

from support.playground import Playground, write

PROJECT = "cmake_minimum_required(VERSION 3.24)\nproject(p NONE)\n"
# It would not be reached if DESTDIR were set during the build, or the stage were empty after it.
INSTALLS = f"""{PROJECT}add_custom_target(t ALL sh -c "! printenv DESTDIR" VERBATIM)
install(FILES CMakeLists.txt DESTINATION .)
"""
AFTER = {
    "install": ['test -e "$DESTDIR$PREFIX/CMakeLists.txt"', "echo 'x: error: the cause'; false"]
}
ONCE = ["mkdir only-once", "cat <<END\nx: error: the cause\nEND", "exit 3"]


def paste(ground, command, code=1):
    env = {name: value for name, value in ground.env.items() if not name.startswith("BABS_")}
    done = subprocess.run(["sh", "-c", command], cwd="/", env=env, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return done


@pytest.mark.parametrize(
    ("phase", "files", "build"),
    [
        (
            "configure",
            {"CMakeLists.txt": PROJECT + 'message(FATAL_ERROR "the cause")'},
            {"system": "cmake"},
        ),
        ("install", {"CMakeLists.txt": INSTALLS}, {"system": "cmake", "after": AFTER}),
        ("build", None, {"system": "script", "run": ONCE, "incremental": False}),
        ("build", {"setup.py": "raise RuntimeError('the cause')"}, {"system": "python"}),
    ],
    ids=["cmake", "install", "script", "python"],
)
def test_the_command_gives_the_same_error(ground, phase, files, build):
    ground.package("a", files, build=build)
    row = ground.json("-b", code=1)["packages"]["a"]
    assert (row["code"], row["phase"]) == ("build", phase) and "the cause" in row["excerpt"]
    assert row["hint"] and "signature" not in row
    log = ground.log("a")
    done = paste(ground, row["reproduce"])
    assert "the cause" in done.stdout and row["excerpt"].splitlines()[-1] in done.stderr
    assert ground.log("a") == log


def test_the_command_carries_the_choices_of_its_run(tmp_path):
    ground = Playground(tmp_path / "it's here")
    seen = (
        "{{ gpus | join('+') }} {{ release.word }} $(cat \"$SYSROOT\"/{host/share,share}/*/*) $JOBS"
    )
    ground.package("host", source={"git": "/nowhere", "rev": "v1"}, home="host", listed=False)
    ground.package("extra", {"file.txt": "optional"}, listed=False)
    run = [f'echo "x: error: {seen}"', 'test -e "$SRC_DIR/fixed"']
    ground.package(
        "a", run=run, depends=["host"], optional=["extra"], build={"memory_per_job": "1M"}
    )
    ground.release("r1", packages=["a"], default=True, vars={"word": "usual"})
    ground.release("r2", packages=["a"], vars={"word": "usual"})
    ground.babs("-c", "--gpus", "gfx1030")
    write(ground.root, {"host/share/h/h.txt": "used"})
    flags = [
        "--release",
        "r2",
        "--gpus",
        "gfx90a,gfx1100",
        "--var",
        "word=a b",
        "--use",
        "host=../host",
        "-j3",
    ]
    printed = ground.babs("-b", "a", "extra", *flags, code=1).stderr
    command = re.search("Reproduce: (.*)", printed)[1]
    line = "x: error: gfx90a+gfx1100 a b usedoptional 3"
    assert line in printed and line in paste(ground, command).stdout and "--release r2" in command
    write(ground.source("a"), {"fixed": ""})
    paste(ground, command, code=0)
    assert not ground.sdk.exists()


def test_the_command_keeps_to_the_installed_dependencies(ground):
    ground.package("base")
    ground.package(
        "top", depends=["base"], run=['echo "x: error: $(cat "$SYSROOT"/share/base/*)"; false']
    )
    ground.babs("-b", "base")
    write(ground.source("base"), {"file.txt": "edited"})
    command = ground.json("-b", "top", "--no-deps", code=1)["packages"]["top"]["reproduce"]
    assert "x: error: base" in paste(ground, command).stdout


def test_a_failure_outside_a_command_names_its_phase(ground):
    ground.package("a")
    ground.change("a", source={"subdir": "absent"})
    row = ground.json("-b", code=1)["packages"]["a"]
    assert (row["code"], row["phase"]) == ("subdir", "prepare") and "reproduce" not in row
