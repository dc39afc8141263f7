"""`--help`, `--version`, and what a slip of the fingers gets."""

import importlib.metadata
import re
import shlex

import click
import pytest

from cli.parsing import parse, tree, visible
from features.sdkbuilder.checkouts import Checkout


def help_of(name, in_checkout):
    command = visible(tree(in_checkout))[name]
    return command.get_help(click.Context(command, info_name=f"babs {name}", terminal_width=80))


@pytest.mark.parametrize("in_checkout", [False, True])
def test_every_command_has_examples_of_itself_that_parse(in_checkout):
    for name in visible(tree(in_checkout)):
        text = help_of(name, in_checkout)
        assert text.count("Example") == 1, f"give `{name}` its examples in cli/examples.py"
        lines = text.partition("Examples:\n")[2].partition("\n\n")[0].splitlines()
        shown = []
        for line in lines:
            assert len(line) <= 80, line
            program, *words = shlex.split(re.split(r"\s{2,}", line.strip())[0])
            assert program == "babs"
            shown += parse(words, in_checkout=in_checkout)
        assert any(one.startswith(name) for one in shown), f"no example shows `{name}`"


def test_a_summary_is_whole_and_an_argument_is_explained_once():
    assert "..." not in help_of("", False).partition("Commands:")[2]
    assert help_of("export", False).count("Such as sdk.tar.zst") == 1


def test_a_flag_gets_the_help_of_its_command(ground):
    assert "Usage: babs build" in ground.babs("-b", "--help").stdout
    assert "Commands:" in ground.babs("-co", "-b", "-h").stdout


def test_a_checkout_gets_help_of_its_own(tmp_path):
    (checkout := Checkout(tmp_path)).recipe("001_a")
    assert "ai_tools.blist" in checkout.babs().stdout


def test_the_version_needs_no_workspace(ground):
    version = importlib.metadata.version("stackbuild")
    assert ground.babs("-C", "/nowhere", "--version").stdout == f"babs {version}\n"
    assert ground.json("plan", "-v") == {"version": version}


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("biuld", "Did you mean build?"),
        ("step", "`babs --help` lists the commands."),
        ("patches prot", "Did you mean port?"),
        ("-b --relase r1", "Did you mean --release?"),
        ("gc --kep 1", "Did you mean --keep?"),
        ("why", "See `babs why --help`."),
        ("patches", "verify"),
    ],
)
def test_a_wrong_line_gets_a_next_step(ground, line, hint):
    error = ground.error(*line.split())
    assert error["code"] == "usage" and hint in error["hint"]
