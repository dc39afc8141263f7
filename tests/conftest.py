import http.server
import os
import shutil
import threading
import warnings

import pytest

from playground import Playground


@pytest.fixture
def ground(tmp_path):
    """An empty stack and workspace, and a way to run `babs` in them."""
    return Playground(tmp_path)


@pytest.fixture
def program():
    """Finds a program. Without it the test skips with a warning, or fails under REQUIRE_TOOLS."""

    def find(name):
        if path := shutil.which(name):
            return path
        message = f"{name} is not installed, so this is NOT tested"
        if os.environ.get("REQUIRE_TOOLS"):
            pytest.fail(message)
        warnings.warn(message, stacklevel=2)
        return pytest.skip(message)

    return find


@pytest.fixture
def serve():
    """Starts a server on loopback with that `do_GET`, and returns its URL."""
    servers = []

    def start(answer):
        members = {"do_GET": answer, "log_message": lambda *_: None}
        handler = type("Handler", (http.server.BaseHTTPRequestHandler,), members)
        servers.append(server := http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"

    yield start
    for server in servers:
        server.shutdown()
