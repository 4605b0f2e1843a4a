"""What fails beside the calls of the code: in a thread, a future, a timer or a finalizer."""

import asyncio
import gc
import queue
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest

import tlaconform
from support import module, run, write
from tlaconform.drivers import background

SPEC = """
    VARIABLE busy
    Init == busy = FALSE
    Start == ~busy /\\ busy' = TRUE
    Finish == busy /\\ busy' = FALSE
    Next == Start \\/ Finish
"""
SCHEDULED = {"concurrent": 1, "schedules": 2}


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    files = {"Job.tla": module("Job", SPEC), "Job.cfg": "INIT Init NEXT Next"}
    folder = write(tmp_path_factory.mktemp("job"), files)
    assert run(folder, "trace", "Job.tla", "-o", "job.json").returncode == 0
    return folder / "job.json"


@pytest.fixture(autouse=True)
def long_grace(monkeypatch):
    """However busy the machine is, the code's work has time to end."""
    monkeypatch.setattr(background, "GRACE", 30.0)
    monkeypatch.setattr(background, "_ALLOWANCE", 300.0)


@pytest.fixture
def check(trace):
    def replay(impl, **options):
        return tlaconform.replay_traces(trace, impl=impl, walks=0, **options)["suites"][0]

    return replay


def lose():
    raise LookupError("the write was lost")


def keep():
    pass


class Job:
    """Each subclass has `work` done in another way."""

    work = staticmethod(lose)

    def __init__(self):
        self.busy = False

    def start(self):
        self.busy = True
        return self.launch()

    def finish(self):
        self.busy = False

    def state(self):
        return {"busy": self.busy}


class Joined(Job):
    def launch(self):
        thread = threading.Thread(target=self.work)
        thread.start()
        thread.join()


class AfterTheCall(Job):
    def launch(self):
        threading.Thread(target=lambda: (time.sleep(0.02), self.work())).start()


class OnATimer(Job):
    timer = None

    def launch(self):
        self.timer = threading.Timer(0.02, self.work)
        self.timer.start()

    def close(self):
        if self.timer:
            self.timer.cancel()


class InClose(Joined):
    close = Joined.launch

    def launch(self):
        pass


class InAFuture(Job):
    def launch(self):
        with ThreadPoolExecutor(1) as pool:
            wait([pool.submit(self.work)])


class InAFinalizer(Job):
    def launch(self):
        type("Handle", (), {"__del__": lambda handle, work=self.work: work()})()


class InACycle(Job):
    def launch(self):
        self.handle = type("Handle", (), {"__del__": lambda handle: self.work()})()


class InACallback(Job):
    def launch(self):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(int).add_done_callback(lambda future: self.work())


class InALoopOfItsOwn(Job):
    def launch(self):
        async def main():
            async def task():
                self.work()

            await asyncio.wait([asyncio.create_task(task())])

        asyncio.run(main())


