"""Reads the commits of a work tree and its submodules as one series of patches."""

import re
from collections.abc import Iterator

from msgspec import Struct

from stackbuild.core.sources.remotes import Part
from stackbuild.core.sources.worktree import WorkTree
from stackbuild.core.system.git import SUBMODULE_MODE, GitError
from stackbuild.errors import WorkError
from stackbuild.features.patches.scratch_repo import DIFF


class Commit(Struct, frozen=True):
    """One commit of a work tree.

    `identity` is the author, the date and the message. `links` are the submodules it moves.
    """

    path: str
    id: str
    identity: bytes
    header: bytes
    slug: str
    diff: bytes
    links: tuple[str, ...]


class CommitGroup(Struct, frozen=True):
    """The commits that make one patch: at most one in each repository."""

    commits: tuple[Commit, ...]

    @property
    def lead(self) -> Commit:
        return next(commit for commit in self.commits if commit.diff)

    @property
    def diff(self) -> bytes:
        return b"".join(commit.diff for commit in self.commits)

    @property
    def message(self) -> bytes:
        return self.lead.identity.split(b"\n", 2)[2]

    @property
    def author(self) -> bytes:
        return self.lead.identity.partition(b"\n")[0]


def commit_groups(worktree: WorkTree, parts: list[Part]) -> list[CommitGroup]:
    """The commits above the pins, grouped into patches.

    A patch that spans repositories was applied as commits of one identity, joined again here.
    """
    queues = {part.path: list(_commits(worktree, part)) for part in parts}
    found: list[CommitGroup] = []

    def joined(commit: Commit) -> list[Commit]:
        group = [commit]
        for link in commit.links:
            if link not in queues:
                hint = "Change `rev` or `submodules` in the manifest instead, and drop the commit."
                cause = (
                    f"the commit {commit.id[:12]} moves {link}, which is not a fetched submodule"
                )
                raise WorkError("patch-save", cause, place=worktree.path, hint=hint)
            queue = queues[link]
            if any(other.identity == commit.identity for other in queue):
                while queue[0].identity != commit.identity:
                    take(queue)
                group += joined(queue.pop(0))
        return group

    def take(queue: list[Commit]) -> None:
        group = joined(queue.pop(0))
        if any(commit.diff for commit in group):
            found.append(CommitGroup(tuple(group)))

    for queue in queues.values():
        while queue:
            take(queue)
    return found


def _commits(worktree: WorkTree, part: Part) -> Iterator[Commit]:
    repository = worktree.repository(part.path)
    if any((repository.git_dir / name).is_dir() for name in ("rebase-merge", "rebase-apply")):
        hint = "Finish or abort it first."
        cause = "a rebase or `git am` is under way"
        raise WorkError("patch-save", cause, place=repository.path, hint=hint)
    try:
        repository.run("merge-base", "--is-ancestor", part.commit, "HEAD")
    except GitError as error:
        cause = f"HEAD does not descend from the pin, {part.commit[:12]}"
        hint = "Rebase the commits onto the pin, or change `rev` in the manifest."
        raise WorkError("patch-save", cause, place=repository.path, hint=hint) from error
    prefix = f"{part.path}/" if part.path else ""
    # Git does not put a prefix on the `rename from` lines.
    options = [
        f"--src-prefix=a/{prefix}",
        f"--dst-prefix=b/{prefix}",
        "--no-renames" if prefix else "-M",
    ]
    walk = ("log", "--first-parent", "--reverse", "-z", f"{part.commit}..HEAD")
    listed = repository.raw(*walk, "--format=%H %f%n%an <%ae>%n%at%n%B").split(b"\0")
    for entry in filter(None, listed):
        line, _, identity = entry.partition(b"\n")
        commit, _, slug = line.decode().partition(" ")
        span = (f"{commit}^", commit)
        raw = repository.run("diff-tree", "-r", "-z", "--no-renames", *span).split("\0")
        links = [
            p for line, p in zip(raw[::2], raw[1::2], strict=False) if SUBMODULE_MODE in line[:14]
        ]
        yield Commit(
            path=part.path,
            id=commit,
            identity=identity.strip() + b"\n",
            header=_header(repository.raw("log", "-1", "--format=email", commit)),
            slug=slug[:52].rstrip("-.") or "patch",
            diff=repository.raw(*DIFF, "--ignore-submodules", *options, *span),
            links=tuple(prefix + link for link in links),
        )


def _header(mail: bytes) -> bytes:
    """The mail header without the commit's id, which changes whenever an earlier patch does."""
    mail = re.sub(rb"\AFrom \w+", b"From " + b"0" * 40, mail)
    # These lines in a message would be taken for its end, or for the diff.
    mail = re.sub(rb"(?m)^(?=---|diff -|Index: )", b" ", mail).rstrip(b"\n")
    return mail + (b"\n" if b"\n\n" in mail else b"\n\n") + b"---\n"
