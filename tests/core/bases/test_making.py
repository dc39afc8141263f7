"""Making, growing, updating and freeing a named base, from a mirror of our own."""

import json
import shutil
import threading
from pathlib import Path

import pytest

from core.bases.mirror import debian_package
from stackbuild.core.system import files
from support.playground import COPY, Playground, wait_for, write


def package_with(ground, name, program):
    """A package that keeps what a program of the base prints."""
    ground.package(
        name, host=[program], run=[*COPY, f'{program} > "$DESTDIR$PREFIX/share/$NAME/said"']
    )


def without_apt(ground):
    """A PATH as on Fedora or Arch."""
    (programs := ground.root / "programs").mkdir()
    for name in ("git", "bwrap", "find", "sh"):
        (programs / name).symlink_to(shutil.which(name))
    return str(programs)


def second_workspace(ground):
    other = Playground(ground.root / "second")
    other.env = ground.env
    return other


def test_a_base_grows_stays_as_it_is_and_is_updated_on_request(ground, mirror):
    mirror.add_program("alpha", "1")
    mirror.add_program("beta", "1")
    package_with(ground, "a", "alpha")
    assert ground.actions() == {"a": "build"}
    ground.babs("list")
    assert ground.json("doctor", code=0)["install"] == ""
    assert (mirror.requests, mirror.editions()) == ([], [])

    assert "base small: installing alpha" in ground.babs("-b").stdout
    assert not [path for path in mirror.cache.rglob("*") if path.is_char_device()]
    assert ground.installed("a", "said") == "alpha 1\n"
    ground.babs("lock")
    assert (
        json.loads((ground.stack / "babs.lock").read_text())["bases"]["small"]["packages"]["alpha"]
        == "1"
    )

    # Another requirement is added in the version of the base's day, and rebuilds nothing else.
    mirror.take_snapshot()
    mirror.add_program("alpha", "2")
    mirror.add_program("beta", "2")
    package_with(ground, "b", "beta")
    error = ground.error("-b", code=1)
    assert (error["code"], "babs base update" in error["hint"]) == ("not-served", True)
    assert ground.built(env={"BABS_DEBIAN_SNAPSHOT": f"{mirror.url}/snapshot"}) == {"b"}
    assert ground.installed("b", "said") == "beta 1\n"

    ground.package("c")
    other = second_workspace(ground)
    assert other.built() == {"a", "b", "c"}
    assert ground.built() == {"c"}
    update = ground.json("base", "update")
    assert update["changed"] == {"alpha": ["1", "2"], "beta": ["1", "2"]}
    assert {name: row["action"] for name, row in update["packages"].items()} == {
        "a": "build",
        "b": "build",
        "c": "none",
    }
    assert update["packages"]["a"]["reason"] == "base.alpha changed from 1 to 2"
    assert "alpha is 2, not 1" in ground.babs("-b").stderr
    assert ground.installed("a", "said") == "alpha 2\n"
    assert other.built() == set()

    # A base goes once no workspace has an SDK in it.
    old, new = mirror.editions()
    assert ground.json("gc")["bases"] == []
    assert other.babs("run", "alpha").stdout == "alpha 1\n"
    shutil.rmtree(other.work)
    assert ground.json("gc")["bases"] == [old]
    assert ground.json("gc", "--bases")["bases"] == [new]
    assert not list(mirror.cache.glob("*/"))
    assert "babs -b" in ground.error("test", code=1)["hint"]
    assert ground.actions() == dict.fromkeys("abc", "maybe")
    assert ground.error("-b", "--offline", code=1)["code"] == "offline"


