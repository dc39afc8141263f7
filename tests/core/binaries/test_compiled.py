"""The audit against LLVM's own tools, on files that they compile."""

import re
import subprocess

import pytest

from core.binaries.containers import compressed, wheel, write_files
from stackbuild.core.binaries.report import audit_path

GPUS = ["gfx1030", "gfx90a:sramecc-:xnack+", "gfx90a:sramecc-:xnack-"]


def targets(path):
    report = audit_path(path)
    assert report.damaged == {}
    return report.targets[str(path)]


@pytest.fixture(scope="module")
def objects(llvm):
    """Each for other GPUs, so that a bundle that is passed over shows."""
    return [
        llvm.hip("plain.o", GPUS),
        llvm.hip("packed.o", ["gfx1100", "gfx906"], "--offload-compress"),
        llvm.hip("generic.o", ["gfx11-generic"], "-mcode-object-version=6"),
    ]


@pytest.fixture(scope="module")
def listed(llvm, objects):
    return [llvm.listed(llvm.fatbin(path)) for path in objects]


@pytest.fixture(scope="module")
def everything(listed):
    return sorted(target for group in listed for target in group)


def test_objects_agree_with_the_bundler(objects, listed):
    assert listed == [GPUS, ["gfx1100", "gfx906"], ["gfx11-generic"]]
    assert b"CCOB" in objects[1].read_bytes()
    assert [targets(path) for path in objects] == listed


def test_files_lists_processors_without_features(objects):
    assert audit_path(objects[0]).files == {str(objects[0]): ["gfx1030", "gfx90a"]}


@pytest.mark.parametrize(
    "flags", [["-shared"], ["-r"], ["-s", "-e0", "--unresolved-symbols=ignore-all"]]
)
def test_linked_files_hold_a_bundle_for_each_source(llvm, objects, everything, tmp_path, flags):
    llvm.run("ld.lld", *flags, *objects, "-o", tmp_path / "linked")
    assert targets(tmp_path / "linked") == everything


@pytest.mark.parametrize("flavour", ["gnu", "bsd"])
def test_static_archives(llvm, objects, everything, tmp_path, flavour):
    odd = write_files(tmp_path, {"a_long_name_and_an_odd_size.txt": b"odd"})
    archive = tmp_path / "all.a"
    llvm.run("llvm-ar", f"--format={flavour}", "rc", archive, *odd.iterdir(), *objects)
    assert targets(archive) == everything


def test_an_archive_that_is_cut_between_members_is_damaged(llvm, objects, tmp_path):
    llvm.run("llvm-ar", "rc", tmp_path / "cut.a", *objects)
    data = (tmp_path / "cut.a").read_bytes()
    write_files(tmp_path, {"cut.a": data[: data.index(b"generic.o/")]})
    assert "truncated" in audit_path(tmp_path).damaged["cut.a"]


def test_a_wheel_stands_under_its_own_path(llvm, objects, everything, tmp_path):
    llvm.run("llvm-ar", "rc", llvm.folder / "inner.a", *objects[1:])
    members = {
        "pkg/__init__.py": b"",
        # Large enough to be unpacked to disk.
        "pkg/_C.so": objects[0].read_bytes() + bytes(9 << 20),
        "pkg/lib/inner.a": (llvm.folder / "inner.a").read_bytes(),
    }
    write_files(tmp_path, {"whl/pkg-1-py3-none-any.whl": wheel(members)})
    assert audit_path(tmp_path).targets == {"whl/pkg-1-py3-none-any.whl": everything}


def test_relocatable_device_code(llvm):
    path = llvm.hip("rdc.o", GPUS[:2], "-fgpu-rdc")
    assert targets(path) == llvm.listed(path) == GPUS[:2]


def test_the_new_driver(llvm):
    path = llvm.hip("driver.o", GPUS[:2], "-fgpu-rdc", "--offload-new-driver")
    dump = llvm.run("llvm-objdump", "--offloading", path)
    assert targets(path) == sorted(re.findall(r"^arch +(\S+)", dump, re.M)) == GPUS[:2]


@pytest.mark.parametrize("method", ["zlib", "zstd"])
@pytest.mark.parametrize("version", [1, 2])
def test_the_bundler_reads_the_headers_that_these_tests_write(llvm, objects, version, method):
    """LLVM 19 writes only version 2 with zstd, and does not know version 3."""
    path = llvm.folder / f"{method}{version}.co"
    path.write_bytes(compressed(llvm.fatbin(objects[0]).read_bytes(), version, method))
    assert targets(path) == llvm.listed(path) == GPUS


@pytest.mark.parametrize("version", [4, 5, 6])
def test_bare_code_objects(llvm, version):
    flags = ["--cuda-device-only", "--no-gpu-bundle-output", f"-mcode-object-version={version}"]
    path = llvm.hip(f"bare{version}.hsaco", ["gfx942:sramecc+:xnack-"], *flags)
    assert targets(path) == ["gfx942:sramecc+:xnack-"]


def test_every_processor_that_llvm_knows(llvm, tmp_path):
    usage = subprocess.run(
        [llvm.tools / "llc", "-march=amdgcn", "-mcpu=help"], capture_output=True, input=b""
    )
    names = set(re.findall(r"Select the (gfx\S+) processor", usage.stderr.decode()))
    assert len(names) > 40
    (llvm.folder / "empty.s").write_text("")
    for name in names:
        options = ["-triple=amdgcn-amd-amdhsa", "--amdhsa-code-object-version=6", "-filetype=obj"]
        llvm.run("llvm-mc", *options, f"-mcpu={name}", "empty.s", "-o", tmp_path / name)
    assert audit_path(tmp_path).files == {name: [name] for name in names}


def test_debugging_symbols_hold_no_code(llvm, objects, tmp_path):
    llvm.run("ld.lld", "-shared", objects[0], "-o", tmp_path / "lib.so")
    llvm.run("llvm-objcopy", "--only-keep-debug", tmp_path / "lib.so", tmp_path / "lib.debug")
    report = audit_path(tmp_path)
    assert (list(report.files), report.damaged) == (["lib.so"], {})
