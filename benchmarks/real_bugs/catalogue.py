"""Lists each folder with the versions of its library, and the verdict that each should get."""

import sys
from dataclasses import dataclass

AGREE, DISAGREE = "agree", "disagree"
# These libraries lose a wake-up wherever `asyncio.Condition` does.
AS_ASYNCIO = DISAGREE if sys.version_info < (3, 13) else AGREE


@dataclass(frozen=True)
class Case:
    """One driver, to be checked on some versions of a library."""

    name: str
    """The folder."""
    package: str
    verdicts: dict[str, str]
    """The expected verdict of each version."""
    driver: str | None = None
    """The class, if `driver.py` has several drivers."""
    concurrent: int | None = 3
    """None for a driver without concurrent calls."""
    also: tuple[str, ...] = ()
    """Other packages that the driver needs."""
    server: str | None = None
    """One of those in `benchmarks.servers`, if the driver needs it."""
    spec: str | None = None
    """A path from the folder, if the folder has no spec of its own."""
    config: str | None = None
    """The name of a config in the folder, if it is not the one beside the spec."""
    options: tuple[str, ...] = ()
    """Further options of `tlaconform check`."""
    dependencies: bool = True
    """False if those that the library declares cannot be installed. Then `also` stands in."""


_PSYCOPG = ("psycopg[binary]==3.3.11",)
_ELECTION = "../../../modules/election"


def _pysyncobj(name: str, config: str | None = None) -> Case:
    return Case(
        name,
        "pysyncobj",
        {"0.3.17": DISAGREE},
        concurrent=None,
        spec=f"{_ELECTION}/Replication.tla",
        config=config,
        options=("--invariants-only",),
    )


def _raftos(driver: str, config: str) -> Case:
    return Case(
        "raftos",
        "raftos",
        {"0.2.6": DISAGREE},
        driver,
        concurrent=None,
        also=("msgpack==1.2.4",),
        config=config,
        options=("--invariants-only", "--library", _ELECTION),
        dependencies=False,
    )


CASES = (
    Case("aiohttp-connector", "aiohttp", {"3.14.5": DISAGREE}),
    Case("aiojobs-limit", "aiojobs", {"1.4.0": DISAGREE}),
    Case("aiorwlock", "aiorwlock", {"1.1.0": DISAGREE, "1.5.0": DISAGREE, "1.5.1": AGREE}),
    Case("anyio-limiter", "anyio", {"4.14.1": DISAGREE, "4.14.2": AGREE}),
    Case("async-lru", "async-lru", {"2.5.0": AGREE}),
    Case("cachetools", "cachetools", {"8.0.5": AGREE}),
    Case("dogpile-cache", "dogpile.cache", {"1.5.0": AGREE}),
    Case("filelock", "filelock", {"4.7.0": AGREE}),
    Case("httpcore-cancel", "httpcore", {"1.0.9": DISAGREE}, also=("anyio==4.17.0",)),
    Case("httpcore-threads", "httpcore", {"1.0.9": DISAGREE}),
    Case("janus", "janus", {"2.1.1": AS_ASYNCIO}, "TasksDriver"),
    Case("janus", "janus", {"2.1.1": AGREE}, "ThreadsDriver"),
    Case("limits-memory", "limits", {"5.8.0": DISAGREE}, "FixedWindowDriver"),
    Case("limits-memory", "limits", {"5.8.0": DISAGREE}, "MovingWindowDriver"),
    Case("persist-queue", "persist-queue", {"1.1.0": DISAGREE}, concurrent=None),
    Case("psycopg-pool", "psycopg-pool", {"3.3.4": AGREE}, "TasksDriver", also=_PSYCOPG),
    Case("psycopg-pool", "psycopg-pool", {"3.3.4": AGREE}, "ThreadsDriver", also=_PSYCOPG),
    _pysyncobj("pysyncobj-batches"),
    _pysyncobj("pysyncobj-journal", "OneServer"),
    _raftos("StrictDriver", "Handlers"),
    _raftos("TolerantDriver", "Match"),
    _raftos("TolerantDriver", "Erased"),
    _raftos("TolerantDriver", "Commit"),
    Case("redis-blocking-pool", "redis", {"8.2.1": AS_ASYNCIO}),
    Case("redis-cancel", "redis", {"4.5.3": DISAGREE, "4.5.4": AGREE}),
    Case("redis-lock", "redis", {"8.2.1": DISAGREE}, "SharedDriver", 2, server="redis"),
    Case("redis-lock", "redis", {"8.2.1": AGREE}, "OwnThreadDriver", 2, server="redis"),
    Case("rq-lost-job", "rq", {"3.1.0": DISAGREE}, "TwoQueuesDriver", None, server="redis"),
    Case("rq-lost-job", "rq", {"3.1.0": AGREE}, "OneQueueDriver", None, server="redis"),
    Case("sqlalchemy-pool", "SQLAlchemy", {"2.1.10": DISAGREE}, concurrent=4),
    Case("tinydb", "tinydb", {"4.9.0": DISAGREE}, concurrent=None),
    Case("urllib3-pool", "urllib3", {"1.26.15": DISAGREE, "1.26.16": AGREE}),
)
