import contextlib
import sys

import pytest

from tlaconform.errors import TlaconformError
from tlaconform.tlc.java import OPTIONS_VARIABLE
from tlaconform.tlc.messages import Position

COUNT = "Init == x = 0\nNext == x' = x + 1 /\\ PrintT(<<x'>>)\n"
CHECKED = "INIT Init NEXT Next INVARIANT Safe"


@pytest.mark.parametrize(
    ("body", "kind", "start", "place"),
    [
        ("Init == x = (1\nNext == TRUE", "parse", "Encountered", (5, 1)),
        ("Init == x = 0\nNext == x' = y", "parse", "Unknown operator: `y'", (5, 14)),
        (COUNT + "ASSUME 1 = 2", "assumption", "Assumption line 6", (6, 8)),
        ('Init == x = 0\nNext == Assert(x = 1, "no")', "assert", "The first argument", (5, 9)),
        ("Init == x = 2\nNext == x' = x * 2147483647", "overflow", "Overflow when", (5, 14)),
        ("Init == x = 99999999999\nNext == TRUE", "overflow", "TLC can't handle a number", None),
        ("Init == x = Head(<<>>)\nNext == x' = x", "evaluation", "Attempted to apply", (4, 13)),
        ("Init == x = 0\nF(n) == 1 \\div n\nNext == x' = F(x)", "evaluation", "The second", (5, 9)),
        ('Init == x = "a"\nNext == x\' = x + 1', "evaluation", "Cannot cast String", (5, 14)),
    ],
)
def test_a_fault_in_the_spec_has_a_kind_words_and_a_place(run, body, kind, start, place):
    failure = run(body)[0].failure
    assert failure.kind == kind
    assert failure.message.startswith(start)
    assert not any(noise in failure.message for noise in ("java.", "tlc2.", "@!@", "unexpected"))
    if place:
        assert failure.positions[0] == Position("M", *place)


def test_a_syntax_error_is_placed_in_the_module_that_has_it(run):
    outcome, _ = run("INSTANCE Other", files={"Other.tla": "---- MODULE Other ----\nA == )\n===="})
    assert outcome.failure.positions[0] == Position("Other", 2, 6)


def test_a_missing_module_is_named(run):
    failure = run("INSTANCE Absent")[0].failure
    assert failure.kind == "parse"
    assert "Absent" in failure.message


@pytest.mark.parametrize(("config", "word"), [(CHECKED, "Safe"), ("\nCONSTANT = =", "line 2")])
def test_a_fault_in_the_config(run, config, word):
    failure = run(COUNT, config)[0].failure
    assert failure.kind == "config"
    assert word in failure.message


def test_a_counterexample_comes_without_the_lines_that_rebuilding_it_prints(run):
    outcome, lines = run(COUNT + "Safe == x < 3", CHECKED)
    assert (outcome.failure.kind, outcome.failure.name) == ("invariant", "Safe")
    assert outcome.failure.states == ["x = 0", "x = 1", "x = 2", "x = 3"]
    assert lines == ["<<1>>", "<<2>>", "<<3>>"]


def test_an_initial_state_that_breaks_the_invariant(run):
    failure = run(COUNT + "Safe == x > 0", CHECKED)[0].failure
    assert (failure.kind, failure.name, failure.states) == ("invariant", "Safe", ["x = 0"])


def test_a_recursion_without_end(run, monkeypatch):
    monkeypatch.setenv(OPTIONS_VARIABLE, "-Xss1m")
    failure = run("RECURSIVE F(_)\nF(n) == 1 + F(n)\nInit == x = 0\nNext == x' = F(x)")[0].failure
    assert failure.kind == "evaluation"
    assert "recursive definition" in failure.message


def test_out_of_memory(run, monkeypatch):
    monkeypatch.setenv(OPTIONS_VARIABLE, "-Xmx48m")
    failure = run("Init == x = <<1>>\nNext == x' = x \\o x")[0].failure
    assert (failure.kind, failure.message) == ("memory", "TLC ran out of memory")
    assert "-Xmx" in failure.fix


@contextlib.contextmanager
def small_disk():
    """No file may grow past 64 kB, here or in a process that starts from here."""
    if sys.platform == "win32":
        pytest.skip("Windows has no limit on the size of files")
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_disk_that_fills_during_the_run(run):
    with small_disk():
        failure = run("Init == x = 0\nNext == x' = x + 1")[0].failure
    assert failure.kind == "disk"
    assert "TMPDIR" in failure.fix


def test_a_disk_that_is_full_before_the_run(run):
    with pytest.raises(TlaconformError, match="cannot write TLC's temporary files"), small_disk():
        run(" " * 100_000)
