"""Real servers on loopback: SeaweedFS for S3, Python's own for HTTP, and a relay that fails."""

import base64
import fcntl
import functools
import http.server
import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from support.playground import wait_for

LOOPBACK = "127.0.0.1"
USER, PASSWORD = "tester-name", "dummy/pass@word"
LOGIN = "tester-name:dummy%2Fpass%40word"
SEAWEEDFS = "seaweedfs=4.09"  # 4.18 stalls or fails uploads in its first 15 seconds.


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


def find_weed():
    """SeaweedFS's program, installed beside the tests' Python if need be; None without a way to."""
    if found := shutil.which("weed"):
        return found
    home = Path(sys.prefix, "seaweedfs")
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (home / "bin/weed").exists():
            if not shutil.which("micromamba"):
                return None
            command = ["micromamba", "create", "-qy", "-p", home, "-c", "conda-forge", SEAWEEDFS]
            subprocess.run(command, check=True)
    return home / "bin/weed"


@contextmanager
def s3_server(weed, folder):
    """Yields the port, and a client. The server checks the signature of every request."""
    import s3fs

    roles = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(roles, free_ports(len(roles)), strict=True))
    credentials = [{"accessKey": USER, "secretKey": PASSWORD}]
    identity = {
        "name": "tester",
        "credentials": credentials,
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {
        **ports,
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "dir": ".",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 100,
        "volume.minFreeSpace": "1MiB",
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    argv = [weed, "server", *(f"-{name}={value}" for name, value in options.items())]
    env = {"HOME": str(folder), "TMPDIR": str(folder), "AWS_EC2_METADATA_DISABLED": "true"}
    # It would make seven volumes for the bucket, and pause for ten seconds after the first.
    env["WEED_MASTER_VOLUME_GROWTH_COPY_1"] = "1"
    with (folder / "log").open("wb") as log:
        server = subprocess.Popen(argv, cwd=folder, env=env, stdout=log, stderr=log)

    def listens():
        assert server.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, ports["s3.port"])) == 0

    try:
        wait_for(listens)
        endpoint = f"http://{LOOPBACK}:{ports['s3.port']}"
        client = s3fs.S3FileSystem(
            key=USER, secret=PASSWORD, endpoint_url=endpoint, use_listings_cache=False
        )
        client.mkdir("builds")
        yield ports["s3.port"], client
    finally:
        server.kill()
        server.wait()


class _Pages(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != f"Basic {login}":
            self.send_error(401)
        elif self.server.forbidden in self.path:
            self.send_error(403)
        else:
            with suppress(ConnectionError):
                super().do_GET()

    def log_message(self, *_):
        pass


@contextmanager
def http_server(folder):
    """Serves `folder` to those who log in. `requests` lists the paths that were asked for."""
    handler = functools.partial(_Pages, directory=folder)
    with http.server.ThreadingHTTPServer((LOOPBACK, 0), handler) as server:
        server.requests, server.forbidden = [], "nothing"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


class Relay:
    """Forwards to a port. It cuts `cuts` connections, each once `limit` bytes went one way."""

    def __init__(self, target):
        self.limit, self.cuts, self.silent, self.connections = None, 0, False, 0
        self._target = target
        self._listener = socket.create_server((LOOPBACK, 0))
        self._open = []
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_after(self, limit, times=1000):
        self.limit, self.cuts = limit, times

    def close(self):
        for one in (self._listener, *self._open):
            with suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)
            one.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self.connections += 1
                self._open.append(near)
                if not self.silent:
                    self._open.append(far := socket.create_connection((LOOPBACK, self._target)))
                    for ends in ((near, far), (far, near)):
                        threading.Thread(target=self._forward, args=ends, daemon=True).start()

    def _forward(self, source, target):
        passed = 0
        with suppress(OSError):
            while data := source.recv(16384):
                if self.cuts and (passed := passed + len(data)) > self.limit:
                    self.cuts -= 1
                    time.sleep(0.05)  # So that the other end has begun to read.
                    break
                target.sendall(data)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
