"""Concurrent calls with the other features of a run."""

import asyncio
import functools
import os
import signal
import threading
from types import SimpleNamespace
from typing import ClassVar

import pytest

import models
import tlaconform
from concurrency_support import BUFFER, COUNTER, BufferDriver, CounterDriver, kinds
from support import module, write
from tlaconform.driving.concurrent import search

LOCK = threading.RLock()


def locked(method):
    @functools.wraps(method)
    def locked_method(*args, **kwargs):
        with LOCK:
            return method(*args, **kwargs)

    return locked_method


class Locked(CounterDriver):
    lock = threading.Lock()

    def increment(self):
        with self.lock:
            self.add_one()


def test_only_a_lock_may_refuse_another_thread_than_that_of_an_earlier_call(check):
    class Bound(Locked):
        thread, complaint = None, "there is no session in this thread"

        def add_one(self):
            self.thread = self.thread or threading.get_ident()
            if self.thread != threading.get_ident():
                raise RuntimeError(self.complaint)
            super().add_one()

    class Owned(Bound):
        complaint = "cannot release un-acquired lock"

    assert kinds(check(Bound, COUNTER, concurrent=2, schedules=20)) == {"race"}
    assert not check(Owned, COUNTER, concurrent=2, schedules=5)["mismatches"]


def test_the_same_seed_finds_the_same_failure(check):
    first, again = (check(CounterDriver, COUNTER, concurrent=3, seed=4) for _ in range(2))
    assert first["mismatches"] == again["mismatches"]
    (mismatch,) = first["mismatches"]
    assert mismatch["concurrent"]["preemptions"] == 1
    assert [len(calls) for calls in mismatch["concurrent"]["threads"]] == [1, 1]


def test_a_fault_of_single_calls_is_reported_as_that(check):
    class Doubling(CounterDriver):
        def increment(self):
            self.count += 2

    suite = check(Doubling, COUNTER, concurrent=2)
    assert (kinds(suite), suite["schedules"]) == ({"state"}, 0)
    assert any(each.startswith("concurrent calls") for each in suite["not_checked"])


def test_a_wrong_result_is_a_race_though_the_state_is_right(check):
    class Peeking(BufferDriver):
        def get(self):
            with self.changed:
                self.wait_until(lambda: self.items)
                item = self.items[0]
            super().get()
            return item

    (mismatch,) = check(Peeking, concurrent=2)["mismatches"]
    assert (mismatch["kind"], mismatch["path"]) == ("race", "result")


def test_a_lost_wake_up_does_not_pass_for_a_refusal_after_a_time_out(check):
    class Silent(BufferDriver):
        rejects = (TimeoutError,)

        def put(self, item):
            with self.changed:
                self.wait_until(lambda: len(self.items) < self.capacity)
                self.items.append(item)

        def wait_until(self, is_ready):
            while not is_ready():
                if not self.changed.wait(5):
                    raise TimeoutError

    assert kinds(check(Silent, concurrent=2)) == {"race"}


def test_a_lock_that_stays_held_is_stuck(check):
    class Leaking(CounterDriver):
        def __init__(self):
            self.count, self.lock, self.was_contended = 0, threading.Lock(), False

        def increment(self):
            is_contended = not self.lock.acquire(blocking=False)
            if is_contended:
                self.lock.acquire()
            self.add_one()
            if not is_contended:
                self.lock.release()

        def state(self):
            with self.lock:
                return super().state()

    assert kinds(check(Leaking, COUNTER, concurrent=2)) == {"stuck"}


def test_a_budget_follows_the_code_through_an_infinite_model(tmp_path, monkeypatch):
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=lambda: 0))  # it ends at a race
    for name in "driving.context", "checking.runner":
        monkeypatch.setattr(f"tlaconform.{name}.GRACE", 600)
    text = "EXTENDS Naturals\nVARIABLE count\nInit == count = 0\n"
    text += "Increment == count' = count + 1\nNext == Increment"
    write(tmp_path, {"Up.tla": module("Up", text), "Up.cfg": "INIT Init\nNEXT Next"})

    class Unbounded(CounterDriver):
        def add_one(self):
            self.count += 1

    options = {"impl": Unbounded, "concurrent": 2, "budget": 1}
    (suite,) = tlaconform.check(tmp_path / "Up.tla", **options)["suites"]
    assert kinds(suite) == {"race"}


@pytest.mark.parametrize("is_locked", [True, False])
def test_a_service_without_state_that_chooses_its_arguments(is_locked):
    class Service(models.DeskService):
        if is_locked:
            open, take = locked(models.DeskService.open), locked(models.DeskService.take)
            solve, ask = locked(models.DeskService.solve), locked(models.DeskService.ask)

    options = {"impl": Service, "concurrent": 3, "schedules": 300 if is_locked else 5000}
    (suite,) = tlaconform.check(models.DESK, none="Nobody", **options)["suites"]
    assert kinds(suite) == (set() if is_locked else {"race"})


