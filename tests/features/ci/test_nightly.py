import json
import shutil
import signal

import junitparser
import pytest

from core.binaries.containers import bundle_for, code_object
from support.playground import COPY, commit, git, wait_for, write

FILES = ("junit.xml", "summary.md", "result.json", "report.html")
KERNELS = [
    'mkdir -p "$DESTDIR$PREFIX/lib"',
    'for gpu in {{ gpus | join(" ") }}; do cp "$SRC_DIR/$gpu.co" "$DESTDIR$PREFIX/lib"; done',
]


def read(ground):
    """The result, once all four files are there and a JUnit library finds the same in its own."""
    out = ground.work / "out"
    assert all((out / name).stat().st_size for name in FILES)
    result = json.loads((out / "result.json").read_text())
    assert result["format"] == 1
    xml = junitparser.JUnitXml.fromfile(str(out / "junit.xml"))
    cases = [
        (case.name, "passed" if case.is_passed else "skipped" if case.is_skipped else "failed")
        for suite in xml
        for case in suite
    ]
    assert sorted(cases) == sorted((one["name"], one["status"]) for one in result["checks"])
    written = [(one.tests, one.failures, one.errors) for one in (xml, *xml)]
    xml.update_statistics()
    assert written == [(one.tests, one.failures, one.errors) for one in (xml, *xml)]
    assert (out / "summary.md").read_text().split("\n")[0].endswith(result["status"])
    return result


def nightly(ground, *args, **options):
    ground.babs("nightly", "--output", "out", *args, **options)
    return read(ground)


def checks(result, stage, gpu_set=None):
    return {
        one["name"]: one
        for one in result["checks"]
        if one["stage"] == stage and gpu_set in (None, one["gpu_set"])
    }


def statuses(result, stage, gpu_set=None):
    return {name: one["status"] for name, one in checks(result, stage, gpu_set).items()}


def counted(ground, name, lines=COPY):
    """Script lines that also leave a mark for each time that they run."""
    return [f"echo {name} >> {ground.root}/builds", *lines]


def builds(ground):
    return sorted((ground.root / "builds").read_text().split())


def add_kernels(ground, **keys):
    files = {f"{gpu}.co": code_object(gpu) for gpu in ("gfx1030", "gfx1100")}
    ground.package("kernels", files, run=counted(ground, "kernels", KERNELS), **keys)


def test_gpu_sets_get_an_sdk_each_and_build_what_they_share_once(ground):
    tests = [
        {"name": "is there", "run": ['test -f "$ROCM_PATH/share/base/file.txt"']},
        {"name": "on a GPU", "run": ["false"], "needs_gpu": True},
    ]
    ground.package("base", run=counted(ground, "base"), tests=tests)
    ground.package("broken", run=counted(ground, "broken", ["echo 'x.c:1: error: no'", "false"]))
    ground.package("above", depends=["broken"], tests=tests[:1])
    add_kernels(ground, depends=["base"])
    result = nightly(ground, "--gpu-set", "gfx1030", "--gpu-set", "new=gfx1100", code=1)
    assert builds(ground) == ["base", "broken", "kernels", "kernels"]
    for name, gpu in (("gfx1030", "gfx1030"), ("new", "gfx1100")):
        assert [path.name for path in ground.work.glob(f"sdk-{name}/lib/*.co")] == [f"{gpu}.co"]
        assert statuses(result, "build", name) == {
            "base": "passed",
            "broken": "failed",
            "above": "skipped",
            "kernels": "passed",
        }
        assert statuses(result, "test", name) == {
            "base: is there": "passed",
            "base: on a GPU": "skipped",
            "above: is there": "skipped",
        }
        assert statuses(result, "audit", name) == {"the SDK": "passed"}
        failure = checks(result, "build", name)["broken"]
        assert "x.c:1: error: no" in failure["detail"]
        assert "x.c:1: error: no" in (ground.work / "out" / failure["log"]).read_text()
    assert result["changes"] is None
    assert not ground.sdk.exists() and not (ground.work / "build_cfg.user").exists()


