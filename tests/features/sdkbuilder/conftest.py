import pytest

from features.sdkbuilder.checkouts import Checkout, every_rule


@pytest.fixture
def co(tmp_path):
    """An empty rocm_sdk_builder checkout, and a way to run `babs` in it."""
    return Checkout(tmp_path)


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """The checkout with every rule, built once. Tests leave what it installed as it is."""
    checkout = every_rule(tmp_path_factory.mktemp("full"))
    checkout.first = checkout.babs("--json", "-b")
    return checkout
