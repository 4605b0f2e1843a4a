"""`blocks`: a call that the spec disables must wait, and keep its state."""

import asyncio
import queue
import threading
import time
from typing import ClassVar

import pytest

from benchmarks.races.standard_library import AsyncQueueDriver
from concurrency_support import MUTEX, BufferDriver, agrees, kinds


class Polling(BufferDriver):
    def wait_until(self, is_ready):
        while not is_ready():
            self.changed.release()
            time.sleep(60)
            self.changed.acquire()


class Spinning(BufferDriver):
    def wait_until(self, is_ready):
        while not is_ready():
            self.changed.release()
            self.changed.acquire()

    def state(self):
        return {"items": list(self.items)}


class Impatient(BufferDriver):
    rejects = (TimeoutError,)

    def wait_until(self, is_ready):
        if not self.changed.wait_for(is_ready, timeout=3600):
            raise TimeoutError


class Restoring(BufferDriver):
    @classmethod
    def restore(cls, state, constants):
        driver = cls(constants)
        driver.items.extend(state["items"])
        return driver


class OnSimpleQueues(BufferDriver):
    def __init__(self, constants):
        super().__init__(constants)
        self.free, self.filled = queue.SimpleQueue(), queue.SimpleQueue()
        for _ in range(self.capacity):
            self.free.put(None)

    def put(self, item):
        self.free.get()
        with self.changed:
            self.items.append(item)
            self.filled.put(None)

    def get(self):
        self.filled.get()
        with self.changed:
            self.free.put(None)
            return self.items.popleft()


class OnAsyncio(AsyncQueueDriver):
    cancels = ()


class PollingAsyncio(OnAsyncio):
    async def get(self):
        while self.queue.empty():
            await asyncio.sleep(0)
        return self.queue.get_nowait()

    async def put(self, item):
        while self.queue.full():
            await asyncio.sleep(5)
        self.queue.put_nowait(item)


WAYS_TO_WAIT = [
    *(BufferDriver, Polling, Spinning, Impatient, Restoring, OnSimpleQueues),
    *(OnAsyncio, PollingAsyncio),
]


@pytest.mark.parametrize("driver", WAYS_TO_WAIT)
def test_each_way_to_wait_agrees_alone_and_concurrently(check, driver):
    suite = check(driver, concurrent=3, schedules=120)
    assert agrees(suite)
    assert (suite["checked"], suite["refusals"], suite["schedules"]) == (12, 9, 120)


def test_waiting_alone_is_exhaustive(check):
    assert check(BufferDriver)["exhaustive"]


def test_a_call_that_returns_after_a_long_sleep_is_accepted(check):
    class GivesUp(BufferDriver):
        def put(self, item):
            if len(self.items) < self.capacity:
                return super().put(item)
            time.sleep(3600)

    assert kinds(check(GivesUp)) == {"accepted"}


def test_an_async_call_that_returns_is_accepted(check):
    class Unbounded(OnAsyncio):
        def __init__(self, constants):
            self.queue = asyncio.Queue()

    assert kinds(check(Unbounded)) == {"accepted"}


def test_a_call_that_waits_must_keep_its_state(check):
    class AppendsFirst(BufferDriver):
        def put(self, item):
            with self.changed:
                self.items.append(item)
                try:
                    self.wait_until(lambda: len(self.items) <= self.capacity)
                except BaseException:
                    self.items.pop()
                    raise

    (mismatch,) = check(AppendsFirst)["mismatches"]
    assert mismatch["kind"] == "changed"
    assert "waits, but changes its state" in mismatch["message"]


@pytest.mark.parametrize("base", [BufferDriver, Polling, Restoring])
def test_a_call_that_waits_where_it_is_enabled_is_stuck(check, base):
    class TooSmall(base):
        def __init__(self, constants):
            super().__init__(constants)
            self.capacity -= 1

    (mismatch,) = check(TooSmall, only="Put")["mismatches"]
    assert (mismatch["kind"], len(mismatch["trace"])) == ("stuck", 2)
    assert mismatch["timeline"][-1]["source"] in (
        "self.changed.wait_for(is_ready)",
        "time.sleep(60)",
    )


def test_an_async_call_that_waits_where_it_is_enabled_is_stuck(check):
    class TooSmall(OnAsyncio):
        def __init__(self, constants):
            self.queue = asyncio.Queue(1)

    (mismatch,) = check(TooSmall)["mismatches"]
    assert mismatch["kind"] == "stuck"
    assert mismatch["timeline"][-1]["source"] == "await self.queue.put(item)"


def test_a_call_that_must_be_refused_may_not_wait(check):
    class Undeclared(BufferDriver):
        blocks: ClassVar = {"Put"}
        rejects: ClassVar = {"Get": IndexError}

    assert kinds(check(Undeclared)) == {"stuck"}


def test_a_reentrant_lock_keeps_out_the_call_that_must_wait(check):
    class Mutex:
        blocks: ClassVar = {"Acquire"}

        def __init__(self):
            self.lock, self.held = threading.RLock(), 0

        def acquire(self):
            self.lock.acquire()
            self.held += 1

        def release(self):
            self.held -= 1
            self.lock.release()

        def state(self):
            return {"held": self.held}

    assert agrees(check(Mutex, MUTEX))


def test_a_misspelt_action_is_an_error_with_its_line(check):
    class Misspelt(BufferDriver):
        blocks: ClassVar = {"Put", "Gett"}

    (error,) = check(Misspelt)["errors"]
    assert error["fix"] == "did you mean Get?"
    assert '"Gett"' in open(__file__).read().splitlines()[error["line"] - 1]  # noqa: SIM115


def test_an_attribute_of_the_instance_that_names_no_action_stays_the_drivers_own(check):
    class OwnData(BufferDriver):
        blocks = ()

        def __init__(self, constants):
            super().__init__(constants)
            self.blocks = ("genesis", "0x1f")

    suite = check(OwnData)
    assert agrees(suite)
    assert suite["refusals"] == 0


def test_blocks_on_the_instance_is_an_error(check):
    class OnInstance(BufferDriver):
        blocks = None

        def __init__(self, constants):
            super().__init__(constants)
            self.blocks = {"Get"}

    assert check(OnInstance)["errors"][0]["message"] == "blocks is set on the instance"
