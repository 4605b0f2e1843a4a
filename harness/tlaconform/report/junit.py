"""Results as JUnit XML. What was not compared is skipped, so that it never reads as passed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree as xml

from tlaconform.checking.results import Coverage, SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.judging.mismatch import Mismatch
from tlaconform.mutation.results import STATUSES, MutationResult
from tlaconform.report import wording
from tlaconform.report.terminal import mismatch_text
from tlaconform.report.text import counted, printable
from tlaconform.report.validation import validation_text
from tlaconform.revisions.results import Regression
from tlaconform.validation.results import LogSuiteResult, Validation

_LONGEST = 100_000
Status = Literal["passed", "failure", "error", "skipped"]
_TOTALS: dict[str, Status] = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class JunitCase(NamedTuple):
    name: str
    status: Status
    message: str = ""
    text: str = ""
    location: Location | None = None


class JunitSuite(NamedTuple):
    name: str
    cases: list[JunitCase]
    seconds: float = 0.0
    output: str = ""


def junit_xml(subject: object) -> str:
    match subject:
        case TlaconformError():
            return _document([JunitSuite("tlaconform", [*_errors([subject])])])
        case list():
            return _document([*map(_suite, subject)])
        case Regression():
            return _document([*map(_suite, subject.results)])
        case MutationResult():
            return _document([_mutants(subject)])
        case Validation():
            return _document([JunitSuite(subject.module, [_logs(subject)])])
    raise TypeError(f"there is no JUnit report for {type(subject).__name__}")


def _mutants(result: MutationResult) -> JunitSuite:
    """A case for each mutant: one that survives fails."""
    statuses: dict[str, Status] = {"caught": "passed", "survived": "failure"}
    cases = [
        JunitCase(
            mutant.id,
            statuses.get(judgement.status, "skipped"),
            f"{STATUSES[judgement.status]}: {mutant.kind} in {mutant.definition}",
            f"before: {mutant.before}\nafter: {mutant.after or '(removed)'}\n{judgement.reason}",
            mutant.location,
        )
        for mutant, judgement in result.judgements.items()
    ]
    if result.verdict == "error":
        why = "interrupted" if result.interrupted else "no mutant could be judged"
        cases += _errors([TlaconformError(why)])
    return JunitSuite("mutate", cases, result.seconds)


def _logs(result: Validation) -> JunitCase:
    text, first = validation_text(result), result.logs[0].file
    where = result.mismatches[0].location if result.mismatches else Location(first)
    status: Status = "failure" if result.mismatches else "passed"
    name = ", ".join(each.file for each in result.logs)
    return JunitCase(name, status, text.splitlines()[-1], text, where)


def _suite(result: SuiteResult) -> JunitSuite:
    if isinstance(result, LogSuiteResult):
        return JunitSuite(result.name, [_logs(result.validation)], result.seconds)
    failing: dict[str, list[Mismatch]] = {}
    for mismatch in result.mismatches:
        failing.setdefault(mismatch.action, []).append(mismatch)
    cases = [_failure(result, name, found) for name, found in failing.items()]
    for row in result.coverage:
        if row.name not in failing:
            cases += _row(result, row)
    if result.schedules and not any(each.concurrent for each in result.mismatches):
        extent = counted(result.schedules, "schedule")
        cases.append(JunitCase("concurrent calls", "passed", extent, extent))
    cases += _errors(result.errors)
    if limits := [*wording.limits(result)]:
        cases.append(JunitCase("the rest of the model", "skipped", "; ".join(limits)))
    lines = [f"{result.verdict}, {wording.verdict_line(result)}"]
    lines += [f"notice: {each}" for each in result.notices]
    lines += [f"not checked: {each}" for each in wording.not_checked(result)]
    return JunitSuite(result.name, cases, result.seconds, "\n".join(lines))


def _failure(result: SuiteResult, name: str, found: list[Mismatch]) -> JunitCase:
    text = "\n\n".join(mismatch_text(result, each) for each in found)
    return JunitCase(name, "failure", wording.headline(found[0]), text, found[0].location)


def _row(result: SuiteResult, row: Coverage) -> Iterator[JunitCase]:
    """An action that the run did not finish has not passed. What it cannot check stands apart."""
    extent = f"{row.checked:,} of {counted(row.total, wording.unit(result))} checked"
    extent += f", {counted(row.internal, 'internal step')}" * bool(row.internal)
    gaps = ", ".join(wording.row_gaps(row))
    if row.failed:  # the mismatch has the name of a definition above or inside the action
        yield JunitCase(row.name, "failure", f"{row.failed:,} failed, {extent}", "", row.location)
    elif not (row.checked or row.internal) or row.unreached or row.refusals_checked < row.refusals:
        message = f"{extent}: {gaps}" if gaps else extent
        yield JunitCase(row.name, "skipped", message, "", row.location)
    else:
        yield JunitCase(row.name, "passed", extent, extent, row.location)
        if gaps:
            yield JunitCase(f"{row.name} (the rest)", "skipped", gaps, "", row.location)


def _errors(errors: Sequence[TlaconformError]) -> Iterator[JunitCase]:
    for number, error in enumerate(errors, 1):
        name = f"error {number}" if len(errors) > 1 else "error"
        yield JunitCase(name, "error", error.message, str(error), error.location)


def _document(groups: Sequence[JunitSuite]) -> str:
    everything = [case for group in groups for case in group.cases]
    seconds = sum(group.seconds for group in groups)
    root = xml.Element("testsuites", {"name": "tlaconform"} | _totals(everything, seconds))
    for group in groups:
        suite = _add(root, "testsuite", name=group.name, **_totals(group.cases, group.seconds))
        for case in group.cases:
            element = _add(suite, "testcase", classname=group.name, name=case.name, time="0")
            if case.location:
                element.set("file", printable(case.location.file))
                element.set("line", str(case.location.line or 1))
            if case.status == "passed":
                _add(element, "system-out", case.text)
            else:
                _add(element, case.status, case.text, message=case.message)
        _add(suite, "system-out", group.output)
    xml.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml.tostring(root, encoding="unicode")}\n'


def _totals(cases: Iterable[JunitCase], seconds: float) -> dict[str, str]:
    counts = Counter(case.status for case in cases)
    totals = {name: str(counts[status]) for name, status in _TOTALS.items()}
    return {"tests": str(counts.total()), **totals, "time": f"{seconds:.3f}"}


def _add(parent: xml.Element, tag: str, text: str = "", /, **attributes: str) -> xml.Element:
    """XML has no way to write most control characters, so they become escapes."""
    safe = {name: printable(value[:_LONGEST]) for name, value in attributes.items()}
    element = xml.SubElement(parent, tag, safe)
    element.text = printable(text[:_LONGEST]) or None
    return element
