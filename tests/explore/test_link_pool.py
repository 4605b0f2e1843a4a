"""A JVM that has loaded other specs answers as a new one does, and does not outlive Python."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import tlaconform
from support import module, write
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.explore.states import explore_states
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.tlc.link import Link
from tlaconform.tlc.link_pool import Variants, end_resting_jvms
from tlaconform.tlc.warm_start import WarmStart

SPEC = r"""
    EXTENDS Naturals, Sequences, TLC
    CONSTANTS Seats, Top
    VARIABLES n, note
    Three == 3
    {}
    Init == n = 0 /\ note = Note(0)
    Up(seat) == n < Top /\ n' = n + 1 /\ note' = Note(n')
    Next == \E seat \in Seats : Up(seat)
    Small == n < 9
"""
CONFIG = "CONSTANTS Seats = {a, b} Top <- Three\nINIT Init\nNEXT Next\nINVARIANT Small"


@pytest.fixture
def jvms(monkeypatch):
    """The process that each load went to."""
    found, load = [], Link.load

    def watched(link, *arguments):
        found.append(link._process._child.process)
        load(link, *arguments)

    monkeypatch.setattr(Link, "load", watched)
    monkeypatch.setattr(WarmStart, "after_run", lambda *_: None)  # the archive ends a JVM
    monkeypatch.setattr("tlaconform.tlc.jvm.Jvm.lists_classes", False)
    return found


@pytest.fixture
def notes(tmp_path):
    """Gives the values that `note` takes, with these definitions in the spec."""

    def explored(definitions, variants=None, config=CONFIG, **settings):
        write(tmp_path, {"S.tla": module("S", SPEC.format(definitions)), "S.cfg": config})
        model = Model(Settings(spec=tmp_path / "S.tla", cache=False, **settings), variants)
        graph = explore_states(model, refusals=True)
        return [graph.valuation(state)["note"] for state in graph.explored_states]

    return explored


each_way = pytest.mark.parametrize("variants", [None, Variants()], ids=["any spec", "variants"])


@each_way
def test_one_jvm_takes_text_after_text_even_after_an_error(notes, jvms, variants):
    assert notes("Step == 2 Note(k) == Step * k", variants) == [0, 2, 4, 6]
    with pytest.raises(TlcError, match="cannot evaluate"):
        notes("Note(k) == <<5, 6>>[k + 1]", variants)
    with pytest.raises(TlcError, match="assumption"):
        notes("ASSUME FALSE Note(k) == k", variants)
    assert notes("Base == 1 Step == 3 Note(k) == Base + Step * k", variants) == [1, 4, 7, 10]
    assert len(set(jvms)) == 1


@each_way
def test_no_register_is_left_from_the_text_before(notes, jvms, variants):
    assert notes("ASSUME TLCSet(1, 7) Note(k) == TLCGet(1)", variants) == [7] * 4
    with pytest.raises(TlcError, match="TLCGet"):
        notes("Note(k) == TLCGet(1)", variants)
    assert len(set(jvms)) == 1


@each_way
def test_strings_that_one_text_builds_do_not_change_the_choice_of_the_next(notes, jvms, variants):
    pick = r'Note(k) == CHOOSE s \in {{"s" \o ToString(k + {}), "s" \o ToString(k + {})}} : TRUE'
    assert notes(pick.format(10, 20), variants)[0] == "s10"
    assert notes(pick.format(20, 10), variants)[0] == "s20"
    assert len(set(jvms)) == 1


def test_results_do_not_depend_on_the_specs_that_came_before(notes, jvms):
    """Each pair differs in the order of some words, by which TLC chooses and draws."""
    reversed_seats = CONFIG.replace("a, b", "b, a")
    specs = [
        (r'Note(k) == CHOOSE s \in {"pear", "fig"} : TRUE', CONFIG),
        (r'Note(k) == CHOOSE s \in {"fig", "pear"} : TRUE', CONFIG),
        (r"Note(k) == ToString([up |-> k, down |-> k])", CONFIG),
        (r"Note(k) == ToString([down |-> k, up |-> k])", CONFIG),
        (r"Note(k) == CHOOSE s \in Seats : TRUE", CONFIG),
        (r"Note(k) == CHOOSE s \in Seats : TRUE", reversed_seats),
        (r'Note(k) == RandomElement({"pear", "fig"})', CONFIG),
        (r'Note(k) == RandomElement({"fig", "pear"})', CONFIG),
    ]
    alone = []
    for text, config in specs:
        end_resting_jvms()
        alone.append(notes(text, config=config))
    assert all(one != other for one, other in zip(alone[::2], alone[1::2], strict=True))
    jvms.clear()
    assert [notes(text, config=config) for text, config in specs] == alone
    assert len(set(jvms)) == 1


def test_the_mends_of_tlc_hold_for_a_further_spec(notes, jvms):
    for _ in range(2):
        assert notes(r"Note(k) == (k - 3) \div 2") == [-2, -1, -1, 0]
    assert len(set(jvms)) == 1


def test_no_file_is_left_from_the_spec_before(notes, jvms):
    notes("Note(k) == k")
    folder = Path(f"/proc/{jvms[0].pid}/cwd")
    if not folder.exists():
        pytest.skip("there is no /proc")
    assert [*folder.glob("*.tla")] == []


def test_a_jvm_with_other_options_is_not_used(notes, jvms, monkeypatch):
    notes("Note(k) == k")
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Dother=1")
    notes("Note(k) == k")
    assert jvms[0].poll() is not None and jvms[1].poll() is None


def test_a_jvm_that_died_or_ran_out_of_time_is_replaced(notes, jvms):
    notes("Note(k) == k")
    jvms[0].kill()
    with pytest.raises(TlaconformError, match="did not finish"):
        notes(r"Note(k) == \A i, j \in 1..100000 : i + j > k", timeout=1)
    assert notes("Note(k) == k + 1") == [1, 2, 3, 4]
    assert [each.poll() is None for each in jvms] == [False, False, True]


def test_a_mismatch_is_explained_by_the_same_jvm(tmp_path, jvms):
    class Stuck:
        def up(self, seat):
            pass

        def state(self):
            return {"n": 0, "note": 0}

    write(tmp_path, {"S.tla": module("S", SPEC.format("Note(k) == k")), "S.cfg": CONFIG})
    (suite,) = tlaconform.check(tmp_path / "S.tla", impl=Stuck, cache=False)["suites"]
    assert suite["mismatches"][0]["why"]
    assert len(jvms) == 2 and len(set(jvms)) == 1


def test_a_resting_jvm_takes_no_thread_so_that_python_can_fork(notes, jvms):
    before = set(threading.enumerate())
    notes("Note(k) == k")
    assert jvms[0].poll() is None and set(threading.enumerate()) <= before


LEAVES_A_FORK = """
    import os, signal, sys, time
    import tlaconform
    from tlaconform.tlc import link_pool

    class Any:
        def up(self, seat): pass
        def state(self): return {"n": 0}

    def check():
        tlaconform.check("S.tla", impl=Any, cache=False)
        return link_pool._resting[0].process._child.process.pid

    jvm = check()
    if not os.fork():
        sys.exit(check() == jvm)
    assert os.wait()[1] == 0 and check() == jvm
    if not (fork := os.fork()):
        os.close(1)
        time.sleep(30)
    print(jvm, fork, flush=True)
    if sys.argv[1] == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.parametrize("ending", ["exits", "killed"])
def test_a_fork_has_its_own_jvm_and_none_outlives_its_python(tmp_path, ending):
    spec = module("S", SPEC.format("Note(k) == k"))
    write(tmp_path, {"S.tla": spec, "S.cfg": CONFIG, "main.py": LEAVES_A_FORK})
    (temporary := tmp_path / "temporary").mkdir()
    env = os.environ | {"TMPDIR": str(temporary), "TLACONFORM_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "main.py", ending]
    done = subprocess.run(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE)
    jvm, fork = map(int, done.stdout.split())
    try:
        deadline = time.monotonic() + 20
        while any(temporary.iterdir()) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert [*temporary.iterdir()] == []
        assert not Path(f"/proc/{jvm}/cwd").exists()
    finally:
        os.kill(fork, signal.SIGKILL)
