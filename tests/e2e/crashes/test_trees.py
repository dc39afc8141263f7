"""Work trees and downloads after a kill, a stall or damage."""

import os
import resource
import shutil
import subprocess
import threading

import pytest

from e2e.crashes.scenario import LINES, changed
from support.playground import GIT_ENV, commit, git, send, wait_for, write


def overwrite(path, how):
    if how == "deleted":
        path.unlink()
        return
    content = path.read_bytes()
    path.chmod(0o644)
    middle = len(content) // 2
    path.write_bytes(
        content[:middle] if how == "truncated" else content[:20] + bytes(len(content) - 20)
    )


def test_edits_survive_a_checkout_that_stopped_in_the_middle_of_a_file(ground):
    ground.package("a", {"a.txt": LINES, "big.txt": LINES, "z.txt": LINES})
    ground.babs("-b")
    tree, mine, big = ground.source("a"), changed(LINES, mine=2), LINES * 1000
    write(tree, {"a.txt": mine, "z.txt": mine, "mine.txt": "mine"})
    theirs = changed(LINES, theirs=20)
    commit(ground.upstream("a"), {"a.txt": theirs, "big.txt": big, "z.txt": theirs}, tag="v2")
    ground.change("a", source={"rev": "v2"})

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    for _ in range(2):
        assert ground.json("-b", code=1, preexec_fn=limit)["packages"]["a"]["code"] == "system"
        assert (tree / "big.txt").stat().st_size == 100_000
    assert "theirs" in (tree / "a.txt").read_text() and (tree / "z.txt").read_text() == mine
    for name in ("a.txt", "z.txt"):
        write(tree, {name: changed((tree / name).read_text(), later=10)})
    ground.babs("-b")
    everything = changed(LINES, mine=2, later=10, theirs=20)
    names = ("a.txt", "z.txt", "big.txt", "mine.txt")
    assert [ground.installed("a", name) for name in names] == [everything, everything, big, "mine"]


def test_a_stale_git_lock_is_cleared_and_one_in_use_is_respected(ground):
    ground.package("a", {"file.txt": LINES})
    ground.babs("-i")
    tree, go = ground.source("a"), ground.root / "go"
    write(tree, {"file.txt": changed(LINES, mine=2)})
    commit(ground.upstream("a"), {"new.txt": "new"}, tag="v2")
    ground.change("a", source={"rev": "v2"})
    editor = {"GIT_EDITOR": f"until test -e {go}; do sleep 0.1; done; echo Mine >"}
    with subprocess.Popen(["git", "commit", "-qa"], cwd=tree, env=GIT_ENV | editor) as user:
        try:
            wait_for((tree / ".git/COMMIT_EDITMSG").exists)
            assert ground.json("-b", code=1)["packages"]["a"]["code"] == "git-busy"
        finally:
            go.touch()
    assert (user.returncode, git(tree, "log", "-1", "--format=%s")) == (0, "Mine")

    commit(ground.upstream("a"), {"new.txt": "newer"}, tag="v3")
    ground.change("a", source={"rev": "v3"})
    cache = next(ground.work.glob(".babs/downloads/git/a-*"))
    for lock in (tree / ".git/index.lock", tree / ".git/HEAD.lock", cache / "shallow.lock"):
        lock.touch()
        os.utime(lock, (0, 0))
    ground.babs("-b")
    assert "mine" in ground.installed("a") and not list(ground.work.rglob(".git/*.lock"))


def test_a_fetch_that_was_killed_before_its_last_step_is_repeated(ground):
    ground.package("a")
    ground.change("a", source={"rev": commit(ground.upstream("a"), {"file.txt": "second"})})
    ground.package("b", source=ground.archive("b", {"file.txt": "b"}))
    ground.babs("-f")
    shutil.rmtree(ground.work / ".babs/downloads/pins")
    next(ground.work.glob(".babs/downloads/git/a-*/shallow")).unlink()
    for pack in ground.work.glob(".babs/downloads/git/*/objects/pack/*.pack"):
        pack.with_suffix(".keep").touch()
    assert ground.built() == {"a", "b"}
    assert git(ground.source("a"), "log", "--format=%s") == "Change"


