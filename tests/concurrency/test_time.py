"""The virtual clock reaches every clock of the code, and a time-out hides no lost wake-up."""

import asyncio
import functools
import math
import pickle
import queue
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import ClassVar

import pytest

import tlaconform
from concurrency_support import COUNTER, BufferDriver, CounterDriver, agrees, kinds
from support import module, write

A_WEEK = 7 * 86400


@dataclass
class Stamp:
    taken: datetime = field(default_factory=datetime.now)


class Slotted:
    __slots__ = ("clock",)
    static = staticmethod(time.time)

    def __init__(self):
        self.clock = time.perf_counter


CLOCKS = {
    "slot": lambda holder=Slotted(): holder.clock(),  # noqa: B008
    "staticmethod": lambda: Slotted.static(),
    "partial": functools.partial(time.monotonic),
    "tuple": lambda clocks=(time.time_ns,): clocks[0]() / 1e9,
    "clock_gettime": lambda: time.clock_gettime(time.CLOCK_MONOTONIC),
    "gmtime": lambda: time.mktime(time.gmtime()),
    "strftime": lambda: time.mktime(time.strptime(time.strftime("%F %T"), "%Y-%m-%d %H:%M:%S")),
    "now": lambda: datetime.now(UTC).timestamp(),
    "default_factory": lambda: Stamp().taken.timestamp(),
    "today": lambda: date.today().toordinal() * 86400,
}


@pytest.mark.parametrize("name", CLOCKS)
def test_each_reference_to_a_clock_is_virtual_and_then_real_again(check, name):
    clock, passed = CLOCKS[name], []

    class Sleeper(CounterDriver):
        blocks: ClassVar = {"Increment"}

        def increment(self):
            start = clock()
            time.sleep(A_WEEK)
            passed.append(clock() - start)
            assert pickle.loads(pickle.dumps(time.sleep)) is time.sleep
            self.add_one()

    before = clock()
    assert agrees(check(Sleeper, COUNTER, walks=0))
    assert passed and all(abs(seconds - A_WEEK) <= 86400 for seconds in passed)
    assert clock() - before <= 86400


def test_a_clock_that_a_test_has_replaced_stays_as_it_is(check, monkeypatch):
    monkeypatch.setattr(time, "time_ns", lambda: 7)

    class Frozen(CounterDriver):
        blocks: ClassVar = {"Increment"}

        def increment(self):
            assert time.time_ns() == 7
            self.add_one()

    assert agrees(check(Frozen, COUNTER, walks=0))


def _held_lock():
    (lock := threading.Lock()).acquire()
    return lock


WAITS = {
    "Lock": lambda seconds: _held_lock().acquire(timeout=seconds),
    "free RLock": lambda seconds: threading.RLock().acquire(timeout=seconds),
    "not blocking": lambda seconds: threading.Lock().acquire(False, seconds),
    "Event": lambda seconds: threading.Event().wait(seconds),
    "SimpleQueue": lambda seconds: queue.SimpleQueue().get(timeout=seconds),
    "sleep": time.sleep,
}


def _outcomes():
    outcomes = []
    for wait in WAITS.values():
        for seconds in (math.inf, 1e300, math.nan, -2, "1", 0.001):
            try:
                outcomes.append(wait(seconds))
            except Exception as error:
                outcomes.append(type(error))
    return outcomes


def test_the_time_outs_that_python_refuses_are_refused(check):
    scheduled = []

    class Trying(CounterDriver):
        blocks: ClassVar = {"Increment"}

        def increment(self):
            scheduled[:] = _outcomes()
            self.add_one()

    assert agrees(check(Trying, COUNTER, walks=0))
    assert scheduled == _outcomes() and OverflowError in scheduled


class Silent(BufferDriver):
    """`put` wakes nobody, and `get` looks again whenever its time is up."""

    blocks: ClassVar = {"Get"}
    seconds = 30

    def put(self, item):
        with self.changed:
            self.items.append(item)

    def wait_until(self, is_ready):
        while not is_ready():
            self.changed.wait(self.seconds)


class SilentOnAsyncio(Silent):
    async def get(self):
        while not self.items:
            try:
                await asyncio.wait_for(asyncio.Event().wait(), self.seconds)
            except TimeoutError:
                continue
        return self.items.popleft()


@pytest.mark.parametrize("driver", [Silent, SilentOnAsyncio])
def test_a_call_that_only_its_own_long_time_out_wakes_is_stuck(check, driver):
    class Polling(driver):
        seconds = 1

    (mismatch,) = check(driver, concurrent=2, schedules=100)["mismatches"]
    assert mismatch["kind"] == "stuck"
    assert "only its own time-out" in mismatch["message"]
    assert agrees(check(Polling, concurrent=2, schedules=100))


def test_a_time_out_that_a_call_needs_even_alone_is_no_lost_wake_up(check):
    class Batching(BufferDriver):
        def get(self):
            item = super().get()
            threading.Event().wait(5)
            return item

    assert agrees(check(Batching, concurrent=2, schedules=100))


def test_a_time_out_while_another_call_sleeps_is_no_lost_wake_up(check):
    class Retrying(CounterDriver):
        lock = threading.Lock()

        def increment(self):
            while not self.lock.acquire(timeout=2):
                pass
            time.sleep(4)
            self.add_one()
            self.lock.release()

    assert agrees(check(Retrying, COUNTER, concurrent=3, schedules=200))


def test_a_long_computation_fires_no_time_out(check):
    class Computing(CounterDriver):
        lock = threading.Lock()

        def increment(self):
            assert self.lock.acquire(timeout=0.02)
            rounds = 2000
            while rounds:
                rounds -= 1
            self.add_one()
            self.lock.release()

    assert agrees(check(Computing, COUNTER, concurrent=2, schedules=15, walks=0))


WRITE_BEHIND = """
    EXTENDS Naturals
    VARIABLES pending, stored
    Init == pending = 0 /\\ stored = 0
    Add == pending + stored < 3 /\\ pending' = pending + 1 /\\ UNCHANGED stored
    Flush == pending > 0 /\\ stored' = stored + pending /\\ pending' = 0
    Next == Add \\/ Flush
    """


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("is_locked", [True, False])
def test_a_timer_of_the_code_can_fire_as_a_call_begins(tmp_path, is_async, is_locked):
    write(tmp_path, {"Log.tla": module("Log", WRITE_BEHIND), "Log.cfg": "INIT Init\nNEXT Next"})

    class WriteBehind:
        internal = never = ("Flush",)

        def __init__(self):
            self.pending, self.stored, self.lock = 0, 0, threading.Lock()

        def add(self):
            with self.lock:
                self.pending += 1
            threading.Timer(0.1, self.flush_now).start()

        def flush_now(self):
            with self.lock if is_locked else threading.Lock():
                self.stored += self.pending
                self.pending = 0

        def state(self):
            return {"pending": self.pending, "stored": self.stored}

    class OnAsyncio(WriteBehind):
        async def add(self):
            async with self.__dict__.setdefault("turn", asyncio.Lock()):
                pending = self.pending
                await asyncio.sleep(0)
                self.pending = (self.pending if is_locked else pending) + 1
            asyncio.get_running_loop().call_later(0.1, self.flush_now)

    options = {"impl": OnAsyncio if is_async else WriteBehind, "concurrent": 2, "walks": 0}
    (suite,) = tlaconform.check(tmp_path / "Log.tla", schedules=250, **options)["suites"]
    assert kinds(suite) == (set() if is_locked else {"race"})
