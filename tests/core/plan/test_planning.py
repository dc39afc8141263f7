"""Manifests, releases, GPUs and the commands that describe a plan."""

import os
import pty
import select

import pytest

from support.playground import commit, git, wait_for, write

HEAD = "source: {path: src}\n"
CMAKE = "build:\n  system: cmake\n"


@pytest.mark.parametrize(
    ("text", "code", "line", "words"),
    [
        (HEAD + CMAKE + "  optoins: {}\n", "manifest", 4, "Did you mean options?"),
        (HEAD + "build:\n  system: meson\n", "manifest", 3, "not one of"),
        (HEAD + CMAKE + "  options:\n    A: 1\n    A: 2\n", "duplicate-key", 6, "twice"),
        (HEAD + CMAKE + "  options:\n    A: 1\n    B: {x: y}\n", "manifest", 6, "build.options.B"),
        (HEAD + CMAKE + "  options:\n    A: '{{ nothing }}'\n", "template", 5, "nothing"),
        (
            HEAD + CMAKE + "  options:\n    A: \"{{ ''.__class__.__mro__ }}\"\n",
            "template",
            5,
            "unsafe",
        ),
        (HEAD + CMAKE + "  options:\n    A: {{ gpus }}\n", "yaml", 5, "quotes"),
        (HEAD + CMAKE + "  memory_per_job: lots\n", "manifest", 4, "not a size"),
        (HEAD + CMAKE + "depends:\n  - b\n  - nobody\n", "unknown-package", 6, "nobody"),
        (HEAD + CMAKE + "depends: b\n", "manifest", 4, "expected a list"),
        (HEAD + CMAKE + "gpus:\n  otherwise: skipp\n", "manifest", 5, "Did you mean skip?"),
        (
            HEAD + CMAKE + "releases:\n  r1:\n    build:\n      mirror: maybe\n",
            "manifest",
            7,
            "true or false",
        ),
        (HEAD + CMAKE + "releases:\n  r2:\n    biuld: {}\n", "manifest", 6, "Did you mean build?"),
        (HEAD + CMAKE + "python:\n  run: [numpy]\n", "manifest", 5, "pinned"),
        (HEAD + "build: [\n", "yaml", 3, "YAML"),
        (HEAD + CMAKE + "links: &a {x: *a}\n", "too-large", 4, "alias"),
        (CMAKE, "manifest", 1, "'source' is missing"),
        (CMAKE + "source:\n  git: x\n  rev: --upload-pack=x\n", "manifest", 5, "not a tag"),
        (CMAKE + "source:\n  archive: x.tar\n", "manifest", 3, "sha256"),
        (CMAKE + "source:\n  path: src\n  subdir: ../x\n", "manifest", 5, "relative"),
    ],
)
def test_a_wrong_manifest_is_named_with_its_line(ground, text, code, line, words):
    write(ground.stack, {"binfo/core/a.yaml": text, "binfo/core/b.yaml": HEAD + CMAKE})
    error = ground.error("list", "a")
    assert (error["code"], error["place"]) == (code, f"{ground.stack}/binfo/core/a.yaml:{line}")
    assert words in error["cause"] + error["hint"]


def test_scalars_stay_text_and_bash_survives_the_templates(ground):
    manifest = """source: {path: src}
build:
  system: script
  env: {A: 7.10, B: ON, C: 0123456, D: "{{ omit }}"}
  run:
    - list=(1 2); mkdir -p $DESTDIR$PREFIX/share/a
    - echo $A $B $C ${D-unset} ${#list[@]} {{ release.name }} > $DESTDIR$PREFIX/share/a/file.txt
"""
    saved_on_windows = "\ufeff" + manifest.replace("\n", "\r\n")
    write(ground.stack, {"binfo/core/a.yaml": saved_on_windows, "src/x": ""})
    ground.babs("-b", "a")
    assert ground.installed("a") == "7.10 ON 0123456 unset 2 r1\n"


def test_a_cycle_is_named_in_full(ground):
    for name, dependency in ("ab", "bc", "ca"):
        ground.package(name, depends=[dependency])
    cause = ground.error("plan")["cause"]
    assert any(
        cycle in cause for cycle in ("a -> b -> c -> a", "b -> c -> a -> b", "c -> a -> b -> c")
    )


