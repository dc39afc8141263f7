"""Simple templates are rendered without Jinja, which must never show."""

import random

import jinja2
import pytest

from stackbuild.stack import sandbox, templates

VALUES = {"gpus": ["gfx1030", "gfx1100"], "release": {"tag": "v1", "items": "x"}, "src": "/s"}
PIECES = [
    *("{{ src }}", "{{src}}", "{{ release.tag }}", "{{ release.items }}", "{{ release.none }}"),
    *("{{ gpus }}", "{{ gpus | join(';') }}", '{{ gpus|join("}}") }}', "{{ gpus | join('') }}"),
    *(
        "{{ gpus | join('\\n') }}",
        "{{ src | join(',') }}",
        "{{ src.tag }}",
        "{{ none }}",
        "{{- src }}",
    ),
    *(
        "{",
        "}",
        "%",
        "#",
        "{## x ##}",
        "{% raw %}",
        "{% endraw %}",
        " ",
        "\n",
        "\r",
        "${#a[@]}",
        "'",
    ),
]


@pytest.mark.parametrize("seed", range(3))
def test_the_short_cut_agrees_with_jinja(seed):
    chance, taken = random.Random(seed), 0
    for _ in range(2000):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
        if (short := templates._substituted(text, VALUES)) is not None:
            taken += 1
            try:
                assert short == sandbox.render(text, VALUES), text
            except jinja2.TemplateError as error:
                pytest.fail(f"{text!r}: {error}")
    assert taken > 200
