"""Git, cut off from the user's settings except for those that reach servers."""

import errno
import functools
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from stackbuild.core.system import files, leftovers, process
from stackbuild.errors import WorkError, check_room, system_error

NAME, EMAIL, DATE = "stackbuild", "stackbuild@localhost", "946684800 +0000"
SUBMODULE_MODE = "160000"

_NETWORK_VARIABLE = re.compile(r"GIT_(SSH|SSL|ASKPASS|PROXY|HTTP|ALLOW_PROTOCOL|EXEC_PATH)")
_NETWORK_SETTING = re.compile(
    r"(https?|credential|url|protocol|safe|ssh)\.|core\.(gitproxy|sshcommand|askpass)$"
)
_SETTINGS = (
    ("core.hooksPath", os.devnull),
    ("core.excludesFile", os.devnull),
    ("core.attributesFile", os.devnull),
    ("core.fsmonitor", "false"),
    ("gc.auto", "0"),
    ("maintenance.auto", "false"),
    # One pack for each download, however small, so that a work tree can link to it.
    ("fetch.unpackLimit", "1"),
    ("fastimport.unpackLimit", "0"),
    ("http.lowSpeedLimit", "1"),
    ("http.lowSpeedTime", "120"),
)
# Sources are stored and checked out byte for byte, whatever their .gitattributes say.
_ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n"
# For these, git gives no reason, or a wrong one.
_FAILED_WRITE = re.compile(r"(?i)(unable to|couldn't|could not) (write|create directory) .*")
_TRANSFER_LEFTOVERS = (
    "[!.]*.lock",
    "fast_import_crash_*",
    "refs/**/*.lock",
    "objects/pack/*.keep",
    "objects/pack/tmp_*",
)
_EXCLUDE = ".*.sw[op]\n__pycache__/\n.idea/\n.vscode/\n"


def _user_network_settings() -> list[tuple[str, str]]:
    listed = process.capture(["git", "config", "-z", "--list"], cwd=Path("/")).stdout
    pairs = (item.partition("\n") for item in os.fsdecode(listed).split("\0"))
    return [
        (key, value if separator else "true")
        for key, separator, value in pairs
        if _NETWORK_SETTING.match(key)
    ]


@functools.cache
def _environment(network: bool) -> dict[str, str]:
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or _NETWORK_VARIABLE.match(name)
    }
    settings = [*_SETTINGS, *(_user_network_settings() if network else ())]
    for number, (key, value) in enumerate(settings):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": NAME, f"GIT_{role}_EMAIL": EMAIL, f"GIT_{role}_DATE": DATE}
    return env | {
        "GIT_CONFIG_COUNT": str(len(settings)),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        "GIT_LITERAL_PATHSPECS": "1",
        "GIT_TERMINAL_PROMPT": "0",
        "LC_ALL": "C",
    }


class GitError(WorkError):
    """A git command failed; `cause` is what it printed."""


