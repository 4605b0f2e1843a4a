"""Drivers whose process may die. With FAULTY in the environment, each has one fault."""

import json
import mmap
import os
import sqlite3
import threading
import time
from typing import ClassVar


def is_faulty():
    return bool(os.environ.get("FAULTY"))


def load(path, default=0):
    return json.loads(path.read_text()) if path.exists() else default


def save(path, value):
    path.with_suffix(".new").write_text(json.dumps(value))
    path.with_suffix(".new").replace(path)


class Mortal:
    crashes = True

    @classmethod
    def recover(cls, folder):
        return cls(folder)


# For Bank.tla


class Bank(Mortal):
    def pay(self):
        return self.move("a", "b")

    def refund(self):
        return self.move("b", "a")


class Sqlite(Bank):
    """Its two updates are not in one transaction."""

    def __init__(self, folder):
        self.path = folder / "bank.db"
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.execute("PRAGMA journal_mode = WAL")
        self.db.execute("CREATE TABLE IF NOT EXISTS coins (name PRIMARY KEY, n)")
        self.db.execute("INSERT OR IGNORE INTO coins VALUES ('a', 1), ('b', 0)")

    def move(self, source, target):
        self.db.execute("SELECT 1" if is_faulty() else "BEGIN")
        self.db.execute("UPDATE coins SET n = n - 1 WHERE name = ?", source)
        self.db.execute("UPDATE coins SET n = n + 1 WHERE name = ?", target)
        self.db.commit()

    def state(self):
        return dict(self.db.execute("SELECT * FROM coins"))


class Script(Sqlite):
    def move(self, source, target):
        self.db.executescript(
            f"UPDATE coins SET n = n - 1 WHERE name = '{source}';"
            f"UPDATE coins SET n = n + 1 WHERE name = '{target}';"
        )


class Undoing(Sqlite):
    """It takes the coin before it looks, and puts it back if it has to refuse."""

    rejects = (ValueError,)

    def move(self, source, target):
        if not self.state()[source]:
            self.db.execute("SELECT 1" if is_faulty() else "BEGIN")
            self.db.execute("UPDATE coins SET n = -1 WHERE name = ?", source)
            self.db.execute("UPDATE coins SET n = 0 WHERE name = ?", source)
            self.db.commit()
            raise ValueError(source)
        self.db.execute("UPDATE coins SET n = 1 - n")


class Aiosqlite(Sqlite):
    async def move(self, source, target):
        import aiosqlite

        async with aiosqlite.connect(self.path, isolation_level=None) as db:
            await db.execute("UPDATE coins SET n = n - 1 WHERE name = ?", source)
            await db.execute("UPDATE coins SET n = n + 1 WHERE name = ?", target)


class Mapped(Bank):
    """Its writes go through no function."""

    def __init__(self, folder):
        if not (path := folder / "coins").exists():
            path.write_bytes(b"\1\0")
        with path.open("r+b") as file:
            self.coins = mmap.mmap(file.fileno(), 0)

    def move(self, source, target):
        self.coins["ab".index(source)] -= 1
        self.coins["ab".index(target)] += 1

    def state(self):
        return dict(zip("ab", self.coins[:], strict=True))


class Redis(Bank):
    def __init__(self, folder):
        import redis

        self.redis = redis.Redis("127.0.0.1", int(os.environ["REDIS_PORT"]), decode_responses=True)
        self.key = folder.name
        self.redis.hsetnx(self.key, "a", 1)
        self.redis.hsetnx(self.key, "b", 0)

    def move(self, source, target):
        commands = self.redis if is_faulty() else self.redis.pipeline()
        commands.hincrby(self.key, source, -1)
        commands.hincrby(self.key, target, 1)
        if not is_faulty():
            commands.execute()

    def state(self):
        return {name: int(n) for name, n in self.redis.hgetall(self.key).items()}


