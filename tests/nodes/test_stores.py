"""Nodes on a real PostgreSQL and a real Redis."""

import os
import select
import time
import uuid

import asyncpg
import psycopg
import psycopg2
import pytest
import redis

from nodes_support import Counting, verdicts
from support import ROOT
from tlaconform.scheduling.servers.postgres_time import on_the_virtual_clock

WORKERS = ROOT / "modules/workers/Workers.tla"
pytestmark = pytest.mark.usefixtures("servers")


def on_postgres(driver):
    return type("OnPostgres", (driver,), {"servers": [("localhost", os.environ["PGPORT"])]})


@pytest.mark.parametrize(
    "driver",
    ["postgres:Driver", "postgres:AsyncDriver", "postgres:ServerClockDriver", "redis:Driver"],
)
def test_a_correct_queue_agrees_and_its_leases_run_out(check, driver):
    suite = check(f"benchmarks.workers.on_{driver}", WORKERS)
    assert verdicts(suite) == []
    assert {row["name"] for row in suite["coverage"] if row["checked"]} >= {"Expire", "Crash"}
    with psycopg.connect() as db:
        others = "SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'"
        assert db.execute(others).fetchone() == (0,)


@pytest.mark.parametrize(
    "driver",
    [
        *("postgres:NoRowLock", "postgres:AsyncNoRowLock", "postgres:AsyncServerClockNoFencing"),
        *("redis:WrongKeyWatched", "redis:NoFencing"),
    ],
)
def test_a_fault_in_a_queue_is_found(check, driver):
    assert verdicts(check(f"benchmarks.workers.on_{driver}", WORKERS, schedules=800)) == ["state"]


class ComparesClocks(Counting):
    QUERY = "SELECT extract(epoch FROM now())::float, CURRENT_TIMESTAMP"

    def node(self, id):
        db = self.open()
        for _ in range(8):  # psycopg prepares a statement after five uses
            time.sleep(100)
            before, (seconds, stamp) = time.time(), self.ask(db)
            assert before - 0.01 < seconds < time.time() + 0.01
            assert stamp.timestamp() == pytest.approx(seconds, abs=1e-5)
        self.add()

    def open(self):
        return psycopg.connect(autocommit=True)

    def ask(self, db):
        (cursor := db.cursor()).execute(self.QUERY)
        return cursor.fetchone()


class WithPsycopg2(ComparesClocks):
    def open(self):
        return psycopg2.connect()

    def ask(self, db):
        with db:
            return super().ask(db)


class WithAsyncpg(ComparesClocks):
    async def node(self, id):
        db = await asyncpg.connect(statement_cache_size=10 * (id == "a"))
        prepared = await db.prepare(self.QUERY, name="clock")
        for ask in prepared.fetchrow, lambda: db.fetchrow(self.QUERY):
            time.sleep(1000)
            before, (seconds, _) = time.time(), await ask()
            assert before - 0.01 < seconds < time.time() + 0.01
        self.add()


@pytest.mark.parametrize("driver", [ComparesClocks, WithPsycopg2, WithAsyncpg])
def test_now_is_the_time_of_the_nodes(check, driver):
    assert verdicts(check(on_postgres(driver), schedules=3)) == []


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT 'now()', \"now()\", $a$ now() $a$, my.now(), known() -- now()",
        "CREATE TABLE t (at timestamptz DEFAULT now())",
    ],
)
def test_text_and_definitions_keep_their_now(statement):
    assert on_the_virtual_clock(statement) == statement


def test_a_row_that_the_server_dates_is_not_taken_for_old(check):
    table = f"beats_{uuid.uuid4().hex}"

    class Beats(Counting):
        stalls = 0

        def node(self, id):
            time.sleep(0.8)
            with psycopg.connect() as db:
                db.execute(f"INSERT INTO {table} DEFAULT VALUES")
                is_new = f"SELECT count(*) FROM {table} WHERE at > now() - interval '0.5 s'"
                assert db.execute(is_new).fetchone()[0]
                db.rollback()
            self.add()

    with psycopg.connect(autocommit=True) as db:
        db.execute(f"CREATE TABLE {table} (at timestamptz DEFAULT now())")
        assert verdicts(check(on_postgres(Beats), schedules=1)) == []
        db.execute(f"DROP TABLE {table}")


def test_a_blocking_pop_waits_for_another_node_and_times_out_in_virtual_time(check):
    address, key = ("127.0.0.1", int(os.environ["REDIS_PORT"])), uuid.uuid4().hex

    class HandsOver(Counting):
        servers = (address,)

        def node(self, id):
            client = redis.Redis(*address, socket_timeout=None)
            if id == "a":
                assert client.blpop(f"{key} of nothing", 600) is None
                self.add()
                client.rpush(key, 1)
            else:
                client.blpop(key)
                self.add()

    suite = check(HandsOver, schedules=8)
    assert (verdicts(suite), suite["checked"]) == ([], 2)


@pytest.mark.parametrize("is_dated", [False, True])
def test_a_key_in_any_database_expires_on_the_virtual_clock(check, is_dated):
    address = "127.0.0.1", int(os.environ["REDIS_PORT"])

    class Expires(Counting):
        servers, stalls = (address,), 0

        def __init__(self, folder):
            super().__init__(folder)
            self.run = uuid.uuid4().hex

        def node(self, id):
            client, key = redis.Redis(*address, db=3), f"{self.run} {id}"
            time.sleep(200)
            client.set(key, 1, **{"exat": int(time.time()) + 30} if is_dated else {"ex": 30})
            time.sleep(15)
            assert client.exists(key)
            time.sleep(20)
            assert not client.exists(key)
            self.add()

    assert verdicts(check(Expires, schedules=3)) == []


@pytest.mark.parametrize("library", [psycopg, psycopg2])
def test_a_node_waits_for_the_notification_of_another(check, library):
    class Listens(Counting):
        stalls = 0

        def __init__(self, folder):
            super().__init__(folder)
            self.channel = f"c{uuid.uuid4().hex}"

        def node(self, id):
            db = library.connect("")
            db.autocommit = True
            if id == "a":
                time.sleep(100)
                self.add()
                db.cursor().execute(f"NOTIFY {self.channel}")
                return
            db.cursor().execute(f"LISTEN {self.channel}")
            assert not self.is_notified(db, 50) and self.is_notified(db, 1000)
            self.add()

        def is_notified(self, db, seconds):
            if library is psycopg2:
                return any(select.select([db], [], [], seconds))
            return [*db.notifies(timeout=seconds, stop_after=1)]

    suite = check(on_postgres(Listens), schedules=4)
    assert (verdicts(suite), suite["checked"]) == ([], 2)


def test_a_server_must_be_named_and_each_node_must_connect_itself(check):
    class Unnamed(Counting):
        def node(self, id):
            psycopg.connect().execute("SELECT 1")

    class Inherits(Counting):
        def __init__(self, folder):
            super().__init__(folder)
            self.shared = psycopg.connect()

        def node(self, id):
            self.shared.execute("SELECT 1")

        def close(self):
            super().close()
            self.shared.close()

    assert "add servers = [('127.0.0.1'" in check(Unnamed)["errors"][0]["fix"]
    assert "opened before its process" in check(on_postgres(Inherits))["errors"][0]["message"]
