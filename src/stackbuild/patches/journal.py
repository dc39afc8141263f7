"""What the workspace remembers of a port that stopped at a conflict."""

from pathlib import Path

from msgspec import structs

from stackbuild.errors import InputError
from stackbuild.patches import conflict
from stackbuild.patches.conflict import Conflict
from stackbuild.sources.worktree import park
from stackbuild.system import files, records
from stackbuild.workspace.layout import Workspace


class Progress(records.Record, frozen=True):
    """The user's diffs and reasons so far, by patch, and the conflict that is open."""

    old: str
    new: str
    resolved: dict[str, bytes] = {}
    skipped: dict[str, str] = {}
    conflict: Conflict | None = None


class Journal:
    def __init__(self, workspace: Workspace) -> None:
        self._sources = workspace.sources
        self._path = workspace.state / "port.json"

    def begin(self, old: str, new: str, *, resume: bool) -> Progress:
        """The port that is under way, or else a new one."""
        if progress := records.load(self._path, Progress):
            if old and (old, new) != (progress.old, progress.new):
                cause = f"the port from {progress.old} to {progress.new} is unfinished"
                hint = "Finish it with --continue, or give it up with --abort."
                raise InputError("port", cause, hint=hint)
            return progress
        if resume or not new:
            hint = "Start one with `babs patches port OLD NEW`."
            raise InputError("port", "no port is under way", hint=hint)
        return Progress(old, new)

    def stop(self, progress: Progress, found: Conflict) -> None:
        records.save(self._path, structs.replace(progress, conflict=found))

    def answer(self, progress: Progress, skip: str) -> Progress:
        """Takes the user's resolution of the open conflict, or the reason to drop its patch."""
        found, progress = progress.conflict, structs.replace(progress, conflict=None)
        if found and (skip or self._worktree(found)):
            label = f"{found.project}/{found.patch}"
            if skip:
                progress = structs.replace(progress, skipped=progress.skipped | {label: skip})
            else:
                resolved = progress.resolved | {label: conflict.resolution(found)}
                progress = structs.replace(progress, resolved=resolved)
            records.save(self._path, progress)
            if path := self._worktree(found):
                files.remove(path)
        return progress

    def close(self) -> Path | None:
        """Forgets the port. The work tree of an open conflict is moved aside, and returned."""
        progress, parked = records.load(self._path, Progress), None
        if progress and progress.conflict and (path := self._worktree(progress.conflict)):
            parked = park(path, self._sources)
        files.remove(self._path)
        return parked

    def _worktree(self, found: Conflict) -> Path | None:
        """In a copy of the workspace, the recorded one still belongs to the original."""
        path = Path(found.worktree)
        return path if path.parent == self._sources and path.exists() else None
