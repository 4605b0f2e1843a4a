"""The link answers as TLC's own model checker would, and exactly."""

import hashlib
import zipfile

import pytest

from explore_support import PLAIN, assert_same_as_checker, graph_of, label, model, steps
from tlaconform.actions.machine import Machine
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.live import BOUNDS, live_space
from tlaconform.statespace.space import Expression
from tlaconform.tlc.jvm import CLASSES
from tlaconform.tlc.locate import find_tlc
from tlaconform.values.model import FALSE, TRUE, ModelValue, function
from tlaconform.values.read import read_value

COUNTING = r"""
    Up(i) == x < 100 /\ x' = x + i /\ y' = y
    Swap == x # y /\ x' = y /\ y' = x
    Next == Swap \/ \E i \in 1..2 : Up(i)
    Small == x < 4 /\ y < 4
    Gentle == x' # x + 2 \/ y = 0
    Shallow == TLCGet("level") < 4
    Sum == x + y
"""


def test_the_classes_are_those_of_the_sources():
    """`make link` compiles the classes, and notes the checksums of both."""
    noted = dict(line.split()[::-1] for line in (CLASSES / "SHA256SUMS").read_text().splitlines())
    files = [*CLASSES.rglob("*.java"), *CLASSES.rglob("*.class")]
    found = {
        f"./{file.relative_to(CLASSES).as_posix()}": hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
    }
    assert found == noted, "run `make link`"


@pytest.mark.parametrize(
    "bounds",
    [
        "CONSTRAINT Small",
        "CONSTRAINT Small ACTION_CONSTRAINT Gentle",
        "CONSTRAINT Small VIEW Sum",
        "CONSTRAINT Shallow",
    ],
)
def test_bounds_work_as_in_the_checker(tmp_path, bounds):
    bounded = model(tmp_path, COUNTING, PLAIN + bounds)
    graph = explore(bounded)
    assert 3 < len(graph.explored_states) < graph.state_count
    assert_same_as_checker(graph, bounded)


def test_one_value_is_one_state_however_it_was_built(tmp_path):
    body = r"""
        Forms == <<{2, 1, 2}, 1..2, {1} \cup {2}, {n \in 0..5 : n \in 1..2}>>
        Pairs == <<<<"a", "b">>, [i \in 1..2 |-> IF i = 1 THEN "a" ELSE "b"], 2 :> "b" @@ 1 :> "a">>
        Records == <<[a |-> 1, b |-> 2], [b |-> 2, a |-> 1], "b" :> 2 @@ "a" :> 1>>
        Next == \E i \in 1..4, j, k \in 1..3 : x' = Forms[i] /\ y' = <<Pairs[j], Records[k]>>
    """
    graph = graph_of(tmp_path, body)
    assert graph.state_count == 2
    assert graph.values_of(1) == read_value('<<{1, 2}, <<<<"a", "b">>, [a |-> 1, b |-> 2]>>>>')


def test_a_field_that_prints_as_something_else_crosses_exactly(tmp_path):
    graph = graph_of(tmp_path, r"""Next == y' = y /\ x' = [k \in {"a |-> 1, b", "\"]"} |-> k]""")
    assert graph.valuation(1)["x"] == function({key: key for key in ("a |-> 1, b", '"]')})


def test_the_wrapper_adds_no_word_that_changes_what_choose_picks(tmp_path):
    """`out` is a parameter in the module TLC, which the link does without."""
    body = """Init == x = "" \nNext == x' = CHOOSE word \\in {"zebra", "out"} : TRUE"""
    assert steps(graph_of(tmp_path, body, start="VARIABLE x\n"), '""') == {'Next -> "zebra"'}


def test_an_infinite_set_in_a_state_is_refused(tmp_path):
    with pytest.raises(TlaconformError, match="TLC cannot evaluate the spec"):
        graph_of(tmp_path, r"Next == x' = Nat /\ y' = y")


