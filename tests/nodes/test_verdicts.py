"""Correct nodes agree, and each kind of fault is found: races, crashes, stalls and exceptions."""

import asyncio
import fcntl
import os
import random
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import ClassVar

import aiosqlite
import pytest

from nodes_support import Counting, having, verdicts


class InThread(Counting):
    def node(self, id):
        with ThreadPoolExecutor() as pool:
            pool.submit(self.add).result()


class InTask(Counting):
    async def node(self, id):
        await asyncio.sleep(random.random())
        await asyncio.create_task(asyncio.to_thread(self.add))


class AfterReturn(Counting):
    """A program lives on until its threads have ended."""

    def node(self, id):
        threading.Timer(3600, self.add).start()


class WithAiosqlite(Counting):
    async def node(self, id):
        async with aiosqlite.connect(self.file, isolation_level=None) as db:
            await db.execute("UPDATE counter SET n = n + 1")
            self.phase = "done"


class InFile(Counting):
    """It writes a new file and renames it, under a lock."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder / "count"
        self.file.write_text("0")

    def add(self):
        with open(self.folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.add_racily()

    def add_racily(self):
        (new := self.folder / uuid.uuid4().hex).write_text(str(int(self.file.read_text()) + 1))
        new.replace(self.file)
        self.phase = "done"

    def state(self):
        return {"count": int(self.file.read_text())}

    def close(self):
        pass


STYLES = [Counting, InThread, InTask, AfterReturn, InFile]


@pytest.mark.parametrize("driver", [*STYLES, WithAiosqlite])
def test_correct_nodes_agree_and_take_every_transition(check, driver):
    suite = check(driver)
    assert verdicts(suite) == []
    assert suite["checked"] == suite["transitions"] == 4


@pytest.mark.parametrize("driver", STYLES)
def test_a_lost_update_is_found(check, driver):
    racy = type("Racy", (driver,), {"add": driver.add_racily})
    suite = check(racy, schedules=200)
    assert verdicts(suite) == ["state"]
    assert suite["mismatches"][0]["run"]["switches"] <= 2


def test_an_exception_in_any_thread_is_a_mismatch(check):
    class Raises(Counting):
        def node(self, id):
            threading.Thread(target=lambda: 1 / 0).start()
            self.add()

    (mismatch,) = check(Raises)["mismatches"]
    assert mismatch["kind"] == "exception" and "1 / 0" in mismatch["traceback"]


def test_a_wrong_start_is_a_mismatch(check):
    class StartsAtNine(Counting):
        def state(self):
            return {"count": 9}

    assert verdicts(check(StartsAtNine)) == ["init"]


def test_a_waiting_node_cannot_lend_its_step_to_another(check):
    class AddsTwice(Counting):
        def node(self, id):
            time.sleep(1 if id == "a" else 1000)
            if id == "a":
                self.connect().execute("UPDATE counter SET n = n + 2")
                self.phase = "done"

    assert verdicts(check(AddsTwice)) == ["state"]


class Mailer:
    """Sends a message at least once, and once more only after a crash."""

    nodes, crashes, crash_step = "Workers", True, "Crash"

    def __init__(self, folder):
        self.queue, self.inbox = folder / "queue", folder / "inbox"
        self.queue.touch()
        self.inbox.touch()

    def node(self, id):
        if self.queue.exists():
            self.send()
            self.queue.unlink()

    def send(self):
        with self.inbox.open("a") as inbox:
            inbox.write("x")

    def state(self):
        return {"queued": self.queue.exists(), "sent": self.inbox.stat().st_size}


def test_a_node_dies_as_often_as_the_spec_allows_and_starts_again(check):
    suite = check(Mailer, "Mail", schedules=80)
    assert verdicts(suite) == []
    assert suite["crashes"] > 10 and suite["checked"] >= 10


def test_a_fault_that_takes_two_crashes_is_shrunk_to_those(check):
    class GivesUpOnTheThirdTry(Mailer):
        def node(self, id):
            with self.queue.with_name("tries").open("a") as tries:
                tries.write("x")
            if os.path.getsize(tries.name) < 3:
                return super().node(id)
            self.queue.unlink(missing_ok=True)

    (mismatch,) = check(GivesUpOnTheThirdTry, "Mail", schedules=400)["mismatches"]
    assert mismatch["run"]["crashes"] == 2
    assert [each["text"] for each in mismatch["timeline"]].count('Crash("a")') == 2


def test_no_step_may_undo_what_the_crash_of_the_spec_has_changed(check):
    class PopsItsJob(Mailer):
        def node(self, id):
            self.queue.unlink(missing_ok=True)
            time.sleep(1)
            self.queue.touch()

        def state(self):
            return {"queued": self.queue.exists()}

    (mismatch,) = check(PopsItsJob, "Pop")["mismatches"]
    assert mismatch["run"]["crashes"] == 1 and mismatch["why"][-1]["text"].startswith("queued'")


def test_a_crash_runs_no_finally(check):
    class CleansUp(Mailer):
        def node(self, id):
            try:
                super().node(id)
            except BaseException:
                self.queue.unlink(missing_ok=True)
                raise

    assert verdicts(check(CleansUp, "Mail")) == []


class Leasing(Counting):
    """Works for 5 s under a lease of 60 s."""

    stalls, work, is_inside = 0, 5, False

    def __init__(self, folder):
        super().__init__(folder)
        self.db.execute("CREATE TABLE lease AS SELECT 'nobody' AS holder, 0 AS until")

    def take(self, db, id):
        change = "UPDATE lease SET holder = ?, until = ? WHERE until <= ?"
        return db.execute(change, [id, time.time() + 60, datetime.now(UTC).timestamp()]).rowcount

    def node(self, id):
        db = self.connect()
        while not self.take(db, id):
            time.sleep(0.5)
        self.is_inside = True
        time.sleep(self.work)
        self.is_inside = False

    def node_state(self, id):
        return {f"inside[{id}]": self.is_inside}

    def state(self):
        return {"holder": self.db.execute("SELECT holder FROM lease").fetchall()[0][0]}


class ByTheClockOfSqlite(Leasing):
    def take(self, db, id):
        change = "UPDATE lease SET holder = ?, until = strftime('%s') + 60"
        return db.execute(f"{change} WHERE until <= strftime('%s', 'now') + 0", [id]).rowcount


class ByTheAgeOfAFile(Leasing):
    def take(self, db, id):
        with open(self.folder / "guard", "w") as guard:
            fcntl.flock(guard, fcntl.LOCK_EX)
            with suppress(FileNotFoundError):
                if time.time() - (self.folder / "lease").stat().st_mtime < 60:
                    return False
            (self.folder / "lease").touch()
            return db.execute("UPDATE lease SET holder = ?", [id])


@pytest.mark.parametrize("driver", [Leasing, ByTheClockOfSqlite, ByTheAgeOfAFile])
def test_a_lease_runs_out_on_the_virtual_clock(check, driver):
    suite = check(driver, "Lease", schedules=8)
    assert verdicts(suite) == []
    assert {row["name"] for row in suite["coverage"] if row["checked"]} >= {"Expire"}
    assert verdicts(check(type("Slow", (driver,), {"work": 70}), "Lease")) == ["state"]


def test_a_stall_can_outlast_a_lease(check):
    (mismatch,) = check(type("Stalls", (Leasing,), {"stalls": 120}), "Lease", schedules=200)[
        "mismatches"
    ]
    assert len(mismatch["run"]["stalls"]) == 1


def test_only_the_named_nodes_are_killed(check):
    class OnlyBDies(Counting):
        crashes: ClassVar = {"b"}

        def node(self, id):
            self.add()
            time.sleep(1)

    (mismatch,) = check(OnlyBDies, schedules=200)["mismatches"]
    killed = {each["thread"] for each in mismatch["timeline"] if each["event"] == "is killed"}
    assert killed == {"node b"}


def test_nodes_that_change_nothing_do_not_agree(check):
    class Idle(Counting):
        def node(self, id):
            while True:
                time.sleep(1)

    (error,) = check(Idle, schedules=4)["errors"]
    assert "nothing was compared" in error["message"]


def test_the_same_seed_gives_the_same_runs(check, tmp_path):
    class Noting(InTask):
        crashes = False

        def add(self):
            super().add()
            with open(os.environ["NOTES"], "a") as notes:
                print(uuid.uuid4(), random.random(), os.urandom(2), file=notes)

    def notes_of(seed, name):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NOTES", str(tmp_path / name))
            assert verdicts(check(Noting, seed=seed)) == []
        return (tmp_path / name).read_text()

    assert notes_of(1, "first") == notes_of(1, "again") != notes_of(2, "other")


def test_variables_count_as_shown_by_a_run_that_fails_before_any_step(check):
    suite = check(having(Counting, add=lambda self: setattr(self, "phase", "odd")), schedules=1)
    assert verdicts(suite) == ["state"]
    assert not [line for line in suite["not_checked"] if "variables" in line]
