"""Templates: placeholders neither leak nor are computed with, and results are kept on disk."""

import json

import pytest

from stackbuild.cli.services import Services
from stackbuild.core.stack import placeholders
from stackbuild.errors import InputError
from stackbuild.events import Events
from support.playground import write

PLACES = {"sysroot": "/s", "prefix": "/p", "destdir": "/d", "src": "/src", "jobs": "3"}


def body(ground, **keys):
    """The rendered body of a manifest with one key a line. In this process, as cases are many."""
    keys = {"source": {"path": "src"}, "build": {"system": "cmake"}} | keys
    text = "".join(f"{key}: {json.dumps(value)}\n" for key, value in keys.items())
    write(ground.stack, {"binfo/core/a.yaml": text})
    services = Services(ground.work, {"stack": str(ground.stack)}, Events())
    return services.planning.plan(["a"]).packages["a"].recipe


def option(ground, text):
    return body(ground, build={"system": "cmake", "options": {"A": text}}).build.options["A"]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("{{ sysroot ~ '/lib' }}", "/s/lib"),
        ("{{ destdir + prefix + '/lib' }}", "/d/p/lib"),
        ("{{ '-j' + jobs }} -l{{ jobs | string | trim }}", "-j3 -l3"),
        ("{{ sysroot if src else 'no' }}", "/s"),
        ("{{ [src, sysroot, src] | unique | join(':') }}", "/src:/s"),
        (
            "{{ '%s/a' % src }} {{ '{}/b'.format(src) }} {{ '%s' | format(jobs) }}",
            "/src/a /src/b 3",
        ),
        ("{{ '@/include' | replace('@', sysroot) }}", "/s/include"),
        ("{{ (sysroot ~ '/lib') | replace('/lib', '/lib64') }}", "/s/lib64"),
        ("{% for one in (src, prefix) if one != 'no' %}-I{{ one }} {% endfor %}", "-I/src -I/p "),
        (
            "{% set both %}{{ src }} {{ prefix }}{% endset %}{{ both.split() | join(';') }}",
            "/src;/p",
        ),
        ("{{ [src, omit] | reject('eq', omit) | list | tojson }}", '["/src"]'),
    ],
)
def test_a_placeholder_can_be_inserted_joined_and_chosen(ground, text, result):
    assert placeholders.fill(option(ground, text), PLACES) == result


@pytest.mark.parametrize(
    "expression",
    [
        *("jobs * 2", "2 * jobs", "jobs + 1", "1 + jobs", "jobs + jobs", "jobs // 2", "jobs - 1"),
        *("[jobs | int, 4] | min", "(jobs ~ '') | int", "jobs | float", "jobs > 4", "jobs == '4'"),
        *("src | upper", "src | length", "src[1:]", "src.split('/') | last", "src == '/opt'"),
        *("src | replace('/', '_')", "'rocm' in src", "src.startswith('/opt')"),
        "(src ~ '/a').split('/') | length",
    ],
)
def test_a_placeholder_cannot_be_computed_with(ground, expression):
    with pytest.raises(InputError) as caught:
        option(ground, f"{{{{ {expression} }}}}")
    name = "jobs" if "jobs" in expression else "src"
    assert caught.value.code == "template" and caught.value.place.endswith("a.yaml:2")
    assert f"build.options.A: `{name}` is not known until the build starts" in caught.value.cause


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"links": {"l": "{{ prefix }}/x"}}, "links.l: `prefix` has no value here"),
        ({"exports": {"FOO": "{{ src }}"}}, "exports.FOO: `src` has no value here"),
        (
            {"exports": {"FOO": "a{{ omit }}"}},
            "exports.FOO: `omit` cannot be part of a longer text",
        ),
        ({"note": "See {{ sysroot }}."}, "note: `sysroot` has no value here"),
        (
            {"tests": [{"name": "t", "run": ["{{ jobs }}"]}]},
            "tests.0.run.0: `jobs` has no value here",
        ),
    ],
)
def test_a_placeholder_cannot_leak(ground, keys, cause):
    with pytest.raises(InputError) as caught:
        body(ground, **keys)
    assert caught.value.cause == cause and caught.value.place.endswith("a.yaml:3")


def test_a_computation_stops_the_build_with_a_next_step(ground):
    ground.package("a", run=["make -j{{ jobs * 2 }}"])
    error = ground.error("-b", "-j2")
    assert error["code"] == "template" and "$((JOBS * 2))" in error["hint"]


def imports_jinja(ground, *words):
    return "jinja2" in ground.babs(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


def test_results_are_kept_until_a_template_or_a_value_changes(ground):
    folder = '"$DESTDIR$PREFIX/share/a"'
    text = "{{ release.word | upper }} {{ gpus | join('+') }} {{ has('b') }}"
    run = [f"mkdir -p {folder}", f"echo {text} > {folder}/file.txt"]
    ground.package("b", gpus={"supported": ["gfx1100"]})
    ground.package("a", run=run, optional=["b"])
    ground.release("r1", packages=["a", "b"], vars={"word": "one"})
    assert imports_jinja(ground, "-b", "--gpus", "gfx1030")
    assert not imports_jinja(ground, "-b")
    assert ground.installed("a") == "ONE gfx1030 False\n"

    ground.change("b", gpus={})
    ground.babs("-b")
    assert ground.installed("a") == "ONE gfx1030 True\n"
    ground.babs("-b", "--var", "word=two", "--gpus", "gfx1100")
    assert ground.installed("a") == "TWO gfx1100 True\n"
    ground.change("a", build={"run": [line.replace("upper", "title") for line in run]})
    ground.babs("-b")
    assert ground.installed("a") == "One gfx1030 True\n"

    write(ground.work, {".babs/templates.json": "{"})
    assert ground.built() == set()
    assert not imports_jinja(ground, "-b")


def test_a_kept_result_does_not_hide_that_a_package_is_gone(ground):
    ground.package("b", listed=False)
    ground.package("a", note="{{ has('b') }}")
    ground.babs("-b")
    write(ground.stack, {"binfo/core/b.yaml": None})
    assert "unknown package 'b'" in ground.error("-b")["cause"]
