import pytest

from features.patches.library import Library
from features.patches.samples import every_kind_of_change


@pytest.fixture
def library(ground):
    return Library(ground)


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    return every_kind_of_change(tmp_path_factory.mktemp("awkward"))
