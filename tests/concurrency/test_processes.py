"""PlusCal processes: each interleaving of labels is forced on real threads or tasks."""

import asyncio
import threading
from contextlib import nullcontext
from typing import ClassVar

import pytest

from concurrency_support import agrees, kinds
from support import ROOT, module, run, run_json, write

LOCKED = ROOT / "tests/data/specs/LockedCounter.tla"


class Counter:
    def __init__(self):
        self.lock, self.count, self.held = self.new_lock(), 0, False

    def new_lock(self):
        return threading.Lock()

    def state(self):
        return {"count": self.count, "held": self.held}


class OnThreads(Counter):
    def process(self, id):
        # tla: Acquire
        with self.lock:
            self.held = True
            seen = self.count  # tla: Read
            # tla: Write
            self.count = sum(
                each
                for each in (seen, 1)  # A long statement is reported more than once.
            )
            self.held = False  # tla: Release


class OnTasks(Counter):
    def new_lock(self):
        return asyncio.Lock()

    async def process(self, id):
        # tla: Acquire
        async with asyncio.timeout(None), self.lock:
            self.held = True
            # tla: Read
            seen = self.count
            await asyncio.sleep(1)
            # tla: Write
            self.count = seen + 1
            # tla: Release
            self.held = False


class Spinning(Counter):
    def process(self, id):
        while self.held:  # tla: Acquire
            pass
        self.held = True
        seen = self.count  # tla: Read
        self.count = seen + 1  # tla: Write
        self.held = False  # tla: Release


class OnCondition(Counter):
    def new_lock(self):
        return threading.Condition()

    def process(self, id):
        # tla: Acquire
        with self.lock:
            self.lock.wait_for(lambda: not self.held)
            self.held = True
        seen = self.count  # tla: Read
        self.count = seen + 1  # tla: Write
        # tla: Release
        with self.lock:
            self.held = False
            self.wake()

    def wake(self):
        self.lock.notify()


def increment(counter):
    with counter.lock:
        counter.held = True
        seen = counter.count
        counter.count = seen + 1
        counter.held = False


class WithLabels(Counter):
    labels: ClassVar = {
        "Acquire": (increment, "with counter.lock:"),
        "Read": (increment, "seen = counter.count"),
        "Write": (increment, "counter.count = seen + 1"),
        "Release": (increment, "counter.held = False"),
    }

    def process(self, id):
        increment(self)


@pytest.mark.parametrize("driver", [OnThreads, OnTasks, Spinning, OnCondition, WithLabels])
def test_correct_processes_agree_on_every_interleaving(check, driver):
    suite = check(driver, LOCKED, walks=20)
    assert agrees(suite)
    assert suite["exhaustive"]
    assert suite["refusals"] == 36


@pytest.mark.parametrize("base", [OnThreads, OnTasks, WithLabels])
def test_a_process_without_its_lock_is_accepted(check, base):
    class Unlocked(base):
        def new_lock(self):
            return nullcontext()

    (mismatch,) = check(Unlocked, LOCKED)["mismatches"]
    assert mismatch["kind"] == "accepted"
    assert [step["action"] for step in mismatch["trace"]] == ["Acquire", "Acquire"]
    assert len({e["thread"] for e in mismatch["timeline"] if e["event"] == "takes"}) == 2


def test_a_process_that_is_never_woken_is_stuck(check):
    class Silent(OnCondition):
        def wake(self):
            pass

    assert kinds(check(Silent, LOCKED, walks=10)) == {"stuck"}


def test_a_process_at_another_label_differs_in_pc(check):
    class Skipping(Counter):
        def process(self, id):
            with self.lock:  # tla: Acquire
                self.held = True
                seen = self.count  # tla: Read
                if seen == 0:
                    self.count = seen + 1  # tla: Write
                self.held = False  # tla: Release

    assert check(Skipping, LOCKED)["mismatches"][0]["path"].startswith("pc[")


def test_a_label_without_a_marker_is_an_error_with_its_line(check):
    class Unmarked(WithLabels):
        labels: ClassVar = {k: v for k, v in WithLabels.labels.items() if k != "Write"}

    (error,) = check(Unmarked, LOCKED)["errors"]
    assert error["message"] == "the code has no marker for Write"
    assert "Write:" in LOCKED.read_text().splitlines()[error["line"] - 1]


def test_a_marker_without_a_label_is_an_error_with_its_line(check):
    class Stray(OnThreads):
        def helper(self):
            return 1  # tla: Writ

    (error,) = check(Stray, LOCKED)["errors"]
    assert (error["message"], error["fix"]) == ("the spec has no label Writ", "did you mean Write?")
    assert error["line"] == Stray.helper.__code__.co_firstlineno + 1


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ((increment, "counter.held"), "has 2 lines with that text"),
        ((increment, "nothing like it"), "has no line with that text"),
        ((len, "x"), "which has no Python source"),
        ("seen = counter.count", "no function with the text of a line"),
    ],
)
def test_a_bad_entry_of_labels_is_an_error(check, entry, message):
    class Bad(WithLabels):
        labels: ClassVar = WithLabels.labels | {"Read": entry}

    (error,) = check(Bad, LOCKED)["errors"]
    assert message in error["message"]


