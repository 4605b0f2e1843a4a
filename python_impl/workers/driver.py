"""Each worker is a node: it runs by itself, and may be killed. Only the tables are compared."""

from __future__ import annotations

import sqlite3
from pathlib import Path
from typing import Any

from python_impl.workers.worker import Worker, create


class WorkersDriver:
    nodes = "Workers"
    crashes = True
    crash_step = "Crash"

    def __init__(self, constants: dict[str, Any], folder: Path) -> None:
        self.file, self.max_attempts = folder / "jobs.db", constants["MaxAttempts"]
        create(self.file, constants["Jobs"])
        self.db = sqlite3.connect(self.file)

    def node(self, id: str) -> None:
        Worker(self.file, self.max_attempts).run()

    def state(self) -> dict[str, object]:
        jobs = self.db.execute("SELECT id, status, attempts FROM jobs").fetchall()
        return {
            "status": {job: status for job, status, _ in jobs},
            "attempts": {job: attempts for job, _, attempts in jobs},
            "results": set(self.db.execute("SELECT job, attempt FROM results")),
        }

    def close(self) -> None:
        self.db.close()
