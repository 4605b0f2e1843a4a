"""Binds sqlite3 to Table.tla: two connections to a database in a temporary folder."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

Rows = set[tuple[int, str]]


@dataclass
class State:
    """The spec's variables."""

    rows: Rows
    committed: Rows
    in_transaction: bool
    violated: bool


def _rows(connection: sqlite3.Connection) -> Rows:
    return set(connection.execute("SELECT key, value FROM entries"))


class TableDriver:
    def __init__(self) -> None:
        self.folder = TemporaryDirectory()
        file = Path(self.folder.name, "table.db")
        self.writer = sqlite3.connect(file)
        self.reader = sqlite3.connect(file)
        # The model has no crashes, so nothing needs to wait for the disk.
        self.writer.execute("PRAGMA synchronous = OFF")
        self.writer.execute("PRAGMA journal_mode = MEMORY")
        self.writer.execute("CREATE TABLE entries (key INTEGER PRIMARY KEY, value TEXT)")
        self.violated = False

    def insert(self, key: int, value: str) -> None:
        self._write("INSERT INTO entries VALUES (?, ?)", key, value)

    def update(self, key: int, value: str) -> None:
        self._write("UPDATE entries SET value = ? WHERE key = ?", value, key)

    def delete(self, key: int) -> None:
        self._write("DELETE FROM entries WHERE key = ?", key)

    def commit(self) -> None:
        self.writer.commit()
        self.violated = False

    def rollback(self) -> None:
        self.writer.rollback()
        self.violated = False

    def state(self) -> State:
        rows, committed = _rows(self.writer), _rows(self.reader)
        return State(rows, committed, self.writer.in_transaction, self.violated)

    def close(self) -> None:
        self.reader.close()
        self.writer.close()
        self.folder.cleanup()

    def _write(self, statement: str, *parameters: int | str) -> None:
        try:
            self.writer.execute(statement, parameters)
        except sqlite3.IntegrityError:
            self.violated = True
        else:
            self.violated = False
