"""Several logs, internal steps, results and invariants, and how a failure of those reads."""

import pytest

import tlaconform
from logs_support import MAIL_FLAGS, MAIL_OPTIONS, read, send, write_logs, write_mail
from support import module, run, run_json, write
from tlaconform.validation import attempt


@pytest.fixture
def validate(tmp_path):
    def validate(options=None, **logs):
        options = MAIL_OPTIONS | (options or {})
        return tlaconform.validate(write_logs(tmp_path, **logs), tmp_path / "Mail.tla", **options)

    write_mail(tmp_path)
    return validate


def test_a_failure_has_the_longest_order_and_the_next_line_of_each_log(tmp_path):
    at = "2026-01-31T12:00:0{}Z".format
    write_logs(
        write_mail(tmp_path),
        one=[{"state": {"sent[n1]": 0}}, send("n1", time=at(1)), send("n1", time=at(9))],
        two=[{"action": "Init"}, send("n2", time="2026-01-31T13:00:02+01:00")],
        three=[read("n2", time=at(3))],
        four=[send("n2", time=at(3), state={"sent": {"n1": 1, "n2": 7}})],
    )
    words = ["validate", "one.jsonl", "two.jsonl", "three.jsonl", "four.jsonl", "Mail.tla"]
    done = run_json(tmp_path, *words, *MAIL_FLAGS, "--html", "page.html", "--junit", "tests.xml")
    assert done.returncode == 1
    assert [(each["log"], each["line"], each["action"]) for each in done.json["order"]] == [
        ("one.jsonl", 1, None),
        ("two.jsonl", 1, None),
        ("one.jsonl", 2, "Send"),
        ("two.jsonl", 2, "Send"),
    ]
    assert [(e["log"], e["kind"], e["differences"]) for e in done.json["blocked"]] == [
        ("three.jsonl", "returned", [{"path": "result", "expected": "n1", "actual": "n2"}]),
        ("four.jsonl", "state", [{"path": "sent[n2]", "expected": 2, "actual": 7}]),
    ]
    rules = [each["why"][-1]["text"] for each in done.json["blocked"]]
    assert "Head(inbox).fromNode" in rules[0] and "@ + 1" in rules[1]
    assert "one.jsonl:3: this line must wait for three.jsonl:1" in done.stdout
    assert done.stdout.endswith("Mail allows no order of 4 logs: the longest has 4 of 7 lines\n")
    page = (tmp_path / "page.html").read_text()
    assert all(f'<th scope="col">{name} <small>' in page for name in words[1:5])
    assert 'file="three.jsonl"' in (tmp_path / "tests.xml").read_text()

    write_logs(tmp_path, four=[])
    skewed = run(tmp_path, *words, *MAIL_FLAGS, "--skew", 0.5)
    assert skewed.stdout.endswith("agree: Mail allows 4 logs, 6 lines\n"), skewed.output
    assert "these logs have no line: four.jsonl" in skewed.stdout


def test_parts_of_variables_go_by_paths(validate):
    shown = {"wire[1].from_node": "n1", 'sent["n1"]': 1, "sent.n2": 0}
    result = validate(run=[send("n1", state=shown), send("n2", state={"wire[3]": 1})])
    assert (result["checked"], result["hidden"]) == (1, ["inbox"])
    assert result["unexplained"]["differences"] == [
        {"path": "wire[3]", "expected": None, "actual": 1}
    ]
    assert "only parts of these variables are given: sent, wire" in result["notices"]


def test_only_internal_steps_that_meet_their_condition_are_taken(validate):
    logs = {"a": [send("n1"), send("n2")], "b": [read("n1"), read("n2")]}
    result = validate(
        {"internal": {"Deliver": "Head(wire).fromNode # Head(inbox').fromNode"}}, **logs
    )
    assert (result["verdict"], result["checked"]) == ("disagree", 2)
    assert result["unexplained"]["why"][-1]["text"] == "inbox # <<>>"


def test_a_call_that_was_refused_must_be_disabled(validate):
    refusal = {"action": "Read", "refused": True}
    lines = [refusal, send("n1", state={"wire": []}), refusal]
    failure = validate(run=lines)["unexplained"]
    assert (failure["line"], failure["kind"]) == (3, "refused")


def test_invariants_count_unless_they_are_turned_off(validate):
    logs = {"a": [send("n1")] * 3, "b": [send("n2")]}
    assert validate({"invariants": False}, **logs)["verdict"] == "agree"
    failure = validate(**logs)["unexplained"]
    assert (failure["line"], failure["kind"], failure["invariant"]) == (3, "invariant", "Modest")
    assert (failure["why"][-1]["text"], failure["why"][-1]["values"]["n"]) == ("sent[n] <= 2", "n1")


