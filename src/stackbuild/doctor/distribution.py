"""Which distribution the host runs, and how it installs packages."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from stackbuild.doctor.check import Check
from stackbuild.system.machine import ROOT

_INSTALLERS = {
    "debian": "apt-get install",
    "fedora": "dnf install",
    "arch": "pacman -S",
    "opensuse": "zypper install",
}
_FAMILIES = {
    "debian": r"debian|ubuntu",
    "fedora": r"fedora|rhel|centos",
    "arch": r"arch|archlinux",
    "opensuse": r"(open)?suse.*|sle[sd_-].*",
}
_ASSIGNMENT = re.compile(r"""\s*(\w+)=(?:'([^']*)'|"((?:\\.|[^"\\])*)"|((?:\\.|[^\s"'\\])*))""")


class Distribution(Struct, frozen=True, omit_defaults=True):
    """`family` is empty for a distribution whose package names are not known.

    `within` names the base that has this distribution, if it is not the host's.
    """

    name: str
    family: str
    within: str = ""

    @property
    def naming(self) -> str:
        """The family whose package names are shown."""
        return self.family or "debian"

    def install_line(self, checks: Iterable[Check]) -> str:
        if not (self.family and (packages := _packages(checks))):
            return ""
        sudo = "sudo " if os.geteuid() or shutil.which("sudo") else ""
        return f"{sudo}{_INSTALLERS[self.family]} {packages}"

    def advice(self, checks: Iterable[Check]) -> str:
        checks = list(checks)
        if self.within and (packages := _packages(checks)):
            return f"Install in the base {self.within}: {packages}"
        if line := self.install_line(checks):
            return f"Install: {line}"
        if packages := _packages(checks):
            return f"The packages of {self.name} are not known. Debian calls these: {packages}"
        return ""

    def check(self) -> Check:
        if self.family:
            return Check("distribution", "ok", self.name)
        detail = f"{self.name} is not like Debian, Fedora, Arch or openSUSE"
        return Check("distribution", "warning", detail, "Packages are shown by Debian's names.")


def _packages(checks: Iterable[Check]) -> str:
    return shlex.join(sorted({name for check in checks for name in check.packages}))


def os_release(root: Path = ROOT) -> dict[str, str]:
    """As os-release(5) says. Python's own reader takes no root, and unescapes single quotes."""
    fields = {"ID": "linux", "PRETTY_NAME": "Linux"}
    for place in ("etc/os-release", "usr/lib/os-release"):
        try:
            text = (root / place).read_text("utf-8-sig", errors="replace")
        except OSError:
            continue
        for found in filter(None, map(_ASSIGNMENT.match, text.split("\n"))):
            key, single, double, bare = found.groups("")
            fields[key] = (
                single + re.sub(r"""\\([$`"\\])""", r"\1", double) + re.sub(r"\\(.)", r"\1", bare)
            )
        break
    return fields


def identify(root: Path = ROOT, *, within: str = "") -> Distribution:
    fields = os_release(root)
    families = (
        family
        for name in (fields["ID"], *fields.get("ID_LIKE", "").split())
        for family, pattern in _FAMILIES.items()
        if re.fullmatch(pattern, name.lower())
    )
    return Distribution(fields["PRETTY_NAME"], next(families, ""), within)
