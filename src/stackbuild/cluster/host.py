"""All about a machine that enters keys, and how a worker's differs from the coordinator's."""

from collections.abc import Iterable, Mapping

from stackbuild.engine.project import Project
from stackbuild.plan.package import Package


def describe(project: Project, used: Iterable[Package]) -> dict[str, str]:
    host = project.compilers.identity | {"Python": project.interpreter.abi}
    for package in used:
        contents = "missing"
        if project.sandbox.exists(package.use):
            contents = f"a folder with the hash {project.folder_hash(package)[:12]}"
        host[f"{package.use} (--use {package.name})"] = contents
    return host


def differences(ours: Mapping[str, str], theirs: Mapping[str, str]) -> str:
    """Empty when there are none."""
    return "; ".join(
        f"its {part} is {theirs.get(part, 'unknown')}, but here it is {value}"
        for part, value in ours.items()
        if theirs.get(part) != value
    )
