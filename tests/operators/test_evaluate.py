"""TLC's results for each operator on its cases."""

import pytest

from support import module, write
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.values.model import TRUE, function

SPEC = r"""
    EXTENDS Integers, Sequences, TLC
    CONSTANT Limit
    VARIABLE v
    Top == Limit * 2
    First(s) == Head(s)
    Same(a) == a = a
    Lazy(n) == [k \in {1} |-> {10 \div n}]
    Twice(F(_), n) == F(F(n))
    Square[n \in Nat] == n * n
    Never(s) == Head(s)
    Unlisted(n) == n
    Hollow(n) == n
    Endless == Nat
    Now == v + 1
    RECURSIVE Down(_)
    Down(n) == IF n = 0 THEN 0 ELSE 1 + Down(n - 1)
    Grow(n) == IF Assert(n > 0, "positive") THEN [big |-> n * n] ELSE 0
"""
CASES = r"""
    EXTENDS Ops
    Inc(n) == n + 1
    FirstCases == {<< <<4, 5>> >>, << <<>> >>}
    SameCases == << <<"a">>, <<1>> >>
    LazyCases == {<<0>>, <<5>>}
    TwiceCases == {<<"Inc", 1>>}
    SquareCases == {<<3>>}
    NeverCases == {<< <<>> >>}
    DownCases == {<<-1>>, <<2>>}
    GrowCases == {<<0>>, <<2>>, <<100000>>}
    HollowCases == {}
"""


def evaluate(folder, spec, cases, config=""):
    files = {"Ops.tla": module("Ops", spec), "OpsCases.tla": module("OpsCases", cases)}
    write(folder, files | ({"OpsCases.cfg": config} if config else {}))
    return explore(Model(Settings(spec=folder / "Ops.tla", cases=folder / "OpsCases.tla")))


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    return evaluate(tmp_path_factory.mktemp("operators"), SPEC, CASES, "CONSTANT Limit = 3")


@pytest.fixture
def operators(evaluation):
    return {each.name: each for each in evaluation.operators}


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("Top", {(): 6}),
        ("First", {((4, 5),): 4, ((),): None}),
        ("Same", {("a",): TRUE, (1,): TRUE}),
        ("Lazy", {(0,): None, (5,): (frozenset({2}),)}),
        ("Twice", {("Inc", 1): 3}),
        ("Square", {(3,): 9}),
        ("Down", {(-1,): None, (2,): 2}),
        ("Grow", {(0,): None, (2,): function({"big": 4}), (100000,): None}),
        ("Unlisted", {}),
    ],
)
def test_results(operators, name, results):
    assert dict(operators[name].cases) == results
    assert operators[name].error == ""


def test_what_depends_on_the_state_is_no_operator_to_compare(operators):
    assert "Unlisted" in operators and "Now" not in operators


def test_an_operator_with_nothing_to_compare_says_why(operators):
    assert "Ops.tla:11" in operators["Never"].error
    assert "empty sequence" in operators["Never"].error
    assert operators["Hollow"].error == "its cases are empty"
    assert "not finite" in operators["Endless"].error


def test_the_evaluation_has_the_constants(evaluation):
    assert evaluation.constants == {"Limit": 3}


def test_a_case_that_only_a_limit_of_tlc_leaves_undefined_is_named(operators):
    beyond = {name: each.beyond_tlc for name, each in operators.items() if each.beyond_tlc}
    assert [text.partition(":")[0] for text in beyond.values()] == ["Down(-1)", "Grow(100000)"]


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ("AddCases == {}", "does not extend Ops"),
        ("EXTENDS Ops\nAddCases(n) == {}", "AddCases has parameters"),
        ("EXTENDS Ops\nAddCases == {<<1>>}", r"write each case as <<a, b>>"),
        ("EXTENDS Ops\nAddCases == Nat \\X Nat", "AddCases cannot be listed"),
        ('EXTENDS Ops\nOnCases == {<<"Gone">>}', 'gives "Gone" for the operator F'),
    ],
)
def test_bad_cases(tmp_path, cases, message):
    with pytest.raises(TlaconformError, match=message) as caught:
        evaluate(tmp_path, "EXTENDS Naturals\nAdd(a, b) == a + b\nOn(F(_)) == F(1)", cases)
    assert caught.value.location.file.endswith("OpsCases.tla")
