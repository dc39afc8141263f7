"""Resolves targets into a plan."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

from msgspec import Struct

from stackbuild.core.plan import gate
from stackbuild.core.plan.catalog import Catalog
from stackbuild.core.plan.package import (
    FromHost,
    FromSource,
    GpuDecision,
    Origin,
    Package,
    Plan,
    Prebuilt,
)
from stackbuild.core.stack.manifest import Recipe
from stackbuild.core.stack.placeholders import placeholder
from stackbuild.core.stack.templates import PackageFunction
from stackbuild.errors import InputError

ALL = "all"
_PLACES = ("sysroot", "prefix", "destdir", "src", "build_dir", "python", "jobs")


class Choices(Struct, frozen=True):
    """What the user decided.

    `extras` are packages installed earlier, beyond the release. `prebuilt` says for a package, or
    for `all`, whether its binaries are wanted. `has_folder` is true of a folder that builds see.
    """

    gpus: tuple[str, ...]
    use: Mapping[str, str]
    python_version: str
    extras: tuple[str, ...] = ()
    prebuilt: Mapping[str, bool] = {}
    has_folder: Callable[[str], bool] = os.path.isdir


def reach(roots: Iterable[str], edges: Callable[[str], Iterable[str]]) -> list[str]:
    """Find everything that `edges` lead to from `roots`, the roots included."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for name in found:
        for other in edges(name):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found


