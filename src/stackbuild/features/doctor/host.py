"""The host or the base, as a build sees it."""

import re
import subprocess
from collections.abc import Mapping

from msgspec import Struct

from stackbuild.core.stack.stack import HostRequirement
from stackbuild.core.system.sandbox import UNCONFINED, Sandbox
from stackbuild.core.system.toolchain import Compilers, Interpreter
from stackbuild.features.doctor.distribution import Distribution


class Host(Struct, frozen=True):
    """The compilers, Python and distribution of the place in which builds run."""

    compilers: Compilers
    interpreter: Interpreter
    distribution: Distribution
    table: Mapping[str, HostRequirement]
    sandbox: Sandbox = UNCONFINED

    def probe(
        self, *argv: str, source: str = "", folder: str = ""
    ) -> subprocess.CompletedProcess[bytes]:
        return self.sandbox.probe(*argv, data=source.encode(), folder=folder)

    def packages(self, requirement: str) -> tuple[str, ...]:
        """What installs it. A program that the table lacks is taken to be its own package."""
        if need := self.table.get(requirement):
            return tuple(need.packages.get(self.distribution.naming, "").split())
        return (requirement,)


def version_in(printed: bytes) -> str:
    found = re.search(rb"\d+(\.\d+)+", printed)
    return found[0].decode() if found else ""
