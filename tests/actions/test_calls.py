"""The calls that TLC reports, with their arguments, choices and refusals."""

from explore_support import (
    HEADER,
    assert_same_as_plain_tlc,
    disabled,
    graph_of,
    label,
    steps,
)

COUNTER = r"""
    EXTENDS Naturals
    CONSTANT Max
    VARIABLE v
    LOCAL Reset == v > 0 /\ v' = 0
    Add(n) == v < Max /\ v' = v + n
    Init == v = 0
    Next == (\E n \in {1} : Add(n)) \/ Reset
    Spec == Init /\ [][Next]_v /\ WF_v(Next)
"""


def test_guards_above_and_updates_beside(tmp_path):
    body = r"""
        Put(i) == x # i /\ x' = i
        Clear == x > 0 /\ x' = 0
        Next == /\ x # 2
                /\ y' = y + 1
                /\ \/ \E i \in {1, 2, 3} : i < 3 /\ Put(i)
                   \/ Clear
                /\ y < 2
    """
    graph = graph_of(tmp_path, body)
    assert steps(graph, "0, 0") == {"Put(1) [i=1] -> 1, 1", "Put(2) [i=2] -> 2, 1"}
    assert disabled(graph, "0, 0") == {"Clear"}
    assert disabled(graph, "1, 1") == {"Put(1) [i=1]"}
    assert disabled(graph, "2, 1") == set(), "the guard before the choice is false"
    assert disabled(graph, "0, 2") == set(), "the guard after the choice is false"
    assert_same_as_plain_tlc(graph, tmp_path)


def test_arguments_and_choices(tmp_path):
    body = r"""
        Put(i) == x' = i /\ y' = y
        Some(Op(_), n) == \E k \in {n} : Op(k)
        When(act) == y = 0 /\ act
        Copy(v) == y' = v
        Pick == \/ \E a \in {5}, <<b, c>> \in {<<6, 7>>} : x' = a /\ y' = b + c
                \/ \E d \in {8} : x' = d /\ \E e \in {d + 1} : y' = e
                \/ x' = 10 /\ y' = y
        Sub(k) == LET next == k + 1
                      Own(j) == x' = j /\ y' = 1
                  IN CASE x = 1 -> Put(0) [] OTHER -> Put(next) \/ Own(k)
        Next == x + y = 0 /\ \/ \E <<p, q>> \in {<<1, 2>>} : Sub(p + q)
                             \/ Some(LAMBDA n : Put(n), 11)
                             \/ When(Put(12))
                             \/ x' \in {13, 14} /\ Copy(x')
                             \/ Pick
                             \/ \E n \in {15} : x' = n /\ y' = y
                             \/ <<Put(0) \/ Put(16)>>_vars
                             \/ UNCHANGED vars
    """
    graph = graph_of(tmp_path, body)
    assert steps(graph, "0, 0") == {
        "Sub(3) > Put(4) [p=1] [q=2] -> 4, 0",
        "Sub(3) > Own(3) [p=1] [q=2] -> 3, 1",
        "Some(11) [k=11] -> 11, 0",
        "When -> 12, 0",
        "Copy(13) -> 13, 13",
        "Copy(14) -> 14, 14",
        "Pick [a=5] [b=6] [c=7] -> 5, 13",
        "Pick [d=8] [e=9] -> 8, 9",
        "Pick -> 10, 0",
        "Next [n=15] -> 15, 0",
        "Put(16) -> 16, 0",
        "UNCHANGED -> 0, 0",
    }
    assert [label(call) for call in graph.calls if call.optional] == ["UNCHANGED"]
    assert disabled(graph, "0, 0") == {"Put(0)"}
    assert_same_as_plain_tlc(graph, tmp_path)


