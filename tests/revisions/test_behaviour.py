"""`diff` with the real TLC on both revisions."""

from dataclasses import replace
from pathlib import Path

import pytest

from support import ROOT, module, run_json, write
from tlaconform.report.content.revisions import diff_document
from tlaconform.report.document import View
from tlaconform.report.terminal import document_text
from tlaconform.revisions.diff import diff_modules

RULES = """
    EXTENDS Integers
    LOCAL Small(n) == n + n
    LOCAL Huge(n) == n
    LOCAL Cap == 3
    Scale(n) == IF n > 100 THEN Huge(n) ELSE Small(n)
    Clip(n) == IF n > Cap THEN Cap ELSE n
    Share(n) == 12 \\div (n + 10)
    Sign(n) == n < 0
    Untried(n) == n + 0
    ASSUME Huge(1) = 1
"""
CASES = """
    EXTENDS M
    Numbers == {<<n>> : n \\in -5..5}
    ScaleCases == Numbers
    ClipCases == Numbers
    ShareCases == Numbers
    SignCases == Numbers
"""
COUNTER = """
    EXTENDS Naturals
    VARIABLE n
    Step(k) == k
    Never == 0
    Init == n = 0
    Up(k) == n + k <= 4 /\\ n' = n + Step(k)
    Reset == n > 0 /\\ n' = IF n > 50 THEN Never ELSE 0
    Dead == n = 99 /\\ n' = 0
    Next == (\\E k \\in 1..2 : Up(k)) \\/ Reset \\/ Dead
    Spec == Init /\\ [][Next]_n
    Bounded == n <= 4
    Low == n < 9
"""
CONFIG = "SPECIFICATION Spec\nINVARIANT Bounded\nCONSTRAINT Low"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def revised(body, *edits, **settings):
    new = body
    for before, after in edits:
        assert before in new
        new = new.replace(before, after)
    files = {"old/M.tla": module("M", body), "new/M.tla": module("M", new)}
    write(Path(), files | {"Cases.tla": module("Cases", CASES), "M.cfg": CONFIG})
    settings |= {"cases": Path("Cases.tla")} if body == RULES else {"config": Path("M.cfg")}
    return diff_modules("old/M.tla", "new/M.tla", lambda each: replace(each, **settings))


def verdicts(diff):
    return {each.name: each.behaviour for each in diff.changes}


def diff_text(diff):
    return document_text(diff_document(diff), View.BRIEF)


def witnesses(diff):
    return diff.comparisons[0].witnesses


def test_each_changed_operator_is_sorted_by_what_the_cases_show():
    diff = revised(
        RULES,
        ("== n + n", "== 2 * n"),
        ("Huge(n) == n", "Huge(n) == n * 1"),
        ("Cap == 3", "Cap == 2"),
        ("12 \\div (n + 10)", "(12 * n) \\div (n * (n + 10))"),
        ("n < 0", "0 > n"),
        ("Untried(n) == n + 0", "Untried(n) == 0"),
    )
    assert verdicts(diff) == {
        **{"Small": "same", "Huge": "unreached", "Cap": "differs"},
        **{"Share": "differs", "Sign": "same", "Untried": "differs"},
    }
    (generated,) = diff.comparisons[1].witnesses
    assert (generated.subject, generated.old, generated.new) == ("Untried", 1, 0)
    found = {each.subject: (each.args, each.old, each.new) for each in witnesses(diff)}
    assert found == {"Clip": ((3,), 3, 2), "Share": ((0,), 1, None)}
    text = diff_text(diff)
    assert "The new revision leaves this case undefined." in text
    assert "clip Clip differs" in " ".join(text.split())


def test_rewritten_actions_are_the_same_only_where_tlc_went():
    diff = revised(
        COUNTER,
        ("Step(k) == k", "Step(k) == k + 0"),
        ("Never == 0", "Never == 0 + 0"),
        ("n > 0 /\\", "n # 0 /\\"),
        ("n = 99", "n = 98"),
        ("[][Next]_n", "[][Next]_n /\\ WF_n(Reset)"),
    )
    assert verdicts(diff) == {
        **{"Step": "same", "Never": "unreached", "Reset": "same"},
        **{"Dead": "unreached", "Spec": "unknown"},
    }
    assert (diff.comparisons[0].outcome, diff.behaviour) == ("same", "unknown")


def test_the_shortest_trace_to_a_lost_transition_and_a_new_initial_state():
    diff = revised(COUNTER, ("n > 0 /\\", "n \\in 1..3 /\\"), ("n = 0", "n \\in {0, 1}"))
    start, step = witnesses(diff)
    assert (start.subject, start.status, start.initial) == ("Init", "added", {"n": 1})
    assert (step.status, [each.text() for each in step.trace]) == (
        "lost",
        ["Up(2)", "Up(2)", "Reset"],
    )
    assert verdicts(diff) == {"Init": "differs", "Reset": "differs"}
    assert [each.python for each in diff.revisit] == ["__init__", "reset"]


