"""What goes into a bug report. Each part is gathered even if the others cannot be."""

import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import msgspec

from stackbuild import __version__
from stackbuild.bugreport.bundle import Bundle
from stackbuild.doctor import distribution
from stackbuild.engine import checkup, overview
from stackbuild.engine.assessment import Assessor
from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.events import Events, Outcome
from stackbuild.plan.package import Plan
from stackbuild.report.timeline import Timeline, last_run
from stackbuild.stack.document import Data
from stackbuild.system import files, machine, records
from stackbuild.workspace.layout import Workspace

_VARIABLES = re.compile(
    r"(BABS|ROCM|HIP|HSA|ROCR|CONDA|PYENV|CCACHE|LD|LC)_\w+|PATH|LANG|CC|CXX|(?i:\w+_proxy)"
)
_TOOLS = ("build", "cmake", "ninja", "setuptools", "wheel")
# Of CMake from 3.26, of earlier ones, and of autoconf. A Python build has its own build folder.
_CONFIGURE_LOGS = ("CMakeFiles/CMakeConfigureLog.yaml", "CMakeFiles/CMakeError.log", "config.log")
_BUILD_FOLDERS = ("build", "source/build")


def gather(root: Path, flags: Data, targets: Sequence[str]) -> tuple[Bundle, list[str]]:
    """The report, and the packages whose logs it holds: `targets`, or else those that failed."""
    bundle, workspace = Bundle(), Workspace(root.resolve())
    bundle.redactor.learn(flags)
    for path in (workspace.settings, workspace.saved):
        _learn_file(bundle, path)
    with bundle.attempt("host"):
        bundle.add("host.json", _host(workspace))
    outcomes: dict[str, Outcome] = {}
    with bundle.attempt("last run"):
        if run := records.load(last_run(workspace), Timeline):
            outcomes = {name: track.outcome for name, track in run.packages.items()}
            facts = {"release": run.release, "gpus": run.gpus, "jobs": run.jobs}
            bundle.add("last-run.json", facts | {"warnings": run.warnings, "packages": outcomes})
    project = None
    with bundle.attempt("settings"):
        project = Project(root, flags | {"offline": "true"}, Events())
        settings = msgspec.to_builtins(project.settings)
        del settings["offline"]
        bundle.redactor.learn(settings)
        bundle.add("settings.json", settings)
    names = _named(workspace, project, targets) if targets else _failed(workspace, outcomes)
    if project:
        _add_project(bundle, project, names)
    for name in names:
        _add_logs(bundle, workspace, name)
    return bundle, names


def _learn_file(bundle: Bundle, path: Path) -> None:
    """As text, since it may not parse."""
    with bundle.attempt(path.name):
        if path.is_file():
            bundle.redactor.learn(files.read_text(path))


def _with_logs(workspace: Workspace) -> list[str]:
    return sorted({path.parent.name for path in workspace.builds.glob("*/*.log")})


def _failed(workspace: Workspace, outcomes: dict[str, Outcome]) -> list[str]:
    """Also of earlier runs, and of one that was killed: only a build that ends loses its stage."""
    failed = [name for name, outcome in outcomes.items() if outcome.status == "failed"]
    left = [name for name in _with_logs(workspace) if (workspace.builds / name / "stage").exists()]
    return list(dict.fromkeys([*failed, *left]))


def _named(workspace: Workspace, project: Project | None, targets: Sequence[str]) -> list[str]:
    logged = {name.lower(): name for name in _with_logs(workspace)}
    names = []
    for target in targets:
        if target.lower() in logged:
            names.append(logged[target.lower()])
        elif project:
            names += project.stack.targets(target)
        else:
            hint = "Name a folder of builddir, or no package."
            raise InputError("unknown-package", f"{target} has no log", hint=hint)
    return list(dict.fromkeys(names))


def _host(workspace: Workspace) -> dict[str, object]:
    return {
        "versions": {
            "babs": __version__,
            "python": platform.python_version(),
            **{name: metadata.version(name) for name in _TOOLS},
        },
        "system": distribution.os_release().get("PRETTY_NAME", "unknown"),
        "kernel": f"{platform.release()} {platform.machine()}",
        "processors": machine.processors(),
        "memory": machine.memory(),
        "free_disk": machine.free_disk(workspace.root),
        "variables": {
            name: os.environ[name] for name in sorted(filter(_VARIABLES.fullmatch, os.environ))
        },
    }


def _add_project(bundle: Bundle, project: Project, names: list[str]) -> None:
    with bundle.attempt("toolchain"):
        bundle.add("toolchain.json", {**project.compilers.identity, "python": project.interpreter})
    with bundle.attempt("stack"):
        stack = project.stack.root
        bundle.add("stack.json", {"folder": stack, **_checkout(stack)})
    with bundle.attempt("plan"):
        # The release, and the extra packages among the named ones.
        plan = project.plan([*project.plan([]).targets, *filter(project.catalog.has, names)])
        bundle.redactor.learn(plan.release.vars)
        with bundle.attempt("doctor"):
            bundle.add("doctor.json", checkup.examine(project, plan.targets).checks)
        bundle.add("plan.json", _states(project, plan))
    for name in names:
        with bundle.attempt(f"recipe of {name}"):
            _add_manifests(bundle, project, name)
            package = project.plan([name]).packages[name]
            recipe = msgspec.to_builtins(package.head) | msgspec.to_builtins(package.body)
            recipe["patches"] = [one.name for use in package.checkouts for one in use.tree.series]
            bundle.redactor.learn(recipe)
            bundle.add(f"{name}/recipe.json", recipe)


def _add_manifests(bundle: Bundle, project: Project, name: str) -> None:
    """Add a package's manifest and the files that it inherits, as far as they can be told."""
    manifest = project.stack.manifest(name)
    with suppress(InputError):
        manifest = project.stack.manifest_in(project.catalog.release, name)
    _learn_file(bundle, manifest)
    bundle.add_file(f"{name}/manifest.yaml", manifest)
    for path in project.catalog.recipe(name).files[1:]:
        _learn_file(bundle, path)
        bundle.add_file(f"{name}/common/{path.name}", path)


def _checkout(stack: Path) -> dict[str, object]:
    """The stack's commit and the names of its changed files, if it is in a git checkout."""
    import git

    try:
        repository = git.Repo(stack, search_parent_directories=True)
        repository.git.update_environment(GIT_OPTIONAL_LOCKS="0")
        changed = repository.git.status("--porcelain", "--", stack / "binfo", stack / "patches")
        return {"commit": repository.git.rev_parse("HEAD"), "changed": changed.splitlines()}
    except git.GitError:
        return {}


def _states(project: Project, plan: Plan) -> dict[str, object]:
    """With the names of edited files, and none of their contents."""
    packages = {}
    for name, found in Assessor(project, plan).predict().items():
        package = plan.packages[name]
        source = overview.source_state(project, package)
        packages[name] = {
            "action": found.action,
            "reason": found.reason,
            "gpus": package.gpus,
            "depends": package.depends,
            "source": source.state,
            "edits": source.edits,
        }
    current = project.generations.current()
    return {
        "release": plan.release.name,
        "gpus": plan.chosen,
        "generation": current and current.number,
        "packages": packages,
    }


def _add_logs(bundle: Bundle, workspace: Workspace, name: str) -> None:
    folder = workspace.log(name).parent
    configure_logs = (folder / build / log for build in _BUILD_FOLDERS for log in _CONFIGURE_LOGS)
    for path in (*sorted(folder.glob("*.log")), *configure_logs):
        bundle.add_file(f"{name}/{path.relative_to(folder)}", path)
