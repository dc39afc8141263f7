"""Random input gives the right value or a user's error, in little time and memory.

SEEDS=n lengthens these tests.
"""

import os
import random
import re
import resource
import shutil
import signal
from contextlib import suppress
from fractions import Fraction

import msgspec
import pytest

from playground import CHECKOUT, write
from stackbuild.engine.project import Project
from stackbuild.errors import BabsError, InputError, as_work_error
from stackbuild.events import Events
from stackbuild.stack.gpus import GpuTable
from stackbuild.stack.stack import Stack
from stackbuild.units import parse_duration, parse_size

SCRAPS = [
    *"[]{}:,;-#&*!|>'\"%@`?\\/.~= \t\n\r\0\x7f\x85\u2028\ufeffé²٣",
    *("{{", "}}", "{%", "%}", "{##", "&a ", "*a", "<<: ", "!!binary ", "---\n", "- ", ": ", "../"),
    *("null", "[]", "{}", "true", "-1", "1e999", "9" * 5000, "x" * 5000, "[" * 5000, "GFX90A"),
    *('"\\0"', '"\\ud800"', '"{{ omit }}"', '"{{ gpus[9] }}"', '"{{ has(1) }}"', "''", "~nobody"),
]
SETTINGS = """gpus: [gfx1030, gfx1100]
prefix: sdk
use: {units: .}
vars: {}
jobs: 4
memory: 8G
offline: true
cache: cache
trusted_keys: [key]
retries: 0
"""


@pytest.fixture(params=range(int(os.environ.get("SEEDS", "1"))))
def chance(request):
    """Also fails a test that takes a minute of processor time, or 200 MB."""

    def give_up(*_):
        pytest.fail("it hangs")

    def peak_kilobytes():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss

    before, handler = peak_kilobytes(), signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 60)
    yield random.Random(request.param)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, handler)
    assert peak_kilobytes() - before < 200_000


def mutated(chance, text):
    for _ in range(chance.choice([1, 1, 2, 4])):
        unit = chance.choice([r"(?s).", r".+\n?", r"[\w.]+", r"(?<=: ).+", r"(?<=: ).+"])
        spans = [match.span() for match in re.finditer(unit, text)] or [(0, 0)]
        (start, end), other = chance.choice(spans), slice(*chance.choice(spans))
        scrap = chance.choice(SCRAPS)
        new = chance.choice(["", scrap, scrap, scrap + text[start:end], text[other]])
        text = text[:start] + new + text[end:]
    return text


def cased(chance, text):
    return "".join(chance.choice([letter, letter.upper()]) for letter in text)


def test_gpu_lists(chance):
    table = GpuTable(CHECKOUT / "binfo/gpus.yaml")
    for _ in range(300):
        names = chance.choices(list(table.gpus), k=chance.randint(0, 6))
        gaps = ("".join(chance.choices(" ,;\t\n\xa0", k=chance.randint(1, 3))) for _ in names)
        text = "".join(cased(chance, name) + gap for name, gap in zip(names, gaps, strict=True))
        parsed = table.parse(text, "")
        assert sorted(parsed) == sorted(set(names))
        assert parsed == table.parse(",".join(reversed(names)), "")
        with suppress(InputError):
            parsed = table.parse(text := mutated(chance, text), "")
            assert set(parsed) == set(re.findall(r"\w+", text.lower()))


@pytest.mark.parametrize(
    ("parse", "units"),
    [
        (parse_size, {"b": 1, "k": 2**10, "mb": 2**20, "gib": 2**30, "t": 2**40}),
        (parse_duration, {"s": 1, "m": 60, "min": 60, "h": 3600}),
    ],
    ids=["sizes", "durations"],
)
@pytest.mark.filterwarnings("ignore::stackbuild.errors.InputWarning")
def test_amounts(chance, parse, units):
    for _ in range(1000):
        number = str(chance.randrange(5000)) + chance.choice(["", ".5", ".25", ".0"])
        unit = chance.choice(list(units))
        text = number + chance.choice(["", " "]) + cased(chance, unit)
        assert parse(text) == pytest.approx(float(Fraction(number) * units[unit]), abs=0.5, rel=0)
        with suppress(ValueError):
            assert 0 <= parse(mutated(chance, text)) < 2**63


