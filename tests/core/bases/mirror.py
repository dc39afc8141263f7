"""A Debian mirror of our own: Debian's essential packages, and tiny ones that tests add."""

import fcntl
import hashlib
import lzma
import subprocess
import tempfile
from email.utils import formatdate
from pathlib import Path
from urllib.parse import unquote

import yaml

from stackbuild.core.bases.making import mmdebstrap_command
from support.playground import send, write


def run(*argv, **options):
    return subprocess.run(argv, check=True, capture_output=True, **options).stdout


def index_entry(path):
    """The package's paragraph in the file Packages."""
    content = path.read_bytes()
    control = run("dpkg-deb", "--field", path).decode()
    sha256 = hashlib.sha256(content).hexdigest()
    return f"{control}Filename: pool/{sha256}.deb\nSize: {len(content)}\nSHA256: {sha256}\n"


def field(entry, name):
    return f"\n{entry}".partition(f"\n{name}: ")[2].partition("\n")[0]


def essential_packages(shared, real_mirror):
    """Each package's paragraph and file. They are downloaded once."""
    folder = shared / "essential"
    with (shared / "essential.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            run(*mmdebstrap_command(root := shared / "essential-root", real_mirror, "trixie"))
            for path in (archives := root / "var/cache/apt/archives").glob("*.deb"):
                path.with_suffix(".entry").write_text(index_entry(path))
            archives.rename(folder)
    return {path.with_suffix(".entry").read_text(): path for path in folder.glob("*.deb")}


def debian_package(folder, name, version, files, **fields):
    """A real .deb. Files below bin/ are executable."""
    control = {"Package": name, "Version": version, "Architecture": "all", **fields}
    control |= {"Maintainer": "Tester <tester@localhost>", "Description": "For a test"}
    tree = Path(folder, f"{name}_{version}")
    write(tree, files | {"DEBIAN/control": "".join(f"{k}: {v}\n" for k, v in control.items())})
    for path in tree.glob("usr/bin/*"):
        path.chmod(0o755)
    run("dpkg-deb", "--root-owner-group", "--build", tree, path := Path(f"{tree}.deb"))
    return path


class Mirror:
    """Serves /debian as it is now, and under /snapshot as it was at the last `take_snapshot`."""

    def __init__(self, ground, essential, serve):
        self.ground = ground
        self.packages = dict(essential)
        self.requests = []
        self.before_answer = lambda path: None
        self._files, self._snapshot = {}, {}
        self._keys = tempfile.TemporaryDirectory()
        self._gpg("--quick-generate-key", "--passphrase=", "Mirror", "ed25519", "sign")
        write(ground.stack, {"binfo/bases/keys.gpg": self._gpg("--export")})
        self.publish()
        self.define()
        self.url = serve(lambda request: self._answer(request))
        ground.env |= {"BABS_BASE": "small", "BABS_DEBIAN_MIRROR": f"{self.url}/debian"}

    def _gpg(self, *words, **options):
        home = ("--homedir", self._keys.name)
        try:
            return run("gpg", "--batch", "--pinentry-mode=loopback", *home, *words, **options)
        finally:
            run("gpgconf", *home, "--kill", "gpg-agent")

    def _answer(self, request):
        self.requests.append(path := unquote(request.path))
        self.before_answer(path)
        if path.startswith("/snapshot/archive/debian/"):
            found = self._snapshot.get(path.split("/", 5)[5])
        else:
            found = self._files.get(path.removeprefix("/debian/"))
        body = found.read_bytes() if isinstance(found, Path) else found
        send(request, *((200, body) if body else (404, b"none")))

    def define(self, **keys):
        definition = {"suite": "trixie", "keyring": "keys.gpg", "packages": ["sed"], **keys}
        write(self.ground.stack, {"binfo/bases/small.yaml": yaml.safe_dump(definition)})

    def write_seed(self):
        rows = (
            [field(one, name) for name in ("Package", "Version", "SHA256")] for one in self.packages
        )
        seed = "".join(" ".join(row) + "\n" for row in rows)
        write(self.ground.stack, {"binfo/bases/trixie.seed": seed})

    def add_program(self, name, version):
        """Publish a package whose program prints its version, in place of an older one."""
        files = {f"usr/bin/{name}": f"#!/bin/sh\necho {name} {version}\n"}
        path = debian_package(self.ground.root / "debs", name, version, files)
        kept = {k: v for k, v in self.packages.items() if field(k, "Package") != name}
        self.packages = kept | {index_entry(path): path}
        self.publish()

    def publish(self):
        index = "\n".join(self.packages).encode()
        release = (
            f"Suite: trixie\nCodename: trixie\nDate: {formatdate(usegmt=True)}\n"
            "Architectures: amd64 arm64\nComponents: main\nSHA256:\n"
        )
        architecture = run("dpkg", "--print-architecture").decode().strip()
        name = f"main/binary-{architecture}/Packages"
        release += f" {hashlib.sha256(index).hexdigest()} {len(index)} {name}\n"
        self._files = {field(entry, "Filename"): path for entry, path in self.packages.items()}
        self._files[f"dists/trixie/{name}"] = index
        self._files[f"dists/trixie/{name}.xz"] = lzma.compress(index)
        self._files["dists/trixie/InRelease"] = self._gpg("--clearsign", input=release.encode())

    def take_snapshot(self):
        self._snapshot = dict(self._files)

    def damage(self, name):
        """Serve other bytes for a package than its index promises."""
        entry = next(one for one in self.packages if field(one, "Package") == name)
        self._files[field(entry, "Filename")] = bytes(int(field(entry, "Size")))

    @property
    def cache(self):
        return self.ground.root / "home/.cache/stackbuild/bases"

    def editions(self):
        return sorted(path.name for path in self.cache.glob("[!.]*"))
