"""The sources of a workspace: brings each tree to its pin and patches, and says what it holds."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from stackbuild.errors import WorkError
from stackbuild.events import Events
from stackbuild.plan.package import Checkout, Tree
from stackbuild.sources import series
from stackbuild.sources.origins import Fetched, Origins
from stackbuild.sources.worktree import Position, Scan, State, WorkTree, park
from stackbuild.system import files


class SourceIdentity(Struct, frozen=True, omit_defaults=True):
    """The source as a key sees it. Without edits, it is known without a download."""

    pin: str
    submodules: bool | tuple[str, ...] = True
    scope: tuple[str, ...] = ("",)
    patches: tuple[str, ...] = ()
    edits: dict[str, str] = {}


class Trees:
    def __init__(self, folder: Path, origins: Origins, events: Events) -> None:
        self.origins = origins
        self._folder = folder
        self._events = events
        self._patches: dict[Tree, list[series.Patch]] = {}
        self._worktrees: dict[Tree, WorkTree] = {}
        self._scans: dict[Tree, Scan] = {}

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
        return not self.is_current(tree, state) or not all(_points(link, real) for link in links)

    def is_ready(self, tree: Tree) -> bool:
        return self.state(tree) is not None and not self.needs_sync(tree)

    def scan(self, tree: Tree, *, again: bool = False) -> Scan | None:
        if again or tree not in self._scans:
            if (state := self.state(tree)) is None:
                return None
            self._scans[tree] = self.worktree(tree).scan(state)
        return self._scans[tree]

    def identity(self, checkout: Checkout, *, again: bool = False) -> SourceIdentity | None:
        """None when it cannot be known before the tree is fetched or brought up to date."""
        tree, source = checkout.tree, checkout.source
        pin, scan = self.origins.identity(tree.pin), self.scan(tree, again=again)
        edits = scan.edits if scan else {}
        if pin is None or (edits and self.needs_sync(tree)):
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
        scan = self.scan(checkout.tree)
        listed = self.worktree(checkout.tree).listing(scan) if scan else {}
        covers = checkout.source.covers
        return {k: v for k, v in listed.items() if covers(k)} if checkout.source.subdir else listed

    def sync(self, tree: Tree) -> None:
        """Bring the tree to its pin and patches, keeping local edits."""
        state = self.state(tree)
        if state is None or not self.is_current(tree, state):
            self._check_out(tree, self.patches(tree), carry=True)
        self._link(tree, carry=True)

    def reset(self, tree: Tree, *, patched: bool) -> None:
        """Save local work, and leave exactly the pin, with or without its patches."""
        self._check_out(tree, self.patches(tree) if patched else [], carry=False)
        self._link(tree, carry=False)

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
        except WorkError:
            # Whoever repairs the patch needs the source.
            if not exists:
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
