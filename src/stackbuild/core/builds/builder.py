"""Builds one package: prepares its folder, runs its phases, and stores what it installed."""

import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from stackbuild.core.builds import environment, wheels
from stackbuild.core.builds.folder import BuildFolder
from stackbuild.core.builds.runner import Runner
from stackbuild.core.builds.staging import Stage
from stackbuild.core.builds.sysroot import Sysroot
from stackbuild.core.builds.systems import SYSTEMS, Setup
from stackbuild.core.builds.tools import Tools
from stackbuild.core.plan.package import Package
from stackbuild.core.sources.trees import Trees
from stackbuild.core.stack import placeholders
from stackbuild.core.stack.manifest import BuildSpec
from stackbuild.core.store.blobs import Blobs, name_for
from stackbuild.core.store.output import Entry, Output, combine
from stackbuild.core.store.store import Store
from stackbuild.core.system import files, records
from stackbuild.core.system.sandbox import Access, Sandbox
from stackbuild.core.system.toolchain import Compilers, Interpreter
from stackbuild.core.workspace.layout import Workspace
from stackbuild.errors import WorkError
from stackbuild.units import summarise


class BuildJob(Struct, frozen=True):
    """All that the builder is told about one build.

    `dependencies` names the output of each package below; `toolchain` of those that compile.

    `cacheable` forbids building on what another key left in the build folder. `prebuilt` names the
    outputs of the prebuilt packages below, and `base` the versions of its requirements in a base.
    """

    package: Package
    dependencies: dict[str, str]
    toolchain: dict[str, str]
    prefix: str
    key: str = ""
    cacheable: bool = False
    prebuilt: dict[str, str] = {}
    base: dict[str, str] | None = None


class BuildResult(Struct, frozen=True):
    """What a build put in the store.

    A `cacheable` build used nothing of another key's. One `from_scratch` began in an empty folder.
    """

    output: str
    wheels: dict[str, str]
    gpu_code: dict[str, list[str]]
    cacheable: bool
    from_scratch: bool
    disk: int


def _filled(data: Any, paths: Mapping[str, str]) -> Any:
    if isinstance(data, dict):
        return {key: _filled(value, paths) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_filled(item, paths) for item in data]
    return placeholders.fill(data, paths) if isinstance(data, str) else data


def _uses_mirror(spec: BuildSpec) -> bool:
    return spec.system in ("python", "autotools") if spec.mirror is None else spec.mirror


