"""`export` and `install`, through the command line. One SDK is built, exported and deleted."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import msgspec
import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator

from features.cache.members import unpacked, with_index
from stackbuild.core.binaries.versions import glibc_needed
from stackbuild.core.store.output import Output
from stackbuild.core.system import records
from support.playground import COPY, Playground, commit, git, write

NATIVE = {
    "value.c": "#include <stdio.h>\nint value(void) { return getchar() + 43; }\n",
    "tool.c": '#include <stdio.h>\nint value(void);\nint main(void) { printf("%d\\n", value()); }\n',
}
COMPILE = [
    'mkdir -p "$DESTDIR$PREFIX"/{bin,lib}; cd "$DESTDIR$PREFIX"',
    'cc -shared -fPIC "$SRC_DIR/value.c" -o lib/libvalue.so',
    'cc "$SRC_DIR/tool.c" -Llib -lvalue -o bin/tool',
    'echo "$PREFIX" > where',
]
SETUP = """from setuptools import setup
setup(name="Pure.Thing", version="2", license="MIT", py_modules=["pure"],
      entry_points={"console_scripts": ["pure=pure:main"]})
"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    ground = Playground(tmp_path_factory.mktemp("made"))
    write(host := ground.root / "host", {"bin/marker": "host\n"})
    ground.package("compiler", home="lib/compiler")
    gpus = {"supported": ["gfx1030"]}
    ground.package(
        "native", NATIVE, run=COMPILE, license="MIT OR NCSA", gpus=gpus, depends=["compiler"]
    )
    inner = ground.repository("inner", {"inner.txt": "inner\n"})
    git(ground.upstream("native"), "submodule", "add", "--quiet", inner, "third/inner")
    pin = commit(ground.upstream("native"), {}, tag="v1")
    patch = ground.patch("native", {"note.txt": "patched\n"})
    source = ground.archive("pure", {"setup.py": SETUP, "pure.py": "def main(): print(__file__)\n"})
    ground.package("pure", source=source, build={"system": "python"}, depends=["native"])
    options = ["--gpus", "gfx1030,gfx1100", "--use", f"compiler={host}"]
    ground.babs("-b", *options)
    facts = SimpleNamespace(
        file=ground.root / "sdk.tar.zst",
        host=host,
        pin=pin,
        inner=git(inner, "rev-parse", "HEAD"),
        patch=hashlib.sha256(patch.read_bytes()).hexdigest(),
        source=source,
    )
    # The export has to describe the build, not today's manifests.
    ground.change("native", license="GPL-3.0-only", source={"rev": "main"})
    patch.unlink()
    facts.needs = ground.json("export", facts.file, "--gpus", "gfx90a")["needs"]
    shutil.rmtree(ground.work)
    shutil.rmtree(ground.stack)
    return facts


@pytest.fixture
def target(ground):
    """Another machine: its stack does not exist."""
    shutil.rmtree(ground.stack)
    return ground


def altered(made, target, change):
    write(target.root, {"altered": with_index(made.file.read_bytes(), change)})
    return target.root / "altered"


def test_it_works_at_another_path_with_the_first_workspace_gone(made, target):
    prefix = target.root / "other place/rocm"
    assert target.babs("install", made.file, "--prefix", prefix).stderr == ""
    assert list(target.work.iterdir()) == []
    root = prefix.resolve()

    def run(*argv):
        return subprocess.check_output(argv, env={}, stdin=subprocess.DEVNULL, text=True).strip()

    assert run(prefix / "bin/tool") == "42"
    assert run(prefix / "bin/python", "-c", "import pure; pure.main()").startswith(str(root))
    assert (prefix / "where").read_text() == f"{root}\n"
    assert (prefix / "lib/compiler/bin/marker").read_text() == "host\n"
    assert (prefix / "share/stackbuild/sbom.cdx.json").read_bytes() == unpacked(
        made.file.read_bytes()
    )["sbom.cdx.json"]


def test_another_install_is_a_new_generation_and_may_take_another_host_folder(made, target):
    target.babs("install", made.file)
    assert target.in_sdk("pure").startswith(str(target.sdk.resolve()))
    write(other := target.root / "other", {"bin/marker": "other\n"})
    assert "differs" in target.babs("install", made.file, "--use", f"compiler={other}").stderr
    assert (target.sdk / "lib/compiler/bin/marker").read_text() == "other\n"
    target.babs("rollback")
    assert (target.sdk / "lib/compiler/bin/marker").read_text() == "host\n"
    error = target.error("install", made.file, "--use", "compiler=missing", code=1)
    assert (error["code"], "--use compiler=DIR" in error["hint"]) == ("host", True)


