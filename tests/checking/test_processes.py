"""Several workers, shards, and code that hangs, dies or is interrupted."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from models import QUEUE, SPECS
from support import ROOT, run, run_json, write

LONG = [QUEUE, "--config", SPECS / "LongQueue.cfg"]
CODE = """
    import os, pathlib, time, traceback
    from models import QueueDriver, Refusing, Restoring, Stack

    class Good(QueueDriver, Refusing): ...

    class Mixed(Stack, Refusing):
        def get(self):
            return Stack.get(self) if len(self.items) == 5 else QueueDriver.get(self)

        def put(self, item):
            assert self.items != [2, 1, 2]
            super().put(item)

    class Restored(Mixed, Restoring): ...

    class Dying(QueueDriver):
        def get(self):
            os._exit(0)

    class Hanging(QueueDriver):
        def get(self):
            pathlib.Path("draft").write_text(str(os.getpid()))
            os.rename("draft", "hanging")
            time.sleep(999)

    class HangingLater(Hanging):
        # The run has heard of the first batch before it sends the request for the second.
        def get(self):
            frames = traceback.walk_stack(None)
            batches = [f.f_locals["batch"] for f, _ in frames if f.f_code.co_name == "run_batch"]
            is_later = batches == [1]
            return super().get() if is_later else QueueDriver.get(self)

    class WrongThenDying(Dying):
        def put(self, item):
            super().put(1)

        def get(self):
            time.sleep(0.01)
            return super().get() if self.got == 1 else QueueDriver.get(self)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    return write(tmp_path, {"drivers.py": CODE})


@pytest.mark.parametrize("driver", ["Mixed", "Restored"])
def test_any_number_of_jobs_finds_the_same(folder, driver):
    command = ["check", *LONG, "--impl", f"drivers.py:{driver}", "--jobs"]
    one = run_json(folder, *command, 1).json
    assert len(one["suites"][0]["mismatches"]) >= 2
    assert run_json(folder, *command, 0).json == one
    assert run_json(folder, *command, 3).json == one
    assert run_json(folder, *command, 2, env={"TLACONFORM_START_METHOD": "spawn"}).json == one


def test_shards_together_cover_a_trace_and_none_claims_to(folder):
    assert run(folder, "trace", *LONG, "-o", "long.json.gz").returncode == 0
    command = ["replay", "long.json.gz", "--impl", "drivers.py:Good"]
    (whole,) = run_json(folder, *command).json["suites"]
    shards = [run_json(folder, *command, "--shard", f"{n}/3").json["suites"][0] for n in (1, 2, 3)]
    assert whole["exhaustive"] and not any(each["exhaustive"] for each in shards)
    assert all(each["verdict"] == "agree" for each in shards)
    for key in ("checked", "refusals"):
        assert sum(each[key] for each in shards) == whole[key]


@pytest.mark.parametrize("driver", ["Mixed", "Restored"])
def test_the_printed_command_repeats_that_mismatch_alone(folder, driver):
    done = run_json(folder, "check", *LONG, "--impl", f"drivers.py:{driver}")
    mismatch = done.json["suites"][0]["mismatches"][-1]
    assert f"repeat: {mismatch['repeat']}" in done.stdout
    again = run_json(folder, *shlex.split(mismatch["repeat"])[1:])
    assert again.returncode == 1
    assert again.json["suites"][0]["mismatches"] == [mismatch | {"count": 1}]


def test_a_worker_that_dies_is_reported_with_its_step(folder):
    done = run_json(folder, "check", *LONG, "--impl", "drivers.py:Dying", "--jobs", 2)
    assert (done.returncode, done.json["verdict"]) == (2, "error")
    assert "died in Get" in done.stderr and "Queue.tla:7" in done.stderr


def test_a_hang_is_reported_with_its_step_and_its_line(folder):
    assert run(folder, "trace", QUEUE, "-o", "queue.json").returncode == 0
    done = run(folder, "replay", "queue.json", "--impl", "drivers.py:Hanging", "--timeout", 3)
    assert done.returncode == 2
    assert "hangs in Get" in done.stderr and "time.sleep(999)" in done.stderr


def test_what_was_found_before_a_death_still_disagrees(folder):
    done = run(folder, "check", QUEUE, "--impl", "drivers.py:WrongThenDying")
    assert done.returncode == 1 and "died in Get" in done.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_reports_what_was_checked_and_leaves_no_worker(folder):
    command = ["-m", "tlaconform", "check", QUEUE, "--impl", "drivers.py:HangingLater"]
    process = subprocess.Popen(
        [sys.executable, *command, "--json", "out"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    while not (folder / "hanging").exists():
        assert process.poll() is None
        time.sleep(0.05)
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode == 2 and "interrupted" in output and "Traceback" not in output
    (suite,) = json.loads((folder / "out").read_text())["suites"]
    assert suite["checked"] and not suite["exhaustive"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((folder / "hanging").read_text()), 0)
