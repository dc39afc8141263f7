"""Collects what a nightly run finds, and can sum it up at any moment."""

import shutil
import time
from collections.abc import Iterable
from pathlib import Path

from msgspec import structs

from stackbuild.core.system import files, records
from stackbuild.errors import BabsError
from stackbuild.events import Event, Notice
from stackbuild.features.ci import comparison
from stackbuild.features.ci.result import Baseline, Check, Movement, NightlyResult
from stackbuild.features.report.timeline import Timeline

_LOGS = "babs-logs"


class Findings:
    """Collects what a nightly run finds out.

    `previous` is the `result.json` to compare with. The logs of failures go to `folder`.
    """

    def __init__(self, folder: Path, previous: Path) -> None:
        self.release = ""
        self.timelines: dict[str, Timeline] = {}
        self.commits: dict[str, str] = {}
        self.movements: list[Movement] = []
        self.warnings: list[str] = []
        self._folder = folder
        self._checks: list[Check] = []
        self._date = time.time()
        self._started = time.monotonic()
        self._previous = self._load(previous)
        self.baseline = self._previous.baseline if self._previous else Baseline()

    def _load(self, path: Path) -> NightlyResult | None:
        try:
            night = records.load(path, NightlyResult)
            problem = "is not the result of a nightly run" if path.exists() and not night else ""
        except BabsError as error:
            night, problem = None, error.cause
        except OSError as error:
            night, problem = None, f"cannot be read: {error.strerror}"
        if problem:
            self.warnings.append(f"{path} {problem}, so nothing is compared")
        return night

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice) and event.warning and event.text not in self.warnings:
            self.warnings.append(event.text)

    def forget_logs(self) -> None:
        files.remove(self._folder / _LOGS)

    def add(self, checks: Iterable[Check]) -> None:
        for check in checks:
            log = self._keep_log(check) if check.status == "failed" and check.log else ""
            self._checks.append(structs.replace(check, log=log))

    def _keep_log(self, check: Check) -> str:
        """The next GPU set would overwrite it, and a CI job keeps only the output folder."""
        source = Path(check.log)
        name = Path(_LOGS, check.gpu_set, check.stage, f"{source.parent.name}.{source.name}")
        try:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, self._folder / name)
        except OSError as error:
            self.warnings.append(f"{source} cannot be kept: {error.strerror}")
            return ""
        return str(name)

    def night(self, error: BabsError | None) -> NightlyResult:
        """The run's result. `error` is what stopped it before its end."""
        name = "reaches its end"
        ending = Check.failure("run", name, error) if error else Check("run", name, "passed")
        checks = [*self._checks, ending]
        night = NightlyResult(
            status="failed" if any(one.status == "failed" for one in checks) else "passed",
            started=round(self._date, 3),
            seconds=round(time.monotonic() - self._started, 2),
            release=self.release,
            checks=checks,
            changes=None,
            warnings=self.warnings,
            gpu_sets=self.timelines,
            baseline=comparison.advance(self.baseline, checks, self.timelines, self.commits),
        )
        if not self._previous:
            return night
        changes = comparison.compare(self._previous, night, self.movements)
        return structs.replace(night, changes=changes)