def test_blists(chance, tmp_path):
    names = list("abcdefgh")
    write(tmp_path, {f"binfo/core/{name}.yaml": "" for name in names})
    stack, expected = Stack(tmp_path), {}
    for number in range(60):
        choices = {
            form: [name]
            for name in names
            for form in (name, name.upper(), f"binfo/core/{name}.yaml")
        }
        choices |= dict(list(expected.items())[:20]) | {"": [], "# a": []}
        lines = chance.choices(list(choices), k=chance.randint(0, 4))
        ends = ["\n", "\r\n", " \t\n", " # b\n"]
        text = "".join(chance.choice(["", "\t"]) + line + chance.choice(ends) for line in lines)
        encoded = text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
        write(tmp_path / "binfo/extra", {(blist := f"{number}.blist"): encoded})
        expected[blist] = list(dict.fromkeys(name for line in lines for name in choices[line]))
        assert stack.targets(blist) == expected[blist]
        write(tmp_path, {"mutated.blist": mutated(chance, text + "mutated.blist" * (number % 2))})
        with suppress(InputError):
            assert set(stack.targets("mutated.blist")) <= set(names)


def outcomes(chance, root, texts, rounds, targets=()):
    """Plans with one file of `texts` mutated at a time. Returns what came of it."""
    found = set()
    for _ in range(rounds):
        name = chance.choice(sorted(texts))
        write(root, {name: mutated(chance, texts[name])})
        try:
            with as_work_error():
                project = Project(root, {}, Events())
                plan = project.plan(targets)
            assert project.memory >= 0 and project.jobs > 0
            for package in plan.packages.values():
                assert b"\\u0000" not in msgspec.json.encode([package.head, package.body])
            found.add("planned")
        except BabsError as error:
            assert error.hint and (error.place or error.code == "unknown-package"), error
            found.add(error.code)
        write(root, {name: texts[name]})
    return found


@pytest.fixture
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("BABS_")]:
        monkeypatch.delenv(name)


def test_a_mutated_stack_and_settings(chance, tmp_path, no_variables):
    shutil.copytree(CHECKOUT / "demo", tmp_path, dirs_exist_ok=True)
    texts = {str(path): path.read_text() for path in tmp_path.glob("binfo/core/*.yaml")}
    others = {
        "babs.yaml": SETTINGS,
        "binfo/gpus.yaml": "gfx1030: {family: a}\ngfx1100: {integrated: true, runs_as: gfx1030}\n",
        "binfo/releases/base.yaml": "vars: {a: b}\nextends: demo\ndefault: true\nruns_as: {gfx1100: gfx1030}\n",
    }
    write(tmp_path, others)
    assert {"planned", "yaml", "manifest"} <= outcomes(chance, tmp_path, texts, 150)
    assert {"planned", "yaml", "setting"} <= outcomes(chance, tmp_path, others, 150)


def test_mutated_shipped_manifests(chance, tmp_path, no_variables):
    """Each alone, under the shipped releases' variables, with stubs for what it depends on."""
    shipped = Stack(CHECKOUT)
    shutil.copytree(CHECKOUT / "binfo/releases", tmp_path / "binfo/releases")
    release = chance.choice(shipped.releases.names)
    write(tmp_path / "binfo/releases", {"own.yaml": f"extends: {release}\npackages: []\n"})
    write(tmp_path, {"babs.yaml": "release: own\ngpus: gfx90a gfx1100\n"})
    stub = "source: {path: src}\nbuild: {system: cmake}\n"
    write(tmp_path / "binfo/core", {path.name: stub for path in shipped.manifests.values()})
    found = set()
    for path in chance.sample(sorted(shipped.manifests.values()), 8):
        texts = {f"binfo/core/{path.name}": path.read_text()}
        found |= outcomes(chance, tmp_path, texts, 10, [path.stem])
        write(tmp_path, dict.fromkeys(texts, stub))
    assert {"planned", "manifest"} <= found
