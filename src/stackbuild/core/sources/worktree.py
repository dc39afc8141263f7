"""A work tree in `src_projects`, with its submodules: what it holds, and how it moves."""

import posixpath
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from msgspec import Struct, structs

from stackbuild.core.sources import snapshot
from stackbuild.core.sources.damage import damaged_files
from stackbuild.core.sources.remotes import Part
from stackbuild.core.sources.snapshot import Move, Snapshot
from stackbuild.core.system import files, locks, records, stamps
from stackbuild.core.system.git import SUBMODULE_MODE, GitError, Repository
from stackbuild.errors import WorkError
from stackbuild.events import Events

Cache = Callable[[Part], Repository]


class Position(Struct, frozen=True):
    """One repository's pinned commit, and its commit after the patches."""

    part: Part
    head: str


class State(records.Record, frozen=True):
    """What `babs` last checked out. `moving` is set while the files are being replaced.

    `moves` then says how, for each repository, so that the next run can tell edits from the rest.
    """

    identity: str
    submodules: bool | tuple[str, ...]
    series: str
    positions: dict[str, Position]
    moving: bool = False
    moves: dict[str, Move] = {}


class Scan(records.Record, frozen=True):
    """The files on disk: a git tree for each repository, and what differs from the checkout."""

    stamp: str
    trees: dict[str, str]
    edits: dict[str, str]


class Replacement(Struct, frozen=True):
    """The files that were `found` in each repository, and the `trees` that are to replace them.

    `carried` says whether those trees hold the local edits.
    """

    found: dict[str, Snapshot]
    trees: dict[str, str]
    carried: bool


def parking_place(path: Path, sources: Path) -> Path:
    return sources / ".parked" / f"{path.name}-{time.time_ns()}"


def park(path: Path, sources: Path) -> Path:
    """Move what is no longer wanted out of the way. It may hold saved work."""
    target = parking_place(path, sources)
    target.parent.mkdir(exist_ok=True)
    return path.rename(target)


def _check_out(folder: Path, position: Position, cache: Cache) -> None:
    repository = Repository(folder)
    repository.create(position.part.url)
    repository.borrow(cache(position.part))
    repository.run("-c", "checkout.workers=4", "read-tree", "--reset", "-u", position.head)
    (repository.git_dir / "HEAD").write_text(position.head + "\n")


