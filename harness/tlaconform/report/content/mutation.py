"""The report of `mutate`: the changes to the spec that the suites fail to notice."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterator

from tlaconform.errors import TlaconformError
from tlaconform.mutation.marks import FORMAT, OWN_TABLE, REPLACEMENT_TABLE
from tlaconform.mutation.results import (
    CATCHERS,
    STATUSES,
    Judgement,
    Mutant,
    MutationResult,
    Status,
)
from tlaconform.report.content.errors import error_cases
from tlaconform.report.document import (
    Bar,
    Block,
    Cell,
    Chapter,
    Code,
    Column,
    Document,
    Finding,
    Findings,
    Lines,
    Paragraph,
    Replacement,
    Section,
    Span,
    Table,
    TestCase,
    TestStatus,
    TestSuite,
    Tone,
    View,
    code,
    number,
    only,
)
from tlaconform.report.text import capital, counted, shortened

_TONES: dict[str, Tone] = {"caught": "agree", "survived": "disagree", "error": "error"}
_TEST_STATUSES: dict[Status, TestStatus] = {"caught": "passed", "survived": "failure"}
_SURVIVORS_OPEN = 10
_NAMES_IN_BRIEF = 8
_REASON_WIDTH = 180


def mutation_document(result: MutationResult) -> Document:
    """The terminal ends with the survivors, and the page starts with them."""
    if result.verdict == "survived":
        title = f"the suites miss {counted(len(result.having('survived')), 'change')} to the spec"
    else:
        title = "no mutant survives" if result.verdict == "caught" else _why_unfinished(result)
    statuses: list[Status] = ["invalid", "timeout", "equivalent", "survived"]
    chapters = [_with_status(result, status) for status in statuses if result.having(status)]
    by_definition = Chapter("By definition", [only(View.DETAILED, _table(result))], rank=2)
    return Document(
        title=title,
        tone=_TONES[result.verdict],
        verdict=_verdict_line(result),
        overview=[*_overview(result)],
        chapters=[by_definition, *chapters, _left_out(result)],
        tests=lambda: [_test_suite(result)],
    )


def _why_unfinished(result: MutationResult) -> str:
    return "the run was interrupted" if result.interrupted else "no mutant could be judged"


def _with_status(result: MutationResult, status: Status) -> Chapter:
    findings = [_finding(*pair) for pair in result.having(status)]
    blocks: list[Block] = [Findings(findings, "mutant")]
    if status == "survived":
        opened = [finding._replace(is_open=True) for finding in findings[:_SURVIVORS_OPEN]]
        findings[:_SURVIVORS_OPEN] = opened
        blocks = [Findings(findings, "mutant", are_spaced=True), *_remedies(result)]
    elif status == "equivalent":
        blocks = [only(View.DETAILED, *blocks)]
    return Chapter(capital(STATUSES[status]), blocks, rank=0 if status == "survived" else 1)


def _finding(mutant: Mutant, judgement: Judgement) -> Finding:
    """In brief, a mutant that could not be judged gets only the start of its reason."""
    place = Span(f"{mutant.location}:", "aside")
    what = f" {STATUSES[judgement.status]}: {mutant.kind} in "
    blocks = _evidence(mutant, judgement)
    if judgement.status != "survived":
        reason = shortened(f"{judgement.suite}: {judgement.reason}", _REASON_WIDTH)
        blocks = [only(View.DETAILED, *blocks), only(View.BRIEF, Code(f"{reason} ({mutant.id})"))]
    return Finding([place, what, code(mutant.definition)], blocks)


def _evidence(mutant: Mutant, judgement: Judgement) -> list[Block]:
    return [
        Replacement(mutant.before, mutant.after or "(removed)"),
        Paragraph(f"why:    {judgement.reason}"),
        Paragraph(["id:     ", code(mutant.id)], "quiet"),
    ]


def _remedies(result: MutationResult) -> Iterator[Block]:
    examples = {
        REPLACEMENT_TABLE if mutant.in_replacement else OWN_TABLE: mutant
        for mutant, _ in reversed(result.having("survived"))
    }
    lines = [f"format = {FORMAT}"]
    for table, mutant in sorted(examples.items()):
        lines += [f"[{table}]", f'{json.dumps(mutant.id)} = "the reason"']
    yield Paragraph("Add a case or a larger model that tells each from the spec.")
    title = f"If a mutant means the same as the spec, say why in {result.marks_file}"
    yield Section(title, [Code("\n".join(lines))])


def _table(result: MutationResult) -> Table:
    """A row for each definition, those with most survivors first."""
    definitions: dict[tuple[str, str], Counter[Status]] = {}
    for mutant, judgement in result.judgements.items():
        definitions.setdefault((mutant.module, mutant.definition), Counter())[judgement.status] += 1
    counts = (Column(heading, is_number=True) for heading in ("mutants", "caught", "survived"))
    columns = [Column("definition"), Column(""), *counts, Column("not judged")]
    rows: list[list[Cell | Bar]] = []
    for (module, name), found in sorted(definitions.items(), key=lambda pair: -pair[1]["survived"]):
        total, caught, survived = found.total(), found.pop("caught", 0), found.pop("survived", 0)
        unjudged = ", ".join(f"{found[s]} {text}" for s, text in STATUSES.items() if s in found)
        numbers = number(total), number(caught), number(survived, "disagree")
        bar = Bar(caught, survived, found.total())
        rows.append([Cell([code(f"{module}.{name}")]), bar, *numbers, Cell(unjudged, "gap")])
    return Table(columns, rows)


def _left_out(result: MutationResult) -> Chapter:
    def lines(most: int | None) -> Lines:
        items = []
        for reason, names in result.left_out.items():
            more = f" and {len(names) - most} more" if most and names[most:] else ""
            items.append(f"{reason}: {', '.join(names[:most])}{more}")
        return Lines(items, "gaps")

    blocks = [only(View.BRIEF, lines(_NAMES_IN_BRIEF)), only(View.DETAILED, lines(None))]
    return Chapter("Not mutated", blocks if result.left_out else [], rank=3)


def _overview(result: MutationResult) -> Iterator[Block]:
    for mark in result.bad_marks:
        problem = "stale" if mark.problem == "stale" else "wrong"
        yield Code(f"{mark.location}: {problem} mark {mark.id}: {mark.message}", "problem")
    yield only(View.DETAILED, Paragraph(f"suites: {', '.join(result.suites)}"))
    if catchers := Counter(judgement.caught_by for _, judgement in result.having("caught")):
        ways = (f"{catchers[way]:,} {text}" for way, text in CATCHERS.items() if catchers[way])
        yield Paragraph(f"caught: {', '.join(ways)}")


def _verdict_line(result: MutationResult) -> str:
    counts = [
        f"{count:,} {text}"
        for status, text in STATUSES.items()
        if (count := len(result.having(status))) or status in ("caught", "survived")
    ]
    # Rounded down, so that only a run without survivors shows 100%.
    score = "" if result.score is None else f"; score {math.floor(result.score * 1000) / 10:g}%"
    prefix = "interrupted: " if result.interrupted else ""
    if result.verdict == "error" and not prefix:
        prefix = f"error: {_why_unfinished(result)}: "
    total = counted(len(result.judgements), "mutant")
    return f"{prefix}{total}: {', '.join(counts)}{score} ({result.seconds:.0f} s)"


def _test_suite(result: MutationResult) -> TestSuite:
    """A case for each mutant: one that survives fails."""
    cases = [
        TestCase(
            mutant.id,
            _TEST_STATUSES.get(judgement.status, "skipped"),
            f"{STATUSES[judgement.status]}: {mutant.kind} in {mutant.definition}",
            _evidence(mutant, judgement),
            mutant.location,
        )
        for mutant, judgement in result.judgements.items()
    ]
    if result.verdict == "error":
        cases += error_cases([TlaconformError(_why_unfinished(result))])
    return TestSuite("mutate", cases, result.seconds)