class Repository:
    """A work tree with a `.git` in it, or a bare repository."""

    def __init__(self, path: Path, *, bare: bool = False) -> None:
        self.path = path
        self.bare = bare
        self.git_dir = path if bare else path / ".git"
        if self.git_dir.is_file():
            self.git_dir = path / self.git_dir.read_text().removeprefix("gitdir:").strip()

    def exists(self) -> bool:
        return (self.git_dir / "HEAD").exists()

    def create(self, url: str = "") -> None:
        """Make the repository if it is missing. By hand, it takes no process and no template."""
        if not self.exists():
            for folder in ("objects/pack", "refs", "info"):
                (self.git_dir / folder).mkdir(parents=True, exist_ok=True)
            config = f"[core]\n\trepositoryformatversion = 0\n\tbare = {str(self.bare).lower()}\n"
            if url:
                quoted = url.replace("\\", "\\\\").replace('"', '\\"')
                config += f'[remote "origin"]\n\turl = "{quoted}"\n'
                config += "\tfetch = +refs/heads/*:refs/remotes/origin/*\n"
            (self.git_dir / "config").write_bytes(os.fsencode(config))
            if not self.bare:
                (self.git_dir / "info/attributes").write_text(_ATTRIBUTES)
                (self.git_dir / "info/exclude").write_text(_EXCLUDE)
            files.write(self.git_dir / "HEAD", "ref: refs/heads/main\n")

    def clear_transfers(self) -> None:
        """Delete what a killed fetch or import left. Only for a repository that is `babs`'s own."""
        for pattern in _TRANSFER_LEFTOVERS:
            for path in self.git_dir.glob(pattern):
                files.remove(path)

    def _env(self, network: bool, extra: Mapping[str, str] | None) -> dict[str, str]:
        env = {**_environment(network), "GIT_DIR": str(self.git_dir), **(extra or {})}
        return env if self.bare else env | {"GIT_WORK_TREE": str(self.path)}

    def raw(
        self,
        *args: str,
        data: bytes = b"",
        env: Mapping[str, str] | None = None,
        network: bool = False,
    ) -> bytes:
        done = process.capture(
            ["git", *args], cwd=self.path, env=self._env(network, env), data=data
        )
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()
            self._check_writes(done.returncode, said, local=not network)
            raise GitError("git", said or f"git {args[0]} failed", place=self.path)
        return done.stdout

    def _check_writes(self, code: int, said: str, *, local: bool) -> None:
        """A failed write must not pass for a patch that does not apply, or a missing ref."""
        check_room(os.strerror(errno.EFBIG) if code == -signal.SIGXFSZ else said, self.path)
        if local and (found := _FAILED_WRITE.search(said)):
            raise system_error(OSError(0, f"git: {found[0]}", self.path))

    def run(self, *args: str, data: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return self.raw(*args, data=data, env=env).decode(errors="backslashreplace").strip()

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        return process.start(["git", *args], self._env(False, None))

    def resolve(self, revision: str) -> str | None:
        try:
            return self.run("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        except GitError:
            return None

    def has(self, commit: str) -> bool:
        """Whether `commit` arrived whole. A fetch notes last of all where history is cut off."""
        try:
            return self.exists() and bool(self.run("rev-list", "-2", f"{commit}^{{commit}}", "--"))
        except GitError:
            return False

    def commit(
        self, tree: str, parents: list[str], message: bytes, env: Mapping[str, str] | None = None
    ) -> str:
        options = [word for parent in parents for word in ("-p", parent)]
        return self.run("commit-tree", tree, *options, data=message, env=env)

    def entries(self, tree: str) -> dict[str, str]:
        """Each path of `tree`, with `MODE TYPE OBJECT`."""
        items = self.run("ls-tree", "-r", "-z", tree).split("\0")
        return {path: entry for entry, _, path in (item.partition("\t") for item in items) if path}

    def changes(self, old: str, new: str, *, exact: bool = False) -> dict[str, str]:
        """Each path that differs, with `MODE OBJECT` in `new`, or `deleted`. Not submodules.

        Names that are not UTF-8 are escaped, so that records can hold them, unless `exact`.
        """
        read = self.raw("diff-tree", "-r", "-z", "--no-renames", old, new)
        items = (os.fsdecode(read) if exact else read.decode(errors="backslashreplace")).split("\0")
        changed = {}
        for line, path in zip(items[::2], items[1::2], strict=False):
            old_mode, mode, _, blob, status = line[1:].split()
            if SUBMODULE_MODE not in (old_mode, mode):
                changed[path] = "deleted" if status == "D" else f"{mode} {blob}"
        return changed

    @contextmanager
    def temporary_index(self, seed: Path | None = None) -> Iterator[dict[str, str]]:
        """The environment for commands that must not touch the user's index."""
        leftovers.sweep(self.git_dir)
        index = files.sibling(self.git_dir / f"index-{os.urandom(4).hex()}")
        try:
            if seed and seed.exists():
                # Git compares file times with the index's own, so that has to be kept.
                shutil.copy2(seed, index)
            yield {"GIT_INDEX_FILE": str(index)}
        finally:
            files.remove(index)

    def borrow(self, other: "Repository") -> None:
        """Take the objects of `other` as hard links, so that neither depends on the other."""
        cut_off = other._shallow() - self._shallow()
        if cut_off and any((self.git_dir / "objects").glob("*/*")):
            # A commit that is here already has its history here too, which must not be hidden.
            asked = "\n".join(cut_off).encode()
            answers = self.run("cat-file", "--batch-check", data=asked).splitlines()
            cut_off = {line.split()[0] for line in answers if line.endswith(" missing")}
        if cut_off:
            files.write(
                self.git_dir / "shallow", "\n".join(sorted(cut_off | self._shallow())) + "\n"
            )
        # Git looks for the index of a pack, so that comes after it.
        for pattern in ("pack/pack-*.pack", "pack/pack-*.idx", "??/[0-9a-f]*"):
            for path in (other.git_dir / "objects").glob(pattern):
                if not (target := self.git_dir / path.relative_to(other.git_dir)).exists():
                    with files.replacing(target) as temporary:
                        files.link_or_copy(path, temporary)

    def _shallow(self) -> set[str]:
        path = self.git_dir / "shallow"
        return set(path.read_text().split()) if path.exists() else set()
