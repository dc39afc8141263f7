"""Measures the processor time that large inputs take. They are the ones that the tests check."""

import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from measuring import report

from stackbuild.core.binaries.report import audit_path

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))

from core.binaries.containers import write_huge_library
from features.patches.large import EXTREMES, read_in_every_way, write_250_patches_twice
from features.sdkbuilder.checkouts import Checkout, add_135_recipes
from support.playground import Playground


def _own_seconds(action: Callable[[], object]) -> float:
    started = time.process_time()
    action()
    return time.process_time() - started


def _child_seconds(action: Callable[[], object]) -> tuple[float, float]:
    """The user time and the system time of the processes that `action` runs."""
    before = os.times()
    action()
    after = os.times()
    user = after.children_user - before.children_user
    return user, after.children_system - before.children_system


def _judge(work: str, seconds: float, limit: float, kind: str = "processor") -> None:
    report(work, f"{seconds:.2f} s of {kind} time", "", f"{limit} s", seconds < limit)


def _audit(folder: Path) -> None:
    write_huge_library(library := folder / "big.so")
    _judge("audit of a library of 1 GB", _own_seconds(lambda: audit_path(library)), 1)


def _patch_check(folder: Path) -> None:
    ground = Playground(folder)
    write_250_patches_twice(ground.work)
    seconds = sum(_child_seconds(lambda: ground.json("patches", "check", "old", "new", code=1)))
    _judge("check of 250 patches against 250", seconds, 3)


def _extreme_patches(folder: Path) -> None:
    seconds = max(
        _own_seconds(partial(read_in_every_way, folder / "a.patch", data, data + b"x"))
        for data in EXTREMES.values()
    )
    _judge(f"the slowest of {len(EXTREMES)} extreme patches", seconds, 5)


def _listing(folder: Path) -> None:
    add_135_recipes(checkout := Checkout(folder))
    user, system = _child_seconds(lambda: checkout.json("list", "--all"))
    _judge("list of 135 rocm_sdk_builder recipes", user, 1.5, "user")
    _judge("the same", system, 0.5, "system")


def inputs(root: Path) -> None:
    for measure in (_audit, _patch_check, _extreme_patches, _listing):
        with tempfile.TemporaryDirectory(dir=root) as folder:
            measure(Path(folder))
