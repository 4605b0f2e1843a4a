"""The reductions keep the verdict on specs that hide what a step touches behind some idiom."""

import os
import random
from typing import NamedTuple

import pytest

from logs_support import searcher, write_logs
from support import module, write
from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import declared_by
from tlaconform.explore.live import live_space
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.validation import attempt, patience, search
from tlaconform.values.model import Fn, ModelValue
from tlaconform.values.show import show

RUNS = int(os.environ.get("TLACONFORM_REDUCTION_RUNS", "60"))
CELL = r"""
    EXTENDS Naturals
    CONSTANT key
    VARIABLES table, other
    Mine == table[key]
    Bump == Mine < 2 /\ table' = [table EXCEPT ![key] = @ + 1] /\ UNCHANGED other
    Copy(j) == table' = [table EXCEPT ![key] = other[j]] /\ UNCHANGED other
    Is(j, v) == table[j] = v /\ UNCHANGED <<table, other>>
"""
TABLES = r"""
    EXTENDS Integers, Sequences, FiniteSets, TLC
    CONSTANT Keys
    VARIABLES f, g
    vars == <<f, g>>
    Init == f = [k \in Keys |-> 0] /\ g = [k \in Keys |-> 0]
    Flip(k) == f' = [f EXCEPT ![k] = 1 - @] /\ UNCHANGED g
    Get(k) == UNCHANGED f /\ g' = g
"""


class Idiom(NamedTuple):
    text: str
    config: str = 'CONSTANT Keys = {"a", "b", "c"}'
    returns: tuple[str, ...] = ("Get=f[k]",)
    internal: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    named_choices: tuple[str, ...] = ()


