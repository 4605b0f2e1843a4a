"""The reports of `diff` and `regress`: what changed between two revisions, and what that broke."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from tlaconform.report.content.suites import suites_document
from tlaconform.report.document import (
    Block,
    Cell,
    Chapter,
    Code,
    Column,
    Differences,
    Document,
    Edit,
    Finding,
    Findings,
    LastStep,
    Lines,
    Paragraph,
    Section,
    Side,
    Span,
    Table,
    Tone,
    Trace,
    Values,
    View,
    code,
    only,
)
from tlaconform.report.text import counted
from tlaconform.report.wording import headline
from tlaconform.revisions.results import (
    Comparison,
    Diff,
    OtherWitness,
    Regression,
    ResultWitness,
    SpecChange,
    StepWitness,
    Witness,
)
from tlaconform.values.compare import differences
from tlaconform.values.model import function

_TEXTS_IN_BRIEF = 10
"""With more changed definitions, a brief report has only the texts that change behaviour."""
_CHANGES_OPEN = 5
_AFTER_SUITES = 3
"""The rank of these chapters on the page."""
_BEHAVIOURS: dict[str, tuple[str, Tone]] = {
    "same": ("behaves the same", "agree"),
    "differs": ("differs", "disagree"),
    "unreached": ("no case reaches it", "error"),
    "unknown": ("not known", "error"),
}
_SIDES = "old", "new"


def diff_document(diff: Diff) -> Document:
    if diff.behaviour == "differs":
        title = "the revision changes behaviour"
    elif diff.changes and diff.behaviour == "same":
        title = "the text has changed, and no case or step shows it"
    elif diff.changes:
        title = "the text has changed, and its effect is not known"
    else:
        title = "the comparison could not be finished" if diff.exit_code else "nothing has changed"
    tone = _BEHAVIOURS[diff.behaviour][1] if diff.exit_code else "agree"
    return Document(title=title, tone=tone, verdict=_summary(diff), chapters=[*_chapters(diff)])


def regression_document(regression: Regression) -> Document:
    diff = regression.diff
    suites = suites_document(regression.results, regression.caused)
    since: list[Block] = [
        Paragraph(["Since ", code(diff.old), ": ", Span(_summary(diff), link="changes")])
    ]
    for label, names in ("New", regression.new_suites), ("Removed", regression.removed_suites):
        since += (Paragraph(f"{label} since {diff.old}: the suite {name}") for name in names)
    chapters = [*_chapters(diff), *_failures_by_cause(regression), *suites.chapters]
    return replace(
        suites,
        chapters=[chapter._replace(is_alone=False) for chapter in chapters],
        overview=[*since, *suites.overview],
    )


def _failures_by_cause(regression: Regression) -> Iterator[Chapter]:
    """The page has a tag on each mismatch in place of these lists."""
    for title, is_caused in ("Failures caused by the revision", True), ("Other failures", False):
        lines = [
            f"{result.name}: {headline(mismatch)}"
            + (f" ({mismatch.function})" if mismatch.function else "")
            for result in regression.results
            for mismatch in result.mismatches
            if (mismatch in regression.caused[result.name]) == is_caused
        ]
        if lines:
            yield Chapter(title, [only(View.TEXT, Lines(lines))])


def _summary(diff: Diff) -> str:
    counts = [(len(diff.names(status)), status) for status in ("changed", "added", "removed")]
    counts.append((len(diff.affected), "affected"))
    text = ", ".join(f"{count} {word}" for count, word in counts if count)
    if not text and diff.behaviour != "differs" and any(suite.errors for suite in diff.comparisons):
        return "It is not known whether anything has changed."
    text = text or ("The definitions read the same" if diff.behaviour == "differs" else "No change")
    suites = [suite for suite in diff.comparisons if not suite.untouched]
    if not suites:
        hint = " No suite covers it; --config compares the state machine too."
        return f"{text}.{hint if diff.changes and not diff.comparisons else ''}"
    named = ", ".join(
        suite.suite + ("" if suite.extent == "complete" else f" ({suite.extent})")
        for suite in suites
        if suite.outcome == diff.behaviour
    )
    if diff.behaviour == "differs":
        return f"{text}. Behaviour differs in {named}."
    if all(suite.is_search for suite in suites):
        if not any(suite.alike for suite in suites):
            return f"{text}. Behaviour was not compared."
        return f"{text}. No witness was found, which does not show that the behaviour is the same."
    if diff.behaviour == "same":
        return f"{text}. No changed behaviour in {named}."
    untested = [change for change in diff.changes if change.behaviour in ("unknown", "unreached")]
    what = f"{counted(len(untested), 'change')} could not be put to the test"
    gap = what if untested else "not everything could be compared"
    return f"{text}. No difference in behaviour was found, but {gap}."


def _chapters(diff: Diff) -> Iterator[Chapter]:
    yield Chapter("Changes", [*_changes(diff)], anchor="changes", rank=_AFTER_SUITES)
    for comparison in diff.comparisons:
        if not comparison.untouched:
            yield _comparison(comparison)
    if diff.revisit:
        yield Chapter("Python to revisit", [*_revisit(diff)], rank=_AFTER_SUITES)


def _tag(behaviour: str) -> Span:
    text, tone = _BEHAVIOURS[behaviour]
    return Span(text, "tag", tone)


def _changes(diff: Diff) -> Iterator[Block]:
    yield Paragraph([code(diff.old), " -> ", code(diff.new)], "quiet")
    if diff.notices:
        yield Lines(diff.notices, "notices")
    are_few = len([c for c in diff.changes if c.status == "changed"]) <= _TEXTS_IN_BRIEF
    statuses = "changed", "added", "removed"
    in_order = sorted(
        diff.changes,
        key=lambda change: (change.behaviour != "differs", statuses.index(change.status)),
    )
    findings = [
        _change(change, are_few)._replace(is_open=position < _CHANGES_OPEN)
        for position, change in enumerate(in_order)
    ]
    yield Findings(findings, "change") if findings else Paragraph("No definition has changed.")
    if diff.affected:
        names = code(", ".join(diff.affected))
        yield only(View.TEXT, Paragraph(["affected ", names]))
        yield only(View.PAGE, Paragraph(["Unchanged, but depending on a change: ", names]))


def _change(change: SpecChange, are_few: bool) -> Finding:
    place = Span(f"({change.location.file}:{change.location.line})", "aside")
    line: list[str | Span] = [f"{change.status:9}", code(change.name), "  ", place]
    if change.behaviour:
        between = ": " if change.behaviour == "unknown" else " "
        reason = Span(f"{between}{change.reason}" if change.reason else "", tone="quiet")
        line += ["  ", _tag(change.behaviour), reason]
    views = View.DETAILED
    if change.status == "changed" and (are_few or change.behaviour == "differs"):
        views |= View.BRIEF
    return Finding(line, [only(views, Edit(change.old, change.new))])


def _comparison(comparison: Comparison) -> Chapter:
    counts = [f"{counted(sum(comparison.alike.values()), comparison.unit)} alike"]
    if unmatched := sum(comparison.unmatched.values()):
        counts.append(f"{counted(unmatched, comparison.unit)} without a counterpart")
    if comparison.extent != "complete":
        counts.append(comparison.extent)
    is_whole = not unmatched and comparison.extent == "complete"
    blocks: list[Block] = [Paragraph(", ".join(counts), "quiet" if is_whole else "gap")]
    if comparison.notices:
        blocks.append(Lines(comparison.notices, "notices"))
    blocks += (Code(f"error: {error}", "problem") for error in comparison.errors)
    findings = [
        _witness(witness)
        for witness in comparison.witnesses
        if not any(_mirrors(witness, other) for other in comparison.witnesses)
    ]
    tag = _tag(comparison.outcome)
    if findings:
        findings[0] = findings[0]._replace(is_open=True)
        blocks.append(Findings(findings, "difference", are_long=True))
    elif comparison.is_search and comparison.alike:
        tag = tag._replace(text="no witness found")
    return Chapter(f"Behaviour in {comparison.suite}", blocks, tag, rank=_AFTER_SUITES)


def _mirrors(lost: Witness, added: Witness) -> bool:
    """Whether a lost step is shown already, as what an added one replaces."""
    if not (isinstance(lost, StepWitness) and isinstance(added, StepWitness)):
        return False
    calls = ([(step.action, step.args) for step in witness.trace] for witness in (lost, added))
    end = lost.trace[-1].state if lost.trace else lost.initial
    opposed = (lost.status, added.status) == ("lost", "added") and lost.count == added.count
    return opposed and next(calls) == next(calls) and end in added.instead


def _witness(witness: Witness) -> Finding:
    subject = code(witness.subject)
    if isinstance(witness, OtherWitness):
        detail = [Code(witness.detail)] if witness.detail else []
        return Finding([subject, f": {witness.message}"], detail)
    if isinstance(witness, ResultWitness):
        what = (
            f"differs on {counted(witness.count, 'case')}" if witness.args else "has another value"
        )
        return Finding([subject, f" {what}"], [*_results(witness)])
    count = counted(witness.count, "transition" if witness.trace else "initial state")
    return Finding([subject, f": {count} {witness.status}"], [*_steps(witness)])


def _results(witness: ResultWitness) -> Iterator[Block]:
    results = dict(zip(_SIDES, (witness.old, witness.new), strict=True))
    if witness.old is not None and witness.new is not None:
        yield Differences(places := differences(witness.old, witness.new, "result"), _SIDES)
        if places[0].path != "result":
            both = Side("old", {"result": witness.old}), Side("new", {"result": witness.new})
            yield only(View.DETAILED, Section("the whole result", [Values(both)]))
    else:
        for side, result in results.items():
            if result is None:
                yield Paragraph(f"The {side} revision leaves this case undefined.", "note")
            else:
                yield Values([Side(side, {"result": result})])
    if witness.args:
        arguments = Side("value", dict(zip(witness.params, witness.args, strict=True)))
        yield Section("the smallest case", [Values([arguments], "argument")])


def _steps(witness: StepWitness) -> Iterator[Block]:
    states = [witness.initial, *(step.state for step in witness.trace)]
    before = states[-2] if witness.trace else None
    revision = f"the {'new' if witness.status == 'added' else 'old'} revision"
    last = LastStep(f"Only {revision} has this.", revision)
    if witness.instead:
        pair = states[-1], witness.instead[0]
        old, new = pair if witness.status == "lost" else reversed(pair)
        common = [name for name in new if name in old]
        left, right = (function({name: state[name] for name in common}) for state in (old, new))
        if places := differences(left, right, ""):
            yield Differences(places, _SIDES)
        sides = Side("old", old), Side("new", new)
        last = LastStep("Here the two revisions part.", revision, sides, before)
    trace = Trace(witness.initial, witness.trace, last)
    yield Section("the shortest trace", [trace], counted(len(witness.trace), "step"))
    if before:
        start = Section("the last step starts from", [Values([Side("value", before)])])
        yield only(View.TEXT, start)


def _revisit(diff: Diff) -> Iterator[Block]:
    """In brief, the functions for which no case shows a difference share one line."""
    columns = [*map(Column, ("Python", "TLA+", "behaviour", "where"))]
    order = "differs", "unknown", "same"
    entries = sorted(diff.revisit, key=lambda entry: order.index(entry.behaviour))
    rows = [
        [
            Cell([code(entry.python)]),
            Cell([code(entry.name)]),
            Cell(*_BEHAVIOURS[entry.behaviour]),
            Cell(str(entry.location or entry.suite), "quiet"),
        ]
        for entry in entries
    ]
    yield only(View.DETAILED, Table(columns, rows))
    calm = [entry.python for entry in entries if entry.behaviour == "same"]
    if urgent := rows[: len(rows) - len(calm)]:
        yield only(View.BRIEF, Table(columns, urgent))
    if calm:
        names = ", ".join(dict.fromkeys(calm))
        yield only(View.BRIEF, Paragraph(f"no case shows a difference for {names}"))
