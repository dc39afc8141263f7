"""Files from Debian, fetched by name with a private apt: it needs no root, and changes nothing."""

import os
import re
import shutil
import subprocess
import threading
from pathlib import Path

import msgspec

from stackbuild.errors import WorkError, check_room
from stackbuild.sources.network import PassingError
from stackbuild.stack.manifest import Debian
from stackbuild.system import files, process

_SUITES = ("trixie", "forky", "sid")
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_GONE = re.compile(r"\b404\b|Can ?not find version|was not found|Unable to (find|locate)")


def _said(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").splitlines()
    return " ".join([line for line in lines if line.startswith("E:")][:2] or lines[-2:])


def _host_mirror() -> str:
    if not shutil.which("apt-get"):
        return ""
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(LABEL)"]
    # Without downloaded lists, apt knows the addresses but not whose they are.
    for options, pattern in (([], r"(\S+) Debian$"), (["--no-release-info"], r"(\S+/debian/) ")):
        listed = process.capture([*query, *options]).stdout.decode(errors="replace")
        if found := re.search(f"^{pattern}", listed, re.MULTILINE):
            return found[1]
    return ""


class DebianArchive(msgspec.Struct, frozen=True):
    """Where Debian's files come from. `snapshot` is empty when that archive is switched off."""

    mirror: str
    snapshot: str

    def known_mirror(self) -> str:
        """The mirror that was set, or else that of the host's apt; empty if none is known."""
        return self.mirror or _host_mirror()


class Apt:
    def __init__(self, folder: Path, mirror: str, stall_seconds: int) -> None:
        self._folder = folder
        self._mirror = mirror
        self._stall_seconds = stall_seconds
        self._lock = threading.Lock()
        self._updated = False

    def _host_mirror(self) -> str:
        if mirror := _host_mirror():
            return mirror
        hint = "Set debian_mirror in babs.yaml, or BABS_DEBIAN_MIRROR, to a Debian mirror's URL."
        raise WorkError("no-mirror", "this host's apt knows no Debian mirror", hint=hint)

    def _run(self, *args: str, cwd: Path) -> subprocess.CompletedProcess[bytes]:
        argv = ["apt-get", "-q", "-c", str(self._folder / "apt.conf"), *args]
        done = process.capture(argv, cwd=cwd, env={**os.environ, "LC_ALL": "C"})
        check_room(done.stderr.decode(errors="replace"), cwd)
        return done

    def _update(self) -> None:
        if not shutil.which("apt-get"):
            hint = "Use a release that fetches from upstream, or a Debian or Ubuntu host."
            raise WorkError("no-apt", "Debian sources need apt-get", hint=hint)
        folder, mirror = self._folder, self._mirror or self._host_mirror()
        # The manifest pins each file's SHA-256, so a host without Debian's keys loses nothing.
        trust = f"signed-by={_KEYRING}" if _KEYRING.exists() and not self._mirror else "trusted=yes"
        entries = [
            f"{kind} [{trust}] {mirror} {suite} main\n"
            for suite in _SUITES
            for kind in ("deb", "deb-src")
        ]
        files.write(folder / "sources.list", "".join(entries))
        for name in ("lists/partial", "cache/archives/partial", "parts"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        options = {
            "Dir::Etc::SourceList": folder / "sources.list",
            "Dir::Etc::SourceParts": folder / "parts",
            "Dir::State::Lists": folder / "lists",
            "Dir::State::status": os.devnull,
            "Dir::Cache": folder / "cache",
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Acquire::Languages": "none",
            "Acquire::GzipIndexes": "false",
            "Acquire::http::Timeout": self._stall_seconds,
            "Acquire::https::Timeout": self._stall_seconds,
            "APT::Sandbox::User": "root",
        }
        # The host's hooks and extra indexes act on the host's own folders.
        cleared = ["APT::Update", *(f"Acquire::IndexTargets::deb::{x}" for x in ("DEP-11", "CNF"))]
        lines = [f"#clear {name};\n" for name in cleared]
        lines += [f'{name} "{value}";\n' for name, value in options.items()]
        files.write(folder / "apt.conf", "".join(lines))
        done = self._run("update", cwd=folder)
        if not any((folder / "lists").glob("*_Sources*")):
            hint = "Check the network, or set debian_mirror."
            raise PassingError("download", f"apt-get update failed: {_said(done)}", hint=hint)
        self._updated = not re.search(rb"Failed to fetch (?!.*\b404\b)", done.stderr)

    def fetch(self, package: Debian, folder: Path) -> Path:
        """Download into the empty `folder`, and return the file."""
        with self._lock:
            if not self._updated:
                self._update()
        name = f"{package.source or package.binary}={package.version}"
        if package.source:
            # Apt counts the archive of the debian/ folder as a diff, not as a tar file.
            part = "--diff-only" if ".debian.tar." in package.file else "--tar-only"
            options = ("--download-only", part, "--only-source")
            done = self._run("source", *options, name, cwd=folder)
        else:
            done = self._run("download", name, cwd=folder)
        # Apt also fails when a sibling file is missing, so only the wanted file counts.
        found = [path for path in folder.iterdir() if path.name == package.file or package.binary]
        said = _said(done) or f"it has no file {package.file}"
        gone = self._updated and (_GONE.search(said) or not done.returncode)
        if found and found[0].stat().st_size and (gone or not done.returncode):
            return found[0]
        if gone:
            hint = "Debian drops old versions. Pin one that it still has, or add an `archive`."
            raise WorkError("not-served", f"Debian does not serve {name}: {said}", hint=hint)
        raise PassingError("download", f"cannot fetch {name}: {said}", hint="Check the network.")
