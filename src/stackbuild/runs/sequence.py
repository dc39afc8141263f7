"""Runs the operations of a command line in turn, and keeps how each package fared in the last."""

from collections.abc import Iterable, Mapping

from stackbuild.engine.ledger import NOT_STARTED
from stackbuild.engine.project import Project
from stackbuild.events import Outcome


class OperationSequence:
    """A subclass has a method `_NAME` for each operation, which says whether it succeeded."""

    def __init__(self, project: Project) -> None:
        self.report: dict[str, object] = {}
        self._project = project
        self._later: list[str] = []

    @property
    def _builds_later(self) -> bool:
        return bool({"build", "rebuild"} & set(self._later))

    def _run_all(self) -> bool:
        """False if something failed. With --keep-going, later operations run all the same."""
        succeeded = True
        while self._later and (succeeded or self._project.settings.keep_going):
            succeeded &= getattr(self, f"_{self._later.pop(0)}")()
        return succeeded

    def _ended(
        self,
        done: str,
        names: Iterable[str],
        failures: Mapping[str, Outcome] = {},
        to_build: Iterable[str] = (),
    ) -> bool:
        """After a failure, the report is that of the build that now does not start."""
        if failures and self._builds_later:
            self.report = {name: failures.get(name, NOT_STARTED) for name in to_build}
        else:
            otherwise = {"status": "done", "reason": done}
            self.report = {name: failures.get(name, otherwise) for name in names}
        if not failures:
            count = len(self.report)
            self._project.events.say(f"{done.capitalize()}: {count} of {count} packages.")
        return not failures

    def _built(self, names: Iterable[str], outcomes: Mapping[str, Outcome]) -> None:
        blocked = Outcome("blocked", "the run stopped before it")
        self.report = {name: outcomes.get(name, blocked) for name in names}
