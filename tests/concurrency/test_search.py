"""Which schedules the search tries, which it skips, and what it reports."""

import dis
import fcntl
import heapq
import os
import sys
import tempfile
import threading
import types
import weakref
from collections import defaultdict
from pathlib import Path

import pytest

import tlaconform
from concurrency_support import COUNTER, CounterDriver, agrees, kinds
from support import module, write
from tlaconform.scheduling.value_stack import stack_effect, stack_ends

THIS = sys.modules[__name__]
global_count = 0


def found_after(suite):
    (mismatch,) = suite["mismatches"]
    return mismatch["concurrent"]["found_after"]


class Slots:
    __slots__ = ("count",)


class Thing:
    pass


def _cell():
    count = 0

    def write(value):
        nonlocal count
        count = value

    return lambda: count, write


def _class():
    shared = type("Shared", (), {"count": 0})
    instance = shared()
    return lambda: instance.count, lambda value: setattr(shared, "count", value)


def _global():
    def write(value):
        global global_count
        global_count = value

    return lambda: THIS.global_count, write


def _slot():
    holder = Slots()
    return lambda: getattr(holder, "count"), lambda value: setattr(holder, "count", value)  # noqa: B009


def _item():
    table = defaultdict(int)
    return lambda: table.get("count"), lambda value: table.update(count=value)


def _length():
    items = []
    return lambda: len(items), lambda value: items.__setitem__(slice(None), [0] * value)


def _iteration():
    heap = [0]
    return lambda: [*(value for value in heap)][0], lambda value: heapq.heapreplace(heap, value)  # noqa: RUF015


def _weak():
    table, key = weakref.WeakKeyDictionary(), Thing()
    return lambda: table.get(key), lambda value: table.update({key: value})


def _file():
    folder = tempfile.TemporaryDirectory()

    def write(value):
        (draft := Path(folder.name, str(threading.get_ident()))).write_text(str(value))
        os.replace(draft, Path(folder.name, "count"))

    return lambda: int(Path(folder.name, "count").read_text()), write


@pytest.mark.parametrize(
    "storage", [_cell, _class, _global, _slot, _item, _length, _iteration, _weak, _file]
)
def test_a_lost_update_in_each_kind_of_memory_is_found_from_its_race(check, storage):
    class Stored:
        def __init__(self):
            self.read, self.write = storage()
            self.write(0)

        def increment(self):
            self.write((self.read() + 1) % 10)

        def state(self):
            return {"count": self.read()}

    assert found_after(check(Stored, COUNTER, concurrent=2, schedules=8, walks=0)) <= 4


def _for_loop(rounds):
    for _ in range(rounds):
        pass


def _while_loop(rounds):
    while rounds:
        rounds -= 1


@pytest.mark.parametrize(("work", "rounds"), [(_for_loop, 25_000), (_while_loop, 1000)])
def test_length_hides_no_race(check, work, rounds):
    class Long(CounterDriver):
        def increment(self):
            work(rounds)
            self.add_one()
            work(rounds)

    assert found_after(check(Long, COUNTER, concurrent=2, schedules=3, walks=0)) <= 3


@pytest.mark.parametrize("is_locked", [True, False])
def test_a_lock_on_a_file_is_waited_for(check, tmp_path, is_locked):
    class FileLocked(CounterDriver):
        def increment(self):
            with open(tmp_path / "lock", "w") as file:
                fcntl.flock(file, fcntl.LOCK_EX if is_locked else fcntl.LOCK_SH)
                self.add_one()

    suite = check(FileLocked, COUNTER, concurrent=2, schedules=40)
    assert kinds(suite) == (set() if is_locked else {"race"})


def test_what_only_the_record_of_a_run_holds_is_let_go_before_a_wait(check):
    class Permit:
        def __init__(self, lock):
            lock.acquire()
            self.lock = lock

        def __del__(self):
            self.lock.release()

    class Counted(CounterDriver):
        lock = threading.Lock()

        def increment(self):
            for is_last in False, True:
                permits = [Permit(self.lock)]
                if permits and is_last:
                    self.add_one()
                del permits

    assert agrees(check(Counted, COUNTER, concurrent=2, schedules=60))


def two_counters(folder):
    text = """
        EXTENDS Naturals
        VARIABLES a, b
        Init == a = 0 /\\ b = 0
        AddA == a' = (a + 1) % 3 /\\ UNCHANGED b
        AddB == b' = (b + 1) % 3 /\\ UNCHANGED a
        Next == AddA \\/ AddB
        """
    write(folder, {"Two.tla": module("Two", text), "Two.cfg": "INIT Init\nNEXT Next"})
    return folder / "Two.tla"


class TwoCounters:
    def __init__(self):
        self.counts = {"a": 0, "b": 0}

    def add(self, name):
        self.counts[name] = (self.counts[name] + 1) % 3

    def add_a(self):
        self.add("a")

    def add_b(self):
        self.add("b")

    def state(self):
        return self.counts


