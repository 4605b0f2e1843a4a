"""The safety parts of a config's properties are checked as its invariants are."""

import pytest

from explore_support import PLAIN, assert_same_as_checker, model
from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError
from tlaconform.explore.live import live_space
from tlaconform.explore.properties import Checks, Properties
from tlaconform.explore.states import checkers_graph, explore_states, use_live_space
from tlaconform.statespace.space import Expression

COUNTER = r"""
    EXTENDS Naturals
    CONSTANT Top
    VARIABLE n
    Up == n < Top /\ n' = n + 1
    LOCAL Safe == n = 0 /\ [][Up]_n
    Spec == Safe /\ WF_n(Up)
"""
BODY = r"""
    Next == \/ x < 3 /\ x' = x + 1 /\ y' = y
            \/ x = 3 /\ y' = 1 - y /\ x' = x
    Spec == Init /\ [][Next]_vars /\ WF_vars(Next)
    Forever(P) == []P
    Both(F, G) == F /\ G
    Step(k) == [x' <= k]_x
    C(k) == INSTANCE Counter WITH Top <- k, n <- x
    Replaced(k) == []TRUE
    Replacing(k) == [](x <= k)
"""
FORMS = {
    # Each holds if K is 3, and is violated at this moment if K is 2.
    "x + 3 = K": "start",
    "[](x <= K)": "state",
    "[][](x <= K)": "state",
    "[][x' <= K]_x": "step",
    "[][x' > x /\\ x < K]_x": "step",  # the steps of y alone are stutters to it
    "~<>(x > K)": "state",
    "~<><<x' > K>>_x": "step",
    "~(<>(x > K) \\/ [](x = 0))": "state",
    "~\\E i \\in 0..1 : <>(x + i > K + 1)": "state",
    "\\A i, j \\in {0}, <<a, b>> \\in {<<1, 1>>} : [](x + i + a <= K + j + b)": "state",
    "[](\\A i \\in {K} : x <= i /\\ <>(y = 1))": "state",
    "LET k == K  F(i) == [](x <= i) /\\ <>(y = 1) IN F(k)": "state",
    "Forever(x <= K)": "state",
    "Both(<>(y = 1), Both([](x <= K), x = 0))": "state",
    "Replaced(K)": "state",
    "K = 2 => [](x = 0)": "state",
    "IF K = 3 THEN [](x < 9) ELSE [][FALSE]_y": "step",
    "CASE K = 2 -> [](x = 0) [] OTHER -> <>(y = 1)": "state",
    "[](x \\in 1..K => [](x \\in 1..K))": "step",
    "C(K)!Spec": "step",
    "\\A k \\in {K, 4} : C(k)!Spec": "step",
    "LET D == INSTANCE Counter WITH Top <- K, n <- x IN D!Spec": "step",
}


def with_properties(folder, formulas, config=PLAIN, **settings):
    names = [f"P{number}" for number in range(len(formulas))]
    body = "".join(f"    {n} == {formula}\n" for n, formula in zip(names, formulas, strict=True))
    config += f"\nCONSTANT Replaced <- Replacing\nPROPERTY {' '.join(names)}"
    return model(folder, BODY + body, config, others={"Counter": COUNTER}, **settings)


def test_properties_that_hold_leave_the_graph_as_it_is(tmp_path):
    spec = with_properties(tmp_path, ["Spec", *(form.replace("K", "3") for form in FORMS)])
    graph = explore_states(spec, refusals=True)
    assert (graph.origin.extent, graph.state_count, graph.edge_count) == ("complete", 5, 5)
    assert_same_as_checker(graph, spec)


def test_each_form_of_a_safety_property_is_violated_at_its_moment(tmp_path):
    machine = Machine(with_properties(tmp_path, [form.replace("K", "2") for form in FORMS]))
    checks = Checks(machine)
    expressions = [*checks.expressions, *(Expression(check.text) for check in checks.all)]
    with live_space(machine, expressions=expressions) as space:
        for _ in space.search():
            pass
        states = range(space.graph.state_count)
        steps = [(edge.source, edge.target) for edge in space.graph.all_edges()]
        cases = {"start": [(0,)], "state": [(state,) for state in states], "step": steps}
        violated = [
            (check.name, check.moment)
            for check in checks.all
            for case in cases[check.moment]
            if not space.evaluate(Expression(check.text), *case)
        ]
        assert str(checks.violated_at_start(space, 0)) == "property P0"
        assert checks.violated_in(space, 0) is checks.violated_by_step(space, 0, 1) is None
        assert str(checks.violated_in(space, 3)) == "property P1"
        assert str(checks.violated_by_step(space, 2, 3)) == "property P3"
    assert [*dict.fromkeys(violated)] == [(f"P{n}", at) for n, at in enumerate(FORMS.values())]


