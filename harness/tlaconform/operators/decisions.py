"""Which conjuncts and branches of an operator its cases decide.

A case decides a conjunct if the conjunct is FALSE, and the operator would give another result were
it TRUE. For a disjunct it is the other way round. A case decides a branch of an `IF` or a `CASE`
if it takes that branch and has a result.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext

from tlaconform.operators.cases import Subject
from tlaconform.operators.instrumented import Force, InstrumentedSpec, Run
from tlaconform.operators.points import Point, can_have_points, definitions_behind
from tlaconform.project.model import Model
from tlaconform.traces.evaluation import Arguments, Undecided

_DECIDING_OUTCOMES = {"conjunct": (0,), "disjunct": (1,), "branch": (0, 1, 2)}
_FIRST_CHUNK = 4
"""How many cases TLC gets in the first question about an operator. Each later one has double."""


def undecided_parts(
    spec: InstrumentedSpec,
    cases: Sequence[tuple[Subject, Sequence[Arguments]]],
    left_out: Iterable[Subject] = (),
) -> Mapping[str, tuple[Undecided, ...]]:
    """For each operator, what none of its defined cases decides. It starts TLC if there is a need.

    A helper that has no cases of its own counts as a part of each operator that uses it. It is
    enough that the cases of one of those decide a part of the helper. Those that are `left_out` are
    no such helpers, since they have cases in a run of all operators.
    """
    model = spec.evaluator.model
    with_cases = {id(subject.definition.unit) for subject in [*left_out, *dict(cases)]}
    own: dict[str, list[Point]] = {}
    decided: set[Point] = set()
    for subject, _ in cases:
        units = _units_behind(model, subject) - with_cases | {id(subject.definition.unit)}
        points = (each for each in spec.points if each.role in _DECIDING_OUTCOMES)
        own[subject.name] = [each for each in points if id(each.unit) in units]
    with spec if any(own.values()) and not spec.is_running else nullcontext():
        if spec.is_running:
            spec.start_afresh()
        for subject, listed in cases:
            decided |= _decided(spec, subject, listed, set(own[subject.name]) - decided)
    return {
        name: tuple(_described(each) for each in points if each not in decided)
        for name, points in own.items()
    }


def is_measurable(model: Model, subject: Subject) -> bool:
    return all(can_have_points(model, e) for e in definitions_behind(model, [subject.definition]))


def _units_behind(model: Model, subject: Subject) -> set[int]:
    behind = definitions_behind(model, [subject.definition])
    return {id(each.unit) for each in behind if not model.is_in_library(each.module)}


def _decided(
    spec: InstrumentedSpec, subject: Subject, cases: Sequence[Arguments], points: set[Point]
) -> set[Point]:
    left, size = set(points), _FIRST_CHUNK
    while cases and left:
        chunk, cases, size = cases[:size], cases[size:], 2 * size
        trials: list[tuple[Run, Force]] = []
        for run in spec.run(subject, [(args, None) for args in chunk], operands=False):
            for point, outcome in _candidates(spec, run, left):
                if point.role == "branch":
                    left.discard(point)
                else:
                    trials.append((run, Force(point.number, not outcome)))
        forced = spec.run(subject, [(run.args, force) for run, force in trials], operands=False)
        for (run, force), other in zip(trials, forced, strict=True):
            if other.result != run.result:
                left.discard(spec.points[force.point])
    return points - left


def _candidates(spec: InstrumentedSpec, run: Run, left: set[Point]) -> Iterator[tuple[Point, int]]:
    for number, outcome in run.visits if run.result is not None else ():
        point = spec.points[number]
        if point in left and outcome in _DECIDING_OUTCOMES[point.role]:
            yield point, outcome


def _described(point: Point) -> Undecided:
    module, span = point.module, point.node.span
    first, last = (
        module.as_written(module.source.locate(offset)) for offset in (span.start, span.end - 1)
    )
    text = " ".join(module.source[span].split())
    return Undecided(
        point.role, module.name, first.line, first.column, last.line, last.column, text
    )
