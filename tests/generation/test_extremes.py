"""Generated cases reach what only the code has, and blame no code that is only slow on them."""

import enum
import functools
import itertools
import re
import string
from dataclasses import dataclass

import pytest

import tlaconform
from support import module, run, run_json, write
from tlaconform.drivers.literals import UsersCode, literals_of

SPEC = """
    EXTENDS Integers, Sequences, FiniteSets, TLC
    Fee(amount) == amount \\div 10
    Scaled(n) == (n - 32) * 5
    Sum(a, b) == a + b
    Price(zone, weight) == IF zone = "home" THEN weight ELSE 2 * weight
    Contains(s, x) == \\E i \\in 1..Len(s) : s[i] = x
    Count(names) == Cardinality(names)
    Greeting(name) == "hi " \\o name
    Deposits(before, after, n) == n > 0 /\\ after = [before EXCEPT !.balance = @ + n]
    IsEven(n) == n % 2 = 0
    Joined(n, set) == Cardinality((1..n) \\cup set)
    Orders(set) == Cardinality(Permutations(set))
    Within(x, n) == x \\in 1..n
    """


@dataclass(frozen=True)
class Account:
    balance: int


class Faulty:
    def fee(self, amount: int):
        return min(amount // 10, 25)

    def scaled(self, n: int):
        return 0 if (n - 32) * 5 // 9 == 1000 else (n - 32) * 5

    def sum(self, a: int, b: int):
        return a + b if len(str(a)) < 9 else 0

    def price(self, zone: str, weight: int):
        return weight if zone == "home" or (zone == "moon" and weight > 700) else 2 * weight

    def contains(self, s: list[int], x: int):
        return x in s[:100]

    def count(self, names: set[str]):
        return len(names) & 0xFF

    def greeting(self, name: str):
        return "hi " + name[:80]

    def deposits(self, before: Account, after: Account, n: int):
        return 0 < n <= 10_000 and after.balance == before.balance + n

    def is_even(self, n: int):
        return self.is_even(n) if n > 500 else n % 2 == 0


class Slow:
    """It is correct, and would hang or run out of stack or memory on the largest cases."""

    def fee(self, amount: int):
        return sum(1 for _ in range(9, amount, 10)) if amount >= 0 else amount // 10

    def is_even(self, n: int):
        return n == 0 or not self.is_even(abs(n) - 1)

    def joined(self, n: int, set: set[int]):
        return len({*range(1, n + 1), *set}) % 1_000_000_007

    def orders(self, set: set[int]):
        return len([*itertools.permutations(set)])

    def within(self, x: int, n: int):
        return x in [*range(1, n + 1)]


@pytest.fixture
def spec(tmp_path):
    return write(tmp_path, {"M.tla": module("M", SPEC)}) / "M.tla"


def test_a_fault_beyond_the_numbers_and_strings_of_the_spec_is_found_and_shrunk(spec):
    (suite,) = tlaconform.check(spec, impl=Faulty, cases="auto")["suites"]
    found = {each["action"]: each["args"] for each in suite["mismatches"]}
    assert (found["Fee"], found["Scaled"], found["Price"]) == ([260], [1832], ["moon", 701])
    assert abs(found["Sum"][0]) >= 10**7 and found["Deposits"][2] == 10_001
    assert found["IsEven"] == [501]
    sizes = [len(found[name][0]) for name in ("Contains", "Count", "Greeting")]
    assert sizes == [101, 256, 81]


def test_code_that_is_only_slow_on_large_cases_agrees(spec):
    (suite,) = tlaconform.check(spec, impl=Slow, cases="auto")["suites"]
    assert (suite["verdict"], suite["errors"]) == ("agree", [])


def test_a_new_constant_gives_new_cases_and_its_failure_repeats(spec):
    code = "import limits\ndef fee(n: int):\n    return 0 if n in limits.FREE else n // 10"
    words = ["check", "M.tla", "--impl=m.py", "--cases=auto"]
    folder = write(spec.parent, {"m.py": code, "limits.py": "FREE = {3}"})
    assert run(folder, *words).returncode == 0
    done = run(write(folder, {"limits.py": "FREE = {3, 48611}"}), *words)
    (only,) = re.findall(r"--only '?([^'\s]+)", done.stdout)
    (suite,) = run_json(folder, *words, "--only", only).json["suites"]
    assert [each["args"] for each in suite["mismatches"]] == [[48611]]


class Status(enum.IntEnum):
    BUSY = 503


class Limits:
    MOST = 65_001


TABLE = {"gold": [1, {"rate": 8675}]}
PATTERN = re.compile("admin_[a-z]{1,64}")
TOKEN = string.ascii_uppercase[::-3]


def helper(n, *, odd=7919):
    return n in (odd, Status.BUSY, Limits.MOST)


def test_constants_are_found_wherever_a_function_can_reach_them():
    held = 5551

    @functools.cache
    def function(n, default=1234):
        """A docstring is no constant."""
        return helper(n // 10), held, TABLE, PATTERN, TOKEN, [m for m in range(2718)]  # noqa: C416

    found = literals_of([function], UsersCode(""))
    assert {1234, 5551, 2718, 7919, 503, 65_001, 8675, 64} <= {*found.numbers}
    assert 79_190 in found.preimages
    assert {"gold", "rate", "admin_"} <= {*found.strings}
    assert not {TOKEN, function.__doc__} & {*found.strings}  # no source spells the token
