import pytest

from playground import Playground


@pytest.fixture
def ground(tmp_path):
    """An empty stack and workspace, and a way to run `babs` in them."""
    return Playground(tmp_path)
