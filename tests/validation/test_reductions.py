"""On random specs and logs, the reduced search gives the verdict of the plain one."""

import os
import random
from collections import Counter

import pytest

from logs_support import searcher, write_logs
from support import module, write
from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import declared_by
from tlaconform.explore.live import live_space
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.validation import patience
from tlaconform.values.model import Fn

SEEDS = range(*map(int, os.environ.get("TLACONFORM_REDUCTION_SEEDS", "0 8").split()))
KEYS = "a", "b", "c"
HEADER = r"""
    EXTENDS Integers, Sequences, FiniteSets, TLC
    VARIABLES f, g, set, bag, list, count, history
    Keys == {"a", "b", "c"}
    At(table, key) == table[key]
    With(table, key, value) == [table EXCEPT ![key] = value]
    After(key) == IF key = "a" THEN "b" ELSE "c"
    Sum == f["a"] + f["b"] + f["c"]
    Init == /\ f \in {[k \in Keys |-> n] : n \in STARTS} /\ g = [k \in Keys |-> [x |-> 0, y |-> 0]]
            /\ set = {} /\ bag = <<>> /\ list = [k \in Keys |-> <<>>] /\ count = 0 /\ history = 0
"""
# In each of these lists the first few keep to the key `k`, so that many specs can be split.
GUARDS = [
    *("TRUE", "TRUE", "f[k] # v", "At(f, k) < 2", "g[k].x = 0", r"k \notin set"),
    *(r"k \notin DOMAIN bag", "LET mine == g[k] IN mine.y <= v"),
    *("f[j] = 0", "f[After(k)] # 1", "Sum < 3", "count # 1", "Cardinality(set) < 2"),
    *("Len(list[k]) < 2", r"\A key \in Keys : g[key].x < 2", 'f["a"] = 0', "history # 2"),
    r"ENABLED (f[j] = 1 /\ count' = 0)",
]
UPDATES = {
    "f": [
        *("f' = [f EXCEPT ![k] = v]", "f' = With(f, k, (f[k] + 1) % 3)", "f' = (k :> v) @@ f"),
        "f' = IF g[k].x = 0 THEN [f EXCEPT ![k] = (@ + v) % 3] ELSE f",
        *("f' = [f EXCEPT ![k] = f[j], ![j] = f[k]]", r"f' = [key \in Keys |-> 0]"),
        *(r"\E key \in Keys : f' = With(f, key, v)", "f' = [f EXCEPT ![After(k)] = count]"),
        r"f' = With(f, k, v) /\ f' = With(f, j, v)",
    ],
    "g": [
        *("g' = [g EXCEPT ![k].x = v]", "g' = [g EXCEPT ![k] = [@ EXCEPT !.y = f[k]]]"),
        *(r"g' = [g EXCEPT ![k].x = g[k].y] \/ UNCHANGED g", "g' = With(g, k, g[j])"),
    ],
    "set": [r"set' = set \cup {k}", r"set' = set \ {k}", r"set' = {k, j} \cup set", "set' = {k}"],
    "bag": [
        *("bag' = bag @@ (k :> v)", r"bag' = [key \in DOMAIN bag \ {k} |-> bag[key]]"),
        r"bag' = [key \in DOMAIN bag \ {j} |-> v]",
    ],
    "list": [
        *("list' = [list EXCEPT ![k] = Append(@, v)]", r"list' = With(list, k, list[k] \o <<v>>)"),
        *("list' = [list EXCEPT ![k] = <<v>>]", "list' = [list EXCEPT ![k] = <<Len(@) % 2>>]"),
        "list' = With(list, k, list[j])",
    ],
    "count": ["count' = (count + 1) % 3", "count' = f[k]", r"count' \in {0, v}"],
    "history": ["history' = (history + f[k] + 1) % 3"],
}
RESULTS = ["f[k]", "f'[k]", "list[k]", "list[k]", "g[k].y", r"k \in set", "Sum", "count", "bag"]
INVARIANTS = [
    *("TRUE", "TRUE", r"f \in [Keys -> 0..2]", r"\A k \in Keys : f[k] + g[k].x < 3"),
    *("Sum < 4", r"\A k, j \in set : f[k] = f[j]", "count + history < 4"),
]


