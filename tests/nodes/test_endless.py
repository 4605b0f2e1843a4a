"""Nodes that never end, on a network, against a spec that counts for ever."""

import shlex
import socket
import subprocess
import sys
import time

import pytest

from nodes_support import having
from support import module, run_json, write
from tlaconform.driving.nodes.schedules import read_schedule
from tlaconform.judging.growth import exceeds
from tlaconform.values.model import ModelValue, function

GOSSIP = r"""
    EXTENDS Naturals
    VARIABLES best, msgs, noise
    Nodes == {"a", "b"}
    Init == best = [n \in Nodes |-> 0] /\ msgs = {} /\ noise = 0
    Bump(n) == best' = [best EXCEPT ![n] = @ + 1] /\ msgs' = msgs \cup {best[n] + 1}
    Merge(n) ==
        \E m \in msgs : m > best[n] /\ best' = [best EXCEPT ![n] = m] /\ UNCHANGED msgs
    Next == (\E n \in Nodes : Bump(n) \/ Merge(n)) /\ UNCHANGED noise
"""
DRIVER = """
    import os, random, socket

    BUG = os.environ.get("BUG")

    class Driver:
        nodes, messages, best = "Nodes", "msgs", 0

        def node(self, id):
            udp = socket.socket(type=socket.SOCK_DGRAM)
            udp.bind(("0.0.0.0", 9000))
            while True:
                udp.settimeout(random.uniform(1, 2))
                try:
                    heard = int(udp.recv(99))
                    self.best = heard if BUG == "forgets" else max(heard, self.best)
                except TimeoutError:
                    self.best += 1
                    told = 0 if BUG == "lies" and self.best > 2 else self.best
                    udp.sendto(b"%d" % told, ("node-b" if id == "a" else "node-a", 9000))

        def node_state(self, id):
            return {f"best[{id}]": self.best}

        def message(self, sender, receiver, data):
            return int(data)
"""
CHECK = "check", "Gossip.tla", "--impl", "driver.py"


def gossip(folder, spec=GOSSIP):
    files = {"Gossip.tla": module("Gossip", spec), "Gossip.cfg": "INIT Init\nNEXT Next\n"}
    return write(folder, files | {"driver.py": DRIVER})


def pytest_output(folder, *words):
    command = [sys.executable, "-m", "pytest", "-q", *words]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def test_a_failure_repeats_until_the_code_is_mended(tmp_path, monkeypatch):
    monkeypatch.setenv("BUG", "forgets")
    done = run_json(gossip(tmp_path), *CHECK, "--repro", "repro")
    (mismatch,) = done.json["suites"][0]["mismatches"]
    assert mismatch["path"].startswith("best") and mismatch["actual"] < mismatch["expected"]
    repeat = *shlex.split(mismatch["repeat"])[1:], "--schedules", 1
    assert run_json(tmp_path, *repeat).returncode == 1
    assert "1 failed" in pytest_output(tmp_path, "repro")
    monkeypatch.delenv("BUG")
    assert run_json(tmp_path, *repeat).returncode == 0


def test_a_wrong_send_is_refused_under_pytest(tmp_path, monkeypatch):
    monkeypatch.setenv("BUG", "lies")
    suite = '[tool.tlaconform.suites.gossip]\nspec = "Gossip.tla"\nimpl = "driver.py"\n'
    test = 'from tlaconform.pytest_plugin import suite_tests\ntest_it = suite_tests("gossip")\n'
    write(gossip(tmp_path), {"pyproject.toml": suite, "test_it.py": test})
    output = pytest_output(tmp_path)
    assert "FAILED test_it.py::test_it[runs]" in output and "no step explains this" in output


def test_a_variable_that_can_get_smaller_has_no_ceiling(check, tmp_path):
    text = r"""
        EXTENDS Naturals
        VARIABLES count, rounds
        Init == count = 0 /\ rounds = 0
        Add == count < 40 /\ count' = count + 1 /\ UNCHANGED rounds
        Wrap == count = 40 /\ count' = 0 /\ rounds' = rounds + 1
        Next == Add \/ Wrap
    """
    write(tmp_path, {"Wrap.tla": module("Wrap", text), "Wrap.cfg": "INIT Init\nNEXT Next\n"})

    class Laps:
        nodes, laps = ["a"], 0

        def node(self, id):
            time.sleep(1)
            self.laps = 15  # more steps than the first, short search takes
            time.sleep(1)

        def node_state(self, id):
            return {"count": 0, "rounds": self.laps}

    suite = check(Laps, tmp_path / "Wrap.tla", schedules=1, budget=30, max_internal=1000)
    assert suite["verdict"] == "agree"


