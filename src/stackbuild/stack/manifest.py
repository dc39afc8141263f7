"""The records of a manifest. docs/manifests.md describes each key."""

import posixpath
import re
from collections.abc import Iterable
from typing import Literal
from urllib.parse import urlsplit

from stackbuild.stack.schema import Strict, parses, require
from stackbuild.system.files import is_within
from stackbuild.units import parse_duration, parse_size

NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+-]*")
# Possessive, since two ways to match each space would take exponential time.
HOST_REQUIREMENT = re.compile(r"(\w[\w.+-]*) *+((?:(?:[<>=!]=|[<>]) *+\d[\d.]*+ *+,? *+)*)")
_SHA256 = re.compile(r"[0-9a-fA-F]{64}")

Lines = tuple[str, ...]


def stays_inside(path: str) -> bool:
    return not path.startswith("/") and ".." not in path.split("/")


def is_git_location(url: str) -> bool:
    """False for an option, and for the transports that run a command or read a descriptor."""
    return not re.match(r"-|(ext|fd):(:|//)|.*\n", url)


def _inside(key: str, paths: Iterable[str]) -> None:
    for path in paths:
        require(stays_inside(path), key, f"{path!r} must be a relative path without `..`")


def _below(key: str, paths: Iterable[str]) -> None:
    """For what becomes a link, which cannot take the place of the prefix itself."""
    for path in paths:
        _inside(key, [path])
        named = path.isprintable() and posixpath.normpath(path) != "."
        require(named, key, f"{path!r} must name something below the prefix")


def _listed(value: str | Lines) -> Lines:
    return (value,) if isinstance(value, str) else value


def _pinned(key: str, pins: Iterable[str]) -> None:
    for pin in pins:
        exact = re.fullmatch(r"[A-Za-z0-9][\w.-]*==[\w.+!-]+", pin, re.ASCII)
        require(exact, key, f"{pin!r} must be pinned as name==version")


def _variables(key: str, names: Iterable[str]) -> None:
    for name in names:
        require(name.isascii() and name.isidentifier(), key, f"{name!r} is not a variable name")


class Debian(Strict, frozen=True):
    version: str
    source: str = ""
    binary: str = ""
    file: str = ""

    def __post_init__(self) -> None:
        require(bool(self.source) != bool(self.binary), "", "name either `source` or `binary`")
        require(NAME.fullmatch(self.source or self.binary), "", "that is not a package name")
        version = re.fullmatch(r"[0-9][A-Za-z0-9.+:~-]*", self.version)
        require(version, "version", f"{self.version!r} is not a version such as 6.4.3-1")
        require(self.binary or self.file, "", "a source package needs `file`")
        require("/" not in self.file, "file", "must be a file name without a folder")


class Source(Strict, frozen=True):
    git: str = ""
    rev: str = ""
    submodules: bool | tuple[str, ...] = True
    archive: str | tuple[str, ...] = ()
    debian: Debian | None = None
    sha256: str = ""
    path: str = ""
    subdir: str = ""
    paths: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        download = bool(self.archive or self.debian)
        kinds = bool(self.git) + download + bool(self.path)
        require(kinds == 1, "", "name exactly one of `git`, `archive`, `debian` and `path`")
        require(not self.git or self.rev, "git", "needs `rev`: a tag, branch or commit")
        require(self.git or not self.rev, "rev", "goes with `git` only")
        require(is_git_location(self.git), "git", "is not a URL or path")
        require(
            not re.match(r"[-+]|.*[\s:*?^~]", self.rev), "rev", "is not a tag, branch or commit"
        )
        require(download or not self.sha256, "sha256", "goes with `archive` or `debian` only")
        if download:
            require(self.sha256, "", "needs `sha256`")
            require(_SHA256.fullmatch(self.sha256), "sha256", "needs 64 hex digits")
        for url in self.urls:
            parses(urlsplit, "archive", url)
        _inside("submodules", self.submodules if isinstance(self.submodules, tuple) else ())
        _inside("subdir", [self.subdir])
        _inside("paths", self.paths)

    @property
    def urls(self) -> tuple[str, ...]:
        return _listed(self.archive)

    @property
    def scope(self) -> tuple[str, ...]:
        """The parts of the tree that the package reads; the empty path is all of it."""
        parts = [posixpath.normpath(path) for path in (self.subdir, *self.paths)]
        return ("",) if "." in parts else tuple(parts)

    def covers(self, path: str) -> bool:
        return any(is_within(path, part) for part in self.scope)


