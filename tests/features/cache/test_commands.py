"""The cache through the command line."""

import shutil
import stat

import pytest

from features.cache import servers
from support.playground import COPY


@pytest.mark.parametrize("place", ["http", "s3"], indirect=True)
def test_a_second_workspace_builds_and_fetches_nothing(ground, place):
    public = ground.babs("keygen", key := ground.root / "made.pem").stdout.strip()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    ground.package("low", run=[*COPY, "env", 'echo "$PREFIX" > "$DESTDIR$PREFIX/share/low/where"'])
    ground.package("top", depends=["low"])
    writing = {"BABS_SIGNING_KEY": str(key), "AWS_SECRET_ACCESS_KEY": servers.PASSWORD}
    first = ground.babs("-b", "--cache", place.push_url, "--push", env=writing)
    assert "warning" not in first.stderr
    assert "DESTDIR=" in ground.log("low")
    shutil.move(ground.work, old := ground.root / "old")
    (work := ground.root / "second place").mkdir()
    ground.work = work
    reading = {"BABS_TRUSTED_KEYS": public}
    statuses = ground.statuses("--cache", place.url, env=reading)
    assert statuses == {"low": "restored", "top": "restored"}
    assert ground.installed("low", "where") == f"{ground.sdk.resolve()}\n"
    assert not (work / "src_projects").exists()
    paths = [path for top in (old, work) for path in top.rglob("*") if not path.is_symlink()]
    written = [path.read_bytes() for path in paths if path.is_file()]
    everything = b"".join([*written, (first.stdout + first.stderr).encode()])
    assert b"dummy" not in everything
    assert b"t0k3n" not in everything


def test_a_damaged_entry_means_a_warning_and_a_build(ground, place):
    ground.package("one")
    ground.babs("-b", "--cache", place.url, "--push")
    (name,) = place.names()
    place.put(name[:64], place.get(name[:64])[:-40])
    shutil.rmtree(ground.work)
    ground.work.mkdir()
    done = ground.babs("-b", "--cache", place.url)
    assert done.stderr.count("ignoring the cache entry") == 1
    assert ground.installed("one") == "one\n"


def test_keygen_never_overwrites_a_key(ground, key):
    before = key.file.read_bytes()
    assert ground.error("keygen", key.file)["code"] == "key"
    assert key.file.read_bytes() == before
