"""The host as a build sees it."""

import re
import subprocess
from collections.abc import Mapping

from msgspec import Struct

from stackbuild.doctor.distribution import Distribution
from stackbuild.stack.stack import HostRequirement
from stackbuild.system import process
from stackbuild.system.toolchain import HOST_PATH, Compilers, Interpreter


class Host(Struct, frozen=True):
    compilers: Compilers
    interpreter: Interpreter
    distribution: Distribution
    table: Mapping[str, HostRequirement]

    def packages(self, requirement: str) -> tuple[str, ...]:
        """What installs it. A program that the table lacks is taken to be its own package."""
        if need := self.table.get(requirement):
            return tuple(need.packages.get(self.distribution.naming, "").split())
        return (requirement,)


def probe(*argv: str, source: str = "") -> subprocess.CompletedProcess[bytes]:
    return process.capture(argv, env={"PATH": HOST_PATH, "LC_ALL": "C"}, data=source.encode())


def version_in(printed: bytes) -> str:
    found = re.search(rb"\d+(\.\d+)+", printed)
    return found[0].decode() if found else ""