def random_spec(chance):
    """Its text, and the options for it. `boldness` is the chance of a formula that spans keys."""
    boldness = chance.choice([0, 0.1, 0.3])

    def pick(texts, local):
        return chance.choice(texts if chance.random() < boldness else texts[:local])

    def action(name, variables):
        changed = chance.sample(variables, chance.choice([1, 1, 2])) if variables else []
        updates = [
            pick(UPDATES[each], 4 if each == "f" else 3 - (each in "set bag")) for each in changed
        ]
        kept = ", ".join(each for each in UPDATES if each not in changed)
        conjuncts = [pick(GUARDS, 8), *updates, f"UNCHANGED <<{kept}>>"]
        return f"{name}(k, j, v) == " + r" /\ ".join(f"({each})" for each in conjuncts)

    variables = [name for name in UPDATES if name != "count" or chance.random() < 2 * boldness]
    finite = [name for name in variables if name != "list"]
    names = ["A", "B", "C", "Read", "Hidden"]
    lines = [*map(action, names, [variables, variables, ["list", "f"], [], finite])]
    calls = r" \/ ".join(f"{name}(k, j, v)" for name in names)
    lines += [rf"Next == \E k, j \in Keys, v \in 0..1 : {calls}"]
    lines += [f"Invariant == {chance.choice(INVARIANTS)}"]
    text = HEADER.replace("STARTS", chance.choice(["{0}", "{0}", "{0, 1}"]))
    options = {"returns": tuple(f"{name}={pick(RESULTS, 6)}" for name in ("Read", "B"))}
    if chance.random() < 0.5:
        options["internal"] = (chance.choice(["Hidden", "Hidden", "Hidden=v = f[k]"]),)
    return text + "".join(f"    {line}\n" for line in lines), options


def as_json(value):
    if isinstance(value, Fn):
        return {key: as_json(item) for key, item in value.items()}
    if isinstance(value, tuple | frozenset):
        return [*map(as_json, value)]
    return value if isinstance(value, int | str) else bool(value)


def random_lines(chance, space, has_internal):
    """Those of a behaviour, of which some say less and some are wrong."""
    state, lines = chance.choice(space.initial), []
    while len(lines) < 7 and (edges := space.edges_from(state)):
        edge = chance.choice(edges)
        call, state = space.calls[edge.call], edge.target
        name, args = next(frame for frame in call.frames if frame.args)
        if has_internal and name == "Hidden" and chance.random() < 0.9:
            continue
        line = {"action": name, "args": dict(zip("kjv", args, strict=True))}
        if chance.random() < 0.1:
            del line["args"][chance.choice("kjv")]
        if call.results:
            line["result"] = as_json(call.results[0][1])
        if chance.random() < 0.3:
            variable, key = (
                chance.choice(["f", "g", "list"]),
                chance.choice([args[0], args[0], "a"]),
            )
            line["state"] = {f"{variable}[{key}]": as_json(space.valuation(state)[variable])[key]}
            if lines and chance.random() < 0.1:
                line = {"state": line["state"]}
        lines.append(line)
    for line in (line for line in lines if "args" in line and chance.random() < 0.15):
        line["args"] |= chance.choice([{"v": chance.randrange(2)}, {"k": chance.choice(KEYS)}])
        if chance.random() < 0.2:
            line |= {"refused": True}
            line.pop("result", None)
    return lines


def in_logs(chance, lines):
    """The lines in up to three logs, with some kind of time that need not be their true order."""
    kind, logs = chance.choice(["file", "interval", "interval", "time", "clock"]), {}
    clocks = [[0] * 3 for _ in range(3)]
    for _ in range(chance.randrange(3)):
        lines.insert(chance.randrange(len(lines)), lines.pop())
    for number, line in enumerate(lines):
        log = chance.randrange(3)
        if kind == "interval":
            line |= {"start": number - chance.randrange(3), "end": number + chance.randrange(3)}
            if number and "action" in line and chance.random() < 0.15:
                line = {key: line[key] for key in ("action", "args", "start")} | {"end": None}
        elif kind == "time":
            line["time"] = number // 2
        elif kind == "clock":
            clocks[log] = [*map(max, clocks[log], chance.choice(clocks))]
            clocks[log][log] += 1
            line["clock"] = clocks[log]
        if "action" in line or f"log{log}" in logs:
            logs.setdefault(f"log{log}", []).append(line)
    return logs


@pytest.mark.parametrize("seed", SEEDS)
def test_the_reduced_search_gives_the_verdict_of_the_plain_one(tmp_path, monkeypatch, seed):
    chance, verdicts = random.Random(seed), Counter()
    text, options = random_spec(chance)
    config = "INIT Init NEXT Next INVARIANT Invariant"
    spec = write(tmp_path, {"R.tla": module("R", text), "R.cfg": config}) / "R.tla"
    suite = Suite(name="", settings=Settings(spec=spec), impl="", **options)
    with live_space(Machine(Model(suite.settings), declarations=declared_by(suite))) as space:
        runs = [random_lines(chance, space, "internal" in options) for _ in range(40)]
    runs = [(in_logs(chance, lines), chance.choice([0, 0, 0.5])) for lines in runs if lines[1:]]
    with searcher(spec, is_plain=True, **options) as allows:
        expected = [allows(write_logs(tmp_path, **logs), skew) for logs, skew in runs]
    monkeypatch.setattr(patience, "_MOVES_OF_A_SHORT_SEARCH", 0)
    monkeypatch.setattr(patience, "_MOVES_FOR_EACH_LINE", 0)
    with searcher(spec, **options) as allows:
        for (logs, skew), verdict in zip(runs, expected, strict=True):
            assert allows(write_logs(tmp_path, **logs), skew) == verdict, (
                text,
                options,
                logs,
                skew,
            )
            verdicts[verdict] += 1
    assert verdicts[True]
