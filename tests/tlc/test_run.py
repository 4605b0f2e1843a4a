import zipfile

import pytest

COUNT = "Init == x = 0\nNext == x' = x + 1 /\\ PrintT(<<x'>>)"


def test_every_marked_line_arrives_once_and_in_order(run):
    outcome, lines = run(COUNT + ' /\\ x < 20000 /\\ PrintT("its own")')
    assert lines == [f"<<{n}>>" for n in range(1, 20002)]
    assert (outcome.stopped, outcome.failure, outcome.warnings) == (False, None, [])
    assert outcome.distinct_states == 20001


def test_a_warning_is_given_once(run):
    outcome, _ = run("Init == x \\in 1..3\nNext == x' = [[a |-> x] EXCEPT !.b = 1].a")
    assert outcome.failure is None
    [warning] = outcome.warnings
    assert "EXCEPT" in warning


def test_a_simulation_follows_its_seed(run):
    body = "Init == x = 0\nNext == x' \\in 1..9 /\\ (x' = 1 => PrintT(<<x>>))"
    options = ["-simulate", "num=2", "-depth", "20"]
    outcome, first = run(body, options=options)
    assert (outcome.failure, outcome.distinct_states) == (None, None)
    assert first == run(body, options=options)[1]
    assert first != run(body, options=[*options, "-seed", "7"])[1]


def test_modules_are_found_on_the_class_path(run, tmp_path):
    with zipfile.ZipFile(library := tmp_path / "my library.jar", "w") as jar:
        jar.writestr("Extra.tla", "---- MODULE Extra ----\nSeven == 7\n====")
    body = "INSTANCE Extra\nInit == x = Seven\nNext == x' = x /\\ PrintT(<<x>>)"
    _, lines = run(body, class_path=[library])
    assert lines == ["<<7>>"]


def test_deep_recursion_has_room(run):
    body = "RECURSIVE D(_)\nD(n) == IF n = 0 THEN 0 ELSE 1 + D(n - 1)\n"
    _, lines = run(body + "Init == x = 2000\nNext == x' = x /\\ PrintT(<<D(x)>>)")
    assert lines == ["<<2000>>"]


def test_the_caller_stops_an_endless_model(run):
    batches = []
    outcome, _ = run(COUNT, on_lines=batches.append)
    assert (outcome.stopped, outcome.failure, outcome.distinct_states) == (True, None, None)
    assert len(batches) == 1


@pytest.mark.parametrize("body", [COUNT, "Init == x = 0\nNext == x' = x + 1"], ids=["loud", "mute"])
def test_a_time_out_is_a_failure(run, body):
    outcome, _ = run(body, timeout=1.5)
    assert (outcome.stopped, outcome.failure.kind) == (False, "timeout")
    assert "1.5 s" in outcome.failure.message


def test_nothing_is_staged_outside_the_folder(run):
    with pytest.raises(ValueError, match="plain file name"):
        run("", files={"../Outside.tla": ""})
