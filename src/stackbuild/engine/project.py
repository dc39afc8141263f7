"""One run's workspace, stack and settings, and the parts that are made from them on first use."""

import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stackbuild.engine.origins import Shortfalls
from stackbuild.errors import InputError
from stackbuild.events import Events
from stackbuild.plan.catalog import Catalog
from stackbuild.plan.package import Package, Plan
from stackbuild.plan.planner import Choices, Planner
from stackbuild.sdk.generations import Generation, Generations
from stackbuild.sources import lockfile
from stackbuild.sources.debian import DebianArchive
from stackbuild.sources.network import Network, is_remote
from stackbuild.sources.origins import Origins
from stackbuild.sources.trees import Trees
from stackbuild.stack.document import Data
from stackbuild.stack.stack import HostRequirement, Stack, shipped
from stackbuild.stack.template_cache import TemplateCache
from stackbuild.store import hostfolder
from stackbuild.store.store import Store
from stackbuild.system import machine, records, toolchain
from stackbuild.system.sandbox import UNCONFINED, Sandbox, require_namespaces
from stackbuild.units import parse_size, some
from stackbuild.workspace.layout import Workspace
from stackbuild.workspace.settings import Configuration, Saved

if TYPE_CHECKING:
    from stackbuild.bases.base import Base
    from stackbuild.bases.making import Maker
    from stackbuild.builds.builder import Builder
    from stackbuild.builds.wheels import Requirements
    from stackbuild.cache.shared import SharedCache
    from stackbuild.stack.bases import Definition


