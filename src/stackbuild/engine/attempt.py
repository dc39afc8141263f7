"""One try at building one package."""

import time

from msgspec import structs

from stackbuild.builds import log
from stackbuild.builds.builder import Job, Product
from stackbuild.builds.runner import Runner
from stackbuild.engine import keys, provenance, reproduction, sharing
from stackbuild.engine.assessment import Assessment, Assessor
from stackbuild.engine.costs import Costs, Measured
from stackbuild.engine.ledger import Ledger
from stackbuild.engine.project import Project
from stackbuild.errors import WorkError, as_work_error
from stackbuild.events import BuildError
from stackbuild.jobs.broker import Lease
from stackbuild.plan.package import Plan
from stackbuild.stack import signatures
from stackbuild.store.output import PREFIX
from stackbuild.store.store import Result
from stackbuild.system import records
from stackbuild.system.process import Supervisor


def job_for(project: Project, plan: Plan, assessor: Assessor, name: str) -> Job:
    package = plan.packages[name]
    outputs = {other: assessor.below[other].output for other in plan.below(name)}
    return Job(
        package=package,
        dependencies=outputs,
        toolchain={
            other: one for other, one in outputs.items() if plan.packages[other].body.toolchain
        },
        prefix=PREFIX if package.body.relocatable else str(project.generations.prefix),
        prebuilt={other: one for other, one in outputs.items() if plan.packages[other].binaries},
        base=project.base_versions(package),
    )


class Attempt:
    def __init__(
        self,
        project: Project,
        ledger: Ledger,
        name: str,
        assessment: Assessment,
        lease: Lease,
        supervisor: Supervisor,
    ) -> None:
        self.assessment = assessment
        self.runner = Runner(
            name,
            project.workspace.log(name),
            lease,
            supervisor,
            project.events,
            signatures.load(project.stack.root),
        )
        self.error: Exception | None = None
        self.seconds = 0.0
        self._project = project
        self._builder = project.builder
        self._ledger = ledger
        self._name = name
        self._job = job_for(project, ledger.plan, ledger.assessor, name)
        self._built: tuple[str, Result, Product] | None = None

    def _warn(self, text: str) -> None:
        self._project.events.warn(f"{self._name}: {text}")

    def run(self) -> None:
        """Build, on a thread of its own. Whatever goes wrong is left in `error`."""
        started = time.monotonic()
        try:
            with as_work_error():
                log.start_anew(self.runner.log_path)
                # The sources were assessed when the run began, which may be hours ago.
                document = self.assessment.document | {"sources": self._sources_now()}
                # An incremental result can differ from a clean one, so others get only the latter.
                pure = self._project.settings.push and not keys.has_edits(document)
                job = structs.replace(self._job, key=records.digest(document), pure=pure)
                self._store(self._builder.build(job, self.runner, self._warn), document)
        except BuildError as error:
            plan, assessor = self._ledger.plan, self._ledger.assessor
            error.reproduce = reproduction.command(self._project, plan, assessor, self._name)
            error.hint = error.hint or "If the fault is not in your edits, run `babs bug-report`."
            self.error = error
        except WorkError as error:
            self.error = BuildError(error.code, error.cause, place=error.place, hint=error.hint)
            self.error.phase = self.runner.phase
        except Exception as error:  # The scheduler reports it, or raises it again if it is a bug.
            self.error = error
        self.seconds = time.monotonic() - started

    def _sources_now(self) -> object:
        return keys.plain(self._ledger.assessor.sources(self._job.package, again=True) or {})

    def _store(self, product: Product, document: keys.Document) -> None:
        key = records.digest(document)
        if self._sources_now() != document["sources"]:
            # Nobody knows which state the compiler saw, so no later run may find this result.
            key = records.digest((key, time.time_ns()))
            self._warn(
                "its source changed during the build, so the next run builds it again. "
                "If the build itself writes there, set `mirror: true` under `build`"
            )
        result = Result(
            output=product.output,
            document=document,
            reason=self.assessment.reason,
            wheels=product.wheels,
            gpu_code=product.gpu_code,
            clean=product.pure,
            provenance=provenance.describe(
                self._job.package, self._project.trees, self._project.stack.root
            ),
        )
        self._project.store.add(key, result)
        sharing.push(self._project, self._name, key, result)
        self._built = key, result, product

    def record(self, costs: Costs) -> None:
        assert self._built, "only after a build that succeeded"
        key, result, product = self._built
        runner = self.runner
        measured = Measured(runner.cpu_seconds, runner.serial_seconds, runner.peak, product.disk)
        costs.record(self._name, measured, clean=product.full)
        self._ledger.built(self._name, key, result, self.seconds)
