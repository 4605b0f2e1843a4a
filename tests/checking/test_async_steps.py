"""When a step of `async` code has ended, and what becomes of the tasks that it leaves."""

import asyncio
import os

import pytest

from support import ROOT, module, run, write

WAKE = """
    VARIABLE pc
    Init == pc = "new"
    Wait == pc = "new" /\\ pc' = "waiting"
    Set == pc = "waiting" /\\ pc' = "woken"
    Look == UNCHANGED pc
    Resume == pc = "woken" /\\ pc' = "done"
    Next == Wait \\/ Set \\/ Look \\/ Resume
"""
JOB = """
    VARIABLE busy
    Init == busy = FALSE
    Start == ~busy /\\ busy' = TRUE
    Finish == busy /\\ busy' = FALSE
    Next == Start \\/ Finish
"""


@pytest.fixture
def specs(tmp_path):
    config = "INIT Init NEXT Next"
    files = {"Wake.tla": module("Wake", WAKE), "Job.tla": module("Job", JOB)}
    return write(tmp_path, files | {"Wake.cfg": config, "Job.cfg": config})


class Waker:
    def __init__(self):
        self.event, self.task = asyncio.Event(), None

    async def wait(self):
        self.task = asyncio.create_task(self.event.wait())
        await asyncio.sleep(0)

    def set(self):
        self.event.set()

    def look(self):
        pass

    async def resume(self):
        await self.task

    def state(self):
        if self.task is None or self.task.done():
            return {"pc": "done" if self.task else "new"}
        return {"pc": "woken" if self.event.is_set() else "waiting"}


class AsyncWaker(Waker):
    async def set(self):
        await asyncio.sleep(0)
        self.event.set()

    async def state(self):
        return super().state()


@pytest.mark.parametrize("driver", [Waker, AsyncWaker])
def test_no_task_runs_between_a_step_and_state_or_before_the_next_step(check, specs, driver):
    suite = check(driver, specs / "Wake.tla")
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", True)


async def lose():
    raise RuntimeError("the write was lost")


class Forgetful:
    """It keeps the task, so asyncio itself would say nothing until that is collected."""

    def __init__(self, state):
        self.busy, self.task = state["busy"], None

    async def start(self):
        self.busy, self.task = True, asyncio.create_task(lose())
        await asyncio.sleep(0)

    def finish(self):
        self.busy = False

    def state(self):
        return {"busy": self.busy}


class NeverYields(Forgetful):
    async def start(self):
        self.busy, self.task = True, asyncio.create_task(lose())


class SwallowsAtClose(Forgetful):
    async def close(self):
        if self.task:
            self.task.cancel()
            await asyncio.gather(self.task, return_exceptions=True)


class Restored(Forgetful):
    restore = classmethod(lambda cls, state: cls(state))


class InCallback(Forgetful):
    async def start(self):
        self.busy = True
        asyncio.get_running_loop().call_soon(lose().send, None)


class ReturnsCoroutine(Forgetful):
    def start(self):
        return Forgetful.start(self)


@pytest.mark.parametrize(
    "driver", [Forgetful, NeverYields, SwallowsAtClose, Restored, InCallback, ReturnsCoroutine]
)
def test_a_task_that_fails_in_the_background_is_a_mismatch(check, specs, driver):
    mismatch = check(driver, specs / "Job.tla")["mismatches"][0]
    assert (mismatch["kind"], mismatch["action"]) == ("exception", "Start")
    assert len(mismatch["trace"]) == 1 and "the write was lost" in mismatch["traceback"]


@pytest.mark.parametrize("base", [Forgetful, NeverYields, Restored])
def test_a_failure_that_a_later_step_awaits_is_no_mismatch(check, specs, base):
    class Careful(base):
        async def finish(self):
            self.busy = False
            if self.task:
                with pytest.raises(RuntimeError):
                    await self.task

    assert check(Careful, specs / "Job.tla")["verdict"] == "agree"


def test_the_repro_test_of_a_failed_task_fails(specs, pytester, monkeypatch):
    write(specs, {"job.py": "from test_async_steps import Forgetful as Driver"})
    folders = [ROOT / "tests", ROOT / "tests" / "checking"]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    done = run(specs, "check", "Job.tla", "--impl", "job.py:Driver", "--repro", "repro")
    assert done.returncode == 1 and "code a background task" in done.stdout
    result = pytester.runpytest_subprocess(specs / "repro", "-p", "no:cacheprovider")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*the write was lost*"])
