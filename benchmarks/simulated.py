"""The whole stack on large machines: the real budget rules, on the manifests' estimates."""

from pathlib import Path

from measuring import report

from stackbuild.cli.services import Services
from stackbuild.core.engine.costs import Costs
from stackbuild.core.jobs import forecast
from stackbuild.events import Events
from stackbuild.units import GIB, format_duration


def whole_stack(root: Path) -> None:
    services = Services(root / "simulated", {"release": "rocm-6.4.3", "gpus": "gfx1100"}, Events())
    building = (one for one in services.planning.plan([]).packages.values() if one.from_source)
    works = Costs(services.workspace.costs).works(building)
    for cores in (16, 64):
        for gigabytes in (32, 128):
            size = cores, gigabytes * GIB
            serial = sum(work.alone(*size) for work in works.values())
            bound, seconds = max(
                forecast.lower_bounds(works, *size).items(), key=lambda item: item[1]
            )
            report(
                f"simulation on estimates: rocm-6.4.3, gfx1100, {cores} cores, {gigabytes} GB",
                format_duration(forecast.simulate(works, *size)),
                f"serial order: {format_duration(serial)}",
                f"lower bound: {format_duration(seconds)} ({bound})",
                None,
            )
