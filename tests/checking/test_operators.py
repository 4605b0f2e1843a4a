import enum
import functools

import pytest

from models import SPECS
from support import module, write


class Arith:
    MAX_SIZE = 3
    Colours = enum.Enum("Colours", {"RED": "red", "BLUE": "blue"})

    def is_even(self, n):
        return n % 2 == 0

    def Share(self, total, n):
        return total // n

    def twice(self, f, n):
        return f(f(n))

    def inc(self, n):
        return n + 1

    def pair(self, a, b):
        return {"low": a, "both": [a, b]}


@pytest.fixture
def compare(check):
    def run(**members):
        code = type("Changed", (Arith,), members)
        return check(code, SPECS / "Arith.tla", cases=SPECS / "ArithCases.tla")

    return run


def test_defined_cases_are_counted_and_the_rest_is_listed(compare):
    suite = compare()
    assert (suite["verdict"], suite["checked"], suite["exhaustive"]) == ("agree", 16, True)
    assert suite["not_checked"] == [
        "operators without cases: Untried",
        "2 cases undefined in the spec: Share 2",
    ]


@pytest.mark.parametrize(
    ("members", "action", "args", "path"),
    [
        ({"is_even": lambda self, n: True}, "IsEven", [1], "result"),
        ({"is_even": lambda self, n: 1 - n % 2}, "IsEven", [0], "result"),
        ({"Share": lambda self, total, n: -(-total // n)}, "Share", [7, 2], "result"),
        ({"twice": lambda self, f, n: f(n)}, "Twice", ["Inc", 1], "result"),
        ({"pair": lambda self, a, b: {"low": a, "both": (a, a)}}, "Pair", [1, 2], "result.both[2]"),
        ({"MAX_SIZE": 4}, "MaxSize", [], "result"),
        ({"is_even": lambda self, n: 1 / 0}, "IsEven", [0], ""),
    ],
)
def test_a_planted_fault_names_its_operator_and_smallest_case(compare, members, action, args, path):
    (mismatch,) = compare(**members)["mismatches"]
    assert (mismatch["action"], mismatch["args"], mismatch["path"]) == (action, args, path)


def test_an_operator_with_written_cases_needs_a_function_unless_never_names_it(compare):
    (error,) = compare(pair=None)["errors"]
    assert error["message"].startswith("Pair has written cases") and "--never Pair" in error["fix"]
    assert "no such operator" in compare(pair=None, never={"Pear"})["errors"][0]["message"]
    suite = compare(pair=None, never={"Pair"})
    assert (suite["verdict"], suite["checked"], suite["exhaustive"]) == ("agree", 14, False)
    assert "operators without a function: Pair" in suite["not_checked"]


@pytest.mark.parametrize(
    ("members", "said"),
    [
        ({"Share": lambda self, total, n: total / n}, "the float 6.0"),
        ({"Share": lambda self, total: total}, "does not fit Share(total, n)"),
        ({"inc": None}, "Inc, which has no function"),
    ],
)
def test_an_error_in_one_operator_leaves_the_others_checked(compare, members, said):
    suite = compare(**members)
    assert said in suite["errors"][0]["message"]
    assert suite["verdict"] == "error" and suite["checked"] >= 12


def test_no_function_at_all_compares_nothing(check):
    suite = check(functools, SPECS / "Arith.tla", cases=SPECS / "ArithCases.tla")
    assert "nothing was compared" in suite["errors"][0]["message"]


def test_an_operator_with_no_defined_case_is_an_error(check, tmp_path):
    write(tmp_path, {"Zero.tla": module("Zero", "EXTENDS Arith\nShareCases == {<<1, 0>>}")})
    suite = check(Arith, SPECS / "Arith.tla", cases=tmp_path / "Zero.tla")
    assert (suite["verdict"], suite["checked"]) == ("error", 2)
    assert "Share has no defined case" in suite["errors"][0]["message"]


def test_generated_constants_alone_do_not_pass(check):
    class Fresh:
        MAX_SIZE = 3

        def untried(self, n):
            raise NotImplementedError

    suite = check(Fresh, SPECS / "Arith.tla", cases=SPECS / "ArithCases.tla")
    assert suite["verdict"] == "error" and "unimplemented" in suite["errors"][0]["message"]


def test_the_cases_module_may_wrap_an_operator_and_give_that_cases(check, tmp_path):
    body = "EXTENDS Arith\nPlus(a, b) == a + b\nPlusCases == {<<1, 2>>}"
    write(tmp_path, {"Wrap.tla": module("Wrap", body)})
    code = type("Wrong", (Arith,), {"plus": lambda self, a, b: 10**5000})
    suite = check(code, SPECS / "Arith.tla", cases=tmp_path / "Wrap.tla")
    assert suite["mismatches"][0]["action"] == "Plus"
