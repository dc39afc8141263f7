"""Ways to run `babs doctor`, also in a changed view of this machine."""

import json
import os
import shlex
import shutil
import subprocess

import pytest

from support.playground import BABS, write

needs_clang = pytest.mark.skipif(not shutil.which("clang++-19"), reason="needs clang 19")


class Findings(dict):
    """The checks by name. Making one holds the exit code against them."""

    def __init__(self, done):
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
        document = json.loads(done.stdout)
        super().__init__({check["name"]: check for check in document["checks"]})
        self.install = document["install"]
        assert done.returncode == any(check["status"] == "failed" for check in self.values())

    def status(self, name):
        return self[name]["status"]


def run(ground, *args, env=None, within=()):
    argv = [*within, *BABS, *map(str, args)]
    env = ground.env | (env or {})
    return subprocess.run(argv, cwd=ground.work, env=env, capture_output=True, text=True)


def doctor(ground, *args, **options):
    return Findings(run(ground, "doctor", "--json", *args, **options))


def _if_possible(words):
    if not shutil.which(words[0]) or subprocess.run([*words, "true"]).returncode:
        pytest.skip("needs user and mount namespaces")
    return words


def mounted(*mounts):
    """Words to put before a command, which alone will see these arguments of `mount` applied."""
    lines = [shlex.join(["mount", *map(str, one)]) for one in mounts]
    return _if_possible(["unshare", "-rm", "sh", "-ec", "\n".join([*lines, 'exec "$@"']), "sh"])


def not_root():
    return [] if os.geteuid() else _if_possible(["unshare", "--map-user=1000", "--map-group=1000"])


def script(path, line):
    write(path.parent, {path.name: f"#!/bin/sh\n{line}\n"})
    path.chmod(0o755)
    return str(path)
