"""An operator gets no pass where a case is rejected, or its function or its result is in doubt."""

import enum
import math
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import pytest

from support import module, write

SPEC = """
    EXTENDS Naturals, TLC
    Cards == [rank : 1..13]
    Suits == {"hearts", "spades"}
    Points(card) == IF card.rank = 13 THEN 10 ELSE card.rank
    Value(card) == card.rank + 0
    Weight(suit) == IF suit = "hearts" THEN 2 ELSE 1
    TotalPrice(n) == 3 * n
    Gcd(a, b) == CHOOSE d \\in 1..a : a % d = 0 /\\ b % d = 0 /\\ d * d > a
    Jitter(n) == RandomElement(1..n)
    Backoff(n) == 10 + Jitter(n)
    Steady(n) == n + 0 * Jitter(n)
    Age(n) == JavaTime - n
    Cube(n) == n * n * n
    """


@pytest.fixture
def compare(check, tmp_path):
    """Check some functions, as those of a module, on written cases or else on generated ones."""

    def run(cases="", **members):
        options = members.pop("options", {})
        files = {"M.tla": module("M", SPEC), "C.tla": module("C", f"EXTENDS M\n{cases}")}
        code = ModuleType(__name__)
        vars(code).update(members)
        folder = write(tmp_path, files)
        return check(code, folder / "M.tla", cases=folder / "C.tla" if cases else "auto", **options)

    return run


def messages(suite):
    assert not suite["mismatches"]
    return [each["message"] for each in suite["errors"]]


def points_up_to(highest):
    @dataclass
    class Card:
        rank: int

        def __post_init__(self):
            if not 1 <= self.rank <= highest:
                raise ValueError("bad rank")

    def points(card: Card):
        return 10 if card.rank == 13 else card.rank

    return points


@pytest.mark.parametrize(
    ("cases", "options"),
    [
        ("PointsCases == [rank : 12..13]", {}),
        ("", {"domains": {"card": "[rank : 1..13]"}}),
        ("", {}),
    ],
    ids=["written", "from a domain", "singled out by the spec"],
)
def test_a_constructor_may_not_reject_a_case_that_is_meant(compare, cases, options):
    assert messages(compare(cases, points=points_up_to(12), options=options)) == [
        "the spec defines Points([rank |-> 13]), but making `card` of points() raises"
        " ValueError: bad rank"
    ]
    assert compare(cases, points=points_up_to(13), options=options)["verdict"] == "agree"


def test_a_constructor_may_not_reject_an_element_of_a_set_of_the_spec(compare):
    (message,) = messages(compare(value=points_up_to(12)))
    assert message.startswith("the spec defines Value([rank |-> 13]), but making `card`")


def test_an_enum_may_lack_a_written_argument_only_if_the_spec_does_not_know_it(compare):
    suit = enum.Enum("Suit", {"HEARTS": "hearts"})

    def weight(one: suit):
        return 1 + (one is suit.HEARTS)

    def open_weight(one: suit | Any):
        return weight(one)

    (message,) = messages(compare("WeightCases == Suits", weight=weight))
    assert message.startswith('the spec defines Weight("spades"), but it does not fit')
    assert compare("WeightCases == Suits", weight=open_weight)["verdict"] == "agree"
    assert compare('WeightCases == {"hearts", "junk"}', weight=weight)["verdict"] == "agree"


def test_a_result_that_may_vary_is_not_held_against_the_code(compare):
    cases = "BackoffCases == 2..30\nAgeCases == {1}\nSteadyCases == 1..3"
    suite = compare(cases, backoff=lambda n: 11, age=lambda n: 0, steady=lambda n: n)
    assert [each.partition(", so")[0] for each in messages(suite)] == [
        "undecided: Backoff depends on RandomElement",
        "undecided: Age depends on JavaTime",
    ]


def test_random_cases_are_a_sample_with_a_true_verdict(compare):
    cases = "TotalPriceCases == {Jitter(n) : n \\in 1..9}"
    suite = compare(cases, total_price=lambda n: 3 * n)
    assert (suite["verdict"], suite["extent"]) == ("agree", "sampled")
    assert compare(cases, total_price=lambda n: n)["verdict"] == "disagree"


def test_each_spelling_of_a_function_is_compared(compare):
    cases = "TotalPriceCases == 0..3"
    suite = compare(cases, TotalPrice=lambda n: 3 * n, total_price=lambda n: 0)
    assert messages(suite) == [
        "both TotalPrice and total_price stand for TotalPrice, and they differ"
    ]
    suite = compare(cases, TotalPrice=lambda n: 3 * n, total_price=lambda n: n * 3)
    assert suite["verdict"] == "agree"


def test_a_function_of_the_standard_library_does_not_stand_for_the_code(compare):
    (message,) = messages(compare("GcdCases == {<<2, 4>>}", gcd=math.gcd))
    assert message == "gcd stands for Gcd, but it is only imported from Python's math"
    assert compare("GcdCases == {<<2, 4>>}", Gcd=math.gcd)["verdict"] == "agree"


@pytest.mark.parametrize("name", ["totalPrice", "total_prise"])
def test_a_function_of_nearly_the_right_name_is_not_passed_over(compare, name):
    suite = compare(SUITS={"hearts", "spades"}, **{name: lambda n: 0})
    assert messages(suite) == [
        f"{name} is not compared with TotalPrice, since it is not called total_price"
    ]


@pytest.mark.parametrize("name", ["TotalPriseCases", "TotalPriceCase", "NothingCases"])
def test_cases_that_name_no_operator_are_an_error(compare, name):
    suite = compare(f"CubeCases == {{2}}\n{name} == 0..3", cube=lambda n: n**3)
    assert messages(suite) == [f"{name} gives cases to no operator with parameters"]


def test_a_written_case_that_overflows_is_not_dropped(compare):
    (message,) = messages(compare("CubeCases == {2, 2000}", cube=lambda n: min(n**3, 1000)))
    assert message.startswith("a case of Cube is beyond what TLC can work out")
