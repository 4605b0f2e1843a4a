"""Calls into real databases: their statements are switch points, and their waits are waits."""

import asyncio
import os
import shlex
import sqlite3
import tempfile
import time
import uuid
from datetime import UTC, datetime
from typing import ClassVar

import asyncpg
import psycopg
import psycopg2
import pytest
import redis
import redis.asyncio
from sqlalchemy import text
from sqlalchemy.ext.asyncio import create_async_engine

import tlaconform
from benchmarks.races.catalogue import CASES
from concurrency_support import BUFFER, COUNTER, MUTEX, agrees, kinds
from support import module, run_json, write

ON_SERVERS = {name: case for name, case in CASES.items() if case.server}
pytestmark = pytest.mark.usefixtures("servers")


def check_case(name, **options):
    case = CASES[name]
    options = {"impl": case.impl, "config": case.config, "concurrent": 2, "walks": 0} | options
    return tlaconform.check(case.spec, **options)["suites"][0]


def new_redis(kind=redis.Redis):
    port = int(os.environ["REDIS_PORT"])
    return kind(host="127.0.0.1", port=port, decode_responses=True, socket_timeout=None)


@pytest.mark.parametrize("name", [name for name, case in ON_SERVERS.items() if case.kinds])
def test_a_fault_is_found_shown_in_the_users_lines_and_repeats(tmp_path, name):
    case = CASES[name]
    options = ["--impl", case.impl, "--concurrent", 2, "--walks", 0, "--schedules", 50]
    (suite,) = run_json(tmp_path, "check", case.spec, *options).json["suites"]
    assert kinds(suite) == case.kinds
    mismatch = suite["mismatches"][0]
    assert any(entry["event"] == "sends" for entry in mismatch["timeline"])
    assert all("races/stores" in e["file"] for e in mismatch["timeline"] if e["file"])
    (again,) = run_json(tmp_path, *shlex.split(mismatch["repeat"])[1:]).json["suites"]
    assert (kinds(again), again["schedules"]) == (case.kinds, 1)


@pytest.mark.parametrize("name", [name for name, case in ON_SERVERS.items() if not case.kinds])
def test_correct_code_agrees(name):
    assert agrees(check_case(name, schedules=25))


def test_a_deadlock_that_the_server_reports_is_the_codes_exception():
    (mismatch,) = check_case("psycopg-lock-order", schedules=40)["mismatches"]
    assert mismatch["actual"].startswith("DeadlockDetected")
    assert [e["event"] for e in mismatch["timeline"]].count("waits for the database") >= 1


class AdvisoryLock:
    """Each `acquire` has a session of its own, which `release` takes over."""

    blocks: ClassVar = {"Acquire"}
    library, function = psycopg, "pg_advisory_lock"

    def __init__(self):
        self.key, self.sessions, self.holders = uuid.uuid4().int % 2**60, [], []

    def acquire(self):
        self.sessions.append(session := self.library.connect(""))
        session.cursor().execute(f"SELECT {self.function}(%s)", [self.key])
        self.holders.append(session)

    def release(self):
        self.holders.pop(0).close()

    def state(self):
        return {"held": len(self.holders)}

    def close(self):
        for session in self.sessions:
            session.close()


class AdvisoryLockOnPsycopg2(AdvisoryLock):
    library = psycopg2


class AsyncAdvisoryLock(AdvisoryLock):
    async def acquire(self):
        self.sessions.append(session := await psycopg.AsyncConnection.connect())
        await session.execute(f"SELECT {self.function}(%s)", [self.key])
        self.holders.append(session)

    async def release(self):
        await self.holders.pop(0).close()

    async def close(self):
        for session in self.sessions:
            await session.close()


class AdvisoryLockOnAsyncpg(AsyncAdvisoryLock):
    async def acquire(self):
        self.sessions.append(session := await asyncpg.connect())
        await session.execute(f"SELECT {self.function}($1)", self.key)
        self.holders.append(session)

    async def close(self):
        for session in self.sessions:
            session.terminate()


@pytest.mark.parametrize(
    "driver", [AdvisoryLock, AdvisoryLockOnPsycopg2, AsyncAdvisoryLock, AdvisoryLockOnAsyncpg]
)
def test_a_wait_for_an_advisory_lock_is_a_wait(check, driver):
    class Shared(driver):
        function = "pg_advisory_lock_shared"

    suite = check(driver, MUTEX, concurrent=3, schedules=25)
    assert agrees(suite) and suite["refusals"] == 1
    assert kinds(check(Shared, MUTEX)) == {"accepted"}


def test_a_driver_may_drop_the_database_in_which_a_call_has_waited(check, monkeypatch):
    class OwnDatabase(AdvisoryLock):
        def __init__(self):
            super().__init__()
            self.admin = psycopg.connect(dbname="postgres", autocommit=True)
            self.admin.execute(f"CREATE DATABASE d{self.key}")
            monkeypatch.setenv("PGDATABASE", f"d{self.key}")

        def close(self):
            super().close()
            with self.admin:
                self.admin.execute(f"DROP DATABASE d{self.key}")

    assert agrees(check(OwnDatabase, MUTEX, walks=0))


class RedisQueue:
    blocks: ClassVar = {"Get"}
    returns: ClassVar = {"Get": "Head(items)"}
    seconds = 0

    def __init__(self):
        self.client, self.key = new_redis(), uuid.uuid4().hex

    def put(self, item):
        self.client.rpush(self.key, item)

    def get(self):
        return (self.client.blpop([self.key], self.seconds) or "ab")[1]

    def state(self):
        return {"items": self.client.lrange(self.key, 0, -1)}

    def close(self):
        self.client.close()


