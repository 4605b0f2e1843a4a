"""Runs in which something would go unchecked do not agree. Their correct twins do."""

from contextlib import suppress

import pytest

import tlaconform
from logs_support import write_logs
from support import module, write
from tlaconform import Recorder

LOCK = """
    EXTENDS Naturals
    VARIABLES holders, uses
    Init == holders = {} /\\ uses = 0
    Acquire(p) == holders = {} /\\ holders' = {p} /\\ uses' = uses + 1
    Release(p) == holders' = holders \\ {p} /\\ UNCHANGED uses
    Reset == uses' = 0 /\\ UNCHANGED holders
    Next == Reset \\/ (\\E p \\in 1..2 : Acquire(p)) \\/ \\E p \\in holders : Release(p)
    Grows == [][uses' >= uses]_uses
    Rare == [](uses < 2)
    Served == \\A p \\in 1..2 : [](p \\in holders => [](holders \\subseteq {p}))
    Used == uses = 1
"""


@pytest.fixture
def validate(tmp_path):
    def validate(*lines, config="", **options):
        files = {"Lock.tla": module("Lock", LOCK), "Lock.cfg": f"INIT Init NEXT Next {config}"}
        if lines:
            write_logs(tmp_path, run=lines)
        logs = sorted(tmp_path.glob("*.jsonl"))
        return tlaconform.validate(logs, write(tmp_path, files) / "Lock.tla", **options)

    return validate


def acquire(p, **keys):
    return {"action": "Acquire", "args": [p], **keys}


def release(p, **keys):
    return {"action": "Release", "args": [p], **keys}


def test_a_log_that_names_no_format_has_its_refusals_checked(validate):
    assert validate(acquire(1, refused=True))["unexplained"]["kind"] == "refused"
    refusals = acquire(2, refused=True), release(2, refused=True), release(9, refused=True)
    assert validate(acquire(1), *refusals)["verdict"] == "agree"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (acquire(3, refused=True), "knows no Acquire with p = 3"),
        (release("1", refused=True), 'knows no Release with p = "1"'),
        (acquire("2", start=1, end=None), "never returned, but the spec knows no Acquire"),
    ],
)
def test_a_call_that_needs_no_step_must_be_one_that_the_spec_knows(validate, line, message):
    error = validate(acquire(1), {"action": "Reset"}, line)["error"]
    assert "run.jsonl:3: " in error and message in error


def test_steps_of_two_recorders_are_ordered_by_their_times(tmp_path, validate):
    def record(*steps):
        with Recorder(tmp_path / "1.jsonl") as one, Recorder(tmp_path / "2.jsonl") as two:
            for action, p in steps:
                (one, two)[p - 1].step(action, p)
        return validate()

    both_hold = record(("Acquire", 1), ("Acquire", 2), ("Release", 1), ("Release", 2))
    assert both_hold["verdict"] == "disagree"
    assert both_hold["notices"][-1].startswith("only the times rule this run out")
    assert record(("Acquire", 2), ("Release", 2), ("Acquire", 1))["verdict"] == "agree"
    assert "only the times" not in str(record(("Acquire", 1), ("Acquire", 2))["notices"])


@pytest.mark.parametrize(
    "times",
    [
        ["1712011221000", "1712011230000", "1712011231000"],
        [f"2026-01-31T12:00:00.00000000{digit}Z" for digit in "123"],
    ],
)
def test_times_in_text_are_read_to_their_last_digit(tmp_path, validate, times):
    one, two = [acquire(1, time=times[0]), release(1, time=times[2])], [acquire(2, time=times[1])]
    write_logs(tmp_path, one=one, two=two)
    result = validate()
    assert (result["checked"], result["unexplained"]["args"]) == (1, [2])


def test_a_late_initial_line_must_also_be_the_state_at_its_time(tmp_path, validate):
    write_logs(tmp_path, early=[acquire(1, time=1), release(1, time=2)])
    assert validate({"state": {"holders": []}, "time": 3})["verdict"] == "agree"
    assert '"action": "UNCHANGED"' in validate({"state": {"uses": 0}, "time": 3})["error"]


def test_a_call_that_crashes_does_not_agree(tmp_path, validate):
    def record(error, *, is_held):
        with Recorder(tmp_path / "run.jsonl") as log:
            log.step(*(("Acquire", 1) if is_held else ("Reset",)))
            with suppress(type(error)), log.call("Acquire", 2):
                raise error
        return validate()

    failure = record(KeyError(2), is_held=False)["unexplained"]
    assert (failure["line"], failure["kind"], failure["exception"]) == (
        2,
        "exception",
        "KeyError: 2",
    )
    assert "rejects=KeyError" in record(KeyError(2), is_held=True)["error"]
    assert record(TimeoutError(), is_held=False)["verdict"] == "agree"


def test_arguments_that_the_recorder_leaves_out_are_missed(tmp_path, validate):
    with Recorder(tmp_path / "run.jsonl") as log:
        log.calls("Acquire")(lambda *, client: None)(client=7)
    assert "may be an argument of Acquire" in validate()["error"]


def test_a_run_must_show_a_step_and_the_results_that_are_to_be_judged(validate):
    assert "no step that has ended" in validate({"state": {"uses": 0}})["error"]
    assert "none of its lines has a `result`" in validate(acquire(1), returns="Acquire=p")["error"]


@pytest.mark.parametrize(("name", "line"), [("Grows", 3), ("Rare", 4), ("Used", 0)])
def test_a_run_that_violates_a_safety_property_disagrees(validate, name, line):
    lines = acquire(1), release(1), {"action": "Reset"} if name == "Grows" else {}, acquire(2)
    lines = [*lines[:3], lines[3] | {"state": {"uses": 1 if name == "Grows" else 2}}]
    failure = validate(*lines, config=f"PROPERTY {name}")["unexplained"]
    assert (failure["line"], failure["kind"], failure["invariant"]) == (line, "invariant", name)


def test_a_property_that_one_state_brings_into_force_binds_the_later_ones(validate):
    lines = {"action": "Acquire"}, {"action": "Release"}, acquire(2)
    assert validate(*lines, config="PROPERTY Served")["verdict"] == "agree"
    failure = validate(*lines, release(2), acquire(1), config="PROPERTY Served")["unexplained"]
    assert (failure["line"], failure["invariant"]) == (5, "Served")


def test_an_internal_step_must_keep_the_properties_too(validate):
    options = {"config": "PROPERTY Grows", "internal": "Reset"}
    assert validate(acquire(1), release(1, state={"uses": 1}), **options)["verdict"] == "agree"
    lines = acquire(1), release(1, state={"uses": 0})
    assert validate(*lines, **options)["unexplained"]["invariant"] == "Grows"
    assert validate(*lines, **options, invariants=False)["verdict"] == "agree"


def test_a_step_under_never_explains_no_line_unless_it_is_internal_too(validate):
    never = {"Reset": True, "Acquire": "p = 2"}
    failure = validate(acquire(1), release(1), acquire(2), never=never)["unexplained"]
    assert (failure["line"], failure["kind"]) == (3, "never")
    lines = acquire(2, refused=True), acquire(1), {"state": {"uses": 0}}
    failure = validate(*lines, never=never)["unexplained"]
    assert (failure["line"], failure["kind"]) == (3, "never")
    assert validate(*lines, never=never, internal="Reset")["verdict"] == "agree"
