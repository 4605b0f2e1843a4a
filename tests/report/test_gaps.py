"""The entry of a `Reason` is all that the reports, `--strict` and `exhaustive` need of a gap."""

import pytest

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.gap import Gap, Reason, in_order
from tlaconform.project.suite import Suite
from tlaconform.report.gaps import gap_lines, gap_summary, row_gaps
from tlaconform.report.strict import enforce_strict


def strict_run(*gaps, part="", only=None):
    """The result of a strict run that has compared all its transitions, and has these gaps."""
    suite = Suite(name="queue", settings=None, impl="queue", strict=True)
    result = SuiteResult(suite=suite, transitions=4, checked=4, part=part)
    result.add_gaps(gaps)
    enforce_strict(result, only)
    return result


@pytest.mark.parametrize("reason", Reason, ids=lambda reason: reason.name)
def test_every_reason_is_reported_and_only_a_shortfall_fails_a_strict_run(reason):
    gaps = [Gap(reason, "Put", 2, "a cause")]
    assert gap_lines(gaps) or row_gaps(gaps, "Put")
    assert bool(gap_summary(gaps)) == bool(reason.value.brief)
    result = strict_run(*gaps)
    assert result.exhaustive == (result.verdict == "agree") == (reason.value.shortfall is None)


def test_gaps_with_one_reason_and_one_cause_share_a_line():
    gaps = [
        Gap(Reason.UNEXERCISED, "Put", 1200),
        Gap(Reason.UNTRIED_REFUSALS, "Put", cause="it has no method"),
        Gap(Reason.UNTRIED_REFUSALS, "Peek", cause="`rejects` leaves it out"),
        Gap(Reason.UNTRIED_REFUSALS, "Get", cause="it has no method"),
        Gap(Reason.UNEXERCISED, "Get", 1),
        Gap(Reason.IGNORED_PATH, "log{0}"),
    ]
    assert gap_lines(in_order(gaps)) == [
        "ignored paths: log{0}",
        "refusals of Put, Get: it has no method",
        "refusals of Peek: `rejects` leaves it out",
        "1,201 allowed results not exercised, as the code chose another: Put 1,200, Get 1",
    ]
    assert row_gaps(gaps, "Get") == ["refusals: it has no method", "1 not exercised"]


def test_a_summary_is_cut_short_but_never_loses_a_shortfall():
    gaps = [Gap(Reason.HIDDEN, name) for name in "abcde"]
    gaps += [Gap(Reason.IGNORED_PATH, "log"), Gap(Reason.UNCOMPARED_RESULT, "get")]
    gaps += [Gap(Reason.DISABLED_CALLS), Gap(Reason.UNEXERCISED, "Put", 12)]
    assert gap_summary(gaps) == (
        "variables a, b, c and 2 more; path log; the result of get;"
        " 12 transitions that the code did not choose; and 1 more"
    )
    assert gap_summary([]) == ""


def test_an_operator_without_a_function_falls_short_only_if_it_has_cases():
    assert strict_run(Gap(Reason.NO_FUNCTION, "Keep", 0)).exhaustive
    assert strict_run(Gap(Reason.NO_FUNCTION, "Keep", 1)).verdict == "error"


def test_a_strict_part_answers_for_its_own_action_and_for_the_model():
    others = Gap(Reason.OTHER_PARTS, "only Get"), Gap(Reason.UNREACHED_TRANSITIONS, "Put", 3)
    assert strict_run(*others, part="only Get", only="Get").verdict == "agree"
    for own in Gap(Reason.UNEXERCISED, "Get", 1), Gap(Reason.BOUNDED_MODEL):
        assert strict_run(*others, own, part="only Get", only="Get").verdict == "error"
