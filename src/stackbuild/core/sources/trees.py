"""The sources of a workspace: brings each tree to its pin and patches, and says what it holds."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from stackbuild.core.plan.package import Checkout, Tree
from stackbuild.core.sources import series
from stackbuild.core.sources.origins import Fetched, Origins
from stackbuild.core.sources.worktree import Position, Scan, State, WorkTree, park
from stackbuild.core.system import files
from stackbuild.core.system.git import GitError
from stackbuild.errors import WorkError
from stackbuild.events import Events

T = TypeVar("T")


class SourceIdentity(Struct, frozen=True, omit_defaults=True):
    """The source as a key sees it. Without edits, it is known without a download."""

    pin: str
    submodules: bool | tuple[str, ...] = True
    scope: tuple[str, ...] = ("",)
    patches: tuple[str, ...] = ()
    edits: dict[str, str] = {}


class Trees:
    """Checks out, moves, scans and repairs the work trees of a workspace."""

    def __init__(self, folder: Path, origins: Origins, events: Events) -> None:
        self.origins = origins
        self._folder = folder
        self._events = events
        self._patches: dict[Tree, list[series.Patch]] = {}
        self._worktrees: dict[Tree, WorkTree] = {}
        self._scans: dict[Tree, Scan] = {}
        self._damaged: set[Tree] = set()
        self._repairs = threading.Lock()

    def patches(self, tree: Tree) -> list[series.Patch]:
        if tree not in self._patches:
            self._patches[tree] = [series.Patch(path) for path in tree.series]
        return self._patches[tree]

    def worktree(self, tree: Tree) -> WorkTree:
        """The real folder. The tree's other names are links to it."""
        if tree not in self._worktrees:
            paths = [self._folder / name for name in tree.names]
            if len(paths) > 1:
                paths.sort(key=lambda path: self._unfitness(path, tree))
            self._worktrees[tree] = WorkTree(paths[0])
        return self._worktrees[tree]

    def _unfitness(self, path: Path, tree: Tree) -> tuple[bool, bool]:
        state = None if path.is_symlink() else WorkTree(path).state()
        return state is None, bool(state and state.identity != self.origins.identity(tree.pin))

    def state(self, tree: Tree) -> State | None:
        worktree = self.worktree(tree)
        return None if self._is_our_link(worktree.path) else worktree.state()

    def _is_our_link(self, path: Path) -> bool:
        return path.is_symlink() and "/" not in os.readlink(path)

    def is_current(self, tree: Tree, state: State) -> bool:
        """Whether the tree is on its pin, with its patches."""
        return not state.moving and (state.identity, state.submodules, state.series) == (
            self.origins.identity(tree.pin),
            tree.pin.submodules,
            series.digest(self.patches(tree)),
        )

    def needs_sync(self, tree: Tree) -> bool:
        """Whether a tree that exists differs from what `sync` would leave."""
        state, real = self.state(tree), self.worktree(tree).path
        if state is None:
            return (real / ".git").exists()
        links = (self._folder / name for name in tree.names if name != real.name)
        linked = all(_points(link, real) for link in links)
        return tree in self._damaged or not (linked and self.is_current(tree, state))

    def is_ready(self, tree: Tree) -> bool:
        return self.state(tree) is not None and not self.needs_sync(tree)

    def scan(self, tree: Tree, *, again: bool = False) -> Scan | None:
        """The files and local edits of a tree.

        It is None for a missing or damaged tree. Only `again` repairs, and needs the lock.
        """
        if again or not (tree in self._scans or tree in self._damaged):
            if (state := self.state(tree)) is None:
                return None
            worktree = self.worktree(tree)
            read = partial(worktree.scan, state)
            try:
                self._scans[tree] = self._repairing(tree, read) if again else read()
            except GitError:
                if again or not worktree.damaged(state):
                    raise
                self._events.warn(f"{worktree.path}: git's data is damaged; `babs -b` repairs it")
                self._damaged.add(tree)
        return self._scans.get(tree)

    def identity(self, checkout: Checkout, *, again: bool = False) -> SourceIdentity | None:
        """The source as a key sees it.

        It is None when it cannot be known before the tree is fetched or brought up to date.
        """
        tree, source = checkout.tree, checkout.source
        pin, scan = self.origins.identity(tree.pin), self.scan(tree, again=again)
        edits = scan.edits if scan else {}
        if pin is None or tree in self._damaged or (edits and self.needs_sync(tree)):
            return None
        effects = (patch.effect(source.covers) for patch in self.patches(tree))
        return SourceIdentity(
            pin=pin,
            submodules=tree.pin.submodules,
            scope=source.scope,
            patches=tuple(filter(None, effects)),
            edits={path: entry for path, entry in edits.items() if source.covers(path)},
        )

    def listing(self, checkout: Checkout) -> dict[str, str]:
        """The files that the package may read, each with a value that changes with it."""
        tree = checkout.tree
        scan = self.scan(tree)
        listed = self._repairing(tree, partial(self.worktree(tree).listing, scan)) if scan else {}
        covers = checkout.source.covers
        return {k: v for k, v in listed.items() if covers(k)} if checkout.source.subdir else listed

    def sync(self, tree: Tree) -> None:
        """Bring the tree to its pin and patches, keeping local edits."""
        state = self.state(tree)
        if tree in self._damaged:
            self._repair(tree)
        if state is None or not self.is_current(tree, state):
            self._repairing(tree, partial(self._check_out, tree, self.patches(tree), carry=True))
        self._link(tree, carry=True)

    def reset(self, tree: Tree, *, patched: bool) -> None:
        """Save local work, and leave exactly the pin, with or without its patches."""
        patches = self.patches(tree) if patched else []
        self._repairing(tree, partial(self._check_out, tree, patches, carry=False))
        self._link(tree, carry=False)

    def _repairing(self, tree: Tree, action: Callable[[], T]) -> T:
        """Run `action`, and if git fails, repair the tree and run it again.

        Looking for damage reads every pack, so that waits until git has failed.
        """
        try:
            return action()
        except WorkError as error:
            if error.code not in ("git", "patch", "edit-conflict") or not self._repair(tree):
                raise
        return action()

    def _repair(self, tree: Tree) -> bool:
        """Fetch again what is damaged in the tree or its downloads. False if nothing is."""
        origins, worktree = self.origins, self.worktree(tree)
        with self._repairs:
            state, kept = self.state(tree), origins.kept(tree.pin)
            positions = worktree.damaged(state) if state else []
            parts = {*(kept.parts if kept else ()), *(position.part for position in positions)}
            lost = list(filter(origins.is_damaged, parts))
            for part in lost:
                origins.restore(tree.pin, part)
            if positions:
                # This makes the commits of the patches again.
                with suppress(WorkError):
                    self._target(tree, origins.fetch(tree.pin), self.patches(tree))
            for position in positions:
                worktree.repair(position, origins.repository)
            self._damaged.discard(tree)
        if lost or positions:
            self._events.warn(f"{worktree.path}: damaged files of git were replaced")
        return bool(lost or positions)

    def _target(self, tree: Tree, fetched: Fetched, patches: Sequence[series.Patch]) -> State:
        heads = series.apply(patches, fetched.parts, self.origins.repository)
        positions = {part.path: Position(part, heads[part.path]) for part in fetched.parts}
        return State(fetched.identity, tree.pin.submodules, series.digest(patches), positions)

    def _check_out(self, tree: Tree, patches: Sequence[series.Patch], *, carry: bool) -> None:
        fetched, worktree = self.origins.fetch(tree.pin), self.worktree(tree)
        path, cache = worktree.path, self.origins.repository
        self._scans.pop(tree, None)
        if self._is_our_link(path):
            path.unlink()
        exists = path.is_symlink() or (path.exists() and (path.is_file() or any(path.iterdir())))
        if exists and worktree.state() is None and (carry or not (path / ".git").is_dir()):
            take_over = f"`babs -ca {path.name}` saves its work under a git ref and takes it over."
            hint = take_over if (path / ".git").is_dir() else "Move it out of the way."
            raise WorkError("foreign-source", "was not made by babs", place=path, hint=hint)
        try:
            target = self._target(tree, fetched, patches)
        except WorkError as error:
            # Whoever repairs the patch needs the source.
            if error.code == "patch" and not exists:
                worktree.create(self._target(tree, fetched, []), cache)
                self._link(tree, carry=True)
            raise
        if exists:
            worktree.move(target, cache, self._events, carry=carry)
        else:
            worktree.create(target, cache)

    def _link(self, tree: Tree, *, carry: bool) -> None:
        real = self.worktree(tree).path
        for path in (self._folder / name for name in tree.names):
            if path == real or _points(path, real):
                continue
            if path.exists() and not path.is_symlink():
                other = WorkTree(path)
                if carry and (not (state := other.state()) or other.scan(state).edits):
                    cause = f"holds local work, but its package now shares the tree {real.name}"
                    hint = f"`babs -ca {path.name}` moves it aside, whole."
                    raise WorkError("edit-conflict", cause, place=path, hint=hint)
                self._events.say(f"{path} moved to {park(path, self._folder)}")
            files.symlink(path, real.name)


def _points(link: Path, real: Path) -> bool:
    return link.is_symlink() and os.readlink(link) == real.name
