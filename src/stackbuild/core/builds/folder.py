"""A package's persistent folder in `builddir`, and what makes building in it again exact."""

import os
import posixpath
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import field, structs

from stackbuild.core.system import files, records

Listings = dict[str, dict[str, str]]
# Begins the name of a temporary file that exists while a make runs, and after it was killed.
MAKE_MARK = ".make-running."


class _State(records.Record, frozen=True):
    """What a build folder was last used for.

    `fingerprint` is what the folder's objects are valid for; `configured`, what was configured.

    `only_key` is set while every build in the folder had that one key.
    """

    fingerprint: str = field(name="basis")
    only_key: str = ""
    configured: str = ""
    finished_ns: int = 0


class _Seen(records.Record, frozen=True):
    """The files of each source as the last build saw them."""

    listings: Listings


def _shapes_configuration(path: str) -> bool:
    name = posixpath.basename(path)
    return name in ("CMakeLists.txt", "configure", "configure.ac") or name.endswith(".cmake")


class BuildFolder:
    """One package's folder in `builddir`, which is kept from one build to the next."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.build = root / "build"
        self.mirror = root / "source"
        self.sysroot = root / "sysroot"
        self.python = root / "python"
        self.stage = root / "stage"
        self.wheels = root / "wheels"
        self.home = root / "home"
        self.temporary = root / "tmp"
        self._state_file = root / ".state.json"
        self._seen_file = root / ".sources.json"
        self._state = _State("")
        self._seen: _Seen | None = None

    def open(self, fingerprint: str, key: str, *, keep: bool, cacheable: bool) -> bool:
        """Empty the folder unless it was last used on the same `fingerprint`. True if it is empty.

        With `cacheable`, only a build of the same `key` is kept.
        """
        state = records.load(self._state_file, _State)
        self._seen = records.load(self._seen_file, _Seen)
        killed = any(self.temporary.glob(f"{MAKE_MARK}*"))
        usable = keep and self.build.is_dir() and self._seen and not killed
        if (
            state
            and usable
            and state.fingerprint == fingerprint
            and (state.only_key == key or not cacheable)
        ):
            self._state = state if state.only_key == key else structs.replace(state, only_key="")
            empty = False
        else:
            for path in (self._state_file, self._seen_file, self.build, self.mirror):
                files.remove(path)
            for path in (self.home, self.sysroot, self.python):
                files.remove(path)
            self._state, self._seen, empty = _State(fingerprint, key), None, True
        for path in (self.stage, self.wheels, self.temporary):
            files.fresh_folder(path)
        for path in (self.build, self.home):
            path.mkdir(exist_ok=True)
        return empty

    @property
    def is_cacheable(self) -> bool:
        """Whether nothing in the folder was built from other inputs."""
        return bool(self._state.only_key)

    def take_sources(self, listings: Listings, roots: Mapping[str, Path], *, mirror: bool) -> None:
        """Make the build tool notice every file that changed since the last build."""
        seen = self._seen
        before = seen.listings if seen else {}
        if mirror and not self.mirror.is_dir():
            before = before | {"": {}}
        finished = self._state.finished_ns or time.time_ns()
        reconfigure = False
        for role, listing in listings.items():
            old = before.get(role, {})
            changed = [path for path, entry in listing.items() if old.get(path) != entry]
            # A glob in a build file is read only while configuring.
            reconfigure |= old.keys() != listing.keys() or any(map(_shapes_configuration, changed))
            if mirror and not role:
                removed = [path for path in old if path not in listing]
                if seen and (unsure := dict.fromkeys([*changed, *removed], "")):
                    # If the copy is cut short, these match neither the old source nor the new.
                    records.save(self._seen_file, _Seen(before | {role: old | unsure}))
                self._copy(roots[role], changed, removed)
            elif seen:
                _freshen(roots[role], changed, finished)
        self._update(finished_ns=0, configured="" if reconfigure else self._state.configured)
        if listings != before:
            records.save(self._seen_file, _Seen(listings))

    def _copy(self, root: Path, changed: list[str], removed: list[str]) -> None:
        for path in removed:
            files.remove_with_empty_parents(self.mirror, path)
        for folder in {"", *map(posixpath.dirname, changed)}:
            os.makedirs(self.mirror / folder, exist_ok=True)
        # One time for all, or automake's rules would regenerate whatever was copied first.
        now = time.time_ns()
        for path in changed:
            if "\\x" in path and not os.path.lexists(root / path):
                path = os.fsdecode(path.encode().decode("unicode_escape").encode("latin-1"))
            target = f"{self.mirror}/{path}"
            files.remove(target)
            shutil.copy(f"{root}/{path}", target, follow_symlinks=False)
            os.utime(target, ns=(now, now), follow_symlinks=False)

    def is_configured(self, configuration: str) -> bool:
        if self._state.configured not in ("", configuration):
            self._update(configured="")
        return bool(self._state.configured)

    def mark_configured(self, configuration: str) -> None:
        self._update(configured=configuration)

    def mark_finished(self) -> None:
        self._update(finished_ns=time.time_ns())

    def _update(self, **changes: object) -> None:
        self._state = structs.replace(self._state, **changes)
        records.save(self._state_file, self._state)

    def disk_use(self) -> int:
        return sum(
            status.st_size for path in (self.build, self.mirror) for _, status in files.walk(path)
        )


def _freshen(root: Path, changed: list[str], finished_ns: int) -> None:
    """Give a new time to files that came back with an old one, as after `mv file.bak file`."""
    for path in changed:
        with suppress(FileNotFoundError):
            if os.stat(root / path).st_mtime_ns <= finished_ns:
                os.utime(root / path)
