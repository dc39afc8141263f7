"""Colour, plain terminals, and readers that leave early."""

import os
import re

import pytest

from cli.terminal import Terminal
from support.playground import BABS, is_running, wait_for

COLOUR = re.compile(rb"\x1b\[(?:\d+;)*(?:3[0-8]|4[0-8]|9[0-7])(?:;\d+)*m")


def on_terminal(ground, *words, **variables):
    unset = ("NO_COLOR", "FORCE_COLOR", "COLORTERM", "TTY_COMPATIBLE", "TTY_INTERACTIVE")
    env = {name: value for name, value in ground.env.items() if name not in unset}
    return Terminal([*BABS, *words], cwd=ground.work, env=env | variables)


@pytest.mark.parametrize(
    ("variables", "coloured"),
    [({}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": ""}, True)],
)
def test_no_color_keeps_the_live_view_and_drops_its_colours(ground, variables, coloured):
    go = ground.root / "go"
    ground.package("a", run=["echo '[3/7] Compiling'", f"until [ -e {go} ]; do sleep 0.05; done"])
    ground.package("b", run=["false"], depends=["a"])
    with on_terminal(ground, "-b", TERM="xterm-256color", **variables) as terminal:
        terminal.wait(lambda: b"3/7" in terminal.screen)
        go.touch()
        assert terminal.finish() == 1
    assert "a: built" in terminal.text and "b: failed" in terminal.text
    assert bool(COLOUR.search(terminal.screen)) == coloured


def test_a_dumb_terminal_gets_the_lines_of_a_pipe(ground):
    ground.package("a")
    with on_terminal(ground, "-b", TERM="dumb") as terminal:
        assert terminal.finish() == 0
    assert "a: building\na: built" in terminal.text and b"\x1b" not in terminal.screen


@pytest.mark.parametrize("kind", ["dumb", "no-such-terminal"])
def test_a_terminal_that_cannot_draw_the_menu_is_told_of_the_option(ground, kind):
    with on_terminal(ground, "-c", TERM=kind) as terminal:
        assert terminal.finish() == 2
    assert "--gpus" in terminal.text and "Traceback" not in terminal.text


@pytest.mark.parametrize("line", ["list", "--version", "--help", "--json list", "-b"])
def test_a_closed_pipe_is_met_in_silence(ground, line):
    ground.package("a")
    reader, writer = os.pipe()
    os.close(reader)
    child = ground.start(*line.split(), stdout=writer, env={"PYTHONUNBUFFERED": "1"})
    os.close(writer)
    assert child.communicate(timeout=120)[1] == ""


def test_a_build_whose_reader_leaves_ends_its_children_and_resumes(ground):
    go, pid, stop = (ground.root / name for name in ("go", "pid", "stop"))
    ground.package("long", run=[f"echo $$ > {pid}", f"until [ -e {stop} ]; do sleep 0.05; done"])
    ground.package("short", run=[f"until [ -e {go} ]; do sleep 0.05; done"])
    child = ground.start("-b", "-j2", "--memory", "8G")
    try:
        wait_for(lambda: pid.exists() and pid.read_text())
        child.stdout.close()
        go.touch()
        assert child.wait(timeout=60) == 1 and child.stderr.read() == ""
        wait_for(lambda: not is_running(int(pid.read_text())))
    finally:
        stop.touch()
    assert "long" in ground.built()
