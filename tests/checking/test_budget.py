"""With a budget, TLC follows the code through a model of any size."""

import textwrap

import pytest

import tlaconform
from models import QUEUE, QueueDriver, Refusing, Stack, variant
from support import module, run_json, write

LEDGER = r"""
    EXTENDS Naturals
    VARIABLES total, noise, audited
    Init == total = 0 /\ noise = 0 /\ audited = 0
    Add(n) == total' = total + n /\ UNCHANGED <<noise, audited>>
    Stir == \E k \in 1..3 : noise' = noise + k /\ UNCHANGED <<total, audited>>
    Audit == total % 50 = 49 /\ audited' = total /\ UNCHANGED <<total, noise>>
    Next == Stir \/ Audit \/ \E n \in 1..2 : Add(n)
    Low == total < 30
"""
CODE = """
    import os, random

    class Ledger:
        rejects = {"Audit": ValueError}

        def __init__(self):
            self.total = self.noise = self.audited = 0

        def add(self, n):
            self.total += n

        def stir(self):
            self.noise += random.randint(1, 3)

        def audit(self):
            if self.total % 50 != 49:
                raise ValueError
            self.audited = self.total

        def state(self):
            return dict(vars(self))

    class Overflowing(Ledger):
        def add(self, n):
            self.total = (self.total + n) % 128

    class Careless(Ledger):
        def audit(self):
            super().audit()
            self.audited -= 1

    class Dying(Ledger):
        def add(self, n):
            return os._exit(0) if self.total > 20 else super().add(n)
"""


@pytest.fixture
def folder(tmp_path):
    files = {"Ledger.tla": module("Ledger", LEDGER), "Ledger.cfg": "INIT Init NEXT Next"}
    return write(
        tmp_path, files | {"ledger.py": CODE, "Low.cfg": "INIT Init NEXT Next INVARIANT Low"}
    )


CLOCK = """
import time

class Ticking({}):
    '''Time passes only as the code is looked at, so a budget is a number of steps.'''

    now = time.monotonic()

    def state(self):
        Ticking.now += 0.02
        return super().state()

time.monotonic = lambda: Ticking.now
"""


def check(folder, driver, *options):
    return run_json(folder, "check", "Ledger.tla", "--impl", f"ledger.py:{driver}", *options)


@pytest.mark.parametrize("jobs", [0, 2])
def test_code_that_chooses_for_itself_agrees_with_an_infinite_model(folder, jobs):
    write(folder, {"ledger.py": textwrap.dedent(CODE) + CLOCK.format("Ledger")})
    done = check(folder, "Ticking", "--budget", 2, "--jobs", jobs)
    (suite,) = done.json["suites"]
    assert (done.returncode, suite["exhaustive"], suite["extent"]) == (0, False, "sampled")
    assert "agree, not exhaustive" in done.stdout.replace(" (", ", ")
    assert 0 < suite["checked"] < suite["transitions"] and suite["refusals"]
    assert "within the budget of 2 s" in suite["not_checked"][0]


def test_strict_does_not_accept_that(folder):
    write(folder, {"ledger.py": textwrap.dedent(CODE) + CLOCK.format("Ledger")})
    done = check(folder, "Ticking", "--budget", 1, "--strict")
    assert done.returncode == 2 and "larger budget" in done.stderr


def test_a_deep_fault_is_found_and_its_walk_is_shortened(folder):
    done = check(folder, "Overflowing", "--budget", 120)
    mismatch = done.json["suites"][0]["mismatches"][0]
    assert (done.returncode, mismatch["path"]) == (1, "total")
    assert {step["action"] for step in mismatch["trace"]} == {"Add"}
    assert sum(step["args"][0] for step in mismatch["trace"]) in (128, 129)


def test_a_rare_action_is_taken(folder):
    (mismatch,) = check(folder, "Careless", "--budget", 120).json["suites"][0]["mismatches"]
    assert mismatch["action"] == "Audit" and mismatch["trace"][-1]["state"]["total"] == 49


def test_an_invariant_that_the_spec_violates_within_a_budget_is_confirmed(folder):
    done = check(folder, "Ledger", "--budget", 120, "--config", "Low.cfg")
    assert done.returncode == 1 and "both violate the invariant Low" in done.stdout


def test_a_worker_that_dies_is_reported_with_its_step(folder):
    done = check(folder, "Dying", "--budget", 120)
    assert done.returncode == 2 and "died in Add" in done.stderr


