import shutil
import subprocess

import pytest

from core.bases.mirror import Mirror, essential_packages
from stackbuild.core.sources.debian import DebianArchive


@pytest.fixture(scope="session")
def shared(tmp_path_factory, worker_id):
    """A folder that all of pytest's workers share."""
    folder = tmp_path_factory.getbasetemp()
    return folder if worker_id == "master" else folder.parent


@pytest.fixture(autouse=True)
def bwrap(program):
    path = program("bwrap")
    if subprocess.run([path, "--unshare-all", "--ro-bind", "/", "/", "true"]).returncode:
        program("a bubblewrap that may make namespaces")
    return path


@pytest.fixture(scope="session")
def real_mirror():
    return DebianArchive("", "").known_mirror()


@pytest.fixture
def debian(ground, shared, real_mirror, program):
    """A playground whose builds run in the real debian-13, which is made once for all tests."""
    if not real_mirror:
        program("an apt that knows a Debian mirror")
    ground.env |= {"BABS_BASE": "debian-13", "XDG_CACHE_HOME": str(shared / "cache")}
    return ground


@pytest.fixture(params=["sandbox", "base"])
def confined(request, ground):
    """A playground with each kind of confinement."""
    if request.param == "base":
        return request.getfixturevalue("debian")
    ground.env["BABS_SANDBOX"] = "true"
    return ground


@pytest.fixture
def mirror(ground, shared, real_mirror, program, serve):
    """A signed mirror on loopback, and the base `small`, which is made from it."""
    for name in ("mmdebstrap", "gpg", "dpkg-deb"):
        program(name)
    if not real_mirror:
        program("an apt that knows a Debian mirror")
    yield Mirror(ground, essential_packages(shared, real_mirror), serve)
    shutil.rmtree(ground.root / "home/.cache", ignore_errors=True)
