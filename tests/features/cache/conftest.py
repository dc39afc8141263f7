import itertools
import os
import uuid
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

from features.cache import servers
from features.cache.members import Member
from stackbuild.features.cache import signing
from stackbuild.features.cache.shared import entry_path
from support.playground import write


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    """No client may find a proxy, a real account or an instance's metadata."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        patch.setenv("no_proxy", ",".join(filter(None, [os.getenv("no_proxy"), servers.LOOPBACK])))
        yield


@pytest.fixture(scope="session")
def s3(tmp_path_factory, only_loopback):
    if not (weed := servers.find_weed()):
        reason = "S3 WAS NOT TESTED: it needs `micromamba` or SeaweedFS's `weed` on PATH"
        warnings.warn(reason, stacklevel=1)
        pytest.skip(reason)
    with servers.s3_server(weed, tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture
def key(tmp_path):
    return SimpleNamespace(file=tmp_path / "key.pem", public=signing.generate(tmp_path / "key.pem"))


@pytest.fixture
def member(tmp_path):
    numbers = itertools.count()
    return lambda url, **options: Member(tmp_path / f"member{next(numbers)}", url, **options)


@pytest.fixture
def place(request, tmp_path, key, member):
    """A cache of the kind in the parameter. A web server shows a folder that is pushed to."""
    kind, folder = getattr(request, "param", "folder"), tmp_path / "cache"
    folder.mkdir()
    place = SimpleNamespace(
        kind=kind,
        url=str(folder),
        push_url=str(folder),
        get=lambda name: (folder / entry_path(name)).read_bytes(),
        put=lambda name, raw: write(folder, {entry_path(name): raw}),
        names=lambda: [path.name for path in folder.rglob("*") if path.is_file()],
        writer=lambda: member(place.push_url, signing_key=key.file),
        reader=lambda: member(place.url, trusted=[key.public]),
    )
    if kind == "folder":
        yield place
        return
    if kind == "http":
        with servers.http_server(folder) as place.server:
            place.relay = servers.Relay(place.server.server_port)
            place.url = f"http://{servers.LOGIN}@{servers.LOOPBACK}:{place.relay.port}/?token=t0k3n"
            yield place
    else:
        port, client = request.getfixturevalue("s3")
        root, place.relay = f"builds/{uuid.uuid4()}", servers.Relay(port)
        endpoint = f"http://{servers.LOOPBACK}:{place.relay.port}"
        place.url = place.push_url = f"s3://{servers.LOGIN}@{root}?endpoint={endpoint}"
        place.get = lambda name: client.cat_file(f"{root}/{entry_path(name)}")
        place.put = lambda name, raw: client.pipe_file(f"{root}/{entry_path(name)}", raw)
        place.names = lambda: [Path(path).name for path in client.find(root)]
        yield place
    place.relay.close()
