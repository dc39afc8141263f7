"""Each kind of stored record has a format number of its own, which no name or key depends on."""

import json
import sys

import pytest

from support import playground

RAISED = """import pkgutil
pkgutil.resolve_name({kind!r}).FORMAT = 2
from stackbuild.cli.main import main
main()
"""


def stored(ground):
    """The format of each record in the workspace, by path."""
    found = {path: json.loads(path.read_bytes()) for path in ground.work.rglob("*.json")}
    return {str(path.relative_to(ground.work)): one["format"] for path, one in found.items()}


@pytest.mark.parametrize(
    ("kind", "folder"),
    [
        ("stackbuild.core.store.output:Output", ".babs/store/outputs/"),
        ("stackbuild.core.store.store:Result", ".babs/store/results/"),
    ],
)
def test_raising_one_number_renames_nothing(ground, monkeypatch, kind, folder):
    ground.package("low")
    ground.package("top", depends=["low"])
    cache = ["--cache", ground.root / "cache"]
    ground.babs("-b", *cache, "--push")
    before = stored(ground)
    assert set(before.values()) == {1}

    with monkeypatch.context() as later:
        later.setattr(playground, "BABS", [sys.executable, "-c", RAISED.format(kind=kind)])
        assert set(ground.statuses().values()) == {"up-to-date"}
        assert set(ground.statuses("-C", ground.root / "other", *cache).values()) == {"restored"}
        ground.babs("-rb")
    after = stored(ground)
    assert {path for path in after if "/store/" in path} == {p for p in before if "/store/" in p}
    raised = {path for path, number in after.items() if number == 2}
    assert len(raised) == 2 and raised == {path for path in before if path.startswith(folder)}
    assert "it has format 2, and this babs reads up to 1" in ground.babs("plan", code=2).stderr