class Postgres(Bank):
    """The row lock of a dead process must be gone when the next one calls."""

    def __init__(self, folder):
        import psycopg

        self.db, self.id = psycopg.connect(autocommit=True), folder.name
        self.db.execute(
            "CREATE TABLE IF NOT EXISTS coins (id text, name text, n int, UNIQUE (id, name))"
        )
        self.db.execute(
            "INSERT INTO coins VALUES (%s, 'a', 1), (%s, 'b', 0) ON CONFLICT DO NOTHING",
            [self.id] * 2,
        )

    def move(self, source, target):
        self.db.execute("SELECT 1" if is_faulty() else "BEGIN")
        self.db.execute("UPDATE coins SET n = n - 1 WHERE id = %s AND name = %s", [self.id, source])
        self.db.execute("UPDATE coins SET n = n + 1 WHERE id = %s AND name = %s", [self.id, target])
        self.db.commit()

    def state(self):
        return dict(self.db.execute("SELECT name, n FROM coins WHERE id = %s", [self.id]))


# For Count.tla


class Counter(Mortal):
    def __init__(self, folder):
        self.path = folder / "count"
        self.count = load(self.path)

    def add(self):
        self.count = (self.count + 1) % 3
        self.store()

    def store(self):
        save(self.path, self.count)

    def state(self):
        return {"count": self.count}


class TornLog(Counter):
    """It passes over a torn record, but appends the next one to it."""

    def __init__(self, folder):
        self.log = (folder / "log").open("ab+", buffering=0)
        data = (folder / "log").read_bytes()
        records = [line for line in data.split(b"\n")[:-1] if len(line) == 2]
        self.count = int(records[-1][1:]) if records else 0
        if not is_faulty():
            self.log.truncate(data.rfind(b"\n") + 1)

    def store(self):
        self.log.write(b"=")
        self.log.write(b"%d\n" % self.count)


class Unflushed(Mortal):
    """Only `state()` flushes its buffer."""

    def __init__(self, folder):
        self.log = (folder / "log").open("a+")

    def add(self):
        self.log.write("+")

    def state(self):
        self.log.seek(0)
        return {"count": len(self.log.read()) % 3}


class CarelessRepair(Counter):
    """It writes in place only after a crash, so it takes two."""

    def store(self):
        if (mark := self.path.with_name("mark")).exists():
            self.path.write_text(str(self.count))
        else:
            mark.mkdir()
            save(self.path, self.count)
        mark.rmdir()


class RareCompaction(Counter):
    """Every fifth call writes in place, which no shortest path of the spec gets to."""

    calls = 0

    def store(self):
        self.calls += 1
        if self.calls % 5:
            save(self.path, self.count)
        else:
            self.path.write_text(str(self.count))


class StaleLock(Counter):
    """It waits for a lock that only a living process would give back."""

    def __init__(self, folder):
        while (folder / "lock").exists():
            time.sleep(1)
        super().__init__(folder)

    def store(self):
        self.path.with_name("lock").mkdir()
        save(self.path, self.count)
        self.path.with_name("lock").rmdir()


class Tickets(Counter):
    """It stores the ticket before the one that it gives, and shows no state."""

    returns: ClassVar = {"Add": "count'"}
    state = None

    def add(self):
        save(self.path, self.count)
        self.count = (self.count + 1) % 3
        return self.count


class Miscounting(Counter):
    """Its fault has nothing to do with crashes."""

    def add(self):
        self.count = (self.count + 1) % 2
        self.store()


# For Cache.tla and Dirty.tla


class Cache(Mortal):
    """It removes the old value before it stores the new one."""

    crash_step = "Crash"

    def __init__(self, folder):
        self.path = folder / "value"
        self.memory = load(self.path)

    def set(self):
        self.memory = 1

    def flush(self):
        if is_faulty():
            self.path.unlink(missing_ok=True)
        save(self.path, self.memory)

    def state(self):
        return {"memory": self.memory, "disk": load(self.path)}


class WriteBehind(Cache):
    """A thread flushes every five seconds."""

    internal: ClassVar = {"Flush"}

    def __init__(self, folder):
        super().__init__(folder)
        threading.Thread(target=self.keep_flushing, daemon=True).start()

    def keep_flushing(self):
        while True:
            time.sleep(5)
            Cache.flush(self)
