"""The sources of a checkout: keeps them on their pins, and tells edits from what builds wrote."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from stackbuild.core.sources.network import Network
from stackbuild.core.system import files, records
from stackbuild.events import Events
from stackbuild.features.sdkbuilder.catalog import Origin
from stackbuild.features.sdkbuilder.clone import Clone

_LITTER = re.compile(r"(^|/)(\.[^/]*\.sw[op]$|(__pycache__|\.idea|\.vscode)/)")


class Identity(Struct, frozen=True):
    """A source as a key sees it. `commit` is empty while the repository is missing."""

    rev: str
    commit: str
    patches: tuple[str, ...]
    edits: dict[str, str]


class _Written(records.Record, frozen=True):
    """For each file that builds changed: what it is now, and what it was before them."""

    files: dict[str, tuple[str | None, str | None]] = {}


class Sources:
    """Keeps the clones of a checkout on their pins, and reads their edits."""

    def __init__(self, state: Path, network: Network, events: Events) -> None:
        self._state = state
        self._network = network
        self._events = events
        self._clones: dict[Origin, Clone] = {}
        self._seen: dict[Path, dict[str, str]] = {}

    def clone(self, origin: Origin) -> Clone:
        if origin not in self._clones:
            self._clones[origin] = Clone(origin, self._network, self._events)
        return self._clones[origin]

    def condition(self, origin: Origin) -> str:
        clone = self.clone(origin)
        if clone.is_plain_folder():
            return "no repository"
        if not clone.exists():
            return "not fetched"
        if not clone.is_current():
            return "needs -ap"
        return "edited" if self.edits(origin) else "clean"

    def _record(self, origin: Origin) -> Path:
        return self._state / "written" / f"{records.digest(str(origin.folder))[:16]}.json"

    def _written(self, origin: Origin) -> dict[str, tuple[str | None, str | None]]:
        return (records.load(self._record(origin), _Written) or _Written()).files

    def _differences(self, origin: Origin, *, again: bool = False) -> dict[str, str]:
        """All that differs from the pin and its patches, whoever wrote it."""
        if again or origin.folder not in self._seen:
            clone = self.clone(origin)
            if clone.is_plain_folder():
                found = (
                    {} if self._state.is_relative_to(origin.folder) else _contents(origin.folder)
                )
            else:
                found = clone.worktree.scan(clone.state()).edits if clone.exists() else {}
            self._seen[origin.folder] = {k: v for k, v in found.items() if not _LITTER.search(k)}
        return self._seen[origin.folder]

    def edits(self, origin: Origin) -> dict[str, str]:
        """The differences as they would be had no build written into the tree."""
        edits: dict[str, str | None] = dict(self._differences(origin))
        for path, (after, before) in self._written(origin).items():
            if edits.get(path) == after:
                edits[path] = before
        return {path: entry for path, entry in edits.items() if entry}

    def identity(self, origin: Origin, foreign: Sequence[str], *, as_found: bool) -> Identity:
        """The source as a key sees it.

        The folders in `foreign` are left out. `as_found` ignores what a sync would change.
        """

        def covers(path: str) -> bool:
            return not any(files.is_within(path, folder) for folder in foreign)

        clone = self.clone(origin)
        commit, patches = "", clone.patches
        if origin.url and clone.exists():
            commit = clone.state().identity if as_found else clone.pin() or "not fetched"
            patches = clone.applied() if as_found else patches
        return Identity(
            rev=origin.rev,
            commit=commit,
            patches=tuple(filter(None, (patch.effect(covers) for patch in patches))),
            edits={path: entry for path, entry in self.edits(origin).items() if covers(path)},
        )

    def look_again(self) -> None:
        self._seen.clear()

    @contextmanager
    def building(self, origins: Sequence[Origin], *, in_tree: bool) -> Iterator[None]:
        """Note what the build writes into its sources, so that it does not cause the next one.

        Unless the recipe works `in_tree`, a tracked file that changes meanwhile was edited.
        """
        before = {one: (self._differences(one), self.edits(one)) for one in origins}
        try:
            yield
        finally:
            for origin, (raw, edits) in before.items():
                now = self._differences(origin, again=True)
                changed = {path for path in {*raw, *now} if raw.get(path) != now.get(path)}
                if changed and not in_tree:
                    changed -= self._tracked(origin)
                if changed:
                    written = {path: (now.get(path), edits.get(path)) for path in changed}
                    records.save(self._record(origin), _Written(self._written(origin) | written))

    def _tracked(self, origin: Origin) -> set[str]:
        clone = self.clone(origin)
        if clone.is_plain_folder():
            return set()
        return {
            os.path.join(path, name)
            for path, position in clone.state().positions.items()
            if (repository := clone.worktree.repository(path)).exists()
            for name in repository.entries(position.head)
        }

    def needs_sync(self, origin: Origin) -> bool:
        clone = self.clone(origin)
        return not clone.is_plain_folder() and not (clone.exists() and clone.is_current())

    def sync(self, origin: Origin) -> None:
        """Bring the clone to its pin and patches, keeping local edits."""
        clone = self.clone(origin)
        if not origin.url and not origin.folder.exists():
            origin.folder.mkdir(parents=True)
        elif self.needs_sync(origin):
            self._change(origin, patched=True, carry=clone.exists() and bool(self.edits(origin)))

    def reset(self, origin: Origin, *, patched: bool, sweep: bool) -> None:
        """Save local work, and leave exactly the pin, with or without its patches."""
        if not origin.url:
            return
        self.clone(origin).require_repository()
        self._change(origin, patched=patched, carry=False, sweep=sweep)

    def _change(self, origin: Origin, *, patched: bool, carry: bool, sweep: bool = False) -> None:
        clone = self.clone(origin)
        self._seen.pop(origin.folder, None)
        if clone.exists():
            clone.move(patched=patched, carry=carry, sweep=sweep)
        else:
            clone.create(patched=patched)
        if not carry and (written := self._written(origin)):
            left = {path: (after, None) for path, (after, _) in written.items() if after}
            records.save(self._record(origin), _Written(dict(left)))

    def fetch(self, origin: Origin) -> None:
        clone = self.clone(origin)
        if clone.is_plain_folder() or not clone.exists():
            self.sync(origin)
        else:
            clone.fetch()
            clone.fetch_submodules()


def _contents(folder: Path) -> dict[str, str]:
    return {
        path: files.sha256(folder / path) if stat.S_ISREG(status.st_mode) else "link"
        for path, status in files.walk(folder, skip=".git")
    }
