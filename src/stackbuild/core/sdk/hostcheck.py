"""The part of `env_rocm.sh` that asks whether a host can run an SDK that was built in a base."""

import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from stackbuild.core.binaries import versions
from stackbuild.core.binaries.span import Damage
from stackbuild.core.store.output import Entry

# Names the base that a process runs in. `babs run` and exported images set it.
INSIDE = "STACKBUILD_BASE"
# Sources $0 and runs the arguments. A sourced file would take its caller's for its own options.
ACTIVATE = 'activate() { . "$0"; }; activate || exit; exec "$@"'

_SCRIPT = """\
# Prints what this host lacks of the base that the SDK was built in.
_babs_lacks() {
    _babs_known=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2> /dev/null)
%s
}
if [ "${%s-}" != %s ] && _babs_lacking=$(_babs_lacks "${1-}") && [ -n "$_babs_lacking" ]; then
    echo %s"${_babs_lacking#,}." >&2
    echo 'Use `babs run COMMAND`, or `babs run` for a shell.' >&2
    unset -f _babs_lacks
    unset _babs_lacking
    return 1
fi
unset -f _babs_lacks
unset _babs_lacking
"""
_GLIBC = "printf '%s\\n' 'glibc {0}' \"$(getconf GNU_LIBC_VERSION 2> /dev/null)\" | sort -CV"
_CXX_LIBRARY = (
    'grep -aqsw {0} "$(echo "$_babs_known" | sed -n \'/libstdc++.so.6 .*64/{{s/.* => //p;q}}\')"'
)


def _conditions(root: Path, entries: Mapping[str, Entry]) -> dict[str, str]:
    """Each thing that the SDK takes from its base, and a command that succeeds if it is there."""
    paths = [
        f"{root}/{path}"
        for path, entry in entries.items()
        if entry.kind == "file" and (entry.content.endswith("x") or ".so" in path)
    ]
    needed: set[str] = set()
    for _, elf in versions.binaries(paths):
        with suppress(Damage):
            needed.update(elf.linkage().needed)
    conditions = {}
    if glibc := ".".join(map(str, versions.glibc_needed(paths))):
        conditions[f"glibc {glibc}"] = _GLIBC.format(glibc)
    # A copy of the library names every version, without needing any.
    users = [path for path in paths if "libstdc++" not in path]
    if names := versions.symbol_versions(users, rb"GLIBCXX_\d+(?:\.\d+)+"):
        newest = max(names, key=lambda name: list(map(int, name[8:].split(b".")))).decode()
        conditions[newest] = _CXX_LIBRARY.format(newest)
    for name in sorted(needed - set(map(os.path.basename, entries))):
        conditions[name] = f'echo "$_babs_known" | grep -qF {shlex.quote(f"{name} (")}'
    for entry in entries.values():
        if entry.kind == "link" and entry.content.startswith("/"):
            conditions[entry.content] = f"[ -e {shlex.quote(entry.content)} ]"
    return conditions


def script(root: Path, entries: Mapping[str, Entry], base: str, python: str) -> str:
    """Shell lines that end a sourced file with an error where the SDK at `root` cannot run."""
    conditions = _conditions(root, entries)
    if any("/site-packages/" in path for path in entries):
        conditions[python] = f'[ "$1" = --no-python ] || [ -x {shlex.quote(python)} ]'
    lines = [
        f"    {condition} || printf ', %s' {shlex.quote(name)}"
        for name, condition in conditions.items()
    ]
    said = f"This SDK was built in the base {base}, and this host lacks"
    return _SCRIPT % ("\n".join([*lines, "    true"]), INSIDE, shlex.quote(base), shlex.quote(said))
