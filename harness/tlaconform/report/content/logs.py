"""The report of `validate`, and the part of a suite's report that is about its logs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from tlaconform.checking.results import Verdict
from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.mismatch import Alternative, Mismatch
from tlaconform.report import validation as words
from tlaconform.report.content.errors import error_cases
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
    Problem,
    Rule,
    Section,
    Side,
    Span,
    TestCase,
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
from tlaconform.validation.results import MOST_CANDIDATES, Validation, Validations, Violation
from tlaconform.values.show import show

_STEPS_IN_TEXT, _STEPS_ON_PAGE = 12, 60
_ALTERNATIVES_SHOWN = 12
_RUNS_EXPLAINED = 3
_TITLES = {
    "agree": "the spec allows {}",
    "disagree": "the spec does not allow {}",
    "error": "there is no verdict on {}",
}
_TALLY: dict[Verdict, str] = {
    "agree": "agree",
    "disagree": "disagree",
    "error": "without a verdict",
}


def logs_document(result: Validation | Validations) -> Document:
    if isinstance(result, Validations):
        return _document_of_runs(result)
    agrees = result.verdict == "agree"
    in_one_line = Paragraph(caveat_line(caveats(gap_summary(result.gaps), result.notices)))
    return Document(
        title=_TITLES[result.verdict].format("this run"),
        tone=result.verdict,
        verdict=_verdict_line(result),
        overview=[only(View.BRIEF, in_one_line)] if agrees else [],
        chapters=[Chapter(result.module, _blocks(result), _tag(result.verdict), is_alone=True)],
        tests=lambda: [TestSuite(result.module, [as_test_case(result)])],
    )


def _document_of_runs(result: Validations) -> Document:
    """The brief view explains the first few runs that do not agree, and has a line for each."""
    chapters, lines, verdicts = [], [], result.verdicts
    explained = [name for name in verdicts if verdicts[name] != "agree"][:_RUNS_EXPLAINED]
    for name, run in result.runs.items():
        if isinstance(run, Validation):
            blocks, said = _blocks(run), _verdict_line(run)
            said += f" ({run.undecided.headline})" if run.undecided else ""
        else:
            blocks, said = [Problem(run)], f"error: {run.headline}"
        blocks = blocks if name in explained else [only(View.DETAILED, *blocks)]
        chapters.append(Chapter(name, blocks, _tag(verdicts[name])))
        lines.append(f"{name}: {said}")
    counts = Counter(verdicts.values())
    tally = ", ".join(
        f"{counts[verdict]:,} {word}" for verdict, word in _TALLY.items() if counts[verdict]
    )
    return Document(
        title=_TITLES[result.verdict].format("these runs"),
        tone=result.verdict,
        verdict=f"{result.verdict}: of {counted(len(verdicts), 'run')}, {tally}",
        overview=[Code("\n".join(lines))],
        chapters=chapters,
        tests=lambda: [TestSuite(name, _test_cases(run)) for name, run in result.runs.items()],
    )


def _tag(verdict: Verdict) -> Span:
    return Span(verdict, "tag", verdict)


def _blocks(result: Validation) -> list[Block]:
    tool = only(View.DETAILED, Paragraph(f"by {result.tool}", "quiet"))
    notices = notice_blocks(result.notices, agrees=result.verdict == "agree")
    problems = [Problem(result.undecided)] if result.undecided else []
    return [tool, *explanation(result), *notices, not_checked(result), *problems]


def _test_cases(run: Validation | TlaconformError) -> list[TestCase]:
    return [as_test_case(run)] if isinstance(run, Validation) else [*error_cases([run])]


def as_test_case(result: Validation) -> TestCase:
    name, verdict = ", ".join(log.file for log in result.logs), _verdict_line(result)
    place = result.mismatches[0].location if result.mismatches else Location(result.logs[0].file)
    notices = Lines(result.notices, "notices")
    blocks = [*explanation(result), notices, not_checked(result), Paragraph(verdict)]
    if error := result.undecided:
        return TestCase(name, "error", error.message, [*blocks, Code(str(error))], error.location)
    return TestCase(name, "failure" if result.mismatches else "passed", verdict, blocks, place)


def not_checked(result: Validation) -> Block:
    return only(View.DETAILED, Section("not checked", [Lines(gap_lines(result.gaps), "gaps")]))


def explanation(result: Validation) -> Iterator[Block]:
    """The end of the longest order, each line that cannot follow it, and what could."""
    title = f"{'an' if result.verdict == 'agree' else 'the longest'} order that the spec explains"
    title += ", so far" if result.undecided else ", of those lines" if result.part else ""
    yield Only(View.PAGE, lambda: [Section(title, [_lanes(result)])])
    if not result.mismatches:
        return
    has_internal_steps = any(step.line is None for step in result.order[-_STEPS_IN_TEXT:])
    if result.order and (result.has_other_orders or has_internal_steps):
        yield only(View.TEXT, Section(title, [_listed_order(result)]))
    first, *others = result.mismatches
    around = _surroundings(first, lists_all_calls=result.lists_all_calls)
    findings = [_finding(first, *around), *map(_finding, others)]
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


def _surroundings(mismatch: Mismatch, *, lists_all_calls: bool) -> Iterator[Block]:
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
        if lists_all_calls:
            yield Paragraph("the spec allows no step there")
        return
    shown = mismatch.alternatives[:_ALTERNATIVES_SHOWN]
    allowed = [*dict.fromkeys(map(_allowed, shown))]
    if more := len(mismatch.alternatives) - len(shown):
        allowed.append(f"and {more:,} more")
    yield Section(
        "allowed in one of those" if count > 1 else "allowed there",
        [Lines([[code(text)] for text in allowed])],
    )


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