def whole(spec):
    explore_states(spec, refusals=False)


def by_checker(spec):
    checkers_graph(spec, refusals=False)


def on_demand(spec):
    use_live_space(spec, False, 60, lambda space: [space.edges_from(state) for state in range(3)])


@pytest.mark.parametrize(
    ("formula", "search", "settings", "length"),
    [
        ("[](x < 3)", whole, {}, 4),
        ("x = 1", whole, {"max_states": 1}, 1),
        ("C(2)!Spec", whole, {"simulate": 1}, 4),
        ("C(2)!Spec", by_checker, {}, 4),
        ("C(2)!Spec", on_demand, {}, 4),
    ],
)
def test_a_violation_is_shown_with_its_steps_though_the_last_crosses_a_constraint(
    tmp_path, formula, search, settings, length
):
    spec = with_properties(
        tmp_path, [f"{formula} Short == x < 3"], PLAIN + "CONSTRAINT Short", **settings
    )
    with pytest.raises(TlaconformError, match="the spec violates its property P0") as caught:
        search(spec)
    assert caught.value.location.excerpt.startswith("P0 == ")
    *_, heading, first, second = caught.value.detail.splitlines()
    assert heading == f"state {length} of {length}:"
    assert {first, second} == {f"  /\\ x = {length - 1}", "  /\\ y = 0"}


CONDITIONAL = {
    # Each holds if K is 3, and takes so many states to violate if K is 2.
    "x + K = 2 => [](x < 2)": 3,
    "[](x = K => [][x' = x]_x /\\ y < 2)": 4,
    "\\A i \\in 0..1, <<j>> \\in {<<K>>} : [](LET k == i + j IN x = k => Forever(x <= k))": 4,
}


@pytest.mark.parametrize(("form", "length"), CONDITIONAL.items())
def test_a_property_that_one_state_brings_into_force_is_violated_by_a_later(tmp_path, form, length):
    with pytest.raises(TlaconformError, match="violates its property P1") as caught:
        whole(with_properties(tmp_path, [form.replace("K", "3"), form.replace("K", "2")]))
    assert f"state {length} of {length}:" in caught.value.detail


def test_a_notice_names_only_what_is_set_aside(tmp_path):
    formulas = [
        "[](x < 9)",
        "x = 0 ~> []<>(y = 1)",
        "C(3)!Spec",
        "\\E i \\in {1, 2} : [](x < i)",
        "[](x < 9) /\\ ([](x = 0) \\/ [](y < 2)) /\\ \\A i \\in {1} : x = 0 => <>(x = i)",
    ]
    assert Properties(Machine(with_properties(tmp_path, formulas))).notices == [
        "PROPERTY P1 is set aside: liveness is not checked",
        "PROPERTY P2 is checked without `WF_n(Up)`: liveness is not checked",
        "PROPERTY P3 is set aside: tlaconform cannot check a formula of this form",
        "PROPERTY P4 is checked without `\\A i \\in {1} : x = 0 => <>(x = i)`:"
        " liveness is not checked",
        "PROPERTY P4 is checked without `[](x = 0) \\/ [](y < 2)`:"
        " tlaconform cannot check a formula of this form",
    ]


def test_a_further_conjunct_of_the_specification_is_not_dropped(tmp_path):
    def explored(conjunct):
        body = f"{BODY}    Narrow == Spec /\\ {conjunct}"
        spec = model(tmp_path, body, "SPECIFICATION Narrow", others={"Counter": COUNTER})
        return explore_states(spec, refusals=False)

    assert explored("[](x < 4) /\\ \\A i \\in {1} : y = 0 => SF_x(x' = i)").origin.notices == ()
    with pytest.raises(TlaconformError, match="a run that another conjunct of Narrow forbids"):
        explored("\\A i \\in {3} : [][x' # i]_x")
    with pytest.raises(TlaconformError, match="may forbid steps, and TLC would not follow it"):
        explored("[](x = 1 => [](y = 0))")


@pytest.mark.parametrize(
    ("name", "message"),
    [("Next", "is an action, and no temporal formula"), ("Spek", "no definition Spek")],
)
def test_a_property_that_is_none_is_refused(tmp_path, name, message):
    spec = model(tmp_path, BODY, f"{PLAIN}PROPERTY {name}", others={"Counter": COUNTER})
    with pytest.raises(TlaconformError, match=message) as caught:
        whole(spec)
    assert caught.value.location.line == 3
