"""The real TLC prints values for the reader, and judges the text that `show` writes."""

import json

import pytest

from tlaconform.tlc.locate import find_tlc
from tlaconform.tlc.run import run_tlc
from tlaconform.values.from_python import PythonReader
from tlaconform.values.model import ModelValue, Opaque
from tlaconform.values.read import read_value
from tlaconform.values.show import show
from tlaconform.values.table import Table, load_table
from tlaconform.values.to_python import converter

NOBODY = ModelValue("Nobody")
EXPRESSIONS = {
    "owners": '{Nobody, "Nobody"}',
    "flag": "TRUE",
    "text": r'<<"", "k = v /\\ w", "c:\\new", "say \"hi\"]">>',
    "control": r'"\t\n\f\r"',
    "range": "-1..1",
    "empty": r"[k \in {} |-> 0]",
    "zero": r'[i \in {0} |-> "z"]',
    "one": r'[i \in {1} |-> "z"]',
    "spaced": r'[s \in {"my id"} |-> 1]',
    "joined": '[a |-> 1] @@ ("my id" :> 2)',
    "keywords": r'[s \in {"IF", "1a", "TRUE"} |-> -1]',
    "pairs": r'[p \in {1, 2} \X {"x"} |-> {p}]',
    "long": r"[i \in 0..40 |-> i]",
    "power": "SUBSET (1..7)",
    "functions": "[1..7 -> 1..3]",
    "records": "[a : 1..50, b : 1..41]",
    "product": r"((1..4) \X {Nobody}) \X SUBSET (1..9)",
}
INFINITE = ["Nat", "Seq({1})", r"[x \in Nat |-> x]"]


def evaluate(expressions):
    """The value of each expression, as the reader gets it from TLC."""
    prints = "".join(f"ASSUME PrintT(ToString(<<0, {text}>>))\n" for text in expressions)
    header = "---- MODULE M ----\nEXTENDS Integers, Sequences, TLC\nCONSTANT Nobody\n"
    files = {
        "M.tla": header + prints + "====",
        "M.cfg": "CONSTANT Nobody = Nobody",
    }
    lines = []

    def keep(more):
        lines.extend(more)
        return True

    outcome = run_tlc(find_tlc(), files, "M", on_lines=keep, marker='"<<0', timeout=300)
    assert outcome.failure is None
    assert len(lines) == len(expressions)
    return [read_value(read_value(line))[1] for line in lines]


@pytest.fixture(scope="module")
def printed():
    """What TLC printed, after being saved and loaded."""
    table = Table()
    indices = [table.add(value) for value in evaluate([*EXPRESSIONS.values(), *INFINITE])]
    loaded = load_table(json.loads(json.dumps(table.rows)))
    names = [*EXPRESSIONS, *INFINITE]
    return {name: loaded[index] for name, index in zip(names, indices, strict=True)}


def test_tlc_finds_what_is_shown_equal_to_what_it_printed(printed):
    claims = [f"({text}) = {show(printed[name])}" for name, text in EXPRESSIONS.items()]
    wrong = f"({EXPRESSIONS['long']}) = {show(printed['zero'])}"
    assert [bool(verdict) for verdict in evaluate([*claims, wrong])] == [True] * len(claims) + [
        False
    ]


def test_infinite_values_are_opaque(printed):
    assert {type(printed[text]) for text in INFINITE} == {Opaque}


def test_odd_values_in_python(printed):
    def equals(name, obj):
        return PythonReader([printed[name]]).matches(obj, printed[name])

    assert printed["owners"] == {NOBODY, "Nobody"}
    assert [len(text) for text in printed["text"]] == [0, 10, 6, 9]
    assert equals("range", {-1, 0, 1})
    assert [equals("empty", obj) for obj in ({}, [], (), set())] == [True, True, True, False]
    assert [equals("one", obj) for obj in ({1: "z"}, ["z"], {0: "z"})] == [True, True, False]
    assert [equals("zero", obj) for obj in ({0: "z"}, ["z"])] == [True, False]
    assert [equals("flag", obj) for obj in (True, 1)] == [True, False]
    assert all(equals(name, converter()(value)) for name, value in printed.items())
