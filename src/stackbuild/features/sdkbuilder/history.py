"""Finds in a clone's history what the patches of an earlier release were made on.

A checkout holds the pins of one release only, so those of the earlier one are not known.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from stackbuild.core.plan.package import Tree
from stackbuild.core.sources import series
from stackbuild.core.stack.manifest import Source
from stackbuild.core.system.git import GitError
from stackbuild.errors import WorkError
from stackbuild.features.patches.collection import Collection
from stackbuild.features.patches.match.edits import Change
from stackbuild.features.patches.port.merge_bases import PatchTrees
from stackbuild.features.patches.scratch_repo import ScratchRepo
from stackbuild.features.sdkbuilder.clone import Clone

_VERSIONS = 50
"""How many earlier versions of its files a patch is tried on. Each takes seconds in LLVM."""


class History:
    """Finds the merge bases of a port. It only reads the clones."""

    def __init__(self, old: Collection, clone: Callable[[Source], Clone]) -> None:
        self._old, self._clone = old, clone

    def covers(self, change: Change) -> bool:
        """Whether the patch belongs to a series.

        rocm_sdk_builder applies nothing from the folders inside a series.
        """
        return "/" not in change.name

    def steps(
        self, repo: ScratchRepo, tree: Tree, carried: Sequence[Change]
    ) -> dict[Change, PatchTrees]:
        listed = [c for name in tree.names for c in self._old.changes if c.project == name]
        listed = list(filter(self.covers, listed))
        search = _Search(repo, self._clone(tree.pin), self._old.folders[0].name)
        head, steps = search.start(listed), {}
        # Those that are not carried count too, since later ones build on them.
        for change in listed[: max(map(listed.index, carried)) + 1]:
            path = self._old.files[change.project, change.name]
            if step := search.step(head, change, series.Patch(path)):
                steps[change], head = step, step.after
            elif change in carried:
                raise _no_base_error(path, search.clone, change)
        return steps


def _no_base_error(path: Path, clone: Clone, change: Change) -> WorkError:
    return WorkError(
        "patch",
        f"applies to no version of its files that was found in {clone.path}",
        place=path,
        hint="Run `babs -f` if the clone lacks history. Or write the patch anew, or give a reason "
        f"for {change.label} in the new release's dropped.yaml. Then run the port again.",
    )


def _needed(change: Change) -> list[str]:
    """The files that must be there before the patch."""
    return [file.old_path for file in change.patch.files if not file.created]


def _made(change: Change) -> list[str]:
    return [file.path for file in change.patch.files if file.created or file.path != file.old_path]


class _Search:
    """Looks through one clone's history for the trees that old patches apply to."""

    def __init__(self, repo: ScratchRepo, clone: Clone, tag: str) -> None:
        self.clone = clone
        self._repo = repo
        self._history = clone.worktree.repository()
        self._pin = clone.pin() or clone.fetch()
        self._tagged = self._history.resolve(f"refs/tags/{tag}^{{tree}}")

    def start(self, changes: Sequence[Change]) -> str:
        """The old release's tag, or else the latest tree that has all files of the series.

        A whole tree, since against a few files alone git takes a deleted one for renamed to any
        that is like it.
        """
        if self._tagged:
            return self._tagged
        made = {path for change in changes for path in _made(change)}
        needed = {path for change in changes for path in _needed(change)} - made
        gone = (path for path in needed if not self._history.resolve(f"{self._pin}:{path}"))
        earlier = [commit for path in gone for commit in self._before_changes([path], 1)]
        commit = self._history.run("merge-base", "--octopus", self._pin, *earlier)
        return self._history.run("rev-parse", f"{commit}^{{tree}}")

    def step(self, head: str, change: Change, file: series.Patch) -> PatchTrees | None:
        for before in filter(None, self._candidates(head, change, file)):
            if after := self._repo.try_apply(before, file):
                return PatchTrees(before, after, file)
        after = self._repo.apply_fuzzy(head, file)
        return PatchTrees(head, after, file) if after else None

    def _candidates(self, head: str, change: Change, file: series.Patch) -> Iterator[str | None]:
        """The trees that the patch may have been made on.

        The likeliest first. The tag is no proof, since the recipe may have pinned another.
        """
        if self._tagged:
            yield head
        if (blobs := self._named_blobs(head, file)) is not None:
            yield self._replaced(head, change, blobs)
        # An insertion can apply a second time, to a version that has it already.
        for tree in filter(None, self._versions(head, change)):
            if not self._repo.contains(tree, change.patch):
                yield tree

    def _versions(self, head: str, change: Change) -> Iterator[str | None]:
        yield head
        for commit in self._before_changes(paths := _needed(change), _VERSIONS):
            entries = self._history.raw("ls-tree", "-z", commit, "--", *paths)
            yield self._replaced(head, change, entries)

    def _before_changes(self, paths: list[str], count: int) -> list[str]:
        """The parents of the latest commits that changed `paths`."""
        with suppress(GitError):  # Git refuses a path that leaves the repository.
            walk = ("log", f"--max-count={count}", "--format=%P", self._pin, "--", *paths)
            lines = self._history.run(*walk).splitlines() if paths else []
            return [line.split()[0] for line in lines if line]
        return []

    def _named_blobs(self, head: str, file: series.Patch) -> bytes | None:
        """Index entries for the files that the patch's `index` lines name, if all are at hand."""
        repository = self._repo.repository
        with (
            suppress(GitError),
            repository.temporary_index() as index,
            repository.temporary_index() as named,
        ):
            repository.run("read-tree", head, env=index)
            option = f"--build-fake-ancestor={named['GIT_INDEX_FILE']}"
            repository.run("apply", option, data=file.diff, env=index)
            return repository.raw("ls-files", "--stage", "-z", env=named)
        return None

    def _replaced(self, head: str, change: Change, entries: bytes) -> str | None:
        """`head` with these entries, and without the files that the patch makes."""
        repository = self._repo.repository
        with suppress(GitError), repository.temporary_index() as index:
            repository.run("read-tree", head, env=index)
            repository.run("update-index", "--force-remove", "--", *_made(change), env=index)
            repository.run("update-index", "-z", "--index-info", data=entries, env=index)
            return repository.run("write-tree", env=index)
        return None
