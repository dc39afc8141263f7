"""Fills a root with Debian's packages, as an ordinary user and without a subuid range.

The first packages are only unpacked: by mmdebstrap, or from the pinned seed where the host lacks
that. All else happens inside the root, with its own dpkg and apt. Fakeroot lets those believe that
they give files to other users.
"""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from stackbuild.core.builds.tail import following
from stackbuild.core.sources import unpacking
from stackbuild.core.sources.debian import DebianArchive
from stackbuild.core.sources.downloads import Downloads
from stackbuild.core.sources.network import Network, TransientError
from stackbuild.core.stack.bases import Definition
from stackbuild.core.system import files, process
from stackbuild.core.system.sandbox import Command, Sandbox
from stackbuild.core.system.urls import without_logins
from stackbuild.errors import InputError, WorkError, check_room
from stackbuild.events import Events, Phase, Progress

_FIRST_PACKAGES = ("?essential", "apt", "ca-certificates", "fakeroot", "mawk")
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_ARCHIVES = "var/cache/apt/archives"
_PERCENT = re.compile(rb"(?m)^(dl|pm)status:.*?:(\d+)\.\d+:")
# Proxies, certificates and the checks of dates: what the host needs to reach its mirror.
_HOST_OPTION = re.compile(r'(?im)^(Acquire::(?:https?::[^ ]+|Check-[\w-]+)) "(.+)";$')

# Nothing is configured yet, so the packages that others' scripts rely on go first.
_SET_UP = f"""
cd /{_ARCHIVES}
ln -sf mawk /usr/bin/awk
for name in base-passwd base-files dpkg libc6 perl-base mawk debconf; do
    dpkg --force-depends --install "$name"_*.deb
done
dpkg --force-depends --unpack ./*.deb
dpkg --force-depends --configure --pending
"""
_FILES = {
    "etc/dpkg/dpkg.cfg.d/stackbuild": "force-unsafe-io\npath-exclude=/usr/share/locale/*\n",
    "etc/apt/apt.conf.d/50stackbuild": (
        'APT::Install-Recommends "false";\nAPT::Sandbox::User "root";\n'
        'Acquire::Languages "none";\nDir::Cache::pkgcache "";\nDir::Cache::srcpkgcache "";\n'
    ),
}
# The host's files are mounted here, and a read-only root cannot be given new names.
_MOUNT_POINTS = ("etc/hosts", "etc/resolv.conf", "etc/localtime", "etc/pip.conf")


def _host_options() -> list[str]:
    if not shutil.which("apt-config"):
        return []
    dumped = process.capture(["apt-config", "dump"], brief=True).stdout.decode(errors="replace")
    return [f'{name} "{value}";' for name, value in _HOST_OPTION.findall(dumped)]


def _place(root: Path, path: str) -> Path:
    """Where `path` is on the host. The root's own links must not lead out of it."""
    folder, name = os.path.split(path)
    sandbox = Sandbox(str(root))
    return Path(f"{root}{sandbox.real(folder) if sandbox.owns(folder) else folder}", name)


def mmdebstrap_command(root: Path, mirror: str, suite: str, keyring: str = _KEYRING) -> list[str]:
    """The command that only unpacks the first packages, so that no script runs on the host."""
    argv = ["mmdebstrap", "--mode=chrootless", "--variant=extract", "--format=directory"]
    argv += ["--skip=cleanup,check/chrootless", *(f"--include={x}" for x in _FIRST_PACKAGES)]
    argv += [f"--aptopt={option}" for option in _host_options()]
    return [*argv, suite, str(root), f"deb [signed-by={keyring}] {mirror} {suite} main"]


