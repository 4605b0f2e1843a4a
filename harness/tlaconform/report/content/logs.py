"""The report of `validate`, and the part of a suite's report that is about its logs."""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.errors import Location
from tlaconform.judging.mismatch import Alternative, Mismatch
from tlaconform.report import validation as words
from tlaconform.report.content.notices import caveat_line, caveats, notice_blocks
from tlaconform.report.document import (
    Block,
    Chapter,
    Code,
    Differences,
    Document,
    Finding,
    Findings,
    Happening,
    Lines,
    Moment,
    Only,
    Paragraph,
    Rule,
    Section,
    Side,
    Span,
    TestCase,
    TestStatus,
    TestSuite,
    Text,
    Timeline,
    Values,
    View,
    code,
    only,
)
from tlaconform.report.gaps import gap_lines, gap_summary
from tlaconform.report.states import assignments
from tlaconform.report.text import counted
from tlaconform.statespace.calls import Valuation
from tlaconform.validation.results import MOST_CANDIDATES, Validation, Violation
from tlaconform.values.show import show

_STEPS_IN_TEXT, _STEPS_ON_PAGE = 12, 60
_ALTERNATIVES_SHOWN = 12


def logs_document(result: Validation) -> Document:
    agrees = result.verdict == "agree"
    tool = only(View.DETAILED, Paragraph(f"by {result.tool}", "quiet"))
    notices = notice_blocks(result.notices, agrees=agrees)
    blocks = [tool, *explanation(result), *notices, not_checked(result)]
    in_one_line = Paragraph(caveat_line(caveats(gap_summary(result.gaps), result.notices)))
    tag = Span(result.verdict, "tag", result.verdict)
    return Document(
        title=f"the spec {'allows' if agrees else 'does not allow'} this run",
        tone=result.verdict,
        verdict=_verdict_line(result),
        overview=[only(View.BRIEF, in_one_line)] if agrees else [],
        chapters=[Chapter(result.module, blocks, tag, is_alone=True)],
        tests=lambda: [TestSuite(result.module, [as_test_case(result)])],
    )


def as_test_case(result: Validation) -> TestCase:
    name, verdict = ", ".join(log.file for log in result.logs), _verdict_line(result)
    status: TestStatus = "failure" if result.mismatches else "passed"
    place = result.mismatches[0].location if result.mismatches else Location(result.logs[0].file)
    notices = Lines(result.notices, "notices")
    blocks = [*explanation(result), notices, not_checked(result), Paragraph(verdict)]
    return TestCase(name, status, verdict, blocks, place)


def not_checked(result: Validation) -> Block:
    return only(View.DETAILED, Section("not checked", [Lines(gap_lines(result.gaps), "gaps")]))


def explanation(result: Validation) -> Iterator[Block]:
    """The end of the longest order, each line that cannot follow it, and what could."""
    title = f"{'the longest' if result.mismatches else 'an'} order that the spec explains"
    yield Only(View.PAGE, lambda: [Section(title, [_lanes(result)])])
    if not result.mismatches:
        return
    has_internal_steps = any(step.line is None for step in result.order[-_STEPS_IN_TEXT:])
    if result.order and (result.has_other_orders or has_internal_steps):
        yield only(View.TEXT, Section(title, [_listed_order(result)]))
    first, *others = result.mismatches
    findings = [_finding(first, *_surroundings(first)), *map(_finding, others)]
    yield Findings(findings, "line", "lines that cannot follow")
    for line, obstacle in result.waiting:
        yield only(View.TEXT, Code(f"{line}: {_waits_for(obstacle)}"))


def _verdict_line(result: Validation) -> str:
    return f"{result.verdict}: {words.summary(result)}"


def _waits_for(obstacle: Location) -> str:
    return f"this line must wait for {obstacle}"


def _finding(mismatch: Mismatch, *surroundings: Block) -> Finding:
    blocks = [Rule(mismatch.why), *surroundings]
    if mismatch.differences:
        blocks.insert(0, Differences(mismatch.differences, ("spec", "log")))
    headline: Text = [code(str(mismatch.location)), f": {words.headline(mismatch)}"]
    return Finding(headline, blocks, is_open=True, locate=lambda: mismatch.location)


def _listed_order(result: Validation) -> Code:
    steps = result.order[-_STEPS_IN_TEXT:]
    places = [str(step.line.location) if step.line else "internal" for step in steps]
    width = max(map(len, places))
    lines = [
        f"{place.ljust(width)}  {words.step_text(step)}"
        for place, step in zip(places, steps, strict=True)
    ]
    if skipped := len(result.order) - len(steps):
        lines.insert(0, f"... {counted(skipped, 'step')}, in full under --json")
    return Code("\n".join(lines))


def _lanes(result: Validation) -> Timeline:
    """The end of the order with a lane for each log, and then the lines that cannot go next."""
    lanes = {log.file: lane for lane, log in enumerate(result.logs)}

    def at(line: Location, kind: str, text: str) -> Happening:
        summary = f"line {line.line}" if line.line else "the start"
        return Happening(lanes[line.file], kind, summary, text)

    steps, moments = result.order[-_STEPS_ON_PAGE:], []
    for step in steps:
        text = words.step_text(step)
        if step.line:
            moments.append(Moment([at(step.line.location, "takes", text)]))
        else:
            moments.append(Moment([Happening(None, "internal", "internal step", text)]))
    ends = [
        at(mismatch.location, "raises", words.headline(mismatch))
        for mismatch in result.mismatches
        if mismatch.location
    ]
    ends += (at(line, "times-out", _waits_for(obstacle)) for line, obstacle in result.waiting)
    if result.mismatches:
        moments.append(Moment(ends))
    headings: list[Text] = [
        [f"{log.file} ", Span(f"{log.checked:,} of {counted(log.lines, 'line')}", "aside")]
        for log in result.logs
    ]
    return Timeline(headings, moments, len(result.order) - len(steps))


def _surroundings(mismatch: Mismatch) -> Iterator[Block]:
    if isinstance(mismatch, Violation):
        is_step = mismatch.check.moment == "step"
        if is_step:
            yield _state("the state before the step", mismatch.candidates[0])
        title = "the state after it" if is_step else "the state in which it is false"
        yield _state(title, mismatch.actual or {})
        return
    if count := len(mismatch.candidates):
        many = f"{count:,} or more" if count == MOST_CANDIDATES else f"{count:,}"
        which = f", one of {many} that fit the log" if count > 1 else ""
        yield _state(f"the state before{which}", mismatch.candidates[0])
    if not mismatch.alternatives:
        yield Paragraph("the spec allows no step there")
        return
    allowed = [*map(_allowed, mismatch.alternatives[:_ALTERNATIVES_SHOWN])]
    if more := len(mismatch.alternatives) - len(allowed):
        allowed.append(f"and {more:,} more")
    yield Section("allowed there", [Lines([[code(text)] for text in allowed])])


def _state(title: str, state: Valuation) -> Section:
    return Section(title, [Values([Side("value", state)])])


def _allowed(allowed: Alternative) -> str:
    if allowed.call is None:
        return assignments(allowed.state, words.WIDTH)
    changes = assignments({name: allowed.state[name] for name in allowed.changed}, words.WIDTH)
    text = f"{words.logged_call(words.as_step(allowed.call))} -> {changes or 'no change'}"
    for _, value in allowed.call.results[-1:]:
        text += f"; it gives {'nothing' if value is None else show(value, words.WIDTH)}"
    return text
