import pytest
from patches.library import Library


@pytest.fixture
def library(ground):
    return Library(ground)
