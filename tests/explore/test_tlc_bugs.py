"""Specs that meet a known bug of TLC get the right result, or are refused."""

from dataclasses import replace

import pytest

from explore_support import (
    HEADER,
    PLAIN,
    assert_same_as_checker,
    graph_of,
    model,
    state_text,
    steps,
)
from support import run, write
from tlaconform.errors import TlaconformError
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.workarounds import Workarounds
from tlaconform.statespace.space import Expression
from tlaconform.tlc.bugs import is_older_than
from tlaconform.tlc.locate import find_tlc
from tlaconform.values.show import show

ONE = HEADER + "VARIABLE x\n"
PASSED_ON = r"""
    Even(v) == v \in 1..4 /\ v % 2 = 0
    Through(v) == LET same == v IN Even(same)
"""


def test_a_variable_that_is_passed_on_before_it_has_a_value(tmp_path):
    body = (
        PASSED_ON
        + r"""    Init == Through(x)
    Next == x = 2 /\ Through(x')"""
    )
    graph = graph_of(tmp_path, body, start=ONE)
    assert {state_text(graph, each) for each in graph.initial} == {"2", "4"}
    assert steps(graph, "2") == {"Through(2) -> 2", "Through(4) -> 4"}


@pytest.mark.parametrize(
    ("init", "step", "is_slowed"),
    [
        ("x = 0", "Through(x')", True),
        ("Through(x)", "x' = 0", True),
        ("x = 0", r"x' = 2 /\ Through(x)", False),
        ("x = 0", r"x' = 2 /\ Through(x') = TRUE", False),
    ],
)
def test_only_such_a_spec_does_without_tlcs_memory_of_arguments(tmp_path, init, step, is_slowed):
    found = model(tmp_path, f"{PASSED_ON}    Init == {init}\n    Next == {step}", start=ONE)
    found.tlc = replace(found.tlc, version="2.19")
    assert bool(Workarounds(found).java_options) == is_slowed
    found.tlc = replace(found.tlc, version="2026.04.29.135030")
    assert not Workarounds(found).java_options


def test_a_function_keeps_its_except(tmp_path):
    rows = r"""
        EXTENDS Naturals, Sequences
        CONSTANT N
        Mark(row, at) == [row EXCEPT ![at] = 7]
        Second == Tail(Mark([i \in 1..N |-> 0], 2))[1]
    """
    body = r"""
        R == INSTANCE Rows WITH N <- 3
        Blank == [i \in 1..3 |-> 0]
        Grid(v) == [[r \in 1..2 |-> [c \in 1..3 |-> v]] EXCEPT ![1][2] = 7]
        zeros[i \in 1..3] == 0
        Init == x = <<>>
        Next == /\ x = <<>>
                /\ \E n \in {0} : \/ /\ [Blank EXCEPT ![1] = n] # <<>> /\ /\ n = 0
                                                                          /\ TRUE
                                     /\ x' = <<R!Second,
                                               Tail(Grid(n)[1])[1],
                                               SubSeq([zeros EXCEPT ![2] = 7], 2, 2)[1],
                                               [[i \in Nat |-> i] EXCEPT ![1] = 7][1],
                                               [[i \in 0..1 |-> 7 \div i] EXCEPT ![1] = @][1]>>
    """
    graph = graph_of(tmp_path, body, start=ONE, others={"Rows": rows})
    assert steps(graph, "<<>>") == {"Next [n=0] -> <<7, 7, 7, 7, 7>>"}
    assert graph.origin.notices == ()


def test_one_except_does_not_damage_another(tmp_path):
    body = r"""
        Keys == [{1} -> {1, 2}]
        Init == /\ x = [[k \in Keys |-> 0] EXCEPT ![<<1>>] = <<1>> :> 5]
                /\ y = [x EXCEPT ![<<2>>] = 9]
        Next == UNCHANGED <<x, y>>
    """
    graph = graph_of(tmp_path, body, start=HEADER + "VARIABLES x, y\n")
    first = "<<1>> :> (<<1>> :> 5)"
    assert state_text(graph, 0) == f"({first} @@ <<2>> :> 0), ({first} @@ <<2>> :> 9)"


