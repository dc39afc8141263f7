"""Decides which GPUs a package is built for."""

from fnmatch import fnmatchcase

from stackbuild.plan.package import Verdict
from stackbuild.stack.manifest import Gate

POLICIES = ("skip", "fail")


def supports(gate: Gate | None, gpu: str) -> bool:
    return gate is None or any(fnmatchcase(gpu, pattern.lower()) for pattern in gate.supported)


def decide(gate: Gate | None, chosen: tuple[str, ...]) -> Verdict:
    effective = tuple(gpu for gpu in chosen if supports(gate, gpu))
    if gate is None or effective == chosen:
        return Verdict(chosen)
    lacking = f"does not support {', '.join(gpu for gpu in chosen if gpu not in effective)}"
    if effective:
        return Verdict(effective, remark=f"{lacking}; built for {', '.join(effective)}")
    otherwise = gate.otherwise.lower()
    if otherwise in POLICIES:
        return Verdict(skipped=True, refused=otherwise == "fail", remark=lacking)
    remark = f"{lacking}; built for the stand-in {otherwise}, so that its dependents can link"
    return Verdict((otherwise,), stand_in=True, remark=remark)