MIXED = """
EXTENDS Naturals, Sequences
(* --algorithm Mixed
variables box = 0, total = 0;
procedure add(amount) begin
  Add: total := total + amount; return;
end procedure;
process producer = "p" variable sent = 0; begin
  Send: while sent < 2 do await box = 0; box := 1; sent := sent + 1; end while;
end process;
process consumer = "c" begin
  Take: while TRUE do
    await box = 1; box := 0;
    either call add(1); or call add(2); end either;
  end while;
end process;
end algorithm; *)
"""
MIXED_DRIVER = """
import time

class Driver:
    box = total = 0

    def process(self, id):
        self.producer() if id == "p" else self.consumer()

    def producer(self):
        sent = 0
        # tla: Send
        while sent < 2:
            while self.box:
                time.sleep(0.01)
            self.box, sent = 1, sent + 1

    def consumer(self):
        # tla: Take
        while True:
            if not self.box:
                continue
            self.box = 0
            self.add(AMOUNT)

    def add(self, amount):
        self.total += amount  # tla: Add

    def state(self):
        return {"box": self.box, "total": self.total}
"""


@pytest.mark.parametrize(("amount", "code"), [(2, 0), (3, 1)])
def test_single_processes_procedures_and_choices(tmp_path, amount, code):
    files = {
        "Mixed.tla": module("Mixed", MIXED),
        "Mixed.cfg": "SPECIFICATION Spec\nCONSTANT defaultInitValue = defaultInitValue\n",
        "mixed.py": MIXED_DRIVER.replace("AMOUNT", str(amount)),
    }
    done = run(write(tmp_path, files), "check", "Mixed.tla", "--impl", "mixed.py")
    assert done.returncode == code, done.output


@pytest.mark.parametrize(
    ("body", "parameter"),
    [
        ("begin Up: n := n + 1; Down: n := n - 1; goto Up;", ""),
        (
            "process P \\in {1, 2} begin Up: while TRUE do n := 1 - n; end while; end process;",
            ", id",
        ),
    ],
    ids=["without processes", "without pc"],
)
def test_an_algorithm_with_less_structure(tmp_path, body, parameter):
    text = f"EXTENDS Naturals\n(* --algorithm A\nvariable n = 0;\n{body}\nend algorithm; *)"
    down = "" if parameter else "self.n -= 1  # tla: Down"
    driver = f"""
        class Driver:
            n = 0
            def process(self{parameter}):
                while True:
                    self.n = 1 - self.n  # tla: Up
                    {down}
            def state(self):
                return {{"n": self.n}}
        """
    write(tmp_path, {"A.tla": module("A", text), "A.cfg": "SPECIFICATION Spec", "a.py": driver})
    (suite,) = run_json(tmp_path, "check", "A.tla", "--impl", "a.py").json["suites"]
    assert agrees(suite) and suite["exhaustive"]


def test_the_skeleton_of_init_runs_up_to_its_first_step(tmp_path):
    write(tmp_path, {file.name: file.read_text() for file in (LOCKED, LOCKED.with_suffix(".cfg"))})
    assert run(tmp_path, "init", LOCKED.name).returncode == 0
    driver = tmp_path / "locked_counter_driver.py"
    head, rest = driver.read_text().split("    def __init__", 1)
    driver.write_text(
        f"{head}    def unused{rest}\n\nLockedCounterDriver.state = lambda self: {{'count': 0}}\n"
    )
    (suite,) = run_json(tmp_path, "check").json["suites"]
    assert [(e["kind"], e["action"]) for e in suite["mismatches"]] == [("unimplemented", "Acquire")]


@pytest.mark.parametrize("driver", [OnThreads, OnTasks, OnCondition])
def test_correct_processes_agree_with_switches_inside_their_labels(check, driver):
    suite = check(driver, LOCKED, concurrent=3, schedules=150)
    assert agrees(suite)
    assert (suite["schedules"], suite["exhaustive"]) == (150, False)


def test_a_label_whose_code_is_not_atomic_is_a_race(check):
    (mismatch,) = check(Spinning, LOCKED, concurrent=2)["mismatches"]
    assert mismatch["kind"] == "race"
    assert [[call["action"] for call in each] for each in mismatch["concurrent"]["threads"]] == [
        ["Acquire"],
        ["Acquire"],
    ]
    assert all(each["thread"].startswith("process ") for each in mismatch["timeline"])
