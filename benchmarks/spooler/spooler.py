"""The code that Spooler.tla describes, and its driver."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

# The constants of the two configs, for what runs the driver without the spec.
SMALL_CONSTANTS = {
    "Users": ["ann"],
    "Printers": ["laser"],
    "Capacity": 1,
    "MaxCredit": 1,
    "MaxTries": 1,
}
LARGE_CONSTANTS = {
    "Users": ["ann", "bob"],
    "Printers": ["inkjet", "laser"],
    "Capacity": 2,
    "MaxCredit": 1,
    "MaxTries": 2,
}


class Refused(Exception):
    """The spooler cannot do that now."""


@dataclass(frozen=True)
class Job:
    owner: str
    urgent: bool
    tries: int = 0


@dataclass(frozen=True)
class Limits:
    capacity: int
    max_credit: int
    max_tries: int


@dataclass
class State:
    queue: list[Job]
    printing: dict[str, Job | None]
    credit: dict[str, int]
    paused: bool


class Spooler:
    def __init__(self, limits: Limits, users: Iterable[str], printers: Iterable[str]) -> None:
        self.limits = limits
        self.queue: deque[Job] = deque()
        self.urgent_count = 0
        self.printing: dict[str, Job | None] = dict.fromkeys(sorted(printers))
        self.credit = dict.fromkeys(users, limits.max_credit)
        self.paused = False

    def submit(self, user: str, urgent: bool) -> None:
        if not self.has_room() or not self.credit[user]:
            raise Refused
        self.credit[user] -= 1
        self.insert(self.urgent_count if urgent else len(self.queue), Job(user, urgent))

    def cancel(self, user: str) -> None:
        self.remove(self.place_of(user))
        self.refund(user)

    def start(self) -> None:
        idle = [printer for printer, job in self.printing.items() if job is None]
        if self.paused or not self.queue or not idle:
            raise Refused
        self.printing[idle[0]] = self.remove(0)

    def finish(self, printer: str) -> Job:
        job = self.printing[printer]
        if job is None:
            raise Refused
        self.printing[printer] = None
        return job

    def jam(self, printer: str) -> None:
        job = self.finish(printer)
        if self.may_retry(job):
            self.insert(0 if job.urgent else self.urgent_count, replace(job, tries=job.tries + 1))
        else:
            self.refund(job.owner)

    def top_up(self, user: str) -> None:
        if self.credit[user]:
            raise Refused
        self.credit[user] = self.limits.max_credit

    def has_room(self) -> bool:
        return len(self.queue) < self.limits.capacity

    def may_retry(self, job: Job) -> bool:
        return job.tries + 1 < self.limits.max_tries and self.has_room()

    def place_of(self, user: str) -> int:
        for place, job in enumerate(self.queue):
            if job.owner == user:
                return place
        raise Refused

    def insert(self, place: int, job: Job) -> None:
        self.queue.insert(place, job)
        self.urgent_count += job.urgent

    def remove(self, place: int) -> Job:
        job = self.queue[place]
        del self.queue[place]
        self.urgent_count -= job.urgent
        return job

    def refund(self, user: str) -> None:
        self.credit[user] = min(self.credit[user] + 1, self.limits.max_credit)


class SpoolerDriver:
    """The code chooses the printer in `start`, so the steps to the others are not exercised."""

    code = Spooler
    rejects = (Refused,)

    def __init__(self, constants: Mapping[str, Any]) -> None:
        limits = Limits(constants["Capacity"], constants["MaxCredit"], constants["MaxTries"])
        self.spooler = self.code(limits, constants["Users"], constants["Printers"])

    @classmethod
    def restore(cls, state: State, constants: Mapping[str, Any]) -> Self:
        driver = cls(constants)
        for place, job in enumerate(state.queue):
            driver.spooler.insert(place, job)
        driver.spooler.printing.update(state.printing)
        driver.spooler.credit.update(state.credit)
        driver.spooler.paused = state.paused
        return driver

    def submit(self, user: str, urgent: bool) -> None:
        self.spooler.submit(user, urgent)

    def cancel(self, user: str) -> None:
        self.spooler.cancel(user)

    def start(self) -> None:
        self.spooler.start()

    def finish(self, printer: str) -> None:
        self.spooler.finish(printer)

    def jam(self, printer: str) -> None:
        self.spooler.jam(printer)

    def top_up(self, user: str) -> None:
        self.spooler.top_up(user)

    def toggle(self) -> None:
        self.spooler.paused = not self.spooler.paused

    def state(self) -> State:
        spooler = self.spooler
        return State(list(spooler.queue), spooler.printing, spooler.credit, spooler.paused)


def all_calls(constants: Mapping[str, Any]) -> list[tuple[Any, ...]]:
    """Each method of the driver with each of its arguments."""
    users, printers = constants["Users"], constants["Printers"]
    return [
        *(("submit", user, urgent) for user in users for urgent in (False, True)),
        *((name, user) for name in ("cancel", "top_up") for user in users),
        *((name, printer) for name in ("finish", "jam") for printer in printers),
        ("start",),
        ("toggle",),
    ]