def test_two_changes_under_one_action_are_tried_one_at_a_time():
    body = COUNTER.replace("Never == 0", "Never == 0\n    Top == 4").replace("k <= 4", "k <= Top")
    edits = ("Step(k) == k", "Step(k) == k + 0"), ("Top == 4", "Top == 3"), ("n > 0 /", "n # 0 /")
    assert verdicts(revised(body, *edits)) == {"Step": "same", "Top": "differs", "Reset": "same"}


def test_a_new_violation_is_a_difference_and_the_steps_are_still_compared():
    diff = revised(COUNTER, ("n + k <= 4", "n + k <= 5"))
    violation, step = witnesses(diff)
    assert "new revision only, the spec violates its invariant Bounded" in violation.message
    assert (step.subject, step.status, step.trace[-1].state) == ("Up", "added", {"n": 5})
    assert (diff.behaviour, diff.comparisons[0].errors) == ("differs", [])


@pytest.mark.parametrize(
    ("edit", "name", "said"),
    [
        (("Step(k) == k", "Step(k) == k \\div 0"), "Step", "TLC cannot evaluate the spec"),
        (("n < 9", "n < 4"), "Low", "only the old revision explores 1 of its states"),
    ],
)
def test_other_differences(edit, name, said):
    diff = revised(COUNTER, edit)
    assert verdicts(diff) == {name: "differs"}
    assert said in diff_text(diff)


def test_a_revision_that_tlc_rejects_is_neither_the_same_nor_different():
    diff = revised(COUNTER, ("Step(k) == k", "Step(k) == Unknown"))
    assert (verdicts(diff), diff.behaviour, diff.exit_code) == ({"Step": "unknown"}, "unknown", 1)
    assert "in the new revision, TLC rejects the spec" in diff_text(diff)


def test_what_was_only_explored_in_another_order_is_neither_the_same_nor_different():
    diff = revised(COUNTER, ("\\E k \\in 1..2 : Up(k)", "Up(2) \\/ Up(1)"), max_states=2)
    assert (witnesses(diff), verdicts(diff), diff.behaviour) == ([], {"Next": "unknown"}, "unknown")


def test_what_tlc_picks_at_random_is_no_difference():
    body = COUNTER.replace("Naturals", "Naturals, TLC").replace("n = 0", "n = RandomElement({0})")
    diff = revised(body, ("({0})", "({1})"))
    assert (witnesses(diff), verdicts(diff)) == ([], {"Init": "unknown"})


def test_an_order_of_definitions_that_changes_a_choice_is_a_difference():
    parts = ['A == "apple"', 'B == "berry"']
    rest = "VARIABLE n\nInit == n = CHOOSE x \\in {A, B} : TRUE\nNext == n' = n"
    for name, order in ("Old", parts), ("New", parts[::-1]):
        write(Path(), {f"{name}.tla": module(name, "\n".join([*order, rest]))})
    write(Path(), {"M.cfg": "INIT Init NEXT Next"})
    diff = diff_modules("Old.tla", "New.tla", lambda each: replace(each, config=Path("M.cfg")))
    assert (diff.changes, diff.behaviour, diff.exit_code) == ([], "differs", 1)


def test_a_revision_runs_in_its_own_model_if_todays_does_not_fit(tmp_path, commit):
    suite = '[tool.tlaconform.suites.counter]\nspec = "M.tla"\nimpl = "absent"'
    write(tmp_path, {"M.tla": module("M", COUNTER), "M.cfg": CONFIG, "pyproject.toml": suite})
    commit()
    new = COUNTER.replace("VARIABLE n", "VARIABLES n, m").replace("n = 0", "n = 0 /\\ m = 0")
    new = new.replace("Spec == Init /\\ [][Next]_n", "Whole == Init /\\ [][Next /\\ m' = m]_n")
    write(tmp_path, {"M.tla": module("M", new), "M.cfg": CONFIG.replace("Spec", "Whole")})
    diff = diff_modules("HEAD:M.tla", "M.tla")
    assert "its own revision" in diff.comparisons[0].notices[0]
    assert [each.subject for each in witnesses(diff)] == ["m"]
    assert "state" in [each.python for each in diff.revisit]


def test_our_setup_contracts_behave_as_the_published_ones(shared, tmp_path):
    write(tmp_path, {"pyproject.toml": (ROOT / "pyproject.toml").read_text(encoding="utf-8")})
    (tmp_path / "modules").symlink_to(ROOT / "modules")
    published = shared / "reference-profile" / "SetupContracts.tla"
    done = run_json(tmp_path, "diff", "modules/setup/SetupContracts.tla", published)
    assert (done.returncode, done.json["behaviour"], done.json["added"]) == (1, "same", [])
    assert "SetupStandardNext" in done.json["changed"]
    compared = {each["name"] for each in done.json["suites"] if each["alike"] > 1000}
    assert compared >= {"setup-steps", "setup-operators"}
