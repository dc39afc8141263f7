"""Signals and full disks at random moments. SEED picks them, and `-s` shows where they landed."""

import json
import os
import random
import re
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from e2e.crashes.crash_runner import PHASES
from e2e.crashes.scenario import Trial, copy
from support.playground import wait_for

KILLS = int(os.environ.get("KILLS", "15"))
FILLS = int(os.environ.get("FILLS", "6"))
SEED = int(os.environ.get("SEED", "1"))
BLOWS = {
    ("SIGKILL", "babs"): 8,
    ("SIGKILL", "group"): 3,
    ("SIGKILL", "all"): 3,
    ("SIGINT", "group"): 3,
    ("SIGTERM", "babs"): 3,
}


class Series:
    """Runs of the upgraded stack, each in a new workspace or in a built one with local edits."""

    def __init__(self, ground, serve):
        self.ground, self.trial = ground, (trial := Trial(ground, serve))
        self.rng, self.landed = random.Random(SEED), []
        (ground.root / "new").mkdir()
        ground.babs("-b")
        trial.edit()
        self._old = {"new": None, "built": trial.sdk()}
        copy(ground.work, ground.root / "built")
        trial.upgrade()
        self._clean = {start: trial.clean_build(edited=start == "built") for start in self._old}
        assert self._old["built"] != self._clean["built"][0] != self._clean["new"][0]
        self._moments = {start: self._run(start)[0] for start in self._old}

    def _run(self, start, *aim):
        ground, report = self.ground, self.ground.root / "report.json"
        shutil.rmtree(ground.work)
        copy(ground.root / start, ground.work)
        done = subprocess.run(
            [sys.executable, Path(__file__).with_name("crash_runner.py"), report, *map(str, aim)],
            cwd=ground.work,
            env=ground.env,
            capture_output=True,
            text=True,
            start_new_session=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        return json.loads(report.read_text() or "null"), done

    def strike(self, *blow, delay=0):
        """Aims at each phase in turn. None if the run got through all the same."""
        phase = list(PHASES)[len(self.landed) % len(PHASES)]
        start = "built" if phase == "checkout" else self.rng.choice(["new", "built"])
        self._start = start
        # A delay reaches into the command that the moment starts. The last two phases start none.
        delay = 0 if phase in ("store", "switch") else delay
        aim = (phase, 1 + int(self.rng.random() * self._moments[start][phase]), delay, *blow)
        print(len(self.landed) + 1, start, *aim)
        hit, done = self._run(start, *aim)
        if done.returncode == 0:
            assert (self.trial.sdk(), self.trial.sources()) == self._clean[start]
            return None
        self.landed.append((hit, " ".join(blow), start))
        assert self.trial.sdk() in (self._old[start], self._clean[start][0])
        wait_for(lambda: not self.trial.processes())
        return done

    def resume(self):
        self.ground.babs("-b")
        assert (self.trial.sdk(), self.trial.sources()) == self._clean[self._start]
        assert self.trial.leftovers() == []

    def finish(self):
        counts = [dict(Counter(column)) for column in zip(*self.landed, strict=True)]
        print(f"seed {SEED}; moments of a run: {self._moments}", *counts, sep="\n")
        assert counts[0].keys() >= PHASES.keys() or len(self.landed) < 48


def test_after_a_kill_the_sdk_is_whole_and_the_next_run_ends_as_a_clean_build(ground, serve):
    series = Series(ground, serve)
    while len(series.landed) < KILLS:
        name, whom = series.rng.choices(list(BLOWS), list(BLOWS.values()))[0]
        delay = series.rng.choice([0, 0.01 * series.rng.random()])
        if done := series.strike(name, whom, delay=delay):
            assert done.returncode == (-signal.SIGKILL if name == "SIGKILL" else 130), done.stderr
            series.resume()
    series.finish()


@pytest.fixture
def small_disk(ground):
    (disk := ground.root / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m,nr_inodes=1500", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("may not mount a tmpfs")
    ground.work = disk / "work"
    ground.work.mkdir()
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_full_disk_is_named_harms_nothing_and_the_run_resumes(ground, serve, small_disk):
    series = Series(ground, serve)
    while len(series.landed) < FILLS:
        done = series.strike("fill", series.rng.choice(["blocks", "inodes"]))
        if done:
            assert done.returncode == 1, done.stderr
            assert re.search("No space left|disk is full|free space", done.stderr), done.stderr
            ground.babs("gc")
        for filler in small_disk.glob("filler*"):
            filler.unlink()
        if done:
            series.resume()
    series.finish()
