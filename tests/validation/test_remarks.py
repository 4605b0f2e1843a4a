"""A key that may hold what its line leaves out is an error. Any other is a remark."""

import pytest

from logs_support import MAIL_OPTIONS, read, send, write_logs, write_mail
from support import module, write
from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import declared_by
from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.validation.reading import read_logs

SEND = {"action": "Send"}
LOGGING = {"level": "error", "msg": "sent", "logger": "mail.node", "pid": 1, "thread": "T-1"}


@pytest.fixture(scope="module")
def read_line(tmp_path_factory):
    folder = write_mail(tmp_path_factory.mktemp("mail"))
    settings, logs = Settings(spec=folder / "Mail.tla"), (folder / "run.jsonl",)
    suite = Suite(name="", settings=settings, impl="", logs=logs, **MAIL_OPTIONS)
    machine = Machine(Model(settings), offers=True, declarations=declared_by(suite))

    def read_line(line, **first):
        write_logs(folder, run=[send("n1", **first), line])
        return read_logs(suite, machine, lambda *_: None)

    return read_line


@pytest.mark.parametrize(
    ("line", "message"),
    [
        *(
            (send("n1", **{key: 7}), "looks like a time")
            for key in ("timestamp", "ts", "t", "Time", "tme", "@timestamp", "createdAt", "time_ns")
        ),
        (send("n1", vc={"n1": 1}), "looks like a time"),
        (send("n1", asctime="12:00:01"), "looks like a time"),
        (send("n1", seen="2026-01-31T12:00:00Z"), "looks like a time"),
        (send("n1", seen=1712011221.5), "looks like a time"),
        (send("n1", meta={"ts": 7}), '"ts" looks like a time'),
        *((SEND | {key: ["n1"]}, 'is it "args"') for key in ("arg", "Args", "params", "arguments")),
        (SEND | {"n": "n1"}, "n is a parameter of Send"),
        (SEND | {"extra": {"N": "n1"}}, "n is a parameter of Send"),
        (SEND | {"who": "n1"}, "may be an argument of Send"),
        (send("n1", Inbox=[]), "inbox is a variable"),
        (send("n1", state={"wire": []}, extra={"inbox": []}), "inbox is a variable"),
        (send("n1", **{"sent.n1": 1}), "sent is a variable"),
        (send("n1", new_inbox=[]), "looks like the variable inbox"),
        (send("n1", inbx=[]), "looks like the variable inbox"),
        ({"action": "Read", "value": "n1"}, "may be the result of Read"),
        (send("n1", Refused=True), 'is it "refused"'),
        (send("n1", error="busy"), "has failed"),
        (send("n1", result=None, error="busy"), "has failed"),
        (send("n1", time=None, ts=7), "looks like a time"),
        (send("n1", call=1, start=1, finish=2), "looks like the call's end"),
        (send("n1", ok=False), "has failed"),
        (send("n1", status="rejected"), "has failed"),
        ({"op": "send", "state": {"wire": []}}, "seems to name the action"),
    ],
)
def test_a_key_that_would_be_lost_is_an_error(read_line, line, message):
    with pytest.raises(TlaconformError, match=message) as caught:
        read_line(line)
    assert caught.value.location.line == 2


@pytest.mark.parametrize(
    "line",
    [
        SEND | LOGGING | {"tags": ["a"], "request_id": "7f", "caller": "node.py:12"},
        {"action": "Read"} | LOGGING,
        send("n1", who="n1", n="n1", attempt=2, at="node.py:12", thread_id=140234567890123),
        send("n1", elapsed_time=0.5, duration_ms=3, timeout=5, error=None, ok=True, status="ok"),
        send("n1", msg="2026-01-31 12:00:00 sent to port 10.0.0.1:80 after 1-2 tries"),
        send("n1", time=1, timestamp=7),
        send("n1", state={"inbox": []}, inbox=0, before={"inbox": []}),
        send("n1", seq=1, step=2, item=3, backoff_ms=5),
        send("n1", start=1, end=None, error="timeout"),
        read("n1", value=3),
        {"action": "Read", "refused": True, "error": "empty"},
    ],
)
def test_a_harmless_key_is_a_remark(read_line, line):
    assert any(text.startswith("these keys are not checked") for text in read_line(line).notices)


def test_in_format_1_a_time_or_an_outcome_is_a_remark_but_a_variable_is_not(read_line):
    line = SEND | {"timestamp": 7, "time": "noon", "who": "n1", "refused": True, "error": "busy"}
    assert not read_line(line, format=1).logs[0].steps[1].is_refused
    with pytest.raises(TlaconformError, match="inbox is a variable"):
        read_line(SEND | {"inbox": []}, format=1)


def test_the_names_of_a_spec_decide_what_a_key_may_be(tmp_path):
    body = """
        VARIABLE time
        Init == time = 0
        Set(to) == \\E luck \\in {0, 1} : time' = <<to, luck>>
        Next == \\E pid \\in {1, 2} : Set(pid)
    """
    write(tmp_path, {"S.tla": module("S", body), "S.cfg": "INIT Init NEXT Next"})
    settings = Settings(spec=tmp_path / "S.tla")
    machine = Machine(Model(settings), offers=True)

    def read_line(**keys):
        logs = write_logs(tmp_path, run=[{"action": "Set", "args": [1], **keys}])
        return read_logs(Suite(name="", settings=settings, impl="", logs=logs), machine, print)

    assert read_line(pid=4242).notices == ["these keys are not checked: pid"]
    with pytest.raises(TlaconformError, match="luck is a choice of Set"):
        read_line(luck=1)
    with pytest.raises(TlaconformError, match="or the spec's own `time`"):
        read_line(time=1)