class Builder(Struct, frozen=True):
    """Runs one package's build, from its sources and dependencies to files in the store."""

    workspace: Workspace
    store: Store
    trees: Trees
    requirements: wheels.Requirements
    compilers: Compilers
    interpreter: Interpreter
    tools: Tools
    sandbox: Sandbox

    def build(self, job: BuildJob, runner: Runner, warn: Callable[[str], None]) -> BuildResult:
        package = job.package
        runner.enter("prepare")
        share = runner.lease.share
        setup, sysroots = self.prepare(job, share.jobs if share.demand.reserves else 1)
        SYSTEMS[setup.spec.system](setup, runner, warn).run()
        setup.folder.mark_finished()
        if altered := [path for sysroot in sysroots for path in sysroot.altered()]:
            cause = f"files of its dependencies were changed during the build: {summarise(altered)}"
            hint = "A build must not write into $SYSROOT. The store and the SDK are unharmed."
            raise WorkError("sysroot-altered", cause, hint=hint)
        runner.enter("audit")
        stage = Stage(package, setup, warn)
        stage.complete(self.interpreter)
        gpu_code = stage.audit()
        runner.enter("store")
        own = Output(stage.keep_files(self.store.blobs))
        output = self.requirements.completed(package.name, package.recipe, own)
        built = BuildResult(
            output=self.store.add_output(output),
            wheels=stage.keep_wheels(self.store.blobs),
            gpu_code=gpu_code,
            cacheable=setup.folder.is_cacheable,
            from_scratch=setup.from_scratch,
            disk=setup.folder.disk_use() if setup.from_scratch else 0,
        )
        files.remove(setup.folder.stage)
        return built

    def prepare(
        self, job: BuildJob, jobs: int, *, keep: bool = False
    ) -> tuple[Setup, list[Sysroot]]:
        """Set up the build folder, the sysroot and the environment.

        `keep` spares the folder even of a recipe that is not incremental.
        """
        package, spec = job.package, job.package.recipe.build
        folder = BuildFolder(self.workspace.builds / package.name)
        in_base = () if job.base is None else (job.base,)
        toolchain = records.digest((self.compilers.identity, job.toolchain, *in_base))
        incremental = spec.system != "python" if spec.incremental is None else spec.incremental
        roots = {use.role: self.trees.worktree(use.tree).path for use in package.checkouts}
        from_scratch = folder.open(
            self._fingerprint(job, toolchain, roots),
            job.key,
            keep=incremental or keep,
            cacheable=job.cacheable,
        )
        listings = {use.role: self.trees.listing(use) for use in package.checkouts}
        folder.take_sources(listings, roots, mirror=_uses_mirror(spec))
        outputs = {name: self._output(name, output) for name, output in job.dependencies.items()}
        sysroots = self._sysroots(package, folder, outputs, first=from_scratch)
        paths = self._paths(job, folder, roots) | {"jobs": str(jobs)}
        filled = msgspec.convert(_filled(msgspec.to_builtins(spec), paths), BuildSpec)
        # Variables reach a compiler, hipcc above all, without ccache knowing.
        unseen = records.digest((toolchain, spec.env))
        env = environment.base(folder, self.tools, outputs.values())
        for layer in (
            {"SRC_DIR": paths["src"], "PREFIX": job.prefix},
            environment.compiling(spec.system, folder, self.workspace.root, self.compilers),
            environment.caching(spec.system, self.tools.ccache, self.workspace.root, unseen),
            environment.networking(allowed=bool(package.recipe.unknown_downloads)),
            filled.env,
        ):
            env = environment.extended(env, layer)
        inputs = records.digest((job.dependencies, str(self.tools.cmake)))
        source, access = Path(paths["src"]), self._access(package, folder, roots, env)
        setup = Setup(
            filled, folder, source, job.prefix, env, inputs, from_scratch, self.sandbox, access
        )
        return setup, sysroots

    def _access(
        self,
        package: Package,
        folder: BuildFolder,
        roots: Mapping[str, Path],
        env: Mapping[str, str],
    ) -> Access:
        """What the build may reach if it is confined."""
        downloads = map(self.trees.origins.downloads.get, package.inputs.downloads.values())
        ccache = [env["CCACHE_DIR"]] if self.tools.ccache and self.sandbox.root else []
        for path in ccache:
            Path(path).mkdir(parents=True, exist_ok=True)
        return Access(
            read=(*self.tools.paths, *roots.values(), *downloads, folder.sysroot, folder.python),
            write=(folder.root, *ccache),
            network=bool(package.recipe.unknown_downloads),
        )

    def _output(self, name: str, output: str) -> Output:
        if found := self.store.output(output):
            return found
        raise WorkError("store", f"the store has lost {name}", hint="Run `babs -b` again.")

    def _fingerprint(self, job: BuildJob, toolchain: str, roots: Mapping[str, Path]) -> str:
        """A hash of all that the build tool would not notice a change of."""
        recipe, spec = job.package.recipe, job.package.recipe.build
        # Ninja compares command lines; make and scripts do not.
        flags = () if spec.system == "cmake" else (spec.options, spec.args, spec.run, job.prefix)
        edits_mirror = _uses_mirror(spec) and (spec.before, spec.after.configure)
        paths = (str(self.workspace.root), [use.source.scope for use in job.package.checkouts])
        python = (self.interpreter.abi, recipe.python.build)
        sources = {role: root.name for role, root in roots.items()}
        parts = (toolchain, spec.system, spec.env, flags, edits_mirror, paths, sources, python)
        # A kept sysroot takes new files as copies, and binaries can be gigabytes.
        return records.digest((*parts, job.prebuilt) if job.prebuilt else parts)

    def _paths(
        self, job: BuildJob, folder: BuildFolder, roots: Mapping[str, Path]
    ) -> dict[str, str]:
        package = job.package
        paths = {
            "sysroot": folder.sysroot,
            "prefix": Path(job.prefix),
            "destdir": folder.stage,
            "build_dir": folder.build,
            "python": folder.python / "bin/python",
        }
        for use in package.checkouts:
            mirrored = _uses_mirror(package.recipe.build) and not use.role
            base = folder.mirror if mirrored else roots[use.role]
            path = base / use.source.subdir
            if not (path.is_dir() and path.resolve().is_relative_to(base.resolve())):
                cause = f"the source {use.name} has no folder {use.source.subdir}"
                raise WorkError("subdir", cause, place=package.path, hint="Correct `subdir`.")
            paths[f"extra.{use.role}" if use.role else "src"] = path
        for role, source in package.inputs.downloads.items():
            paths[f"downloads.{role}"] = self.trees.origins.downloads.get(source)
        return {name: str(path) for name, path in paths.items()}

    def _sysroots(
        self, package: Package, folder: BuildFolder, outputs: Mapping[str, Output], *, first: bool
    ) -> list[Sysroot]:
        """The dependencies, and ahead of them a Python environment with the build's own needs."""
        shared = Blobs(self.workspace.shared_files, writable=True)
        pins = (*wheels.build_needs(package.recipe), *package.recipe.python.run)
        site = self.interpreter.site_packages
        below = combine(outputs)
        if any(path.startswith(site) for path in below):
            below.setdefault("bin/python", self._launcher(folder))
        sysroots, confined = [], bool(self.sandbox.root)
        for path, entries in (
            (folder.sysroot, below),
            (folder.python, combine({pin: self.requirements.output(pin) for pin in pins})),
        ):
            sysroots.append(Sysroot(path, self.store.blobs, shared, read_only=confined))
            sysroots[-1].sync(entries, first=first)
        line = f"import site; site.addsitedir({str(folder.sysroot / site)!a})"
        self.interpreter.make_environment(folder.python, [line])
        return sysroots

    def _launcher(self, folder: BuildFolder) -> Entry:
        """What the Python scripts of dependencies start with."""
        script = folder.temporary / "python"
        files.write(script, f'#!/bin/sh\nexec {shlex.quote(f"{folder.python}/bin/python")} "$@"\n')
        name = name_for(files.sha256(script), executable=True)
        self.store.blobs.add(script, name, move=True)
        return Entry("file", name)
