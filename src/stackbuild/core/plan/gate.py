"""Decides which GPUs a package is built for."""

from fnmatch import fnmatchcase

from stackbuild.core.plan.package import GpuDecision
from stackbuild.core.stack.manifest import Gate

POLICIES = ("skip", "fail")


def supports(gate: Gate | None, gpu: str) -> bool:
    return gate is None or any(fnmatchcase(gpu, pattern.lower()) for pattern in gate.supported)


def decide(gate: Gate | None, chosen: tuple[str, ...]) -> GpuDecision:
    effective = tuple(gpu for gpu in chosen if supports(gate, gpu))
    if gate is None or effective == chosen:
        return GpuDecision(chosen)
    lacking = f"does not support {', '.join(gpu for gpu in chosen if gpu not in effective)}"
    if effective:
        return GpuDecision(effective, remark=f"{lacking}; built for {', '.join(effective)}")
    otherwise = gate.otherwise.lower()
    if otherwise in POLICIES:
        return GpuDecision(skipped=True, refused=otherwise == "fail", remark=lacking)
    remark = f"{lacking}; built for the stand-in {otherwise}, so that its dependents can link"
    return GpuDecision((otherwise,), stand_in=True, remark=remark)