class WorkTree:
    """One checked-out source and its submodules, with the record of what was checked out."""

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
        """The files on disk, and the local edits among them.

        Git is asked only when a file's name or time changed since the last scan.
        """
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

    @contextmanager
    def _draft(self, place: Path) -> Iterator[Path]:
        """A folder beside the tree, which goes to `place` in one step once it is filled."""
        draft = files.fresh_folder(self.path.with_name(f".new-{self.path.name}"))
        try:
            yield draft
            if place.is_dir() and any(place.iterdir()):
                park(place, self.path.parent)
            place.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(place)
        finally:
            files.remove(draft)

    def create(self, target: State, cache: Cache) -> None:
        with self._draft(self.path) as folder:
            for path, position in target.positions.items():
                _check_out(folder / path, position, cache)
            (draft := WorkTree(folder)).record(target)
            # Nobody can have edited the draft, so its file times can be trusted at once.
            trees = {path: position.head for path, position in target.positions.items()}
            records.save(draft._scan_file, Scan(draft._stamp(target)[0], trees, {}))

    def move(self, target: State, cache: Cache, events: Events, *, carry: bool) -> None:
        """Go to `target`, saving local work first. With `carry`, edits stay, or nothing changes."""
        for path, position in target.positions.items():
            if (repository := self.repository(path)).exists():
                repository.borrow(cache(position.part))
        heads = {path: position.head for path, position in target.positions.items()}
        with self.replacing(self.state(), heads, events, self.path.name, carry=carry) as step:
            self._replace(step.found, step.trees, target, cache, events)
        self.record(target)

    @contextmanager
    def replacing(
        self,
        old: State | None,
        heads: Mapping[str, str],
        events: Events,
        package: str,
        *,
        carry: bool,
        save_only: Collection[str] = (),
    ) -> Iterator[Replacement]:
        """Make it safe to replace the files of `old` by those of the commits `heads`.

        Local work is saved, and the move is recorded, so that a later run can finish it after a
        crash. The caller then writes the files and records the new state. In the submodules
        `save_only`, work is saved, but git itself moves them.
        """
        bases = {path: position.head for path, position in old.positions.items()} if old else {}
        begun = self._begun(old)
        bases |= {path: move.base for path, move in begun.items()}
        carry = carry and not (old and old.moving and not begun)
        with self._snapshots(dict.fromkeys(["", *bases, *heads, *save_only])) as found:
            moved = {path: files_now for path, files_now in found.items() if path not in save_only}
            for path in moved.keys() & heads.keys():
                moved[path].include_files_in_the_way(heads[path])
            for path, move in begun.items():
                found[path].take_back(move)
            trees = dict(heads) | (self._carried(moved, bases, heads, package) if carry else {})
            for path, files_now in found.items():
                # An interrupted move has saved its edits; they are named again only if they go now.
                known = (begun[path].kept if carry else begun[path].base) if path in begun else ""
                if not known or files_now.repository.changes(known, files_now.tree):
                    self._save(path, files_now, bases.get(path), events, carry=carry)
            moves = {path: Move(head, head, head, head) for path, head in heads.items()}
            for path, files_now in moved.items():
                base = bases.get(path) or heads.get(path, files_now.tree)
                written = trees.get(path, files_now.tree)
                moves[path] = files_now.journal(base, written, carry=carry and path in bases)
            if old:
                self.record(structs.replace(old, moving=True, moves=moves))
            yield Replacement(found, trees, carry)

    @contextmanager
    def _snapshots(self, paths: Iterable[str]) -> Iterator[dict[str, Snapshot]]:
        """A snapshot of each of these repositories that exists. No git may be at work there."""
        with ExitStack() as stack:
            found = {}
            for path in paths:
                if (repository := self.repository(path)).exists():
                    locks.clear_git_locks(repository.git_dir, self.path)
                    found[path] = stack.enter_context(snapshot.take(repository))
            yield found

    def _begun(self, state: State | None) -> dict[str, Move]:
        """The moves that were interrupted; none if `git gc` has deleted their trees since."""
        moves = state.moves if state else {}
        moves = {path: move for path, move in moves.items() if self.repository(path).exists()}
        known = (
            self.repository(path).resolve(f"{tree}^{{tree}}")
            for path, move in moves.items()
            for tree in structs.astuple(move)
        )
        return moves if all(known) else {}

    def _save(
        self, path: str, found: Snapshot, base: str | None, events: Events, *, carry: bool
    ) -> None:
        if saved := found.save(base):
            what = "edits were carried over; a copy of the earlier state is"
            where = posixpath.join(self.path.name, path).rstrip("/")
            events.say(f"{where}: local {what if carry else 'work was'} {saved}")

    def _replace(
        self,
        found: Mapping[str, Snapshot],
        trees: Mapping[str, str],
        target: State,
        cache: Cache,
        events: Events,
    ) -> None:
        for path in sorted(found.keys() - target.positions.keys(), reverse=True):
            events.say(f"{self.path / path} moved to {park(self.path / path, self.path.parent)}")
        for path, position in target.positions.items():
            if path in found:
                found[path].replace(trees[path], position.head)
            else:
                with self._draft(self.path / path) as folder:
                    _check_out(folder, position, cache)

    def damaged(self, state: State) -> list[Position]:
        """The repositories in which git's own files are damaged or missing."""
        return [
            position
            for path, position in state.positions.items()
            if (repository := self.repository(path)).exists()
            and (damaged_files(repository) or not repository.has(position.head))
        ]

    def repair(self, position: Position, cache: Cache) -> None:
        """Take sound objects from the downloads. The damaged may hold local work, and are kept."""
        repository = self.repository(position.part.path)
        for path in damaged_files(repository):
            park(path, self.path.parent)
        repository.borrow(cache(position.part))
        if not (repository.git_dir / "index").exists():
            repository.run("read-tree", "HEAD")
        files.remove(self._scan_file)

    def _carried(
        self,
        found: Mapping[str, Snapshot],
        bases: Mapping[str, str],
        heads: Mapping[str, str],
        package: str,
    ) -> dict[str, str]:
        """The tree of each new commit with the local edits on top."""
        trees = {}
        for path in found.keys() & bases.keys():
            try:
                if path in heads:
                    trees[path] = found[path].carried(bases[path], heads[path])
                elif found[path].repository.changes(bases[path], found[path].tree):
                    raise GitError("git", "this submodule is no longer part of the source")
            except GitError as error:
                raise WorkError(
                    "edit-conflict",
                    f"the pin or patches changed, and local edits do not carry over: {error.cause}",
                    place=self.path / path,
                    hint=f"Nothing was changed. `babs -ca {package}` saves the edits under a git "
                    "ref, and checks out the new source.",
                ) from error
        return trees
