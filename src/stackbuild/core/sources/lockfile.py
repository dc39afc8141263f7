"""`babs.lock`: the commit that each tag or branch stood for, and the packages of each base."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from stackbuild.core.sources.remotes import is_commit
from stackbuild.core.stack.manifest import Source
from stackbuild.core.system import files, records
from stackbuild.errors import InputError

NAME = "babs.lock"


class LockedBase(msgspec.Struct, frozen=True):
    """When a base was made, and the version of each of its Debian packages."""

    created: str
    packages: dict[str, str]


class _Locked(records.Record, frozen=True):
    """What the lock file holds."""

    commits: dict[str, dict[str, str]]
    bases: dict[str, LockedBase] | msgspec.UnsetType = msgspec.UNSET


class LockFile:
    """Commits by URL and revision. A repository inside the stack is named by its relative path."""

    def __init__(self, path: Path, stack: Path) -> None:
        self.path = path
        self._stack = stack
        locked = records.load(path, _Locked)
        self._commits = locked.commits if locked else {}
        self.bases = (locked.bases or {}) if locked else {}
        commits = (commit for revs in self._commits.values() for commit in revs.values())
        if (path.exists() and not locked) or not all(map(is_commit, commits)):
            hint = "Restore it, or delete it and run `babs lock`."
            raise InputError("lock", "is not a valid lock file", place=path, hint=hint)

    def _url(self, pin: Source) -> str:
        inside = Path(pin.git).is_relative_to(self._stack)
        return os.path.relpath(pin.git, self._stack) if inside else pin.git

    def commit(self, pin: Source) -> str | None:
        return self._commits.get(self._url(pin), {}).get(pin.rev) if self._commits else None

    def update(self, commits: Mapping[Source, str]) -> None:
        for pin, commit in commits.items():
            self._commits.setdefault(self._url(pin), {})[pin.rev] = commit
        locked = _Locked(self._commits, self.bases or msgspec.UNSET)
        encoded = msgspec.json.encode(locked, order="deterministic")
        files.write(self.path, msgspec.json.format(encoded) + b"\n")
