"""Remembers which prebuilt packages lack a chosen GPU, and plans those from source instead."""

from pathlib import Path

from msgspec import structs

from stackbuild.plan.package import FromSource, Package, Plan, Prebuilt
from stackbuild.system import records


class _Shortfall(records.Record, frozen=True):
    cause: str


class Shortfalls:
    """What the audit found missing in binaries, so that they are unpacked only once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def _path(self, package: Package) -> Path:
        pins = [binary.checksums for binary in package.binaries]
        name = records.digest((pins, package.body.exclude, package.gpus, package.kernels))
        return self._folder / f"{name}.json"

    def of(self, package: Package) -> str:
        """Empty when the binaries serve the package's GPUs, or have not been seen."""
        found = records.load(self._path(package), _Shortfall)
        return found.cause if found else ""

    def note(self, package: Package, cause: str) -> None:
        records.save(self._path(package), _Shortfall(cause))

    def applied_to(self, plan: Plan) -> Plan:
        packages = {name: self._decided(package) for name, package in plan.packages.items()}
        return structs.replace(plan, packages=packages)

    def _decided(self, package: Package) -> Package:
        origin = package.origin
        if isinstance(origin, Prebuilt) and origin.source_body and (cause := self.of(package)):
            remark = f"built from source, since its binaries lack a chosen GPU: {cause}"
            return structs.replace(package, origin=FromSource(remark), body=origin.source_body)
        return package