IDIOMS = {
    "instances": Idiom(
        TABLES
        + r"""
    A == INSTANCE Cell WITH key <- "a", table <- g, other <- f
    At(k) == INSTANCE Cell WITH key <- k, table <- f, other <- g
    Next == \E k \in Keys : \/ Flip(k) \/ Get(k) \/ A!Bump \/ A!Copy(k) \/ A!Is(k, 1)
                            \/ At(k)!Copy("a") \/ At("b")!Is(k, 1)
""",
    ),
    "overrides and operators": Idiom(
        TABLES
        + r"""
    Guard(k) == f[k] = 0
    Wider(k) == f["a"] = 1
    Target(k) == k
    Moved(k) == "b"
    Apply(Op(_), x) == Op(x)
    RECURSIVE Sum(_)
    Sum(S) == IF S = {} THEN 0 ELSE LET x == CHOOSE y \in S : TRUE IN g[x] + Sum(S \ {x})
    Set(k) == Guard(k) /\ g' = [g EXCEPT ![Target(k)] = 1 - @] /\ UNCHANGED f
    Peek(k) == Apply(LAMBDA x : f["c"] = f[x], k) /\ UNCHANGED vars
    Total(k) == Sum(Keys) = f[k] /\ UNCHANGED vars
    Next == \E k \in Keys : Flip(k) \/ Get(k) \/ Set(k) \/ Peek(k) \/ Total(k)
""",
        'CONSTANTS Keys = {"a", "b", "c"} Guard <- Wider Target <- Moved',
    ),
    "primes": Idiom(
        TABLES
        + r"""
    Becomes(new, value) == new = value
    Keeps(x) == x' = x
    Pass(k) == Becomes(g', [g EXCEPT ![k] = f[k]]) /\ Keeps(f)
    All(k) == /\ f' = [f EXCEPT ![k] = 1] /\ UNCHANGED g /\ \A j \in Keys : f'[j] >= g[j]
    Implies(k) == /\ (f[k] = 1 => g' = [g EXCEPT !["a"] = 0]) /\ (f[k] # 1 => g' = g) /\ f' = f
    Cases(k) == /\ UNCHANGED f
                /\ CASE f["a"] = 1 -> g' = [g EXCEPT ![k] = 1] [] OTHER -> UNCHANGED g
    Reset(k) == f' = [f EXCEPT ![k] = 0] /\ UNCHANGED g
    Twice(k) == g' = [g EXCEPT ![k] = f[k]] /\ UNCHANGED vars
    Next == \E k \in Keys : \/ Flip(k) \/ Get(k) \/ Pass(k) \/ All(k) \/ Implies(k) \/ Cases(k)
                            \/ <<Reset(k)>>_f \/ Twice(k)
""",
        returns=("Get=g'[k]",),
    ),
    "choices of one name": Idiom(
        TABLES
        + r"""
    Move(to) == \/ f["a"] = 0 /\ g' = [g EXCEPT ![to] = 1 - @] /\ UNCHANGED f
                \/ \E k \in Keys : g' = [g EXCEPT ![to] = f[k]] /\ UNCHANGED f
    Tick == g' = [g EXCEPT !["a"] = 0] /\ UNCHANGED f
    Raise(x) == f' = [f EXCEPT ![x] = 1] /\ UNCHANGED g
    Hide(x) == g[x] = 1 /\ \E k \in Keys : k # x /\ (Raise(k) \/ Tick)
    Look(k) == UNCHANGED f /\ g' = g
    Next == \E k \in Keys : \/ Flip(k) \/ Get(k) \/ Move(k) \/ Hide(k)
                            \/ Look(IF k = "a" THEN "b" ELSE "c")
""",
        returns=("Get=f[k]", "Look=g[k]"),
        internal=("Hide",),
    ),
    "conjuncts beside a choice": Idiom(
        TABLES
        + r"""
    Up(k) == f' = [f EXCEPT ![k] = 1]
    Down(k) == \E q \in Keys : f[q] = 1 /\ f' = [f EXCEPT ![k] = 0]
    Mark(k) == g' = [g EXCEPT ![k] = 1 - @] /\ UNCHANGED f
    Vote(k) == (\E q \in Keys : g[q] = 1) /\ (Up(k) \/ Down(k)) /\ UNCHANGED g
    Next == \E k \in Keys : Get(k) \/ Mark(k) \/ Vote(k) \/ (IF g["a"] = 0 THEN Flip(k) ELSE FALSE)
""",
        named_choices=("q",),
    ),
    "conditions": Idiom(
        TABLES
        + r"""
    Sync(k) == g' = [g EXCEPT ![k] = f[k]] /\ UNCHANGED f
    Spread(k, j) == g[k] = 1 /\ g' = [g EXCEPT ![j] = 1] /\ UNCHANGED f
    Next == \E k \in Keys : Flip(k) \/ Get(k) \/ Sync(k) \/ \E j \in Keys : Spread(k, j)
""",
        "CONSTANT Keys = {a_b, aB, AB}",
        returns=("Get=g[k]",),
        internal=("Sync=f[k] + g[k] = 1", r"Spread=f[j] = 1"),
        never=(r"Flip=g[k] = 1",),
    ),
    "properties": Idiom(
        TABLES
        + r"""
    Mark(k) == g' = [g EXCEPT ![k] = 1 - @] /\ UNCHANGED f
    Next == \E k \in Keys : Flip(k) \/ Get(k) \/ Mark(k)
    Ordered == [][g[1] = 1 \/ f'[2] = f[2]]_f
""",
        "CONSTANT Keys = {1, 2, 3} PROPERTY Ordered",
    ),
    "invariants": Idiom(
        TABLES
        + r"""
    Mark(k) == g' = [g EXCEPT ![k] = 1 - @] /\ UNCHANGED f
    Next == \E k \in Keys : Flip(k) \/ Get(k) \/ Mark(k)
    Backed == \A k \in Keys : f[k] <= g[k]
    Alone == \A k, j \in Keys : k # j => f[k] + f[j] < 2
""",
        "CONSTANT Keys = {1, 2, 3} INVARIANTS Backed Alone",
        internal=("Mark=g[k] = 0",),
    ),
    "one record, tuples and messages": Idiom(
        r"""
    EXTENDS Integers, Sequences, TLC
    CONSTANT Keys
    VARIABLE s
    Init == s = [link |-> [p \in Keys \X Keys |-> 0], wire |-> {}, box |-> <<>>]
    Open(a, b) == s' = [s EXCEPT !.link[a, b] = 1 - @]
    Send(m) == s.link[<<m.from, m.to>>] = 1 /\ s' = [s EXCEPT !.wire = @ \cup {m}]
    Take(to) == s' = [s EXCEPT !.box = (to :> 1) @@ @]
    Drop(k) == s' = [s EXCEPT !.box = [x \in DOMAIN @ \ {k} |-> s.box[x]]]
    Has(a, b) == [to |-> b, from |-> a] \in s.wire /\ s' = s
    Next == \/ \E <<a, b>> \in Keys \X Keys :
                  Open(a, b) \/ Send([from |-> a, to |-> b]) \/ Has(a, b)
            \/ \E m \in s.wire : Take(m.to)
            \/ \E k \in DOMAIN s.box : Drop(k)
""",
        "CONSTANT Keys = {n1, n2}",
        returns=(),
        internal=("Take",),
    ),
    "lists and strings": Idiom(
        r"""
    EXTENDS Integers, Sequences
    CONSTANT Keys
    VARIABLES text, list, kept
    Init == text = [k \in Keys |-> ""] /\ list = <<>> /\ kept = <<>>
    Add(k, v) == text' = [text EXCEPT ![k] = @ \o v] /\ UNCHANGED <<list, kept>>
    Push(v) == list' = Append(list, v) /\ UNCHANGED <<text, kept>>
    Save == kept' = list /\ list' = <<>> /\ UNCHANGED text
    Get(k) == text' = text /\ UNCHANGED <<list, kept>>
    Old == text' = text /\ UNCHANGED <<list, kept>>
    Next == Save \/ Old \/ \E k \in Keys, v \in {"x", "y"} : Add(k, v) \/ Push(v) \/ Get(k)
""",
        'CONSTANT Keys = {"a"}',
        returns=("Get=text[k]", "Old=kept"),
    ),
    "processes": Idiom(
        r"""
    EXTENDS Integers
    CONSTANT Keys
    VARIABLES pc, mine, lock
    vars == <<pc, mine, lock>>
    Init == pc = [self \in Keys |-> "one"] /\ mine = [self \in Keys |-> 0] /\ lock \in {0, 1}
    one(self) == /\ pc[self] = "one" /\ mine' = [mine EXCEPT ![self] = lock]
                 /\ pc' = [pc EXCEPT ![self] = "two"] /\ lock' = lock
    two(self) == /\ pc[self] = "two"
                 /\ IF mine[self] = 0 THEN /\ pc' = [pc EXCEPT ![self] = "set"]
                                      ELSE /\ pc' = [pc EXCEPT ![self] = "one"]
                 /\ UNCHANGED <<mine, lock>>
    set(self) == /\ pc[self] = "set" /\ lock' = 1 - mine[self]
                 /\ pc' = [pc EXCEPT ![self] = "Done"] /\ mine' = mine
    P(self) == one(self) \/ two(self) \/ set(self)
    Next == \E self \in Keys : P(self)
""",
        "CONSTANT Keys = {1, 2, 3}",
        returns=("one=mine'[self]",),
        internal=("two",),
    ),
}


