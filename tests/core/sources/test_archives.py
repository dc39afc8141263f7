"""Archives stay inside their folder, and within the limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import subprocess
import tarfile
import tracemalloc
import zipfile

import pytest
import zstandard

from stackbuild.core.sources import archives
from stackbuild.core.system.git import Repository
from stackbuild.errors import WorkError
from support.playground import write


def entry(name, content=b"", *, form=tarfile.GNU_FORMAT, **fields):
    info = tarfile.TarInfo(name)
    for key, value in {"size": len(content), **fields}.items():
        setattr(info, key, value)
    return info.tobuf(form) + content + bytes(-len(content) % 512)


def link(name, target, kind=tarfile.SYMTYPE):
    return entry(name, type=kind, linkname=target)


def zipped(name, content=b"x", *, claims=None, flags=0):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
        archive.filelist[0].file_size = claims or len(content)
        archive.filelist[0].flag_bits |= flags
    return buffer.getvalue()


def unpacked(folder, content):
    write(folder, {"archive": content if content[:2] == b"PK" else content + bytes(1024)})
    repository = Repository(folder / "git", bare=True)
    return repository.entries(archives.commit(repository, folder / "archive"))


def refusal(folder, content):
    with pytest.raises(WorkError) as caught:
        unpacked(folder, content)
    return caught.value


UNSOUND = {
    "up": (entry("top/../../outside"), "leads out"),
    "below a link": (link("a", "..") + entry("a/outside"), "below the link"),
    "link over a folder": (entry("a/b/outside") + link("a", ".."), "below the link"),
    "hard link up": (link("a", "../outside", tarfile.LNKTYPE), "leads out"),
    "hard link to nothing": (link("a", "b", tarfile.LNKTYPE), "no earlier member"),
    "long name": (entry("a/" * 3000 + "b"), "no file can be named"),
    "null": (entry("a", form=tarfile.PAX_FORMAT, pax_headers={"path": "a\0b"}), "no file can"),
    "negative size": (entry("a") + entry("b", size=-512), "bad header"),
    "garbled header": (entry("a") + b"x" * 512 + entry("b"), "bad header"),
    "endless headers": (entry("a", b"b", type=tarfile.GNUTYPE_LONGNAME) * 2000, "recursion"),
    "cut short": (entry("a", size=9999), "shorter than its header"),
    "deb in a circle": (b"!<arch>\n" + b"a".ljust(48) + b"-60".ljust(10) + b"`\n", "no data.tar"),
    "zip up": (zipped("../outside"), "leads out"),
    "zip cut short": (zipped("a", claims=99), "shorter"),
    "zip with a password": (zipped("a", flags=1), "password"),
}


@pytest.mark.parametrize("kind", UNSOUND)
def test_an_unsound_archive_is_refused(tmp_path, kind):
    content, words = UNSOUND[kind]
    error = refusal(tmp_path / "inside", content)
    assert error.code == "archive" and words in error.cause
    assert not list(tmp_path.rglob("outside"))


@pytest.mark.parametrize(
    "content",
    [
        entry("a", size=65 << 30),
        entry(".git/a", size=65 << 30),
        entry("a", type=b"Z", size=65 << 30),
        entry("a", type=tarfile.XHDTYPE, size=1 << 30),
        zipped("a", claims=65 << 30),
    ],
    ids=["file", "ignored file", "unknown type", "header", "zip"],
)
def test_a_size_past_the_limit_is_refused_before_it_is_read(tmp_path, content):
    assert refusal(tmp_path, content).code == "too-large"


@pytest.mark.parametrize("form", ["gnu", "pax"])
def test_the_holes_of_a_sparse_file_count(ground, form):
    with (ground.root / "holes").open("wb") as stream:
        stream.truncate(65 << 30)
    subprocess.run(
        ["tar", f"--format={form}", "-Scf", "a.tar", "holes"], cwd=ground.root, check=True
    )
    (ground.root / "holes").unlink()
    path = ground.root / "a.tar"
    source = {"archive": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    ground.package("a", source=source)
    assert ground.json("-b", code=1)["packages"]["a"]["code"] == "too-large"


def test_folders_and_hard_links_count(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_MEMBERS", 3)
    monkeypatch.setattr(archives, "MOST_BYTES", 20)
    folder, twin = entry("d", type=tarfile.DIRTYPE), link("b", "a", tarfile.LNKTYPE)
    assert list(unpacked(tmp_path, folder + entry("a", bytes(10)) + twin)) == ["a", "b"]
    assert "members" in refusal(tmp_path, folder * 4).cause
    assert "unpacks to" in refusal(tmp_path, entry("a", bytes(11)) + twin).cause


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lzma.compress, zstandard.compress]
)
def test_each_compression_is_read_in_pieces(tmp_path, compress):
    """Also from several streams, as parallel compressors write them."""
    size = 32 << 20
    content = compress(entry("a", size=size)) + compress(bytes(1 << 20)) * 32
    content += compress(link("absolute", "/usr/lib") + bytes(10240))
    write(tmp_path, {"archive": content})
    repository = Repository(tmp_path / "git", bare=True)
    tracemalloc.start()
    try:
        commit = archives.commit(repository, tmp_path / "archive")
        assert tracemalloc.get_traced_memory()[1] < size * 3 // 4
    finally:
        tracemalloc.stop()
    assert repository.run("cat-file", "-s", f"{commit}:a") == str(size)
    assert repository.run("cat-file", "-p", f"{commit}:absolute") == "/usr/lib"


@pytest.mark.parametrize("method", ["none", "gzip", "xz", "zstd"])
def test_each_kind_of_debian_package(tmp_path, method):
    control = "Package: a\nVersion: 1\nArchitecture: all\nMaintainer: t\nDescription: a\n"
    write(tmp_path, {"a/DEBIAN/control": control, "a/usr/one": bytes(20480), "a/usr/two": "2"})
    argv = ["dpkg-deb", f"-Z{method}", "--build", "a", "a.deb"]
    subprocess.run(argv, cwd=tmp_path, check=True, capture_output=True)
    repository = Repository(tmp_path / "git", bare=True)
    commit = archives.commit(repository, tmp_path / "a.deb")
    assert list(repository.entries(commit)) == ["one", "two"]
    assert repository.run("cat-file", "-p", f"{commit}:two") == "2"


@pytest.mark.parametrize("compress", [bytes, lzma.compress])
@pytest.mark.parametrize("top", ["", 'a "top"/'])
def test_hard_links_and_repeated_members_end_as_tar_leaves_them(tmp_path, top, compress):
    content = entry(f"{top}a", b"old", mode=0o755) + entry(f"{top}d/whole", bytes(512))
    content += link(f"{top}d/b", f"{top}a", tarfile.LNKTYPE) + entry(f"{top}a", b"new")
    content += link(f"{top}a", f"{top}a", tarfile.LNKTYPE)
    found = unpacked(tmp_path, compress(content + bytes(1024)))
    git = Repository(tmp_path / "git", bare=True)
    assert {
        path: (line[:6], git.raw("cat-file", "blob", line.split()[2]))
        for path, line in found.items()
    } == {"a": ("100644", b"new"), "d/b": ("100755", b"old"), "d/whole": ("100644", bytes(512))}
