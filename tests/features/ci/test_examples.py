import json
import shlex
import subprocess
import sys

import yaml

from support.playground import BABS, CHECKOUT, write

EXAMPLES = CHECKOUT / "examples/ci"


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def as_checkout(ground):
    """Make the stack look like the checkout that the examples run in, at ~/stackbuild."""
    ground.package("one")
    write(ground.stack, {"babs": f'#!/bin/sh\nexec {shlex.join(BABS)} "$@"\n'})
    (ground.stack / "babs").chmod(0o755)
    (ground.root / "home/stackbuild").symlink_to(ground.stack)
    return ground.root / "home"


def stages(path):
    result = json.loads(path.read_text())
    assert list(result["gpu_sets"]) == ["cdna", "rdna"]
    return {check["stage"] for check in result["checks"]}


def test_actionlint_accepts_the_github_workflow(program):
    run(program("actionlint"), EXAMPLES / "github-nightly.yml")


def test_the_github_steps_run(ground):
    home, summary = as_checkout(ground), ground.root / "summary"
    env = ground.env | {"GITHUB_STEP_SUMMARY": str(summary), "VERIFY_CLEAN": "yes"}
    workflow = yaml.safe_load((EXAMPLES / "github-nightly.yml").read_text())
    for step in workflow["jobs"]["nightly"]["steps"]:
        run("bash", "-ec", step.get("run", ""), cwd=ground.stack, env=env)
    assert "verify-clean" in stages(home / "babs-nightly/result.json")
    assert summary.read_text().startswith("# Nightly of r1: passed")


def test_the_gitlab_job_fits_its_schema_and_runs(ground):
    home, path = as_checkout(ground), EXAMPLES / "gitlab-nightly.yml"
    run(sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.gitlab-ci", path)
    job = yaml.safe_load(path.read_text())["nightly"]
    run(
        "bash",
        "-ec",
        "\n".join(job["script"] + job["after_script"]),
        cwd=ground.stack,
        env=ground.env,
    )
    assert "verify-clean" not in stages(home / "babs-nightly/result.json")
    assert (ground.stack / job["artifacts"]["reports"]["junit"]).exists()


def test_systemd_accepts_the_units_and_their_command_runs(ground, program):
    home = as_checkout(ground)
    units = {
        p.name: p.read_text().replace("%h", str(home)) for p in EXAMPLES.glob("babs-nightly.*")
    }
    write(ground.root, units)
    said = run(program("systemd-analyze"), "verify", *(ground.root / name for name in units))
    assert "babs-nightly" not in said
    command = units["babs-nightly.service"].replace("\\\n", "").split("ExecStart=")[1]
    run(*shlex.split(command.split("\n")[0]), env=ground.env)
    assert "build" in stages(home / "babs-nightly/nightly/result.json")