def as_json(value):
    if isinstance(value, Fn):
        return {"#map": [[as_json(key), as_json(item)] for key, item in value.items()]}
    if isinstance(value, tuple | frozenset):
        return [*map(as_json, value)]
    if isinstance(value, ModelValue):
        return value.name
    return value if isinstance(value, int | str) else bool(value)


def random_line(chance, space, edge):
    """One that names any definition in the chain of the step, and gives some of its values."""
    call = space.calls[edge.call]
    name, args = call.frames[-1] if chance.random() < 0.7 else chance.choice(call.frames[1:])
    pairs = zip(space.actions[name].params, args, strict=True)
    line = {"action": name, "args": {p: as_json(v) for p, v in pairs if chance.random() < 0.95}}
    if call.choices and chance.random() < 0.4:
        choice, value = chance.choice([*dict(call.choices).items()])
        line["choices"] = {choice: as_json(value)}
    if name in dict(call.results):
        line["result"] = as_json(dict(call.results)[name])
    if chance.random() < 0.4:
        path, value = chance.choice([*space.valuation(edge.target).items()])
        while isinstance(value, Fn) and value:
            key, value = chance.choice(sorted(value.items(), key=repr))
            path += f"[{show(key)}]"
        line["state"] = {path: as_json(value)}
    return line


