"""The report of `trace`. No code took part, so it speaks of no agreement."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from tlaconform.checking.results import SuiteResult
from tlaconform.report.content.suites import state_graph
from tlaconform.report.document import (
    Block,
    Cell,
    Chapter,
    Column,
    Document,
    Lines,
    Only,
    Paragraph,
    Problem,
    Table,
    View,
    code,
    number,
    only,
)
from tlaconform.report.text import counted
from tlaconform.report.wording import unit
from tlaconform.statespace.graph import Graph


def recordings_document(results: Sequence[SuiteResult]) -> Document:
    has_failed = any(result.errors for result in results)
    return Document(
        title="the recording could not be finished" if has_failed else "what TLC makes of the spec",
        tone="error" if has_failed else "",
        verdict="No code was compared with it.",
        chapters=[Chapter(result.name, recording(result)) for result in results],
    )


def recording(result: SuiteResult) -> list[Block]:
    blocks: list[Block] = [*map(Problem, result.errors)]
    if result.notices:
        blocks.append(Lines(result.notices, "notices"))
    if not result.behaviour:
        return blocks
    counts = [counted(result.transitions, unit(result))]
    if isinstance(result.behaviour, Graph):
        counts.insert(0, counted(result.states, "state"))
    size = f"{result.name}: {result.extent}, {', '.join(counts)}, by {result.behaviour.origin.tool}"
    graph = Only(View.PAGE, partial(state_graph, result, is_open=True))
    return [*blocks, Paragraph(size), only(View.DETAILED, _table(result)), graph]


def _table(result: SuiteResult) -> Table:
    columns = [Column("name"), Column(f"{unit(result)}s", is_number=True), Column("left out")]
    not_compared, rows = result.not_compared, []
    for row in result.coverage:
        undefined = f"{row.undefined:,} undefined" if row.undefined else ""
        left_out = Cell(not_compared.get(row.name, undefined), "gap")
        rows.append([Cell([code(row.name)]), number(row.total), left_out])
    return Table(columns, rows)
