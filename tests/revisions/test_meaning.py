"""Definitions that read the same and mean something else: for `diff` and traces."""

import json
from pathlib import Path

import pytest

from support import module, run, run_json, write

RATE = "EXTENDS Naturals\nCONSTANT K"
FEE = "Fee(n) == n * K"
BUILT = 'INSTANCE Sequences\nValue == <<CHOOSE f \\in {"a" \\o "x", "b" \\o "x"} : TRUE>>'
REVISIONS = {
    "a moved definition": (
        {"S": "K == 2\nINSTANCE Rate WITH K <- 1\nValue == Fee(1)", "Rate": f"{RATE}\n{FEE}"},
        {"S": f"K == 2\nINSTANCE Rate WITH K <- 1\n{FEE}\nValue == Fee(1)", "Rate": RATE},
        ["Fee"],
    ),
    "instances that trade places": (
        {
            "S": "I == INSTANCE Rate WITH K <- 1\nJ == INSTANCE Rate WITH K <- 2\n"
            "Value == <<I!Fee(1), J!Fee(1)>>",
            "Rate": f"{RATE}\n{FEE}",
        },
        {
            "S": "I == INSTANCE Rate WITH K <- 2\nJ == INSTANCE Rate WITH K <- 1\n"
            "Value == <<I!Fee(1), J!Fee(1)>>",
            "Rate": f"{RATE}\n{FEE}",
        },
        ["I", "J"],
    ),
    "another grouping under a selector": (
        {"S": "A == (TRUE /\\ FALSE) /\\ TRUE\nValue == IF A!1 THEN 1 ELSE 2"},
        {"S": "A == TRUE /\\ (FALSE /\\ TRUE)\nValue == IF A!1 THEN 1 ELSE 2"},
        ["Value"],
    ),
    "bullets for a chain under a selector": (
        {"S": "A == TRUE /\\ FALSE /\\ TRUE\nValue == IF A!1 THEN 1 ELSE 2"},
        {"S": "A == /\\ TRUE\n     /\\ FALSE\n     /\\ TRUE\nValue == IF A!1 THEN 1 ELSE 2"},
        ["Value"],
    ),
    "strings in another order": (
        {"S": 'Best == "berry"\nAll == {"apple", "berry"}\nValue == <<CHOOSE f \\in All : TRUE>>'},
        {"S": 'All == {"apple", "berry"}\nBest == "berry"\nValue == <<CHOOSE f \\in All : TRUE>>'},
        [],
    ),
    "a bound name that is spelt as a string": (
        {"S": 'Id(n) == n\nValue == <<CHOOSE f \\in {"apple", "berry"} : TRUE>>'},
        {"S": 'Id(berry) == berry\nValue == <<CHOOSE f \\in {"apple", "berry"} : TRUE>>'},
        [],
    ),
    "a name that is spelt as a string which is built": (
        {"S": f"Id(n) == n\n{BUILT}"},
        {"S": f"Id(bx) == bx\n{BUILT}"},
        [],
    ),
}
revisions = pytest.mark.parametrize(("old", "new", "changed"), REVISIONS.values(), ids=REVISIONS)
NO_TLC = {"TLA2TOOLS_JAR": "absent.jar"}


def revision(folder, bodies):
    """The module S, a machine around it with its suite, and an empty cases module."""
    files = {f"{name}.tla": module(name, body) for name, body in bodies.items()}
    files["S.tla"] = module("S", f"EXTENDS Naturals\n{bodies['S']}")
    files["M.tla"] = module("M", "EXTENDS S\nVARIABLE x\nInit == x = Value\nNext == x' = x")
    files["M.cfg"], files["Cases.tla"] = "INIT Init NEXT Next", module("Cases", "EXTENDS S")
    files["d.py"] = "class D:\n  def __init__(self, state): self.state = lambda: state\n  state = 0"
    return write(folder, files)


def refusal(folder, env=None):
    done = run_json(folder, "replay", "m.json", "--impl", "d.py:D", env=env)
    (suite,) = done.json["suites"]
    return " ".join(error["message"] for error in suite["errors"] if "stale" in error["message"])


@revisions
def test_diff_finds_it(tmp_path, old, new, changed):
    revision(tmp_path / "old", old)
    revision(tmp_path, new)
    bare = run_json(tmp_path, "diff", "old/S.tla", "S.tla").json
    assert (bare["changed"], bare["behaviour"]) == (changed, "differs")
    done = run_json(tmp_path, "diff", "old/S.tla", "S.tla", "--cases", "Cases.tla")
    assert (done.returncode, done.json["behaviour"]) == (1, "differs")


@revisions
def test_a_trace_goes_stale(tmp_path, old, new, changed):
    run(revision(tmp_path, old), "trace", "M.tla", "-o", "m.json")
    assert not refusal(tmp_path, NO_TLC)
    assert "m.json is stale" in refusal(revision(tmp_path, new))
    assert " stale" in refusal(tmp_path, NO_TLC)


def test_another_order_with_the_same_results_leaves_a_trace_fresh(tmp_path):
    choice = 'Value == <<CHOOSE f \\in {"apple", "berry"} : f = "apple">>'
    run(revision(tmp_path, {"S": f'{choice}\nBest == "berry"'}), "trace", "M.tla", "-o", "m.json")
    assert not refusal(revision(tmp_path, {"S": f'Best == "berry"\n{choice}'}))


def test_tlc_is_asked_about_a_trace_that_does_not_record_the_order(tmp_path):
    old, new, _ = REVISIONS["strings in another order"]
    run(revision(tmp_path, old), "trace", "M.tla", "-o", "m.json")
    trace = json.loads((tmp_path / "m.json").read_text())
    prints = trace["origin"]["fingerprints"]
    trace["origin"]["fingerprints"] = {key: prints[key] for key in ("M", "S", "the config")}
    Path(tmp_path, "m.json").write_text(json.dumps(trace, separators=(",", ":")))
    assert not refusal(tmp_path)
    assert "cannot tell whether m.json is stale" in refusal(tmp_path, NO_TLC)
    assert "m.json is stale" in refusal(revision(tmp_path, new))


def test_diff_needs_a_model_to_tell_what_another_order_does_to_a_machine(tmp_path):
    old, new, _ = REVISIONS["strings in another order"]
    revision(tmp_path / "old", old)
    revision(tmp_path, new)
    assert run(tmp_path, "diff", "old/M.tla", "M.tla").returncode == 1
    for folder in tmp_path, tmp_path / "old":
        (folder / "M.cfg").unlink()
    done = run(tmp_path, "diff", "old/M.tla", "M.tla")
    assert done.returncode == 2 and "No change" not in done.output and "--config" in done.output


def test_a_definition_that_a_string_names_is_a_dependency(tmp_path):
    uses = 'EXTENDS TLCExt\nValue == TLCEvalDefinition("Limit")\nOther == 0'
    for folder, limit in (tmp_path / "old", 1), (tmp_path, 2):
        write(folder, {"S.tla": module("S", f"{uses}\nLimit == {limit}")})
    assert run_json(tmp_path, "diff", "old/S.tla", "S.tla").json["affected"] == ["Value"]


def test_a_move_that_keeps_the_meaning_is_no_change(tmp_path):
    revision(tmp_path / "old", {"S": "K == 2\nINSTANCE Rate", "Rate": f"{RATE}\n{FEE}"})
    revision(tmp_path, {"S": f"K == 2\nINSTANCE Rate\n{FEE}", "Rate": RATE})
    assert run(tmp_path, "diff", "old/S.tla", "S.tla").returncode == 0
