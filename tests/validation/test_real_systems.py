"""Logs with many keys, infinite sets and hidden steps, and the limits on their search."""

import json

import pytest

import tlaconform
from logs_support import write_logs
from support import module, run, run_json, write

STORE = r"""
    EXTENDS Naturals, Sequences, FiniteSets
    CONSTANTS Keys, Values
    VARIABLES data, writes
    Lookup(table, key) == table[key]
    Init == data = [k \in Keys |-> ""] /\ writes = <<>>
    Get(k) == UNCHANGED <<data, writes>>
    Put(k, v) == data' = [data EXCEPT ![k] = v] /\ UNCHANGED writes
    Add(k, v) == data' = [data EXCEPT ![k] = Lookup(data, k) \o v] /\ UNCHANGED writes
    Noted(k, v) == data' = [data EXCEPT ![k] = @ \o v] /\ writes' = Append(writes, k)
    Copy(k, j) == data' = [data EXCEPT ![k] = data[j]] /\ UNCHANGED writes
    Next == \E k \in Keys : \/ Get(k)
                            \/ \E j \in Keys : Copy(k, j)
                            \/ \E v \in Values : Put(k, v) \/ Add(k, v) \/ Noted(k, v)
    TypeOK == data \in [Keys -> STRING]
    Sparse == Cardinality({k \in Keys : data[k] # ""}) <= 20
    used == {k \in Keys : data[k] # ""}
"""
KEYS = [f"k{number}" for number in range(24)]
GET = {"returns": {"Get": "data[k]"}}
FEW_STATES = 5000
"""Far fewer than the plain search needs for any of these runs."""


def validate(folder, body, config, lines, **options):
    write(folder, {"M.tla": module("M", body), "M.cfg": f"INIT Init NEXT Next {config}"})
    logs = write_logs(folder, **(lines if isinstance(lines, dict) else {"run": lines}))
    return tlaconform.validate(logs, folder / "M.tla", **{"max_states": FEW_STATES} | options)


def store(folder, lines, config="", values="Values <- STRING", **options):
    constants = f"CONSTANTS Keys = {{{', '.join(map(json.dumps, KEYS))}}} {values} {config}"
    return validate(folder, STORE, constants, lines, **GET | options)


def call(action, *args, at=None, **keys):
    return {"action": action, "args": args, **keys} | ({"start": at, "end": at + 1} if at else {})


def overlapping(keys, action="Add", texts="ab"):
    """On each key, calls that all overlap, and then one that shows them in the reverse order."""
    adds = [call(action, key, text, at=1) for key in keys for text in texts]
    return [*adds, *(call("Get", key, at=3, result=texts[::-1]) for key in keys)]


@pytest.mark.parametrize(
    ("action", "config", "count"),
    [
        ("Add", "", 24),
        ("Add", "INVARIANT TypeOK", 24),
        ("Add", "INVARIANT Sparse", 20),
        ("Noted", "", 24),
    ],
    ids=["plain", "an invariant for each key", "an invariant on all keys", "a history variable"],
)
def test_keys_are_searched_alone(tmp_path, action, config, count):
    lines = overlapping(KEYS[:count], action)
    assert store(tmp_path, lines, config)["verdict"] == "agree"
    lines[-3]["result"] = "a"
    result = store(tmp_path, lines, config)
    assert (result["unexplained"]["line"], result["part"]) == (len(lines) - 2, 3)
    assert [*result["unexplained"]["before"][0]["data"]] == [KEYS[count - 3]]


def test_an_invariant_on_all_keys_is_not_lost_between_the_parts(tmp_path):
    lines = [call("Put", key, "a", at=2 * number + 1) for number, key in enumerate(KEYS)]
    assert store(tmp_path, lines, "INVARIANT Sparse")["unexplained"]["invariant"] == "Sparse"


def test_keys_that_agree_alone_may_contradict_the_order_of_the_files(tmp_path):
    first = [call("Put", "k0", "a"), call("Get", "k1", result="")]
    second = [call("Put", "k1", "a"), call("Get", "k0", result="")]
    assert store(tmp_path, {"a": first, "b": second})["verdict"] == "disagree"