class Project:
    def __init__(self, root: Path, flags: Data, events: Events) -> None:
        self.events = events
        self.workspace = Workspace(root.resolve())
        self.configuration = Configuration(self.workspace, flags)
        self.settings = self.configuration.settings
        self.store = Store(self.workspace.store)
        self._names_prefix = bool(flags.get("prefix"))
        if self.workspace.saved.exists() and not records.load(self.workspace.saved, Saved):
            events.warn(f"{self.workspace.saved} is damaged; `babs -c` saves your choices again")

    @cached_property
    def network(self) -> Network:
        settings = self.settings
        return Network(
            self.events,
            offline=settings.offline,
            retries=settings.retries,
            stall_seconds=settings.stall_seconds,
        )

    @cached_property
    def debian(self) -> DebianArchive:
        snapshot = self.settings.debian_snapshot
        return DebianArchive(self.settings.debian_mirror, "" if snapshot == "none" else snapshot)

    @cached_property
    def stack(self) -> Stack:
        root = self.workspace.root
        if self.settings.stack:
            return Stack(Path(self.settings.stack).resolve())
        return Stack(root if (root / "binfo").is_dir() else shipped())

    @cached_property
    def catalog(self) -> Catalog:
        releases = self.stack.releases
        name = self.settings.release or releases.default()
        templates = TemplateCache(self.workspace.state / "templates.json")
        return Catalog(self.stack, releases.load(name, self.settings.vars), templates)

    @cached_property
    def gpus(self) -> tuple[str, ...]:
        return self.configuration.gpus(self.stack.gpus)

    @cached_property
    def jobs(self) -> int:
        return self.settings.jobs or machine.processors()

    @cached_property
    def memory(self) -> int:
        """`--memory` as given; by default, a tenth is left for everything else."""
        given = self.settings.memory
        return parse_size(given) if given else machine.memory() * 9 // 10

    @cached_property
    def base(self) -> "Base | None":
        """None when builds run on the host."""
        release = self.catalog.release
        if (name := self.settings.base or release.base) in ("", "host"):
            return None
        from stackbuild.bases.base import choose

        own = self.settings.base
        place = self.configuration.place(["base"]) if own else f"the release {release.name}"
        return choose(name, self.stack.root, self.workspace.bases, place)

    def _sandbox(self, root: str, programs: Sequence[str]) -> Sandbox:
        used = self.catalog.release.use | self.settings.use
        paths = [path for one in programs if "/" in one for path in toolchain.installations(one)]
        own = (str(self.workspace.root), str(self.generations.folder.parent))
        return Sandbox(root, tuple(dict.fromkeys([*paths, *used.values()])), own)

    @cached_property
    def sandbox(self) -> Sandbox:
        """Where builds run."""
        settings = self.settings
        if self.base:
            return self._sandbox(str(self.base.root), (settings.cc, settings.cxx, settings.python))
        if not settings.sandbox:
            return UNCONFINED
        compilers = (shutil.which(name) or "" for name in (settings.cc, settings.cxx))
        return self._sandbox("/", (*compilers, self.interpreter.path))

    def sandbox_of(self, generation: Generation) -> Sandbox:
        """Where an SDK runs: in the base that it was built in, whatever the settings say now."""
        settings, contents = self.settings, generation.contents
        programs = (settings.cc, settings.cxx, contents.python.path)
        if not contents.base:
            return self._sandbox("/", programs) if settings.sandbox else UNCONFINED
        from stackbuild.bases.base import open_root

        return self._sandbox(open_root(contents.base), programs)

    def provide_base(self, packages: Sequence[Package], *, anew: bool = False) -> None:
        """Make the base, if `babs` makes it, and install in it what `packages` need."""
        if self.sandbox.root:
            require_namespaces()
        if not (base := self.base):
            return
        if base.provide(packages, self.host_requirements, self._maker, self.events, anew=anew):
            for name in ("sandbox", "compilers", "interpreter", "requirements", "builder"):
                vars(self).pop(name, None)

    def _maker(self, definition: "Definition") -> "Maker":
        from stackbuild.bases.making import Maker

        downloads, log = self.trees.origins.downloads, self.workspace.builds / "base.log"
        return Maker(definition, self.debian, downloads, self.network, self.events, log)

    @cached_property
    def host_requirements(self) -> dict[str, HostRequirement]:
        return self.stack.host_requirements

    def base_versions(self, package: Package) -> dict[str, str] | None:
        """The versions of a package's own requirements in the base; None without a base."""
        return self.base.versions(package, self.host_requirements) if self.base else None

    def folder_hash(self, package: Package) -> str:
        """A hash of what the folder of a used package holds."""
        if (versions := self.base_versions(package)) and all(versions.values()):
            return records.digest(versions)
        return hostfolder.contents(self.sandbox.outside(package.use), self.workspace.state / "host")

    @cached_property
    def compilers(self) -> toolchain.Compilers:
        if self.base and not self.base.is_made:
            return toolchain.Compilers("", "", {})
        return toolchain.compilers(self.settings.cc, self.settings.cxx, self.sandbox)

    @cached_property
    def interpreter(self) -> toolchain.Interpreter:
        if self.base and not self.base.is_made:
            return toolchain.Interpreter("", self.base.python, "")
        return toolchain.interpreter(
            self.settings.python, self.sandbox if self.base else UNCONFINED
        )

    @cached_property
    def shortfalls(self) -> Shortfalls:
        return Shortfalls(self.workspace.shortfalls)

    @cached_property
    def generations(self) -> Generations:
        prefix = Path(self.settings.prefix or self.workspace.root / "sdk")
        if self._names_prefix:
            return Generations(prefix, self.store)
        return Generations(prefix, self.store, self.workspace.original)

    @cached_property
    def trees(self) -> Trees:
        workspace, stack = self.workspace, self.stack.root
        # The stack in an installed wheel is not the user's to write to.
        folder = workspace.root if stack == shipped() and stack.name == "shipped" else stack
        lock = lockfile.LockFile(folder / lockfile.NAME, stack)
        origins = Origins(workspace.downloads, lock, self.network, self.events, self.debian)
        return Trees(workspace.sources, origins, self.events)

    @cached_property
    def cache(self) -> "SharedCache | None":
        settings = self.settings
        if not settings.cache or (settings.offline and is_remote(settings.cache)):
            return None
        from stackbuild.cache.shared import SharedCache

        return SharedCache(
            settings.cache,
            self.store,
            self.events,
            trusted_keys=settings.trusted_keys,
            signing_key=settings.signing_key,
            allow_unsigned=settings.allow_unsigned,
            will_push=settings.push or bool(settings.cluster),
        )

    @cached_property
    def requirements(self) -> "Requirements":
        from stackbuild.builds.wheels import Requirements

        workspace = self.workspace
        return Requirements(
            workspace.downloads,
            workspace.scratch,
            self.store,
            self.interpreter,
            self.network,
            self.sandbox,
        )

    @cached_property
    def builder(self) -> "Builder":
        from stackbuild.builds.builder import Builder
        from stackbuild.builds.tools import Tools

        return Builder(
            workspace=self.workspace,
            store=self.store,
            trees=self.trees,
            requirements=self.requirements,
            compilers=self.compilers,
            interpreter=self.interpreter,
            tools=Tools(
                self.workspace.state / "tools",
                self.compilers,
                self.sandbox,
                ccache=self.settings.ccache,
            ),
            sandbox=self.sandbox,
        )

    def installed(self) -> Generation:
        if generation := self.generations.current():
            return generation
        place = self.generations.prefix
        raise InputError("no-sdk", "no SDK is installed", place=place, hint="Run `babs -b` first.")

    def plan(
        self,
        targets: Sequence[str],
        *,
        dependents: bool = False,
        gpus: tuple[str, ...] | None = None,
    ) -> Plan:
        names = self.stack.named(targets)
        latest = self.generations.latest()
        same_release = latest and latest.contents.release == self.catalog.release.name
        choices = Choices(
            gpus=self.gpus if gpus is None else gpus,
            use=self.settings.use,
            python_version=self.interpreter.version,
            extras=latest.contents.extras if latest and same_release else (),
            prebuilt=self.configuration.prebuilt,
            has_folder=lambda folder: self.sandbox.owns(folder) or os.path.isdir(folder),
        )
        plan = Planner(self.catalog, choices).plan(names, dependents=dependents)
        self.catalog.templates.save()
        return self.shortfalls.applied_to(plan)


def require_gpus(plan: Plan) -> None:
    if not plan.chosen and (users := [n for n, one in plan.packages.items() if one.needs_gpus]):
        hint = "Choose them with `babs -c`, or with --gpus, such as --gpus gfx1030,gfx1100."
        raise InputError("no-gpus", f"no GPU is chosen, which matters for {some(users)}", hint=hint)
