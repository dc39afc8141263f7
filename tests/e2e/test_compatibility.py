"""Today's code opens what the released version stored: all is whole, and nothing is rebuilt.

Only one test uses the released version's workspace, since it changes it. The others take the
cache, the lock file, the export and the nightly result to workspaces of their own.
"""

import resource
import shutil
from types import SimpleNamespace

import pytest

from features.sdkbuilder.checkouts import Checkout, copying
from support.playground import COPY, Playground, commit, git, write

CMAKE = """cmake_minimum_required(VERSION 3.20)
project(native C)
add_executable(native main.c value.c)
target_compile_definitions(native PRIVATE GPUS="${GPUS}" WORD="${WORD}")
install(TARGETS native)
"""
MAIN = """#include <stdio.h>
int value(void);
int main(void) { printf("%d %s %s\\n", value(), GPUS, WORD); }
"""
SETUP = 'from setuptools import setup\nsetup(name="pure", version="1", py_modules=["pure"])\n'
BUILT = {"native", "data", "pure", "top"}


def value(number):
    return {"value.c": f"int value(void) {{ return {number}; }}\n"}


def add_packages(ground):
    """`top` depends on `native`, which is patched, and `native` on `tool`, which the host has."""
    ground.package("tool", home="lib/tool")
    options = {"GPUS": "{{ gpus | join(',') }}", "WORD": "{{ release.word }}"}
    files = {"CMakeLists.txt": CMAKE, "main.c": MAIN, **value(1)}
    ground.package("native", files, build={"system": "cmake", "options": options}, depends=["tool"])
    ground.patch("native", value(2))
    source = ground.archive("data", {"file.txt": "from an archive\n"})
    ground.package("data", source=source, exports={"DATA": "{{ prefix }}/share/data"})
    files = {"setup.py": SETUP, "pure.py": "print('from a wheel')\n"}
    ground.package("pure", files, build={"system": "python"})
    source = {"git": str(ground.repository("top", {"file.txt": "locked\n"})), "rev": "main"}
    run = [*COPY, 'echo "$PREFIX" > "$DESTDIR$PREFIX/share/top/prefix"']
    tests = [{"name": "is edited", "run": ['grep edited "$ROCM_PATH/share/top/file.txt"']}]
    ground.package("top", source=source, run=run, depends=["native"], tests=tests)
    ground.release("r1", packages=ground.listed, default=True, vars={"word": "default"})


@pytest.fixture(scope="module")
def old(tmp_path_factory, released):
    """The released version's work. Its second generation has a local edit of `top`."""
    ground = Playground(root := tmp_path_factory.mktemp("old"))
    add_packages(ground)
    write(root / "host", {"bin/marker": "from the host\n"})
    choices = ["--gpus", "gfx1030,gfx1100", "--use", f"tool={root}/host", "--var", "word=chosen"]
    ground.babs("-c", *choices, env=released)
    ground.babs("lock", env=released)
    assert ground.built("--cache", root / "cache", "--push", env=released) >= BUILT
    ground.babs("export", root / "sdk.tar.zst", env=released)
    night = ground.json("nightly", "--output", root / "night", code=1, env=released)
    write(ground.source("top"), {"file.txt": "edited\n"})
    assert ground.built(env=released) == {"top"}
    commit(ground.upstream("top"), {"file.txt": "after the lock\n"})
    shutil.copytree(ground.stack, root / "stack-as-released")
    return SimpleNamespace(ground=ground, root=root, choices=choices, night=night)


@pytest.fixture
def other(ground, old):
    """An empty workspace with a copy of the same stack."""
    shutil.rmtree(ground.stack)
    shutil.copytree(old.root / "stack-as-released", ground.stack)
    return ground


def assert_whole(ground, *, number=2, top="locked"):
    assert ground.in_sdk('native; python -m pure; cat "$DATA/file.txt"').splitlines() == [
        f"{number} gfx1030,gfx1100 chosen",
        "from a wheel",
        "from an archive",
    ]
    assert (ground.sdk / "lib/tool/bin/marker").read_text() == "from the host\n"
    assert ground.installed("top") == f"{top}\n"
    assert ground.installed("top", "prefix").startswith(str(ground.work))


def with_status(statuses, wanted):
    return {name for name, status in statuses.items() if status == wanted}