def test_a_step_on_two_keys_joins_them(tmp_path):
    lines = [call("Put", "k0", "a", at=1), call("Copy", "k1", "k0", at=3)]
    assert store(tmp_path, [*lines, call("Get", "k1", at=5, result="a")])["verdict"] == "agree"
    assert store(tmp_path, [*lines, call("Get", "k1", at=5, result="")])["verdict"] == "disagree"


def test_only_one_order_of_steps_that_commute_is_tried(tmp_path):
    puts = [call("Put", key, "a", at=1) for key in KEYS]
    copies = [call("Copy", "k0", key, at=3 + 2 * at) for at, key in enumerate(KEYS)]
    result = store(tmp_path, [*puts, *copies, call("Get", "k0", at=99, result="b")])
    assert (result["verdict"], result["part"]) == ("disagree", None)


def test_the_orders_of_appends_that_no_line_shows_count_as_one(tmp_path):
    lines = overlapping(["k0"], texts="abcdefghi")
    assert store(tmp_path, lines)["verdict"] == "agree"
    lines[-1]["result"] = "ihgfedcb"
    assert store(tmp_path, lines)["verdict"] == "disagree"


def test_calls_are_tried_in_the_order_in_which_their_values_come_back(tmp_path):
    body = r"""
        EXTENDS Naturals, Sequences
        VARIABLE queue
        Init == queue = <<>>
        Put(v) == queue' = Append(queue, v)
        Take == queue # <<>> /\ queue' = Tail(queue)
        Next == Take \/ \E v \in Nat : Put(v)
    """
    puts = [call("Put", value, at=1 + value // 4 * 2) for value in range(80)]
    takes = [call("Take", at=100 + 2 * at, result=at ^ 3) for at in range(80)]
    result = validate(tmp_path, body, "", puts + takes, returns={"Take": "Head(queue)"})
    assert result["verdict"] == "agree"


def test_a_line_may_give_the_value_of_a_definition(tmp_path):
    put = call("Put", "k3", "a", state={"used": ["k3"]})
    assert store(tmp_path, [put])["verdict"] == "agree"
    failure = store(tmp_path, [put, call("Put", "k4", "a", state={"used": ["k4"]})])["unexplained"]
    assert (failure["line"], failure["differences"][0]["path"]) == (2, "used")


def test_a_value_that_the_config_leaves_out_is_not_held_against_the_code(tmp_path):
    values = 'Values = {"a"}'
    put, get = call("Put", "k0", "z", at=1), call("Get", "k0", at=3, result="z")
    for first in put, put | {"end": None}:
        error = store(tmp_path, [first, get], values=values)["error"]
        assert "run.jsonl:1: the run has outgrown the model: Values is too small" in error
    start = {"state": {"data": dict.fromkeys([*KEYS, "more"], "")}}
    assert "Keys is too small" in store(tmp_path, [start, call("Get", "more", result="")])["error"]
    wrong = [call("Get", "k0", result="a"), call("Put", "k0", "z")]
    assert store(tmp_path, wrong, values=values)["unexplained"]["line"] == 1


TICKETS = r"""
    EXTENDS Naturals, Sequences
    CONSTANT Most
    VARIABLES last, now, batch
    Number == Nat
    Few == 0..Most
    Init == last = 0 /\ now = 0 /\ batch = <<>>
    Issue(n) == n > last /\ last' = n /\ UNCHANGED <<now, batch>>
    Wait == \E d \in Number : now' = now + d /\ UNCHANGED <<last, batch>>
    Load(b) == batch' = b /\ UNCHANGED <<last, now>>
    Next == Wait \/ (\E n \in Number : Issue(n)) \/ \E b \in Seq([ids : SUBSET Nat]) : Load(b)
"""


def tickets(folder, *lines, config="", **options):
    return validate(folder, TICKETS, f"CONSTANT Most = 5 {config}", lines, **options)


def test_an_infinite_set_takes_its_witnesses_from_the_run(tmp_path):
    lines = [call("Issue", 7), {"action": "Issue", "state": {"last": 10**9}}]
    lines.append(call("Load", [{"ids": [2, 1]}], state={"batch[1].ids": [1, 2]}))
    assert tickets(tmp_path, *lines)["verdict"] == "agree"
    for wrong in call("Issue", 8), call("Load", [{"ids": [-1]}]):
        assert tickets(tmp_path, *lines, wrong)["unexplained"]["line"] == 4


def test_a_list_that_could_be_no_set_is_still_a_witness(tmp_path):
    body = TICKETS.replace("Seq([ids : SUBSET Nat])", r"Nat \X STRING")
    lines = [call("Load", [0, "z"]), {"action": "Load", "state": {"batch": [1, "y"]}}]
    assert validate(tmp_path, body, "CONSTANT Most = 5", lines)["verdict"] == "agree"


def test_a_witness_may_be_shown_only_by_a_later_line(tmp_path):
    lines = {"action": "Issue"}, call("UNCHANGED", state={"last": 41})
    assert tickets(tmp_path, *lines)["verdict"] == "agree"


def test_a_disagreement_says_which_witnesses_internal_steps_have_tried(tmp_path):
    lines = [call("UNCHANGED", state={"last": last}) for last in (9, 4)]
    result = tickets(tmp_path, *lines, internal=["Issue"])
    assert result["unexplained"]["line"] == 2
    assert any("n \\in Number" in each and "4, 9" in each for each in result["notices"])


def test_a_value_that_a_step_computes_with_is_asked_for(tmp_path):
    lines = [{"action": "Wait", "state": {"now": now}} for now in (5, 12)]
    assert "a value of d that the run never shows" in tickets(tmp_path, *lines)["error"]
    lines[1]["choices"] = {"d": 7}
    assert tickets(tmp_path, *lines)["verdict"] == "agree"


def test_a_failed_call_must_have_its_argument_in_an_infinite_set_too(tmp_path):
    assert tickets(tmp_path, call("Issue", 3), call("Issue", 2, refused=True))["verdict"] == "agree"
    assert "knows no Issue" in tickets(tmp_path, call("Issue", "9", refused=True))["error"]


def test_a_shown_value_beyond_a_bound_has_outgrown_the_model(tmp_path):
    bounded = {"config": "Number <- Few"}
    result = tickets(tmp_path, {"action": "Issue", "state": {"last": 9}}, **bounded)
    assert "outgrown the model: Most is too small" in result["error"]
    lines = call("Issue", 3), {"action": "Issue", "state": {"last": 2}}
    assert tickets(tmp_path, *lines, **bounded)["verdict"] == "disagree"


def test_lines_that_only_show_the_state_do_not_multiply_the_search(tmp_path):
    body = r"""
        EXTENDS Naturals
        VARIABLES asked, promised
        Init == asked = {} /\ promised = 0
        Ask(b) == asked' = asked \cup {b} /\ UNCHANGED promised
        Promise == \E b \in asked : b > promised /\ promised' = b /\ UNCHANGED asked
        Next == Promise \/ \E b \in Nat : Ask(b)
    """
    lines = []
    for ballot in range(1, 30):
        shown = {"state": {"promised": ballot}}
        lines += [call("Ask", ballot), {"action": "Promise", **shown}, shown]
    forgot = {"state": {"promised": 9}}
    result = validate(tmp_path, body, "", [*lines, forgot], max_states=200_000)
    assert result["unexplained"]["line"] == len(lines) + 1
    assert any("without an action" in notice for notice in result["notices"])


def test_a_line_without_an_action_may_still_be_a_step_that_it_does_not_show(tmp_path):
    lines = call("Issue", 1), {"state": {"now": 0}}, call("UNCHANGED", state={"last": 6})
    assert tickets(tmp_path, *lines)["verdict"] == "agree"


POST = r"""
    EXTENDS Naturals, FiniteSets
    VARIABLES wire, got, ticks
    Nodes == {"a", "b", "c"}
    Init == wire = {} /\ got = [n \in Nodes |-> 0] /\ ticks = 0
    Send(n) == /\ wire' = wire \cup {[to |-> n, number |-> got[n] + 1, copy |-> Cardinality(wire)]}
               /\ UNCHANGED <<got, ticks>>
    Take(m) == /\ m.number = got[m.to] + 1
               /\ got' = [got EXCEPT ![m.to] = m.number] /\ UNCHANGED <<wire, ticks>>
    Tick == ticks < 1000000 /\ ticks' = ticks + 1 /\ UNCHANGED <<wire, got>>
    Elect == /\ \E Q \in {{"a", "b"}, {"b", "c"}} : \A n \in Q : got[n] > 0
             /\ UNCHANGED <<wire, got, ticks>>
    Next == Tick \/ Elect \/ (\E n \in Nodes : Send(n)) \/ \E m \in wire : Take(m)
"""


def post(folder, *lines, **options):
    return validate(folder, POST, "", lines, **options)


def test_an_endless_internal_step_that_cannot_help_does_not_prevent_a_disagreement(tmp_path):
    result = post(tmp_path, call("Send", "a", state={"got.a": 1}), internal=["Tick"])
    assert result["unexplained"]["kind"] == "state"


def test_internal_steps_go_towards_what_is_shown(tmp_path):
    shown = call("UNCHANGED", state={"got.a": 6, "got.b": 0, "got.c": 5})
    assert post(tmp_path, shown, internal=["Send", "Take"], max_states=50_000)["verdict"] == "agree"


def test_a_line_may_give_a_part_of_an_argument_and_a_quorum(tmp_path):
    lines = [call("Send", "a"), call("Send", "b")]
    lines += [{"action": "Take", "args": {"m.to": node, "m.number": 1}} for node in "ba"]
    assert post(tmp_path, *lines, call("Elect", choices={"Q": ["b", "a"]}))["verdict"] == "agree"
    assert post(tmp_path, *lines, call("Elect", choices={"Q": ["b", "c"]}))["checked"] == 4
    failure = post(tmp_path, *lines, {"action": "Take", "args": {"m.to": "b"}})["unexplained"]
    assert failure["why"][-1]["text"] == "m.number = got[m.to] + 1"
    assert post(tmp_path, *lines[:2], {"action": "Take", "choices": {"m.to": "c"}})["checked"] == 2


def test_an_undecided_run_shows_its_furthest_line_and_the_rule_that_stops_it(tmp_path):
    write(tmp_path, {"M.tla": module("M", POST), "M.cfg": "INIT Init NEXT Next"})
    write_logs(tmp_path, run=[call("Send", "a"), {"action": "Take", "args": {"m.number": 2}}])
    done = run_json(
        tmp_path, "validate", "run.jsonl", "M.tla", "--internal=Send", "--max-states=500"
    )
    assert (done.returncode, done.json["unexplained"]["line"]) == (2, 2)
    assert "the spec does not allow Take with m.number = 2 here\n  why: M.tla:" in done.stdout
    assert "undecided: the search would have to hold more than 500 states" in done.stderr


def test_a_limit_ends_a_question_that_tlc_would_never_answer(tmp_path):
    body = r"""
        EXTENDS Naturals
        VARIABLE x
        Init == x = 0
        Think == (\A a, b, c \in 1..9999 : a + b + c > x) /\ x' = 1
        Next == Think \/ FALSE
    """
    result = validate(tmp_path, body, "", [call("Think")], budget=1)
    assert "undecided: the search has used up its 1 s" in result["error"]


def test_each_log_or_folder_is_a_run_of_its_own(tmp_path):
    write(
        tmp_path, {"M.tla": module("M", TICKETS), "M.cfg": "CONSTANT Most = 5 INIT Init NEXT Next"}
    )
    (tmp_path / "two").mkdir()
    write_logs(tmp_path / "two", a=[call("Issue", 2)], b=[call("Issue", 1)])
    write_logs(tmp_path, right=[call("Issue", 2)], wrong=[call("Issue", 0)], bad=["{\n", "{}\n"])
    runs = "right.jsonl", "two", "bad.jsonl", "wrong.jsonl"
    done = run_json(
        tmp_path, "validate", "--each", *runs, "M.tla", "--junit=j.xml", "--html=p.html"
    )
    verdicts = [(each["run"], each["verdict"]) for each in done.json["runs"]]
    assert verdicts == [*zip(runs, ["agree", "agree", "error", "disagree"], strict=True)]
    assert (done.returncode, done.json["runs"][3]["unexplained"]["why"][-1]["text"]) == (
        1,
        "n > last",
    )
    assert done.stdout.endswith("disagree: of 4 runs, 2 agree, 1 disagree, 1 without a verdict\n")
    assert run(tmp_path, "validate", "--each", *runs[:3], "M.tla").returncode == 2
    again = "--junit=j.xml", "--html=p.html"  # each report of the first command is replaced
    assert run_json(tmp_path, "validate", "--each", *runs[:2], "M.tla", *again).returncode == 0
    assert run(tmp_path, "validate", *runs[:2], "M.tla").returncode == 1