def test_a_release_inherits_packages_variables_overrides_and_series(ground):
    run = [
        'cat "$SRC_DIR/file.txt" > out',
        "echo {{ release.word }} $WHO >> out",
        'install -D out "$DESTDIR$PREFIX/share/a/file.txt"',
    ]
    ground.package("a", run=run, releases={"r2": {"build": {"env": {"WHO": "r2"}}}})
    ground.patch("a", {"file.txt": "first\n"})
    ground.release("r1", packages=["a"], vars={"word": "one"})
    ground.release("r2", extends="r1", vars={"word": "two"})
    ground.release("r3", extends="r2")
    assert ground.error("plan")["code"] == "no-release"
    assert "r3" in ground.error("plan", "--release", "r33")["hint"]
    ground.babs("-b", "--release", "r3")
    assert ground.installed("a") == "first\ntwo r2\n"
    ground.patch("a", {"file.txt": "own\n"}, release="r3")
    ground.babs("-b", "--var", "word=mine")
    assert ground.installed("a") == "own\nmine r2\n"


def test_targets_are_names_paths_or_blists(ground):
    for name in ("Alpha", "beta", "gamma"):
        ground.package(name)
    write(ground.stack, {"binfo/extra/two.blist": "# two\r\nbinfo/core/beta.yaml \r\n\r\nALPHA"})
    assert set(ground.actions("alpha")) == {"Alpha"}
    assert set(ground.actions("binfo/core/gamma.yaml")) == {"gamma"}
    assert set(ground.actions("binfo/extra/two.blist")) == {"Alpha", "beta"}
    write(ground.stack, {"binfo/extra/two.blist": "beta\ngama\n"})
    error = ground.error("plan", "binfo/extra/two.blist")
    assert error["place"].endswith("two.blist:2") and "gamma" in error["hint"]


def test_gates(ground):
    gate = {"supported": ["gfx11*"]}
    echo = ['install -D /dev/stdin "$DESTDIR$PREFIX/share/$NAME/file.txt" <<< "$TEXT"']
    ground.package("only-for-new", listed=False)
    ground.package("new", gpus=gate, depends=["only-for-new"])
    ground.package("above", depends=["new"])
    ground.package("stand-in", gpus=gate | {"otherwise": "gfx1100"})
    ground.package("outside", listed=False)
    text = "{{ has('new') }} {{ has('outside') }} {{ gpus_of('stand-in') }} {{ gpus }}"
    build = {"env": {"TEXT": text, "NAME": "top"}}
    ground.package("top", run=echo, build=build, depends=["stand-in"], optional=["new", "outside"])
    assert ground.error("plan")["code"] == "no-gpus"

    plan = ground.json("plan", "--gpus", "gfx1030")["packages"]
    assert "only-for-new" not in plan
    assert (plan["new"]["action"], plan["above"]["action"]) == ("skip", "skip")
    assert plan["stand-in"]["gpus"] == ["gfx1100"] and "stand-in" in plan["stand-in"]["reason"]
    assert ground.statuses("--gpus", "gfx1030")["above"] == "skipped"
    assert ground.installed("top") == "False False [] ['gfx1030']\n"

    ground.babs("-b", "--gpus", "gfx1101", "gfx1030", "top")
    assert ground.installed("top") == "True False ['gfx1101'] ['gfx1030', 'gfx1101']\n"
    ground.babs("-b")
    assert not (ground.sdk / "share/new").exists()

    table = ground.json("gpus")["packages"]
    assert (table["above"]["gfx1030"], table["above"]["gfx1100"], table["stand-in"]["gfx90a"]) == (
        "skip",
        "yes",
        "stand-in",
    )

    ground.change("new", gpus=gate | {"otherwise": "fail"})
    assert ground.json("plan", code=1)["error"]["code"] == "unsupported-gpu"
    assert ground.statuses(code=1)["new"] == "failed"


def test_gpu_lists_and_where_settings_come_from(ground):
    ground.package("a", gpus={"supported": ["*"]})

    def gpus(*args, **options):
        return ground.json("list", *args, **options)["packages"]["a"]["gpus"]

    assert gpus("--gpus", "gfx1100; GFX90A,gfx1030 gfx1100") == ["gfx90a", "gfx1030", "gfx1100"]
    assert ground.error("list", "--gpus", "gfx103")["hint"].startswith("Did you mean gfx103")
    assert ground.error("-c")["code"] == "no-gpus"
    ground.babs("-i", "--gpus", "gfx906")
    ground.babs("-i", "--gpus", "gfx908")
    assert gpus() == ["gfx906"]
    ground.babs("-c", "--gpus", "gfx942")
    assert (ground.work / "build_cfg.user").read_text() == "gfx942\n"
    write(ground.work, {"build_cfg.user": "\ufeff# mine\r\nGFX1200 \r\n\r\ngfx1201"})
    assert gpus() == ["gfx1200", "gfx1201"]
    write(ground.work, {"babs.yaml": "gpus: [gfx1101]\n"})
    assert gpus() == ["gfx1101"]
    assert gpus(env={"BABS_GPUS": "gfx1102"}) == ["gfx1102"]
    assert gpus("--gpus=gfx1151", env={"BABS_GPUS": "gfx1102"}) == ["gfx1151"]
    write(ground.work, {"babs.yaml": "offline: true\njobs: many\n"})
    assert ground.error("list")["place"].endswith("babs.yaml:2")