def test_a_result_that_is_not_judged_is_named(validate):
    result = validate(run=[send("n1", result=0.5)])
    assert result["verdict"] == "agree"
    assert result["notices"] == [
        "the `result` of Send is not checked: `returns` would judge it",
        "no line has a `result` for `returns` to judge: Read",
    ]


def test_what_lines_leave_open_is_named(validate):
    reads = [read("n1"), {"action": "Read"}, {"action": "Next", "result": "n2"}]
    result = validate(a=[{"action": "Send"}] * 2, b=reads)
    assert result["verdict"] == "agree"
    assert [each.partition(":")[0] for each in result["notices"]] == [
        "the `result` of Next is checked only for steps in `returns`",
        "some lines of Read have no `result`",
        "some lines of Send have no `args`",
        "lines without a time are ordered only within their log",
    ]


def test_lines_with_the_same_clock_are_named(validate):
    result = validate({"returns": ()}, a=[send("n1", clock=[1])] * 2)
    assert result["verdict"] == "agree" and "lines have the same clock" in result["notices"][-1]


def test_a_log_of_format_1_means_what_it_did(tmp_path):
    remarks = {"start": 9, "end": 1, "time": "noon", "clock": {"x": 1}, "result": 0.5, "call": 1}
    first = send("n1", state={"sent[n1]": 1}, format=1, **remarks)
    logs = write_logs(write_mail(tmp_path), run=[first, {"action": "Deliver", "time": 0}])
    result = tlaconform.validate(*logs, spec=tmp_path / "Mail.tla")
    assert result["verdict"] == "agree"
    assert "these keys are not checked: call, clock, end, result, start, time" in result["notices"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_internal": 2}, "stopped at 2 internal steps"),
        ({"max_states": 200}, "more than 200 states"),
        ({"budget": 0.5}, "used up its 0.5 s"),
    ],
)
def test_a_search_that_meets_a_bound_is_undecided(validate, options, message):
    options = options | {"internal": "Send", "invariants": False}
    result = validate(options, run=[{"action": "Deliver"}, read("n3")])
    assert result["verdict"] == "error"
    assert "run.jsonl:2: undecided" in result["error"] and message in result["error"]


BITS = """
    EXTENDS Naturals, Sequences
    VARIABLES count, bits
    Init == count = 0 /\\ bits = <<>>
    Flip == \\E bit \\in {0, 1} : bits' = Append(bits, bit) /\\ count' = count + 1
    Add(n) == count' = count + n /\\ UNCHANGED bits
    Peek == count' = <<0, 1000>>[bits[Len(bits)] * 2] /\\ UNCHANGED bits
    Next == Flip \\/ Peek \\/ \\E n \\in 1..3 : Add(n)
"""


def bits(folder, lines):
    write(folder, {"Bits.tla": module("Bits", BITS), "Bits.cfg": "INIT Init NEXT Next"})
    return tlaconform.validate(write_logs(folder, run=lines), folder / "Bits.tla")


def test_300_lines_with_a_hidden_bit_each_agree_though_tlc_fails_on_some_guess(tmp_path):
    lines = [{"action": "Flip", "state": {"count": count}} for count in range(1, 301)]
    assert bits(tmp_path, [*lines, {"action": "Peek"}])["verdict"] == "agree"


def test_a_long_log_holds_few_states_and_keeps_those_that_are_undecided(tmp_path, monkeypatch):
    most_states, forget = [], attempt.LogRules.forget

    def noting(rules, kept):
        most_states.append((rules.space.graph.state_count, len(kept)))
        forget(rules, kept)

    monkeypatch.setattr(attempt, "_FEWEST_TO_FORGET", 100)
    monkeypatch.setattr(attempt.LogRules, "forget", noting)
    adds = [{"action": "Add", "state": {"count": 2 * number}} for number in range(1, 1501)]
    flip, shown = {"action": "Flip"}, {"action": "Add", "args": [1], "state": {"bits": [1]}}
    result = bits(
        tmp_path, [*adds[:1000], flip, *[{"action": "Add", "args": [1]}] * 300, shown, flip, shown]
    )
    assert (result["checked"], result["unexplained"]["kind"]) == (1303, "state")
    assert len(most_states) > 2 and max(held for held, _ in most_states) < 2000
