"""A broken spec or config gets a message that points into the user's own files."""

import pytest

from explore_support import HEADER, PLAIN, graph_of
from tlaconform.errors import TlaconformError

STEP = "Next == x' = x + 1 /\\ y' = y\n"


def error_of(folder, *args, **options):
    with pytest.raises(TlaconformError) as caught:
        graph_of(folder, *args, **options)
    assert "Tc_" not in str(caught.value)
    return caught.value


def pointed_at(error):
    """The file's name, and its text from the caret on."""
    where = error.location
    with open(where.file, encoding="utf-8") as file:
        line = file.read().splitlines()[where.line - 1]
    return where.file[-5:], line[where.column - 1 :]


def test_an_evaluation_error_in_a_rewritten_action_of_another_module(tmp_path):
    inner = "EXTENDS Naturals\nVARIABLE v\nTHEOREM TRUE\n  OBVIOUS\n"
    inner += "Up(i) ==\t\\E k \\in {1} :\n\t\tv' = <<1>>[v + i]\nStep == \\E i \\in {1} : Up(i)"
    body = "I == INSTANCE M WITH v <- x\nNext == I!Step /\\ UNCHANGED y"
    error = error_of(tmp_path, body, others={"M": inner})
    assert error.message == "TLC cannot evaluate the spec"
    assert pointed_at(error) == ("M.tla", "<<1>>[v + i]")
    assert "state 2 of 2" in error.detail


@pytest.mark.parametrize(
    ("body", "config", "message", "place"),
    [
        (
            "Up == \\E k \\in {1} : y' = y /\\ x' = zork\nNext == Up",
            PLAIN,
            "Unknown operator",
            ("S.tla", "zork"),
        ),
        ("Up == x' = 1\nNext == Up", PLAIN, "variable y has no value", ("S.tla", "x' = 1")),
        (
            "Next == Next \\/ UNCHANGED vars",
            PLAIN,
            "Unknown operator",
            ("S.tla", "Next \\/ UNCHANGED vars"),
        ),
        (
            'Next == UNCHANGED vars /\\ Assert(x > 0, "雪")',
            PLAIN,
            "雪",
            ("S.tla", 'Assert(x > 0, "雪")'),
        ),
        ("Next ≜ ∃ k ∈ {1} : y' = y ∧ x' = zork", PLAIN, "Unknown operator", ("S.tla", "zork")),
        ("Next ≜ ∃ k ∈ {1} : y' = y ∧ ) x", PLAIN, "≜ ∃", ("S.tla", ") x")),
        (f"{STEP}ASSUME 1 > 2", PLAIN, "assumption is false", ("S.tla", "1 > 2")),
        (f"{STEP}Low == x < 2", f"{PLAIN}INVARIANT Low", "state 3 of 3", ("S.tla", "Low == x < 2")),
        (STEP, f"{PLAIN}INVARIANT Gone", "Gone", ("S.cfg", "Gone")),
        (STEP, "INIT Init\nNEXT Step", "no definition Step", ("S.cfg", "Step")),
        (STEP, "SPECIFICATION Init", "Init /\\ [][Next]_vars", ("S.cfg", "Init")),
        (
            f"{STEP}No == Init /\\ x = 1",
            "NEXT Next\nINIT No",
            "no state satisfies",
            ("S.cfg", "No"),
        ),
    ],
)
def test_the_message_and_its_place(tmp_path, body, config, message, place):
    error = error_of(tmp_path, body, config)
    assert message in str(error)
    assert pointed_at(error) == place


def test_a_name_from_a_missing_proof_module(tmp_path):
    start = "EXTENDS SequenceTheorems\nVARIABLE x\n"
    error = error_of(tmp_path, "Init == x = <<1>>\nNext == x' = Front(x)", start=start)
    assert "SequenceTheorems" in error.fix
    assert "--library" in error.fix


def test_a_constant_without_a_value(tmp_path):
    error = error_of(tmp_path, f"CONSTANT Size\n{STEP}")
    assert "Size" in error.detail
    assert error.location.file.endswith("S.cfg")


def test_a_config_that_names_no_state_machine(tmp_path):
    assert "neither SPECIFICATION nor INIT" in error_of(tmp_path, STEP, "").message


def test_a_spec_without_variables(tmp_path):
    assert "--cases" in error_of(tmp_path, "Init == TRUE\nNext == TRUE", start=HEADER).fix


def test_a_chain_of_definitions_too_deep_to_follow(tmp_path):
    chain = [f"A{n} == A{n - 1} \\/ x' = {n}" for n in range(1, 3000)]
    body = "\n".join(["A0 == x' = 0", *chain, "Next == A2999 /\\ y' = y"])
    assert "too deeply" in error_of(tmp_path, body).message