def test_each_different_failure_is_reported_once(tmp_path):
    class TwoFaults(TwoCounters):
        def add_b(self):
            self.counts["b"] = (self.counts["b"] + 1) % 3

    def headlines(driver):
        (suite,) = tlaconform.check(two_counters(tmp_path), impl=driver, concurrent=3)["suites"]
        return sorted(mismatch["message"].partition(":")[0] for mismatch in suite["mismatches"])

    assert headlines(TwoFaults) == ["AddA || AddA", "AddB || AddB"]
    assert headlines(TwoCounters) == ["AddA || AddA"]


class Locked(TwoCounters):
    lock = threading.Lock()

    def add(self, name):
        with self.lock:
            super().add(name)


def test_a_default_run_ends_once_nothing_new_is_left(tmp_path):
    text = "VARIABLE on\nInit == on = FALSE\nSet == on' = TRUE\nNext == Set"
    write(tmp_path, {"Flag.tla": module("Flag", text), "Flag.cfg": "INIT Init\nNEXT Next"})

    class Flag:
        on = False

        def set(self):
            self.on = True

        def state(self):
            return {"on": self.on}

    (suite,) = tlaconform.check(tmp_path / "Flag.tla", impl=Flag, concurrent=2)["suites"]
    assert agrees(suite) and not suite["exhaustive"]
    assert 200 <= suite["schedules"] < 10_000


def test_calls_that_the_run_had_no_time_for_are_named_with_that_reason(tmp_path):
    options = {"impl": Locked, "concurrent": 2, "schedules": 1}
    (suite,) = tlaconform.check(two_counters(tmp_path), **options)["suites"]
    (gap,) = [gap for gap in suite["not_checked"] if "add_b" in gap]
    assert "ran out" in gap and "rejects" not in gap


def test_calls_that_disable_each_other_only_in_a_rare_state_are_tried(tmp_path):
    text = """
        EXTENDS Naturals
        VARIABLES day, taken
        Init == day = 0 /\\ taken = {}
        Wait == day < 400 /\\ day' = day + 1 /\\ taken' = {}
        Take(k) == k \\notin taken /\\ (day = 200 => taken = {})
                   /\\ taken' = taken \\cup {k} /\\ UNCHANGED day
        Next == Wait \\/ \\E k \\in 1..2 : Take(k)
        """
    write(tmp_path, {"Rare.tla": module("Rare", text), "Rare.cfg": "INIT Init\nNEXT Next"})

    class LockedByKey:
        rejects = (KeyError,)

        def __init__(self, state):
            self.day, self.taken = state["day"], set(state["taken"])
            self.locks = {1: threading.Lock(), 2: threading.Lock()}

        @classmethod
        def restore(cls, state):
            return cls(state)

        def wait(self):
            with self.locks[1], self.locks[2]:
                if self.day == 400:
                    raise KeyError
                self.day, self.taken = self.day + 1, set()

        def take(self, k):
            with self.locks[k]:
                if k in self.taken or (self.day == 200 and self.taken):
                    raise KeyError
                self.taken.add(k)

        def state(self):
            return {"day": self.day, "taken": self.taken}

    options = {"impl": LockedByKey, "concurrent": 2, "walks": 0, "schedules": 100}
    (mismatch,) = tlaconform.check(tmp_path / "Rare.tla", **options)["suites"][0]["mismatches"]
    assert mismatch["message"].startswith(("Take(1) || Take(2)", "Take(2) || Take(1)"))


def test_a_call_is_overtaken_by_one_that_disables_it_and_one_that_takes_its_place(tmp_path):
    text = """
        VARIABLE owner
        Init == owner = "none"
        Try(c) == owner' = IF owner = "none" THEN c ELSE owner
        Release(c) == owner = c /\\ owner' = "none"
        Expire == owner' = "none"
        Next == Expire \\/ \\E c \\in {"a", "b"} : Try(c) \\/ Release(c)
        """
    write(tmp_path, {"Lease.tla": module("Lease", text), "Lease.cfg": "INIT Init\nNEXT Next"})

    class GetThenDelete:
        clients, rejects = "c", (KeyError,)

        def __init__(self):
            self.store = {}

        def try_(self, c):
            self.store.setdefault("owner", c)

        def release(self, c):
            if self.store.get("owner") != c:
                raise KeyError(c)
            self.expire()

        def expire(self):
            self.store.pop("owner", None)

        def state(self):
            return {"owner": self.store.get("owner", "none")}

    options = {"impl": GetThenDelete, "concurrent": 2, "walks": 0, "schedules": 100}
    assert kinds(tlaconform.check(tmp_path / "Lease.tla", **options)["suites"][0]) == {"race"}


def _codes(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


@pytest.mark.parametrize("name", ["asyncio/base_events", "typing", "dataclasses", "contextlib"])
def test_the_depth_of_the_stack_is_the_same_on_every_way_to_an_instruction(name):
    """Operands are read at that depth, so this must hold on each Python that reads them."""
    file = Path(os.__file__).parent / f"{name}.py"
    for code in _codes(compile(file.read_bytes(), file, "exec")):
        instructions = [*dis.get_instructions(code)]
        ends = stack_ends(code, instructions)
        assert ends[0] <= min(ends.values()) and max(ends.values()) <= ends[0] + code.co_stacksize
        for jump in (e for e in instructions if e.opcode in dis.hasjrel and e.offset in ends):
            assert ends[jump.argval] == ends[jump.offset] + stack_effect(jump, jumps=True)
