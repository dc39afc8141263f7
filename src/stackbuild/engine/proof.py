"""Proves an installed SDK: by the GPU code in its files, and by its smoke tests."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from stackbuild.audit.coverage import covers
from stackbuild.builds.tools import Tools
from stackbuild.engine.project import Project
from stackbuild.engine.running import usable_sdk
from stackbuild.errors import InputError
from stackbuild.sdk.generations import Generation
from stackbuild.sdk.smoke import SmokeTests, Trial
from stackbuild.system import leftovers, locks, machine, toolchain
from stackbuild.system.process import Supervisor


def lost_code(
    project: Project, generation: Generation, found: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """The files that had code for a GPU when they were built, and have none for it now."""
    lost = {}
    for installed in generation.contents.packages.values():
        result = project.store.result(installed.key)
        for path, targets in result.gpu_code.items() if result else ():
            if missing := [
                one for one in targets if not any(covers(now, one) for now in found.get(path, ()))
            ]:
                lost[path] = missing
    return lost


def smoke_tests(project: Project, targets: Sequence[str]) -> Iterator[Trial]:
    """Test the targets, or all that is installed, each for the GPUs that it was built for."""
    generation = usable_sdk(project)
    installed = generation.contents.packages
    names = project.stack.named(targets) or list(filter(project.catalog.has, installed))
    for name in names:
        if name not in installed:
            raise InputError(
                "not-installed", f"{name} is not installed", hint=f"Run `babs -b {name}`."
            )
    with _prepared(project, generation) as (tests, supervisor):
        for name in names:
            result = project.store.result(installed[name].key)
            gpus = tuple(result.document.get("gpus", ())) if result else ()
            package = project.plan([name], gpus=gpus or generation.contents.gpus).packages[name]
            for number, test in enumerate(package.body.tests, 1):
                log = project.workspace.log(name).with_name(f"test-{number}.log")
                yield tests.run(name, test, log, supervisor)


@contextmanager
def _prepared(project: Project, generation: Generation) -> Iterator[tuple[SmokeTests, Supervisor]]:
    """Tests share no folder with builds, so they need no lock."""
    sdk = project.generations.path(generation.number)
    settings, sandbox = project.settings, project.sandbox_of(generation)
    compilers = toolchain.compilers(settings.cc, settings.cxx, sandbox)
    project.workspace.state.mkdir(parents=True, exist_ok=True)
    # Held open, the generation is spared by `gc` between two tests as well.
    with locks.opened(sdk), leftovers.private_folder("test-", project.workspace.state) as folder:
        tools = Tools(folder / "tools", compilers, sandbox, ccache=settings.ccache)
        has_gpu = bool(machine.gpu_versions(Path(project.settings.kfd)))
        supervisor = Supervisor()
        try:
            base = generation.contents.base.name if generation.contents.base else ""
            stack = project.stack.root
            yield SmokeTests(sdk, stack, tools, folder, has_gpu, sandbox, base), supervisor
        finally:
            supervisor.stop()
