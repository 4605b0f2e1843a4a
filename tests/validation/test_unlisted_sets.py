"""What TLC cannot list, or cannot be given, must not decide a run."""

import pytest

import tlaconform
from logs_support import write_logs
from support import module, run_json, write

SPEC = r"""
    EXTENDS Integers, Sequences
    CONSTANTS Nodes, Names
    VARIABLES x, held
    Init == x = 0 /\ held = {}
    Raise(n) == n > x /\ x' = n /\ UNCHANGED held
    Lower == x > 5 /\ x' = 0 /\ UNCHANGED held
    Jump == x > 5 /\ \E to \in Nat : x' = to /\ UNCHANGED held
    Load(m) == x' = 1 /\ held' = {1}
    Drop(item) == held' = held \ {item} /\ UNCHANGED x
    Batch == [ids : SUBSET Nat, log : Seq(Nat), node : Nodes, name : Names, lastTerm : Nat]
    Next == \/ \E n \in Nat : Raise(n) \/ Lower
            \/ Jump
            \/ \E m \in Seq(Batch) : Load(m)
            \/ \E item \in held : Drop(item)
"""
CONFIG = 'CONSTANTS Nodes = {n1} Names = {"a"} INIT Init NEXT Next'
BATCH = {"ids": [2, 1], "log": [2], "node": "n1", "name": "a", "lastTerm": 1}
RAISE = {"action": "Raise", "args": [3]}


def validate(folder, *lines):
    write(folder, {"M.tla": module("M", SPEC), "M.cfg": CONFIG})
    return tlaconform.validate(write_logs(folder, run=lines), folder / "M.tla")


def load(*batches):
    return {"action": "Load", "args": [batches]}


def test_a_refusal_does_not_agree_just_because_no_witness_enables_the_call(tmp_path):
    result = validate(tmp_path, RAISE, {"action": "Raise", "refused": True})
    assert "may allow this call with a value of n" in result["error"]


def test_a_refusal_agrees_where_the_missing_value_has_no_say(tmp_path):
    refusals = ({"action": action, "refused": True} for action in ("Lower", "Jump"))
    jump = {"action": "Raise", "args": [9]}, {"action": "Jump", "state": {"x": 3}}
    assert validate(tmp_path, *jump, *refusals)["verdict"] == "agree"


def test_each_field_of_an_argument_is_read_in_its_own_way(tmp_path):
    assert validate(tmp_path, load(BATCH), load(*[BATCH] * 9))["verdict"] == "agree"
    assert validate(tmp_path, load(BATCH | {"log": [-1]}))["verdict"] == "disagree"


@pytest.mark.parametrize(
    "line",
    [
        {"action": "Raise", "args": [2**40]},
        load({"#object": {key.replace("T", "_t"): item for key, item in BATCH.items()}}),
    ],
)
def test_a_value_that_tlc_cannot_be_given_is_not_held_against_the_code(tmp_path, line):
    assert "cannot tell whether this value" in validate(tmp_path, line)["error"]


def test_what_one_run_is_offered_has_no_say_in_the_verdict_of_another(tmp_path):
    write(tmp_path, {"M.tla": module("M", SPEC), "M.cfg": CONFIG})
    drop = {"action": "Drop", "args": [1]}
    write_logs(tmp_path, a=[load(), drop], b=[drop | {"args": ["1"], "refused": True}])
    alone, together = (
        run_json(tmp_path, "validate", "--each", *logs, "M.tla").json["runs"][-1]["verdict"]
        for logs in (["b.jsonl"], ["a.jsonl", "b.jsonl"])
    )
    assert alone == together