class Planner:
    """Decides which packages the targets need, and for which GPUs and from where each comes."""

    def __init__(self, catalog: Catalog, choices: Choices) -> None:
        self._catalog = catalog
        self._choices = choices
        table, release = catalog.stack.gpus, catalog.release
        for name in (*release.runs_as, *release.runs_as.values()):
            table.require(name, f"runs_as of the release {release.name}")
        runs_as = {gpu: release.runs_as.get(gpu, table.gpus[gpu].runs_as) for gpu in choices.gpus}
        self._runs_as = {gpu: other for gpu, other in runs_as.items() if other and other != gpu}
        self._gpus = table.ordered(self._runs_as.get(gpu, gpu) for gpu in choices.gpus)
        self._prebuilt = self._chosen_binaries()
        self._use = {
            catalog.require(name, f"use of the release {release.name}"): folder
            for name, folder in release.use.items()
            if name not in choices.prebuilt
        }
        self._use |= {catalog.require(name, "--use"): one for name, one in choices.use.items()}
        self._gpu_decisions: dict[str, GpuDecision] = {}

    def _chosen_binaries(self) -> dict[str, bool]:
        """Whether each package that the user or the release names is to be prebuilt."""
        catalog, named = self._catalog, dict(self._choices.prebuilt)
        listed = () if named.pop(ALL, None) is not None else catalog.release.prebuilt
        place = f"prebuilt of the release {catalog.release.name}"
        wishes = [(name, True, place) for name in listed]
        wishes += [(n, one, "--prebuilt" if one else "--from-source") for n, one in named.items()]
        chosen = {}
        for written, prebuilt, place in wishes:
            inputs = catalog.inputs(name := catalog.require(written, place))
            if not (inputs.binaries if prebuilt else inputs.source):
                lacks = "binaries" if prebuilt else "source"
                cause = f"{name} has no {lacks} in the release {catalog.release.name}"
                hint = f"Leave it out, or add them to {catalog.manifest(name).path}."
                raise InputError("origin", cause, place=place, hint=hint)
            chosen[name] = prebuilt
        return chosen

    def plan(self, named: Sequence[str], *, dependents: bool = False) -> Plan:
        catalog, release = self._catalog, self._catalog.release
        listed = [catalog.require(name, release.packages_place) for name in release.packages]
        targets = [catalog.require(name, "") for name in named] or listed
        roots = [*listed, *targets, *filter(catalog.has, self._choices.extras)]
        order = self._order(reach(roots, self._required))
        for name in order:
            self._gpu_decisions[name] = self._verdict(name)
        wanted = reach(roots, self._shown)
        if dependents:
            above: dict[str, list[str]] = {}
            for name in wanted:
                for dependency in self._depends(name):
                    above.setdefault(dependency, []).append(name)
            targets = reach(targets, lambda name: above.get(name, ()))
        shown = set(reach(targets, self._shown))
        return Plan(
            release=release,
            chosen=self._choices.gpus,
            runs_as=self._runs_as,
            targets=tuple(dict.fromkeys(targets)),
            packages={name: self._package(name) for name in order if name in shown},
            wanted=frozenset(name for name in wanted if not self._gpu_decisions[name].skipped),
            of_release=frozenset(reach(listed, self._required)),
        )

    def _required(self, name: str) -> tuple[str, ...]:
        return () if name in self._use else self._catalog.inputs(name).depends

    def _declared(self, name: str) -> tuple[str, ...]:
        optional = () if name in self._use else self._catalog.inputs(name).optional
        return (*self._required(name), *optional)

    def _order(self, names: list[str]) -> list[str]:
        present = set(names)
        graph = {name: [dep for dep in self._declared(name) if dep in present] for name in names}
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise InputError(
                "cycle",
                f"packages depend on each other: {' -> '.join(cycle)}",
                place=self._catalog.manifest(cycle[0]).place(["depends"]),
                hint="Remove one of these dependencies.",
            ) from None

    def _verdict(self, name: str) -> GpuDecision:
        if name in self._use:
            return GpuDecision(self._gpus)
        gpu_decision = gate.decide(self._catalog.inputs(name).gpus, self._gpus)
        lacking = [other for other in self._required(name) if self._gpu_decisions[other].skipped]
        if lacking and not gpu_decision.skipped:
            return GpuDecision(skipped=True, remark=f"needs {', '.join(lacking)}, which is skipped")
        return gpu_decision

    def _is_used(self, name: str) -> bool:
        return name in self._gpu_decisions and not self._gpu_decisions[name].skipped

    def _depends(self, name: str) -> tuple[str, ...]:
        if self._gpu_decisions[name].skipped:
            return tuple(other for other in self._required(name) if not self._is_used(other))
        return tuple(filter(self._is_used, self._declared(name)))

    def _shown(self, name: str) -> Iterable[str]:
        """What a package brings into the plan: what it uses, and the skips that affect it."""
        if self._gpu_decisions[name].skipped:
            return self._depends(name)
        return [other for other in self._declared(name) if other in self._gpu_decisions]

    def _package(self, name: str) -> Package:
        catalog = self._catalog
        manifest, inputs, gpu_decision = (
            catalog.manifest(name),
            catalog.inputs(name),
            self._gpu_decisions[name],
        )
        origin = self._origin(name)
        recipe = self._recipe(name, prebuilt=isinstance(origin, Prebuilt))
        if (folder := self._use.get(name, "")) and not self._choices.has_folder(folder):
            flag = (
                f"--use {name}=" if name.lower() in self._choices.use else f"--from-source {name}"
            )
            hint = f"Install it, or correct the path. `{flag}` builds it from source."
            if debian := " ".join(dict.fromkeys(recipe.use_needs.values())):
                hint += f"\nOn Debian, these hold it: {debian}"
            raise InputError("use", f"{folder} is not a folder", place=f"--use {name}", hint=hint)
        return Package(
            name=name,
            path=manifest.path,
            inputs=inputs,
            recipe=recipe,
            depends=self._depends(name),
            gpu_decision=gpu_decision,
            needs_gpus=not folder and (inputs.gpus is not None or self._reads_gpus(name, origin)),
            checkouts=catalog.checkouts(name),
            origin=origin,
        )

    def _origin(self, name: str) -> Origin:
        inputs = self._catalog.inputs(name)
        if name in self._use:
            return FromHost(self._use[name])
        if not inputs.source:
            return Prebuilt()
        if inputs.binaries and self._prebuilt.get(name, self._choices.prebuilt.get(ALL)):
            return Prebuilt(self._recipe(name, prebuilt=False))
        return FromSource()

    def _recipe(self, name: str, *, prebuilt: bool) -> Recipe:
        return self._catalog.manifest(name).recipe(self._template_values(name, prebuilt))

    def _reads_gpus(self, name: str, origin: Origin) -> bool:
        """Whether the recipe reads `gpus`. One that is prebuilt may yet be built from source."""
        forms = (True, False) if isinstance(origin, Prebuilt) else (False,)
        cases = (self._template_values(name, prebuilt) for prebuilt in forms)
        return self._catalog.manifest(name).reads_gpus(cases)

    def _template_values(self, name: str, prebuilt: bool) -> dict[str, object]:
        """What the templates of a package's recipe can read, beside the release."""
        inputs = self._catalog.inputs(name)
        declared = filter(self._is_used, (*inputs.depends, *inputs.optional))
        used = {other: self._gpu_decisions[other] for other in declared}
        served = {other: list(one.gpus) for other, one in used.items() if not one.stand_in}

        def resolve(other: str) -> str:
            return self._catalog.stack.manifest(other).stem

        # Templates may index the list, so a package that gets no GPU is rendered for some GPU.
        gpus = self._gpu_decisions[name].gpus or tuple(self._catalog.stack.gpus.gpus)[:1]
        return {
            "gpus": list(gpus),
            "has": PackageFunction(dict.fromkeys(used, True), False, resolve),
            "gpus_of": PackageFunction(served, [], resolve),
            "prebuilt": prebuilt,
            "python_version": self._choices.python_version,
            "extra": {role: placeholder(f"extra.{role}") for role in inputs.extra_sources},
            "downloads": {role: placeholder(f"downloads.{role}") for role in inputs.downloads},
            **{place: placeholder(place) for place in _PLACES},
        }
