"""One run's workspace, stack and settings, and the parts that are made from them on first use."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stackbuild.errors import InputError
from stackbuild.events import Events
from stackbuild.plan.catalog import Catalog
from stackbuild.plan.package import Plan
from stackbuild.plan.planner import Choices, Planner
from stackbuild.sdk.generations import Generation, Generations
from stackbuild.sources import lockfile
from stackbuild.sources.debian import DebianArchive
from stackbuild.sources.network import Network, is_remote
from stackbuild.sources.origins import Origins
from stackbuild.sources.trees import Trees
from stackbuild.stack.document import Data
from stackbuild.stack.stack import Stack, shipped
from stackbuild.store.store import Store
from stackbuild.system import machine, records, toolchain
from stackbuild.units import parse_size, some
from stackbuild.workspace.layout import Workspace
from stackbuild.workspace.settings import Configuration, Saved

if TYPE_CHECKING:
    from stackbuild.builds.builder import Builder
    from stackbuild.builds.wheels import Requirements
    from stackbuild.cache.shared import SharedCache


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
        return Catalog(self.stack, releases.load(name, self.settings.vars))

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
    def compilers(self) -> toolchain.Compilers:
        return toolchain.compilers(self.settings.cc, self.settings.cxx)

    @cached_property
    def interpreter(self) -> toolchain.Interpreter:
        return toolchain.interpreter(self.settings.python)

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
            workspace.downloads, workspace.scratch, self.store, self.interpreter, self.network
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
                self.workspace.state / "tools", self.compilers, ccache=self.settings.ccache
            ),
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
        )
        return Planner(self.catalog, choices).plan(names, dependents=dependents)


def require_gpus(plan: Plan) -> None:
    if not plan.chosen and (users := [n for n, one in plan.packages.items() if one.needs_gpus]):
        hint = "Choose them with `babs -c`, or with --gpus, such as --gpus gfx1030,gfx1100."
        raise InputError("no-gpus", f"no GPU is chosen, which matters for {some(users)}", hint=hint)
