"""Checks what a build installed, and turns it into an output in the store."""

import os
import stat
from collections.abc import Callable
from pathlib import Path

from stackbuild.core.binaries import coverage, elf, report
from stackbuild.core.builds import wheels
from stackbuild.core.builds.systems import Setup
from stackbuild.core.plan.package import Package
from stackbuild.core.store import ingest
from stackbuild.core.store.blobs import Blobs, name_for
from stackbuild.core.store.output import Entry
from stackbuild.core.system import files
from stackbuild.core.system.toolchain import Interpreter
from stackbuild.errors import WorkError
from stackbuild.units import summarise


def _is_elf(path: Path) -> bool:
    with path.open("rb", buffering=0) as stream:
        return stream.read(4) == b"\x7fELF"


def _open_folders(root: Path) -> None:
    """Make staged folders writable, since only root can move a file out of a read-only one."""
    for folder, names, _ in os.walk(root):
        for name in names:
            mode = os.lstat(path := f"{folder}/{name}").st_mode
            if stat.S_ISDIR(mode) and ~mode & stat.S_IRWXU:
                os.chmod(path, mode | stat.S_IRWXU)


class Stage:
    """What a build installed under `DESTDIR`, on its way into the store."""

    def __init__(self, package: Package, setup: Setup, warn: Callable[[str], None]) -> None:
        self._package = package
        self._folder = setup.folder
        self._prefix = setup.prefix
        self._sandbox = setup.sandbox
        self._warn = warn
        self.root = setup.folder.stage / setup.prefix.lstrip("/")

    def complete(self, interpreter: Interpreter) -> None:
        """Add the wheels that were built, and drop what the manifest excludes."""
        _open_folders(self._folder.stage)
        inside = self._prefix.lstrip("/")
        staged = (path for path, _ in files.walk(self._folder.stage))
        if outside := sorted(f"/{path}" for path in staged if not files.is_within(path, inside)):
            cause = f"the build installed outside the prefix: {summarise(outside)}"
            raise WorkError("stage", cause, hint="Install under $DESTDIR$PREFIX.")
        self.root.mkdir(parents=True, exist_ok=True)
        for wheel in self._wheels():
            wheels.unpack(wheel, self.root, interpreter)
        ingest.drop_excluded(self.root, self._package.recipe.exclude)

    def _wheels(self) -> list[Path]:
        return sorted(self._folder.wheels.glob("*.whl"))

    def _check_links(self) -> None:
        binaries = {
            path: self.root / path
            for path, status in files.walk(self.root)
            if stat.S_ISREG(status.st_mode) and _is_elf(self.root / path)
        }
        builds = str(self._folder.root.parent)
        for name, path in binaries.items():
            for run_path in elf.run_paths(path):
                if files.is_within(os.path.normpath(run_path), builds):
                    cause = f"{name} has the run path {run_path}, which is not part of the SDK"
                    hint = "Link it with a run path that starts with $ORIGIN."
                    raise WorkError("run-path", cause, hint=hint)
        if not binaries:
            return
        roots = (self.root, self._folder.sysroot, self._folder.python)
        folders = [
            f"{folder}/{name}"
            for root in roots
            for folder, names, _ in os.walk(root)
            for name in names
        ]
        # The walk does not enter the link that `--use` makes.
        folders += [f"{folder}/lib" for folder in folders if os.path.islink(folder)]
        found = report.audit_links(self._folder.root, binaries, folders, self._sandbox)
        for problems, text in (
            (found.unresolved, "needs libraries that are found nowhere"),
            (found.foreign, "uses a ROCm outside the SDK"),
        ):
            if problems:
                libraries = sorted({library for listed in problems.values() for library in listed})
                self._warn(f"{summarise(sorted(problems))} {text}: {summarise(libraries)}")

    def audit(self) -> dict[str, list[str]]:
        """Fail on run paths into the build, and on missing GPU code. Returns the code found."""
        self._check_links()
        package, gated = self._package, self._package.inputs.gpus is not None
        found = coverage.check_stage(self.root, package.gpus, package.kernels, gated)
        for warning in found.warnings:
            self._warn(warning)
        return found.files

    def keep_files(self, blobs: Blobs) -> dict[str, Entry]:
        aliases = [str(self.root), str(self._folder.sysroot), str(self._folder.python)]
        taken = ingest.Ingester(blobs, self.root, aliases)
        entries = taken.entries()
        if binaries := sorted(taken.binaries_with_prefix):
            self._warn(f"the build's prefix or sysroot is compiled into {summarise(binaries)}")
        return entries

    def keep_wheels(self, blobs: Blobs) -> dict[str, str]:
        kept = {}
        for wheel in self._wheels():
            kept[wheel.name] = name_for(files.sha256(wheel), executable=False)
            blobs.add(wheel, kept[wheel.name], move=True)
        return kept
