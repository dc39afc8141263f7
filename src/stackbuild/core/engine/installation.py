"""Turns the results of a run into the next generation of the SDK."""

from msgspec import Struct

from stackbuild.core.engine import keys
from stackbuild.core.engine.platform import Platform
from stackbuild.core.engine.state import RunState
from stackbuild.core.plan.package import Plan
from stackbuild.core.plan.planner import reach
from stackbuild.core.sdk.generations import Generation, Generations, InstalledPackage, SdkContents
from stackbuild.core.store.store import Result, Store
from stackbuild.core.system import files
from stackbuild.core.workspace.layout import Workspace
from stackbuild.events import Events
from stackbuild.units import summarise


class Installer(Struct, frozen=True):
    """Assembles a generation from the store, switches to it, and puts out the wheels."""

    workspace: Workspace
    store: Store
    generations: Generations
    platform: Platform
    events: Events

    def install(self, plan: Plan, state: RunState, *, whole_release: bool) -> None:
        """Make the SDK hold the results of a run.

        With `whole_release`, packages that the release no longer wants leave the SDK.
        """
        latest = self.generations.latest()
        for name, (digest, result) in state.results.items():
            if plan.packages[name].use and not self.store.result(digest):
                self.store.add(digest, result)
        contents = self._contents(plan, state, latest, whole_release)
        if not contents.packages and not latest:
            return
        self._switch(self._generation(contents, state, latest))
        for name, (_, result) in state.results.items():
            self._publish_wheels(result)
            # Others' binaries are meant to hold kernels for many GPUs.
            if state.outcomes[name].status != "up-to-date" and not plan.packages[name].binaries:
                self._report_useless_code(name, result, plan.built_for)
        if stale := contents.stale():
            self.events.warn(f"now stale, until `babs -b` rebuilds them: {', '.join(stale)}")

    def _generation(
        self, contents: SdkContents, state: RunState, latest: Generation | None
    ) -> Generation:
        """`latest` if it holds exactly the files of `contents`, and else a new generation."""
        generations = self.generations
        checked = {name for name, one in state.outcomes.items() if one.status == "up-to-date"}
        if (
            latest
            and latest.contents.on_disk() == contents.on_disk()
            and all(generations.holds(latest, name) for name in contents.packages.keys() - checked)
            and generations.can_be_entered(latest)
        ):
            if latest.contents != contents:
                generations.describe(latest, contents)
            return latest
        found = {name: self.store.output(one.output) for name, one in contents.packages.items()}
        return generations.assemble(contents, {name: one for name, one in found.items() if one})

    def _switch(self, generation: Generation) -> None:
        generations = self.generations
        current = generations.current()
        self.workspace.note_prefix(generations.prefix)
        if not current or current.number != generation.number:
            generations.switch(generation)
            script = generations.prefix / "bin/env_rocm.sh"
            how = "babs run COMMAND" if generation.contents.base else f"source {script}"
            self.events.say(f"Generation {generation.number} is ready. To use it: {how}")

    def _contents(
        self, plan: Plan, state: RunState, latest: Generation | None, whole_release: bool
    ) -> SdkContents:
        packages = {}
        for name, installed in latest.contents.packages.items() if latest else ():
            skipped = name in plan.packages and plan.packages[name].gpu_decision.skipped
            if skipped or (whole_release and name not in plan.wanted):
                continue
            if name in state.results or self.store.is_whole(installed.output):
                packages[name] = installed
            else:
                self.events.warn(
                    f"{name} is damaged in the store and leaves the SDK; build it again"
                )
        held = _held_back(plan, state, packages)
        for name, (digest, result) in state.results.items():
            if name not in held:
                packages[name] = InstalledPackage(digest, result.output, _built_against(result))
        asked = {*(latest.contents.extras if latest else ())}
        asked.update(() if whole_release else plan.targets)
        base = self.platform.base
        return SdkContents(
            release=plan.release.name,
            gpus=plan.chosen,
            runs_as=plan.runs_as,
            python=self.platform.interpreter,
            packages=dict(sorted(packages.items())),
            extras=tuple(sorted((asked & packages.keys()) - plan.of_release)),
            base=base.use() if base else None,
        )

    def _publish_wheels(self, result: Result) -> None:
        blobs, folder = self.store.blobs, self.workspace.wheels
        for name, blob in result.wheels.items():
            if not blobs.is_sound(blob, str(folder / name)):
                with files.replacing(folder / name) as temporary:
                    blobs.install(blob, str(temporary))

    def _report_useless_code(self, name: str, result: Result, gpus: tuple[str, ...]) -> None:
        from stackbuild.core.binaries import coverage

        if gpus and (useless := coverage.without_chosen(result.gpu_code, gpus)):
            self.events.warn(f"{name}: no code for any of the chosen GPUs in {summarise(useless)}")


def _built_against(result: Result) -> dict[str, str]:
    key = keys.of(result)
    depends = key.depends if isinstance(key, keys.SourceKey) else {}
    return {name: one.output for name, one in depends.items()}


def _held_back(plan: Plan, state: RunState, installed: dict[str, InstalledPackage]) -> set[str]:
    """New results that would break an installed package whose own rebuild failed."""
    failed = [name for name, one in state.outcomes.items() if not one.ok and name in installed]
    below = reach(failed, lambda name: installed[name].depends if name in installed else ())
    held = {
        name
        for name in below
        if name in state.results
        and name in installed
        and installed[name].output != state.results[name][1].output
    }
    for name, package in plan.packages.items():
        if held.intersection(package.depends):
            held.add(name)
    return held