class BehindAHookOfItsOwn(Joined):
    def launch(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(threading, "excepthook", lambda raised: None)
            super().launch()


class AsyncJob(Job):
    async def start(self):
        await super().start()


class InATaskAfterATimer(AsyncJob):
    async def launch(self):
        self.task = asyncio.create_task(self.later())

    async def later(self):
        await asyncio.sleep(0.02)
        self.work()


class InAnExecutorOfTheLoop(AsyncJob):
    async def launch(self):
        await asyncio.wait([asyncio.get_running_loop().run_in_executor(None, self.work)])


class InAGather(InATaskAfterATimer):
    async def launch(self):
        self.task = asyncio.gather(self.later(), self.later())


class BehindAShield(InATaskAfterATimer):
    async def launch(self):
        self.task = asyncio.shield(self.later())


WAYS = [Joined, AfterTheCall, OnATimer, InClose, InAFuture, InACallback, InAFinalizer]
WAYS += [BehindAHookOfItsOwn, InALoopOfItsOwn, InATaskAfterATimer, InAnExecutorOfTheLoop]
WAYS += [InAGather, BehindAShield]


@pytest.mark.parametrize("options", [{}, SCHEDULED], ids=["plain", "scheduled"])
@pytest.mark.parametrize("way", WAYS)
def test_work_that_fails_in_the_background_is_a_mismatch(check, way, options):
    mismatch = check(way, **options)["mismatches"][0]
    assert mismatch["kind"] == "exception" and "in lose" in mismatch["traceback"]
    suite = check(type("Correct", (way,), {"work": staticmethod(keep)}), **options)
    assert suite["verdict"] == "agree", suite["errors"]


def test_a_thread_that_exits_with_an_error_is_a_mismatch(check):
    for code, verdict in (0, "agree"), ("fatal", "disagree"):
        driver = type("Exiting", (Joined,), {"work": staticmethod(partial(sys.exit, code))})
        assert check(driver)["verdict"] == verdict


def test_a_call_from_inside_an_event_loop_is_an_error_and_no_mismatch(check):
    async def main():
        return check(type("Correct", (InAGather,), {"work": staticmethod(keep)}))

    suite = asyncio.run(main())
    assert suite["verdict"] == "error" and "asyncio.to_thread" in suite["errors"][0]["fix"]


def test_a_coroutine_that_is_dropped_is_a_mismatch_unless_its_task_was_cancelled(check):
    class Forgetful(Job):
        async def launch(self):
            self.flush()

        async def flush(self):
            pass

    class Cancelling(Forgetful):
        async def launch(self):
            asyncio.create_task(asyncio.wait_for(self.flush(), 60)).cancel()

    (mismatch,) = check(Forgetful)["mismatches"]
    assert "never awaited" in mismatch["traceback"] and "self.flush()" in mismatch["traceback"]
    with warnings.catch_warnings(action="ignore"):
        assert check(Cancelling)["verdict"] == "agree"
        gc.collect()


@pytest.mark.parametrize("options", [{}, SCHEDULED], ids=["plain", "scheduled"])
def test_a_method_that_is_a_generator_is_an_error(check, options):
    class Lazy(Job):
        def start(self):
            self.busy = True

        def finish(self):
            yield

    (error,) = check(Lazy, **options)["errors"]
    assert error["message"] == "finish() has a `yield`, so a call of it runs none of its code"


def test_a_failure_of_a_future_that_the_code_takes_is_no_mismatch(check):
    class Careful(Job):
        def launch(self):
            with ThreadPoolExecutor(1) as pool:
                self.futures = [pool.submit(lose), pool.submit(lose)]

        def finish(self):
            with pytest.raises(LookupError):
                [future.result() for future in self.futures]
            self.busy = False

    assert check(Careful)["verdict"] == "agree"


def test_a_thread_may_give_up_waiting_for_a_call_that_its_path_lacks(check):
    class Waiting(Job):
        def launch(self):
            pass

        def close(self):
            threading.Thread(target=queue.Queue().get, kwargs={"timeout": 0.01}).start()

    assert check(Waiting)["verdict"] == "agree"


def test_a_thread_that_dies_after_its_driver_has_ended_is_an_error(check, monkeypatch):
    monkeypatch.setattr(background, "_ALLOWANCE", 0.0)
    ended = []

    class Slow(Job):
        def launch(self):
            threading.Thread(target=self.later).start()

        def later(self):
            while threading.current_thread() not in background._left:
                time.sleep(0.001)
            ended.append(self)
            lose()

    suite = check(Slow)
    (error,) = suite["errors"]
    assert ended and "outside any step: LookupError" in error["message"]
    assert not suite["mismatches"]


def test_the_threads_and_the_garbage_of_another_test_are_not_the_codes(check, monkeypatch):
    reported, orders, done = [], queue.Queue(), queue.Queue()
    monkeypatch.setattr(threading, "excepthook", lambda raised: reported.append("thread"))
    monkeypatch.setattr("sys.unraisablehook", lambda raised: reported.append("garbage"))

    def serve():
        for _ in iter(orders.get, None):
            done.put(Joined().launch())

    class Bystander(Job):
        def launch(self):
            orders.put(True)
            done.get()
            held.clear()
            gc.collect()

    (other := threading.Thread(target=serve)).start()
    held = [InACycle()]
    held[0].launch()
    verdict = check(Bystander)["verdict"]
    orders.put(None)
    other.join()
    assert (verdict, {*reported}) == ("agree", {"thread", "garbage"})


def test_the_function_of_an_operator_answers_for_its_thread(tmp_path):
    body = "Same(x) == x\nSameCases == {<<1>>, <<2>>, <<3>>}"
    spec = write(tmp_path, {"O.tla": module("O", body)}) / "O.tla"

    class Functions:
        def same(self, x):
            threading.Thread(target=lose if x == 2 else keep).start()
            return x

    (suite,) = tlaconform.check(spec, cases=spec, impl=Functions)["suites"]
    (mismatch,) = suite["mismatches"]
    assert (mismatch["kind"], mismatch["args"], suite["checked"]) == ("exception", [2], 2)


def test_a_thread_from_an_import_fails_the_command_the_repro_test_and_the_suite(
    trace, tmp_path, pytester
):
    auditor = """
        import queue, threading
        orders = queue.Queue()
        (thread := threading.Thread(target=lambda: orders.get().audit, daemon=True)).start()
    """
    job = """
        import auditor
        class Job:
            busy = False
            def start(self):
                self.busy = True
                auditor.orders.put(self)
                auditor.thread.join()
            def finish(self): self.busy = False
            def state(self): return {"busy": self.busy}
    """
    suite = f'[tool.tlaconform.suites.job]\ntrace = "{trace.as_posix()}"\nimpl = "job.py"'
    test = "import auditor, tlaconform.pytest_plugin as p\ntest_job = p.suite_tests('job')"
    files = {"auditor.py": auditor, "job.py": job, "pyproject.toml": suite, "test_job.py": test}
    done = run(write(tmp_path, files), "check", "--repro", "repro")
    assert done.returncode == 1 and "MISMATCH Start" in done.stdout
    assert "orders.get().audit" in done.stdout
    for tests in "repro", "test_job.py":
        result = pytester.runpytest_subprocess(tmp_path / tests, "-p", "no:cacheprovider")
        assert result.parseoutcomes()["failed"] == 1
        result.stdout.fnmatch_lines(["*has no attribute 'audit'*"])


def test_a_thread_of_a_test_file_that_holds_the_driver_fails_its_suite(trace, tmp_path, pytester):
    test = """
        import queue, threading
        from tlaconform.pytest_plugin import suite_tests

        orders = queue.Queue()
        (thread := threading.Thread(target=lambda: orders.get().audit, daemon=True)).start()

        class Job:
            busy = False
            def start(self):
                self.busy = True
                orders.put(self)
                thread.join()
            def finish(self): self.busy = False
            def state(self): return {"busy": self.busy}

        test_job = suite_tests("job")
    """
    suite = f'[tool.tlaconform.suites.job]\ntrace = "{trace.as_posix()}"\nimpl = "test_job:Job"'
    write(tmp_path, {"pyproject.toml": suite, "test_job.py": test})
    result = pytester.runpytest_subprocess(tmp_path / "test_job.py", "-p", "no:cacheprovider")
    assert result.parseoutcomes()["failed"] == 1
    assert "MISMATCH Start" in result.stdout.str()