def test_instances(tmp_path):
    body = r"""
        C(n) == INSTANCE Counter WITH Max <- n, v <- x
        Next == \/ \E top \in {1, 2} : C(top)!Next /\ UNCHANGED y
                \/ LET D == INSTANCE Counter WITH Max <- 1, v <- y IN D!Add(1) /\ UNCHANGED x
    """
    graph = graph_of(tmp_path, body, others={"Counter": COUNTER})
    assert steps(graph, "1, 0") == {
        "C!Next(1) > C!Reset(1) [top=1] -> 0, 0",
        "C!Next(2) > C!Reset(2) [top=2] -> 0, 0",
        "C!Next(2) > C!Add(2, 1) [top=2] [n=1] -> 2, 0",
        "D!Add(1) -> 1, 1",
    }
    assert disabled(graph, "1, 0") == {"C!Next(1) > C!Add(1, 1) [top=1] [n=1]"}
    assert graph.actions["C!Add"].params == ("n", "n2")
    assert graph.actions["C!Add"].module == "Counter"
    assert_same_as_plain_tlc(graph, tmp_path)


def test_definitions_that_the_config_replaces(tmp_path):
    body = r"""
        CONSTANT Act(_)
        Put(i) == x' = i /\ y' = y
        Mark == y' = 1 /\ x' = x
        Open == FALSE
        Off == Put(9)
        Next == Put(8)
        MCOpen == Put(1) \/ Mark
        MCAct(i) == \E k \in {i} : x' = k /\ y' = y
        MCNext == Open \/ Off \/ Act(3)
        Spec == Init /\ [][Next]_vars
    """
    config = "CONSTANTS Next <- MCNext Open <- MCOpen Act <- MCAct Off = FALSE SPECIFICATION Spec"
    graph = graph_of(tmp_path, body, config)
    assert steps(graph, "0, 0") == {
        "MCNext > Open > MCOpen > Put(1) -> 1, 0",
        "MCNext > Open > MCOpen > Mark -> 0, 1",
        "MCNext > Act(3) > MCAct(3) [k=3] -> 3, 0",
    }
    assert_same_as_plain_tlc(graph, tmp_path)


def test_a_specification_in_an_instance_with_a_replaced_action(tmp_path):
    body = r"""
        VARIABLE x
        C == INSTANCE Counter WITH Max <- 2, v <- x
        Jump(n) == \E far \in {n + 6} : x = 0 /\ x' = far
        Spec == C!Spec
    """
    config = "CONSTANT Add <- [Counter] Jump SPECIFICATION Spec"
    graph = graph_of(tmp_path, body, config, start=HEADER, others={"Counter": COUNTER})
    assert steps(graph, "0") == {"Add(1) > Jump(1) [n=1] [far=7] -> 7"}
    assert steps(graph, "7") == {"Reset -> 0"}


def test_a_specification_written_out_with_fairness(tmp_path):
    body = r"""
        Put(i) == x' = i /\ y' = y
        Safe == x = 0 /\ y \in {0, 1} /\ [][Put(1) \/ (y' = 2 /\ x' = x)]_<<x, y>>
        Fair == \A i \in {1} : SF_vars(Put(i))
        Spec == LET Weak == WF_vars(Put(1)) IN Weak /\ Safe /\ Fair /\ []<><<Put(1)>>_vars
    """
    graph = graph_of(tmp_path, body, "SPECIFICATION Spec")
    assert len(graph.initial) == 2
    assert steps(graph, "0, 1") == {"Put(1) -> 1, 1", "Next -> 0, 2"}


def test_an_action_given_as_an_argument_is_not_taken_for_stuttering(tmp_path):
    body = r"""
        Formula(start, step) == start /\ [][step]_vars
        Spec == Formula(Init, x' = 1 /\ y' = y)
    """
    graph = graph_of(tmp_path, body, "SPECIFICATION Spec")
    assert steps(graph, "0, 0") == {"Next -> 1, 0"}
    assert not any(call.optional for call in graph.calls)


