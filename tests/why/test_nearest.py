"""The reason is about the branch, and the value of an `\\E`, that is most like what was shown."""

import pytest

import tlaconform
from explore_support import model
from logs_support import write_logs
from support import module, write
from tlaconform.statespace.calls import Call, Frame, Step
from tlaconform.values.loose import Items
from tlaconform.why.explain import Question, explain
from tlaconform.why.locator import Asked

AUCTION = r"""
    EXTENDS Naturals
    CONSTANT Lots
    VARIABLES best, mail
    Bids == {[kind |-> "bid", price |-> n] : n \in {1, 5, 8, 9}}
    Init == best = [l \in Lots |-> 0] /\ mail = Bids \cup {[kind |-> "ask", price |-> 5]}
    Take(l) == \E m \in mail : /\ m.kind = "bid"
                               /\ m.price > best[l]
                               /\ best' = [best EXCEPT ![l] = m.price]
                               /\ UNCHANGED mail
    Match(l, p) == /\ \E m \in mail : m.price > best[l] /\ m.kind = "bid" /\ m.price = p
                   /\ UNCHANGED <<best, mail>>
    Next == \E l \in Lots : Take(l) \/ \E p \in 1..9 : Match(l, p)
"""
TOO_LOW = "m.price > best[l]"


@pytest.fixture
def spec(tmp_path):
    config = "CONSTANT Lots = {l1, l2} INIT Init NEXT Next"
    files = {"Auction.tla": module("Auction", AUCTION), "Auction.cfg": config}
    return write(tmp_path, files) / "Auction.tla"


def take(price):
    return {"action": "Take", "args": ["l2"], "state": {"best[l2]": price}}


def reasons(spec, *lines):
    (log,) = write_logs(spec.parent, run=lines)
    return tlaconform.validate(log, spec)["unexplained"]["why"]


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param([take(9), take(5)], id="disabled"),
        pytest.param([take(8), take(5)], id="allowed for another value"),
        pytest.param([take(8), {"state": {"best[l2]": 5}}], id="any step"),
        pytest.param([take(8), {"action": "Match", "args": ["l2", 5]}], id="an argument"),
        pytest.param([take(8), {"action": "Take", "state": {"best[l2]": 5}}], id="no argument"),
    ],
)
def test_a_line_is_explained_by_the_message_that_it_is_about(spec, lines):
    last = reasons(spec, *lines)[-1]
    assert (last["text"], last["values"]["m.price"]) == (TOO_LOW, 5)


def test_a_value_that_no_message_has_is_said_to_be_lacking(spec):
    *_, aside, last = reasons(spec, take(9), take(4))
    assert aside["text"].startswith(r"\E m \in mail") and "mail" in aside["values"]
    assert (last["text"], last["values"]["m.price"]) == (TOO_LOW, 5)


def test_of_allowed_steps_the_nearest_is_explained(spec):
    assert reasons(spec, take(6))[-1]["values"]["m.price"] == 5


@pytest.mark.parametrize(("first", "kind"), [(9, "accepted"), (8, "state")])
def test_a_driver_is_explained_by_the_message_that_it_took(spec, first, kind):
    class Driver:
        rejects = ValueError

        def __init__(self):
            self.best = {"l1": 0, "l2": 0}

        def take(self, lot):
            self.best[str(lot)] = 5 if self.best[str(lot)] else first

        def state(self):
            return {"best": self.best}

    (suite,) = tlaconform.check(spec, impl=Driver, never=["Match"], walks=0)["suites"]
    (mismatch,) = suite["mismatches"]
    last = mismatch["why"][-1]
    assert (mismatch["kind"], last["text"], last["values"]["m.price"]) == (kind, TOO_LOW, 5)


def last_reason(tmp_path, body, question):
    (why,) = explain(model(tmp_path, body), [question])
    return why.reasons[-1].text, why.reasons[-1].role, dict(why.reasons[-1].values)


START = {"x": 20, "y": 0}


@pytest.mark.parametrize("numbers", ["Nat", r"Nat \ {0}", "0..1000000"])
def test_a_set_that_cannot_be_listed_is_tried_with_what_the_step_gives(tmp_path, numbers):
    body = rf"""
        Raise(b) == b > x /\ x' = b /\ y' = y
        Guess == \E b \in {numbers} : b > x /\ x' = b /\ y' = y
        Next == Guess \/ \E b \in {numbers} : Raise(b)
    """
    given = Question(Step("Raise", (9,), disabled=True), START)
    assert last_reason(tmp_path, body, given) == ("b > x", "is false", {"b": 9, "x": 20})
    shown = Question(Step("Guess", disabled=True), START, shown=[(("x", ()), 9)])
    assert last_reason(tmp_path, body, shown) == ("b > x", "is false", {"b": 9, "x": 20})
    outside = Question(Step("Raise", (-9,), disabled=True), START)
    assert last_reason(tmp_path, body, outside)[1] == "offers no such call"
    call = Call((Frame("Guess"),), (("b", 30),))
    refused = Question(Step("Guess", state={"x": 30, "y": 0}, call=call), START)
    assert last_reason(tmp_path, body, refused)[1] == "allows the call"


@pytest.mark.parametrize(
    ("quorum", "expected"), [((2, 3), "is false"), ((1, 3), "offers no such choice")]
)
def test_a_guard_is_explained_for_the_witness_that_a_line_names(tmp_path, quorum, expected):
    body = r"""
        Backed == \E Q \in {{1, 2}, {2, 3}} : Q \subseteq {1, 2}
        Win == (y = 0 \/ Backed) /\ x' = 1 /\ y' = y
        Next == Win
    """
    logged = Asked("Win", (), (("Q", Items(quorum, "either")),))
    question = Question(Step("Win", disabled=True), START, logged=logged)
    assert last_reason(tmp_path, body, question)[1] == expected
