"""The queue on the PostgreSQL that PGHOST, PGPORT and PGUSER name. Each run has its own rows."""

import asyncio
import os
import time
import uuid
from contextlib import suppress

import asyncpg
import psycopg

TABLE = """CREATE TABLE IF NOT EXISTS leased_jobs (
    run text, id int, status text DEFAULT 'queued', attempts int DEFAULT 0,
    leased_until float DEFAULT 0, results int[] DEFAULT '{}', PRIMARY KEY (run, id))"""


class Driver:
    nodes = "Workers"
    crashes = True
    crash_step = "Crash"
    servers = ((os.environ["PGHOST"], os.environ["PGPORT"]),)
    lock, lease = "FOR UPDATE SKIP LOCKED", 30

    def __init__(self, constants):
        self.run, self.max_attempts = uuid.uuid4().hex, constants["MaxAttempts"]
        self.db = psycopg.connect(autocommit=True)
        with suppress(psycopg.IntegrityError, psycopg.ProgrammingError):  # another job was quicker
            self.db.execute(TABLE)
        for job in constants["Jobs"]:
            self.db.execute("INSERT INTO leased_jobs (run, id) VALUES (%s, %s)", [self.run, job])

    def node(self, id):
        with psycopg.connect(autocommit=True) as db:
            while db.execute(self.any_open()).fetchone():
                db.execute(self.expire())
                with db.transaction():
                    row = db.execute(self.pick()).fetchone()
                    claim = row and db.execute(self.claim(*row)).fetchone()
                if claim:
                    db.execute(self.finish(*claim))
                else:
                    time.sleep(self.lease / 30)

    def now(self):
        return time.time()

    def any_open(self):
        return self._select("status IN ('queued', 'leased')")

    def pick(self):
        return f"{self._select('status = $$queued$$')} ORDER BY id LIMIT 1 {self.lock}"

    def claim(self, job):
        lease = f"leased_until = {self.now()} + {self.lease}"
        change = f"status = 'leased', attempts = attempts + 1, {lease}"
        return self._update(change, f"id = {job} RETURNING id, attempts")

    def finish(self, job, attempt):
        change = f"status = 'done', results = results || {attempt}"
        return self._update(change, f"id = {job} AND attempts = {attempt} AND status = 'leased'")

    def expire(self):
        status = f"CASE WHEN attempts < {self.max_attempts} THEN 'queued' ELSE 'failed' END"
        is_over = f"status = 'leased' AND leased_until <= {self.now()}"
        return self._update(f"status = {status}", is_over)

    def state(self):
        query = "SELECT id, status, attempts, results FROM leased_jobs WHERE run = %s"
        rows = self.db.execute(query, [self.run]).fetchall()
        return {
            "status": {job: status for job, status, _, _ in rows},
            "attempts": {job: attempts for job, _, attempts, _ in rows},
            "results": {(job, attempt) for job, _, _, results in rows for attempt in results},
        }

    def close(self):
        self.db.execute("DELETE FROM leased_jobs WHERE run = %s", [self.run])
        self.db.close()

    def _select(self, condition):
        return f"SELECT id FROM leased_jobs WHERE run = '{self.run}' AND {condition}"

    def _update(self, change, condition):
        return f"UPDATE leased_jobs SET {change} WHERE run = '{self.run}' AND {condition}"


class AsyncDriver(Driver):
    """It waits for a row that is locked."""

    lock = "FOR UPDATE"

    async def node(self, id):
        db = await asyncpg.connect()
        while await db.fetchrow(self.any_open()):
            await db.execute(self.expire())
            async with db.transaction():
                row = await db.fetchrow(self.pick())
                claim = row and await db.fetchrow(self.claim(*row))
            await (db.execute(self.finish(*claim)) if claim else asyncio.sleep(1))
        await db.close()


class ServerClockDriver(Driver):
    def now(self):
        return "extract(epoch FROM now())"


class NoRowLock(Driver):
    lock = ""


class AsyncNoRowLock(AsyncDriver):
    lock = ""


class NoFencing(Driver):
    def finish(self, job, attempt):
        return super().finish(job, attempt).replace(f" AND attempts = {attempt}", "")


class ServerClockNoFencing(NoFencing, ServerClockDriver):
    pass


class AsyncServerClockNoFencing(NoFencing, ServerClockDriver, AsyncDriver):
    pass