class Maker:
    """Makes roots of one definition, and adds to them. Its commands print into `log`."""

    def __init__(
        self,
        definition: Definition,
        archive: DebianArchive,
        downloads: Downloads,
        network: Network,
        events: Events,
        log: Path,
    ) -> None:
        self._definition = definition
        self._archive = archive
        self._downloads = downloads
        self._network = network
        self._events = events
        self._log = log
        self._title = f"base {definition.name}"

    def make(self, root: Path, packages: Sequence[str], created: str) -> None:
        """Make a root from today's packages."""
        self._start()
        if not (mirror := self._archive.known_mirror()):
            mirror = self._snapshot(created)
            self._say("no Debian mirror is known, so this uses the slower snapshot archive")
        self._say("fetching Debian's essential packages")
        if not self._unpack_with_mmdebstrap(root, mirror):
            self._unpack_seed(root)
        for name, text in _FILES.items():
            files.write(root / name, text)
        self._say("setting them up")
        self._inside(root, _SET_UP)
        self._apt(root, mirror, "update --error-on=any", "dist-upgrade")
        self._install(root, mirror, packages)

    def add(self, root: Path, packages: Sequence[str], created: str) -> None:
        """Add packages in the versions of the day on which the base was made."""
        self._start()
        mirror = self._archive.known_mirror() or self._snapshot(created)
        try:
            self._install(root, mirror, packages, refresh=not self._has_lists(root, mirror))
        except WorkError as error:
            if error.code != "not-served" or not self._archive.snapshot:
                raise
            self._say("the mirror has dropped some of them, so this uses the snapshot archive")
            self._install(root, self._snapshot(created), packages, refresh=True)

    def _start(self) -> None:
        if self._network.offline:
            cause = f"the {self._title} lacks packages that have not been downloaded"
            raise WorkError("offline", cause, hint="Run `babs -f` while online.")
        files.write(self._log, "")

    def _say(self, text: str) -> None:
        self._events.say(f"{self._title}: {text}")

    def _snapshot(self, created: str) -> str:
        """The snapshot archive's mirror of that moment."""
        if not self._archive.snapshot:
            hint = "Set debian_mirror in babs.yaml, or BABS_DEBIAN_MIRROR, to a mirror's URL."
            raise WorkError("no-mirror", f"the {self._title} needs a Debian mirror", hint=hint)
        moment = re.sub(r"[-:]|\.\d+", "", created)
        return f"{self._archive.snapshot.rstrip('/')}/archive/debian/{moment}/"

    def _unpack_with_mmdebstrap(self, root: Path, mirror: str) -> bool:
        """Unpack the first packages. False if this host cannot, as when its keys are too old."""
        keyring = self._definition.keyring or _KEYRING
        if not (shutil.which("mmdebstrap") and os.path.exists(keyring)):
            return False
        argv = mmdebstrap_command(root, mirror, self._definition.suite, keyring)
        try:
            self._run(Command(argv, {**os.environ, "LC_ALL": "C"}))
        except WorkError as error:
            if error.code in ("system", "interrupted") or not self._definition.seed:
                raise
            self._events.warn(f"{error}; starting from the pinned packages instead")
            files.remove(root)
            return False
        # They name folders of the host, and may hold a proxy's password.
        for path in root.glob("etc/apt/apt.conf.d/*mmdebstrap"):
            path.unlink()
        # For root it makes devices, and a copy of /dev/zero would fill the disk.
        files.fresh_folder(root / "dev")
        return True

    def _unpack_seed(self, root: Path) -> None:
        if not (seed := self._definition.seed_packages()):
            cause = f"the {self._title} has no pinned seed, so it needs mmdebstrap and apt"
            raise WorkError("base", cause, hint="Install them, or see docs/bases.md.")
        for name in (_ARCHIVES, "var/lib/apt/lists/partial", "etc/apt/preferences.d"):
            (root / name).mkdir(parents=True)
        for name in ("alternatives", "info", "updates"):
            (root / "var/lib/dpkg" / name).mkdir(parents=True)
        (root / "var/lib/dpkg/status").touch()
        for done, source in enumerate(seed):
            assert source.debian, "a seed holds Debian's packages"
            self._events.emit(Progress(self._title, done, len(seed), 0))
            package = self._downloads.get(source)
            unpacking.unpack(package, root)
            shutil.copyfile(package, root / _ARCHIVES / f"{source.debian.binary}_.deb")

    @staticmethod
    def _has_lists(root: Path, mirror: str) -> bool:
        """Whether the root has the lists of `mirror`, after which apt names them."""
        start = without_logins(mirror).partition(":")[2].removeprefix("//").rstrip("/")
        names = (path.name for path in root.glob("var/lib/apt/lists/*Release"))
        return any(name.replace("%5f", "_").startswith(start.replace("/", "_")) for name in names)

    def _install(
        self, root: Path, mirror: str, packages: Sequence[str], *, refresh: bool = False
    ) -> None:
        self._say(f"installing {', '.join(packages)}")
        steps = ["update --error-on=any"] if refresh else []
        self._apt(root, mirror, *steps, shlex.join(["install", "--no-upgrade", *packages]), "clean")
        for source in self._definition.overlay:
            unpacking.unpack(self._downloads.get(source), root)
        for path, target in self._definition.links.items():
            files.symlink(_place(root, path), target)
        for path, text in self._definition.scripts.items():
            files.write(_place(root, path), text, executable=True)
        self._inside(root, "ldconfig")
        for name in _MOUNT_POINTS:
            if not os.path.lexists(root / name):
                (root / name).touch()

    def _apt(self, root: Path, mirror: str, *commands: str) -> None:
        """The mirror and the options may hold passwords, so they do not stay in the root."""
        folder = files.fresh_folder(root / "var/tmp/stackbuild")
        inside, keyring = "/var/tmp/stackbuild", _KEYRING
        if own := self._definition.keyring:
            keyring = f"{inside}/{os.path.basename(own)}"
            files.write(folder / os.path.basename(own), files.read_bytes(Path(own)))
        line = f"{mirror} {self._definition.suite} main\n"
        files.write(folder / "sources.list", f"deb [signed-by={keyring}] {line}")
        files.write(root / "etc/apt/sources.list", f"deb {without_logins(line)}")
        options = [
            f'Dir::Etc::SourceList "{inside}/sources.list";',
            f'Acquire::http::Timeout "{self._network.stall_seconds}";',
            'APT::Status-Fd "3"; Dpkg::Use-Pty "0"; Acquire::Retries "0";',
            *_host_options(),
        ]
        if self._archive.snapshot and mirror.startswith(self._archive.snapshot):
            options.append('Acquire::Check-Valid-Until "false";')
        files.write(folder / "apt.conf", "\n".join([*options, ""]))
        script = "\n".join(
            f"apt-get -qy -c {inside}/apt.conf {command} 3>&1" for command in commands
        )
        self._network.attempt(self._title, lambda: self._inside(root, script))
        files.remove(folder)

    def _inside(self, root: Path, script: str) -> None:
        env = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        env |= {
            "PATH": "/usr/sbin:/usr/bin",
            "DEBIAN_FRONTEND": "noninteractive",
            # Only the user's own id exists here, and the kernel's refusal of others is an error.
            "FAKEROOTDONTTRYCHOWN": "1",
        }
        self._run(Sandbox(str(root)).administer(["fakeroot-sysv", "sh", "-ec", script], env))

    def _run(self, command: Command) -> None:
        start, supervisor = self._log.stat().st_size, process.Supervisor()
        self._events.emit(Phase(self._title, "install"))
        try:
            with self._log.open("ab", buffering=0) as stream, following(self._log, self._progress):
                code = supervisor.run(command.argv, Path("/"), command.env, stream).code
        finally:
            supervisor.stop()
            self._events.emit(Phase(self._title, ""))
        if code:
            raise self._failure(self._log.read_bytes()[start:].decode(errors="replace"))

    def _progress(self, printed: bytes) -> None:
        """Downloading counts as the first quarter."""
        for kind, percent in _PERCENT.findall(printed)[-1:]:
            done = int(percent) // 4 if kind == b"dl" else 25 + int(percent) * 3 // 4
            self._events.emit(Progress(self._title, done, 100, 0))

    def _failure(self, printed: str) -> Exception:
        check_room(printed, self._log.parent)
        lines = printed.strip().splitlines()
        errors = [line for line in lines if line.startswith(("E: ", "dpkg: error", "bwrap: "))]
        said = without_logins(" ".join(errors[:2] or lines[-1:]))
        cause, see = f"the {self._title} cannot be made: {said}", f"The log is {self._log}."
        if re.search(r"Unable to locate package|has no installation candidate", said):
            hint = f"Correct its name in binfo/host.yaml or in the base's definition. {see}"
            return InputError("base", cause, hint=hint)
        if re.search(r"Failed to fetch \S+\.deb +404\b", said):
            hint = f"The mirror has moved on. `babs base update` takes today's packages. {see}"
            return WorkError("not-served", cause, hint=hint)
        if re.search(r"Failed to fetch (?!.*(\b404\b|signat|signed))", said):
            return TransientError("download", cause, hint=f"Check the network. {see}")
        step = "Run the command again" if "dpkg" in said else "Check the setting debian_mirror"
        return WorkError("base", cause, hint=f"{step}. {see}")
