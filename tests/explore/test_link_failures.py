"""A JVM that dies, hangs or runs out of memory gives one message, and none is left behind."""

import os
import signal
import sys
import tempfile

import pytest

from explore_support import model
from tlaconform.actions.machine import Machine
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.explore.live import live_space
from tlaconform.tlc import process
from tlaconform.tlc.link_pool import end_resting_jvms

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
ENDLESS = r"Next == x' = x + 1 /\ y' = y"


@pytest.fixture(autouse=True)
def jvms(tmp_path, monkeypatch):
    """Each process that is started. At the end all are gone, and so are their folders."""
    end_resting_jvms()
    started, folder = [], tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))

    class Noted(process.Child):
        def __init__(self, *args, **options):
            super().__init__(*args, **options)
            started.append(self.process)

    monkeypatch.setattr(process, "Child", Noted)
    yield started
    end_resting_jvms()
    assert started and all(each.poll() is not None for each in started)
    assert not [*folder.iterdir()]


def test_one_that_dies_in_a_search(tmp_path, jvms):
    with pytest.raises(TlaconformError, match="TLC was ended by signal 9 before it finished"):
        explore(model(tmp_path, ENDLESS), on_growth=lambda _: jvms[-1].kill())
    assert len(jvms) == 1, "it is not started again"


@pytest.mark.parametrize(
    ("sent", "message"), [("SIGKILL", "ended by signal 9"), ("SIGSTOP", "did not finish in 900 s")]
)
def test_one_that_dies_or_hangs_between_questions(tmp_path, jvms, sent, message):
    with live_space(Machine(model(tmp_path, ENDLESS)), timeout=900) as space:
        space.link._process.waited = 899.5 if sent == "SIGSTOP" else 0
        os.kill(jvms[-1].pid, getattr(signal, sent))
        os.waitid(os.P_PID, jvms[-1].pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        for _ in range(2):
            with pytest.raises(TlaconformError, match=message):
                space.edges_from(0)


def test_one_that_runs_out_of_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("TLACONFORM_JAVA_OPTIONS", "-Xmx40m")
    body = r"Next == x' = [i \in 1..90000 |-> <<i, y>>] /\ y' = y + 1"
    with pytest.raises(TlaconformError, match=r"(?s)ran out of memory.*-Xmx8g"):
        explore(model(tmp_path, body))
