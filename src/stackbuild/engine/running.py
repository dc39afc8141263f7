"""Makes the command that runs a user's program with the SDK active, in its base if it has one."""

import glob
import os
from collections.abc import Sequence

from stackbuild.doctor import environment
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError
from stackbuild.sdk import hostcheck
from stackbuild.sdk.generations import Generation
from stackbuild.system import files, foreground
from stackbuild.system.sandbox import HOST_PATH, Command, Sandbox, require_namespaces

# These lead to libraries and modules that were built for the host.
_OF_THE_HOST = ("LD_LIBRARY_PATH", "LD_PRELOAD", "PYTHONHOME", "LOCPATH")


def usable_sdk(project: Project) -> Generation:
    generation = project.installed()
    if not project.generations.can_be_entered(generation):
        cause, hint = "was moved, copied or damaged", "`babs -b` repairs it."
        raise WorkError("damaged", cause, place=project.generations.prefix, hint=hint)
    return generation


def _other_rocms(project: Project, sandbox: Sandbox) -> list[str]:
    """Programs fall back on such a folder without a word, so a base must not show it."""
    found = (
        path for one in environment.marks(project.stack.root).folders for path in glob.glob(one)
    )
    needed = [os.path.realpath(path) for path in (*sandbox.visible, *sandbox.own, os.getcwd())]
    return [
        folder
        for folder in dict.fromkeys(map(os.path.realpath, found))
        if os.path.isdir(folder) and not any(files.is_within(path, folder) for path in needed)
    ]


def _user_shell(sandbox: Sandbox) -> list[str]:
    """Without its start-up file, a shell cannot put other programs in front of the SDK's."""
    return ["bash", "--norc"] if sandbox.which("bash") else ["sh"]


def run_in_sdk(project: Project, words: Sequence[str]) -> int:
    """Run a command, or a shell, and return its exit code."""
    generation = usable_sdk(project)
    sandbox, base = project.sandbox_of(generation), generation.contents.base
    script = project.generations.path(generation.number) / "bin/env_rocm.sh"
    argv = ["/bin/sh", "-c", hostcheck.ACTIVATE, str(script), *(words or _user_shell(sandbox))]
    env = os.environ | ({} if words else {"PS1": "(sdk) \\w\\$ "})
    if base is None:
        return foreground.replace_process(Command(argv, env))
    require_namespaces()
    env = {name: value for name, value in env.items() if name not in _OF_THE_HOST}
    # The base's programs go first, since the host's may need libraries that it lacks.
    env |= {hostcheck.INSIDE: base.name, "PATH": f"{HOST_PATH}:{env.get('PATH', '')}".rstrip(":")}
    # The base has no other locales.
    env |= {name: "C.UTF-8" for name in env if name == "LANG" or name.startswith("LC_")}
    argv = foreground.with_default_signals(argv)
    return foreground.wait_for(sandbox.enter(argv, env, _other_rocms(project, sandbox)))
