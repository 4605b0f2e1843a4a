import json
import re

import pytest

from support import ROOT, module, run, run_json, write
from tlaconform.errors import TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.validation.logs import validate_logs

SHOP = """
    EXTENDS Naturals, Sequences
    CONSTANTS Users, Nobody
    VARIABLES items, lastUser, luck
    Init == items = <<>> /\\ lastUser = Nobody /\\ luck \\in {0, 1}
    PutItem(u, x) == items' = Append(items, x) /\\ lastUser' = u /\\ UNCHANGED luck
    Take == items # <<>> /\\ items' = Tail(items) /\\ lastUser' = Nobody /\\ UNCHANGED luck
    Gift == \\E x \\in 1..3 : items' = Append(items, x + 10 * luck) /\\ UNCHANGED <<lastUser, luck>>
    Visit(u) == Take \\/ \\E x \\in 1..3 : PutItem(u, x)
    Next == Gift \\/ \\E u \\in Users : Visit(u)
    Small == Len(items) < 2
"""
CONFIG = "CONSTANTS Users = {ann, bob} Nobody = Nobody INIT Init NEXT Next CONSTRAINT Small"


def lay_out(folder, lines, body=SHOP, config=CONFIG):
    log = "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in lines)
    (folder / "run.jsonl").write_text(log)
    return write(folder, {"Shop.tla": module("Shop", body), "Shop.cfg": config})


def validate(folder, lines, *spec, **options):
    lay_out(folder, lines, *spec)
    settings, logs = Settings(spec=folder / "Shop.tla"), (folder / "run.jsonl",)
    return validate_logs(Suite(name="", settings=settings, impl="", logs=logs, **options))


def test_a_log_as_people_write_it(tmp_path):
    lines = [
        {"action": "Init", "state": {"items": [], "lastUser": "Nobody"}},
        {"action": "PutItem", "args": ["ann", 1], "state": {"items": [1]}, "time": 0.5},
        "",
        {"action": "put_item", "args": {"x": 2}, "state": {"last_user": {"#model": "bob"}}},
        {"action": "Visit", "args": ["ann"], "state": {"items": {"1": 1, "2": 2, "3": 3}}},
        {"action": "take", "args": [], "state": {"lastUser": None}},
        {"action": "Gift", "choices": {"x": 2}},
        {"state": {"items": {"#tup": [2, 3, {"#bigint": "12"}]}}},  # stuttering
        {"state": {"items": [3, 12]}},
    ]
    result = validate(tmp_path, lines, none="Nobody")
    assert (result.verdict, result.lines, result.checked) == ("agree", 8, 8)
    assert (result.hidden, result.notices) == (("luck",), ())


def test_thousands_of_lines_far_outside_the_constraint_with_a_fault_at_the_end(tmp_path):
    lines = [{"action": "PutItem", "args": ["ann", 1]}] * 5
    lines += [{"action": "PutItem", "args": ["bob", 2]}, {"action": "Take"}] * 1000
    failure = validate(tmp_path, [*lines, *[{"action": "Take"}] * 6]).mismatches[0]
    assert (failure.line, failure.kind) == (2011, "accepted")
    assert {each.call.action.name for each in failure.alternatives} == {"Gift", "PutItem"}
    assert sorted(state["luck"] for state in failure.candidates) == [0, 1]


def test_a_hidden_variable_keeps_its_value(tmp_path):
    gifts = [
        {"action": "Gift", "state": {"items": items}} for items in ([11], [11, 12], [11, 12, 3])
    ]
    done = run_json(lay_out(tmp_path, gifts), "validate", "run.jsonl", "Shop.tla")
    assert (done.returncode, done.json["verdict"], done.json["checked"]) == (1, "disagree", 2)
    assert "run.jsonl:3: the spec does not allow Gift to end in this state" in done.stdout
    assert "Gift with x = 3 -> items = <<11, 12, 13>>" in done.stdout
    failure = done.json["unexplained"]
    assert (failure["line"], failure["action"]) == (3, "Gift")
    assert failure["differences"] == [{"path": "items[3]", "expected": 11, "actual": 3}]


