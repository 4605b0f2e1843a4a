"""Lists each subject of the corpus with its spec, its driver and the verdict that it should get.

This module imports none of the subjects. Its paths are absolute, so they hold in any folder.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

_HERE = Path(__file__).resolve().parent
_ROOT = _HERE.parents[1]

_ACCOUNT = _HERE / "specs/Account.tla"
_BANK = _HERE / "specs/Bank.tla"
_CACHE = _HERE / "specs/Cache.tla"
_COUNTER = _HERE / "specs/Counter.tla"
_LAZY = _HERE / "specs/Lazy.tla"
_LEASE = _HERE / "specs/Lease.tla"
_PERMITS = _HERE / "specs/Permits.tla"
_TWO_PERMITS = _HERE / "specs/TwoPermits.cfg"
_SEMAPHORE = _HERE / "specs/Semaphore.tla"
_BUFFER = _ROOT / "modules/buffer/Buffer.tla"
_ONE_SLOT = _ROOT / "modules/buffer/OneSlot.cfg"

RACE = frozenset({"race"})
STUCK = frozenset({"stuck"})
CORRECT: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Case:
    """One subject to check with concurrent calls."""

    name: str
    spec: Path
    impl: str
    """The driver, as `file.py:Class`."""
    kinds: frozenset[str] = CORRECT
    """The kinds of mismatch that show the fault. Correct code has none."""
    config: Path | None = None
    """The config, unless it is the one that has the name of the spec."""
    corrected: str | None = None
    """The name of the case that is the same code without the fault."""
    requires: str | None = None
    """A package that the driver imports, if it needs more than the standard library."""
    server: Literal["redis", "postgres"] | None = None
    """The server of `benchmarks/servers.py` that must run before the driver is imported."""


def _driver(target: str) -> str:
    return str(_HERE / target)


PLANTED_FAULTS = (
    Case("lost-update", _COUNTER, _driver("counters.py:TwoLineDriver"), RACE, corrected="counter"),
    Case(
        "lost-update-in-one-line",
        _COUNTER,
        _driver("counters.py:OneLineDriver"),
        RACE,
        corrected="counter",
    ),
    Case(
        "check-then-act",
        _ACCOUNT,
        _driver("accounts.py:EarlyCheckDriver"),
        RACE,
        corrected="account",
    ),
    Case("if-for-while", _BUFFER, _driver("buffers.py:IfDriver"), RACE, corrected="buffer"),
    Case(
        "notify-for-notify-all",
        _BUFFER,
        _driver("buffers.py:NotifyOneDriver"),
        STUCK,
        config=_ONE_SLOT,
        corrected="one-slot-buffer",
    ),
    Case(
        "missing-notify",
        _BUFFER,
        _driver("buffers.py:MissingNotifyDriver"),
        STUCK,
        config=_ONE_SLOT,
        corrected="one-slot-buffer",
    ),
    Case("lock-order", _BANK, _driver("banks.py:UnorderedDriver"), STUCK, corrected="bank"),
    Case("torn-read", _BANK, _driver("banks.py:TornReadDriver"), RACE, corrected="bank"),
    Case(
        "no-second-check",
        _LAZY,
        _driver("lazy.py:SingleCheckDriver"),
        RACE,
        corrected="lazy-client",
    ),
    Case(
        "clear-after-check",
        _BUFFER,
        _driver("mailboxes.py:LateClearDriver"),
        STUCK,
        corrected="mailbox",
    ),
    Case(
        "item-lost-on-time-out",
        _BUFFER,
        _driver("mailboxes.py:LossyTimedDriver"),
        RACE,
        corrected="timed-mailbox",
    ),
    Case(
        "check-then-await",
        _ACCOUNT,
        _driver("accounts.py:EarlyCheckAsyncDriver"),
        RACE,
        corrected="async-account",
    ),
    Case(
        "item-lost-on-cancel",
        _BUFFER,
        _driver("async_buffers.py:LossyPacedDriver"),
        RACE,
        corrected="paced-buffer",
    ),
    Case(
        "permit-leaked-on-cancel",
        _PERMITS,
        _driver("pools.py:LeakyDriver"),
        STUCK,
        corrected="pool",
    ),
)

KNOWN_BUGS = (
    Case(
        "cpython-112202",
        _BUFFER,
        _driver("async_buffers.py:NotifyOneDriver"),
        STUCK if sys.version_info < (3, 13) else CORRECT,
        corrected="async-buffer",
    ),
    Case(
        "cachetools-unlocked",
        _CACHE,
        _driver("caches.py:UnlockedDriver"),
        RACE,
        corrected="cachetools-locked",
        requires="cachetools",
    ),
)

IN_MEMORY_FAULTS = (*PLANTED_FAULTS, *KNOWN_BUGS)
"""The faults whose medians the benchmark adds up. With one more, old sums would not compare."""

STORE_FAULTS = (
    Case(
        "sqlite-lost-update",
        _COUNTER,
        _driver("stores/sqlite_counters.py:UnlockedDriver"),
        RACE,
        corrected="sqlite-counter",
    ),
    Case(
        "psycopg-lost-update",
        _COUNTER,
        _driver("stores/psycopg_counters.py:UnlockedDriver"),
        RACE,
        corrected="psycopg-counter",
        requires="psycopg",
        server="postgres",
    ),
    Case(
        "psycopg2-check-then-act",
        _ACCOUNT,
        _driver("stores/psycopg2_accounts.py:UnlockedDriver"),
        RACE,
        corrected="psycopg2-account",
        requires="psycopg2",
        server="postgres",
    ),
    Case(
        "psycopg-lock-order",
        _BANK,
        _driver("stores/psycopg_banks.py:UnorderedDriver"),
        RACE,
        corrected="psycopg-bank",
        requires="psycopg",
        server="postgres",
    ),
    Case(
        "sqlalchemy-lost-update",
        _ACCOUNT,
        _driver("stores/orm_accounts.py:UnlockedDriver"),
        RACE,
        corrected="sqlalchemy-account",
        requires="sqlalchemy",
        server="postgres",
    ),
    Case(
        "asyncpg-lost-update",
        _COUNTER,
        _driver("stores/asyncpg_counters.py:UnlockedDriver"),
        RACE,
        corrected="asyncpg-counter",
        requires="asyncpg",
        server="postgres",
    ),
    Case(
        "fastapi-lost-update",
        _ACCOUNT,
        _driver("stores/web_accounts.py:UnlockedClientDriver"),
        RACE,
        corrected="fastapi-account",
        requires="fastapi",
        server="postgres",
    ),
    Case(
        "fastapi-asgi-lost-update",
        _ACCOUNT,
        _driver("stores/web_accounts.py:UnlockedAsgiDriver"),
        RACE,
        corrected="fastapi-asgi-account",
        requires="fastapi",
        server="postgres",
    ),
    Case(
        "redis-lost-update",
        _COUNTER,
        _driver("stores/redis_counters.py:UnwatchedDriver"),
        RACE,
        corrected="redis-counter",
        requires="redis",
        server="redis",
    ),
    Case(
        "redis-get-then-del",
        _LEASE,
        _driver("stores/redis_locks.py:TwoStepDriver"),
        RACE,
        corrected="redis-lock",
        requires="redis",
        server="redis",
    ),
    Case(
        "redis-asyncio-lost-update",
        _COUNTER,
        _driver("stores/redis_counters.py:UnwatchedAsyncDriver"),
        RACE,
        corrected="redis-asyncio-counter",
        requires="redis",
        server="redis",
    ),
)

CORRECTED = (
    Case("counter", _COUNTER, _driver("counters.py:CounterDriver")),
    Case("account", _ACCOUNT, _driver("accounts.py:AccountDriver")),
    Case("buffer", _BUFFER, _driver("buffers.py:BufferDriver")),
    Case("one-slot-buffer", _BUFFER, _driver("buffers.py:BufferDriver"), config=_ONE_SLOT),
    Case("bank", _BANK, _driver("banks.py:BankDriver")),
    Case("lazy-client", _LAZY, _driver("lazy.py:ClientDriver")),
    Case("mailbox", _BUFFER, _driver("mailboxes.py:MailboxDriver")),
    Case("timed-mailbox", _BUFFER, _driver("mailboxes.py:TimedDriver")),
    Case("async-account", _ACCOUNT, _driver("accounts.py:AsyncAccountDriver")),
    Case("paced-buffer", _BUFFER, _driver("async_buffers.py:PacedDriver")),
    Case("pool", _PERMITS, _driver("pools.py:PoolDriver")),
    Case("async-buffer", _BUFFER, _driver("async_buffers.py:BufferDriver")),
    Case("cachetools-locked", _CACHE, _driver("caches.py:LockedDriver"), requires="cachetools"),
)

CORRECT_STORES = (
    Case("sqlite-counter", _COUNTER, _driver("stores/sqlite_counters.py:CounterDriver")),
    Case(
        "psycopg-counter",
        _COUNTER,
        _driver("stores/psycopg_counters.py:CounterDriver"),
        requires="psycopg",
        server="postgres",
    ),
    Case(
        "psycopg2-account",
        _ACCOUNT,
        _driver("stores/psycopg2_accounts.py:AccountDriver"),
        requires="psycopg2",
        server="postgres",
    ),
    Case(
        "psycopg-bank",
        _BANK,
        _driver("stores/psycopg_banks.py:BankDriver"),
        requires="psycopg",
        server="postgres",
    ),
    Case(
        "sqlalchemy-account",
        _ACCOUNT,
        _driver("stores/orm_accounts.py:LedgerDriver"),
        requires="sqlalchemy",
        server="postgres",
    ),
    Case(
        "asyncpg-counter",
        _COUNTER,
        _driver("stores/asyncpg_counters.py:CounterDriver"),
        requires="asyncpg",
        server="postgres",
    ),
    Case(
        "fastapi-account",
        _ACCOUNT,
        _driver("stores/web_accounts.py:ClientDriver"),
        requires="fastapi",
        server="postgres",
    ),
    Case(
        "fastapi-asgi-account",
        _ACCOUNT,
        _driver("stores/web_accounts.py:AsgiDriver"),
        requires="fastapi",
        server="postgres",
    ),
    Case(
        "redis-counter",
        _COUNTER,
        _driver("stores/redis_counters.py:CounterDriver"),
        requires="redis",
        server="redis",
    ),
    Case(
        "redis-lock",
        _LEASE,
        _driver("stores/redis_locks.py:LockDriver"),
        requires="redis",
        server="redis",
    ),
    Case(
        "redis-asyncio-counter",
        _COUNTER,
        _driver("stores/redis_counters.py:AsyncCounterDriver"),
        requires="redis",
        server="redis",
    ),
    Case(
        "redis-queue",
        _BUFFER,
        _driver("stores/redis_queues.py:QueueDriver"),
        requires="redis",
        server="redis",
    ),
)

STANDARD_LIBRARY = (
    Case("queue.Queue", _BUFFER, _driver("standard_library.py:QueueDriver")),
    Case("threading.Semaphore", _SEMAPHORE, _driver("standard_library.py:SemaphoreDriver")),
    Case(
        "threading.BoundedSemaphore",
        _PERMITS,
        _driver("standard_library.py:BoundedSemaphoreDriver"),
        config=_TWO_PERMITS,
    ),
    Case("asyncio.Queue", _BUFFER, _driver("standard_library.py:AsyncQueueDriver")),
    Case("asyncio.Lock", _PERMITS, _driver("standard_library.py:AsyncLockDriver")),
)

EXAMPLES = (
    Case("threads-example", _BUFFER, str(_ROOT / "python_impl/buffer/driver.py:ThreadsDriver")),
    Case("tasks-example", _BUFFER, str(_ROOT / "python_impl/buffer/driver.py:TasksDriver")),
)

CASES = {
    case.name: case
    for case in (
        *IN_MEMORY_FAULTS,
        *STORE_FAULTS,
        *CORRECTED,
        *CORRECT_STORES,
        *STANDARD_LIBRARY,
        *EXAMPLES,
    )
}
