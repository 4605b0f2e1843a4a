"""The recorder notes calls from threads, tasks and processes, with no lock of the user's."""

import asyncio
import json
import multiprocessing
import os
import queue
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from logs_support import searcher
from support import module, write
from tlaconform import Recorder, TlaconformError

QUEUE = """
    EXTENDS Naturals, Sequences
    VARIABLE items
    Init == items = <<>>
    Put(item) == items' = Append(items, item)
    Get == items # <<>> /\\ items' = Tail(items)
    Next == Get \\/ \\E item \\in 0..9 : Put(item)
"""


@pytest.fixture(scope="module")
def allows(tmp_path_factory):
    files = {"Fifo.tla": module("Fifo", QUEUE), "Fifo.cfg": "INIT Init NEXT Next"}
    spec = write(tmp_path_factory.mktemp("fifo"), files) / "Fifo.tla"
    with searcher(spec, returns=("Get=Head(items)",)) as ask:
        yield lambda log: ask([log])


@pytest.mark.parametrize(("kind", "is_right"), [(queue.Queue, True), (queue.LifoQueue, False)])
def test_threads(tmp_path, allows, kind, is_right):
    items, log = kind(), Recorder(tmp_path / "log")

    class Client:
        @log.calls("Put")
        def put(self, item, *, hurry=False):
            items.put(item)
            return object()

        @log.calls("Get", rejects=queue.Empty)
        @classmethod
        def get(cls):
            return items.get_nowait()

    def work(number):
        Client().put(item=number % 10, hurry=True)
        for _ in range(2):
            with suppress(queue.Empty):
                Client().get()

    with log:
        log.init({"items": []})
        for item in 1, 2:
            items.put(item)
            log.step("Put", item)
        assert Client().get() == (1 if is_right else 2)
        log.step("UNCHANGED")
        with ThreadPoolExecutor(3) as pool:
            [*pool.map(work, range(12))]
    assert '"refused": true' in (tmp_path / "log").read_text()
    assert allows(tmp_path / "log") == is_right


def test_a_task_ends_when_it_returns_and_a_cancelled_one_never_does(tmp_path, allows):
    async def main(log):
        items = asyncio.Queue()
        get = log.calls("Get")(lambda: items.get())
        waiting, cancelled = asyncio.create_task(get()), asyncio.create_task(get())
        await asyncio.sleep(0.01)
        cancelled.cancel()
        await log.calls("Put")(items.put)(4)
        return await waiting

    with Recorder(tmp_path / "log") as log:
        assert asyncio.run(main(log)) == 4
    lines = [*map(json.loads, (tmp_path / "log").read_text().splitlines())]
    assert [each["end"] is None for each in lines] == [True, True, True, False, False]
    assert allows(tmp_path / "log")


def put_and_die(log, items):
    with log.call("Put", 7):
        items.put(7)
        os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_process_that_is_killed_in_a_call(tmp_path, allows, monkeypatch, method):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    context = multiprocessing.get_context(method)
    items = context.SimpleQueue()
    with Recorder(tmp_path / "log") as log, log.call("Get") as call:
        process = context.Process(target=put_and_die, args=(log, items))
        process.start()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        call.result, call.state = items.get(), {"items": []}
    assert allows(tmp_path / "log")


def test_a_result_without_meaning_is_an_error_only_where_it_is_judged(tmp_path, allows):
    with Recorder(tmp_path / "log") as log:
        assert log.calls("Get")(lambda: 0.5)() == 0.5
        with pytest.raises(TlaconformError, match="is a generator"):
            log.calls("Get")(lambda: (yield))
    with pytest.raises(TlaconformError, match=r"log:1: .*the result is a float"):
        allows(tmp_path / "log")
