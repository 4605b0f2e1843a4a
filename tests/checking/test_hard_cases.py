"""What the headers of the hard cases say about drivers. The explorer's tests have their graphs."""

import pytest

from support import ROOT

CASES = ROOT / "tests" / "data" / "hard-cases"


def driver(**actions):
    """Each action gives what it changes, from the state and its arguments."""

    class Driver:
        def __init__(self, state):
            self.now = state

        def state(self):
            return self.now

    for name, change in actions.items():
        setattr(Driver, name, lambda self, *a, f=change: self.now.update(f(self.now, *a)))
    return Driver


@pytest.fixture
def hard(check):
    return lambda name, code: check(code, CASES / f"{name}.tla")


def test_a_step_that_leaves_the_constraint_is_checked_and_no_refusal_is_demanded(hard):
    adding = driver(add=lambda s: {"k": s["k"] + 5})
    adding.rejects = (ValueError,)
    suite = hard("Constrained", adding)
    assert (suite["verdict"], suite["checked"], suite["refusals"]) == ("agree", 2, 0)
    assert hard("Constrained", driver(add=lambda s: {"k": 5}))["verdict"] == "disagree"


def test_a_fault_in_one_of_parallel_edges_is_caught(hard):
    code = driver(press=lambda s, b: {"lit": b == 1}, clap=lambda s: {"lit": True})
    (mismatch,) = hard("ParallelEdges", code)["mismatches"]
    assert (mismatch["action"], mismatch["args"]) == ("Press", [2])


def test_any_allowed_result_agrees_and_the_other_is_listed(hard):
    suite = hard("TwoOutcomes", driver(land=lambda s: {"coin": "heads"}))
    assert (suite["verdict"], suite["checked"], suite["exhaustive"]) == ("agree", 1, False)
    assert 'not exercised: Land giving coin = "tails"' in suite["not_checked"]
    assert hard("TwoOutcomes", driver(land=lambda s: {"coin": "edge"}))["verdict"] == "disagree"


def test_a_view_raises_no_false_alarm(hard):
    code = driver(flip=lambda s: {"bit": 1 - s["bit"], "n": s["n"] + 1})
    assert hard("Viewed", code)["exhaustive"]


def test_symmetry_raises_no_false_alarm(hard):
    suite = hard("Symmetric", driver(grab=lambda s, p: {"held": s["held"] | {p}}))
    assert (suite["verdict"], suite["checked"]) == ("agree", 4) and suite["notices"]


@pytest.mark.parametrize("parameters", ["self", "self, m", "self, m=0"])
def test_an_undefined_argument_need_not_be_taken(hard, parameters):
    code = driver(step=lambda s: {"q": s["q"][1:], "last": s["q"][0] if s["q"] else 0})
    code.take = eval(f"lambda {parameters}: self.step()")
    suite = hard("LazyArgument", code)
    assert (suite["verdict"], suite["checked"]) == ("agree", 2)


@pytest.mark.parametrize(("name", "said"), [("Overflow", "32-bit"), ("RollBack", "HasFuel")])
def test_a_broken_spec_is_an_error_and_never_a_mismatch(hard, name, said):
    suite = hard(name, driver(double=lambda s: {}))
    assert suite["verdict"] == "error" and said in suite["errors"][0]["message"]


ODD = {
    "flag": True,
    "text": ["", "k = v /\\ w", "c:\\new", 'say "hi"]'],
    "range": {-1, 0, 1},
    "empty": {},
    "zero": {0: "z"},
    "one": ["z"],
    "spaced": {"my id": 1},
    "pairs": {(n, "x"): {(n, "x")} for n in (1, 2)},
    "long": {n: n for n in range(41)},
    "power": {frozenset(each) for each in ([], [1], [2], [1, 2])},
}


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({}, "agree"),
        ({"empty": [], "one": {1: "z"}, "range": range(-1, 2)}, "agree"),
        ({"empty": set()}, "disagree"),
        ({"flag": 1}, "disagree"),
    ],
)
def test_odd_values(hard, change, verdict):
    assert hard("OddValues", driver(fill=lambda s: {"v": ODD | change}))["verdict"] == verdict
