"""Which thread or task makes a call, and what a cancelled call may have done."""

import asyncio
import contextvars
import shlex
import threading
from typing import ClassVar

import pytest
import trio

import tlaconform
from concurrency_support import COUNTER, MUTEX, CounterDriver, agrees, kinds
from support import module, run_json, write

OWNED = """
    CONSTANT Users
    VARIABLE owner
    Init == owner = "nobody"
    Acquire(u) == owner = "nobody" /\\ owner' = u
    Release(u) == owner = u /\\ owner' = "nobody"
    Next == \\E u \\in Users : (owner # u /\\ Acquire(u)) \\/ Release(u)
    """
ON_RLOCK = """
    import threading

    class Driver:
        blocks, clients = {"Acquire"}, "u"

        def __init__(self):
            self.lock, self.owner = threading.RLock(), "nobody"

        def acquire(self, user):
            self.lock.acquire()
            self.owner = user

        def release(self, user):
            self.owner = "nobody"
            self.lock.release()

        def state(self):
            return {"owner": self.owner}
    """


@pytest.fixture
def owned(tmp_path):
    config = 'CONSTANT Users = {"a", "b", "c"}\nINIT Init\nNEXT Next'
    return write(tmp_path, {"Owned.tla": module("Owned", OWNED), "Owned.cfg": config}) / "Owned.tla"


def check_owned(spec, driver, **options):
    return tlaconform.check(spec, impl=driver, walks=2, **options)["suites"][0]


class ByCaller:
    """Each user must always have the same thread, and one that no other has."""

    clients, blocks = "u", ("Acquire",)
    identity = staticmethod(threading.current_thread)

    def __init__(self):
        self.callers, self.lock, self.owner = {}, threading.Lock(), "nobody"

    def enter(self, u):
        assert self.callers.setdefault(self.identity(), u) == u
        assert list(self.callers.copy().values()).count(u) == 1

    def acquire(self, u):
        self.enter(u)
        self.lock.acquire()
        self.owner = u

    def release(self, u):
        self.enter(u)
        self.owner = "nobody"
        self.lock.release()

    def state(self):
        return {"owner": self.owner}


class ByTask(ByCaller):
    identity = staticmethod(asyncio.current_task)

    def __init__(self):
        super().__init__()
        self.lock = asyncio.Lock()

    async def acquire(self, u):
        self.enter(u)
        await self.lock.acquire()
        self.owner = u


@pytest.mark.parametrize("driver", [ByCaller, ByTask])
def test_each_client_has_its_own_thread_or_task(owned, driver):
    class Anonymous(driver):
        clients = None

    class NeverWaiting(driver):
        blocks = ()

    suite = check_owned(owned, driver, concurrent=3, schedules=200)
    assert agrees(suite) and suite["schedules"] == 200
    assert agrees(check_owned(owned, NeverWaiting))
    assert kinds(check_owned(owned, Anonymous)) == {"exception"}


@pytest.mark.parametrize("early", [False, True])
def test_the_command_and_the_test_keep_the_clients(owned, pytester, early):
    right = 'self.owner = "nobody"\n            self.lock.release()'
    faulty = 'self.lock.release()\n            self.owner = "nobody"'
    if not early:
        faulty = f'assert user != "b"\n            {right}'
    folder = write(owned.parent, {"subject.py": ON_RLOCK.replace(right, faulty)})
    options = ["--impl", "subject.py", "--concurrent", 2, "--schedules", 200, "--repro", "tests"]
    (mismatch,) = run_json(folder, "check", owned, *options).json["suites"][0]["mismatches"]
    repeat = shlex.split(mismatch["repeat"])[1:]
    assert run_json(folder, *repeat).returncode == 1
    pytester.runpytest_subprocess(folder / "tests").assert_outcomes(failed=1)
    write(folder, {"subject.py": ON_RLOCK})
    assert run_json(folder, *repeat).returncode == 0
    pytester.runpytest_subprocess(folder / "tests").assert_outcomes(passed=1)


def test_clients_must_name_a_parameter(owned):
    class Misspelt(ByCaller):
        clients = "uu"

    (error,) = check_owned(owned, Misspelt)["errors"]
    assert (error["fix"], error["file"].endswith("test_callers.py")) == ("did you mean u?", True)


def test_calls_that_come_one_at_a_time_come_from_one_task(check):
    holder = contextvars.ContextVar("holder", default=None)

    class OwnedByTask:
        blocks: ClassVar = {"Acquire"}

        def __init__(self):
            self.lock = asyncio.Lock()

        async def acquire(self):
            assert holder.get() is None  # so a disabled call comes from another
            await self.lock.acquire()
            holder.set(asyncio.current_task())

        async def release(self):
            assert holder.get() is asyncio.current_task()
            holder.set(None)
            self.lock.release()

        def state(self):
            return {"held": int(self.lock.locked())}

    class Unscheduled(OwnedByTask):
        blocks = ()

    assert agrees(check(OwnedByTask, MUTEX))
    assert agrees(check(Unscheduled, MUTEX))


@pytest.mark.parametrize(
    ("outcome", "steps", "expected"),
    [("either", 1, set()), ("undone", 1, {"race"}), ("either", 2, {"race"})],
)
def test_a_cancelled_call_may_have_taken_its_step_only_under_either(
    check, outcome, steps, expected
):
    class Acknowledged(CounterDriver):
        cancels: ClassVar = {"Increment": outcome}

        async def increment(self):
            await asyncio.sleep(0)
            self.add_one()
            try:
                await asyncio.sleep(0)
            except asyncio.CancelledError:
                self.count = (self.count + steps - 1) % 10
                raise

    assert kinds(check(Acknowledged, COUNTER, concurrent=2, schedules=150)) == expected


def test_cancels_takes_no_other_word(check):
    class Vague(CounterDriver):
        cancels: ClassVar = {"Increment": "maybe"}

    assert '"either"' in check(Vague, COUNTER)["errors"][0]["fix"]


@pytest.mark.parametrize("wait", [trio.sleep, lambda _: trio.lowlevel.checkpoint()])
@pytest.mark.parametrize("options", [{}, {"concurrent": 2}])
def test_code_for_trio_is_refused(check, wait, options):
    class OnTrio(CounterDriver):
        async def increment(self):
            await wait(1)
            self.add_one()

    suite = check(OnTrio, COUNTER, **options)
    assert not suite["mismatches"]
    assert "written for trio" in suite["errors"][0]["message"]
    assert suite["errors"][0]["file"].endswith("test_callers.py")
