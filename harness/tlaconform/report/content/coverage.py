"""How much of each action or operator was compared: as a table, and as test cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from tlaconform.checking.results import Coverage, OperatorCoverage, SuiteResult
from tlaconform.report.content.sources import marked_parts
from tlaconform.report.document import (
    Bar,
    Block,
    Cell,
    Column,
    Finding,
    Findings,
    Paragraph,
    Section,
    Table,
    TestCase,
    code,
    number,
)
from tlaconform.report.gaps import row_gaps
from tlaconform.report.text import counted
from tlaconform.report.wording import unit
from tlaconform.statespace.graph import Graph

_UNDECIDED_OPEN = 3


def coverage_table(result: SuiteResult) -> Section:
    rows = result.coverage
    mismatched: Counter[str] = Counter()
    for mismatch in result.mismatches:
        mismatched[mismatch.action] += mismatch.count
    failed = [max(row.failed, mismatched[row.name]) for row in rows]
    counts = {
        f"{unit(result)}s": [number(row.total) for row in rows],
        "checked": [number(row.checked) for row in rows],
    }
    if any(row.refusals for row in rows):
        counts["refusals"] = [number(row.refusals_checked) for row in rows]
    if any(row.internal for row in rows):
        counts["internal"] = [number(row.internal) for row in rows]
    counts["failed"] = [number(count, "disagree") for count in failed]
    columns = [
        Column("action" if isinstance(result.behaviour, Graph) else "operator"),
        Column("", is_optional=True),
        *(Column(heading, is_number=True) for heading in counts),
        Column("not checked", is_optional=True),
    ]
    not_compared = result.not_compared
    cells: list[list[Cell | Bar]] = [
        [
            Cell([code(row.name)]),
            _bar(row, failures, is_compared=row.name not in not_compared),
            *numbers,
            Cell(", ".join(row_gaps(result.gaps, row.name)), "gap"),
        ]
        for row, failures, *numbers in zip(rows, failed, *counts.values(), strict=True)
    ]
    return Section("coverage", [Table(columns, cells)])


def _bar(row: Coverage, failed: int, *, is_compared: bool) -> Bar:
    left = row.unreached + row.unexercised if is_compared else row.total
    agreed = row.total + row.internal + row.refusals_checked - failed - left
    is_thin = isinstance(row, OperatorCoverage) and row.is_thin
    doubtful = row.undefined + (row.total if is_thin else 0)
    return Bar(agreed, failed, left + doubtful + row.refusals - row.refusals_checked)


def undecided_parts(result: SuiteResult) -> Iterator[Block]:
    """The source of each operator, with the parts marked that no case decided."""
    findings: list[Finding] = []
    for row in result.operators:
        if row.checked and row.undecided:
            missing = Paragraph("The text of the spec is not at hand.", "quiet")
            blocks: list[Block] = [*marked_parts(result, row.undecided)] or [missing]
            count = f" {counted(len(row.undecided), 'part')}"
            is_open = len(findings) < _UNDECIDED_OPEN
            findings.append(Finding([code(row.name), count], blocks, is_open=is_open))
    if findings:
        yield Findings(findings, "operator", "what no case decided")


def cases_of_row(result: SuiteResult, row: Coverage) -> Iterator[TestCase]:
    """An action that the run did not finish has not passed. What it cannot check stands apart."""
    extent = f"{row.checked:,} of {counted(row.total, unit(result))} checked"
    if row.internal:
        extent += f", {counted(row.internal, 'internal step')}"
    gaps = ", ".join(row_gaps(result.gaps, row.name))
    if row.failed:  # the mismatch has the name of a definition above or inside the action
        yield TestCase(row.name, "failure", f"{row.failed:,} failed, {extent}", (), row.location)
    elif not (row.checked or row.internal) or row.unreached or row.refusals_checked < row.refusals:
        message = f"{extent}: {gaps}" if gaps else extent
        yield TestCase(row.name, "skipped", message, (), row.location)
    else:
        yield TestCase(row.name, "passed", extent, (), row.location)
        if gaps:
            yield TestCase(f"{row.name} (the rest)", "skipped", gaps, (), row.location)
