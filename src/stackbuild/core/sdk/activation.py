"""The scripts through which people use a generation: `env_rocm.sh`, and the Python launchers."""

import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from stackbuild.core.stack.gpus import kfd_version, version_of
from stackbuild.core.store import exports
from stackbuild.core.store.output import Output
from stackbuild.core.system import files, leftovers
from stackbuild.core.system.sandbox import Sandbox
from stackbuild.core.system.toolchain import Interpreter

_PREAMBLE = """\
# Source this file to use the SDK. With --no-python, `python` and `pip` stay your own.
# It names one generation, so a rebuild does not disturb what you start from this shell.

# Puts $2 in front of the search path $1, and drops what an earlier generation put there.
_babs_prepend() {
    eval "_babs_rest=\\${$1-}:"
    _babs_list=$2
    while [ -n "$_babs_rest" ]; do
        _babs_item=${_babs_rest%%:*}
        _babs_rest=${_babs_rest#*:}
        case $_babs_item in
            "" | "$_babs_old" | "$_babs_old"/*) ;;
            *) _babs_list=$_babs_list:$_babs_item ;;
        esac
    done
    export "$1=$_babs_list"
}
"""
# The variable without a node number would also apply to a second, different card.
_OVERRIDES = """\
for _babs_node in $(ls "${BABS_KFD:-/sys/class/kfd}/kfd/topology/nodes" 2>/dev/null); do
    case $(sed -n 's/^gfx_target_version //p' \\
        "${BABS_KFD:-/sys/class/kfd}/kfd/topology/nodes/$_babs_node/properties" 2>/dev/null) in
%s
    esac
done
"""
_CLEAN_UP = """\
unset -f _babs_prepend
unset _babs_old _babs_rest _babs_list _babs_item _babs_node
"""
# The second form is for paths that are long or have spaces.
_PIP_SCRIPT = re.compile(
    rb"""#!(?:/bin/sh\n'''exec' )?["']?(/.*-generations/python[\d.]+)/bin/python[\d.]*["']?"""
    rb"""(?: "\$0" "\$@"\n' ''')?\n"""
)
_FIND_PIP = (
    "import ensurepip, glob, os, sysconfig;"
    "folders = [sysconfig.get_config_var('WHEEL_PKG_DIR'), ensurepip.__path__[0] + '/_bundled'];"
    "print(*[w for f in folders if f for w in glob.glob(glob.escape(f) + '/pip-*.whl')][:1])"
)


def _script(
    root: Path, overlay: Path, outputs: Iterable[Output], runs_as: Mapping[str, str]
) -> str:
    variables = exports.variables(outputs, str(root))
    more_programs = variables.pop("PATH").split(":")[1:]
    without = shlex.quote(":".join([f"{root}/bin-no-python", *more_programs]))
    complete = shlex.quote(":".join([f"{root}/bin", f"{overlay}/bin", *more_programs]))
    lines = [
        _PREAMBLE,
        f"_babs_old={shlex.quote(str(root.parent))}",
        f"export STACKBUILD_SDK={shlex.quote(str(root))}",
        'if [ "${1-}" = --no-python ]; then',
        f"    _babs_prepend PATH {without}",
        "else",
        f"    _babs_prepend PATH {complete}",
        "fi",
    ]
    for name, value in variables.items():
        form = "_babs_prepend {} {}" if name in exports.SEARCH_PATHS else "export {}={}"
        lines.append(form.format(name, shlex.quote(value)))
    cases = [
        f'        {kfd_version(gpu)}) export "HSA_OVERRIDE_GFX_VERSION_$_babs_node='
        f'{".".join(map(str, version_of(other)))}" ;;  # {gpu} runs as {other}'
        for gpu, other in runs_as.items()
    ]
    return "\n".join([*lines, _OVERRIDES % "\n".join(cases) if cases else "", _CLEAN_UP])


def write_scripts(
    root: Path, overlay: Path, outputs: Iterable[Output], runs_as: Mapping[str, str], guard: str
) -> None:
    """Write the scripts that activate an SDK.

    `guard` are the first lines of `env_rocm.sh`, which may refuse the host.
    """
    programs = root / "bin"
    (plain := root / "bin-no-python").mkdir()
    for program in programs.glob("*"):
        if not program.name.startswith(("python", "pip")):
            (plain / program.name).symlink_to(f"../bin/{program.name}")
    files.write(programs / "env_rocm.sh", guard + _script(root, overlay, outputs, runs_as))
    start = f"#!/bin/sh\n. {shlex.quote(f'{programs}/env_rocm.sh')} || exit\n"
    start += f"exec {shlex.quote(f'{overlay}/bin/python')}"
    for names, arguments in ((("python", "python3"), ""), (("pip", "pip3"), " -m pip")):
        for name in names:
            files.write(programs / name, f'{start}{arguments} "$@"\n', executable=True)


def write_overlay(overlay: Path, prefix: Path, interpreter: Interpreter, sandbox: Sandbox) -> None:
    """The environment that `pip install` writes to. It outlives the generations."""
    choose = f"os.environ.setdefault('STACKBUILD_SDK', os.path.realpath({str(prefix)!a}))"
    lines = [f"import os, site; site.addsitedir({choose} + '/{interpreter.site_packages}')"]
    note = overlay / "pip-wheel"
    if not (note.exists() and (wheel := note.read_text()) and sandbox.exists(wheel)):
        # Pip runs from the wheel that Python ships, which saves seconds of installing it.
        files.write(note, sandbox.probe(interpreter.path, "-ISc", _FIND_PIP).stdout.strip())
    interpreter.make_environment(overlay, [*lines, note.read_text()])
    for folder in (overlay, overlay / "bin", overlay / interpreter.site_packages):
        leftovers.sweep(folder)
    for program in (overlay / "bin").iterdir():
        if program.is_file() and not program.is_symlink():
            _repoint(program, overlay)


def _repoint(program: Path, overlay: Path) -> None:
    """Pip's scripts name their Python by its full path, which a move or a copy leaves behind."""
    with program.open("rb") as stream:
        found = _PIP_SCRIPT.match(start := stream.read(8192))
        if found and found[1] != os.fsencode(overlay):
            first = f"#!/bin/sh\n'''exec' \"{overlay}/bin/python\" \"$0\" \"$@\"\n' '''\n"
            rest = start[found.end() :] + stream.read()
            files.write(program, os.fsencode(first) + rest, executable=True)
