"""Python wheels: fetching pinned ones, and unpacking any below a prefix."""

import importlib.util
import os
import re
import shutil
import sys
import tempfile
import threading
import warnings
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from subprocess import CompletedProcess

from stackbuild.core.sources.network import Network, TransientError
from stackbuild.core.stack.manifest import Recipe
from stackbuild.core.store.ingest import Ingester
from stackbuild.core.store.output import PREFIX, Output, combine, exported, link_entries
from stackbuild.core.store.store import Result, Store
from stackbuild.core.system import files, process, records
from stackbuild.core.system.sandbox import Sandbox
from stackbuild.core.system.toolchain import Interpreter
from stackbuild.errors import WorkError, check_room

# Dependencies of stackbuild at these versions, so they need no download.
DEFAULT_BUILD_NEEDS = ("setuptools==80.9.0", "wheel==0.45.1")


def build_needs(recipe: Recipe) -> tuple[str, ...]:
    return recipe.python.build or (DEFAULT_BUILD_NEEDS if recipe.build.system == "python" else ())


def unpack(wheel: Path, root: Path, interpreter: Interpreter) -> None:
    """Install `wheel` in `root`, which stands for the prefix."""
    import installer
    from installer.destinations import SchemeDictionaryDestination
    from installer.exceptions import InstallerError
    from installer.sources import WheelFile

    # NumPy's wheel holds a stray .pyc file. Leaving it out is right, and no concern of the user's.
    warnings.filterwarnings("ignore", "Skip installing .*__pycache__", RuntimeWarning)
    site = str(root / interpreter.site_packages)
    try:
        with WheelFile.open(wheel) as source:
            scheme = {
                "purelib": site,
                "platlib": site,
                "headers": f"{root}/include/site/python{interpreter.version}/{source.distribution}",
                "scripts": f"{root}/bin",
                "data": str(root),
            }
            destination = SchemeDictionaryDestination(scheme, f"{PREFIX}/bin/python", "posix")
            installer.install(source, destination, {"INSTALLER": b"babs\n"})
    except (InstallerError, ValueError, KeyError, FileExistsError, zipfile.BadZipFile) as error:
        hint = "Check the build that made it."
        raise WorkError("wheel", f"cannot be installed: {error}", place=wheel, hint=hint) from error


class Requirements:
    """Pinned Python packages, each kept in the store like the output of a build."""

    def __init__(
        self,
        downloads: Path,
        scratch: Path,
        store: Store,
        interpreter: Interpreter,
        network: Network,
        sandbox: Sandbox,
    ) -> None:
        self._sandbox = sandbox
        self._folder = downloads / "wheels" / interpreter.abi
        self._scratch = scratch
        self._store = store
        self._interpreter = interpreter
        self._network = network
        self._lock = threading.RLock()

    def _place(self, pin: str) -> Path:
        name, _, version = pin.partition("==")
        return self._folder / f"{re.sub(r'[-_.]+', '-', name).lower()}-{version}"

    def is_kept(self, pin: str) -> bool:
        return self._place(pin).exists() or bool(_own_files(pin))

    def fetch(self, pin: str) -> None:
        if not self.is_kept(pin):
            self._network.attempt(pin, lambda: self._download(pin))

    def _download(self, pin: str) -> None:
        """Get a wheel with the user's pip settings, since they name the mirror."""
        python = sys.executable
        is_ours = not self._sandbox.is_base and os.path.samefile(self._interpreter.path, python)
        if not (is_ours and importlib.util.find_spec("pip")):
            python = self._own_pip()
        partial = files.fresh_folder(files.sibling(self._place(pin)))
        done = self._run(python, "-m", "pip", "wheel", "-q", "--no-deps", "-w", str(partial), pin)
        if done.returncode:
            files.remove(partial)
            said = done.stderr.decode(errors="replace").strip()
            check_room(said, self._folder)
            kind = (
                TransientError if re.search(r"Retrying|timed out|Connection", said) else WorkError
            )
            hint = "Check the pin under `python` in the manifest, and pip's settings."
            raise kind("download", f"pip cannot fetch {pin}: {said.splitlines()[-1]}", hint=hint)
        if self._place(pin).exists():
            files.remove(partial)
        else:
            partial.rename(self._place(pin))

    def _run(self, *argv: str) -> CompletedProcess[bytes]:
        command = self._sandbox.enter(argv, os.environ)
        return process.capture(command.argv, env=command.env)

    def _own_pip(self) -> str:
        root = self._scratch / "pip"
        with self._lock:
            if not root.exists():
                done = self._run(self._interpreter.path, "-m", "venv", str(root))
                if done.returncode:
                    hint = "Install its venv module (Debian: python3-venv)."
                    raise WorkError("host", "has no pip", place=self._interpreter.path, hint=hint)
        return str(root / "bin/python")

    def wheel(self, pin: str) -> Path:
        """The downloaded wheel. It is fetched if it is missing or damaged."""
        for wheel in self._place(pin).glob("*.whl"):
            with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(wheel) as zipped:
                if zipped.testzip() is None:
                    return wheel
        files.discard(self._place(pin))
        self.fetch(pin)
        return next(self._place(pin).glob("*.whl"))

    def completed(self, name: str, recipe: Recipe, own: Output) -> Output:
        """A package's own files, with the links, Python packages and variables of its manifest."""
        parts = {
            name: own,
            "its `links`": Output(link_entries(recipe.links)),
            **{pin: self.output(pin) for pin in recipe.python.run},
        }
        return Output(combine(parts), exported(recipe.exports), recipe.home)

    def output(self, pin: str) -> Output:
        document = {"requirement": self._place(pin).name, "python": self._interpreter.abi}
        key = records.digest(document)
        self.fetch(pin)
        with self._lock:
            if (result := self._store.lookup(key)) and (
                output := self._store.output(result.output)
            ):
                return output
            root = Path(tempfile.mkdtemp(dir=self._scratch))
            if own := _own_files(pin):
                for name, source in own.items():
                    target = root / self._interpreter.site_packages / name
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(source, target)
            else:
                unpack(self.wheel(pin), root, self._interpreter)
            output = Output(Ingester(self._store.blobs, root).entries())
            self._store.add(key, Result(self._store.add_output(output), document))
            files.remove(root)
            return output


def _own_files(pin: str) -> dict[str, Path]:
    """The files of a default build need, from the environment that runs `babs`."""
    from importlib import metadata

    name, _, version = pin.partition("==")
    if pin not in DEFAULT_BUILD_NEEDS:
        return {}
    try:
        found = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return {}
    varying = ("RECORD", "REQUESTED", "INSTALLER", "direct_url.json")
    return {
        str(path): Path(str(path.locate()))
        for path in (found.files or [] if found.version == version else [])
        if path.suffix != ".pyc" and ".." not in path.parts and path.name not in varying
    }
