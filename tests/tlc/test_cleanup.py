"""However Python ends, its JVM and its folder end too."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="finds processes through /proc")

# After one line TLC prints nothing, so it would never notice that its reader has gone.
ENDLESS = "Init == x = 0 /\\ PrintT(<<0>>)\nNext == x' = x + 1"
PROGRAM = f"""
import signal
from tlaconform.tlc.locate import find_tlc
from tlaconform.tlc.run import run_tlc

signal.signal(signal.SIGINT, signal.default_int_handler)
module = "---- MODULE M ----\\nEXTENDS Integers, TLC\\nVARIABLE x\\n" + {ENDLESS!r} + "\\n===="
files = {{"M.tla": module, "M.cfg": "INIT Init NEXT Next"}}
say = lambda lines: print("running", flush=True) or True
run_tlc(find_tlc(), files, "M", on_lines=say, marker="<<", timeout=120)
"""


def processes_in(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.readlink(process / "cwd").startswith(str(folder)):
                found.append(int(process.name))
    return found


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_to_pythons_group(temporary, name):
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM],
        env={**os.environ, "TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as python:
        assert python.stdout.readline() == b"running\n"
        assert len(processes_in(temporary)) == 1
        os.killpg(python.pid, getattr(signal, name))
    for _ in range(600):
        if not (left := processes_in(temporary) or list(temporary.iterdir())):
            break
        time.sleep(0.05)
    assert left == []


def test_an_exception_in_the_callback_passes_through(run, temporary):
    def fail(lines):
        assert len(processes_in(temporary)) == 1
        raise TimeoutError("the caller's own")

    with pytest.raises(TimeoutError, match="the caller's own"):
        run(ENDLESS, on_lines=fail)
    assert processes_in(temporary) == []


def test_a_jvm_that_is_killed_has_failed(run, temporary):
    def kill(lines):
        [jvm] = processes_in(temporary)
        os.kill(jvm, signal.SIGKILL)
        return True

    failure = run(ENDLESS, on_lines=kill)[0].failure
    assert failure.kind == "crash"
    assert "signal 9" in failure.message
