"""Debian pins come from the mirror, the manifest's URLs or the snapshot archive, with or without apt."""

import gzip
import hashlib
import json
import lzma
import os
import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote

import pytest

from stackbuild.core.sources.debian import architecture
from support.playground import send, write

PACKAGES = f"main/binary-{architecture()}/Packages"
TOOL = {"binary": "tool", "version": "1:2.0-1+b1"}
TOOL_LISTING = "/mr/binary/tool/1:2.0-1+b1/binfiles"
LIB = {"source": "lib", "version": "3:1+dfsg-1", "file": "lib_1+dfsg.orig.tar.gz"}


def sha256(data):
    return hashlib.sha256(data).hexdigest()


class Site:
    """A server of `pages`, each of which is bytes or a status. It notes what it is asked for."""

    def __init__(self, serve):
        self.pages, self.asked, self.ranges, self.logins = {}, [], [], set()
        self.otherwise = 404
        self.cut_once = None
        self.url = serve(lambda request: self.answer(request))

    def answer(self, request):
        self.asked.append(path := unquote(request.path))
        self.logins.add(request.headers["Authorization"])
        page = self.pages.get(path, self.otherwise)
        if isinstance(page, int):
            send(request, page, b"")
        elif page == self.cut_once:
            self.cut_once = None
            send(request, 200, page[:3], len(page))
        elif wanted := request.headers["Range"]:
            self.ranges.append(wanted)
            send(request, 206, page[int(wanted[6:-1]) :])
        else:
            send(request, 200, page)


class Mirror(Site):
    def add(self, suite, binaries, suffix=".xz"):
        """Serve a suite with version 1 of each of `binaries`, and with no sources."""
        index = ""
        for name, data in binaries.items():
            self.pages[f"/pool/{name}_1_all.deb"] = data
            index += f"Package: {name}\nVersion: 1\nArchitecture: all\nSize: {len(data)}\n"
            index += f"Filename: pool/{name}_1_all.deb\nSHA256: {sha256(data)}\n\n"
        pack = {".xz": lzma.compress, ".gz": gzip.compress, "": bytes}[suffix]
        self.pages[f"/dists/{suite}/{PACKAGES}{suffix}"] = pack(index.encode())
        self.pages[f"/dists/{suite}/main/source/Sources{suffix}"] = pack(b"Package: other\n")


class Snapshot(Site):
    def add(self, listing, *files):
        """Each of `files` is its architecture or name, and its bytes."""
        result, names = [], {}
        for label, data in files:
            self.pages[f"/file/{(sha1 := hashlib.sha1(data).hexdigest())}"] = data
            result.append({"hash": sha1} | ({"architecture": label} if "bin" in listing else {}))
            names[sha1] = [{"name": "an earlier name", "size": 1}, {"name": label, "size": 1}]
        more = {"fileinfo": names} if "fileinfo=1" in listing else {}
        self.pages[listing] = json.dumps({"_comment": "foo", "result": result} | more).encode()


@pytest.fixture
def mirror(ground, serve):
    site = Mirror(serve)
    ground.env["BABS_DEBIAN_MIRROR"] = site.url
    return site


@pytest.fixture
def snapshot(ground, serve):
    site = Snapshot(serve)
    ground.env["BABS_DEBIAN_SNAPSHOT"] = f"{site.url}/"
    return site


@pytest.fixture
def no_apt(ground):
    """Leaves every program on the PATH but apt."""
    (folder := ground.root / "bin").mkdir()
    for place in map(Path, os.environ["PATH"].split(":")):
        for path in place.glob("*"):
            if not path.name.startswith("apt") and not os.path.lexists(folder / path.name):
                (folder / path.name).symlink_to(path)
    ground.env["PATH"] = str(folder)


@pytest.fixture
def host_apt(ground, program):
    """Gives the host's apt no sources. Returns a function that sets them."""
    apt, folder = program("apt-get"), ground.root / "apt"
    config = f'Dir::Etc "{folder}";\nDir::State "{folder}";\nDir::Cache "{folder}";\n'
    config += f'Dir::State::status "{os.devnull}";\nAcquire::Retries "0";\n'
    write(folder, {"host.conf": config, "sources.list": "", "lists/partial/.keep": ""})
    ground.env["APT_CONFIG"] = str(folder / "host.conf")

    def set_sources(urls, *, update):
        lines = [f"deb [trusted=yes] {url} stable main\n" for url in urls]
        write(folder, {"sources.list": "".join(lines)})
        if update:
            subprocess.run([apt, "update"], env=ground.env, check=True, capture_output=True)

    return set_sources


