"""Logs that cannot be ordered or read. Each is refused with its place, before TLC starts."""

import re

import pytest

import tlaconform
from logs_support import MAIL_OPTIONS, read, send, write_logs, write_mail
from support import run

ISO = "2026-01-31T12:00:00"


def sends(*timings):
    return [send("n1", **each) for each in timings]


CASES = {
    "cut off": (
        sends({}),
        [send("n1"), '{"action": "Se'],
        "b.jsonl:2: .*the last: it is cut short",
    ),
    "end first": (sends({"start": 2, "end": 1}), [], "a.jsonl:1: .*`end`, 1, is before its"),
    "no end": ([], sends({"start": 2}), 'b.jsonl:1: .*needs both.*"end": null'),
    "no time": ([], sends({"time": "noon"}), 'b.jsonl:1: .*"noon", is no time'),
    "not a number": ([], ['{"action": "Read", "time": NaN}\n'], "b.jsonl:1: .*is no time"),
    "no clock": ([], sends({"clock": 3}), "b.jsonl:1: .*no vector clock"),
    "two kinds": (sends({"time": 1, "clock": [1]}), [], "a.jsonl:1: .*mixes kinds of time"),
    "two scales": (sends({"start": 1, "end": ISO}), [], "a.jsonl:1: .*mixes kinds of time"),
    "number and date": (sends({"time": 1}), sends({"time": ISO}), "b.jsonl:1: kinds.*a.jsonl:1"),
    "zone": (sends({"time": ISO}, {"time": ISO + "Z"}), [], "a.jsonl:2: .*with a time zone"),
    "time and interval": (sends({"time": 1}, {"start": 1, "end": 2}), [], "a.jsonl:2: kinds"),
    "a line without": (sends({"start": 1, "end": 2}, {}), [], "a.jsonl:2: .*this line has none"),
    "time goes back": (sends({"time": 5}, {"time": 1}), sends({"time": 3}), "a.jsonl:2: .*--skew"),
    "time goes back in one log": (sends({"time": 5}, {"time": 1}), [], "a.jsonl:2: .*of line 1"),
    "a log without times": (sends({"time": 1}), sends({}), "b.jsonl:1: this line has no time"),
    "a line without a time": (sends({"time": 1}), sends({"time": 2}, {}), "b.jsonl:2: .*no time"),
    "a start without times": (sends({}, {"clock": [1]}), sends({"clock": [0, 1]}), "a.jsonl:1: "),
    "two units": (sends({"time": 2 * 10**9}), sends({"time": 2 * 10**12}), "in another unit"),
    "digits after a date": (sends({"time": "1712011221000Z"}), [], "a.jsonl:1: .*is no time"),
    "result without an end": ([read("n1", start=1, end=None)], [], "a.jsonl:1: .*no `end`"),
    "second line without an end": (
        [send("n1", call=7, start=1), {"call": 7, "done": 2}],
        [],
        "a.jsonl:2: .*has no `end`",
    ),
    "a library's exception": (
        sends({"raised": "redis.TimeoutError: late"}),
        [],
        "a.jsonl:1: Send raised .*unknown=redis.TimeoutError",
    ),
    "clock goes back": (sends({"clock": [2]}, {"clock": [1]}), [], "a.jsonl:2: .*is behind"),
    "a node's clock goes back in part": (
        sends({"clock": {"a": 2}}, {"clock": {"a": 1, "b": 1}}),
        [],
        "a.jsonl:2: .*is behind",
    ),
    "a counter across logs": (sends({"seq": 2}), sends({"seq": 1}), "a.jsonl:1: .*like a time"),
    "each has seen the other": (
        sends({"clock": {"a": 1, "b": 2}}),
        sends({"clock": {"a": 2, "b": 1}}),
        "a.jsonl:1: the clocks form a cycle.*after .*b.jsonl:1, which comes after .*a.jsonl:1",
    ),
    "no beginning": ([{"call": 7, "end": 1}], [], "a.jsonl:1: .*no earlier line begins"),
    "two clocks": (sends({"clock": [1]}), sends({"clock": {"b": 1}}), "b.jsonl:1: kinds.*a list"),
    "another call": (
        [send("n1", call=7, start=1), send("n2", call=7, end=2)],
        [],
        "a.jsonl:2: .*its `args` is not that of line 1",
    ),
    "float result": ([read(0.5)], [], "a.jsonl:1: .*log an integer"),
    "nothing returned": (sends({"start": 1, "end": None}), [], "no call has returned"),
    "all empty": ([], [], "all the logs are empty"),
    "bad path": (sends({"state": {"sent[n-1]": 1}}), [], "a.jsonl:1: .*no part of a variable"),
    "any key": (sends({"state": {"sent[*]": 1}}), [], "a.jsonl:1: .*more than one part"),
    "path outside": (sends({"sent[n1]": 1}), [], "a.jsonl:1: .*belongs under `state`"),
    "misspelt result": ([{"action": "Read", "reslt": 1}], [], 'a.jsonl:1: .*is it "result"'),
    "null result": ([read(None)], [], "a.jsonl:1: .*--none"),
    "result of no call": ([{}, {"state": {"wire": []}, "result": 1}], [], "a.jsonl:2: .*an action"),
}


@pytest.mark.parametrize(("a", "b", "message"), CASES.values(), ids=CASES)
def test_the_error_names_the_file_and_the_line(tmp_path, a, b, message):
    logs = write_logs(write_mail(tmp_path), a=a, b=b)
    result = tlaconform.validate(*logs, tmp_path / "Mail.tla", **MAIL_OPTIONS)
    assert result["verdict"] == "error"
    assert re.search(message, result["error"], re.DOTALL), result["error"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.jsonl", "./a.jsonl", "Mail.tla"], "named twice"),
        (["a.jsonl", "b.jsonl"], "both a log and a spec are needed"),
        (["Mail.tla"], "both a log and a spec are needed"),
        (["c*.jsonl", "Mail.tla"], "no log matches"),
        (["--json", "a.jsonl", "b.jsonl", "Mail.tla"], "a.jsonl holds a log"),
        (["a.jsonl", "Mail.tla", "--skew", "-1"], "--skew cannot be -1"),
        (["a.jsonl", "Mail.tla", "--internal", "Delivr"], "did you mean Deliver?"),
    ],
)
def test_a_slip_on_the_command_line(tmp_path, words, message):
    log, _ = write_logs(write_mail(tmp_path), a=[send("n1")], b=[send("n2")])
    done = run(tmp_path, "validate", *words)
    assert (done.returncode, message in done.stderr) == (2, True), done.output
    assert '"Send"' in log.read_text()