def random_logs(chance, space, hidden):
    """A behaviour in two or three logs without times, perhaps with a line moved or refused."""
    state, lines = chance.choice(space.initial), []
    for _ in range(7):
        if edges := space.edges_from(state):
            name = chance.choice(sorted({space.calls[e.call].frames[-1].name for e in edges}))
            edge = chance.choice([e for e in edges if space.calls[e.call].frames[-1].name == name])
            if hidden.isdisjoint(space.calls[edge.call].names) or chance.random() < 0.1:
                lines.append(random_line(chance, space, edge))
            state = edge.target
    if lines and chance.random() < 0.4:
        lines.insert(chance.randrange(len(lines)), lines.pop())
    if lines and chance.random() < 0.2:
        refused = {key: item for key, item in chance.choice(lines).items() if "a" in key[0]}
        lines.insert(chance.randrange(len(lines)), refused | {"refused": True})
    logs, count = {}, chance.choice([2, 3])
    for line in lines:
        logs.setdefault(f"log{chance.randrange(count)}", []).append(line)
    return logs


@pytest.mark.parametrize("name", IDIOMS)
def test_the_reduced_search_gives_the_verdict_of_the_plain_one(tmp_path, monkeypatch, name):
    chance, (text, config, *_) = random.Random(name), IDIOMS[name]
    options = {key: getattr(IDIOMS[name], key) for key in ("returns", "internal", "never")}
    named = IDIOMS[name].named_choices
    files = {"R.tla": module("R", text), "Cell.tla": module("Cell", CELL)}
    spec = write(tmp_path, files | {"R.cfg": f"INIT Init NEXT Next {config}"}) / "R.tla"
    suite = Suite(name="", settings=Settings(spec=spec), impl="", **options)
    machine = Machine(Model(suite.settings), declarations=declared_by(suite), named_choices=named)
    hidden = {each.partition("=")[0] for each in options["internal"]}
    with live_space(machine) as space:
        runs = [*filter(None, (random_logs(chance, space, hidden) for _ in range(RUNS)))]
    with searcher(spec, is_plain=True, named_choices=named, **options) as allows:
        expected = [allows(write_logs(tmp_path, **logs)) for logs in runs]
    monkeypatch.setattr(patience, "_MOVES_OF_A_SHORT_SEARCH", 0)
    monkeypatch.setattr(patience, "_MOVES_FOR_EACH_LINE", 0)
    monkeypatch.setattr(search, "_MOVES_BETWEEN_CHECKS", 3)
    monkeypatch.setattr(attempt, "_FEWEST_TO_FORGET", 0)
    with searcher(spec, named_choices=named, **options) as allows:
        for logs, verdict in zip(runs, expected, strict=True):
            assert allows(write_logs(tmp_path, **logs)) == verdict, logs
    assert {*expected} == {True, False}


def reduced_verdicts(folder, text, *runs, config="", **options):
    """Whether the spec allows each run, which is one log or a dict of them."""
    config = f'INIT Init NEXT Next CONSTANT Keys = {{"a", "b", "c"}} {config}'
    spec = write(folder, {"R.tla": module("R", text), "R.cfg": config}) / "R.tla"
    with searcher(spec, **options) as allows:
        named = (run if isinstance(run, dict) else {"run": run} for run in runs)
        return [allows(write_logs(folder, **logs)) for logs in named]


def call(action, *args, **keys):
    return {"action": action, "args": args, **keys}


def test_a_choice_that_one_branch_names_does_not_narrow_the_guard_of_another(tmp_path):
    lines = [call("Mark", "a"), call("Up", "b"), call("Vote", "c", choices={"q": "b"})]
    text = IDIOMS["conjuncts beside a choice"].text
    assert reduced_verdicts(tmp_path, text, lines, named_choices=("q",)) == [True]


def test_a_subscript_is_read_in_the_next_state_too(tmp_path):
    text = r"""
    EXTENDS Integers
    CONSTANT Keys
    VARIABLES f, at
    Init == f = [k \in Keys |-> 0] /\ at = "a"
    Flip(k) == f' = [f EXCEPT ![k] = 1 - @] /\ UNCHANGED at
    Go == at' = "b" /\ UNCHANGED f
    Stay == at' = "a" /\ UNCHANGED f
    From(k) == <<Go>>_(f[k]) \/ Stay
    Next == From(at) \/ \E k \in Keys : Flip(k)
"""
    lines = [call("Flip", "b"), call("From", "a", state={"at": "b"})]
    assert reduced_verdicts(tmp_path, text, lines) == [True]


