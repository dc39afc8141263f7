"""Files mean the same however they were saved, and babs works for any user in any locale."""

import os
import pwd
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import playground
from support.playground import Playground, write

FILES = {
    "stack/binfo/gpus.yaml": "gfx90a: {}\ngfx1030: {}\ngfx1031: {runs_as: gfx1030}\ngfx1100: {}\ngfx1103: {}\n",
    "stack/binfo/host.yaml": "shell:\n  program: bash\n",
    "stack/binfo/releases/r1.yaml": "vars:\n  word: unset\nruns_as:\n  gfx1103: gfx1100\n",
    "stack/binfo/extra/both.blist": "binfo/core/a.yaml\nb\n",
    "stack/binfo/core/a.yaml": """description: Größe
source: {path: src}
host: [shell]
gpus:
  supported: [gfx1030, "gfx11*"]
build:
  system: script
  run:
    - |
      install -D /dev/stdin $DESTDIR$PREFIX/share/a/file.txt \\
        <<< "{{ release.word }} {{ gpus | join(' ') }}"
""",
    "stack/binfo/core/b.yaml": """source: {path: src}
gpus: {supported: [gfx90a], otherwise: gfx90a}
build:
  system: script
  run: ["true"]
""",
    "work/babs.yaml": "vars:\n  word: größer\n",
    "work/build_cfg.user": "gfx1031\ngfx1103\n",
}
SAVED = {
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big end first": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "upper case": lambda text: re.sub(r"gfx\w+", lambda name: name[0].upper(), text),
    "comments": lambda text: re.sub(r"(?m)^(?=\S)", "\n# a remark\n", text) + "# the end",
    "trailing spaces": lambda text: " \t\n" + text.replace("\n", " \t \n") + "\t\n\n",
    "tabs": lambda text: text.replace(": ", ":\t"),
    "no last newline": str.rstrip,
}


def test_no_way_of_saving_rebuilds_anything(ground):
    write(ground.root, FILES | {"stack/src/x": ""})
    assert ground.built("both.blist") == {"a", "b"}
    assert ground.installed("a") == "größer gfx1030 gfx1100\n"
    plan = ground.json("plan", "both.blist")["packages"]
    assert {row["action"] for row in plan.values()} == {"none"}
    for way, save in SAVED.items():
        write(ground.root, {name: save(text) for name, text in FILES.items()})
        assert ground.json("plan", "both.blist")["packages"] == plan, way


@pytest.mark.parametrize("text", ["", "\ufeff", "# nothing yet", "---\n", "jobs:\nuse:\n"])
def test_empty_settings_are_no_settings(ground, text):
    write(ground.work, {"babs.yaml": text, "build_cfg.user": "# none"})
    assert ground.json("list")["packages"] == {}


@pytest.mark.parametrize(
    ("name", "content", "code", "words"),
    [
        ("stack/binfo/extra/A.yaml", "", "manifest", "core/a.yaml"),
        ("stack/binfo/core/b.yaml", "build:\n\tsystem: cmake\n", "yaml", "tabs"),
        ("work/babs.yaml", "jobs:\xa04\noffline: true", "yaml", "no-break space"),
        ("work/babs.yaml", "vars:\n\xa0\xa0word: a", "yaml", "no-break space"),
        ("work/babs.yaml", "```yaml\njobs: 4\n```", "yaml", "Markdown"),
        ("stack/binfo/core/b.yaml", "note: a\n---\nnote: b\n", "yaml", "second document"),
        ("stack/binfo/core/b.yaml", "note: a\n\x1a", "yaml", "U+001A"),
        ("stack/binfo/core/b.yaml", "note: größer".encode("cp1252"), "encoding", "UTF-8"),
        ("stack/binfo/gpus.yaml", "gfx90a: {}\nGFX90A: {}", "manifest", "twice"),
        ("stack/binfo/extra/both.blist", "binfo\\core\\a.yaml", "unknown-package", "backslash"),
        ("stack/binfo/extra/both.blist", "a, b", "unknown-package", "a line"),
        ("work/build_cfg.user", b"gfx90a\n" + "gfx1030".encode("utf-16-le"), "encoding", "UTF-16"),
    ],
)
def test_what_is_ambiguous_gets_a_message(ground, name, content, code, words):
    write(ground.root, FILES | {"stack/src/x": "", name: content})
    error = ground.error("plan", "both.blist")
    assert error["code"] == code and words in error["cause"] + error["hint"]
    assert name.lower() in error["place"].lower()


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("stack/binfo/core/c.yml", "", "c.yml: is not read under this name. Rename it to c.yaml"),
        ("stack/binfo/releases/r2.YAML", "", "Rename it to r2.yaml"),
        ("stack/binfo/gpus.yml", "", "Rename it to gpus.yaml"),
        ("work/babs.yml", "", "Rename it to babs.yaml"),
        ("work/build_cfg.user.txt", "", "Rename it to build_cfg.user"),
        ("stack/patches/r1/A/0001.patch", "", "Rename it to a."),
        (
            "stack/binfo/core/b.yaml",
            "source: {path: src}\nbuild: {system: cmake}\nreleases: {R1: {}}",
            "b.yaml:3: unknown release 'R1'. Write r1",
        ),
        ("work/babs.yaml", "memory: 16", "16G"),
    ],
)
def test_what_is_probably_a_slip_gets_one_warning(ground, name, content, words):
    write(ground.root, FILES | {"stack/src/x": "", name: content})
    lines = ground.babs("plan", "both.blist").stderr.splitlines()
    assert [line.startswith("warning: ") for line in lines if words in line] == [True], lines