@pytest.mark.parametrize("how", ["changed", "truncated", "deleted"])
def test_damaged_downloads_and_packs_are_fetched_again(ground, how):
    ground.package("a", {"file.txt": LINES})
    ground.patch("a", {"file.txt": changed(LINES, patched=20)})
    ground.package("b", source=ground.archive("b", {"file.txt": "b"}))
    ground.package("unused")
    ground.babs("-i")
    for name in ("b", "unused"):
        shutil.rmtree(ground.source(name))
    ground.patch("a", {"second.txt": ""}, number=2)
    write(ground.source("a"), {"mine.txt": "mine"})
    for pattern in ("*.pack", "b.tar.gz"):
        for path in ground.work.rglob(pattern):
            overwrite(path, how)
    overwrite(ground.source("a") / ".git/index", how)
    ground.babs("status")
    assert ground.built() == {"a", "b", "unused"}
    assert "patched" in ground.installed("a") and ground.installed("a", "mine.txt") == "mine"
    for name in ("a", "b", "unused"):
        git(ground.source(name), "fsck")
    assert git(ground.source("a"), "diff", "HEAD", "--name-only") == "mine.txt"


@pytest.fixture
def stall():
    """Blocks a server's thread until the test is over."""
    over = threading.Event()
    yield over.wait
    over.set()


def test_a_stalled_archive_resumes_where_it_stopped(ground, serve, stall):
    source = ground.archive("a", {"file.txt": "a"})
    content, asked = (ground.root / "archives/a.tar.gz").read_bytes(), []

    def answer(request):
        asked.append(wanted := request.headers["Range"])
        if wanted:
            send(request, 206, content[50:])
        else:
            send(request, 200, content[:50], len(content))
            stall()

    ground.package("a", source=source | {"archive": f"{serve(answer)}/a.tar.gz"})
    assert "timed out" in ground.babs("-b", env={"BABS_STALL_SECONDS": "2"}, code=1).stderr
    assert (ground.built(), asked) == ({"a"}, [None, "bytes=50-"])


def test_a_damaged_partial_download_starts_over(ground, serve):
    source = ground.archive("a", {"file.txt": "a"})
    content = (ground.root / "archives/a.tar.gz").read_bytes()
    write(ground.work, {f".babs/downloads/partial/{source['sha256']}/a.tar.gz": bytes(50)})

    def answer(request):
        send(request, *((206, content[50:]) if request.headers["Range"] else (200, content)))

    ground.package("a", source=source | {"archive": f"{serve(answer)}/a.tar.gz"})
    assert (ground.built(), ground.installed("a")) == ({"a"}, "a")


def test_a_stalled_git_server_is_asked_again(ground, serve, stall):
    repository, asked = ground.repository("a", {"file.txt": "a"}), []
    git(repository, "update-server-info")

    def answer(request):
        asked.append(path := repository / ".git" / request.path[1:].partition("?")[0])
        if len(asked) == 1:
            stall()
        send(request, *((200, path.read_bytes()) if path.is_file() else (404, b"")))

    ground.package("a", source={"git": f"{serve(answer)}/", "rev": "v1"})
    said = ground.babs("-b", env={"BABS_STALL_SECONDS": "2", "BABS_RETRIES": "2"}).stderr
    assert "last 2 seconds" in said and ground.installed("a") == "a"


def test_apt_gives_up_on_a_stalled_mirror(ground, serve, stall, program):
    program("apt-get")
    stalled = []

    def answer(request):
        if not stalled:
            stalled.append(request.path)
            stall(100)
            stalled.append("apt waited")
        send(request, 404, b"")

    ground.package("a", source={"debian": {"binary": "a", "version": "1"}, "sha256": "1" * 64})
    env = {"BABS_STALL_SECONDS": "1", "BABS_DEBIAN_MIRROR": serve(answer)}
    assert ground.json("-f", env=env, code=1)["packages"]["a"]["code"] == "download"
    assert len(stalled) == 1
