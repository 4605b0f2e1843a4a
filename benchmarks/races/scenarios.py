"""The smallest calls that show each fault, which both tools get in the side-by-side.

`frontrun` has no spec, so each scenario also has an invariant that was written for its calls.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

Call = tuple[object, ...]
"""The name of a driver's method, followed by its arguments."""

CANCEL: Call = ("cancel",)
"""This call cancels the first task, if that is in the middle of its calls."""


@dataclass
class Run:
    """What the workers of one schedule share, and what the invariant is given."""

    driver: object
    results: list[list[object]]
    """For each worker, what its calls have returned. A refused call adds nothing."""
    errors: list[Exception] = field(default_factory=list)
    cancellable: asyncio.Task | None = None

    def shows(self, **variables: object) -> bool:
        return self.driver.state() == variables


def _always(run: Run) -> bool:
    return True


@dataclass(frozen=True)
class Scenario:
    """The calls of each worker. A deadlock or an exception fails whatever the invariant says."""

    constants: dict[str, int] | None
    """Those that the driver reads, with the values that they have in the case's config."""
    workers: list[list[Call]]
    invariant: Callable[[Run], bool] = _always
    before: list[Call] = field(default_factory=list)
    witness: list[Call] = field(default_factory=list)
    """One more worker for tlaconform alone, where the invariant reads what the spec does not have.

    Against the spec, such a fault shows only in what a further call does.
    """


def _item_is_kept(run: Run) -> bool:
    """Each `put` that has ended, and so returned None, has its item in a result or the buffer."""
    results = [result for worker in run.results for result in worker]
    return results.count(None) == results.count("a") + len(run.driver.state()["items"])


def _permit_is_kept(run: Run) -> bool:
    return run.shows(held=1) or not run.driver.pool.permits.locked()


_PUT, _GET = ("put", "a"), ("get",)
_TWO_INCREMENTS = Scenario(
    {"Modulus": 10}, [[("increment",)], [("increment",)]], lambda run: run.shows(count=2)
)
_TWO_DEPOSITS = Scenario(
    {"Limit": 3}, [[("deposit", 1)], [("deposit", 1)]], lambda run: run.shows(balance=2)
)
_TWO_WITHDRAWALS = Scenario(
    {"Limit": 3},
    [[("withdraw", 1)], [("withdraw", 1)]],
    lambda run: run.shows(balance=0),
    before=[("deposit", 1)],
)
_OPPOSITE_TRANSFERS = Scenario({"Opening": 1}, [[("transfer", "a", "b")], [("transfer", "b", "a")]])

SCENARIOS = {
    "lost-update": _TWO_INCREMENTS,
    "lost-update-in-one-line": _TWO_INCREMENTS,
    "check-then-act": _TWO_WITHDRAWALS,
    "if-for-while": Scenario({"Capacity": 2}, [[_GET], [_GET], [_PUT, _PUT]]),
    "notify-for-notify-all": Scenario({"Capacity": 1}, [[_GET], [_GET], [_PUT, _PUT]]),
    "missing-notify": Scenario({"Capacity": 1}, [[_PUT], [_GET]], before=[_PUT]),
    "lock-order": _OPPOSITE_TRANSFERS,
    "torn-read": Scenario(
        {"Opening": 1}, [[("total",)], [("transfer", "a", "b")]], lambda run: run.results[0] == [2]
    ),
    "no-second-check": Scenario(
        None, [[("connect",)], [("connect",)]], lambda run: run.shows(opened=1)
    ),
    "clear-after-check": Scenario({"Capacity": 2}, [[_GET], [_PUT]]),
    "item-lost-on-time-out": Scenario({"Capacity": 2}, [[_GET], [_PUT]], _item_is_kept),
    "check-then-await": Scenario(
        {"Limit": 3},
        [[("deposit", 1), ("withdraw", 1)], [("withdraw", 1)]],
        lambda run: run.shows(balance=0),
    ),
    "item-lost-on-cancel": Scenario({"Capacity": 2}, [[_PUT, _GET], [CANCEL]], _item_is_kept),
    # frontrun gives no verdict once a second task waits for the semaphore, so it is spared that.
    "permit-leaked-on-cancel": Scenario(
        {"Size": 1}, [[("acquire",)], [CANCEL]], _permit_is_kept, witness=[("acquire",)]
    ),
    # The first consumer puts its item back, so the second one is owed an item in every schedule.
    "cpython-112202": Scenario({"Capacity": 2}, [[_GET, _PUT], [_GET, _PUT], [_PUT, CANCEL]]),
    "cachetools-unlocked": Scenario(
        {"MaxSize": 2},
        [[("set", "a", 1)], [("delete", "a")]],
        lambda run: run.driver.state()["order"] == list(run.driver.state()["data"]),
    ),
    "sqlite-lost-update": _TWO_INCREMENTS,
    "psycopg-lost-update": _TWO_INCREMENTS,
    "psycopg2-check-then-act": _TWO_WITHDRAWALS,
    "psycopg-lock-order": _OPPOSITE_TRANSFERS,
    "sqlalchemy-lost-update": _TWO_DEPOSITS,
    "asyncpg-lost-update": _TWO_INCREMENTS,
    "fastapi-lost-update": _TWO_DEPOSITS,
    "fastapi-asgi-lost-update": _TWO_DEPOSITS,
    "redis-lost-update": _TWO_INCREMENTS,
    "redis-get-then-del": Scenario(
        None,
        [[("release", "a")], [("expire",), ("acquire", "b")]],
        lambda run: run.shows(owner="b"),
        before=[("acquire", "a")],
    ),
    "redis-asyncio-lost-update": _TWO_INCREMENTS,
}
