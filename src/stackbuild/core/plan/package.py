"""What planning produces: packages with everything decided, and the trees they are built from."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from msgspec import Struct

from stackbuild.core.stack.manifest import HOST_REQUIREMENT, Binary, Inputs, Recipe, Source
from stackbuild.core.stack.release import Release

if TYPE_CHECKING:
    import networkx


class Tree(Struct, frozen=True):
    """A work tree: one pin, the names in `src_projects` that share it, and all their patches."""

    pin: Source
    names: tuple[str, ...]
    series: tuple[Path, ...]


class Checkout(Struct, frozen=True):
    """One package's use of a tree. `role` is empty for the source, else an extra source's name."""

    role: str
    name: str
    source: Source
    tree: Tree


class GpuDecision(Struct, frozen=True):
    """What the GPU gate decided for a package."""

    gpus: tuple[str, ...] = ()
    stand_in: bool = False
    skipped: bool = False
    refused: bool = False
    remark: str = ""


class FromSource(Struct, frozen=True, tag="source"):
    """The package is compiled. `remark` says why, if binaries were asked for."""

    kind: ClassVar[str] = "source"
    remark: str = ""


class Prebuilt(Struct, frozen=True, tag="prebuilt"):
    """The package is unpacked from binaries. `source_recipe` builds it if those lack a GPU."""

    kind: ClassVar[str] = "prebuilt"
    remark: ClassVar[str] = "prebuilt, not compiled here"
    source_recipe: Recipe | None = None


class FromHost(Struct, frozen=True, tag="host"):
    """The package is a link to a folder of the host or the base."""

    kind: ClassVar[str] = "host"
    remark: ClassVar[str] = ""
    folder: str


Origin = FromSource | Prebuilt | FromHost


class Package(Struct, frozen=True):
    """One package of a plan, with its manifest rendered and its GPUs and origin decided.

    `depends` includes the optional packages that are used.
    """

    name: str
    path: Path
    inputs: Inputs
    recipe: Recipe
    depends: tuple[str, ...]
    gpu_decision: GpuDecision
    needs_gpus: bool
    checkouts: tuple[Checkout, ...]
    origin: Origin

    @property
    def use(self) -> str:
        """The folder that stands for the package, if there is one."""
        return self.origin.folder if isinstance(self.origin, FromHost) else ""

    @property
    def binaries(self) -> tuple[Binary, ...]:
        """The files that it is unpacked from, if it is prebuilt."""
        return self.inputs.binaries if isinstance(self.origin, Prebuilt) else ()

    @property
    def remarks(self) -> list[str]:
        """What the user has to be told about its GPUs and its origin."""
        return list(filter(None, [self.gpu_decision.remark, self.origin.remark]))

    @property
    def kernels(self) -> tuple[str, ...]:
        """The patterns of files that must hold code for its GPUs."""
        return self.inputs.gpus.kernels if self.inputs.gpus else ()

    @property
    def host_requirements(self) -> tuple[str, ...]:
        """What it needs from the host or the base, each perhaps with a range of versions."""
        return (*self.recipe.host, *(["make"] if self.recipe.build.system == "autotools" else []))

    @property
    def host_names(self) -> list[str]:
        return [found[1] for found in map(HOST_REQUIREMENT.match, self.host_requirements) if found]

    @property
    def gpus(self) -> tuple[str, ...]:
        return self.gpu_decision.gpus if self.needs_gpus else ()

    @property
    def from_source(self) -> bool:
        return isinstance(self.origin, FromSource) and not self.gpu_decision.skipped


class Plan(Struct, frozen=True, dict=True):
    """The targets and what they need, each package after its dependencies.

    `chosen` are the user's GPUs, and `runs_as` maps some of them to the GPU that is built for.
    `wanted` belongs in the SDK after a full build; `of_release` is what the release itself needs.
    """

    release: Release
    chosen: tuple[str, ...]
    runs_as: dict[str, str]
    targets: tuple[str, ...]
    packages: dict[str, Package]
    wanted: frozenset[str]
    of_release: frozenset[str]

    @property
    def built_for(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.runs_as.get(gpu, gpu) for gpu in self.chosen))

    @cached_property
    def graph(self) -> "networkx.DiGraph[str]":
        """An edge from each package to each dependency. A run with nothing to do never asks."""
        import networkx

        return networkx.DiGraph({name: one.depends for name, one in self.packages.items()})

    def below(self, name: str) -> list[str]:
        """The dependencies of `name`, and theirs, each after its own."""
        import networkx

        return list(networkx.dfs_postorder_nodes(self.graph, name))[:-1]

    def trees(self, names: Iterable[str]) -> list[Tree]:
        packages = (self.packages[name] for name in names)
        used = (
            use.tree for package in packages if package.from_source for use in package.checkouts
        )
        return list(dict.fromkeys(used))