def test_pluscal_steps_are_named_by_label(tmp_path):
    body = r"""
        VARIABLES pc, n
        vars == << pc, n >>
        Init == n = 0 /\ pc = [self \in {1, 2} |-> IF self = 1 THEN "Call" ELSE "Only"]
        Body(self) == /\ pc[self] = "Body"
                      /\ \E by \in {1}: n' = n + by
                      /\ pc' = [pc EXCEPT ![self] = "Done"]
        bump(self) == Body(self)
        Call(self) == /\ pc[self] = "Call"
                      /\ \/ /\ pc' = [pc EXCEPT ![self] = "Body"]
                         \/ /\ pc' = [pc EXCEPT ![self] = "Last"]
                      /\ n' = n
        Last(self) == /\ pc[self] = "Last"
                      /\ pc' = [pc EXCEPT ![self] = "Done"]
                      /\ n' = n
        worker(self) == Call(self) \/ Last(self)
        Only == /\ pc[2] = "Only"
                /\ pc' = [pc EXCEPT ![2] = "Done"]
                /\ n' = n
        single == Only
        Terminating == /\ \A self \in {1, 2}: pc[self] = "Done"
                       /\ UNCHANGED vars
        Next == single
                   \/ (\E self \in {1, 2}: bump(self))
                   \/ (\E self \in {1}: worker(self))
                   \/ Terminating
        Spec == Init /\ [][Next]_vars
    """
    graph = graph_of(tmp_path, body, "SPECIFICATION Spec", start=HEADER)
    taken = {graph.calls[each] for each in graph.count_by_call()}
    assert {(label(call), call.optional) for call in taken} == {
        ("single > Only", False),
        ("bump(1) > Body(1) [self=1] [by=1]", False),
        ("worker(1) > Call(1) [self=1]", False),
        ("worker(1) > Last(1) [self=1]", False),
        ("Terminating", True),
    }
    assert disabled(graph, '<<"Done", "Done">>, 0') == {
        "single > Only",
        "bump(1) > Body(1) [self=1]",
        "bump(2) > Body(2) [self=2]",
        "worker(1) > Call(1) [self=1]",
        "worker(1) > Last(1) [self=1]",
    }


def test_tlc_reads_each_action_as_it_does_alone(tmp_path):
    """After the updates a disjunction stops at its first true part, and ENABLED is unchanged."""
    body = r"""
        Start == x \in {0} /\ y = 0 /\ (x = 0 \/ Head(<<>>) = 1)
        Up == x < 1 /\ x' = x + 1 /\ y' = y /\ (x = 0 \/ Head(<<>>) = 1)
        Rest == ~ENABLED Up /\ y = 0 /\ y' = 1 /\ x' = x
        Next == Up \/ Rest
        Moves == ENABLED Next \/ y = 1
    """
    graph = graph_of(tmp_path, body, "INIT Start NEXT Next INVARIANT Moves")
    assert steps(graph, "1, 0") == {"Rest -> 1, 1"}
    assert_same_as_plain_tlc(graph, tmp_path)


def test_every_action_is_tried_after_updates_that_settle_all_variables(tmp_path):
    body = r"""
        Grow == x' > x
        Move == x' # x
        Next == x = 0 /\ x' = 1 /\ y' = y /\ (Grow \/ Move)
    """
    assert steps(graph_of(tmp_path, body), "0, 0") == {"Grow -> 1, 0", "Move -> 1, 0"}


def test_a_variable_may_change_its_kind(tmp_path):
    body = r"""
        Name == x' = "one" /\ y' = y + 1
        Next == y = 0 /\ Name
    """
    graph = graph_of(tmp_path, body)
    assert steps(graph, "0, 0") == {'Name -> "one", 1'}
    assert graph.origin.notices == ()


def actions(graph):
    return [name for name, each in graph.actions.items() if each.is_step]


def test_an_action_is_disabled_by_its_own_guards_though_its_chain_goes_on(tmp_path):
    body = r"""
        Fresh == y = 0 /\ y' = 1
        Again == y = 1 /\ y' = y
        Tell == IF y = 0 THEN Fresh ELSE Again
        Up(n) == x < n /\ x' = x + 1 /\ Tell
        Down == x' = x - 1 /\ Tell /\ x > 0
        Next == Up(1) \/ Down
    """
    graph = graph_of(tmp_path, body)
    assert actions(graph) == ["Up", "Down"]
    assert steps(graph, "0, 0") == {"Up(1) > Tell > Fresh -> 1, 1"}
    assert (disabled(graph, "0, 0"), disabled(graph, "1, 1")) == ({"Down"}, {"Up(1)"})
    assert_same_as_plain_tlc(graph, tmp_path)