def test_a_path_that_is_not_utf8_gets_a_message(ground):
    name = os.fsdecode("Jörg".encode("latin-1"))
    assert ground.error("-b", "--prefix", name)["place"] == "--prefix"
    assert "is not UTF-8" in ground.babs("-b", "-C", name, code=2).stderr
    assert ground.error("-b", "-C", name)["code"] == "encoding"
    assert ground.error("-b", "--prefix", "/")["code"] == "setting"


@pytest.mark.parametrize("command", ["-b", "log"])
def test_an_empty_blist_gets_a_message(ground, command):
    write(ground.work, {"none.blist": "# a"})
    assert ground.error(command, "none.blist")["code"] == "unknown-package"


def test_the_leftovers_of_editors_are_ignored(ground):
    names = ("core/a.yaml~", "core/a.yaml.bak", "core/._a.yaml", "releases/.#r1.yaml")
    write(ground.root, FILES | {f"stack/binfo/{name}": "[" for name in names})
    assert set(ground.json("list", "both.blist")["packages"]) == {"a", "b"}


def unprivileged(monkeypatch, ground):
    """The options of `Popen` that drop root. Root's own Python may be closed to others."""
    if os.getuid():
        return {}
    user = pwd.getpwnam("nobody")
    subprocess.run(["chown", "-R", f"{user.pw_uid}:{user.pw_gid}", ground.root], check=True)
    options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    ground.env["PYTHONPATH"] = os.pathsep.join(
        path for path in sys.path if sys.base_prefix not in path or sys.prefix in path
    )
    for python in (sys.executable, "/usr/bin/python3"):
        argv = [python, "-m", "stackbuild"]
        tried = subprocess.run(
            ["env", *argv, "-v"], env=ground.env, cwd="/", capture_output=True, **options
        )
        if not tried.returncode:
            monkeypatch.setattr(playground, "BABS", argv)
            return options
    pytest.skip("the user nobody can run no Python that has this checkout")


def test_an_ordinary_user_builds_in_an_ascii_locale(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        ground = Playground(Path(folder, "Jörg"))
        Path(folder).chmod(0o755)
        ground.package("a", {"größe.txt": "alt\n"}, description="Größe ≥ 1")
        ground.patch("a", {"größe.txt": "neu\n"})
        project = "cmake_minimum_required(VERSION 3.20)\nproject(b NONE)\ninstall(FILES é.txt DESTINATION share/b)\n"
        source = ground.archive("b", {"CMakeLists.txt": project, "é.txt": "é"})
        locked = 'mkdir -p ro; touch ro/x; chmod 555 ro "$DESTDIR$PREFIX/share/b"'
        build = {"system": "cmake", "env": {"WORD": "ñ"}, "after": {"install": [locked]}}
        ground.package("b", source=source, build=build, depends=["a"])
        user = unprivileged(monkeypatch, ground)
        env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

        assert ground.built(env=env, **user) == {"a", "b"}
        assert (ground.installed("a", "größe.txt"), ground.installed("b", "é.txt")) == (
            "neu\n",
            "é",
        )
        assert (ground.sdk / "share/b/é.txt").stat().st_uid != 0
        assert ground.json("list", env=env, **user)["packages"]["a"]["description"] == "Größe ≥ 1"
        assert ground.built(env={"LC_ALL": "C.UTF-8"}, **user) == set()
        write(ground.source("a"), {"größe.txt": "eigen\n"})
        assert ground.built(env=env, **user) == {"a", "b"}
        for command in ("rollback", "--clean", "gc"):
            ground.babs(command, env=env, **user)
        assert ground.installed("a", "größe.txt") == "neu\n"