def test_true_is_not_one(tmp_path):
    failure = validate(tmp_path, [{"state": {"luck": True}}]).mismatches[0]
    assert (failure.line, failure.kind, len(failure.alternatives)) == (1, "init", 2)
    failure = validate(tmp_path, [{"action": "PutItem", "args": ["ann", True]}]).mismatches[0]
    assert (failure.line, failure.kind) == (1, "accepted")


VALUES = {
    "-7": -7,
    "2147483647": 2147483647,
    "FALSE": False,
    '"1"': "1",
    "1": 1,
    '""': "",
    '"a \\"b\\" \\\\ (* $x"': 'a "b" \\ (* $x',
    '"tab\\t"': "tab\t",
    "ann": "ann",
    "{}": [],
    "<<>>": {},
    "1..3": [3, 1, 2],
    "<<3, 1, 2>>": [3, 1, 2],
    "SUBSET {1, 2}": [[2, 1], [], [1], {"#set": [2]}],
    "[{1} -> BOOLEAN]": [[True], {"1": False}],
    "{1} \\X {2, 3}": [[1, 3], [1, 2]],
    "[a : {1}, b : {2}]": [{"b": 2, "a": 1}],
    "[i \\in 0..1 |-> i]": {"1": 1, "0": 0},
    "[i \\in 1..40 |-> <<i>>]": [[i] for i in range(1, 41)],
    "[b \\in BOOLEAN |-> b]": {"true": True, "FALSE": False},
    "[p \\in {<<1, ann>>} |-> {p}]": {"<<1, ann>>": [[1, "ann"]]},
    "[s \\in {{1}} |-> ann]": {"#map": [[[1], "ModelValue_ann"]]},
    "[faceUp |-> 1, from |-> 2]": {"#object": {"face_up": 1, "from_": 2}},
    "{<<5, 6>>, <<6, 5>>}": [{"#namedtuple": {"x": 6, "y": 5}}, [5, 6]],
}


def test_a_logged_value_fits_whatever_it_can_stand_for(tmp_path):
    body = f"""
        EXTENDS Integers
        CONSTANT ann
        VARIABLE x
        Values == <<{", ".join(VALUES)}>>
        Init == x = 0
        Set(v) == x' = v
        Next == \\E i \\in DOMAIN Values : Set(Values[i])
    """
    lines = [{"action": "Set", "state": {"x": each}} for each in VALUES.values()]
    lines += [{"action": "Set", "args": [each]} for each in VALUES.values()]
    assert not validate(tmp_path, lines, body, "CONSTANT ann = ann INIT Init NEXT Next").mismatches


def test_tlc_tries_only_the_call_that_a_line_names(tmp_path):
    body = """
        EXTENDS Naturals
        VARIABLE x
        Init == x = 0
        Set(v) == x' = <<7>>[v]
        Boom == x' = x \\div 0
        Next == Boom \\/ \\E v \\in 1..3 : Set(v)
    """
    lines = [{"action": "Set", "args": [1]}, {"action": "Set", "choices": {"v": 1}}]
    lines += [{"action": "Set", "args": [1], "state": {"x": 8}}]
    result = validate(tmp_path, lines, body, "INIT Init NEXT Next")
    assert (result.mismatches[0].line, result.mismatches[0].kind) == (3, "state")
    assert result.notices == (
        "some lines of Set have no `args`",
        "TLC cannot list the other calls that the spec allows there",
    )


