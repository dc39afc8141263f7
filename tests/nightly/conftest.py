import os
import shutil
import warnings

import pytest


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