def test_values_of_python_reach_tlc_and_come_back(tmp_path):
    same, size = Expression("v", ("v",)), Expression("Len(v)", ("v",))
    values = [
        -(2**31),
        (TRUE, FALSE, 1),
        'é"\\\n😀',
        frozenset([ModelValue("new"), ModelValue("other")]),
        function({0: (), 2: frozenset([(1, "a")])}),
        function({"field": function({ModelValue("new"): 1})}),
    ]
    with Evaluator(model(tmp_path, ""), [same, size]) as evaluator:
        assert evaluator.results(same, [[each] for each in values]) == values
        assert evaluator.results(size, [[(1, 2)], [7], [()]]) == [2, None, 0]
        with pytest.raises(TlaconformError, match="cannot be given"):
            evaluator.results(same, [[2**31]])


def test_a_live_space_answers_about_the_states_that_it_is_asked_about(tmp_path):
    growth, ratio = Expression("x' - x + extra", ("extra",)), Expression(r"y \div x")
    machine = Machine(model(tmp_path, COUNTING.replace("x < 100", "TRUE")), offers=True)
    with live_space(machine, keywords=BOUNDS, expressions=[growth, ratio]) as space:
        (start,) = space.initial
        edges = {label(space.calls[each.call]): each.target for each in space.edges_from(start)}
        assert [*edges] == ["Up(1) [i=1]", "Up(2) [i=2]"]
        assert [label(space.calls[each]) for each in space.disabled_calls(start)] == ["Swap"]
        target = edges["Up(2) [i=2]"]
        assert space.evaluate(growth, start, target, [10]) == 12
        with pytest.raises(TlaconformError, match="is 0"):
            space.evaluate(ratio, start)
        assert space.evaluate(ratio, target) == 0, "it goes on after a failure"
        assert [*space.graph.explored_states] == [start]


def test_a_recorded_graph_evaluates_nothing(tmp_path):
    with pytest.raises(TlaconformError, match="give the spec"):
        graph_of(tmp_path, "Next == UNCHANGED vars").evaluate(Expression("x"), 0)


def test_a_spec_that_asks_about_the_checker_gets_it_with_a_notice(tmp_path):
    body = COUNTING + 'Few == TLCGet("distinct") < 5'
    graph = graph_of(tmp_path, body, PLAIN + "CONSTRAINT Few")
    assert len(graph.explored_states) == 5
    assert 'uses TLCGet("distinct"), so TLC\'s own model checker' in graph.origin.notices[-1]


def test_a_jar_that_the_link_cannot_use_gets_the_checker_with_a_notice(tmp_path):
    """This TLC has another name for a field that the link sets."""
    jar = tmp_path / "other.jar"
    with zipfile.ZipFile(find_tlc().jar) as original, zipfile.ZipFile(jar, "w") as copy:
        for name in dict.fromkeys(original.namelist()):
            data = original.read(name)
            is_changed = name == "tlc2/tool/TLCState.class"
            copy.writestr(
                name, data.replace(b"\x00\x05level", b"\x00\x05depth") if is_changed else data
            )
    graph = graph_of(tmp_path, r"Next == x' = 1 - x /\ y' = y", jar=jar)
    assert steps(graph, "0, 0") == {"Next -> 1, 0"}
    assert "this jar cannot answer questions" in graph.origin.notices[-1]


@pytest.mark.parametrize(
    ("start", "step"),
    [
        (r"[k \in {} |-> 0]", '[x EXCEPT !["a"] = 1]'),
        ("[a |-> 1..3]", 'IF ToString(x.a) = "1..3" THEN [a |-> {}] ELSE x'),
        ("1..3", 'IF ToString(x) = "1..3" THEN {} ELSE x'),
    ],
)
def test_a_state_keeps_the_form_that_tlc_gave_its_values(tmp_path, start, step):
    header = "EXTENDS Naturals, TLC\nVARIABLES a, x\nInit == a = <<<<>>, {1, 2, 3}>> /\\ x = "
    spec = model(tmp_path, f"Next == x' = ({step}) /\\ a' = a", start=f"{header}{start}\n")
    assert_same_as_checker(explore(spec), spec)