def test_the_workspace(old, released):
    ground = old.ground
    generation = ground.sdk.resolve()
    generations = ground.json("generations", env=released)["generations"]
    assert len(generations) == 2
    assert ground.json("generations")["generations"] == generations

    # The saved choices hold, and there is nothing to do.
    assert set(ground.actions().values()) == {"none"}
    assert ground.statuses("--offline") == dict.fromkeys([*BUILT, "tool"], "up-to-date")
    assert ground.sdk.resolve() == generation
    assert_whole(ground, top="edited")
    assert ground.json("status")["packages"]["top"]["edits"] == ["file.txt"]
    assert [test["status"] for test in ground.json("test")["tests"]] == ["passed"]
    ground.babs("report")
    assert "file.txt" in (ground.work / "report.html").read_text()

    # The earlier generation is whole, and the store can bring the later one back.
    ground.babs("rollback")
    assert_whole(ground)
    statuses = ground.statuses()
    assert (with_status(statuses, "restored"), with_status(statuses, "built")) == ({"top"}, set())

    # An edit compiles one file in the old build folder.
    write(ground.source("native"), value(3))
    assert "the source was edited: value.c" in ground.babs("why", "native").stdout
    assert ground.built() == {"native", "top"}
    compiled = [line for line in ground.log("native").splitlines() if "Building C" in line]
    assert [line.rpartition("/")[2] for line in compiled] == ["value.c.o"]
    assert_whole(ground, number=3, top="edited")

    # A new patch moves the old work tree, which keeps its edit.
    ground.patch("top", {"new.txt": "patched\n"})
    assert ground.built() == {"top"}
    assert ground.installed("top", "new.txt") == "patched\n"

    # Garbage collection keeps the old results that are still installed.
    ground.babs("gc", "--keep", "1")
    assert not generation.exists()
    ground.sdk.unlink()
    shutil.rmtree(ground.work / ".sdk-generations")
    shutil.rmtree(ground.work / "packages")
    assert ground.built() == set()
    assert_whole(ground, number=3, top="edited")
    assert [wheel.name[:6] for wheel in ground.work.glob("packages/whl/*.whl")] == ["pure-1"]


def test_the_shared_cache(old, other):
    statuses = other.statuses("--cache", old.root / "cache", *old.choices)
    assert with_status(statuses, "restored") >= BUILT
    assert not list(other.work.glob("builddir/*/build.log"))
    assert_whole(other)


def test_the_lock_file(old, other):
    written = (other.stack / "babs.lock").read_bytes()
    other.babs("-f", "-i", "top", *old.choices)
    assert (other.source("top") / "file.txt").read_text() == "locked\n"
    assert git(other.source("top"), "rev-parse", "HEAD").encode() in written
    assert (other.stack / "babs.lock").read_bytes() == written


def test_the_export(old, ground):
    shutil.rmtree(ground.stack)
    assert ground.babs("install", old.root / "sdk.tar.zst", "--prefix", "sdk").stderr == ""
    assert_whole(ground)
    for name in ("provenance.json", "sbom.cdx.json"):
        assert b'"native"' in (ground.sdk / "share/stackbuild" / name).read_bytes()


def test_the_nightly_result(old, other):
    [failed] = [check for check in old.night["checks"] if check["status"] == "failed"]
    assert failed["name"] == "top: is edited"
    other.manifests = {"top": dict(old.ground.manifests["top"])}
    other.change("top", tests=[{"name": "is edited", "run": ["true"]}])
    options = ["--cache", old.root / "cache", "--previous", old.root / "night/result.json"]
    changes = other.json("nightly", "--output", "night", *options, *old.choices)["changes"]
    [fixed] = changes["fixed"]
    assert failed["name"] in fixed
    assert not (changes["newly_broken"] or changes["gpu_code_lost"])
    assert not list(other.work.glob("builddir/*/build.log"))


BIG = "line\n" * 50_000


def stop_halfway(ground, released):
    """Edit `a`, and let the released version fail in the middle of a file of the next pin."""
    write(ground.source("a"), {"file.txt": "edited\n", "notes": "mine\n"})

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    ground.babs("-b", code=1, preexec_fn=limit, env=released)
    assert (ground.source("a") / "big.txt").stat().st_size == 100_000


def assert_resumes(ground):
    assert len(ground.built()) == 1
    assert ground.installed("a") == "edited\n"
    found = [(ground.source("a") / name).read_text() for name in ("big.txt", "notes")]
    assert found == [BIG, "mine\n"]
    assert ground.built() == set()


def test_a_half_done_checkout_of_a_work_tree(ground, released):
    ground.package("a")
    ground.babs("-i", env=released)
    commit(ground.upstream("a"), {"big.txt": BIG}, tag="v2")
    ground.change("a", source={"rev": "v2"})
    stop_halfway(ground, released)
    assert_resumes(ground)


def test_a_half_done_checkout_of_a_clone(tmp_path, released):
    checkout = Checkout(tmp_path)
    checkout.recipe("0_a")
    checkout.babs("-b", env=released)
    assert checkout.built() == set()
    commit(checkout.upstream("a"), {"big.txt": BIG}, tag="v2")
    checkout.recipe("0_a", "BINFO_APP_UPSTREAM_REPO_VERSION_TAG=v2\n" + copying("a"))
    stop_halfway(checkout, released)
    assert_resumes(checkout)
