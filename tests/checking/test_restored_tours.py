"""A restored driver goes on by real steps, so that damage which a step leaves behind shows."""

import subprocess
import sys

import pytest

from support import module, run_json, write

BINS = r"""
    EXTENDS Naturals
    VARIABLE bins
    Init == bins = [k \in 1..3 |-> 0]
    Add(k) == bins[k] < 6 /\ bins' = [bins EXCEPT ![k] = @ + 1]
    Take(k) == bins[k] > 0 /\ bins' = [bins EXCEPT ![k] = @ - 1]
    Clear(k) == bins' = [bins EXCEPT ![k] = 0]
    Next == \E k \in 1..3 : Add(k) \/ Take(k) \/ Clear(k)
"""
DRIVERS = """
    class Bins:
        def __init__(self):
            self.bins, self.full = [0, 0, 0], set()

        @classmethod
        def restore(cls, state):
            driver = cls()
            driver.bins = [*state["bins"]]
            driver.full = {k for k in (1, 2, 3) if driver.bins[k - 1] == 6}
            return driver

        def add(self, k):
            self.bins[k - 1] += k not in self.full
            self.full |= {k} if self.bins[k - 1] == 6 else set()

        def take(self, k):
            self.bins[k - 1] -= 1
            self.full.discard(k)

        def clear(self, k):
            self.bins[k - 1] = 0
            self.full.discard(k)

        def state(self):
            return {"bins": self.bins}

    class StaysFull(Bins):
        def clear(self, k):
            if sum(self.bins) < 17:
                self.full.discard(k)
            self.bins[k - 1] = 0

    class BadlyRestored(Bins):
        @classmethod
        def restore(cls, state):
            driver = super().restore(state)
            driver.take = lambda k: driver.bins.__setitem__(k - 1, driver.bins[k - 1] - 1)
            return driver
"""


@pytest.fixture
def check_bins(tmp_path):
    files = {"Bins.tla": module("Bins", BINS), "Bins.cfg": "INIT Init NEXT Next", "d.py": DRIVERS}
    write(tmp_path, files)

    def check(driver, *options):
        done = run_json(tmp_path, "check", "Bins.tla", "--impl", f"d.py:{driver}", *options)
        return done.json["suites"][0]

    return check


def test_right_code_agrees_with_fewer_drivers_than_transitions(check_bins):
    suite = check_bins("Bins")
    assert suite["exhaustive"] and suite["transitions"] > 2000 > suite["drivers"]


def test_a_fault_of_history_is_found_without_walks_and_shown_from_the_start(check_bins):
    (mismatch,) = check_bins("StaysFull", "--walks", "0")["mismatches"]
    assert [step["action"] for step in mismatch["trace"]] == ["Add"] * 17 + ["Clear", "Add"]


def test_a_fault_that_needs_restore_is_repeated_from_there(check_bins, tmp_path):
    assert check_bins("BadlyRestored", "--repro", "repro")["verdict"] == "disagree"
    (test,) = (tmp_path / "repro").glob("test_*.py")
    assert "restore=True" in test.read_text() and "driver.take(" in test.read_text()
    command = [sys.executable, "-m", "pytest", "-q", test]
    assert "1 failed" in subprocess.run(command, capture_output=True, text=True).stdout