STEPS = (
    TABLES
    + r"""
    Copy(k, j) == g' = [g EXCEPT ![k] = f[j]] /\ UNCHANGED f
    Relay(k, j) == f' = [f EXCEPT ![k] = g[j]] /\ UNCHANGED g
    Same(k) == g' = [g EXCEPT ![k] = f[k]] /\ UNCHANGED vars
    Is(k, v) == f[k] = v /\ UNCHANGED vars
    Both(k) == f[k] = 1 /\ g' = [g EXCEPT ![k] = 1] /\ UNCHANGED f
    Next == \E k, j \in Keys : \/ Flip(k) \/ Get(k) \/ Copy(k, j) \/ Relay(k, j) \/ Same(k)
                               \/ Both(k) \/ \E v \in 0..1 : Is(k, v)
"""
)


@pytest.fixture
def _no_exact_attempts(monkeypatch):
    monkeypatch.setattr(patience, "_MOVES_OF_A_SHORT_SEARCH", 0)
    monkeypatch.setattr(patience, "_MOVES_FOR_EACH_LINE", 0)


@pytest.mark.usefixtures("_no_exact_attempts")
def test_a_variable_that_has_an_indirect_say_is_not_ignored(tmp_path):
    twice = [call("Flip", "a"), call("Same", "a")]
    feeding = [call("Flip", "a"), call("Copy", "b", "a"), call("UNCHANGED", state={"g.b": 1})]
    assert reduced_verdicts(tmp_path, STEPS, twice, feeding) == [False, True]


def test_the_conditions_on_the_way_to_a_step_are_read(tmp_path):
    text, never = IDIOMS["conjuncts beside a choice"].text, ('Flip=g["c"] = 1',)
    runs = ([call("Mark", key), call("Flip", "b")] for key in "abc")
    assert reduced_verdicts(tmp_path, text, *runs, never=never) == [False, True, False]


def test_a_definition_is_read_as_the_config_replaces_it(tmp_path):
    text, lines = IDIOMS["overrides and operators"].text, [call("Flip", "a"), call("Set", "c")]
    assert reduced_verdicts(tmp_path, text, lines, config="Guard <- Wider") == [True]


def test_an_internal_step_may_help_a_line_through_others(tmp_path):
    hops = r"""
    One == Copy("a", "a")
    Two == Relay("b", "a")
    Three == Copy("b", "b")
    Four == Relay("c", "b")
    Next == One \/ Two \/ Three \/ Four \/"""
    lines = [call("Flip", "a"), call("Is", "c", 1)]
    text, internal = STEPS.replace("Next ==", hops), ("One", "Two", "Three", "Four")
    assert reduced_verdicts(tmp_path, text, lines, internal=internal) == [True]


def test_a_line_that_is_not_ready_may_have_to_go_first(tmp_path):
    joining = [call("Copy", "c", key, state={"g.c": 1}) for key in "ab"]
    logs = {
        "a": [call("Is", "a", 1, clock=[1, 0, 0])],
        "b": [call("Flip", "b", clock=[0, 5, 0])],
        "c": [call("Flip", "a", clock=[0, 5, 1])],
    }
    logs["c"] += [line | {"clock": [1, 5, own]} for own, line in enumerate(joining, 2)]
    assert reduced_verdicts(tmp_path, STEPS, logs) == [True]


def test_a_call_that_never_returned_may_put_two_lines_in_order(tmp_path):
    lines = [
        call("Flip", "b", start=0, end=1),
        call("Is", "a", 1, start=2, end=3),
        call("Relay", "a", "c", start=2, end=None),
        call("Copy", "c", "b", start=2, end=9),
    ]
    assert reduced_verdicts(tmp_path, STEPS, lines) == [True]


def test_a_list_that_is_copied_has_no_dead_ends(tmp_path):
    pushes = [call("Push", item, start=0, end=1) for item in "xy"]
    runs = (
        [*pushes, call("Save", start=2, end=3), call("Old", result=[*items], start=4, end=5)]
        for items in ("xy", "yx")
    )
    text = IDIOMS["lists and strings"].text
    assert reduced_verdicts(tmp_path, text, *runs, returns=("Old=kept",)) == [True, True]


def test_parts_must_agree_on_the_initial_state(tmp_path):
    text = STEPS.replace("f = [k \\in Keys |-> 0]", "f \\in {[k \\in Keys |-> n] : n \\in 0..1}")
    runs = ([call("Is", "a", 1), call("Is", "b", v)] for v in (0, 1))
    assert reduced_verdicts(tmp_path, text, *runs) == [False, True]