def cards(ground, *versions):
    nodes = {
        f"kfd/kfd/topology/nodes/{node}/properties": f"simd_count 4\ngfx_target_version {version}\n"
        for node, version in enumerate((0, *versions))
    }
    write(ground.root, nodes)


@pytest.mark.parametrize(
    ("versions", "keys", "saved"),
    [
        ((110000, 100306, 90010), b"\n", "gfx90a\ngfx1100\n"),
        ((100306,), b"\n", "gfx1036\n"),
        ((110000,), b" j \n", "gfx1101\n"),
    ],
)
def test_the_menu_preselects_the_cards_found(ground, versions, keys, saved):
    cards(ground, *versions)
    ours, theirs = pty.openpty()
    child = ground.start("-c", stdin=theirs, stdout=theirs, env={"TERM": "xterm"})
    screen = bytearray()

    def read():
        screen.extend(os.read(ours, 65536) if select.select([ours], [], [], 0)[0] else b"")
        return screen

    wait_for(lambda: b"in this machine" in read())
    os.write(ours, keys)
    wait_for(lambda: read() and child.poll() is not None)
    assert (child.returncode, (ground.work / "build_cfg.user").read_text()) == (0, saved)


def test_only_the_card_that_needs_an_override_gets_one(ground):
    ground.package("a", gpus={"supported": ["gfx1030", "gfx1100"]})
    cards(ground, 110000, 100301)
    ground.babs("-b", "--gpus", "gfx1031,gfx1100")
    assert ground.json("list")["packages"]["a"]["gpus"] == ["gfx1030", "gfx1100"]
    assert ground.in_sdk("env | grep HSA_") == "HSA_OVERRIDE_GFX_VERSION_2=10.3.0"


def test_graph_why_and_status(ground):
    ground.package("base", listed=False)
    ground.package("mid", depends=["base"], listed=False)
    ground.package("top", depends=["mid", "base"])
    assert ground.babs("graph").stdout == "top\n|-- mid\n|   `-- base\n`-- base\n"
    assert '"mid" -> "base";' in ground.babs("graph", "--format", "dot").stdout
    assert "p2 --> p1" in ground.babs("graph", "--format", "mermaid").stdout
    assert "Needed by: top -> mid" in ground.babs("why", "mid").stdout
    assert not list(ground.work.iterdir())
    ground.babs("-b")
    ground.change("base", build={"env": {"NAME": "other"}})
    assert "build.env.NAME changed from base to other" in ground.babs("why", "base").stdout
    write(ground.source("top"), {"new.txt": ""})
    assert ground.json("status")["packages"]["top"] == {
        "sdk": "stale",
        "source": "edited",
        "edits": ["new.txt"],
    }


def test_missing_host_packages_are_named_before_anything_builds(ground):
    table = "libnone: {header: none/none.h, packages: {debian: libnone-dev, fedora: libnone-dev, arch: libnone-dev, opensuse: libnone-dev}}"
    write(ground.stack, {"binfo/host.yaml": table})
    ground.package("first", host=["bash>=3", "gcc"])
    ground.package("second", depends=["first"], host=["libnone", "no-such-tool", "bash<2"])
    error = ground.error("-b", code=1)
    assert (
        "libnone-dev no-such-tool" in error["hint"] and "bash<2, but the host has" in error["cause"]
    )
    assert not (ground.work / "builddir").exists()


def test_a_wrong_command_line_exits_with_2(ground):
    for words in (
        ["--nonsense"],
        ["-b", "--gpus"],
        ["-j", "0", "-b"],
        ["--memory", "x", "-b"],
        ["--use", "x", "list"],
    ):
        assert ground.babs(*words, code=2).stderr


def test_update_fast_forwards_and_shows_what_will_rebuild(ground):
    ground.package("a")
    ground.package("b")
    git(ground.stack, "init", "--quiet")
    commit(ground.stack, {})
    git(ground.root, "clone", "--quiet", ground.stack, mine := ground.root / "mine")
    ground.env["BABS_STACK"] = str(mine)
    ground.babs("-b")
    ground.patch("a", {"file.txt": "patched"})
    commit(ground.stack, {}, "Patch a")
    said = ground.babs("-up").stdout
    assert "Patch a" in said and "the patches of the source changed" in said and "\nb " not in said
    commit(ground.stack, {"theirs": ""})
    head = commit(mine, {"ours": ""})
    assert ground.error("-up", code=1)["code"] == "update"
    assert git(mine, "rev-parse", "HEAD") == head