@pytest.fixture(params=["no_apt", "host_apt"])
def any_host(request):
    request.getfixturevalue(request.param)


def pin(ground, debian, data, name="a", **keys):
    """Add a package that downloads one Debian file."""
    download = {"debian": debian, "sha256": sha256(data), **keys}
    ground.package(name, downloads={"file": download})


def kept(ground):
    return {path.name: path.read_bytes() for path in ground.work.glob("**/files/*/*")}


def failure(ground):
    return ground.json("-f", code=1)["packages"]["a"]


def test_a_dropped_binary_comes_from_the_snapshot_archive(ground, mirror, snapshot, any_host):
    mirror.add("trixie", {"other": b"other"})
    snapshot.add(TOOL_LISTING, ("s390x", b"foreign"), (architecture(), b"tool"))
    pin(ground, TOOL, b"tool")
    ground.babs("-f")
    assert kept(ground) == {f"tool_2.0-1+b1_{architecture()}.deb": b"tool"}
    assert mirror.asked and len(snapshot.asked) == 2


def test_a_source_builds_on_a_host_that_knows_no_mirror(ground, snapshot, any_host):
    source = ground.archive("lib", {"file.txt": "source"})
    data = Path(source.pop("archive")).read_bytes()
    files = [("lib.dsc", b"dsc"), (LIB["file"], b"a namesake"), (LIB["file"], data)]
    snapshot.add("/mr/package/lib/3:1+dfsg-1/srcfiles?fileinfo=1", *files)
    ground.package("lib", source=source | {"debian": LIB})
    ground.babs("-b")
    assert ground.installed("lib") == "source"
    assert len(snapshot.asked) == 3


def test_the_mirror_comes_first_and_then_the_manifests_urls(
    ground, mirror, snapshot, serve, any_host
):
    mirror.add("trixie", {"a": b"from the mirror"})
    (own := Site(serve)).pages["/b.deb"] = b"from the manifest"
    pin(ground, {"binary": "a", "version": "1"}, b"from the mirror", archive=f"{own.url}/a.deb")
    pin(ground, TOOL, b"from the manifest", "b", archive=f"{own.url}/b.deb")
    ground.babs("-f")
    assert set(kept(ground)) == {"a_1_all.deb", "b.deb"}
    assert (own.asked, snapshot.asked) == (["/b.deb"], [])


def test_the_next_run_resumes_a_download_from_the_snapshot_archive(
    ground, mirror, snapshot, any_host
):
    mirror.add("trixie", {"other": b"other"})
    snapshot.add(TOOL_LISTING, ("all", b"a tool"))
    snapshot.cut_once = b"a tool"
    pin(ground, TOOL, b"a tool")
    assert failure(ground)["code"] == "download"
    ground.babs("-f")
    assert (kept(ground), snapshot.ranges) == ({"tool_2.0-1+b1_all.deb": b"a tool"}, ["bytes=3-"])


def test_each_index_is_read_once_for_many_files(ground, mirror, any_host):
    downloads = {}
    for suite, suffix in {"trixie": ".xz", "forky": ".gz", "sid": ""}.items():
        binaries = {f"{suite}{n}": f"{suite} {n}".encode() for n in range(3)}
        mirror.add(suite, binaries, suffix)
        for name, data in binaries.items():
            downloads[name] = {"debian": {"binary": name, "version": "1"}, "sha256": sha256(data)}
    ground.package("a", downloads=downloads)
    ground.babs("-f")
    assert len(kept(ground)) == 9
    assert len(mirror.asked) == len(set(mirror.asked))


def test_without_apt_a_source_is_found_and_resumed_behind_a_login(ground, mirror, no_apt):
    index = f"Package: lib\nChecksums-Sha256:\n {'1' * 64} 3 lib.dsc\n"
    index += f" {sha256(b'source')} 6 {LIB['file']}\nDirectory: pool/lib\n"
    mirror.pages["/dists/trixie/main/source/Sources.xz"] = b"damaged" * 10
    mirror.pages["/dists/sid/main/source/Sources.xz"] = lzma.compress(index.encode())
    mirror.pages[f"/pool/lib/{LIB['file']}"] = mirror.cut_once = b"source"
    pin(ground, LIB, b"source")
    env = {"BABS_DEBIAN_MIRROR": mirror.url.replace("//", "//me:s%40cret@"), "BABS_RETRIES": "1"}
    said = ground.babs("-f", env=env).stderr
    assert (kept(ground), mirror.ranges) == ({LIB["file"]: b"source"}, ["bytes=3-"])
    assert mirror.logins == {f"Basic {b64encode(b'me:s@cret').decode()}"}
    assert "trying again" in said and "cret" not in said