def test_a_night_is_compared_with_the_one_before(ground):
    upstream = ground.repository("moving", {"go.sh": "true\n"})
    source = {"git": str(upstream), "rev": "main"}
    ground.package("moving", source=source, run=['sh "$SRC_DIR/go.sh"', *COPY])
    ground.package("mended", tests=[{"name": "works", "run": ["echo 'error: wrong'", "false"]}])
    ground.package("slow")
    add_kernels(ground, gpus={"supported": ["gfx1030", "gfx1100"], "otherwise": "skip"})
    gpus = ("--gpus", "gfx1030,gfx1100")
    first = nightly(ground, *gpus, code=1)
    assert "error: wrong" in checks(first, "test")["mended: works"]["detail"]

    # A night that stops early in between must not make the next one forget.
    nightly(ground, "no-such-package", code=2)
    commits = [commit(upstream, {"a": "1"}, "Add <b>a</b>"), commit(upstream, {"go.sh": "false\n"})]
    ground.change("mended", tests=[{"name": "works", "run": ["true"]}])
    seconds = checks(first, "build")["slow"]["seconds"]
    ground.change("slow", build={"run": [f"sleep {2.2 + 1.5 * seconds}", *COPY]})
    ground.change("kernels", gpus={"supported": ["gfx1030"], "otherwise": "skip"})
    changes = nightly(ground, *gpus, "-j", 4, "--memory", "16G", code=1)["changes"]
    assert changes["newly_broken"] == ["build [default]: moving"]
    assert changes["fixed"] == ["test [default]: mended: works", "run: reaches its end"]
    assert "slow" in [one["package"] for one in changes["slower"]]
    assert changes["gpu_code_lost"] == [
        {"gpu_set": "default", "package": "kernels", "gpu": "gfx1100", "files": ["lib/gfx1100.co"]}
    ]
    [moved] = changes["upstream"]
    assert (moved["source"], moved["branch"], moved["note"]) == ("moving", "main", "")
    assert [one["commit"] for one in moved["commits"]] == commits[::-1]
    assert r"Add \<b\>a\</b\>" in (ground.work / "out/summary.md").read_text()
    assert "Add &lt;b&gt;a&lt;/b&gt;" in (ground.work / "out/report.html").read_text()
    assert [path.name for path in ground.work.glob("out/babs-logs/*/*")] == ["build"]

    git(upstream, "commit", "--quiet", "--amend", "-m", "Rewritten")
    git(upstream, "config", "uploadpack.allowFilter", "true")
    (ground.work / "out").rename(ground.work / "yesterday")
    changes = nightly(ground, *gpus, "--previous", "yesterday/result.json", code=1)["changes"]
    [moved] = changes.pop("upstream")
    assert "rewritten" in moved["note"] and moved["commits"][0]["subject"] == "Rewritten"
    assert not any(changes[key] for key in changes if key != "since")


def test_failed_fetches_and_patches_stop_nothing_else(ground):
    for name in ("good", "stale", "gone"):
        ground.package(name)
    ground.patch("good", {"file.txt": "patched\n"})
    ground.patch("good", {"fix.c": "int fixed_for_good(void);\n"}, release="r0")
    ground.patch("stale", {"file.txt": "patched\n"})
    commit(ground.upstream("stale"), {"file.txt": "else\n"}, tag="v1")
    shutil.rmtree(ground.upstream("gone"))
    ground.release("r0", packages=ground.listed)
    ground.release("r1", packages=ground.listed, default=True, previous="r0")
    result = nightly(ground, code=1)
    assert statuses(result, "fetch") == {"good": "passed", "stale": "passed", "gone": "failed"}
    assert statuses(result, "patches") == {
        "good": "passed",
        "stale": "failed",
        "none lost since r0": "failed",
    }
    assert ground.installed("good") == "patched\n"


