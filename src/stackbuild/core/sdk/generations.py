"""Generations: whole SDKs side by side, and the link that names the current one."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from msgspec import Struct, structs

from stackbuild.core.sdk import activation, hostcheck
from stackbuild.core.store.output import PREFIX, Entry, Output, combine
from stackbuild.core.store.store import Store
from stackbuild.core.system import files, leftovers, machine, records
from stackbuild.core.system.sandbox import UNCONFINED, Sandbox
from stackbuild.core.system.toolchain import Interpreter, installations
from stackbuild.errors import InputError, WorkError

_RECORD = ".babs-generation.json"


class InstalledPackage(Struct, frozen=True):
    """One package of a generation.

    `depends` holds the output of each dependency that the package was built against.
    """

    key: str
    output: str
    depends: dict[str, str]


class BaseUse(Struct, frozen=True):
    """The base that an SDK was built in, and where its root is."""

    name: str
    root: str


class SdkContents(Struct, frozen=True):
    """What a generation holds, and what that was built for.

    `extras` are the packages that were asked for by name and are not part of the release.
    """

    release: str
    gpus: tuple[str, ...]
    runs_as: dict[str, str]
    python: Interpreter
    packages: dict[str, InstalledPackage]
    extras: tuple[str, ...] = ()
    base: BaseUse | None = None

    def on_disk(self) -> object:
        """All that decides which files a generation holds."""
        outputs = {name: one.output for name, one in self.packages.items()}
        return self.runs_as, self.python, outputs, self.base and self.base.name

    def stale(self) -> list[str]:
        """The packages that were built against something else than what is installed."""
        stale: set[str] = set()
        outputs = {name: one.output for name, one in self.packages.items()}
        while found := {
            name
            for name, one in self.packages.items()
            if name not in stale
            and any(
                other in stale or outputs.get(other) != was for other, was in one.depends.items()
            )
        }:
            stale |= found
        return sorted(stale)


class Generation(records.Record, frozen=True):
    """One whole SDK.

    `root` is where it was assembled; its text files hold that path.
    """

    number: int
    root: str
    created: float
    contents: SdkContents


class Generations:
    """The SDKs beside one prefix, and the link that names the current one.

    `original` gives the workspace that a prefix belongs to, if that is not this one.
    """

    def __init__(
        self, prefix: Path, store: Store, original: Callable[[Path], Path | None] = lambda _: None
    ) -> None:
        self.prefix = prefix.parent.resolve() / prefix.name
        self.folder = self.prefix.with_name(f".{prefix.name}-generations")
        self._store = store
        self._original = original

    def path(self, number: int) -> Path:
        return self.folder / str(number)

    def _numbers(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdigit())

    def _load(self, number: int) -> Generation | None:
        return records.load(self.path(number) / _RECORD, Generation)

    def all(self) -> list[Generation]:
        return [found for number in self._numbers() if (found := self._load(number))]

    def _linked(self) -> int | None:
        target = Path(os.readlink(self.prefix)) if self.prefix.is_symlink() else Path()
        ours = target.parent.name == self.folder.name and target.name.isdigit()
        return int(target.name) if ours else None

    def current(self) -> Generation | None:
        return None if (number := self._linked()) is None else self._load(number)

    def installed(self) -> Generation:
        """The current generation, for a command that needs one."""
        if generation := self.current():
            return generation
        hint = "Run `babs -b` first."
        raise InputError("no-sdk", "no SDK is installed", place=self.prefix, hint=hint)

    def usable(self) -> Generation:
        """The current generation, for a command that runs its programs."""
        if not self.can_be_entered(generation := self.installed()):
            cause, hint = "was moved, copied or damaged", "`babs -b` repairs it."
            raise WorkError("damaged", cause, place=self.prefix, hint=hint)
        return generation

    def latest(self) -> Generation | None:
        """The current generation or, when the link was deleted, the newest."""
        return self.current() or next(filter(None, map(self._load, self._numbers()[::-1])), None)

    def check_prefix(self) -> None:
        """Refuse a prefix that cannot become our link."""
        prefix = self.prefix
        if original := self._original(prefix):
            cause = f"belongs to {original}, of which this workspace is a copy"
            hint = "Choose another with `babs -c --prefix DIR`, or take it over with -b --prefix."
            raise InputError("prefix", cause, place=prefix, hint=hint)
        ours = prefix.is_symlink() and Path(os.readlink(prefix)).parent.name == self.folder.name
        empty = not prefix.is_symlink() and prefix.is_dir() and not any(prefix.iterdir())
        if os.path.lexists(prefix) and not (ours or empty):
            hint = "Move it away, or choose another --prefix."
            raise InputError("prefix", "exists, and was not made by babs", place=prefix, hint=hint)
        parent = next(folder for folder in prefix.parents if folder.exists())
        if not os.access(parent, os.W_OK):
            hint = "The prefix is a link, so its parent must be yours. Choose another --prefix."
            raise InputError("prefix", "cannot be written", place=parent, hint=hint)

    def holds(self, generation: Generation, package: str) -> bool:
        """Whether the package's files are all there, unchanged, and made for this place."""
        root = str(self.path(generation.number))
        output = self._store.output(generation.contents.packages[package].output)
        if output is None or generation.root != root:
            return False
        return all(
            self._store.blobs.is_sound(entry.content, f"{root}/{path}")
            if entry.kind == "file"
            else os.path.lexists(f"{root}/{path}")
            for path, entry in output.files.items()
        )

    def assemble(self, contents: SdkContents, outputs: Mapping[str, Output]) -> Generation:
        """Make a new generation at its final path. Its record comes last, and marks it as whole."""
        entries = combine(outputs)
        self._delete([n for n in self._numbers() if not (self.path(n) / _RECORD).exists()])
        # The link may name a generation that was deleted, and must not come to name half of one.
        number = max([*self._numbers(), self._linked() or 0]) + 1
        root = self.path(number)
        root.mkdir(parents=True)
        try:
            self._fill(root, entries)
            overlay, python, base = self._overlay(contents.python), contents.python, contents.base
            sandbox = Sandbox(base.root, tuple(installations(python.path))) if base else UNCONFINED
            activation.write_overlay(overlay, self.prefix, python, sandbox)
            guard = hostcheck.script(root, entries, base.name, python.path) if base else ""
            activation.write_scripts(root, overlay, outputs.values(), contents.runs_as, guard)
            return self.describe(Generation(number, str(root), time.time(), contents), contents)
        except OSError:
            files.remove(root)
            raise

    def _fill(self, root: Path, entries: Mapping[str, Entry]) -> None:
        for folder in {"bin", *map(os.path.dirname, entries)}:
            os.makedirs(root / folder, exist_ok=True)
        for path, entry in entries.items():
            target = f"{root}/{path}"
            if entry.kind == "folder":
                os.makedirs(target, exist_ok=True)
            elif entry.kind == "link":
                os.symlink(entry.content, target)
            else:
                prefix = (PREFIX, str(root)) if entry.kind == "template" else None
                self._store.blobs.install(entry.content, target, prefix)

    def _overlay(self, python: Interpreter) -> Path:
        return self.folder / f"python{python.version}"

    def can_be_entered(self, generation: Generation) -> bool:
        """Whether it was made for this place, and has its scripts and its Python."""
        root, python = self.path(generation.number), generation.contents.python
        needed = [root / "bin/env_rocm.sh", root / "bin/python"]
        needed += [self._overlay(python) / name for name in ("bin/python", "pyvenv.cfg")]
        # The link to a base's Python leads nowhere on the host.
        exists = os.path.lexists if generation.contents.base else os.path.exists
        return generation.root == str(root) and all(map(exists, needed))

    def describe(self, generation: Generation, contents: SdkContents) -> Generation:
        """Record `contents` for a generation that holds just those files."""
        generation = structs.replace(generation, contents=contents)
        records.save(self.path(generation.number) / _RECORD, generation)
        return generation

    def switch(self, generation: Generation) -> None:
        self.check_prefix()
        if self.prefix.is_dir() and not self.prefix.is_symlink():
            self.prefix.rmdir()
        leftovers.sweep(self.prefix.parent, start=f".{self.prefix.name}.")
        files.symlink(self.prefix, f"{self.folder.name}/{generation.number}")

    def collect(self, keep: int) -> tuple[list[int], list[int]]:
        """Delete all but the current and `keep` others. Returns the deleted and the busy."""
        current = self.latest()
        others = [one.number for one in self.all() if one != current]
        kept = {*others[max(len(others) - keep, 0) :], current.number if current else 0}
        return self._delete([number for number in self._numbers() if number not in kept])

    def _delete(self, numbers: list[int]) -> tuple[list[int], list[int]]:
        """Spares the generation that the link names, even if its record is damaged."""
        numbers = [number for number in numbers if number != self._linked()]
        in_use = machine.paths_in_use() if numbers else b""
        deleted, busy = [], []
        for number in numbers:
            root = os.fsencode(self.path(number))
            if any(root + end in in_use for end in (b"/", b"\0", b":")):
                busy.append(number)
            else:
                files.remove(self.path(number) / _RECORD)
                files.remove(self.path(number))
                deleted.append(number)
        return deleted, busy
