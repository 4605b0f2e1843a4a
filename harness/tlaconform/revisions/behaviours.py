"""Where two graphs or two evaluations differ, each difference with its simplest witness."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Literal

from tlaconform.generation.shrinking import complexity
from tlaconform.judging.mismatch import INIT
from tlaconform.revisions.results import Comparison, OtherWitness, ResultWitness, StepWitness
from tlaconform.statespace.calls import Step, Valuation, call_text
from tlaconform.statespace.difference import Surplus, compare_graphs
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
from tlaconform.traces.evaluation import Arguments, Evaluation, Operator
from tlaconform.traces.format import Behaviour
from tlaconform.values.show import show, size, sort_key

BOUNDS = "CONSTRAINT"
"""The subject of a state that both revisions reach, and only one goes on from."""
_ALTERNATIVES = 3
_Status = Literal["added", "lost"]


def compare_behaviours(old: Behaviour, new: Behaviour, *, viewed: bool = False) -> Comparison:
    """Compare the cases or states that both revisions have, so that sampling makes no difference.

    `viewed` says that a `VIEW` lets TLC choose which of several states it goes on from.
    """
    if isinstance(old, Graph) and isinstance(new, Graph):
        return _compare_graphs(old, new, viewed)
    if isinstance(old, Evaluation) and isinstance(new, Evaluation):
        return _compare_evaluations(old, new)
    return Comparison(notices=["one revision is a state machine, and the other has cases"])


def _compare_evaluations(old: Evaluation, new: Evaluation) -> Comparison:
    comparison = Comparison()
    now = {each.name: each for each in new.operators}
    for before in old.operators:
        after = now.get(before.name)
        had_results = any(case.result is not None for case in before.cases)
        if after and len(after.params) == len(before.params):
            _compare_cases(before, after, comparison)
        elif after and had_results:
            message = f"its parameters go from {len(before.params)} to {len(after.params)}"
            comparison.witnesses.append(OtherWitness(subject=before.name, message=message))
        elif before.params and had_results:  # a constant may just have been written out
            message = "it has cases, and is no longer defined"
            comparison.witnesses.append(OtherWitness(subject=before.name, message=message))
    comparison.witnesses.sort(
        key=lambda each: size(each.args) if isinstance(each, ResultWitness) else 0
    )
    return comparison


def _compare_cases(old: Operator, new: Operator, comparison: Comparison) -> None:
    before, after = dict(old.cases), dict(new.cases)
    common = [args for args in after if args in before]
    differing = [args for args in common if before[args] != after[args]]
    # A generated case may be nonsense, on which even the order of two guards decides if TLC fails.
    lopsided = {e for e in differing if e in new.generated and None in (before[e], after[e])}
    differing = [args for args in differing if args not in lopsided]
    if lopsided and not differing:
        args = min(lopsided, key=complexity)
        age = "new" if before[args] is None else "old"
        comparison.notices.append(
            f"only the {age} revision defines {call_text(new.name, args, 200)}"
        )
    if alike := sum(before[args] == after[args] is not None for args in common):
        comparison.alike[new.name] = alike
    if len(common) < len(after):
        comparison.unmatched[new.name] = len(after) - len(common)
    if dropped := len(before) - len(common):
        comparison.notices.append(f"{new.name} has lost {dropped} of its {len(before)} cases")
    if differing:
        args = min(differing, key=complexity if new.generated else _size_of_written_case)
        comparison.witnesses.append(
            ResultWitness(
                subject=new.name,
                params=tuple(name for name, _ in new.params),
                args=args,
                old=before[args],
                new=after[args],
                count=len(differing),
            )
        )


def _size_of_written_case(args: Arguments) -> tuple[object, ...]:
    """By the sum of the absolute integers, 1 counts as smaller than -100."""
    return size(args), sum(abs(each) for each in args if isinstance(each, int)), sort_key(args)


def _compare_graphs(old: Graph, new: Graph, viewed: bool) -> Comparison:
    partial = [each.origin.extent for each in (old, new) if each.origin.extent != "complete"]
    comparison = Comparison(unit="transition", extent=partial[0] if partial else "complete")
    lost, added = compare_graphs(old, new)
    found = [
        *_initial_states("added", added, lost),
        *_initial_states("lost", lost, added),
        *_transitions("added", added, old),
        *_transitions("lost", lost, new),
    ]
    comparison.witnesses += sorted(found, key=lambda each: len(each.trace))
    alike, unmatched = added.shared, added.unmatched + lost.unmatched
    for graph, other, how in (new, old, "new"), (old, new, "gone"):
        for name in (name for name in graph.variables if name not in other.variables):
            message = f"this variable is {how}, so steps are compared on the others only"
            comparison.witnesses.append(OtherWitness(subject=name, message=message))
            alike, unmatched = Counter(), unmatched + alike
    if not (comparison.witnesses or partial or viewed):
        comparison.witnesses += [*_bounds("new", added), *_bounds("old", lost)]
    comparison.alike, comparison.unmatched = dict(alike), dict(unmatched)
    return comparison


def _initial_states(status: _Status, side: Surplus, other: Surplus) -> Iterator[StepWitness]:
    def smallest_first(surplus: Surplus) -> list[Valuation]:
        states = map(surplus.graph.valuation, surplus.initial)
        return sorted(states, key=lambda each: size((*each.values(),)))

    if side.initial:
        yield StepWitness(
            subject=INIT,
            status=status,
            initial=smallest_first(side)[0],
            instead=tuple(smallest_first(other)[:_ALTERNATIVES]),
            count=len(side.initial),
        )


def _transitions(status: _Status, side: Surplus, other: Graph) -> Iterator[StepWitness]:
    """For each action, the nearest transition that the other graph lacks."""
    by_action: dict[str, list[Edge]] = {}
    for edge in side.edges:
        by_action.setdefault(side.action_of(edge), []).append(edge)
    for action, (nearest, *rest) in by_action.items():
        start, edges = side.graph.routes.path_to(nearest.source)
        yield StepWitness(
            subject=action,
            status=status,
            initial=side.graph.valuation(start),
            trace=_steps(side.graph, [*edges, nearest]),
            instead=tuple(map(other.valuation, side.other_results(nearest)[:_ALTERNATIVES])),
            count=1 + len(rest),
        )


def _bounds(revision: str, side: Surplus) -> Iterator[OtherWitness]:
    if side.explored:
        graph, nearest = side.graph, side.explored[0]
        steps = ", ".join(step.text() for step in _steps(graph, graph.routes.path_to(nearest)[1]))
        where = f"after {steps}" if steps else "initial"
        values = [f"{name} = {show(each)}" for name, each in graph.valuation(nearest).items()]
        yield OtherWitness(
            subject=BOUNDS,
            message=f"only the {revision} revision explores {len(side.explored):,} of its states",
            detail="\n".join([f"the nearest is {where}:", *values]),
        )


def _steps(graph: Graph, edges: list[Edge]) -> tuple[Step, ...]:
    return tuple(Step(*graph.calls[e.call].action, state=graph.valuation(e.target)) for e in edges)