FACTS = r"""
    [{} -> {1}] = [{} -> Nat] /\ [{1} -> {}] = [{2} -> {}] /\ [{} -> {}] # [{1} -> {}]
    [{1} -> Nat] # [{1} -> Int] /\ [{1} -> {2}] = [1..1 -> 2..2]
    IsFiniteSet([Nat -> {1}]) /\ IsFiniteSet({} \X Nat) /\ IsFiniteSet([a : Nat, b : {}])
    IsFiniteSet(Seq({})) /\ ~IsFiniteSet(Seq({1})) /\ ~IsFiniteSet([{1} -> Nat])
    Len([i \in 3..2 |-> i]) = 0 /\ Cardinality({[i \in 2..1 |-> i], <<>>}) = 1
    Top..Top \subseteq {Top} /\ (Top..Top) \ {1} = {Top} /\ 5 \in 0..Top
    Cardinality({<<1>>, (-Top - 1) :> 1, Top :> 1, -5 :> 1, 1 :> 1, (-Top - 1) :> 1}) = 4
    [TLCEval(<<1, 2, 3>>) EXCEPT ![1] = 9] = <<9, 2, 3>>
    Tail([[i \in 1..100001 |-> 0] EXCEPT ![2] = 1])[1] = 1
    LET f == 2 :> "b" @@ 0 :> "a" IN PrintT(f) /\ f[2] = "b"
    [a, b \in {1}, <<c, d>> \in {<<3, 4>>} |-> b + d] = (<<1, 1, <<3, 4>>>> :> 5)
    LET S == {3, 2, 1} IN S \ {n \in Nat : Cardinality(S) = n} = {1, 2}
    LET S == SUBSET {2} \cup SUBSET {1} IN {s \in S : Cardinality(S) > 0} = {{}, {1}, {2}}
    Len(<<"a`", "b'">>) = 2
    [a |-> 1, b |-> 1] # [a |-> TRUE, c |-> 1] /\ (1 :> TRUE @@ 3 :> TRUE) # <<1, 2>>
    BagUnion({1 :> 2, 1 :> 3}) (+) (1 :> 1) = (1 :> 6) /\ BagCardinality(<<1, 2>>) = 3
""".strip().splitlines()
UNDEFINED = ['<<"a">> = "a"', r'"ab" \in Seq(STRING)', "(1 :> Top) (+) (1 :> 1)"]


def values_of(folder, texts, modules):
    expressions = [Expression(each.strip()) for each in texts]
    found = model(folder, "Top == 2147483647", "", start=f"EXTENDS {modules}\n")
    with Evaluator(found, expressions) as evaluator:
        values = {each.text: evaluator.results(each, [()])[0] for each in expressions}
    return {text: value is not None and show(value) for text, value in values.items()}


def test_values_that_plain_tlc_gets_wrong_are_right_or_undefined(tmp_path):
    values = values_of(tmp_path, [*FACTS, *UNDEFINED], "Integers, Sequences, FiniteSets, Bags, TLC")
    wanted = {each.strip(): "TRUE" for each in FACTS} | dict.fromkeys(UNDEFINED, False)
    assert values == wanted


def test_division_rounds_down_without_the_module_integers(tmp_path):
    assert [*values_of(tmp_path, [r"(0 - 1) \div 2"], "Naturals").values()] == ["-1"]


def targets(graph, source):
    return {each.partition(" -> ")[2] for each in steps(graph, source)}


def test_the_link_and_the_model_checker_read_conjuncts_rightly(tmp_path):
    body = r"""
        Marked(n) == [[i \in Nat |-> FALSE] EXCEPT ![n] = TRUE]
        Init == x \subseteq {1, 2} /\ 1 \in x /\ Marked(2)[2]
        Drop == Marked(1)[1] /\ x' \subseteq x /\ x' # x
        Next == Drop \/ (~ENABLED Drop /\ x' = {3})
    """
    graph = graph_of(tmp_path, body, start=ONE)
    assert {state_text(graph, each) for each in graph.initial} == {"{1}", "{1, 2}"}
    assert targets(graph, "{1, 2}") == {"{}", "{1}", "{2}"}
    assert targets(graph, "{}") == {"{3}"}
    assert_same_as_checker(graph, model(tmp_path, body, start=ONE))


def test_the_names_of_an_instance_keep_their_meaning(tmp_path):
    inner = r"""
        EXTENDS Naturals, Sequences
        VARIABLES x, y, fixed
        z == 3
        Sift == x' = 1 /\ y' = 2 /\ SelectSeq(<<1, 2>>, LAMBDA each : each = x') = <<1>>
        CanSift == ENABLED Sift
        Capacity(n) == z + n
        Stay == UNCHANGED fixed
    """
    body = r"""
        One == 1
        I == INSTANCE Inner WITH x <- y, y <- x, fixed <- One
        Init == x = 0 /\ y = 0 /\ z = 0
        Next == z = 0 /\ I!Stay /\ I!CanSift /\ I!Sift /\ z' = I!Capacity(z)
    """
    graph = graph_of(tmp_path, body, start="VARIABLES x, y, z\n", others={"Inner": inner})
    assert targets(graph, "0, 0, 0") == {"2, 1, 3"}


