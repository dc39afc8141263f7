"""The folders of a workspace, and its lock."""

import fcntl
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackbuild.errors import InputError
from stackbuild.system import files, records


def _command_line() -> str:
    """Without URLs, which may hold credentials."""
    return shlex.join(re.sub(r"://.*", "://...", word) for word in sys.argv[1:])


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.settings = root / "babs.yaml"
        self.gpu_choice = root / "build_cfg.user"
        self.sources = root / "src_projects"
        self.builds = root / "builddir"
        self.wheels = root / "packages/whl"
        self.shared_files = self.builds / ".shared"
        self.state = root / ".babs"
        self.saved = self.state / "workspace.json"
        self.downloads = self.state / "downloads"
        self.store = self.state / "store"
        self.costs = self.state / "costs.json"
        self.scratch = self.state / "tmp"

    def log(self, package: str) -> Path:
        return self.builds / package / "build.log"

    def prefixes(self) -> list[Path]:
        """Every prefix that was built from this workspace's store."""
        return [link.readlink() for link in (self.state / "prefixes").glob("*")]

    def note_prefix(self, prefix: Path) -> None:
        files.symlink(self.state / "prefixes" / records.digest(str(prefix))[:16], prefix)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other writers out. The kernel frees the lock however this process ends."""
        try:
            self.state.mkdir(parents=True, exist_ok=True)
            holder = os.open(self.state / "lock", os.O_RDWR | os.O_CREAT, 0o644)
        except OSError as error:
            cause = f"cannot be written: {error.strerror}"
            hint = "Choose another workspace with -C."
            raise InputError("workspace", cause, place=self.root, hint=hint) from error
        try:
            try:
                fcntl.flock(holder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                who = os.fsdecode(os.read(holder, 1000)) or "another babs"
                hint = "Wait for it to finish. `babs status`, `plan` and `log` work meanwhile."
                cause = f"the workspace is busy: {who}"
                raise InputError("busy", cause, place=self.root, hint=hint) from None
            os.ftruncate(holder, 0)
            os.write(holder, os.fsencode(f"process {os.getpid()}, babs {_command_line()}"))
            files.fresh_folder(self.scratch)
            yield
        finally:
            os.close(holder)
