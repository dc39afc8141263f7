"""A `.binfo` file as bash evaluated it, and the variables that it exports."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from msgspec import Struct

from stackbuild.errors import InputError

JOB_COUNTS = re.compile(r"BINFO_BUILD_CPU_COUNT|BUILD_CPU_COUNT_\w+|MAX_JOBS")
RESTORED = ("CFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "PATH", "PKG_CONFIG_PATH", "HIP_PLATFORM")


class Phase(Struct, frozen=True):
    """One step of a recipe's build.

    `key` is the phase's part in the names of a recipe's variables.
    """

    name: str
    key: str

    @property
    def stamp(self) -> str:
        return f".result_{self.name.replace('-', '')}"

    @property
    def array(self) -> str:
        return f"BINFO_APP_{self.key}_CMD_ARRAY"

    @property
    def switch(self) -> str:
        return f"BINFO_APP_NO_{self.key.replace('_', '')}"

    @property
    def always(self) -> str:
        return f"BINFO_APP_{self.key}_CMD_EXECUTE_ALWAYS"


PHASES = PRE_CONFIG, CONFIG, POST_CONFIG, BUILD, INSTALL, POST_INSTALL = tuple(
    Phase(name, name.upper().replace("-", "_"))
    for name in ("pre-config", "config", "post-config", "build", "install", "post-install")
)
_READS_GPUS = re.compile(r"_GPU_TARGET_(LIST|COUNT)_DEFAULT|build_cfg\.user")


class Values(Struct, frozen=True):
    """What the shell held after loading a file. `variables` and `functions` are those asked for."""

    arrays: dict[str, list[str]] = {}
    variables: dict[str, str] = {}
    exported: set[str] = set()
    functions: dict[str, str] = {}

    def text(self, name: str) -> str:
        return next(iter(self.arrays.get(name, ())), "")


class Recipe(Struct, frozen=True, eq=False):
    """One `.binfo` file, with the values that it sets.

    `package` is the file's name, which is unique; `name` need not be. `code` has no comments.
    """

    path: Path
    code: str
    name: str
    source: Path
    clone: Path
    url: str
    rev: str
    build_dir: Path
    values: Values

    @property
    def package(self) -> str:
        return self.path.stem

    @property
    def reads_gpus(self) -> bool:
        return bool(_READS_GPUS.search(self.code))

    @property
    def tolerates_failure(self) -> bool:
        return "BINFO_APP_NO_BUILD_CMD_RESULT_CHECK" in self.values.arrays

    def skips(self, phase: Phase) -> bool:
        return phase.switch in self.values.arrays

    def always(self, phase: Phase) -> bool:
        return bool(self.values.text(phase.always))

    def entries(self, phase: Phase) -> list[str]:
        """The recipe's own commands for a phase."""
        listed = () if self.skips(phase) else self.values.arrays.get(phase.array, ())
        return list(takewhile(bool, listed))

    @property
    def cmake(self) -> list[str]:
        """CMake's arguments, if the config phase is the default one."""
        text = self.values.text
        if self.skips(CONFIG) or self.entries(CONFIG) or not text("BINFO_APP_CMAKE_CFG"):
            return []
        kind = text("BINFO_APP_CMAKE_BUILD_TYPE") or text("CMAKE_BUILD_TYPE_DEFAULT")
        defaults = text("APP_CMAKE_CFG_FLAGS_DEFAULT")
        return f"-DCMAKE_BUILD_TYPE={kind} {defaults} {text('BINFO_APP_CMAKE_CFG')}".split()

    @property
    def commands(self) -> list[str]:
        return [entry for phase in PHASES for entry in self.entries(phase)]

    def mentions(self, folder: Path) -> bool:
        """Whether a command or a CMake argument names `folder`, or something in it."""
        return any(paths_below(folder, [*self.cmake, *self.commands]))


PATH_TAIL = r"""(?![\w.+-])(?:/[^\s;:,'"|&<>()\\]*)?"""


def paths_below(folder: Path, texts: Sequence[str]) -> Iterator[str]:
    text = "\n".join(texts)
    if str(folder) in text:
        yield from re.findall(re.escape(str(folder)) + PATH_TAIL, text)


def code_of(path: Path) -> str:
    lines = (line.strip() for line in path.read_bytes().decode(errors="replace").split("\n"))
    return "\n".join(line for line in lines if line and not line.startswith("#"))


def make_recipe(path: Path, values: Values, root: Path, shared: Mapping[str, str]) -> Recipe:
    def text(name: str) -> str:
        return values.text(f"BINFO_APP_{name}")

    def folder(location: str) -> Path:
        return Path(os.path.normpath(root / location))

    for name in ("NAME", "SRC_DIR"):
        if not text(name):
            cause = f"does not set BINFO_APP_{name}"
            raise InputError("recipe", cause, place=path, hint="Every recipe needs it.")
    if "\r" in text("NAME"):
        hint = "Save it with LF line ends, which bash needs."
        raise InputError("recipe", "has CRLF line ends", place=path, hint=hint)
    return Recipe(
        path=path,
        code=code_of(path),
        name=text("NAME"),
        source=folder(text("SRC_DIR")),
        clone=folder(text("SRC_CLONE_DIR") or text("SRC_DIR")),
        url=text("UPSTREAM_REPO_URL"),
        rev=text("UPSTREAM_REPO_VERSION_TAG") or shared["UPSTREAM_REPO_VERSION_TAG_DEFAULT"],
        build_dir=folder(shared["BUILD_ROOT_DIR"]) / path.stem,
        values=values,
    )


def top_level_exports(code: str, variables: Mapping[str, str]) -> dict[str, str]:
    """The variables that a recipe exports when it is loaded.

    Entries of arrays start with a quote, so they are not taken for these.
    """
    lines = re.findall(r"(?m)(?:^|; *|&& *|then +)export +(.*)", re.sub(r"(?m)^[\"'].*", "", code))
    names = (name for line in lines for name in re.findall(r"(?:^| )([A-Za-z_]\w*)(?==| |$)", line))
    return {name: variables[name] for name in names if name in variables}


def lasting(exports: Mapping[str, str]) -> dict[str, str]:
    """The exports that reach later recipes, apart from job counts, which the scheduler sets."""
    return {
        name: value
        for name, value in exports.items()
        if name not in RESTORED and not JOB_COUNTS.fullmatch(name)
    }