def test_an_argument_is_read_in_each_of_two_states(tmp_path):
    body = r"""
        Changes(v) == <<x' = 1>>_(v + 0)
        Init == x = 0
        Next == Changes(x)
    """
    assert targets(graph_of(tmp_path, body, start=ONE), "0") == {"1"}


def test_a_definition_that_sets_a_register_is_evaluated_at_each_use(tmp_path):
    body = r"""
        Reset == TLCSet(1, 0)
        Total == TLCGet(1)
        Init == x = 0
        Next == Reset /\ TLCSet(1, TLCGet(1) + x + 1) /\ x' = Total % 3
    """
    assert targets(graph_of(tmp_path, body, start=ONE), "1") == {"2"}


def test_the_level_under_a_prime_is_refused_where_tlc_gets_it_wrong(tmp_path):
    body = """Level == TLCGet("level")\nInit == x = 0\nNext == x' = Level"""
    unprimed = model(tmp_path, body, start=ONE)
    unprimed.tlc = replace(unprimed.tlc, version="2.19")
    assert Workarounds(unprimed).java_options == []
    primed = model(tmp_path, f"{body}'", start=ONE)
    primed.tlc = unprimed.tlc
    with pytest.raises(TlaconformError, match=r"(?s)wrong under a prime.*install-tlc"):
        _ = Workarounds(primed).java_options


SHARED = {
    "Base": "EXTENDS Naturals\nCONSTANT N\nDouble == 2 * N",
    "Inner": "EXTENDS Base\nLimit == Double\nAt(Op(_)) == Op(0)",
}


def with_shared_constant(folder, inner, value):
    body = f"I == INSTANCE Inner WITH N <- {inner}\nInit == x = {value}\nNext == x' = x"
    start = "EXTENDS Base\nVARIABLE x\n"
    return graph_of(folder, body, f"{PLAIN}CONSTANT N = 1", start=start, others=SHARED)


def test_an_instance_has_its_own_value_of_a_shared_constant(tmp_path):
    graph = with_shared_constant(tmp_path, 5, "<<I!Limit, Double, I!At(LAMBDA n : n + 7)>>")
    assert state_text(graph, 0) == "<<10, 2, 7>>"


def test_an_operator_that_would_get_an_instances_constant_is_refused(tmp_path):
    passed = "I!At(LAMBDA n : n + N)"
    with pytest.raises(TlaconformError, match=r"S.tla:5:\d+: .*with the instance's N"):
        with_shared_constant(tmp_path, 5, passed)
    assert state_text(with_shared_constant(tmp_path, "N", passed), 0) == "1"


@pytest.mark.parametrize(
    "step", ["I!After = 0", "x' = {[a |-> 1, b |-> 1], [a |-> TRUE, c |-> 1]}"]
)
def test_a_spec_that_only_a_newer_tlc_accepts_is_told_so(tmp_path, step):
    if not is_older_than(find_tlc(), "2021.07.30"):
        pytest.skip("this TLC accepts it")
    body = f"I == INSTANCE Inner\nInit == x = 0\nNext == {step}"
    with pytest.raises(TlaconformError, match=r"only a newer TLC.*install-tlc --current"):
        graph_of(tmp_path, body, start=ONE, others={"Inner": "VARIABLE x\nAfter == x'"})


@pytest.mark.parametrize(
    ("version", "has_bug"),
    [("2.19", True), ("development", True), ("2023.06.01.000000", True), ("2026.04.29.1", False)],
)
def test_the_date_of_a_jar_tells_its_bugs(version, has_bug):
    assert is_older_than(replace(find_tlc(), version=version), "2023.09.23") == has_bug


KEEPER = """
class Keeper:
    def __init__(self): self.held = {{1, 2}}
    def evict(self): self.held.{change}
    def state(self): return {{"held": self.held}}
"""


@pytest.mark.parametrize(("change", "code"), [("discard(1)", 0), ("add(3)", 1)])
def test_code_is_judged_by_an_action_that_chooses_a_subset(tmp_path, change, code):
    body = "Init == held = {1, 2}\nEvict == held' \\subseteq held\nNext == Evict"
    model(tmp_path, body, start="VARIABLE held\n")
    write(tmp_path, {"keeper.py": KEEPER.format(change=change)})
    done = run(tmp_path, "check", "S.tla", "--impl", "keeper.py")
    assert done.returncode == code
    assert ("held' \\subseteq held" in done.output) == bool(code)