def test_the_sbom_is_valid_and_describes_the_build(made):
    text = unpacked(made.file.read_bytes())["sbom.cdx.json"].decode()
    validator = JsonStrictValidator(SchemaVersion.V1_6)
    assert validator.validate_str(text) is None
    assert validator.validate_str(text.replace('"unofficial"', '"ours"')) is not None
    sbom = json.loads(text)
    compiler, native, pure = sbom["components"]

    def values(component, name):
        return [
            one["value"] for one in component["properties"] if one["name"] == f"stackbuild:{name}"
        ]

    patch = "patches/r1/native/0001-change.patch"
    assert values(sbom["metadata"]["component"], "gpu") == ["gfx1030", "gfx1100"]
    assert values(compiler, "host-folder") == [str(made.host)]
    assert (native["version"], native["licenses"]) == ("v1", [{"expression": "MIT OR NCSA"}])
    assert native["pedigree"]["commits"][0]["uid"] == made.pin
    assert native["pedigree"]["patches"][0]["diff"]["url"] == patch
    assert values(native, "patch") == [f"{made.patch} {patch}"]
    assert values(native, "gpu") == ["gfx1030"]
    assert [(one["name"], one["version"]) for one in native["components"]] == [
        ("third/inner", made.inner)
    ]
    assert pure["externalReferences"][0]["hashes"][0]["content"] == made.source["sha256"]
    assert pure["components"][0]["purl"] == "pkg:pypi/pure-thing@2"
    assert {"ref": "pure", "dependsOn": ["native"]} in sbom["dependencies"]


def test_the_glibc_that_is_needed_is_what_binutils_reports(made):
    program = os.path.realpath(sys.executable)
    printed = subprocess.check_output(["objdump", "-p", program], text=True).split()
    versions = [
        tuple(map(int, word[6:].split("."))) for word in printed if word.startswith("GLIBC_2")
    ]
    assert glibc_needed([program, __file__]) == max(
        versions + [(2, 36)] * ("GLIBC_ABI_DT_RELR" in printed)
    )
    assert made.needs["glibc"].startswith("2.")


def test_an_old_glibc_is_refused(made, target):
    fake = "import os\nos.confstr = lambda name: 'glibc 2.1'\n"
    write(target.root, {"old/sitecustomize.py": fake})
    error = target.error("install", made.file, code=1, env={"PYTHONPATH": str(target.root / "old")})
    assert error["code"] == "glibc"
    assert made.needs["glibc"] in error["cause"]
    assert list(target.work.iterdir()) == []


def through_a_link_of_another_package(export):
    packed = export["packages"]["pure"]
    packed["output"]["files"]["lib/compiler/planted"] = ["folder", ""]
    name = records.digest(msgspec.convert(packed["output"], Output))
    packed["result"]["output"] = export["contents"]["packages"]["pure"]["output"] = name


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda export: export["contents"]["python"].update(version="3.4"), "python"),
        (lambda export: export["contents"]["python"].update(abi="cpython-debug"), "python"),
        (lambda export: export.update(machine="vax"), "machine"),
        (through_a_link_of_another_package, "damaged"),
    ],
)
def test_an_export_that_does_not_fit_writes_nothing(made, target, change, code):
    file = altered(made, target, lambda index: change(index["body"]["subject"]))
    assert target.error("install", file, code=1)["code"] == code
    assert list(target.work.iterdir()) == []
    assert not (made.host / "planted").exists()


def test_a_cut_or_unsigned_file_and_a_foreign_prefix_are_refused(made, target):
    write(target.root, {"cut": made.file.read_bytes()[:-100], "mine/file": "mine"})
    assert target.error("install", target.root / "cut", code=1)["code"] == "damaged"
    trusting = {"BABS_TRUSTED_KEYS": "ed25519:" + "A" * 43 + "="}
    assert target.error("install", made.file, code=1, env=trusting)["code"] == "untrusted"
    assert target.error("install", made.file, "--prefix", target.root / "mine")["code"] == "prefix"
    assert list(target.work.iterdir()) == []


def test_a_package_that_is_not_relocatable_needs_its_prefix(ground):
    lacking = [
        "echo 'void gone(void) {}' | cc -shared -xc - -o libgone.so",
        'echo "void gone(void); int main(void) { gone(); }" | cc -xc - -L. -lgone -o "$DESTDIR$PREFIX/needy"',
    ]
    ground.package("fixed", run=[*COPY, *lacking], relocatable=False)
    prefix, file = ground.root / "opt/rocm", ground.root / "sdk.tar.zst"
    ground.babs("-b", "--prefix", prefix)
    assert ground.error("export", ground.root)["code"] == "export-path"
    assert f"--prefix {prefix}" in ground.babs("export", file).stdout
    shutil.rmtree(prefix.parent)
    assert (
        ground.error("install", file, "--prefix", "elsewhere", code=1)["code"] == "not-relocatable"
    )
    assert "lacks libgone.so" in ground.babs("install", file, "--prefix", prefix).stderr
    assert (prefix / "share/fixed/file.txt").read_text() == "fixed\n"
