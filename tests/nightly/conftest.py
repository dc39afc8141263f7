import os
import shutil
import warnings

import pytest


@pytest.fixture
def program():
    """Finds a program. Without it the test is skipped with a warning, or fails where CI is set."""

    def find(name):
        if path := shutil.which(name):
            return path
        message = f"{name} is not installed, so this is NOT tested"
        if os.environ.get("CI"):
            pytest.fail(message)
        warnings.warn(message, stacklevel=2)
        return pytest.skip(message)

    return find
