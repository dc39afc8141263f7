"""The Debian packages that a root holds, as dpkg's database lists them."""

import re
from pathlib import Path

from msgspec import Struct


class Packages(Struct, frozen=True):
    """The version of each package, and the package that provides each virtual name."""

    versions: dict[str, str] = {}
    providers: dict[str, str] = {}

    def version(self, name: str) -> str:
        """Empty for a package that is not installed."""
        return self.versions.get(name) or self.versions.get(self.providers.get(name, ""), "")


def installed(root: Path) -> Packages:
    """A root that is not Debian's has none."""
    status, found = root / "var/lib/dpkg/status", Packages()
    for paragraph in status.read_text(errors="replace").split("\n\n") if status.exists() else ():
        fields = dict(re.findall(r"(?m)^(Package|Status|Version|Provides): (.*)$", paragraph))
        if fields.get("Status", "").endswith(" installed"):
            found.versions[fields["Package"]] = fields["Version"]
            for provided in filter(None, fields.get("Provides", "").split(", ")):
                found.providers[provided.split()[0]] = fields["Package"]
    return found