def test_a_kill_leaves_no_half_base_and_two_workspaces_make_one(ground, mirror):
    mirror.add_program("alpha", "1")
    mirror.define(packages=["alpha"])
    package_with(ground, "a", "alpha")
    reached, go = threading.Event(), threading.Event()
    (package,) = (
        f"/debian/pool/{files.sha256(path)}.deb"
        for path in mirror.packages.values()
        if "alpha" in path.name
    )

    def hold(path):
        if path == package:
            reached.set()
            go.wait(120)

    mirror.before_answer = hold
    killed = ground.start("-b")
    wait_for(lambda: reached.is_set() or killed.poll(), 300)
    killed.kill()
    killed.communicate()
    assert mirror.editions() == []

    reached.clear()
    first = ground.start("-b")
    wait_for(lambda: reached.is_set() or first.poll(), 300)
    second = second_workspace(ground).start("-b")
    assert "waiting for another workspace" in second.stdout.readline()
    go.set()
    for child in (first, second):
        assert (child.communicate(timeout=300)[1], child.returncode) == ("", 0)
    assert len(mirror.editions()) == 1
    assert [path.name for path in mirror.cache.glob(".*")] == [".small.lock"]


def test_a_running_program_keeps_its_root(ground, mirror):
    mirror.add_program("alpha", "1")
    ground.package("plain")
    ground.babs("-b")
    waiting = "touch started; until [ -e go ]; do sleep 0.05; done; sed --version"
    program = ground.start("run", "sh", "-c", waiting)
    try:
        wait_for(lambda: (ground.work / "started").exists() or program.poll())
        package_with(ground, "a", "alpha")
        assert ground.built() == {"a"}
        assert ground.json("gc", "--bases")["bases"] == []
    finally:
        (ground.work / "go").touch()
    assert "GNU sed" in program.communicate(timeout=60)[0]
    assert len(ground.json("gc", "--bases")["bases"]) == 1


def test_a_host_without_apt_starts_from_the_seed(ground, mirror):
    mirror.write_seed()
    extra = debian_package(
        ground.root / "debs", "extra", "9", {"usr/bin/extra": "#!/bin/sh\necho extra\n"}
    )
    pin = {
        "debian": {"binary": "extra", "version": "9"},
        "archive": str(extra),
        "sha256": files.sha256(extra),
    }
    mirror.define(
        overlay=[pin],
        links={"/odd/place": "/usr/bin/extra"},
        scripts={"/bin/own": "#!/bin/sh\necho own\n"},
    )
    ground.package(
        "a",
        run=[*COPY, '(/odd/place; own; awk "BEGIN { print 1 }") > "$DESTDIR$PREFIX/share/a/said"'],
    )
    ground.babs("-b", env={"PATH": without_apt(ground)})
    assert ground.installed("a", "said") == "extra\nown\n1\n"
    assert ground.json("base")["versions"]["extra"] == "9"
    assert ground.babs("run", "/odd/place").stdout == "extra\n"

    mirror.add_program("alpha", "1")
    package_with(ground, "b", "nonesuch")
    error = ground.error("-b")
    assert (error["code"], "nonesuch" in error["cause"]) == ("base", True)


@pytest.mark.parametrize(
    ("fault", "start", "code", "words"),
    [
        ("package", "mmdebstrap", "download", "Hash Sum mismatch"),
        ("signature", "mmdebstrap", "base", "not signed"),
        ("package", "seed", "checksum", "has SHA-256"),
    ],
)
def test_a_wrong_download_makes_no_base(ground, mirror, fault, start, code, words):
    ground.package("a")
    if start == "seed":
        mirror.write_seed()
        ground.env["PATH"] = without_apt(ground)
    else:
        write(ground.stack, {"binfo/bases/trixie.seed": ""})
    if fault == "package":
        mirror.damage("sed")
    else:
        debian_keys = Path("/usr/share/keyrings/debian-archive-keyring.gpg").read_bytes()
        write(ground.stack, {"binfo/bases/keys.gpg": debian_keys})
    error = ground.error("-b", code=1)
    assert (error["code"], words in error["cause"]) == (code, True), error
    assert mirror.editions() == []
