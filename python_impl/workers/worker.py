"""A job queue with leases, in one SQLite file. It knows nothing of the spec."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

LEASE_SECONDS, POLL_SECONDS = 30, 1

Claim = tuple[int, int]
"""A job, and the number of the attempt at it."""


def create(file: Path, jobs: Iterable[int]) -> None:
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE jobs (id INTEGER PRIMARY KEY, status, attempts, leased_until)")
        db.execute("CREATE TABLE results (job, attempt)")
        db.executemany("INSERT INTO jobs VALUES (?, 'queued', 0, 0)", [(job,) for job in jobs])


class Worker:
    def __init__(self, file: Path, max_attempts: int) -> None:
        self.db, self.max_attempts = sqlite3.connect(file), max_attempts

    def run(self) -> None:
        """Work until each job is done or has failed."""
        while jobs := self.open_jobs():
            for job, status, leased_until in jobs:
                if status == "leased" and leased_until <= time.time():
                    self.expire(job)
                elif status == "queued" and (claim := self.claim(job)):
                    self.finish(claim)
            time.sleep(POLL_SECONDS)

    def open_jobs(self) -> list[tuple[int, str, float]]:
        query = "SELECT id, status, leased_until FROM jobs WHERE status IN ('queued', 'leased')"
        return self.db.execute(query).fetchall()

    def claim(self, job: int) -> Claim | None:
        """None if another worker was quicker."""
        with self.db:
            rows = self.db.execute(
                "UPDATE jobs SET status = 'leased', attempts = attempts + 1, leased_until = ?"
                " WHERE id = ? AND status = 'queued' RETURNING id, attempts",
                (time.time() + LEASE_SECONDS, job),
            ).fetchall()
        return rows[0] if rows else None

    def finish(self, claim: Claim) -> None:
        """The lease may have run out meanwhile, and the job may be another worker's."""
        with self.db:
            marked = self.db.execute(
                "UPDATE jobs SET status = 'done'"
                " WHERE id = ? AND attempts = ? AND status = 'leased'",
                claim,
            )
            if marked.rowcount:
                self.db.execute("INSERT INTO results VALUES (?, ?)", claim)

    def expire(self, job: int) -> None:
        with self.db:
            self.db.execute(
                "UPDATE jobs SET status = CASE WHEN attempts < ? THEN 'queued' ELSE 'failed' END"
                " WHERE id = ? AND status = 'leased' AND leased_until <= ?",
                (self.max_attempts, job, time.time()),
            )
