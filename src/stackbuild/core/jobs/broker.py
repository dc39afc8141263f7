"""Lends job tokens to running builds, each through a GNU jobserver of its own.

Tokens are anonymous, so one shared pool could not tell whose memory a job uses. A build always has
one job; each further one is a byte in its pipe. A byte that is still in the pipe is idle, and can
be taken back.
"""

import array
import fcntl
import os
import termios
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from stackbuild.core.jobs.budget import Budget, Demand, Share
from stackbuild.core.system import leftovers

TICK_SECONDS = 0.025
# Ninja looks for tokens only when it starts and when a job ends, so it is offered them first while
# it is starting or has just taken one.
_HUNGRY_SECONDS = 0.5


class Lease:
    """A running build's jobserver."""

    def __init__(self, share: Share, fifo: Path, broker: "Broker") -> None:
        self.share = share
        self.fifo = fifo
        self.most_jobs = share.jobs
        self.is_open = False
        self.hungry_until = 0.0
        self._broker = broker
        self._last_busy = 1
        os.mkfifo(fifo, 0o600)
        self._pipe = os.open(fifo, os.O_RDWR | os.O_NONBLOCK)

    @property
    def makeflags(self) -> str:
        return f" -j --jobserver-auth=fifo:{self.fifo}"

    def idle(self) -> int:
        size = array.array("i", [0])
        fcntl.ioctl(self._pipe, termios.FIONREAD, size)
        return size[0]

    def busy(self) -> int:
        return self.share.jobs - (0 if self.share.demand.reserves else self.idle())

    def put(self, tokens: int) -> None:
        os.write(self._pipe, b"+" * tokens)
        self.most_jobs = max(self.most_jobs, self.share.jobs)

    def take(self, tokens: int) -> int:
        with suppress(BlockingIOError):
            return len(os.read(self._pipe, tokens))
        return 0

    def observe(self, now: float) -> None:
        if (busy := self.busy()) > self._last_busy:
            self.hungry_until = now + _HUNGRY_SECONDS
        self._last_busy = busy

    @contextmanager
    def command(self, *, parallel: bool) -> Iterator[None]:
        """Lend tokens while one command runs.

        Afterwards the pool is counted anew: a make that was killed never returns what it held.
        """
        reserves = self.share.demand.reserves
        with self._broker.lock:
            if reserves:
                self.put(self.share.jobs - 1)
            elif parallel:
                self.is_open = True
                self.hungry_until = time.monotonic() + _HUNGRY_SECONDS
                self._broker.lend()
        try:
            yield
        finally:
            with self._broker.lock:
                self.is_open = False
                self.take(1 << 16)
                if not reserves:
                    self.share.jobs = self._last_busy = 1

    def close(self) -> None:
        os.close(self._pipe)
        self.fifo.unlink()


class Broker:
    """Moves idle job tokens between the running builds, within a budget."""

    def __init__(self, budget: Budget) -> None:
        self.lock = threading.RLock()
        self._budget = budget
        self._leases: list[Lease] = []
        self._numbers = count()
        self._turn = 0
        self._cleanup = ExitStack()
        # Not in the workspace: MAKEFLAGS cannot hold a path with spaces.
        self._folder = self._cleanup.enter_context(leftovers.private_folder("babs-jobs-"))

    def admit(self, waiting: Sequence[Demand]) -> list[Lease]:
        """Start the waiting builds that fit once idle tokens are taken back, and lend the rest."""
        with self.lock:
            self._observe()
            for lease in self._leases if waiting else ():
                if lease.is_open:
                    lease.share.jobs -= lease.take(1 << 16)
            started = [
                Lease(share, self._folder / str(next(self._numbers)), self)
                for share in self._budget.admit(waiting)
            ]
            self._leases += started
            self.lend()
            return started

    def _observe(self) -> None:
        now = time.monotonic()
        for lease in self._leases:
            lease.observe(now)

    def lend(self) -> None:
        """Deal out the idle tokens: first to builds that just took one, then in turn."""
        leases = [lease for lease in self._leases if lease.is_open]
        if not leases:
            return
        now = time.monotonic()
        self._turn += 1
        at = self._turn % len(leases)
        leases = leases[at:] + leases[:at]
        hungry = [lease for lease in leases if lease.hungry_until > now]
        hungry.sort(key=lambda lease: -lease.share.demand.priority)
        had = {lease: lease.share.jobs for lease in leases}
        wanted = self._deal(leases, hungry)
        # A pipe is touched only by the difference, so that it is never empty for a moment.
        for lease in leases:
            surplus = had[lease] - wanted[lease]
            lease.share.jobs = had[lease] - (lease.take(surplus) if surplus > 0 else 0)
        for lease in leases:
            while lease.share.jobs < wanted[lease] and self._budget.grow(lease.share):
                lease.put(1)

    def _deal(self, leases: list[Lease], hungry: list[Lease]) -> dict[Lease, int]:
        """The jobs that each would have if all idle tokens were dealt out again."""
        for lease in leases:
            lease.share.jobs = max(1, lease.busy())
        for group in (hungry, leases):
            while group := [lease for lease in group if self._budget.grow(lease.share)]:
                pass
        return {lease: lease.share.jobs for lease in leases}

    def release(self, lease: Lease) -> None:
        with self.lock:
            self._leases.remove(lease)
            self._budget.release(lease.share)
            lease.close()

    def close(self) -> None:
        self._cleanup.close()
