import itertools
import random

import junitparser
import pytest

from stackbuild.events import Outcome
from stackbuild.features.ci import comparison, output
from stackbuild.features.ci.result import Baseline, Check, NightlyResult
from stackbuild.features.report.chart import Chart
from stackbuild.features.report.recorder import MOST_SAMPLES, Gauge, Meter
from stackbuild.features.report.timeline import Span, Timeline, Track
from support.playground import write


def track(*spans, depends=(), **fields):
    spans = tuple(Span(*one) for one in spans)
    return Track(Outcome("built", "", sum(one.seconds for one in spans)), depends, spans, **fields)


def timeline(seconds=100.0, **packages):
    return Timeline(
        0.0, seconds, "r1", ("gfx1030", "gfx1031"), {"gfx1031": "gfx1030"}, 2, 1, packages
    )


def test_ten_hours_of_samples_keep_their_total_and_their_peak():
    class Load:
        def __init__(self):
            self.random, self.used, self.peak = random.Random(7), 0.0, 0

        def read(self):
            self.used += self.random.uniform(0, 2)
            self.peak = max(self.peak, memory := self.random.randrange(1 << 40))
            return self.used, memory

    meter = Meter(load := Load())
    for tick in range(1, 4 * 36000):
        meter.measure(tick / 4)
    meter.measure(36000, last=True)
    samples = meter.samples()
    lengths = [b.end - a.end for a, b in itertools.pairwise(samples)]
    assert MOST_SAMPLES / 2 <= len(samples) <= MOST_SAMPLES
    assert max(lengths) < 3 * 36000 / len(samples)
    assert max(one.memory for one in samples) == load.peak
    total = sum(
        one.processors * s for one, s in zip(samples, [samples[0].end, *lengths], strict=True)
    )
    assert total == pytest.approx(load.used, rel=0.002)


def test_the_gauge_prefers_the_control_group_and_survives_without_proc(tmp_path):
    assert Meter(Gauge(tmp_path)).samples() == ()
    meminfo = "MemTotal: 10 kB\nMemAvailable: 4 kB\n"
    write(tmp_path, {"proc/stat": "cpu  100 50 50 999 999 0 0 0\n", "proc/meminfo": meminfo})
    write(tmp_path, {"proc/self/cgroup": "0::/job\n"})
    assert Gauge(tmp_path).read() == (2.0, 6144)
    group = {"cpu.stat": "usage_usec 1500000\n", "memory.stat": "anon 7\nfile 900\nshmem 2\n"}
    write(tmp_path / "sys/fs/cgroup/job", group)
    assert Gauge(tmp_path).read() == (1.5, 9)


def test_the_critical_path_is_the_longest_chain_and_not_the_last_to_end():
    run = timeline(
        base=track(("fetch", 0, 2), ("build", 2, 10)),
        kept=track(depends=("base",)),
        short=track(("build", 10, 15), depends=("base",)),
        long=track(("build", 10, 50), depends=("kept",)),
        top=track(("fetch", 0, 9), ("build", 50, 60), depends=("short", "long")),
        waited=track(("build", 60, 100)),
    )
    assert run.critical_path() == ["base", "long", "top"]


@pytest.mark.parametrize("seconds", [0, 0.3, 7, 500, 36000, 400000])
def test_the_axis_has_a_few_ticks_at_any_length(seconds):
    ticks = Chart(timeline(seconds)).ticks()
    assert (3 if seconds else 1) <= len(ticks) <= 9 and all(0 <= left < 100 for left, _ in ticks)


def test_the_gpu_table_shows_what_the_audit_found():
    both = {"gpus": ("gfx1030",), "output": "x"}
    run = timeline(
        host=track(),
        real=track(gpu_code={"a.so": ["gfx1030"], "b.so": ["gfx1100"]}, **both),
        empty=track(**both),
        other=track(gpus=()),
        linked=track(gpus=("gfx1100",), stand_in=True),
    )
    assert {name: [c.text for c in row] for name, row in Chart(run).gpu_table().items()} == {
        "real": ["1 file", "1 file as gfx1030"],
        "empty": ["no code"] * 2,
        "other": ["not supported"] * 2,
        "linked": ["stand-in gfx1100"] * 2,
    }


@pytest.mark.parametrize(
    ("now", "lost"),
    [
        ({"a.so.1": ["gfx1100"], "b.so": ["gfx11-generic"]}, []),
        ({"a.so.2": ["gfx1100"], "b.so": ["gfx1100"]}, []),
        ({"a.so.2": ["gfx1030"], "b.so": ["gfx1100"]}, ["a.so.1"]),
        ({"a.so.2": ["gfx1100"], "b.so": ["gfx1030"]}, ["b.so"]),
        ({}, ["a.so.1", "b.so"]),
    ],
)
def test_a_renamed_file_has_not_lost_its_code(now, lost):
    before = {"a.so.1": ["gfx1100"], "b.so": ["gfx1100"]}
    assert comparison.lost_files(before, now, "gfx1100") == lost


@pytest.mark.parametrize(
    ("took", "clean", "kept"), [(5, False, 60), (50, True, 50), (99, False, 99)]
)
def test_a_quick_incremental_build_does_not_become_the_measure(took, clean, kept):
    runs = {"s": timeline(lib=track(("build", 0, took), clean=clean))}
    assert (
        comparison.advance(Baseline(seconds={"s/lib": 60}), [], runs, {}).seconds["s/lib"] == kept
    )


def test_any_text_survives_every_format_and_passwords_do_not(tmp_path):
    detail = "https://me:secret@localhost/x \x00\x1b\udcff ]]> &\n```\n# Heading"
    checks = [Check("fetch", "one", "failed", detail)]
    output.write(tmp_path, NightlyResult("failed", 0, 0, "r1", checks, None, [], {}, Baseline()))
    assert not any("secret" in path.read_text() for path in tmp_path.iterdir())
    [[case]] = junitparser.JUnitXml.fromfile(str(tmp_path / "junit.xml"))
    expected = "https://localhost/x \ufffd\ufffd\ufffd ]]> &\n```\n# Heading"
    assert case.result[0].text == expected
    assert f"````text\n{expected}\n````\n" in (tmp_path / "summary.md").read_text()
