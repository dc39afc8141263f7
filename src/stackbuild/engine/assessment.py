"""What a package needs done, judged from its key, the store and the installed SDK."""

from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from stackbuild.engine import keys, sharing
from stackbuild.engine.project import Project
from stackbuild.errors import InputError
from stackbuild.plan.package import Package, Plan, Prebuilt
from stackbuild.sources.trees import SourceIdentity
from stackbuild.store import hostfolder
from stackbuild.store.store import Result
from stackbuild.system import records
from stackbuild.units import some

Action = Literal["build", "maybe", "restore", "none", "skip"]


class Assessment(Struct, frozen=True):
    """`key` and `document` are empty until the sources and dependencies are known."""

    action: Action
    reasons: list[str]
    key: str = ""
    document: keys.Document = {}
    result: Result | None = None

    @property
    def reason(self) -> str:
        return "; ".join(self.reasons)

    @property
    def may_build(self) -> bool:
        return self.action in ("build", "maybe")


def to_compile(plan: Plan, predicted: Mapping[str, Assessment]) -> list[Package]:
    """The packages that may have to be built."""
    undecided = (plan.packages[name] for name, one in predicted.items() if one.may_build)
    return [package for package in undecided if package.from_source]


class Assessor:
    """Works in dependency order. `forced` are built anyway; `frozen` stay as installed.

    With `writes`, for a run that holds the workspace, hits in the shared cache are downloaded.
    """

    def __init__(
        self,
        project: Project,
        plan: Plan,
        forced: Collection[str] = (),
        frozen: Collection[str] = (),
        *,
        writes: bool = False,
    ) -> None:
        self.below: dict[str, keys.Below] = {}
        self.latest = project.generations.latest()
        self._project = project
        self._plan = plan
        self._forced = forced
        self._writes = writes
        self.frozen = frozen
        self._installed = self.latest.contents.packages if self.latest else {}
        self._is_linked = project.generations.current() is not None
        prefix = str(project.generations.prefix)
        self._host = keys.Host(project.compilers.identity, project.interpreter.abi, prefix)

    def predict(self) -> dict[str, Assessment]:
        """Every package, as far as can be told without fetching or building."""
        if self._project.cache:
            sharing.resolve_names(self._project, self._plan, remember=self._writes)
        assessments = {}
        for name, package in self._plan.packages.items():
            assessments[name] = found = self.assess(package)
            # A prebuilt package has its result before those below it have theirs.
            if found.result and self.below.keys() >= set(package.depends):
                self.settle(package, found.result)
        return assessments

    def settle(self, package: Package, result: Result) -> None:
        """Note a package's output, for the keys of those above it."""
        deeper = records.digest({name: self.below[name] for name in package.depends})
        self.below[package.name] = keys.Below(result.output, deeper)

    def assess(self, package: Package) -> Assessment:
        if package.verdict.skipped:
            return Assessment("skip", [package.verdict.remark])
        if package.name in self.frozen:
            return self._as_installed(package)
        if undecided := self._before_base(package):
            return undecided
        if package.use:
            return self._from_host(package)
        if package.binaries:
            return self._prebuilt(package)
        sources = self.sources(package)
        if sources is None:
            unknown = "its source changed, and has to be fetched or checked out"
            return Assessment("build", [unknown if self.previous(package) else "first build"])
        waiting = [name for name in package.depends if name not in self.below]
        if waiting:
            return self._before_dependencies(package, sources, waiting)
        depends = {name: self.below[name] for name in package.depends}
        document = self._document(package, sources, depends)
        key = records.digest(document)
        if package.name in self._forced:
            return Assessment("build", ["a rebuild was asked for"], key, document)
        if result := self._project.store.lookup(key):
            return self._stored(package, key, result)
        if (cache := self._project.cache) and (
            result := (cache.pull if self._writes else cache.peek)(key)
        ):
            return Assessment("restore", ["it is in the shared cache"], key, document, result)
        reasons = self._changes(package, document) or [
            "its files in the store are missing or damaged"
        ]
        return Assessment("build", reasons, key, document)

    def _document(
        self, package: Package, sources: dict[str, SourceIdentity], depends: dict[str, keys.Below]
    ) -> keys.Document:
        versions = self._project.base_versions(package)
        return keys.document(package, sources, depends, self._host, versions)

    def _before_base(self, package: Package) -> Assessment | None:
        """For a package whose key is not known until the base is made, or has its requirements."""
        project, base = self._project, self._project.base
        if not base or not (lacking := base.lacking([package], project.host_requirements)):
            return None
        if package.binaries:
            return None
        waits = f"the base {base.name} " + (f"gets {some(lacking)}" if base.is_made else "is made")
        if package.use:
            return Assessment("restore", [f"taken from {package.use}, once {waits}"])
        if project.cache or self.previous(package):
            return Assessment("maybe", [f"that is known once {waits}"])
        return Assessment("build", ["first build"])

    def _prebuilt(self, package: Package) -> Assessment:
        document = keys.prebuilt_document(package, self._host.python)
        if result := self._project.store.lookup(key := records.digest(document)):
            return self._stored(package, key, result, Prebuilt.remark)
        if cause := self._project.shortfalls.of(package):
            return Assessment(
                "maybe", [f"its binaries lack a chosen GPU, and it has no source: {cause}"]
            )
        if package.gpus:
            return Assessment("maybe", ["its binaries are taken if they serve the chosen GPUs"])
        return Assessment("restore", [Prebuilt.remark])

    def sources(self, package: Package, *, again: bool = False) -> dict[str, SourceIdentity] | None:
        identities = {}
        for use in package.checkouts:
            if (identity := self._project.trees.identity(use, again=again)) is None:
                return None
            identities[use.role] = identity
        return identities

    def previous(self, package: Package) -> Result | None:
        installed = self._installed.get(package.name)
        return self._project.store.result(installed.key) if installed else None

    def _changes(self, package: Package, document: keys.Document) -> list[str]:
        previous = self.previous(package)
        return keys.differences(previous.document, document) if previous else ["first build"]

    def _before_dependencies(
        self, package: Package, sources: dict[str, SourceIdentity], waiting: list[str]
    ) -> Assessment:
        if package.name in self._forced:
            return Assessment("build", ["a rebuild was asked for"])
        previous = self.previous(package)
        was = previous.document.get("depends", {}) if previous else {}
        depends = {
            name: self.below.get(name) or keys.Below(*was.get(name, ("", "")))
            for name in package.depends
        }
        if own := self._changes(package, self._document(package, sources, depends)):
            return Assessment("build", own)
        return Assessment("maybe", [f"if the output of {' or '.join(waiting)} changes"])

    def _stored(self, package: Package, key: str, result: Result, note: str = "") -> Assessment:
        installed = self._installed.get(package.name)
        action: Action = "restore"
        if not (self.latest and installed):
            reasons = ["it is in the store"]
        elif installed.key != key:
            changes = self._changes(package, result.document) if package.from_source else []
            reasons = [*changes, "that state is in the store"]
        elif self._is_linked and self._project.generations.holds(self.latest, package.name):
            action, reasons = "none", ["nothing changed"]
        else:
            reasons = ["its files in the SDK are missing, changed or moved"]
        return Assessment(action, [note] if note else reasons, key, result.document, result)

    def _from_host(self, package: Package) -> Assessment:
        output = hostfolder.output(package, self._project.folder_hash(package))
        name = self._project.store.add_output(output)
        document = {"name": package.name, "use": name}
        whose = "base" if self._project.sandbox.owns(package.use) else "host"
        note = f"taken from the {whose}'s {package.use}"
        return self._stored(package, records.digest(document), Result(name, document), note)

    def _as_installed(self, package: Package) -> Assessment:
        installed = self._installed.get(package.name)
        result = self._project.store.lookup(installed.key) if installed else None
        if not (installed and result):
            cause = f"the dependency {package.name} is not installed"
            raise InputError("not-installed", cause, hint="Build once without --no-deps.")
        return self._stored(package, installed.key, result, "kept as installed")