def test_a_small_model_is_finished_early_and_is_exhaustive():
    (suite,) = tlaconform.check(QUEUE, impl=variant(QueueDriver, Refusing), budget=600)["suites"]
    assert (suite["exhaustive"], suite["checked"], suite["refusals"]) == (True, 36, 27)
    (suite,) = tlaconform.check(QUEUE, impl=Stack, budget=600)["suites"]
    assert [len(each["trace"]) for each in suite["mismatches"]] == [3]


def test_a_suite_with_a_budget_is_one_test_under_pytest(folder, pytester):
    suite = '[tool.tlaconform.suites.ledger]\nspec = "Ledger.tla"\n'
    suite += 'impl = "ledger.py:Ledger"\nbudget = 1'
    test = 'from tlaconform.pytest_plugin import suite_tests\ntest_it = suite_tests("ledger")'
    write(folder, {"pyproject.toml": suite, "test_ledger.py": test})
    pytester.runpytest_subprocess(folder / "test_ledger.py").assert_outcomes(passed=1)


def test_refusals_that_the_budget_leaves_untried_make_it_not_exhaustive(tmp_path):
    body = r"""
        EXTENDS Naturals
        VARIABLE x
        Init == x = 0
        Take(n) == n = 1 /\ x' = x
        Next == \E n \in 1..500 : Take(n)
    """
    code = """
        class Slow:
            rejects = ValueError

            def take(self, n):
                if n > 1:
                    raise ValueError

            def state(self):
                return {"x": 0}
    """
    code = textwrap.dedent(code) + CLOCK.format("Slow")
    write(tmp_path, {"S.tla": module("S", body), "S.cfg": "INIT Init NEXT Next", "s.py": code})
    done = run_json(tmp_path, "check", "S.tla", "--impl", "s.py:Ticking", "--budget", 1, "--strict")
    assert done.returncode == 2 and "refusals went unchecked" in done.output
    assert not done.json["suites"][0]["exhaustive"]


def test_a_bound_on_the_level_is_never_exhausted_since_a_walk_is_no_shortest_path(tmp_path):
    body = r"""
        EXTENDS Naturals, TLC
        VARIABLE x
        Init == x = 0
        Add(n) == x' = x + n
        Next == \E n \in 1..2 : Add(n)
        Near == TLCGet("level") < 6
    """

    class Sum:
        x = 0

        def add(self, n):
            self.x += n

        def state(self):
            return {"x": self.x}

    write(tmp_path, {"S.tla": module("S", body), "S.cfg": "INIT Init NEXT Next CONSTRAINT Near"})
    (suite,) = tlaconform.check(tmp_path / "S.tla", impl=Sum, budget=60)["suites"]
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", False)


ENDLESS = r"""
    EXTENDS Naturals
    VARIABLE x
    Endless == \A a, b, c \in 1..30000 : a + b + c + x > 0
    Init == x = 0
    Add == (x = LAST => Endless) = TRUE /\ x' = x + 1
    Next == Add
"""


@pytest.mark.parametrize(
    ("last", "step", "verdict"), [(0, 1, "error"), (3, 1, "agree"), (2, 2, "disagree")]
)
def test_a_question_that_tlc_never_answers_ends_with_the_budget(tmp_path, last, step, verdict):
    class Sum:
        x = 0

        def add(self):
            self.x += step if self.x else 1

        def state(self):
            return {"x": self.x}

    spec = module("S", ENDLESS.replace("LAST", str(last)))
    write(tmp_path, {"S.tla": spec, "S.cfg": "INIT Init NEXT Next"})
    (suite,) = tlaconform.check(tmp_path / "S.tla", impl=Sum, budget=1)["suites"]
    assert (suite["verdict"], suite["exhaustive"]) == (verdict, False)


def test_a_failure_at_the_end_of_a_budget_is_reported_without_shrinking_it(folder):
    code = """
        class Worn(Ledger):
            calls = 0

            def state(self):
                Worn.calls += 1
                Ticking.now += 1000 * (Worn.calls == 30)
                assert Worn.calls < 40, "the run has gone on"
                return super().state() | ({"audited": -1} if Worn.calls == 30 else {})
    """
    code = textwrap.dedent(CODE) + textwrap.dedent(code) + CLOCK.format("Worn")
    done = check(write(folder, {"ledger.py": code}), "Ticking", "--budget", 600)
    (mismatch,) = done.json["suites"][0]["mismatches"]
    assert (mismatch["path"], len(mismatch["trace"]) > 10) == ("audited", True)
