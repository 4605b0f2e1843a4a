"""Steps that the code takes by itself."""

from functools import partial

import pytest

from models import SPOOL, EagerSpool, LazySpool, ReversingSpool
from support import module, write


@pytest.fixture
def spool(check):
    return partial(check, spec=SPOOL, walks=2)


@pytest.fixture
def spec(tmp_path):
    def written(body, config=""):
        text = module("S", f"EXTENDS Naturals\n{body}")
        return write(tmp_path, {"S.tla": text, "S.cfg": f"INIT Init NEXT Next {config}"}) / "S.tla"

    return written


def changed(base, **members):
    return type("Changed", (base,), members)


def rows(suite, key):
    return {row["name"]: row[key] for row in suite["coverage"]}


def test_only_the_calls_from_where_the_code_rests_are_counted(spool):
    suite = spool(EagerSpool)
    assert suite["exhaustive"]
    # It rests in the 15 states with an empty buffer. 7 have room, and 14 have a line to read.
    assert rows(suite, "total") == {"Flush": 0, "Read": 14, "Write": 14}
    assert rows(suite, "internal") == {"Flush": 14, "Read": 0, "Write": 0}
    assert not any("unchecked" in each for each in suite["not_checked"])


def test_internal_steps_may_come_first(spool):
    suite = spool(LazySpool)
    assert suite["verdict"] == "agree" and suite["internal"] > 0
    assert not any("unchecked" in each or "failures" in each for each in suite["not_checked"])


def test_a_wrong_internal_step_is_found(spool):
    mismatch = spool(ReversingSpool)["mismatches"][0]
    assert (mismatch["kind"], len(mismatch["trace"])) == ("state", 3)
    assert {step["action"] for step in mismatch["trace"][-1]["steps"] if "internal" in step} == {
        "Flush"
    }


def test_it_is_found_through_results_alone(spool):
    def read(self):
        line = (self.disk or self.buffer[-1:] * reverses or self.buffer)[0]
        LazySpool.read(self)
        return line

    members = {"returns": {"Read": "Head(disk)"}, "rejects": IndexError, "read": read}
    outside = changed(LazySpool, state=None, **members)
    reverses = False
    assert spool(outside)["verdict"] == "agree"
    reverses = True
    assert {each["kind"] for each in spool(outside)["mismatches"]} == {"returned"}


def test_restore_is_not_asked_for_a_state_that_the_code_passes_through(spool):
    def restore(cls, state):
        raise AssertionError

    assert spool(changed(EagerSpool, restore=classmethod(restore)))["exhaustive"]


class Unflushed(EagerSpool):
    rejects = (IndexError,)

    def write(self, line):
        self.buffer.append(line if len(self.buffer) < 2 else [][0])


def test_an_internal_action_must_be_taken_unless_never_names_it_too(spool):
    for options in {}, {"budget": 600}:
        errors = spool(Unflushed, **options)["errors"]
        assert [error["message"].split()[0] for error in errors] == ["Flush", "Read"]
        assert 'never = {"Flush"}' in errors[0]["fix"]
    assert spool(changed(Unflushed, never={"Flush", "Read"}))["verdict"] == "agree"
    assert spool(changed(EagerSpool, never={"Flush"}))["internal"] == 14


def test_a_call_that_needs_internal_steps_may_fail_but_not_pretend(spool):
    suite = spool(changed(Unflushed, rejects=()))
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])
    assert 'rejects = {"Write": (IndexError,)}' in suite["errors"][1]["fix"]
    silent = changed(
        Unflushed, read=lambda self: self.disk.pop(0) if self.disk or not self.buffer else None
    )
    assert {each["action"] for each in spool(silent)["mismatches"]} == {"Read"}


def test_a_call_that_is_seen_to_do_nothing_is_not_passed_over_in_silence(spool):
    def write(self, line):
        self.buffer += [line] * (len(self.buffer) < 2)

    suite = spool(changed(LazySpool, write=write))
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", False)
    assert any(gap.startswith("calls of Write that did nothing") for gap in suite["not_checked"])


def test_a_mismatch_says_which_action_to_make_internal(spool):
    mismatch = spool(changed(EagerSpool, internal=()))["mismatches"][0]
    assert (mismatch["action"], mismatch["if_internal"]) == ("Write", ["Flush"])
    twice = changed(
        EagerSpool, internal=(), write=lambda self, line: self.buffer.extend([line] * 2)
    )
    assert spool(twice)["mismatches"][0]["if_internal"] == []