def test_a_mirror_that_is_down_does_not_delay_every_file(ground, mirror, snapshot, no_apt):
    mirror.otherwise, downloads = 503, {}
    for name in (f"tool{n}" for n in range(30)):
        snapshot.add(f"/mr/binary/{name}/1/binfiles", ("all", data := name.encode()))
        downloads[name] = {"debian": {"binary": name, "version": "1"}, "sha256": sha256(data)}
    ground.package("a", downloads=downloads)
    ground.babs("-f")
    assert len(kept(ground)) == 30
    assert 0 < mirror.asked.count(f"/dists/sid/{PACKAGES}.xz") < 15


def test_the_error_names_each_place_that_lacks_the_file(ground, mirror, snapshot, serve, any_host):
    mirror.add("trixie", {"other": b"other"})
    own = Site(serve)
    pin(ground, TOOL, b"tool", archive=f"{own.url}/tool.deb")
    error = failure(ground)
    assert error["code"] == "not-served"
    assert all(site.url in error["reason"] for site in (mirror, own, snapshot))
    ground.env["BABS_DEBIAN_SNAPSHOT"] = "none"
    error = failure(ground)
    assert error["code"] == "not-served" and "debian_snapshot" in error["hint"]
    assert len(snapshot.asked) == 1


def test_a_listed_file_that_the_mirror_lacks_is_not_served(ground, mirror, any_host):
    mirror.add("trixie", {"a": b"data"})
    del mirror.pages["/pool/a_1_all.deb"]
    pin(ground, {"binary": "a", "version": "1"}, b"data")
    assert failure(ground)["code"] == "not-served"


def test_an_index_that_fails_does_not_mean_that_the_file_is_gone(ground, mirror, no_apt):
    mirror.add("trixie", {"other": b"other"})
    mirror.pages[f"/dists/sid/{PACKAGES}.xz"] = 503
    pin(ground, TOOL, b"tool")
    assert failure(ground)["code"] == "download"


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (503, "download"),
        (b"<html>Are you a robot?</html>", "download"),
        (b'{"result": [{"hash": "../x", "architecture": "all"}]}', "download"),
        (b'{"result": []}', "not-served"),
        (None, "checksum"),
    ],
)
def test_bad_answers_of_the_snapshot_archive(ground, snapshot, no_apt, answer, code):
    snapshot.add(TOOL_LISTING, ("all", b"something else"))
    if answer:
        snapshot.pages[TOOL_LISTING] = answer
    pin(ground, TOOL, b"tool")
    assert (failure(ground)["code"], kept(ground)) == (code, {})


def test_with_nowhere_to_ask_the_error_names_the_setting(ground, any_host):
    pin(ground, TOOL, b"tool")
    error = failure(ground)
    assert error["code"] == "no-mirror" and "debian_mirror" in error["hint"]


def test_offline_asks_nobody(ground, mirror, snapshot):
    pin(ground, TOOL, b"tool")
    assert ground.error("-b", "--offline", code=1)["code"] == "offline"
    assert mirror.asked == snapshot.asked == []


def test_the_snapshot_setting_is_checked(ground):
    assert ground.error("list", env={"BABS_DEBIAN_SNAPSHOT": "off"})["code"] == "setting"


@pytest.mark.parametrize("update", [True, False], ids=["with lists", "without lists"])
def test_only_debians_own_archive_counts_as_the_hosts_mirror(ground, serve, host_apt, update):
    site = Site(serve)
    owners = {
        "docker/debian": ("Docker", "Docker CE"),
        "security/debian": ("Debian", "Debian-Security"),
        "copy-of-debian": ("Debian", "Debian"),
    }
    index = b"Package: other\nVersion: 1\nArchitecture: all\n"
    for folder, (origin, label) in owners.items():
        release = f"Origin: {origin}\nLabel: {label}\nSuite: stable\nComponents: main\n"
        release += f"Date: Sat, 01 Jan 2022 00:00:00 UTC\nSHA256:\n {sha256(index)} {len(index)} {PACKAGES}\n"
        site.pages[f"/{folder}/dists/stable/Release"] = release.encode()
        site.pages[f"/{folder}/dists/stable/{PACKAGES}"] = index
    urls = [f"{site.url}/{folder}/" for folder in owners]
    pin(ground, TOOL, b"tool")
    host_apt(urls[:2], update=update)
    assert failure(ground)["code"] == "no-mirror"
    host_apt(urls, update=update)
    failure(ground)
    assert {path.partition("/dists/")[0] for path in site.asked if "/trixie/" in path} == {
        "/copy-of-debian"
    }
