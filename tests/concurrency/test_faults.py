"""Each planted fault of the corpus is found, and its corrected twin agrees."""

import pytest

import tlaconform
from benchmarks.races.catalogue import CASES
from concurrency_support import agrees, kinds

FAULTY = [name for name, case in CASES.items() if case.kinds and not case.server]
CORRECT = [name for name, case in CASES.items() if not case.kinds and not case.server]
SHOWN_BY_TWO_SETS_OF_CALLS = ("cpython-112202", "lock-order")


def check_case(name, **options):
    case = CASES[name]
    options |= {"impl": case.impl, "config": case.config, "concurrent": 3, "walks": 0}
    return tlaconform.check(case.spec, **options)["suites"][0]


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found_and_shrunk(name):
    suite = check_case(name, schedules=20_000)
    assert kinds(suite) == CASES[name].kinds
    mismatch, *others = suite["mismatches"]
    assert len(others) <= (name in SHOWN_BY_TWO_SETS_OF_CALLS)
    assert sum(map(len, mismatch["concurrent"]["threads"])) <= 5
    assert mismatch["concurrent"]["orders"]


@pytest.mark.parametrize("name", CORRECT)
def test_correct_code_agrees_and_is_never_called_exhaustive(name):
    suite = check_case(name, schedules=150)
    assert agrees(suite)
    assert (suite["schedules"], suite["exhaustive"]) == (150, False)
