"""Proves an installed SDK: by the GPU code in its files, and by its smoke tests."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from stackbuild.audit.coverage import covers
from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.sdk.generations import Generation
from stackbuild.sdk.smoke import SmokeTests, Trial
from stackbuild.system import machine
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
    generation = project.installed()
    installed = generation.contents.packages
    names = [name for target in targets for name in project.stack.targets(target)]
    names = names or list(filter(project.catalog.has, installed))
    for name in names:
        if name not in installed:
            raise InputError(
                "not-installed", f"{name} is not installed", hint=f"Run `babs -b {name}`."
            )
    tests = SmokeTests(
        sdk=project.generations.path(generation.number),
        stack=project.stack.root,
        tools=project.builder.tools.folder,
        scratch=project.workspace.scratch,
        has_gpu=bool(machine.gpu_versions(Path(project.settings.kfd))),
    )
    supervisor = Supervisor()
    try:
        for name in names:
            result = project.store.result(installed[name].key)
            gpus = tuple(result.document.get("gpus", ())) if result else ()
            package = project.plan([name], gpus=gpus or generation.contents.gpus).packages[name]
            for number, test in enumerate(package.body.tests, 1):
                log = project.workspace.log(name).with_name(f"test-{number}.log")
                yield tests.run(name, test, log, supervisor)
    finally:
        supervisor.stop()