def test_verify_clean_names_what_differs_and_uses_no_cache(ground):
    no_ccache = f'(grep -c ccache "$(command -v cc)" || true) >> {ground.root}/ccache'
    ground.package("steady", run=counted(ground, "steady", [no_ccache, *COPY]))
    ground.package("dated", run=[*COPY, 'date +%N > "$DESTDIR$PREFIX/share/dated/stamp"'])
    cache = ground.root / "cache"
    # The engine only needs to find a ccache, since nothing is compiled.
    write(ground.root, {"bin/ccache": "#!/bin/sh\n"})
    (ground.root / "bin/ccache").chmod(0o755)
    env = {"BABS_CCACHE": "true", "PATH": f"{ground.root}/bin:{ground.env['PATH']}"}
    sets = ("--gpu-set", "gfx1030", "--gpu-set", "gfx1100")
    result = nightly(ground, *sets, "--verify-clean", "--cache", cache, "--push", env=env, code=1)
    found = checks(result, "verify-clean", "gfx1100")
    assert (found["steady"]["status"], found["dated"]["status"]) == ("passed", "failed")
    assert found["dated"]["detail"].split("\n")[1:] == ["share/dated/stamp: differs"]
    assert builds(ground) == ["steady", "steady"]
    assert (ground.root / "ccache").read_text().split() == ["1", "0"]

    # The first build is what was installed and pushed.
    stamp = (ground.work / "sdk-gfx1030/share/dated/stamp").read_text()
    assert set(ground.statuses("-C", "other", "--cache", cache).values()) == {"restored"}
    assert (ground.work / "other/sdk/share/dated/stamp").read_text() == stamp


def test_a_good_night_passes_and_prints_its_result(ground):
    ground.package("one")
    write(ground.work, {"out/result.json": "{not json"})
    printed = ground.json("nightly", "--output", "out", "--verify-clean")
    assert printed == read(ground)
    assert (printed["status"], printed["changes"]) == ("passed", None)
    assert "nothing is compared" in printed["warnings"][0]
    assert ground.installed("one") == "one\n"


def test_damaged_gpu_code_fails_the_audit(ground):
    ground.package("one", {"cut.co": bundle_for("gfx1030")[:-30]})
    found = checks(nightly(ground, code=1), "audit")["the SDK"]
    assert found["status"] == "failed" and "share/one/cut.co" in found["detail"]


def test_an_sdk_that_cannot_be_assembled_is_a_failure(ground):
    for name in ("one", "two"):
        ground.package(name, build={"env": {"NAME": "same"}})
    result = nightly(ground, code=1)
    assert checks(result, "build")["the stage as a whole"]["code"] == "file-conflict"


@pytest.mark.parametrize(
    ("args", "code"),
    [
        (["--memory", "lots"], "setting"),
        (["--gpu-set", "gfx1"], "unknown-gpu"),
        (["--gpu-set", "../up=gfx1030"], "gpu-set"),
        (["--gpu-set", "gfx1030", "--gpu-set", "gfx1030"], "gpu-set"),
        (["--gpu-set", "gfx1030", "--gpus", "gfx1100"], "gpu-set"),
    ],
)
def test_wrong_input_is_reported_in_the_files_too(ground, args, code):
    assert checks(nightly(ground, *args, code=2), "run")["reaches its end"]["code"] == code


def test_an_output_that_cannot_be_written_is_refused_first(ground):
    ground.package("one")
    write(ground.work, {"out": "a file"})
    assert ground.error("nightly", "--output", "out")["code"] == "output"
    assert not ground.sdk.exists()


def test_an_interrupted_night_writes_its_files(ground):
    ground.package("quick")
    ground.package("long", depends=["quick"], run=[f"touch {ground.root}/began", "sleep 60"])
    child = ground.start("nightly", "--output", "out")
    try:
        wait_for((ground.root / "began").exists)
        assert checks(read(ground), "run")["reaches its end"]["code"] == "unfinished"
        child.send_signal(signal.SIGTERM)
        child.communicate(timeout=30)
    finally:
        child.kill()
    assert child.returncode == 130
    result = read(ground)
    assert checks(result, "run")["reaches its end"]["code"] == "interrupted"
    assert statuses(result, "build") == {"quick": "passed", "long": "skipped"}
