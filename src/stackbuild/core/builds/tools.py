"""The folder of programs that every build finds ahead of the host's."""

import importlib.util
import os
import shlex
import shutil
from pathlib import Path

from stackbuild.core.builds.folder import MAKE_MARK
from stackbuild.core.system import files
from stackbuild.core.system.sandbox import Sandbox
from stackbuild.core.system.toolchain import Compilers, installations

# Make 4.3 aborts on a `fifo:` jobserver, so this hands it the same pipe as two descriptors, which
# make 4.4 takes too. Make takes any file with a new time for whole, so in a build it has to delete
# the target of a failed recipe; and if it is killed before it can, a mark stays behind.
_MAKE = """#!/bin/sh
make=%s
case $MAKEFLAGS in *--jobserver-auth=fifo:*)
    rest=${MAKEFLAGS#*--jobserver-auth=fifo:}
    fifo=${rest%%%% *}
    exec 8<>"$fifo" 9<>"$fifo"
    MAKEFLAGS="${MAKEFLAGS%%%%--jobserver-auth=*}--jobserver-auth=8,9${rest#"$fifo"}"
esac
[ -n "$BABS_JOBSERVER" ] && [ -d "$TMPDIR" ] || exec "$make" "$@"
trap : TERM
: > "$TMPDIR/%s$$"
"$make" --eval=.DELETE_ON_ERROR: "$@"
code=$?
[ $code = 137 ] || rm -f "$TMPDIR/%s$$"
exit $code
"""
# Ninja takes only the `fifo:` form, also when a make starts it.
_NINJA = """#!/bin/sh
[ -z "$BABS_JOBSERVER" ] || export MAKEFLAGS="$BABS_JOBSERVER"
exec %s "$@"
"""


def _cmake_programs() -> Path:
    # Found without importing the package, which reads the metadata of every distribution.
    spec = importlib.util.find_spec("cmake")
    assert spec and spec.origin, "cmake is a dependency"
    return Path(spec.origin).parent / "data/bin"


def _ninja_program() -> str:
    import ninja

    return os.path.join(ninja.BIN_DIR, "ninja")


class Tools:
    """Makes the folder. `paths` are all that a sandbox has to show for its programs to work."""

    def __init__(
        self, folder: Path, compilers: Compilers, sandbox: Sandbox, *, ccache: bool
    ) -> None:
        self.folder = files.fresh_folder(folder)
        self.cmake = _cmake_programs() / "cmake"
        find = sandbox.which if sandbox.is_base else shutil.which
        self.ccache = (find("ccache") or "") if ccache else ""
        self.paths: tuple[str, ...] = (str(folder), str(self.cmake.parent.parent), _ninja_program())
        if self.ccache and not sandbox.is_base:
            self.paths += tuple(installations(self.ccache))
        for name in ("cmake", "ctest", "cpack"):
            (folder / name).symlink_to(self.cmake.with_name(name))
        self._script("ninja", _NINJA % shlex.quote(_ninja_program()))
        if make := sandbox.which("make"):
            for name in ("make", "gmake"):
                self._script(name, _MAKE % (make, MAKE_MARK, MAKE_MARK))
        for name, compiler in (("cc", compilers.cc), ("c++", compilers.cxx)):
            if compiler:
                command = shlex.join(filter(None, [self.ccache, compiler]))
                self._script(name, f'#!/bin/sh\nexec {command} "$@"\n')

    def _script(self, name: str, text: str) -> None:
        files.write(self.folder / name, text, executable=True)
