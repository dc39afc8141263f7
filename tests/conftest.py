import os
import shutil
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
