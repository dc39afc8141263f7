"""One package, `lib`, in two releases: r1 pins its tag v1, and r2 pins v2."""

from features.patches.history import Commit, write_series
from support.playground import commit

NUMBERS = "".join(f"setting_{number} = default({number})\n" for number in range(1, 61))
FILES = {"config.py": NUMBERS, "readme.txt": "A library.\n"}


def setting(number, value="tuned"):
    """The old and new text of a one-line change to config.py."""
    return f"default({number})", f"{value}({number})"


def configured(*changes):
    text = NUMBERS
    for old, new in changes:
        text = text.replace(old, new)
    return text


class Library:
    def __init__(self, ground):
        self.ground = ground
        ground.package("lib", FILES, releases={"r2": {"source": {"rev": "v2"}}})
        ground.release("r2", packages=["lib"], previous="r1")

    def folder(self, release):
        return self.ground.stack / "patches" / release / "lib"

    def patches(self, release, base=FILES, **changes):
        """One patch to config.py for each keyword, which is its subject."""
        commits = [Commit(subject, {"config.py": change}) for subject, change in changes.items()]
        return write_series(self.folder(release), base, commits)

    def series(self, release):
        return {path.name: path.read_bytes() for path in self.folder(release).glob("*.patch")}

    def release_v2(self, files):
        commit(self.ground.upstream("lib"), files, tag="v2")

    def rows(self, *args, code=0):
        found = self.ground.json("patches", *args, code=code)["patches"]
        return {row["patch"][5:-6]: row for row in found}

    def statuses(self, *args, code=0):
        return {subject: row["status"] for subject, row in self.rows(*args, code=code).items()}