def test_a_hidden_counter_leaves_a_failure_undecided(tmp_path, monkeypatch):
    monkeypatch.setenv("BUG", "lies")
    spec = GOSSIP.rstrip() + r" \/ (noise' = noise + 1 /\ UNCHANGED <<best, msgs>>)"
    spec = spec.replace("Next == (", "Next == ((").replace("UNCHANGED noise", "UNCHANGED noise)")
    done = run_json(gossip(tmp_path, spec + "\n"), *CHECK, "--budget", 4, "--max-internal", 5)
    (error, *_) = done.json["suites"][0]["errors"]
    assert done.returncode == 2 and error["message"].startswith("undecided")
    assert "give noise; or bound the model with a CONSTRAINT" in error["fix"]


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [
        (-1, 0),
        (ModelValue("None"), 0),
        ((1,), (1, 0)),
        (frozenset([1]), frozenset([1, 2])),
        (function({"term": 1, "role": "a"}), function({"term": 2, "role": "b"})),
    ],
)
def test_values_grow_by_numbers_keys_and_elements(smaller, larger):
    assert exceeds(larger, smaller)
    assert not exceeds(smaller, larger) and not exceeds(larger, larger)


def test_the_word_for_a_long_run_has_its_length():
    word = "schedule@5ee2d1f9/788965a8/long/900:1-1s2.534"
    assert str(read_schedule(word)) == word and read_schedule(word).turns_of_a_repetition == 1800


CLOCKED = r"""
    EXTENDS Naturals
    VARIABLES now, count
    Init == now = 0 /\ count = 0
    Tick == now' = now + 1 /\ UNCHANGED count
    Add == now > 2 * count /\ count' = count + 1 /\ UNCHANGED now
    Next == Tick \/ Add
    Bound == now <= 6 /\ count <= 3
    TypeOK == now <= 7
"""


class Counts:
    nodes, count = ["a"], 0

    def node(self, id):
        for count in self.counts:
            self.count = count
            time.sleep(1)

    def node_state(self, id):
        return {"count": self.count}


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [((1, 2, 3, 4), "agree"), ((1, 9), "agree"), ((1, 900), "error"), ((1, 3, 2), "disagree")],
)
def test_a_run_is_decided_at_the_edge_of_the_constraint(check, tmp_path, counts, verdict):
    config = "INIT Init\nNEXT Next\nCONSTRAINT Bound\nINVARIANT TypeOK\n"
    write(tmp_path, {"Clocked.tla": module("Clocked", CLOCKED), "Clocked.cfg": config})
    suite = check(having(Counts, counts=counts), tmp_path / "Clocked.tla", schedules=1)
    assert suite["verdict"] == verdict


REPORTS = r"""
    EXTENDS Naturals
    VARIABLES count, msgs
    Init == count = 0 /\ msgs = {}
    Add == count' = count + 1 /\ UNCHANGED msgs
    Report == \E kind \in 1..8 : msgs' = msgs \cup {<<kind, count>>} /\ UNCHANGED count
    Next == Add \/ Report
"""


class ReportsLate:
    """It puts a message together, counts on for a long time, and only then sends that."""

    nodes, messages, faults, count = ["a"], "msgs", (), 0

    def node(self, id):
        udp = socket.socket(type=socket.SOCK_DGRAM)
        udp.bind(("127.0.0.1", 9000))
        for count in range(1, 13):
            self.count = count
            time.sleep(1)
        for reported in self.reported:
            udp.sendto(b"%d" % reported, ("127.0.0.1", 9000))

    def node_state(self, id):
        return {"count": self.count}

    def message(self, sender, receiver, data):
        return 8, int(data)


@pytest.mark.parametrize(("reported", "verdict"), [((2, 5, 9), "agree"), ((2, -1), "disagree")])
def test_a_message_may_be_sent_long_after_its_step(check, tmp_path, reported, verdict):
    files = {"Reports.tla": module("Reports", REPORTS), "Reports.cfg": "INIT Init\nNEXT Next\n"}
    write(tmp_path, files)
    driver = having(ReportsLate, reported=reported)
    suite = check(driver, tmp_path / "Reports.tla", schedules=1, budget=30)
    assert suite["verdict"] == verdict
