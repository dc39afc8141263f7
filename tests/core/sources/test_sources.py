"""Fetching, patching, and never losing local work."""

import hashlib
import io
import json
import shutil
import subprocess
import tarfile
import threading
import zipfile

import pytest

from support.playground import GIT_ENV, commit, git, send, write

LINES = "".join(f"line {number}\n" for number in range(20))


def test_only_the_pinned_commit_is_fetched_and_it_is_kept(ground):
    ground.package("a")
    pinned = commit(ground.upstream("a"), {"file.txt": "second"})
    commit(ground.upstream("a"), {"file.txt": "third"})
    ground.change("a", source={"rev": pinned})
    ground.babs("-f")
    shutil.rmtree(ground.upstream("a"))
    ground.babs("-i", "-b", "--offline")
    assert ground.installed("a") == "second"
    assert git(ground.source("a"), "rev-list", "HEAD") == pinned


def test_an_abbreviated_commit_falls_back_to_a_full_fetch(ground):
    ground.package("a")
    pinned = commit(ground.upstream("a"), {"file.txt": "second"})
    commit(ground.upstream("a"), {"file.txt": "third"})
    ground.change("a", source={"rev": pinned[:10]})
    ground.babs("-b")
    assert ground.installed("a") == "second"


def test_a_branch_moves_on_fetch_unless_it_is_locked(ground):
    ground.package("a")
    ground.change("a", source={"rev": "main"})
    ground.babs("-b")
    second = commit(ground.upstream("a"), {"file.txt": "second"})
    assert ground.built() == set()
    ground.babs("-f", "-b")
    assert ground.installed("a") == "second"
    assert ground.json("lock")["commits"] == {"a": second}
    assert json.loads((ground.stack / "babs.lock").read_text())["format"] == 1
    commit(ground.upstream("a"), {"file.txt": "third"})
    ground.babs("-f", "-b")
    assert ground.installed("a") == "second"
    ground.babs("lock")
    ground.babs("-b")
    assert ground.installed("a") == "third"


def test_lock_records_the_commit_of_an_annotated_tag(ground):
    ground.package("a")
    assert ground.json("lock")["commits"] == {"a": git(ground.upstream("a"), "rev-parse", "HEAD")}


def test_an_archive_arrives_byte_for_byte(ground):
    files = {
        ".gitignore": "*.txt\n",
        ".gitattributes": "* text eol=lf\n",
        "file.txt": b"a\r\nb\r\n",
    }
    ground.package("a", source=ground.archive("a", files))
    ground.babs("-b")
    assert (ground.sdk / "share/a/file.txt").read_bytes() == b"a\r\nb\r\n"
    assert git(ground.source("a"), "status", "--porcelain") == ""
    write(ground.source("a"), {"file.txt": "edited"})
    assert (ground.built(), ground.installed("a")) == ({"a"}, "edited")


