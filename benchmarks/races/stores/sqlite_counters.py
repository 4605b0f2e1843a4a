"""A lost update in an SQLite file, for Counter.tla."""

import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


class Counter:
    """Opens a connection for each call, and takes the write lock before it reads."""

    def __init__(self, file):
        self.file = file
        with self.connect() as connection:
            connection.execute("CREATE TABLE counter (count INTEGER)")
            connection.execute("INSERT INTO counter VALUES (0)")

    @contextmanager
    def connect(self):
        """Gives a new connection, and commits at the end of the block."""
        with closing(sqlite3.connect(self.file)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            yield connection

    def read(self):
        with self.connect() as connection:
            return connection.execute("SELECT count FROM counter").fetchone()[0]

    def increment(self):
        with self.connect() as connection:
            connection.execute("BEGIN IMMEDIATE")
            (count,) = connection.execute("SELECT count FROM counter").fetchone()
            connection.execute("UPDATE counter SET count = ?", (count + 1,))


class UnlockedCounter(Counter):
    """Leaves the transaction to `sqlite3`, which begins it only at the UPDATE."""

    def increment(self):
        with self.connect() as connection:
            (count,) = connection.execute("SELECT count FROM counter").fetchone()
            connection.execute("UPDATE counter SET count = ?", (count + 1,))


class CounterDriver:
    subject = Counter

    def __init__(self, constants):
        self.folder = TemporaryDirectory()
        self.counter = self.subject(Path(self.folder.name, "counter.db"))
        self.modulus = constants["Modulus"]

    def increment(self):
        self.counter.increment()

    def state(self):
        return {"count": self.counter.read() % self.modulus}

    def close(self):
        self.folder.cleanup()


class UnlockedDriver(CounterDriver):
    subject = UnlockedCounter
