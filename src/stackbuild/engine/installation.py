"""Turns the results of a run into the next generation of the SDK."""

from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.plan.planner import reach
from stackbuild.sdk.generations import Contents, Generation, Installed
from stackbuild.store.store import Result
from stackbuild.system import files
from stackbuild.units import some


def install(project: Project, ledger: Ledger, *, whole_release: bool) -> None:
    latest, generations = ledger.assessor.latest, project.generations
    for name, (key, result) in ledger.results.items():
        if ledger.plan.packages[name].use and not project.store.result(key):
            project.store.add(key, result)
    contents = _contents(project, ledger, whole_release)
    if not contents.packages and not latest:
        return
    if latest and _serves(project, ledger, latest, contents):
        if latest.contents != contents:
            generations.describe(latest, contents)
        generation = latest
    else:
        found = {name: project.store.output(one.output) for name, one in contents.packages.items()}
        generation = generations.assemble(contents, {n: one for n, one in found.items() if one})
    current = generations.current()
    project.workspace.note_prefix(generations.prefix)
    if not current or current.number != generation.number:
        generations.switch(generation)
        script = generations.prefix / "bin/env_rocm.sh"
        project.events.say(f"Generation {generation.number} is ready. To use it: source {script}")
    for name, (_, result) in ledger.results.items():
        _publish_wheels(project, result)
        if ledger.outcomes[name].status != "up-to-date":
            _report_useless_code(project, ledger, name, result)
    if stale := contents.stale():
        project.events.warn(f"now stale, until `babs -b` rebuilds them: {', '.join(stale)}")


def _serves(project: Project, ledger: Ledger, latest: Generation, contents: Contents) -> bool:
    """Whether `latest` holds exactly the files of `contents`."""
    generations = project.generations
    checked = {name for name, one in ledger.outcomes.items() if one.status == "up-to-date"}
    return (
        latest.contents.on_disk() == contents.on_disk()
        and all(generations.holds(latest, name) for name in contents.packages.keys() - checked)
        and generations.can_be_entered(latest)
    )


def _contents(project: Project, ledger: Ledger, whole_release: bool) -> Contents:
    plan, latest = ledger.plan, ledger.assessor.latest
    before = latest.contents.packages if latest else {}
    packages = {}
    for name, installed in before.items():
        skipped = name in plan.packages and plan.packages[name].verdict.skipped
        if skipped or (whole_release and name not in plan.wanted):
            continue
        if name in ledger.results or project.store.is_whole(installed.output):
            packages[name] = installed
        else:
            project.events.warn(
                f"{name} is damaged in the store and leaves the SDK; build it again"
            )
    held = _held_back(ledger, packages)
    for name, (key, result) in ledger.results.items():
        if name not in held:
            depends = {other: one[0] for other, one in result.document.get("depends", {}).items()}
            packages[name] = Installed(key, result.output, depends)
    asked = {*(latest.contents.extras if latest else ()), *(() if whole_release else plan.targets)}
    return Contents(
        release=plan.release.name,
        gpus=plan.chosen,
        runs_as=plan.runs_as,
        python=project.interpreter,
        packages=dict(sorted(packages.items())),
        extras=tuple(sorted((asked & packages.keys()) - plan.of_release)),
        base=project.base.use() if project.base else None,
    )


def _held_back(ledger: Ledger, installed: dict[str, Installed]) -> set[str]:
    """New results that would break an installed package whose own rebuild failed."""
    failed = [name for name, one in ledger.outcomes.items() if not one.ok and name in installed]
    below = reach(failed, lambda name: installed[name].depends if name in installed else ())
    held = {
        name
        for name in below
        if name in ledger.results
        and name in installed
        and installed[name].output != ledger.results[name][1].output
    }
    for name, package in ledger.plan.packages.items():
        if held.intersection(package.depends):
            held.add(name)
    return held


def _publish_wheels(project: Project, result: Result) -> None:
    blobs, folder = project.store.blobs, project.workspace.wheels
    for name, blob in result.wheels.items():
        if not blobs.is_sound(blob, str(folder / name)):
            with files.replacing(folder / name) as temporary:
                blobs.install(blob, str(temporary))


def _report_useless_code(project: Project, ledger: Ledger, name: str, result: Result) -> None:
    from stackbuild.audit import coverage

    gpus = ledger.plan.built_for
    if gpus and (useless := coverage.without_chosen(result.gpu_code, gpus)):
        project.events.warn(f"{name}: no code for any of the chosen GPUs in {some(useless)}")
