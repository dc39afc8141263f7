"""One try at building one package on one worker."""

import time

from msgspec import structs

from stackbuild.builds import diagnosis, log
from stackbuild.cluster import freight, parcel, settings
from stackbuild.cluster.connection import Connection
from stackbuild.cluster.crew import Member
from stackbuild.cluster.messages import Answer, Built, Declined, Happened, Logged, Order, Shipment
from stackbuild.engine import provenance, reproduction
from stackbuild.engine.assessment import Assessment
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError, as_work_error
from stackbuild.events import BuildError, Notice, Outcome, Phase
from stackbuild.jobs.budget import Demand
from stackbuild.plan.package import Package
from stackbuild.stack import signatures


def _with_memory(package: Package, demand: Demand) -> Package:
    """The coordinator may have measured what the manifest does not say. No key holds it."""
    recipe = structs.replace(package.body.build, memory_per_job=str(demand.memory_per_job))
    return structs.replace(package, body=structs.replace(package.body, build=recipe))


class Errand:
    def __init__(
        self,
        project: Project,
        ledger: Ledger,
        demand: Demand,
        assessment: Assessment,
        member: Member,
    ) -> None:
        self.name = demand.name
        self.assessment = assessment
        self.member = member
        self.log = project.workspace.log(self.name)
        self.share_done = 0.0
        self.seconds = 0.0
        self._project = project
        self._ledger = ledger
        self._demand = demand
        self._has_log = False
        self._signatures = signatures.load(project.stack.root)

    def run(self, connection: Connection, shipper: freight.Shipper) -> Answer:
        """On a thread of its own. After `Built`, the result is in the store."""
        project, started = self._project, time.monotonic()
        try:
            with as_work_error():
                project.events.emit(Phase(self.name, "upload"))
                answer = connection.ask(self.member.address, self._order(shipper), self._hear)
                return self._collect(answer) if isinstance(answer, Built) else answer
        except WorkError as error:
            # Other workers are hours into their builds, so this must not end the run.
            return Declined(str(error))
        finally:
            self.seconds = time.monotonic() - started

    def failure(self, outcome: Outcome) -> BuildError:
        """The worker knows neither the stack's own signatures nor this workspace."""
        project, ledger = self._project, self._ledger
        signature, hint = outcome.signature, outcome.hint
        if not signature:
            found = diagnosis.recognise(outcome.excerpt.split("\n"), self._signatures)
            signature, hint = found.signature, found.hint or hint
        hint = f"It ran on the worker {self.member.name}.\n{hint}".rstrip()
        error = BuildError(outcome.code, outcome.reason, hint=hint)
        error.phase, error.excerpt, error.signature = outcome.phase, outcome.excerpt, signature
        if outcome.reproduce:
            error.reproduce = reproduction.command(project, ledger.plan, ledger.assessor, self.name)
        return error

    def _order(self, shipper: freight.Shipper) -> Order:
        project, plan, name = self._project, self._ledger.plan, self.name
        package, packed = parcel.pack(plan.packages[name], project.trees.origins)
        lower = {other: plan.packages[other] for other in plan.below(name)}
        below: dict[str, Shipment] = {
            other: shipper.send(*self._ledger.results[other])
            for other, one in lower.items()
            if not one.use
        }
        prefix = {} if package.body.relocatable else {"prefix": str(project.generations.prefix)}
        packages = lower | {name: _with_memory(package, self._demand)}
        return Order(
            settings=settings.shared(project) | prefix,
            name=name,
            document=self.assessment.document,
            provenance=provenance.describe(plan.packages[name], project.trees, project.stack.root),
            plan=structs.replace(plan, targets=(name,), packages=packages),
            parcel=packed,
            below=below,
            host_requirements=project.stack.host_requirements,
            base=settings.named_base(project),
        )

    def _hear(self, report: Happened | Logged) -> None:
        events = self._project.events
        if isinstance(report, Logged):
            self._write(report.text)
        elif notice := report.notice:
            events.emit(Notice(f"worker {self.member.name}: {notice.text}", notice.warning))
        elif progress := report.progress:
            self.share_done = progress.done / progress.total if progress.total else self.share_done
            events.emit(progress)
        elif report.phase:
            if report.phase.phase == "prepare":
                self._write(b"")
            events.emit(report.phase)

    def _write(self, text: bytes) -> None:
        if not self._has_log:
            self._has_log = True
            log.start_anew(self.log)
            text = f"==> on the worker {self.member.name}\n".encode() + text
        with self.log.open("ab") as stream:
            stream.write(text)

    def _collect(self, built: Built) -> Built | Declined:
        project = self._project
        project.events.emit(Phase(self.name, "download"))
        if not freight.receive(project, built.shipment):
            return Declined("the cache does not give this machine its result")
        result = structs.replace(built.result, reason=self.assessment.reason)
        project.store.add(self.assessment.key, result)
        return structs.replace(built, result=result)
