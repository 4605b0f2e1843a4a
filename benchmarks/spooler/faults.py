"""Ten planted faults. Each docstring has the kind of fault, and the fewest calls that show it.

The calls are those of Large.cfg. The last two faults lie in what the spec's state does not hold,
so no single step from a restored state shows them.
"""

from spooler import Job, Refused, Spooler, SpoolerDriver

FAULTS: dict[str, type[SpoolerDriver]] = {}


def planted(code: type[Spooler]) -> type[SpoolerDriver]:
    """Give the faulty class's name to the driver of that class."""
    driver = type(code.__name__, (SpoolerDriver,), {"code": code, "__module__": __name__})
    FAULTS[code.__name__] = driver
    return driver


@planted
class LostRefund(Spooler):
    """A missing update, in 2 calls."""

    def cancel(self, user: str) -> None:
        self.remove(self.place_of(user))


@planted
class UrgentOvertakesUrgent(Spooler):
    """A wrong order, in 2 calls."""

    def submit(self, user: str, urgent: bool) -> None:
        super().submit(user, urgent)
        if urgent:
            self.insert(0, self.remove(self.urgent_count - 1))


@planted
class StartsWhilePaused(Spooler):
    """A missing guard, in 3 calls."""

    def start(self) -> None:
        paused, self.paused = self.paused, False
        try:
            super().start()
        finally:
            self.paused = paused


@planted
class ChargesWhenFull(Spooler):
    """A refusal that changes the state, in 4 calls."""

    def submit(self, user: str, urgent: bool) -> None:
        if self.credit[user] and not self.has_room():
            self.credit[user] -= 1
            raise Refused
        super().submit(user, urgent)


@planted
class RefundWithoutBound(Spooler):
    """A missing bound, in 3 calls."""

    def refund(self, user: str) -> None:
        self.credit[user] += 1


@planted
class RetryOverfills(Spooler):
    """A forgotten corner, in 6 calls."""

    def may_retry(self, job: Job) -> bool:
        return job.tries + 1 < self.limits.max_tries


@planted
class OneTryTooMany(Spooler):
    """An error by one, in 5 calls."""

    def may_retry(self, job: Job) -> bool:
        return job.tries < self.limits.max_tries and self.has_room()


@planted
class CrashOnTwoRetries(Spooler):
    """An exception in a rare state, in 6 calls: two jobs wait for their second try."""

    def jam(self, printer: str) -> None:
        super().jam(printer)
        if sum(job.tries for job in self.queue) > 1:
            raise KeyError(printer)


@planted
class StaleUrgentCount(Spooler):
    """A stale cache, in 4 calls."""

    def cancel(self, user: str) -> None:
        del self.queue[self.place_of(user)]
        self.refund(user)


@planted
class LeakedBuffers(Spooler):
    """A leak that takes a long history, in 12 calls: after four jams no job starts."""

    buffers = 4

    def jam(self, printer: str) -> None:
        super().jam(printer)
        self.buffers -= 1

    def start(self) -> None:
        if self.buffers <= 0:
            raise Refused
        super().start()
