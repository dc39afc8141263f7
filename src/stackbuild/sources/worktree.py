"""A work tree in `src_projects`, with its submodules: what it holds, and how it moves."""

import posixpath
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from msgspec import Struct, structs

from stackbuild.errors import WorkError
from stackbuild.events import Events
from stackbuild.sources import snapshot
from stackbuild.sources.remotes import Part
from stackbuild.system import files, records, stamps
from stackbuild.system.git import SUBMODULE_MODE, GitError, Repository


class Position(Struct, frozen=True):
    """One repository's pinned commit, and its commit after the patches."""

    part: Part
    head: str


class State(records.Record, frozen=True):
    """What `babs` last checked out. `moving` is set while the files are being replaced."""

    identity: str
    submodules: bool | tuple[str, ...]
    series: str
    positions: dict[str, Position]
    moving: bool = False


class Scan(records.Record, frozen=True):
    """The files on disk: a git tree for each repository, and what differs from the checkout."""

    stamp: str
    trees: dict[str, str]
    edits: dict[str, str]


def park(path: Path, sources: Path) -> Path:
    """Move a repository that is no longer wanted out of the way. It may hold saved work."""
    target = sources / ".parked" / f"{path.name}-{time.time_ns()}"
    target.parent.mkdir(exist_ok=True)
    return path.rename(target)


class WorkTree:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._state_file = f"{path}/.git/babs-state.json"
        self._scan_file = f"{path}/.git/babs-scan.json"

    def state(self) -> State | None:
        return records.load(self._state_file, State)

    def record(self, state: State) -> None:
        """Take the files as they are for a checkout of `state`."""
        records.save(self._state_file, state)

    def repository(self, path: str = "") -> Repository:
        return Repository(self.path / path)

    def _stamp(self, state: State) -> tuple[str, bool]:
        stamp, settled = stamps.of_tree(self.path, skip=".git")
        return records.digest(
            (stamp, [position.head for position in state.positions.values()])
        ), settled

    def scan(self, state: State) -> Scan:
        """Git is asked only when a file's name or time changed since the last scan."""
        stamp, settled = self._stamp(state)
        if (known := records.load(self._scan_file, Scan)) and known.stamp == stamp:
            return known
        trees, edits = {}, {}
        for path, position in state.positions.items():
            if not (repository := self.repository(path)).exists():
                edits[path] = "deleted"
                continue
            with snapshot.take(repository) as found:
                trees[path] = found.tree
            changed = repository.changes(position.head, found.tree)
            edits |= {posixpath.join(path, name): entry for name, entry in changed.items()}
        scan = Scan(stamp, trees, edits)
        if settled:
            with suppress(OSError):
                records.save(self._scan_file, scan)
        return scan

    def listing(self, scan: Scan) -> dict[str, str]:
        """Each file, with a value that changes when its content or mode does."""
        return {
            posixpath.join(path, name): entry
            for path, tree in scan.trees.items()
            for name, entry in self.repository(path).entries(tree).items()
            if not entry.startswith(SUBMODULE_MODE)
        }

    def create(self, target: State, cache: Callable[[Part], Repository]) -> None:
        """Check out `target` beside the tree's place, and move it there in one step."""
        draft = WorkTree(files.fresh_folder(self.path.with_name(f".new-{self.path.name}")))
        for position in target.positions.values():
            draft._add(position, cache)
        draft.record(target)
        # Nobody can have edited the draft, so its file times can be trusted at once.
        trees = {path: position.head for path, position in target.positions.items()}
        records.save(draft._scan_file, Scan(draft._stamp(target)[0], trees, {}))
        draft.path.rename(self.path)

    def _add(self, position: Position, cache: Callable[[Part], Repository]) -> None:
        repository = self.repository(position.part.path)
        if repository.path.is_dir() and any(repository.path.iterdir()):
            park(repository.path, self.path.parent)
        repository.create(position.part.url)
        repository.borrow(cache(position.part))
        repository.run("read-tree", "--reset", "-u", position.head)
        (repository.git_dir / "HEAD").write_text(position.head + "\n")

    def move(
        self, target: State, cache: Callable[[Part], Repository], events: Events, *, carry: bool
    ) -> None:
        """Go to `target`, saving local work first. With `carry`, edits stay, or nothing changes."""
        old = self.state()
        bases = {path: position.head for path, position in old.positions.items()} if old else {}
        carry = carry and not (old and old.moving)
        with ExitStack() as stack:
            found = {
                path: stack.enter_context(snapshot.take(repository))
                for path in {"": None, **bases, **target.positions}
                if (repository := self.repository(path)).exists()
            }
            for path in found.keys() & target.positions.keys():
                found[path].repository.borrow(cache(target.positions[path].part))
                found[path].include_files_in_the_way(target.positions[path].head)
            trees = {path: position.head for path, position in target.positions.items()}
            if carry:
                trees |= self._carried(found, bases, target)
            for path, files_now in found.items():
                if saved := files_now.save(bases.get(path)):
                    where = posixpath.join(self.path.name, path).rstrip("/")
                    kept = f"{where}: local edits were carried over; a copy of the earlier state is"
                    events.say(f"{kept if carry else f'{where}: local work was'} {saved}")
            if old:
                self.record(structs.replace(old, moving=True))
            for path in sorted(found.keys() - target.positions.keys(), reverse=True):
                events.say(
                    f"{self.path / path} moved to {park(self.path / path, self.path.parent)}"
                )
            for path, position in target.positions.items():
                if path in found:
                    found[path].replace(trees[path], position.head)
                else:
                    self._add(position, cache)
        self.record(target)

    def _carried(
        self, found: Mapping[str, snapshot.Snapshot], bases: Mapping[str, str], target: State
    ) -> dict[str, str]:
        trees = {}
        for path in found.keys() & bases.keys():
            try:
                if path in target.positions:
                    trees[path] = found[path].carried(bases[path], target.positions[path].head)
                elif found[path].repository.changes(bases[path], found[path].tree):
                    raise GitError("git", "this submodule is no longer part of the source")
            except GitError as error:
                raise WorkError(
                    "edit-conflict",
                    f"the pin or patches changed, and local edits do not carry over: {error.cause}",
                    place=self.path / path,
                    hint=f"Nothing was changed. `babs -ca {self.path.name}` saves the edits under "
                    "a git ref, and checks out the new source.",
                ) from error
        return trees