class Binary(Strict, frozen=True):
    """One file of a prebuilt package. A wheel may have a checksum for each Python."""

    sha256: str | tuple[str, ...]
    archive: str | tuple[str, ...] = ()
    debian: Debian | None = None
    wheel: str = ""

    def __post_init__(self) -> None:
        kinds = bool(self.archive or self.debian) + bool(self.wheel)
        require(kinds == 1, "", "name exactly one of `archive`, `debian` and `wheel`")
        require(not self.debian or self.debian.binary, "debian", "must name a `binary` package")
        require(len(self.checksums) == 1 or (self.wheel and self.checksums), "sha256", "needs one")
        for checksum in self.checksums:
            require(_SHA256.fullmatch(checksum), "sha256", "needs 64 hex digits")
        if self.wheel:
            _pinned("wheel", [self.wheel])
        for url in _listed(self.archive):
            parses(urlsplit, "archive", url)

    @property
    def checksums(self) -> tuple[str, ...]:
        return tuple(map(str.lower, _listed(self.sha256)))

    @property
    def source(self) -> Source:
        """The download, for all but a `wheel`."""
        return Source(archive=self.archive, debian=self.debian, sha256=self.checksums[0])


class Gate(Strict, frozen=True):
    supported: tuple[str, ...] = ("*",)
    otherwise: str = "skip"
    kernels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for pattern in self.supported:
            several = re.search(r"[\s;]|,gfx", pattern.lower())
            require(not several, "supported", f"{pattern!r} must be one name; write [one, other]")
        _inside("kernels", self.kernels)


class Steps(Strict, frozen=True):
    configure: Lines = ()
    build: Lines = ()
    install: Lines = ()


class Build(Strict, frozen=True):
    system: Literal["cmake", "python", "autotools", "script"]
    options: dict[str, str] = {}
    args: Lines = ()
    env: dict[str, str] = {}
    run: Lines = ()
    targets: Lines = ()
    install_targets: Lines = ()
    before: Steps = Steps()
    after: Steps = Steps()
    mirror: bool | None = None
    incremental: bool | None = None
    memory_per_job: str | None = None
    memory: str | None = None
    reserve: bool | None = None

    def __post_init__(self) -> None:
        script = self.system == "script"
        require(self.run or not script, "system", "a script needs `run`")
        require(
            script or not self.run, "run", "goes with `system: script`; use `before` or `after`"
        )
        require(not (script and self.options), "options", "a script takes none; use `env`")
        for key in ("args", "targets", "install_targets"):
            unused = getattr(self, key) and self.system in ("script", "python")
            require(not unused, key, "goes with `cmake` or `autotools` only")
        parses(parse_size, "memory_per_job", self.memory_per_job)
        parses(parse_size, "memory", self.memory)
        _variables("env", self.env)


class Python(Strict, frozen=True):
    build: tuple[str, ...] = ()
    run: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _pinned("build", self.build)
        _pinned("run", self.run)


class Estimate(Strict, frozen=True):
    cpu: str = "1m"
    cpu_per_gpu: str = "0s"
    serial: str = "0s"
    disk: str = "0"

    def __post_init__(self) -> None:
        for key in ("cpu", "cpu_per_gpu", "serial"):
            parses(parse_duration, key, getattr(self, key))
        parses(parse_size, "disk", self.disk)


class SmokeTest(Strict, frozen=True):
    name: str
    run: Lines
    needs_gpu: bool = False


class Label(Strict, frozen=True):
    level: Literal["built", "configured", "checked", "unverified"] = "unverified"
    note: str = ""


class Head(Strict, frozen=True):
    """The part that shapes the graph. Its templates read only the release."""

    source: Source | None = None
    prebuilt: Binary | tuple[Binary, ...] = ()
    extra_sources: dict[str, Source] = {}
    downloads: dict[str, Source] = {}
    depends: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    gpus: Gate | None = None

    def __post_init__(self) -> None:
        require(self.source or self.prebuilt, "", "the key 'source' is missing")
        for key in ("extra_sources", "downloads"):
            for name in getattr(self, key):
                require(NAME.fullmatch(name), key, f"{name!r} is not a plain name")
        for name, download in self.downloads.items():
            require(download.sha256, "downloads", f"{name} must be an `archive` or `debian` file")

    @property
    def binaries(self) -> tuple[Binary, ...]:
        return (self.prebuilt,) if isinstance(self.prebuilt, Binary) else self.prebuilt


class Body(Strict, frozen=True):
    """The rest, rendered once the GPUs and the optional packages are known."""

    build: Build
    description: str = ""
    license: str = ""
    note: str = ""
    home: str = ""
    links: dict[str, str] = {}
    exports: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    toolchain: bool = False
    relocatable: bool = True
    host: tuple[str, ...] = ()
    use_needs: dict[str, str] = {}
    python: Python = Python()
    unknown_downloads: str = ""
    estimate: Estimate = Estimate()
    tests: tuple[SmokeTest, ...] = ()
    labels: dict[str, Label] = {}

    def __post_init__(self) -> None:
        _below("home", filter(None, [self.home]))
        _below("links", self.links)
        for target in self.links.values():
            leaves = posixpath.normpath(target).partition("/")[0] == ".."
            require(not leaves, "links", f"{target!r} leaves the prefix, to which it is relative")
        _inside("use_needs", self.use_needs)
        _variables("exports", self.exports)
        for text in self.host:
            valid = HOST_REQUIREMENT.fullmatch(text)
            require(valid, "host", f"{text!r} is not a name with a range such as gcc>=9,<15")
