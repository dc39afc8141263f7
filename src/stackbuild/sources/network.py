"""When the network may be used, and how often a download is tried."""

import time
from collections.abc import Callable
from typing import TypeVar

from stackbuild.errors import WorkError
from stackbuild.events import Events

T = TypeVar("T")


class PassingError(WorkError):
    """A download failed in a way that another try may not."""


def is_remote(location: str) -> bool:
    return not location.startswith(("/", "file:"))


class Network:
    def __init__(self, events: Events, *, offline: bool, retries: int, stall_seconds: int) -> None:
        self.offline = offline
        self.stall_seconds = stall_seconds
        self._events = events
        self._retries = retries

    def attempt(self, what: str, action: Callable[[], T], *, remote: bool = True) -> T:
        """Run `action`, waiting twice as long after each passing failure."""
        if remote and self.offline:
            hint = "Run `babs -f` while online."
            raise WorkError("offline", f"{what} has not been downloaded", hint=hint)
        for number in range(self._retries if remote else 0):
            try:
                return action()
            except PassingError as error:
                delay = min(2**number, 60)
                self._events.warn(f"{error}; trying again in {delay} s")
                time.sleep(delay)
        return action()
