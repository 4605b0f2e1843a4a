"""Where two graphs or two evaluations differ, each difference with its simplest witness."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Literal

from tlaconform.checking.mismatch import INIT
from tlaconform.revisions.results import (
    Comparison,
    OtherWitness,
    ResultWitness,
    StepWitness,
    Witness,
)
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation, Operator
from tlaconform.traces.format import Behaviour
from tlaconform.values.show import show, size, sort_key

BOUNDS = "CONSTRAINT"
"""The subject of a state that both revisions reach, and only one goes on from."""
_ALTERNATIVES = 3


def compare_behaviours(old: Behaviour, new: Behaviour, *, viewed: bool = False) -> Comparison:
    """Only what both hold is compared, so that sampling alone makes no difference.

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
    if alike := sum(before[args] == after[args] is not None for args in common):
        comparison.alike[new.name] = alike
    if len(common) < len(after):
        comparison.unmatched[new.name] = len(after) - len(common)
    if dropped := len(before) - len(common):
        comparison.notices.append(f"{new.name} has lost {dropped} of its {len(before)} cases")
    if differing:
        args = min(differing, key=lambda args: (size(args), _magnitude(args), sort_key(args)))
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


def _magnitude(args: tuple[object, ...]) -> int:
    """So that 1 counts as smaller than -100."""
    return sum(abs(each) for each in args if isinstance(each, int))


class _Side:
    """A graph whose states and calls have the same numbers as those of the other revision."""

    def __init__(
        self,
        graph: Graph,
        status: Literal["added", "lost"],
        variables: list[str],
        numbers: dict[Hashable, int],
    ) -> None:
        def number(item: Hashable) -> int:
            return numbers.setdefault(item, len(numbers))

        self.graph, self.status = graph, status
        values = [number(("value", each)) for each in graph.values]
        places = [graph.variables.index(name) for name in variables]
        self.states = [number(tuple([values[each[at]] for at in places])) for each in graph.states]
        self.calls = [number(("call", each.action)) for each in graph.calls]
        self.expanded: dict[int, list[int]] = {}
        """Several states have one number where they differ only in a variable of this side."""
        for state in graph.expanded:
            self.expanded.setdefault(self.states[state], []).append(state)

    def steps(self, states: list[int]) -> dict[tuple[int, int], int]:
        """An edge for each call and target."""
        call, target = self.graph.edge_call, self.graph.edge_target
        edges = (edge for state in states for edge in self.graph.edges(state))
        return {(self.calls[call[edge]], self.states[target[edge]]): edge for edge in edges}

    def action(self, edge: int) -> str:
        return self.graph.calls[self.graph.edge_call[edge]].action.name

    def trace(self, edges: list[int]) -> tuple[Step, ...]:
        graph = self.graph
        pairs = ((graph.calls[graph.edge_call[e]].action, graph.edge_target[e]) for e in edges)
        return tuple(Step(call.name, call.args, state=graph.valuation(to)) for call, to in pairs)


def _compare_graphs(old: Graph, new: Graph, viewed: bool) -> Comparison:
    partial = [each.origin.extent for each in (old, new) if each.origin.extent != "complete"]
    comparison = Comparison(unit="transition", extent=partial[0] if partial else "complete")
    common = [name for name in new.variables if name in old.variables]
    numbers: dict[Hashable, int] = {}
    before, after = _Side(old, "lost", common, numbers), _Side(new, "added", common, numbers)
    alike: Counter[str] = Counter()
    unmatched: Counter[str] = Counter()
    found = [
        *_initial_states(after, before),
        *_initial_states(before, after),
        *_transitions(after, before, alike, unmatched),
        *_transitions(before, after, Counter(), unmatched),
    ]
    comparison.witnesses += sorted(found, key=lambda each: len(each.trace))
    for graph, how in (new, "new"), (old, "gone"):
        for name in (name for name in graph.variables if name not in common):
            message = f"this variable is {how}, so steps are compared on the others only"
            comparison.witnesses.append(OtherWitness(subject=name, message=message))
            alike, unmatched = Counter(), unmatched + alike
    if not (comparison.witnesses or partial or viewed):
        comparison.witnesses += [*_bounds(after, before), *_bounds(before, after)]
    comparison.alike, comparison.unmatched = dict(alike), dict(unmatched)
    return comparison


def _initial_states(side: _Side, other: _Side) -> Iterator[StepWitness]:
    def alone(one: _Side, another: _Side) -> list[Valuation]:
        known = {another.states[state] for state in another.graph.initial}
        states = [state for state in one.graph.initial if one.states[state] not in known]
        return sorted(map(one.graph.valuation, states), key=lambda each: size((*each.values(),)))

    if states := alone(side, other):
        yield StepWitness(
            subject=INIT,
            status=side.status,
            initial=states[0],
            instead=tuple(alone(other, side)[:_ALTERNATIVES]),
            count=len(states),
        )


def _transitions(
    side: _Side, other: _Side, alike: Counter[str], unmatched: Counter[str]
) -> Iterator[StepWitness]:
    """For each action, the nearest transition that the other side lacks in a state that it has."""
    graph = side.graph
    nearest: dict[str, tuple[int, int, int]] = {}
    counts: Counter[str] = Counter()
    for state in graph.routes.order:
        ours = side.steps([state])
        if side.states[state] not in other.expanded:
            unmatched.update(map(side.action, ours.values()))
            continue
        theirs = other.steps(other.expanded[side.states[state]])
        for step, edge in ours.items():
            if step in theirs:
                alike[side.action(edge)] += 1
            else:
                counts[side.action(edge)] += 1
                nearest.setdefault(side.action(edge), (state, step[0], edge))
    for action, (state, call, edge) in nearest.items():
        start, edges = graph.routes.path(state)
        ours, theirs = side.steps([state]), other.steps(other.expanded[side.states[state]])
        instead = [each for step, each in theirs.items() if step[0] == call and step not in ours]
        yield StepWitness(
            subject=action,
            status=side.status,
            initial=graph.valuation(start),
            trace=side.trace([*edges, edge]),
            instead=tuple(step.state for step in other.trace(instead[:_ALTERNATIVES])),
            count=counts[action],
        )


def _bounds(side: _Side, other: _Side) -> Iterator[Witness]:
    graph = side.graph
    explored = (state for state in graph.routes.order if graph.first[state] >= 0)
    if alone := [state for state in explored if side.states[state] not in other.expanded]:
        revision = "new" if side.status == "added" else "old"
        steps = ", ".join(step.text() for step in side.trace(graph.routes.path(alone[0])[1]))
        values = [f"{name} = {show(each)}" for name, each in graph.valuation(alone[0]).items()]
        yield OtherWitness(
            subject=BOUNDS,
            message=f"only the {revision} revision explores {len(alone):,} of its states",
            detail="\n".join(
                [f"the nearest is {f'after {steps}' if steps else 'initial'}:", *values]
            ),
        )
