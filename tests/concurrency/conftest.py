import math
import threading
import time
from datetime import datetime

import pytest

import tlaconform
from concurrency_support import BUFFER
from support import run
from tlaconform.driving.concurrent import search, shrinking


@pytest.fixture(autouse=True)
def no_time_limit(monkeypatch):
    """A search in this process runs the same schedules, however busy the machine is."""
    monkeypatch.setattr(search, "DEFAULT_SECONDS", math.inf)
    monkeypatch.setattr(shrinking, "_SECONDS_FOR_CALLS", math.inf)
    monkeypatch.setattr(shrinking, "_SECONDS_FOR_SWITCHES", math.inf)


@pytest.fixture(scope="session")
def trace_of(tmp_path_factory):
    """Gives TLC's graph of a spec as a file. A run against that needs no Java for its `why`."""
    folder, traces = tmp_path_factory.mktemp("traces"), {}

    def trace(spec):
        if spec not in traces:
            traces[spec] = folder / f"{len(traces)}.json"
            returns = ["--returns", "Get=Head(items)"] * (spec == BUFFER)
            done = run(folder, "trace", spec, "-o", traces[spec], *returns)
            assert done.returncode == 0, done.output
        return traces[spec]

    return trace


@pytest.fixture
def check(trace_of):
    """The JSON of one run in this process, which must leave no thread and no patch behind."""

    def replay(impl, spec=BUFFER, *, leaves_threads=False, **options):
        trace = trace_of(spec)
        methods, threads = _patchable_methods(), set(threading.enumerate())
        (suite,) = tlaconform.replay_traces(trace, impl=impl, **{"walks": 2} | options)["suites"]
        assert _patchable_methods() == methods
        assert leaves_threads or threads.issuperset(threading.enumerate())
        return suite

    return replay


def _patchable_methods():
    patchable = (type(threading.Lock()), type(threading.RLock()), threading.Thread)
    methods = [{**vars(each)} for each in (*patchable, threading.Condition, datetime)]
    return methods, time.sleep.__self__, time.monotonic.__self__