def test_replaced_definitions_that_call_their_originals_through_an_instance(tmp_path):
    body = r"""
        Real == INSTANCE Counter
        Logged(n) == n > 0
        MCAdd(k) == v < 1 /\ Logged(k) /\ Real!Add(k)
        MCNext == v < 5 /\ Real!Next
    """
    config = "CONSTANTS Max = 2 Add <- MCAdd Next <- MCNext INIT Init NEXT Next"
    others = {"Counter": COUNTER}
    graph = graph_of(tmp_path, body, config, start="EXTENDS Counter\n", others=others)
    assert (actions(graph), graph.actions["Add"].params) == (["Add", "Reset"], ("n",))
    assert graph.origin.notices == ()
    assert steps(graph, "0") == {"MCNext > Real!Next > Add(1) > MCAdd(1) > Real!Add(1) [n=1] -> 1"}
    assert disabled(graph, "1") == set(), "the guard round the original only bounds the model"
    assert_same_as_plain_tlc(graph, tmp_path)


def test_a_config_does_not_replace_what_an_instance_without_a_name_uses_itself(tmp_path):
    body = "VARIABLE v\nINSTANCE Counter WITH Max <- 1\nJump(n) == \\E k \\in {7} : v' = k"
    config = "CONSTANT Add <- Jump INIT Init NEXT Next"
    graph = graph_of(tmp_path, body, config, start="", others={"Counter": COUNTER})
    assert_same_as_plain_tlc(graph, tmp_path)


def test_actions_that_an_instance_substitutes(tmp_path):
    menu = r"""
        CONSTANTS First, Second(_), Third(_), Fourth, Clear
        Next == First \/ Fourth \/ Clear \/ \E i \in {2} : Second(i) \/ Third(i)
    """
    body = r"""
        Put(i) == x = 0 /\ \E k \in {i} : x' = k /\ y' = y
        Mark == y' = 1 /\ x' = x
        Clear == x > 0 /\ x' = 0 /\ y' = y
        Either == Put(1) \/ Mark
        I == INSTANCE Menu WITH First <- Either, Second <- Put, Third <- LAMBDA j : Put(j + 1),
                                Fourth <- x' = 4 /\ y' = y
        Next == I!Next
    """
    graph = graph_of(tmp_path, body, others={"Menu": menu})
    assert actions(graph) == ["Put", "Mark", "I!Fourth", "Clear"]
    assert graph.origin.notices == ()
    assert steps(graph, "0, 0") == {
        "I!Next > I!First > Either > Put(1) [k=1] -> 1, 0",
        "I!Next > I!First > Either > Mark -> 0, 1",
        "I!Next > I!Fourth -> 4, 0",
        "I!Next > I!Second(2) > Put(2) [i=2] [k=2] -> 2, 0",
        "I!Next > I!Third(2) > Put(3) [i=2] [k=3] -> 3, 0",
    }
    assert_same_as_plain_tlc(graph, tmp_path)


def test_a_substitution_that_uses_the_parameters_of_its_instance_is_one_action(tmp_path):
    body = r"""
        Put(i) == x' = i /\ y' = y
        I(p) == INSTANCE Pair WITH One <- Put(p), Other <- y' = p /\ x' = x
        Next == \E p \in {1} : I(p)!Next
    """
    graph = graph_of(tmp_path, body, others={"Pair": "CONSTANTS One, Other\nNext == One \\/ Other"})
    assert actions(graph) == ["I!One", "I!Other"]
    assert {graph.calls[each].action for each in graph.count_by_call()} == {
        ("I!One", (1,)),
        ("I!Other", (1,)),
    }
    assert_same_as_plain_tlc(graph, tmp_path)


def test_a_step_that_changes_a_variable_is_never_a_stutter(tmp_path):
    body = r"""
        Mark == y' = 1 /\ x' = x
        I(step) == INSTANCE Pair WITH One <- step, Other <- Mark
        Next == I(x' = 1 /\ y' = y)!Next
    """
    graph = graph_of(tmp_path, body, others={"Pair": "CONSTANTS One, Other\nNext == One \\/ Other"})
    assert steps(graph, "0, 0") == {"I!Next -> 1, 0", "I!Next > I!Other > Mark -> 0, 1"}
    assert not any(call.optional for call in graph.calls)
