"""A scratch repository in which pins are plain trees, and patches turn one tree into another.

Submodules are folded in as ordinary folders, so a patch's paths hold as they are written.
"""

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct

from stackbuild.core.plan.package import Checkout
from stackbuild.core.sources.origins import Fetched
from stackbuild.core.sources.patchtext import PatchText
from stackbuild.core.sources.remotes import Part
from stackbuild.core.sources.series import apply_command
from stackbuild.core.stack.manifest import Source
from stackbuild.core.system import files
from stackbuild.core.system.git import GitError, Repository
from stackbuild.features.patches.upstream import Upstream

DIFF = ("diff-tree", "-r", "-p", "--binary", "--full-index")
"""Whole object ids, since the length of short ones varies with the repository."""


class PinSource(Protocol):
    """Where pins come from: a workspace's downloads, or a checkout's clones."""

    def kept(self, pin: Source) -> Fetched | None: ...

    def fetch(self, pin: Source) -> Fetched: ...

    def repository(self, part: Part) -> Repository: ...


class Relocation(Struct, frozen=True):
    """A package's `subdir` in two releases."""

    old: str = ""
    new: str = ""

    @classmethod
    def between(cls, old: Checkout, new: Checkout) -> "Relocation":
        return cls(old.source.scope[0], new.source.scope[0])

    def of(self, patch: PatchText) -> "Relocation":
        """The move for one patch: none if it reaches outside the old folder."""
        inside = all(files.is_within(file.path, self.old) for file in patch.files)
        return self if inside and self.old != self.new else _STAY

    def path(self, path: str) -> str:
        return posixpath.join(self.new, path[len(self.old) :].lstrip("/"))


_STAY = Relocation()


class ScratchRepo:
    """Applies and compares patches on git trees, without a work tree."""

    def __init__(self, path: Path, origins: PinSource) -> None:
        self.repository = Repository(path)
        self.repository.create()
        self._origins = origins
        self._borrowed: set[bytes] = set()

    def pin(self, fetched: Fetched) -> str:
        self._borrowed |= {
            os.fsencode(self._origins.repository(part).git_dir / "objects")
            for part in fetched.parts
        }
        alternates = self.repository.git_dir / "objects/info/alternates"
        files.write(alternates, b"\n".join(sorted(self._borrowed)) + b"\n")
        top, *inner = fetched.parts
        if not inner:
            return self.repository.run("rev-parse", f"{top.commit}^{{tree}}")
        run = self.repository.run
        with self.repository.temporary_index() as index:
            run("read-tree", top.commit, env=index)
            for part in inner:
                run("update-index", "--force-remove", "--", part.path, env=index)
                run("read-tree", f"--prefix={part.path}/", part.commit, env=index)
            return run("write-tree", env=index)

    def apply(self, tree: str, patch: PatchText, *options: str, move: Relocation = _STAY) -> str:
        """The tree after `patch`. Raises GitError when it does not apply."""
        for defect in patch.defects():
            raise GitError("patch", defect)
        run = self.repository.run
        target = [f"--directory={move.new}"] if move.new else []
        with self.repository.temporary_index() as index:
            run("read-tree", tree, env=index)
            run(*apply_command(move.old), *target, *options, data=patch.diff, env=index)
            return run("write-tree", env=index)

    def try_apply(
        self, tree: str, patch: PatchText, *options: str, move: Relocation = _STAY
    ) -> str | None:
        try:
            return self.apply(tree, patch, *options, move=move)
        except GitError:
            return None

    def apply_fuzzy(self, tree: str, patch: PatchText) -> str | None:
        """The tree after a patch whose context may have changed; None if its own lines have."""
        ways: list[list[str]] = [[], ["--3way"], ["-C1"], ["-C1", "--ignore-whitespace"]]
        return next(filter(None, (self.try_apply(tree, patch, *way) for way in ways)), None)

    def diff(self, old: str, new: str, *options: str) -> bytes:
        return self.repository.raw(*DIFF, *options, old, new)

    def patch(self, old: str, new: str) -> PatchText:
        return PatchText(self.diff(old, new))

    def relocated(self, tree: str, move: Relocation) -> str:
        if move.old == move.new:
            return tree
        with self.repository.temporary_index() as index:
            prefix = [f"--prefix={move.new}/"] if move.new else []
            self.repository.run("read-tree", *prefix, f"{tree}:{move.old}", env=index)
            return self.repository.run("write-tree", env=index)

    def upstream(self, tree: str, move: Relocation = _STAY) -> Upstream:
        def read(path: str) -> tuple[str, str, bytes] | None:
            path = move.path(path) if move != _STAY else path
            if path.startswith("/") or not path or ".." in path.split("/"):
                return None
            entry = self.repository.run("ls-tree", tree, "--", path).split()
            if entry[1:2] != ["blob"]:
                return None
            return entry[0], entry[2], self.repository.raw("cat-file", "blob", entry[2])

        return Upstream(read)

    def contains(self, tree: str, patch: PatchText, later: Sequence[PatchText] = ()) -> bool:
        """Whether `tree` has the change, possibly overwritten by the `later` ones of its series."""
        upstream = self.upstream(tree)
        paths = {file.path for file in patch.files}
        for other in reversed(later):
            if any(file.path in paths for file in other.files):
                upstream.absent(other)
        return bool(patch.files) and not upstream.absent(patch)
