"""The report of `check` and `replay`: a chapter for each suite, and one table for several."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial

from tlaconform.checking.results import SuiteResult, Verdict, overall
from tlaconform.judging.gap import GapKind, Reason
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report import wording
from tlaconform.report.content import coverage, logs
from tlaconform.report.content.errors import UNFINISHED, error_cases
from tlaconform.report.content.graphs import part_to_draw
from tlaconform.report.content.mismatches import mismatch_finding
from tlaconform.report.content.notices import caveat_line, caveats, notice_blocks
from tlaconform.report.content.sources import Sources
from tlaconform.report.document import (
    Block,
    Cell,
    Chapter,
    Column,
    Document,
    Finding,
    Findings,
    Lines,
    Only,
    Paragraph,
    Problem,
    Section,
    Span,
    Table,
    TestCase,
    TestSuite,
    Text,
    View,
    code,
    number,
    only,
    plain,
)
from tlaconform.report.gaps import gap_lines, gap_summary
from tlaconform.report.text import counted
from tlaconform.statespace.graph import Graph
from tlaconform.validation.results import LogSuiteResult

_TITLES = {
    "agree": "the code agrees with the spec",
    "disagree": "the code disagrees with the spec",
    "error": UNFINISHED,
}
_URGENCY: dict[Verdict, int] = {"disagree": 0, "error": 1, "agree": 2}


def suites_document(
    results: Sequence[SuiteResult], caused: Mapping[str, Collection[Mismatch]] | None = None
) -> Document:
    """`caused` has, by suite, the mismatches that a revision brought."""
    caused = caused or {}
    verdict = overall(results)
    title = _TITLES[verdict]
    if verdict == "agree" and any(map(_is_partial, results)):
        title += ", as far as it was checked"
    first = min(results, key=lambda result: _URGENCY[result.verdict], default=None)
    is_alone = len(results) == 1
    chapters = [
        suite_chapter(
            result, is_alone=is_alone, is_first=result is first, caused=caused.get(result.name, ())
        )
        for result in results
    ]
    return Document(
        title=title,
        tone=verdict,
        verdict=_verdict_line(results[0]) if is_alone else _total(results),
        overview=_caveats_of_lone_suite(results[0]) if is_alone else [_table(results)],
        chapters=[
            chapter._replace(anchor=f"suite-{position}")
            for position, chapter in enumerate(chapters, 1)
        ],
        tests=lambda: map(_test_suite, results),
    )


def suite_chapter(
    result: SuiteResult,
    *,
    is_alone: bool,
    is_first: bool = False,
    caused: Collection[Mismatch] = (),
) -> Chapter:
    """In brief, a suite that agrees has nothing here. The page unfolds the first suite."""
    blocks: list[Block] = []
    if result.behaviour:
        origin = result.behaviour.origin
        sides: Text = [
            code(result.suite.impl),
            " against ",
            code(origin.module),
            f", by {origin.tool}",
        ]
        blocks.append(only(View.DETAILED, Paragraph(sides, "quiet")))
    if not is_alone:
        blocks.append(only(View.DETAILED, Paragraph(_verdict_line(result), "quiet")))
    blocks += failures(result, is_first=is_first, caused=caused)
    blocks += notice_blocks(result.notices, agrees=result.verdict == "agree")
    if result.verdict != "agree":
        stubs = gap_lines(gap for gap in result.gaps if gap.reason is Reason.UNIMPLEMENTED)
        blocks += (only(View.BRIEF, Paragraph(line)) for line in stubs)
    if result.behaviour:
        blocks.append(Only(View.DETAILED, partial(_extent, result, is_first)))
    elif isinstance(result, LogSuiteResult):
        blocks.append(logs.not_checked(result.validation))
    tag = Span(result.verdict, "tag", result.verdict)
    return Chapter(result.name, blocks, tag, rank=_URGENCY[result.verdict], is_alone=is_alone)


def failures(
    result: SuiteResult, *, is_first: bool = False, caused: Collection[Mismatch] = ()
) -> Iterator[Block]:
    """The mismatches and the errors of a suite."""
    if isinstance(result, LogSuiteResult):
        yield from logs.explanation(result.validation)
    elif findings := _findings(result):
        for position, mismatch in enumerate(result.mismatches):
            if mismatch in caused:
                tag = Span("caused by the revision", "tag", "disagree")
                finding = findings[position]
                findings[position] = finding._replace(badges=[tag, *finding.badges])
        findings[0] = findings[0]._replace(is_open=is_first)
        yield Findings(findings, "kind", "mismatches", are_long=True)
    yield from map(Problem, result.errors)


def _findings(result: SuiteResult) -> list[Finding]:
    sources = Sources(result)
    return [mismatch_finding(result, sources, mismatch) for mismatch in result.mismatches]


def _extent(result: SuiteResult, is_first: bool) -> Iterator[Block]:
    """What was checked, and what was not."""
    yield coverage.coverage_table(result)
    yield Only(View.PAGE, partial(coverage.undecided_parts, result))
    if gaps := gap_lines(result.gaps):
        yield Section("not checked", [Lines(gaps, "gaps")])
    elif result.exhaustive:
        others = "constants" if isinstance(result.behaviour, Graph) else "arguments"
        nothing = f"Nothing within this model. The run says nothing about other {others}."
        yield Section("not checked", [Paragraph(nothing)])
    if not result.mismatches:
        yield Only(View.PAGE, partial(state_graph, result, is_open=is_first))


def state_graph(result: SuiteResult, *, is_open: bool) -> Iterator[Block]:
    if graph := part_to_draw(result, None):
        note = "" if graph.is_whole else "its first states"
        yield Section(
            "state graph", [graph], note, "open" if is_open and graph.is_whole else "closed"
        )


def _is_partial(result: SuiteResult) -> bool:
    is_thin = any(row.is_thin for row in result.operators)
    return not result.exhaustive or is_thin or bool(_limits(result))


def _limits(result: SuiteResult) -> list[str]:
    return gap_lines(gap for gap in result.gaps if gap.kind is GapKind.LIMIT)


def _verdict_line(result: SuiteResult) -> str:
    extent = wording.verdict_line(result)
    return f"{result.name}: {result.verdict}, {extent} ({result.seconds:.1f} s)"


def _caveats(result: SuiteResult) -> str:
    """A suite that fails has none, since most of what it left unchecked follows from that."""
    return caveats(gap_summary(result.gaps), result.notices) if result.verdict == "agree" else ""


def _caveats_of_lone_suite(result: SuiteResult) -> list[Block]:
    text = _caveats(result)
    return [only(View.BRIEF, Paragraph(caveat_line(text)))] if text else []


def _total(results: Sequence[SuiteResult]) -> str:
    counts = Counter(result.verdict for result in results)
    seconds = sum(result.seconds for result in results)
    line = f"{overall(results)}: {counted(len(results), 'suite')}"
    if len(counts) > 1:
        failing = {"a mismatch": counts["disagree"], "an error": counts["error"]}
        line += "".join(f", {count} with {what}" for what, count in failing.items() if count)
    return f"{line} ({seconds:.1f} s)"


def _table(results: Sequence[SuiteResult]) -> Table:
    columns = {
        Column("suite"): [
            Cell(
                [Span(result.name, link=f"suite-{position}")],
                "" if result.verdict == "agree" else result.verdict,
            )
            for position, result in enumerate(results, 1)
        ],
        Column("verdict"): [Cell([Span(r.verdict, "tag", r.verdict)]) for r in results],
        Column("scope"): [Cell(wording.scope(r), "" if r.exhaustive else "gap") for r in results],
        Column("checked", is_optional=True): [Cell(wording.share(result)) for result in results],
    }
    if any(result.mismatches for result in results):
        counts = (sum(mismatch.count for mismatch in result.mismatches) for result in results)
        columns[Column("mismatches", is_number=True)] = [number(n, "disagree") for n in counts]
    if any(texts := [*map(_caveats, results)]):
        columns[Column("not checked", is_optional=True)] = [Cell(text, "quiet") for text in texts]
    return Table([*columns], [*zip(*columns.values(), strict=True)])


def _test_suite(result: SuiteResult) -> TestSuite:
    """What was not compared is skipped, so that it never reads as passed."""
    if isinstance(result, LogSuiteResult):
        return TestSuite(result.name, [logs.as_test_case(result.validation)], result.seconds)
    failing: dict[str, list[tuple[Mismatch, Finding]]] = {}
    for mismatch, finding in zip(result.mismatches, _findings(result), strict=True):
        failing.setdefault(mismatch.action, []).append((mismatch, finding))
    cases = []
    for action, pairs in failing.items():
        (first, shown), findings = pairs[0], [finding for _, finding in pairs]
        text = [Findings(findings, "kind", are_long=True)]
        cases.append(TestCase(action, "failure", plain(shown.headline), text, first.location))
    for row in result.coverage:
        if row.name not in failing:
            cases += coverage.cases_of_row(result, row)
    if result.schedules and not any(e.concurrent or e.node_run for e in result.mismatches):
        name = "runs of the nodes" if result.binding.has_nodes else "concurrent calls"
        cases.append(TestCase(name, "passed", counted(result.schedules, "schedule")))
    cases += error_cases(result.errors)
    if limits := _limits(result):
        cases.append(TestCase("the rest of the model", "skipped", "; ".join(limits)))
    output: list[Block] = [
        Paragraph(f"{result.verdict}, {wording.verdict_line(result)}"),
        Lines(result.notices, "notices"),
        Lines([*map(caveat_line, gap_lines(result.gaps))]),
    ]
    return TestSuite(result.name, cases, result.seconds, output)
