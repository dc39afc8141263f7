"""How each package of a run has ended so far."""

from stackbuild.engine.assessment import Assessment, Assessor
from stackbuild.errors import BabsError
from stackbuild.events import Events, Finished, Outcome, Status
from stackbuild.plan.package import Plan
from stackbuild.store.store import Result

NOT_STARTED = Outcome("blocked", "not started after a failure; see --keep-going")
_STATUS: dict[str, Status] = {"none": "up-to-date", "restore": "restored", "skip": "skipped"}


class Ledger:
    def __init__(self, plan: Plan, assessor: Assessor, events: Events, *, keep_going: bool) -> None:
        self.plan = plan
        self.assessor = assessor
        self.outcomes: dict[str, Outcome] = {}
        self.results: dict[str, tuple[str, Result]] = {}
        self.has_failed = False
        self._events = events
        self._keep_going = keep_going

    @property
    def is_stopping(self) -> bool:
        """Whether nothing more may start."""
        return self.has_failed and not self._keep_going

    def _end(self, name: str, outcome: Outcome) -> None:
        self.outcomes[name] = outcome
        self._events.emit(Finished(name, outcome))

    def _keep(self, name: str, key: str, result: Result) -> None:
        self.results[name] = key, result
        self.assessor.settle(self.plan.packages[name], result)

    def _settle(self, name: str, assessment: Assessment) -> None:
        """End a package that needs no build."""
        if assessment.result:
            self._keep(name, assessment.key, assessment.result)
        self._end(name, Outcome(_STATUS[assessment.action], assessment.reason))

    def built(self, name: str, key: str, result: Result, seconds: float) -> None:
        self._keep(name, key, result)
        self._end(name, Outcome("built", result.reason, round(seconds, 2)))

    def fail(self, name: str, error: BabsError, seconds: float = 0.0, log: str = "") -> None:
        self.has_failed = True
        self._end(name, Outcome.failure(error, seconds, log))

    def _block_if_needed(self, name: str) -> bool:
        depends = self.plan.packages[name].depends
        missing = [
            other for other in depends if other in self.outcomes and not self.outcomes[other].ok
        ]
        if missing:
            self._end(name, Outcome("blocked", f"needs {', '.join(missing)}, which did not build"))
        return bool(missing)

    def consider(self, name: str, predicted: Assessment) -> Assessment | None:
        """For a package whose dependencies have ended: why it must be built, or else end it."""
        if name in self.outcomes or self._block_if_needed(name):
            return None
        found = self.assessor.assess(self.plan.packages[name]) if predicted.may_build else predicted
        if found.may_build:
            return found
        self._settle(name, found)
        return None

    def close(self, predicted: dict[str, Assessment]) -> None:
        """End the packages that no scheduler reached."""
        for name, assessment in predicted.items():
            if name in self.outcomes or self._block_if_needed(name):
                continue
            if assessment.may_build:
                self._end(name, NOT_STARTED)
            else:
                self._settle(name, assessment)