@pytest.mark.parametrize("is_locked", [True, False])
def test_steps_of_a_background_thread_may_be_internal(tmp_path, is_locked):
    text = """
        EXTENDS Naturals
        VARIABLES waiting, done
        Init == waiting = 0 /\\ done = 0
        Submit == waiting + done < 4 /\\ waiting' = waiting + 1 /\\ UNCHANGED done
        Work == waiting > 0 /\\ waiting' = waiting - 1 /\\ done' = done + 1
        Next == Submit \\/ Work
        """
    write(tmp_path, {"Jobs.tla": module("Jobs", text), "Jobs.cfg": "INIT Init\nNEXT Next"})

    class Jobs:
        internal: ClassVar = {"Work"}

        def __init__(self):
            self.waiting = self.done = 0
            self.lock = threading.Semaphore(1 if is_locked else 9)

        def submit(self):
            with self.lock:
                self.waiting += 1
            threading.Thread(target=self.serve).start()

        def serve(self):
            with self.lock:
                self.waiting -= 1
                self.done += 1

        def state(self):
            return {"waiting": self.waiting, "done": self.done}

    options = {"impl": Jobs, "concurrent": 2, "schedules": 200 if is_locked else 5000}
    (suite,) = tlaconform.check(tmp_path / "Jobs.tla", **options)["suites"]
    assert kinds(suite) == (set() if is_locked else {"race"})


def test_calls_that_no_order_allows_together_are_no_agreement(tmp_path):
    text = "VARIABLE count\nInit == count = 0\n"
    text += "Increment == count = 0 /\\ count' = 1\nNext == Increment"
    write(tmp_path, {"Once.tla": module("Once", text), "Once.cfg": "INIT Init\nNEXT Next"})
    (suite,) = tlaconform.check(tmp_path / "Once.tla", impl=Locked, concurrent=2)["suites"]
    assert suite["errors"][0]["message"].startswith("no concurrent calls were compared")


def test_a_strict_run_does_not_take_a_sample_of_schedules_for_all(check):
    (error,) = check(Locked, COUNTER, concurrent=2, schedules=5, strict=True)["errors"]
    assert "its schedules are a sample" in error["message"]


def test_only_an_async_method_can_be_cancelled(check):
    class Cancelling(BufferDriver):
        cancels: ClassVar = {"Get"}

    assert (
        "only an `async` method" in check(Cancelling, BUFFER, concurrent=2)["errors"][0]["message"]
    )
    assert "cancelling Get: that takes --concurrent" in check(Cancelling)["not_checked"]


@pytest.mark.parametrize("only", ["schedule@00/00/00:", "schedule@/:x"])
def test_an_unknown_schedule_is_an_error(check, only):
    (error,) = check(Locked, COUNTER, concurrent=2, only=only)["errors"]
    assert error["message"] == "--only names a schedule that this model does not have"


@pytest.mark.skipif(os.name == "nt", reason="it sends a signal")
def test_ctrl_c_leaves_no_thread_and_no_patch(trace_of):
    class Interrupted(Locked):
        calls = 0

        def increment(self):
            Interrupted.calls += 1
            if Interrupted.calls == 200:
                os.kill(os.getpid(), signal.SIGINT)
            super().increment()

    trace, before = trace_of(COUNTER), (set(threading.enumerate()), type(LOCK).acquire)
    with pytest.raises(KeyboardInterrupt):
        tlaconform.replay_traces(trace, impl=Interrupted, concurrent=3, walks=0)
    assert (set(threading.enumerate()), type(LOCK).acquire) == before
    assert not Locked.lock.locked()


class Sleeper(BufferDriver):
    """An asyncio buffer whose `put` wakes nobody."""

    blocks: ClassVar = {"Get"}

    async def put(self, item):
        self.items.append(item)

    async def get(self):
        if not self.items:
            await self.wait()
        return self.items.popleft()


def test_a_heartbeat_does_not_hide_a_call_that_is_never_woken(check):
    class WithHeartbeat(Sleeper):
        cancels: ClassVar = {"Get"}

        def __init__(self, constants):
            super().__init__(constants)
            self.heartbeat = asyncio.create_task(self.beat())

        async def beat(self):
            while True:
                await asyncio.sleep(1)

        async def wait(self):
            await asyncio.Event().wait()

    assert kinds(check(WithHeartbeat, concurrent=2, schedules=300)) == {"stuck"}


@pytest.mark.parametrize("polls", [True, False])
def test_a_task_that_gives_up_must_have_been_disabled_then_unless_it_polls(check, polls):
    class Impatient(Sleeper):
        rejects: ClassVar = {"Get": TimeoutError}

        async def wait(self):
            async with asyncio.timeout(2.5):
                while not self.items:
                    await (asyncio.sleep(1) if polls else asyncio.Event().wait())

    assert kinds(check(Impatient, concurrent=2, schedules=200)) == (set() if polls else {"race"})


def test_plain_methods_of_an_async_driver_are_no_concurrent_calls(check):
    class WithHelper(CounterDriver):
        async def unused(self):
            pass

    (error,) = check(WithHelper, COUNTER, concurrent=2)["errors"]
    assert "never await" in error["message"]