def pinned(path):
    return {"archive": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_a_zip_file_and_a_plain_diff(ground):
    with zipfile.ZipFile(path := ground.root / "a.zip", "w") as zipped:
        zipped.writestr("top/file.txt", "old\n")
    ground.package("a", source=pinned(path))
    diff = "--- a/file.txt\r\n+++ b/file.txt\r\n@@ -1 +1 @@\r\n-old\r\n+new\r\n"
    write(ground.stack, {"patches/r1/a/0001-saved-on-windows.patch": diff})
    ground.babs("-b")
    assert ground.installed("a") == "new\n"


@pytest.mark.parametrize("member", ["../outside", "/outside", None])
def test_an_archive_that_escapes_or_is_none_is_refused(ground, member):
    with tarfile.open(path := ground.root / "a.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo(member or "x"), io.BytesIO())
    if member is None:
        path.write_text("<html>Please log in</html>")
    ground.package("a", source=pinned(path))
    assert ground.json("-b", code=1)["packages"]["a"]["code"] == "archive"
    assert not list(ground.root.rglob("outside"))


def test_a_wrong_checksum_builds_nothing(ground):
    ground.package("a", source=ground.archive("a", {"file.txt": "a"}) | {"sha256": "0" * 64})
    for _ in range(2):
        assert ground.json("-b", code=1)["packages"]["a"]["code"] == "checksum"
    assert not ground.sdk.exists()


def test_a_download_is_retried_resumed_and_kept(ground, serve):
    source = ground.archive("a", {"file.txt": "a"})
    content, asked = (ground.root / "archives/a.tar.gz").read_bytes(), []

    def answer(request):
        asked.append((request.path, request.headers["Range"]))
        if request.path == "/gone.tar.gz":
            send(request, 404, b"")
        elif len(asked) == 2:
            send(request, 503, b"")
        elif len(asked) == 3:
            send(request, 200, content[:50], len(content))
        else:
            send(request, 206, content[50:])

    url = serve(answer)
    ground.package("a", source=source | {"archive": [f"{url}/gone.tar.gz", f"{url}/a.tar.gz"]})
    assert ground.error("-b", "--offline", code=1)["code"] == "offline"
    said = ground.babs("-f", env={"BABS_RETRIES": "3"}).stderr
    assert "again in 1 s" in said and "again in 2 s" in said
    ground.babs("-b", "--offline")
    assert asked[0][0] == "/gone.tar.gz" and asked[3:] == [("/a.tar.gz", "bytes=50-")]


def test_downloads_run_side_by_side(ground, serve):
    both = threading.Barrier(2, timeout=30)

    def answer(request):
        both.wait()
        send(request, 200, (ground.root / f"archives{request.path}").read_bytes())

    url = serve(answer)
    for name in "ab":
        source = ground.archive(name, {"file.txt": name})
        ground.package(name, source=source | {"archive": f"{url}/{name}.tar.gz"})
    ground.babs("-i")
    assert (ground.source("b") / "file.txt").read_text() == "b"


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's tools")
def test_debian_packages_come_by_name_through_apt(ground, serve):
    mirror = ground.root / "mirror"
    control = "Package: tool\nVersion: 2-1\nArchitecture: all\nMaintainer: x\nDescription: x\n"
    write(ground.root / "deb", {"DEBIAN/control": control, "usr/file.txt": "binary"})
    mirror.mkdir()
    subprocess.run(["dpkg-deb", "-b", ground.root / "deb", mirror / "tool.deb"], check=True)
    source = ground.archive("lib", {"file.txt": "source"})
    shutil.copy(source.pop("archive"), tarball := mirror / "lib_1.orig.tar.gz")
    packaging = ground.archive("packaging", {"file.txt": "packaging"})
    shutil.copy(packaging.pop("archive"), diff := mirror / "lib_1-1.debian.tar.gz")
    deb_sum, deb_size = pinned(mirror / "tool.deb")["sha256"], (mirror / "tool.deb").stat().st_size
    sources = (
        "Package: lib\nBinary: lib\nVersion: 1-1\nDirectory: .\nChecksums-Sha256:\n"
        f" {source['sha256']} {tarball.stat().st_size} {tarball.name}\n"
        f" {'1' * 64} 10 lib_1.orig-missing.tar.xz\n"
        f" {packaging['sha256']} {diff.stat().st_size} {diff.name}\n"
    )
    packages = f"{control}Filename: tool.deb\nSize: {deb_size}\nSHA256: {deb_sum}\n"

    def answer(request):
        name = request.path.rsplit("/", 1)[1]
        index = {"Sources": sources, "Packages": packages}.get(name)
        if index or (mirror / name).is_file():
            send(request, 200, index.encode() if index else (mirror / name).read_bytes())
        else:
            send(request, 404, b"")

    ground.env["BABS_DEBIAN_MIRROR"] = serve(answer)
    debian = {"source": "lib", "version": "1-1", "file": tarball.name}
    ground.package("lib", source=source | {"debian": debian})
    ground.package("rules", source=packaging | {"debian": debian | {"file": diff.name}})
    ground.package(
        "tool", source={"debian": {"binary": "tool", "version": "2-1"}, "sha256": deb_sum}
    )
    ground.package("gone", source={"debian": debian | {"version": "0-1"}, "sha256": "2" * 64})
    assert ground.json("-b", "--keep-going", code=1)["packages"]["gone"]["code"] == "not-served"
    assert (ground.installed("lib"), ground.installed("tool")) == ("source", "binary")
    assert ground.installed("rules") == "packaging"


def test_extra_sources_and_downloads_reach_the_build(ground):
    extra = ground.repository("headers", {"h.txt": "header\n"})
    write(ground.root, {"table.bin": "table\n"})
    run = [
        'mkdir -p "$DESTDIR$PREFIX/share/a"',
        'cat {{ extra.h }}/h.txt {{ downloads.t }} > "$DESTDIR$PREFIX/share/a/file.txt"',
    ]
    sources = {"h": {"git": str(extra), "rev": "v1"}}
    ground.package(
        "a", run=run, extra_sources=sources, downloads={"t": pinned(ground.root / "table.bin")}
    )
    ground.patch("a.h", {"h.txt": "patched\n"}, repository="headers")
    ground.babs("-b")
    assert ground.installed("a") == "patched\ntable\n"
    ground.change("a", unknown_downloads="it asks a server", build={"env": {"X": "1"}})
    assert ground.error("-b", "--offline")["code"] == "offline"


def test_a_series_applies_whole_or_not_at_all(ground):
    ground.package("a", {"file.txt": "a\n", "other.txt": "o\n"})
    ground.package("top", depends=["a"])
    ground.patch("a", {"file.txt": "patched\n"})
    bad = ground.patch("a", {"other.txt": "p\n"}, number=2)
    bad.write_text(bad.read_text().replace("\n-o\n", "\n-something else\n"))
    for _ in range(2):
        packages = ground.json("-b", code=1)["packages"]
        assert (packages["a"]["code"], packages["top"]["status"]) == ("patch", "blocked")
        assert bad.name in packages["a"]["reason"]
    assert (ground.source("a") / "file.txt").read_text() == "a\n"
    assert not ground.sdk.exists()


def test_a_failed_fetch_does_not_build_the_old_source(ground):
    ground.package("a")
    ground.babs("-b")
    ground.change("a", source={"rev": "v9"})
    for flags in (["-b"], ["-i", "-b"], ["-b"]):
        assert ground.json(*flags, code=1)["packages"]["a"]["code"] == "fetch"


def test_git_settings_are_ignored_except_for_reaching_servers(ground):
    ground.package("a", {"file.txt": "a\n"})
    ground.patch("a", {"file.txt": "trailing space \n"})
    ground.change("a", source={"git": "alias://a"})
    config = f"""[url "{ground.root}/upstream/"]\ninsteadOf = alias://
[core]\nautocrlf = true\nhooksPath = {ground.root}/hooks\n[apply]\nwhitespace = error
[commit]\ngpgsign = true\n[user]\nuseConfigOnly = true\n"""
    write(
        ground.root, {"home/.gitconfig": config, "hooks/reference-transaction": "#!/bin/sh\nexit 1"}
    )
    (ground.root / "hooks/reference-transaction").chmod(0o755)
    ground.babs("-i", "-co", "-b", env={"GIT_DIR": "/nowhere", "GIT_INDEX_FILE": "/nowhere/index"})
    assert (ground.sdk / "share/a/file.txt").read_bytes() == b"trailing space \n"
    assert git(ground.source("a"), "log", "-1", "--format=%an: %s") == "Tester: Patch 1 of a"


def test_checkout_and_apply(ground):
    ground.package("a")
    ground.patch("a", {"file.txt": "patched\n"})
    file = ground.source("a") / "file.txt"
    ground.babs("-i")
    before, head = file.stat().st_mtime_ns, git(ground.source("a"), "rev-parse", "HEAD")
    assert "saved" not in ground.babs("-co", "-ap", "-ap").stdout
    assert (file.stat().st_mtime_ns, git(ground.source("a"), "rev-parse", "HEAD")) == (before, head)
    ground.babs("-co")
    assert file.read_text() == "a\n"
    assert ground.json("status")["packages"]["a"]["source"] == "not patched"
    ground.babs("-b")
    assert ground.installed("a") == "patched\n"


@pytest.mark.parametrize("flag", ["-co", "-ap", "-rs"])
def test_local_work_is_saved_and_the_printed_command_brings_it_back(ground, flag):
    ground.package("a", {"file.txt": "a\n", "gone.txt": "x\n", "hidden.txt": "h\n"})
    ground.package("b")
    ground.babs("-i")
    tree = ground.source("a")
    commit(tree, {"committed.txt": "committed\n"}, "My commit")
    git(tree, "update-index", "--assume-unchanged", "hidden.txt")
    edits = {"file.txt": "edited\n", "new dir/ü.bin": "\0\1", "hidden.txt": "quiet\n"}
    write(tree, edits | {"gone.txt": None})
    write(ground.source("b"), {"file.txt": "not named"})

    said = ground.babs(flag, "A").stdout
    assert git(tree, "status", "--porcelain") == "" and (tree / "hidden.txt").read_text() == "h\n"
    assert (ground.source("b") / "file.txt").read_text() == "not named"
    assert "My commit" in git(tree, "log", "--glob=refs/babs/saved", "--format=%s")
    command = next(line for line in said.splitlines() if line.startswith("  git -C"))
    subprocess.run(command, shell=True, check=True, env=GIT_ENV)
    for name, content in (edits | {"committed.txt": "committed\n"}).items():
        assert (tree / name).read_text() == content
    assert not (tree / "gone.txt").exists()


def test_an_ignored_file_in_the_way_of_a_patch_is_saved(ground):
    ground.package("a", {".gitignore": "notes\n", "file.txt": "a"})
    ground.babs("-i")
    write(ground.source("a"), {"notes": "mine\n"})
    ground.patch("a", {"notes": "theirs\n"})
    ground.babs("-ap")
    ref = git(ground.source("a"), "for-each-ref", "--format=%(refname)", "refs/babs")
    assert git(ground.source("a"), "show", f"{ref}:notes") == "mine"


def test_edits_carry_over_a_new_patch_or_stop_the_run(ground):
    ground.package("a", {"file.txt": LINES})
    ground.babs("-b")
    write(ground.source("a"), {"file.txt": LINES.replace("line 2\n", "mine\n"), "new.txt": "new"})
    ground.patch("a", {"file.txt": LINES.replace("line 18", "patched")})
    ground.babs("-b")
    both = LINES.replace("line 2\n", "mine\n").replace("line 18", "patched")
    assert (ground.installed("a"), ground.installed("a", "new.txt")) == (both, "new")

    ground.patch("a", {"file.txt": LINES.replace("line 2\n", "theirs\n")})
    assert ground.json("-b", code=1)["packages"]["a"]["code"] == "edit-conflict"
    assert (ground.source("a") / "file.txt").read_text() == both
    ground.babs("-i", "-co", "-ap", "-b")
    assert "theirs" in ground.installed("a")


def test_a_folder_that_babs_did_not_make_is_left_alone(ground):
    ground.package("a")
    write(ground.source("a"), {"precious": "mine"})
    for flag in ("-b", "-co"):
        assert ground.json(flag, code=1)["packages"]["a"]["code"] == "foreign-source"
    git(ground.source("a"), "init", "--quiet")
    ground.babs("-ca", "-b")
    ref = git(ground.source("a"), "for-each-ref", "--format=%(refname)", "refs/babs")
    assert git(ground.source("a"), "show", f"{ref}:precious") == "mine"


def test_trees_join_and_part_between_releases(ground):
    mono = ground.repository("mono", {"a/file.txt": "mono a", "b/file.txt": "mono b"})
    for name in "ab":
        ground.package(name, releases={"r2": {"source": {"git": str(mono), "subdir": name}}})
    ground.release("r2", extends="r1")
    ground.babs("-b")
    write(ground.source("b"), {"file.txt": "mine"})
    assert ground.json("-b", "--release", "r2", code=1)["packages"]["b"]["code"] == "edit-conflict"
    ground.babs("-ca", "-b", "--release", "r2")
    assert ground.installed("b") == "mono b"
    assert [path.read_text() for path in ground.source(".parked").glob("b-*/file.txt")] == ["mine"]
    ground.babs("-i", "-b")
    assert (ground.installed("b"), (ground.source("b") / "file.txt").read_text()) == ("b\n", "b\n")


def test_history_that_the_user_fetched_stays_visible(ground):
    ground.package("a")
    commit(ground.upstream("a"), {"file.txt": "second"}, tag="v1")
    ground.babs("-i")
    git(ground.source("a"), "fetch", "--unshallow")
    ground.babs("-ca")
    assert git(ground.source("a"), "rev-list", "--count", "HEAD") == "2"
