"""Whether the host's compilers work, found by compiling and linking with them."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from msgspec import Struct

from stackbuild.core.system.machine import ROOT
from stackbuild.features.doctor.check import Check, severity
from stackbuild.features.doctor.host import Host
from stackbuild.units import summarise

# Each fails with the other language's driver: `class` is reserved, and `new` needs the library.
_PROGRAMS = {
    "c": '#include <stdio.h>\nint main(void) { int class = puts(""); return class < 0; }\n',
    "cpp": "#include <new>\nint *kept;\nint main() { kept = new int; }\n",
}
_LIBRARY_HEADERS = {
    "debian": "libstdc++-{}-dev",
    "fedora": "libstdc++-devel",
    "arch": "gcc",
    "opensuse": "libstdc++6-devel-gcc{}",
}
_CHOOSE = "The settings cc and cxx choose the compiler."


class Kind(Struct, frozen=True):
    """The family and version of a compiler.

    `library` is the major version of the GCC whose C++ headers it uses, if it uses any.
    """

    family: str
    version: str
    library: str

    def __str__(self) -> str:
        return f"{self.family} {self.version}" if self.family else "an unknown compiler"


def kind_of(host: Host, compiler: str, language: str = "c++") -> Kind:
    """Identify a compiler by its macros.

    Its `--version` says only "cc", or whatever a wrapper likes.
    """
    source = "#ifdef __cplusplus\n#include <cstddef>\n#endif\n"
    printed = host.probe(compiler, "-E", "-dM", f"-x{language}", "-", source=source).stdout
    macros = dict(re.findall(r"(?m)^#define (\w+) (\d+)$", printed.decode(errors="replace")))
    for family, names in (
        ("clang", ("__clang_major__", "__clang_minor__", "__clang_patchlevel__")),
        ("GCC", ("__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__")),
    ):
        if names[0] in macros:
            version = ".".join(macros.get(name, "0") for name in names)
            return Kind(family, version, macros.get("_GLIBCXX_RELEASE", ""))
    return Kind("", "", "")


def _fault(host: Host, compiler: str, suffix: str) -> str:
    """The first error in building a tiny program; empty if it builds."""
    with tempfile.TemporaryDirectory(prefix="babs-") as folder:
        Path(source := f"{folder}/probe.{suffix}").write_text(_PROGRAMS[suffix])
        done = host.probe(compiler, source, "-o", f"{folder}/probe", folder=folder)
        if not done.returncode and os.path.exists(f"{folder}/probe"):
            return ""
    lines = done.stderr.decode(errors="replace").replace(f"{folder}/", "").splitlines()
    errors = [line for line in lines if re.search("error|cannot find|undefined", line)]
    return [*errors, *lines, f"it made no program, with exit code {done.returncode}"][0].strip()


def _library_headers(host: Host, major: str) -> tuple[str, ...]:
    return (_LIBRARY_HEADERS[host.distribution.naming].format(major),)


def _remedy(host: Host, compiler: str, fault: str) -> tuple[str, tuple[str, ...]]:
    said = host.probe(compiler, "-v").stderr.decode(errors="replace")
    chosen = re.search(r"(?m)^Selected GCC installation: (.*/(\d+)[^/\n]*)$", said)
    if chosen and re.search(r"'new' file not found|-lstdc\+\+", fault):
        hint = f"Clang uses the newest GCC that it finds, {chosen[1]}, which has no C++ library."
        return hint, _library_headers(host, chosen[2])
    hint = f"{_CHOOSE} One is a C driver such as gcc, the other a C++ driver such as g++."
    return hint, host.packages("gcc") if re.search("No such file|cannot execute", fault) else ()


def working(host: Host, users: Sequence[str]) -> Iterator[Check]:
    """Check that both compilers can build a program, and that they match.

    `users` have declared that they need a compiler.
    """
    cc, cxx = host.compilers.cc, host.compilers.cxx

    def failure(detail: str, hint: str, packages: tuple[str, ...]) -> Check:
        detail += f" (for {summarise(list(users))})" if users else ""
        return Check("compiler", "failed", detail, hint, packages, "host" if users else "")

    if not (cc and cxx):
        yield failure(f"no {'C++' if cc else 'C'} compiler", _CHOOSE, host.packages("gcc"))
        return
    with ThreadPoolExecutor() as pool:
        faults = pool.map(partial(_fault, host), (cc, cxx), _PROGRAMS)
        kinds = pool.map(partial(kind_of, host), (cc, cxx), ("c", "c++"))
    for compiler, language, fault in zip((cc, cxx), ("C", "C++"), faults, strict=True):
        if fault:
            detail = f"{compiler} cannot build a {language} program: {fault}"
            yield failure(detail, *_remedy(host, compiler, fault))
            return
    one, other = kinds
    yield Check("compiler", "ok", f"{cc} and {cxx} ({other}) compile and link")
    if (one.family, one.version.split(".")[0]) != (other.family, other.version.split(".")[0]):
        hint = "Set both to one compiler: its flags and LTO objects may not suit the other."
        yield Check("compiler-pair", "warning", f"cc is {one}, but cxx is {other}", hint)


def newest_gcc(host: Host, *, needed: bool, root: Path = ROOT) -> Iterator[Check]:
    """Check that the newest GCC has C++ headers.

    A clang that the plan builds will take the newest GCC's library, whatever `cxx` is.

    Installing any front end of a newer GCC, as DKMS does, leaves that GCC without C++ headers.
    """
    found = {
        int(number[0]): start.parent
        for start in root.glob(f"usr/lib*/gcc/{os.uname().machine}*-linux*/*/crtbegin.o")
        if (number := re.match(r"\d+", start.parent.name)) and "musl" not in start.parts[-3]
    }
    if not found:
        return
    folder = found[major := max(found)]
    places = [root / "usr/include/c++" / name for name in (folder.name, str(major))]
    if any((place / "cmath").exists() for place in (*places, *folder.glob("include/g++*"))):
        yield Check("newest-gcc", "ok", f"GCC {major}, whose C++ library clang uses, has headers")
    else:
        detail = f"clang takes its C++ headers from the newest GCC, {folder}, which has none"
        hint = "HIP code would fail with \"'cmath' file not found\"."
        packages = _library_headers(host, str(major))
        yield Check("newest-gcc", severity(needed), detail, hint, packages)
