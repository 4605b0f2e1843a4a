"""What the terminal shows by default, and what it leaves to `--full`."""

import json
import re

import pytest

from tlaconform.checking.plan import Binding
from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.cli import main
from tlaconform.drivers.results import PYTHON_NONE
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.report.content.hints import hints
from tlaconform.report.content.notices import caveats
from tlaconform.statespace.declarations import INTERNAL, Declaration
from tlaconform.values.compare import differences
from tlaconform.values.model import ModelValue


def test_an_agreement_is_its_verdict_and_one_line_that_has_what_was_set_aside(
    project, check, capsys
):
    spec, config = project / "Shelf.tla", project / "Shelf.cfg"
    more = "Lends == <>(lent # Nothing)\nAlike == {[book \\in Books |-> book]}\n===="
    spec.write_text(spec.read_text().replace("====", more))
    config.write_text(config.read_text() + "PROPERTY Lends SYMMETRY Alike")
    assert check("", "shelf") == 0
    unchecked, verdict = capsys.readouterr().out.splitlines()
    assert unchecked.startswith("not checked: PROPERTY Lends; path log.last; Burn (never enabled)")
    assert "SYMMETRY" not in unchecked
    assert verdict.startswith("shelf: agree, exhaustive over transitions: 48 of 48")


@pytest.mark.parametrize("option", ["--full", "--verbose"])
def test_the_full_report_has_all_that_the_json_says_was_not_checked(project, check, capsys, option):
    check("", "shelf", option, "--json", "out.json")
    said = capsys.readouterr()
    (suite,) = json.loads((project / "out.json").read_text())["suites"]
    assert re.findall(r"(?m)^  - (.*)", said.out) == suite["not_checked"] != []
    assert re.search(r"Put +26 +26 +24 +0\n", said.out)
    assert ("debug:" in said.err) == (option == "--verbose")


def test_several_suites_show_their_failures_and_end_in_one_table(check, capsys):
    assert check("state", "shelf", "tools") == 1
    failure, table = capsys.readouterr().out.split("\n\n")
    assert failure.startswith("== shelf: disagree\nMISMATCH Take")
    assert failure.splitlines()[-1].startswith("  repeat:")
    assert re.findall(r"(\d)\. \S+, in the spec:", failure) == ["3"]
    _, shelf, tools, total = (re.split("  +", line) for line in table.splitlines())
    assert shelf == ["shelf", "disagree", "not exhaustive", "42 of 48 transitions", "6"]
    assert tools[:2] == ["tools", "agree"] and "Unbound (no function)" in tools[-1]
    assert total[0].startswith("disagree: 2 suites, 1 with a mismatch")


def test_a_trace_that_agrees_to_its_end_has_no_step_marked(check, capsys):
    check("close", "shelf")
    said = capsys.readouterr().out
    assert "  trace (" in said and "in the spec" not in said


def test_a_lock_that_differs_gets_counts_and_the_full_report_has_the_names(project, capsys):
    main(["lock", "Shelf.tla", "-o", "lock.json"])
    spec = project / "Shelf.tla"
    spec.write_text(spec.read_text().replace("> 5", "> 6"))
    for options, ending in ([], "4 the same; 1 written differently\n"), (["--full"], ": Burn\n"):
        main(["lock", "Shelf.tla", "--against", "lock.json", *options])
        assert capsys.readouterr().out.endswith(ending)


def test_a_notice_that_is_not_known_to_be_harmless_is_shown_or_counted():
    assert caveats("disabled calls", ["a new one"]) == "disabled calls; notice: a new one"
    assert caveats("", "abcd") == "notice: a; notice: b; 2 more notices (see --full)"


def result_with(**fields):
    return SuiteResult(suite=Suite(name="s", settings=None, impl="s"), **fields)


@pytest.mark.parametrize(
    ("method", "declarations", "advice"),
    [
        ("", (), ['declare internal = {"Flush"}.']),
        ("flush", (), []),
        ("flush", (Declaration(INTERNAL, "Flush", "n = 1"),), ["widen the condition"]),
    ],
)
def test_an_action_that_only_the_driver_calls_is_not_suggested_as_internal(
    method, declarations, advice
):
    result = result_with(
        coverage=[Coverage(name="Flush", function=method)],
        binding=Binding(declarations=declarations),
    )
    given = hints(result, Mismatch(kind="state", action="Write", if_internal=("Flush",)))
    assert all(part in hint for part, hint in zip(advice, given, strict=True))


@pytest.mark.parametrize(
    ("expected", "is_hinted"),
    [(ModelValue("NoOwner"), True), ("none", True), (ModelValue("node1"), False), ("north", False)],
)
def test_none_is_suggested_only_for_a_value_that_means_absence(expected, is_hinted):
    places = tuple(differences(expected, PYTHON_NONE, "result"))
    mismatch = Mismatch(kind="returned", action="Get", differences=places)
    assert any("--none" in hint for hint in hints(result_with(), mismatch)) == is_hinted