class AsyncRedisQueue(RedisQueue):
    def __init__(self):
        super().__init__()
        self.consumer = new_redis(redis.asyncio.Redis)

    async def get(self):
        return (await self.consumer.blpop([self.key], self.seconds) or "ab")[1]

    async def close(self):
        super().close()
        await self.consumer.aclose()


@pytest.mark.parametrize("driver", [RedisQueue, AsyncRedisQueue])
def test_blpop_waits_until_its_time_out_in_the_server(check, driver):
    class GivesUp(driver):
        seconds = 0.1

    assert agrees(check(driver, BUFFER, concurrent=3, schedules=30))
    assert kinds(check(GivesUp, BUFFER, walks=0)) == {"accepted"}


@pytest.mark.parametrize(("lock", "expected"), [("FOR UPDATE", set()), ("", {"race"})])
def test_sqlalchemy_on_asyncio(check, lock, expected):
    from benchmarks.races.stores.postgres import Rows

    class Counter:
        def __init__(self):
            self.rows, self.engine = Rows(), create_async_engine("postgresql+asyncpg://")
            self.row = self.rows.add_counter()

        async def increment(self):
            async with self.engine.begin() as connection:
                query = text(f"SELECT count FROM counters WHERE id = {self.row} {lock}")
                count = await connection.scalar(query)
                update = f"UPDATE counters SET count = {count + 1} WHERE id = {self.row}"
                await connection.execute(text(update))

        def state(self):
            return {"count": self.rows.count(self.row) % 10}

        async def close(self):
            self.rows.close()
            await self.engine.dispose()

    assert kinds(check(Counter, COUNTER, concurrent=2, schedules=12, walks=0)) == expected


class SqliteCounter:
    begin = "BEGIN IMMEDIATE"

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.run("CREATE TABLE counter AS SELECT 0 AS count")

    def connect(self):
        connection = sqlite3.connect(f"{self.folder.name}/db", isolation_level=None)
        return connection.execute("PRAGMA synchronous = off").connection

    def run(self, statement):
        connection = self.connect()
        rows = connection.execute(statement).fetchall()
        connection.close()
        return rows

    def increment(self):
        with self.connect() as connection:
            connection.execute(self.begin)
            [(count,)] = connection.execute("SELECT count FROM counter")
            connection.execute("UPDATE counter SET count = ?", [(count + 1) % 10])
        connection.close()

    def state(self):
        return {"count": self.run("SELECT count FROM counter")[0][0]}

    def close(self):
        self.folder.cleanup()


def test_sqlite_waits_for_a_busy_file_only_where_it_really_would(check):
    class Deferred(SqliteCounter):
        begin = "BEGIN"

    assert agrees(check(SqliteCounter, COUNTER, concurrent=3, schedules=60, walks=0))
    (mismatch,) = check(Deferred, COUNTER, concurrent=2, schedules=20, walks=0)["mismatches"]
    assert mismatch["actual"] == "OperationalError: database is locked"


LEASE = """
    VARIABLE held
    Init == held = FALSE
    Acquire == ~held /\\ held' = TRUE
    Lapse == held /\\ held' = FALSE
    Next == Acquire \\/ Lapse
    """


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize(("milliseconds", "expected"), [(400, set()), (60_000, {"state"})])
def test_a_key_expires_during_a_sleep(tmp_path, is_async, milliseconds, expected):
    write(tmp_path, {"Lease.tla": module("Lease", LEASE), "Lease.cfg": "INIT Init\nNEXT Next"})

    class Lease:
        rejects: ClassVar = {"Acquire": KeyError}

        def __init__(self):
            self.client, self.key = new_redis(), uuid.uuid4().hex

        def acquire(self):
            if not self.client.set(self.key, 1, nx=True, px=milliseconds):
                raise KeyError

        def lapse(self):
            time.sleep(0.45)

        def state(self):
            return {"held": bool(self.client.exists(self.key))}

    class AsyncLease(Lease):
        async def lapse(self):
            await asyncio.sleep(0.45)

    options = {
        "impl": AsyncLease if is_async else Lease,
        "walks": 0,
        "concurrent": 2,
        "schedules": 2,
    }
    assert kinds(tlaconform.check(tmp_path / "Lease.tla", **options)["suites"][0]) == expected


def test_the_codes_clock_is_never_behind_the_servers(check):
    class Stamped:
        def __init__(self):
            self.count, self.connection = 0, psycopg.connect(autocommit=True)

        def now(self):
            return self.connection.execute("SELECT clock_timestamp()").fetchone()[0]

        def increment(self):
            before, stamp, after = datetime.now(UTC), self.now(), datetime.now(UTC)
            assert before <= stamp <= after
            self.count = (self.count + 1) % 10

        def state(self):
            return {"count": self.count}

        def close(self):
            self.connection.close()

    assert agrees(check(Stamped, COUNTER, concurrent=1, schedules=10))


def test_no_password_and_no_parameter_reaches_the_timeline(check):
    class Careless:
        def __init__(self):
            self.count, self.client = 0, new_redis()
            self.connection = psycopg.connect(autocommit=True)

        def increment(self):
            count = self.count
            self.client.execute_command("HELLO", 3, "AUTH", "default", "hunter2")
            self.connection.execute("SELECT %s, 1 AS password, 2", ["hunter2"])
            self.connection.execute("SELECT 1 -- PASSWORD 'hunter2'")
            self.count = (count + 1) % 10

        def state(self):
            return {"count": self.count}

        def close(self):
            self.connection.close()

    (mismatch,) = check(Careless, COUNTER, concurrent=2, schedules=30, walks=0)["mismatches"]
    sent = [entry["text"] for entry in mismatch["timeline"] if entry["event"] == "sends"]
    assert "SELECT $1, 1 AS password, 2" in sent and "hunter2" not in str(sent)
