"""Where Debian's files come from, and a private apt that fetches them from a mirror."""

import os
import re
import shutil
import subprocess
import threading
from functools import cache
from pathlib import Path

import msgspec

from stackbuild.core.sources.network import TransientError, temporary_download
from stackbuild.core.stack.manifest import Debian
from stackbuild.core.system import files, process
from stackbuild.core.system.urls import without_logins
from stackbuild.errors import WorkError, check_room

SUITES = ("trixie", "forky", "sid")
_KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
_GONE = re.compile(r"\b404\b|Can ?not find version|was not found|Unable to (find|locate)")
_DEBIANS_OWN = re.compile(r"\w+://([\w.-]+\.)?debian\.org/debian/")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "ppc64le": "ppc64el"}
_RELEASE_SECONDS = 10


class NoIndexError(TransientError):
    """None of a mirror's indexes could be read, so it is of no use for any file."""


def architecture() -> str:
    """Debian's name for this machine's processor."""
    machine = os.uname().machine
    return _ARCHITECTURES.get(machine, machine)


def _said(done: subprocess.CompletedProcess[bytes]) -> str:
    lines = done.stderr.decode(errors="replace").splitlines()
    return " ".join([line for line in lines if line.startswith("E:")][:2] or lines[-2:])


def _host_sources(fields: str, *options: str) -> dict[str, str]:
    """The addresses of the host's apt sources, each with `fields` of its first index."""
    argv = ["apt-get", "indextargets", "--format", f"$(REPO_URI) {fields}", *options]
    sources: dict[str, str] = {}
    for line in process.capture(argv).stdout.decode(errors="replace").splitlines():
        address, _, values = line.partition(" ")
        sources.setdefault(address, values)
    return sources


def _says_debian(release_url: str) -> bool:
    """Whether a `Release` file is one of Debian's main archive."""
    try:
        with temporary_download(release_url, _RELEASE_SECONDS) as path:
            return {b"Origin: Debian", b"Label: Debian"} <= set(path.read_bytes().splitlines())
    except WorkError:
        return False


@cache
def _host_mirror() -> str:
    """The first of the host's apt sources that is Debian's main archive; empty if none is."""
    if not shutil.which("apt-get"):
        return ""
    # The label tells the main archive from the one for security updates.
    if debian := _host_sources("", "Origin: Debian", "Label: Debian"):
        return next(iter(debian))
    # Until it has downloaded a source's lists, apt knows the address but not whose it is.
    others = _host_sources("")
    for address, suite in _host_sources("$(RELEASE)", "--no-release-info").items():
        if address in others or "debian" not in address:
            continue
        if _DEBIANS_OWN.fullmatch(address) or _says_debian(f"{address}dists/{suite}/Release"):
            return address
    return ""


class DebianArchive(msgspec.Struct, frozen=True):
    """Where Debian's files come from. `snapshot` is empty when that archive is switched off."""

    mirror: str
    snapshot: str

    def known_mirror(self) -> str:
        """The mirror that was set, or else that of the host's apt; empty if none is known."""
        return self.mirror or _host_mirror()


class Apt:
    """An apt with its own lists and settings. It needs no root, and changes nothing on the host."""

    def __init__(self, folder: Path, archive: DebianArchive, stall_seconds: int) -> None:
        self._folder = folder
        self._archive = archive
        self._stall_seconds = stall_seconds
        self._lock = threading.Lock()
        self._needs_update = True
        self._has_all_lists = False

    def _run(self, *args: str, cwd: Path) -> subprocess.CompletedProcess[bytes]:
        argv = ["apt-get", "-q", "-c", str(self._folder / "apt.conf"), *args]
        done = process.capture(argv, cwd=cwd, env={**os.environ, "LC_ALL": "C"})
        check_room(done.stderr.decode(errors="replace"), cwd)
        return done

    def _update(self) -> None:
        folder, mirror = self._folder, self._archive.known_mirror()
        # The manifest pins each file's SHA-256, so a host without Debian's keys loses nothing.
        signed = _KEYRING.exists() and not self._archive.mirror
        trust = f"signed-by={_KEYRING}" if signed else "trusted=yes"
        entries = [
            f"{kind} [{trust}] {mirror} {suite} main\n"
            for suite in SUITES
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
            raise NoIndexError("download", f"apt-get update failed: {_said(done)}", hint=hint)
        self._needs_update = False
        self._has_all_lists = not re.search(rb"Failed to fetch (?!.*\b404\b)", done.stderr)

    def fetch(self, package: Debian, folder: Path) -> Path:
        """Download into the empty `folder`, and return the file."""
        with self._lock:
            if self._needs_update:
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
        gone = self._has_all_lists and (_GONE.search(said) or not done.returncode)
        if found and found[0].stat().st_size and (gone or not done.returncode):
            return found[0]
        place = without_logins(self._archive.known_mirror())
        if gone:
            raise WorkError("not-served", f"does not serve {name}: {said}", place=place)
        # The file may be in a list that could not be downloaded.
        self._needs_update = not self._has_all_lists
        cause = f"cannot fetch {name}: {said}"
        raise TransientError("download", cause, place=place, hint="Check the network.")
