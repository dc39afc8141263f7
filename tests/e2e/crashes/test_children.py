"""No child outlives `babs`, and a second `babs` neither races nor is shut out."""

import signal

import pytest

from support.playground import COPY, is_running, wait_for, write


def announce(path):
    return f"echo $$ > {path}.new; mv {path}.new {path}"


def pid_in(path):
    wait_for(path.exists)
    return int(path.read_text())


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_fetch_ends_with_babs_though_it_closed_its_descriptors(ground, number):
    ground.package("a", source={"git": "ssh://127.0.0.1/a", "rev": "v1"})
    pid, ssh = ground.root / "pid", ground.root / "ssh"
    closing = "for fd in {3..200}; do exec {fd}>&-; done"
    write(ground.root, {"ssh": f"#!/bin/bash\n{closing}\n{announce(pid)}\nexec sleep 300\n"})
    ssh.chmod(0o755)
    child = ground.start("-f", env={"GIT_SSH": str(ssh), "GIT_SSH_VARIANT": "simple"})
    stuck = pid_in(pid)
    child.send_signal(number)
    child.communicate()
    wait_for(lambda: not is_running(stuck))


def test_the_next_run_waits_for_the_builds_of_a_killed_one(ground):
    pid = ground.root / "pid"
    stubborn = f"trap '' TERM; {announce(pid)}; exec sleep 300"
    gone = f"! grep -qs '^State:.[^Z]' /proc/$(cat {pid})/status || exit 1"
    ground.package("a", run=[f"test -e {pid} || {{ {stubborn}; }}", gone, *COPY])
    child = ground.start("-b")
    pid_in(pid)
    child.kill()
    child.communicate()
    assert ground.built() == {"a"}


def test_every_command_that_only_reads_works_during_a_build(ground):
    pid, go = ground.root / "pid", ground.root / "go"
    ground.package("a", tests=[{"name": "reads", "run": ['cat "$ROCM_PATH/share/a/file.txt"']}])
    ground.babs("-b")
    wait = f"{announce(pid)}; until test -e {go}; do sleep 0.1; done"
    ground.package("b", run=[wait, "make --version", *COPY])
    child = ground.start("-b")
    try:
        pid_in(pid)
        assert ground.json("test")["tests"][0]["status"] == "passed"
        for command in (
            "list",
            "plan",
            "why b",
            "graph",
            "status",
            "log b",
            "generations",
            "audit",
        ):
            ground.babs(*command.split())
        for command in ("gc", "-ap"):
            refusal = ground.error(command)
            assert refusal["code"] == "busy" and f"process {child.pid}, babs -b" in refusal["cause"]
    finally:
        go.touch()
        child.communicate()
    assert (child.returncode, ground.installed("b")) == (0, "b\n")


@pytest.mark.parametrize("death", ["exit 1", "kill -9 $$PPID $$$$"])
def test_a_half_written_target_is_made_again(ground, death):
    """A recipe fails, as on a full disk, or is killed together with its make."""
    once = ground.root / "once"
    recipe = f"echo half > $@; test -e {once} || {{ touch {once}; {death}; }}; echo whole > $@"
    run = ['make -f "$SRC_DIR/Makefile"', *COPY, 'cp out "$DESTDIR$PREFIX/share/a"']
    ground.package("a", {"Makefile": f"out:\n\t{recipe}\n"}, run=run)
    ground.babs("-b", "-j1", code=1)
    ground.babs("-b")
    assert ground.installed("a", "out") == "whole\n"


def test_an_interrupted_make_keeps_what_it_finished(ground):
    pid = ground.root / "pid"
    wait = f"test -e {pid} || {{ {announce(pid)}; sleep 300; }}".replace("$", "$$")
    makefile = f"second: first\n\techo half > $@; {wait}; echo whole > $@\nfirst:\n\techo >> {pid}.first; touch $@\n"
    run = ['make -f "$SRC_DIR/Makefile"', *COPY, 'cp second "$DESTDIR$PREFIX/share/a"']
    ground.package("a", {"Makefile": makefile}, run=run)
    child = ground.start("-b")
    pid_in(pid)
    child.kill()
    child.communicate()
    ground.babs("-b")
    assert (ground.installed("a", "second"), pid.with_suffix(".first").read_text()) == (
        "whole\n",
        "\n",
    )