def test_the_log_does_not_change_what_choose_picks(tmp_path):
    body = """
        EXTENDS Sequences, TLC
        VARIABLES written, made
        Init == written = "" /\\ made = ""
        Pick == /\\ written' = CHOOSE s \\in {"pear", "fig"} : TRUE
                /\\ made' = CHOOSE s \\in {"n" \\o ToString(i) : i \\in {1, 2}} : TRUE
        Spoil == written' = "fig" /\\ made' = "n" \\o ToString(2)
        Next == Pick \\/ Spoil
    """
    lines = [
        {"action": "Pick", "state": {"written": "pear", "made": "n1"}},
        {"action": "Pick", "state": {"written": "fig", "made": "n2"}},
    ]
    failure = validate(tmp_path, lines, body, "INIT Init NEXT Next").mismatches[0]
    assert (failure.line, [each.path for each in failure.differences]) == (2, ["written", "made"])


def test_an_error_in_the_spec_names_the_line_that_leads_to_it(tmp_path):
    body = (
        "EXTENDS Naturals\nVARIABLE x\nInit == x = 1\nGrow == x' = x * 9999\nNext == Grow \\/ FALSE"
    )
    result = validate(tmp_path, [{"action": "Grow"}] * 4, body, "INIT Init NEXT Next")
    assert result.verdict == "error"
    assert re.search(r"overflows.*run.jsonl:3", result.undecided.message)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"action": "Tak"}, r"(?s)no action 'Tak'.*is it Take\?"),
        ({"action": "Take", "state": {"item": []}}, "no variable 'item'"),
        ({"action": "Take", "state": {"lastUser": 1, "last_user": 1}}, "lastUser twice"),
        ({"action": "Take", "sate": {}}, 'is it "state"'),
        ({"action": "PutItem", "args": [1]}, "takes 2 argument"),
        ({"action": "PutItem", "args": {"y": 1}}, "no parameter 'y'"),
        ({"action": "Gift", "choices": {"y": 1}}, "no choice 'y'"),
        ({"action": "Init"}, "only the first line"),
        ({"action": "Take", "state": {"items": [0.5]}}, "0.5 has no TLA"),
        ({"action": "Take", "state": {"items": None}}, "--none"),
        ({"time": 1}, "needs an action"),
        ({"action": "Take", "items": []}, "items is a variable of the spec, so it belongs under"),
        ({"action": "Take", "state": {"items": []}, "last_user": 1}, "belongs under `state`"),
        ({"action": "Take", "after": {"items": [], "at": 1}}, 'in place of "after"'),
        ('{"action": "Take", "state": {}, "state": {}}', "twice"),
        ('{"action": "Ta', "cut short"),
        ("[]", "must be an object"),
    ],
)
def test_a_line_that_cannot_be_checked_is_an_error(tmp_path, line, message):
    with pytest.raises(TlaconformError, match=message) as caught:
        validate(tmp_path, [{"action": "Gift"}, line])
    assert caught.value.location.line == 2


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"action": "Init"}], "no state and no step"),
        ([{}, {}], "no state and no step"),
        ([{"format": 3, "action": "Gift"}], "format 3"),
    ],
)
def test_a_log_that_cannot_be_checked_is_an_error(tmp_path, lines, message):
    with pytest.raises(TlaconformError, match=message):
        validate(tmp_path, lines)


def test_exit_codes(tmp_path):
    empty = run_json(lay_out(tmp_path, [" "]), "validate", "run.jsonl", "Shop.tla")
    assert (empty.returncode, empty.json["verdict"]) == (2, "error")
    assert "the log is empty" in empty.stderr
    (tmp_path / "run.jsonl").write_bytes(b'\xef\xbb\xbf{"action": "Fill"}\r\n{"action": "Pour"}')
    done = run(tmp_path, "validate", "run.jsonl", ROOT / "tests/data/tool-output/Jugs.tla")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (
        0,
        "agree: Jugs allows run.jsonl, 2 lines",
    )


def test_an_empty_line_is_any_one_step_or_none(tmp_path):
    two = {"action": "Take", "state": {"items": [1]}}
    assert validate(tmp_path, [{}, {}, {}, two]).verdict == "agree"
    assert validate(tmp_path, [{}, two]).verdict == "disagree"