def test_a_missing_method_may_be_an_internal_action(spool):
    (error,) = spool(changed(EagerSpool, internal=(), flush=None))["errors"]
    assert "no method for Flush" in error["message"] and "`internal`" in error["fix"]


PINGS = r"""
VARIABLE seen
Init == seen = {}
Ping(i, j) == <<i, j>> \notin seen /\ seen' = seen \cup {<<i, j>>}
Next == \E i, j \in 1..2 : Ping(i, j)
"""


class Pinger:
    """Each node pings itself as it starts."""

    internal = {"Ping": "i = j"}  # noqa: RUF012
    rejects = (KeyError,)

    def __init__(self):
        self.unsent = {(1, 2), (2, 1)}

    def ping(self, i, j):
        assert i != j
        self.unsent.remove((i, j))

    def state(self):
        return {"seen": {(1, 1), (1, 2), (2, 1), (2, 2)} - self.unsent}


@pytest.mark.parametrize("more", ["", '/\\ TLCGet("distinct") >= 0'], ids=["link", "checker"])
def test_a_condition_picks_the_internal_steps(check, spec, more):
    text = "INSTANCE TLC" + PINGS.replace("Ping(i, j) ==", f"Ping(i, j) == TRUE {more} /\\")
    suite = check(Pinger, spec(text))
    assert suite["exhaustive"], suite
    assert (suite["transitions"], suite["refusals"], suite["internal"]) == (4, 4, 2)


COUNTDOWN = r"""
VARIABLES left, rounds
Init == left = 0 /\ rounds = 0
Start == left = 0 /\ left' = 5 /\ rounds' = 1 - rounds
Tick == left > 0 /\ left' = left - 1 /\ UNCHANGED rounds
Next == Start \/ Tick
"""


class Countdown:
    internal = ("Tick",)
    rounds = 0

    def start(self):
        self.rounds = 1 - self.rounds

    def state(self):
        return {"left": 0, "rounds": self.rounds}


def test_the_bound_makes_a_run_undecided(check, spec):
    assert check(Countdown, spec(COUNTDOWN), max_internal=5)["exhaustive"]
    suite = check(Countdown, spec(COUNTDOWN), max_internal=4)
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])
    assert suite["errors"][0]["message"].startswith("undecided: ")
    assert suite["errors"][0]["detail"] == "after Init, Start"
    assert "--max-internal" in suite["errors"][0]["fix"]


def test_it_does_so_too_where_the_steps_are_hidden(check, spec):
    text = COUNTDOWN.replace("left = 0 /\\ left' = 5", "left' = (IF left = 0 THEN 9 ELSE left)")
    driver = changed(Countdown, state=None, returns={"Start": "left"}, start=lambda self: 0)
    assert check(driver, spec(text))["verdict"] == "agree"
    suite = check(driver, spec(text), max_internal=2)
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])


RESENDING = r"""
VARIABLES n, copies
Init == n = 0 /\ copies = 0
Add == n' = (n + 1) % 3 /\ UNCHANGED copies
Resend == copies' = copies + 1 /\ UNCHANGED n
Next == Add \/ Resend
Few == copies <= 2
"""


class Adder:
    internal = ("Resend",)
    n = copies = 0
    step, resends = 1, 0

    def add(self):
        self.n, self.copies = (self.n + self.step) % 3, self.copies + self.resends

    def state(self):
        return {"n": self.n, "copies": self.copies}


def test_a_constraint_on_internal_steps_neither_blames_nor_conceals(check, spec):
    model = spec(RESENDING, "CONSTRAINT Few")
    assert check(changed(Adder, step=2), model)["verdict"] == "disagree"
    suite = check(changed(Adder, resends=2), model)
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])
    assert "in place of a CONSTRAINT" in suite["errors"][0]["fix"]


def test_shards_add_up_and_one_step_can_be_repeated(spool):
    shards = [spool(EagerSpool, shard=(number, 2)) for number in (1, 2)]
    assert sum(each["checked"] for each in shards) == 28
    assert spool(ReversingSpool, only="Write")["verdict"] == "disagree"
