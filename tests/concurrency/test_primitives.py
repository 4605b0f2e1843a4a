"""The scheduler sees Python's primitives however the code got them, and names what it cannot."""

import asyncio
import logging
import queue
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from threading import Condition, Lock, RLock
from time import monotonic, sleep
from typing import ClassVar

import pytest

import models
from concurrency_support import COUNTER, MUTEX, BufferDriver, CounterDriver, agrees, kinds
from tlaconform.scheduling import outside, threads
from tlaconform.worlds import jobs

AT_IMPORT = {
    "Lock": Lock(),
    "RLock": RLock(),
    "Condition": Condition(),
    "Semaphore": threading.Semaphore(),
}


@pytest.fixture
def check_counter(check):
    return lambda driver, **options: check(
        driver, COUNTER, **{"concurrent": 3, "schedules": 100} | options
    )


@pytest.mark.parametrize("name", AT_IMPORT)
def test_a_lock_that_was_made_at_import_is_scheduled(check_counter, name):
    class Locked(CounterDriver):
        def increment(self):
            AT_IMPORT[name].acquire()
            self.add_one()
            AT_IMPORT[name].release()

    assert agrees(check_counter(Locked))


def test_an_abandoned_call_leaves_no_shared_lock_held(check):
    shared = Condition(Lock())

    class WithoutFinally(BufferDriver):
        def __init__(self, constants):
            super().__init__(constants)
            self.changed = shared

        def get(self):
            shared.acquire()
            self.wait_until(lambda: self.items)
            item = self.items.popleft()
            shared.notify_all()
            shared.release()
            return item

    assert agrees(check(WithoutFinally, concurrent=3, schedules=200))


@pytest.mark.parametrize("is_locked", [True, False])
def test_threads_that_the_code_starts_are_scheduled(check_counter, is_locked):
    class InThread(CounterDriver):
        lock = Lock() if is_locked else nullcontext()

        def increment(self):
            thread = threading.Thread(target=self.work)
            thread.start()
            thread.join(timeout=5)
            assert not thread.is_alive()

        def work(self):
            with self.lock:
                self.add_one()

    assert kinds(check_counter(InThread)) == (set() if is_locked else {"race"})


@pytest.mark.parametrize(("workers", "expected"), [(1, set()), (2, {"race"})])
def test_a_pool_of_the_drivers_own_is_scheduled(check_counter, workers, expected):
    class Pooled(CounterDriver):
        def __init__(self):
            self.count, self.pool = 0, ThreadPoolExecutor(workers)

        def increment(self):
            self.pool.submit(self.add_one).result(timeout=1)

    assert kinds(check_counter(Pooled, schedules=5000 if expected else 30)) == expected


@pytest.mark.parametrize("is_started", [False, True])
def test_a_pool_that_outlives_the_drivers_keeps_working(check_counter, is_started, monkeypatch):
    monkeypatch.setattr(outside, "_LONG_GRACE", 30.0)
    with ThreadPoolExecutor(1) as pool:

        class Pooled(CounterDriver):
            def increment(self):
                pool.submit(self.add_one).result(timeout=30)

        if is_started:
            pool.submit(int).result()
        suite = check_counter(Pooled, schedules=30, leaves_threads=True)
        assert agrees(suite)
        assert any("started before" in each for each in suite["not_checked"]) == is_started
        assert pool.submit(int).result(timeout=60) == 0


def test_a_worker_that_catches_everything_is_still_ended(check_counter):
    class WithWorker(CounterDriver):
        def __init__(self):
            self.count, self.requests = 0, queue.Queue()
            threading.Thread(target=self.serve).start()

        def serve(self):
            while True:
                try:
                    done = self.requests.get(timeout=1)
                    self.add_one()
                    done.set()
                except BaseException:
                    continue

        def increment(self):
            self.requests.put(done := threading.Event())
            done.wait()

    assert agrees(check_counter(WithWorker, schedules=40))


def test_an_exception_in_a_thread_of_the_code_is_a_mismatch(check_counter):
    class Failing(CounterDriver):
        def increment(self):
            self.add_one()
            threading.Thread(target=lambda: 1 / self.count).start()

    (mismatch,) = check_counter(Failing)["mismatches"]
    assert mismatch["actual"].startswith("ZeroDivisionError")


def test_a_timer_and_a_barrier_run_on_the_virtual_clock(check_counter):
    class Delayed(CounterDriver):
        lock = Lock()

        def increment(self):
            barrier = threading.Barrier(2)
            threading.Timer(3600, barrier.wait).start()
            barrier.wait()
            with self.lock:
                self.add_one()

    assert agrees(check_counter(Delayed, schedules=40))


def test_clocks_that_the_code_already_holds_are_virtual_and_then_real_again(check_counter):
    @dataclass
    class Stamp:
        taken: float = field(default_factory=monotonic)

    class Timed(CounterDriver):
        lock, now = Lock(), monotonic

        def increment(self, clock=monotonic):
            start = Stamp().taken
            sleep(1000)
            assert all(1000 <= each() - start < 10_000 for each in (clock, self.now, monotonic))
            with self.lock:
                self.add_one()

    real = monotonic
    assert agrees(check_counter(Timed, schedules=20))
    assert Timed.now is Timed.increment.__defaults__[0] is monotonic is real


def test_a_time_out_for_safety_never_fires_while_the_holder_can_run(check_counter):
    class Careful(CounterDriver):
        lock = Lock()

        def increment(self):
            assert self.lock.acquire(timeout=5)
            logging.getLogger("counter").info("adding")
            sleep(0.1)
            self.add_one()
            self.lock.release()

    assert agrees(check_counter(Careful, schedules=200))


@pytest.mark.parametrize("is_locked", [True, False])
def test_a_task_may_hand_work_to_a_thread(check_counter, is_locked):
    class ToThread(CounterDriver):
        def __init__(self):
            self.count, self.lock = 0, asyncio.Lock() if is_locked else asyncio.Semaphore(3)

        async def increment(self):
            async with asyncio.timeout(5), self.lock:
                await asyncio.to_thread(self.add_one)

    suite = check_counter(ToThread, schedules=40 if is_locked else 1000)
    assert kinds(suite) == (set() if is_locked else {"race"})


def test_a_timer_can_fire_in_the_middle_of_another_tasks_call(check):
    class HandOff(BufferDriver):
        rejects = (TimeoutError,)

        def __init__(self, constants):
            super().__init__(constants)
            self.receivers = []

        async def put(self, item):
            if self.receivers:
                receiver = self.receivers.pop(0)
                await asyncio.sleep(0)
                await asyncio.sleep(0)
                if not receiver.done():
                    receiver.set_result(item)
            elif len(self.items) < self.capacity:
                self.items.append(item)
            else:
                raise TimeoutError

        async def get(self):
            if self.items:
                return self.items.popleft()
            self.receivers.append(receiver := asyncio.get_running_loop().create_future())
            try:
                async with asyncio.timeout(10):
                    return await receiver
            finally:
                self.receivers = [each for each in self.receivers if each is not receiver]

    (mismatch,) = check(HandOff, concurrent=2)["mismatches"]
    assert "lets a timer fire" in [each["event"] for each in mismatch["timeline"]]


def test_a_driver_may_note_a_result_for_its_state(check):
    class OnQueue(models.QueueDriver):
        rejects = (queue.Full, queue.Empty)

        def __init__(self, state, constants):
            self.queue, self.got = queue.Queue(constants["Size"]), state["got"]

        def put(self, item):
            self.queue.put_nowait(item)

        def get(self):
            self.got = self.queue.get_nowait()

        def state(self):
            return {"items": list(self.queue.queue), "got": self.got}

    assert agrees(check(OnQueue, models.QUEUE, concurrent=2, schedules=600))


def test_a_lock_that_only_its_owner_may_release_is_no_race(check):
    class Mutex:
        blocks: ClassVar = {"Acquire"}

        def __init__(self):
            self.lock, self.owner = Lock(), None

        def acquire(self):
            self.lock.acquire()
            self.owner = threading.get_ident()

        def release(self):
            if self.owner != threading.get_ident():
                raise RuntimeError("not the owner")
            self.lock.release()

        def state(self):
            return {"held": int(self.lock.locked())}

    suite = check(Mutex, MUTEX, concurrent=2, schedules=200)
    assert agrees(suite)
    assert any("not the owner" in each for each in suite["not_checked"])


def test_code_that_works_in_one_thread_only_is_a_race(check_counter):
    class InSqlite(CounterDriver):
        def __init__(self):
            self.count, self.database = 0, sqlite3.connect(":memory:")

        def increment(self):
            self.database.execute("select 1")
            self.add_one()

        def close(self):
            self.database.close()

    (mismatch,) = check_counter(InSqlite)["mismatches"]
    assert mismatch["actual"].startswith("ProgrammingError")


@pytest.fixture
def short_unseen_waits(monkeypatch):
    """The step's own time-out stays far longer, so the two never race."""
    monkeypatch.setattr(jobs, "_FEWEST_UNSEEN_SECONDS", 1.0)
    monkeypatch.setattr(jobs, "_UNSEEN_SHARE", 0)
    monkeypatch.setattr(threads, "_SECONDS_TO_END", 60)


def test_a_wait_on_a_socket_is_named_with_its_line(check, short_unseen_waits):
    class OnSocket(BufferDriver):
        def __init__(self, constants):
            super().__init__(constants)
            self.reader, self.writer = socket.socketpair()

        def wait_until(self, is_ready):
            if not is_ready():
                self.reader.recv(1)

        def close(self):
            self.writer.close()
            self.reader.close()

    suite = check(OnSocket)
    (error,) = suite["errors"]
    assert (suite["verdict"], error["file"]) == ("error", __file__)
    assert "waits where the scheduler cannot see" in error["message"]
    assert "self.reader.recv(1)" in error["detail"]


def test_a_task_that_waits_on_a_socket_is_named(check, short_unseen_waits):
    class OnSocket(BufferDriver):
        async def get(self):
            if not self.items:
                reader, writer = socket.socketpair()
                with reader, writer:
                    reader.setblocking(False)
                    await asyncio.get_running_loop().sock_recv(reader, 1)
            return self.items.popleft()

        blocks: ClassVar = {"Get"}

    (error,) = check(OnSocket)["errors"]
    assert "its event loop has sockets or pipes open" in error["message"]


def test_a_switch_can_fall_in_the_loop_of_a_worker_that_began_earlier(check_counter):
    class TwoWorkers(CounterDriver):
        def __init__(self):
            self.count, self.requests = 0, queue.SimpleQueue()
            for _ in range(2):
                threading.Thread(target=self.serve).start()

        def serve(self):
            for done in iter(self.requests.get, None):
                self.count = (self.count + 1) % 10
                done.release()

        def increment(self):
            (done := Lock()).acquire()
            self.requests.put(done)
            done.acquire()

    assert kinds(check_counter(TwoWorkers, concurrent=2, schedules=5000)) == {"race"}
