"""What the spec allows at each step of a mismatch's trace, as far as the driver shows it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tlaconform.checking.mismatch import Mismatch
from tlaconform.statespace.calls import Call, Frame, Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.names import python_name


class Outcomes(NamedTuple):
    step: Step
    before: Valuation
    after: Valuation
    """The result that the trace goes on from."""
    results: list[Valuation]
    may_refuse: bool
    """Some state that fits all that the driver has shown disables the call."""


class Follower:
    """Keeps every state of the graph that fits the trace, as the run did."""

    def __init__(self, graph: Graph, mismatch: Mismatch, ignore: Sequence[str]) -> None:
        self._graph, self._mismatch = graph, mismatch
        self._ignores = parse_ignores(ignore)
        self._compared = [*mismatch.allowed[0]] if mismatch.allowed else []

    def look(self, state: Valuation) -> Valuation:
        parts = ((name, self._ignores.get(name)) for name in self._compared)
        return {name: part.mask(state[name]) if part else state[name] for name, part in parts}

    def follow(self, start: Valuation, steps: Sequence[Step]) -> list[Outcomes]:
        """The last step never allows what the code did."""
        graph, mismatch = self._graph, self._mismatch
        candidates = range(len(graph.states)) if mismatch.restored else graph.initial
        found = self._from([s for s in candidates if graph.valuation(s) == start], start, steps)
        if not found:
            return found
        if not mismatch.restored:
            wider = self._from(self._fitting(graph.initial, self.look(start)), start, steps)
            found = found if self._was_told(found[-1], wider[-1]) else wider
        last = found[-1]
        if mismatch.function == "close":
            return found
        if last.step.disabled:
            found[-1] = last._replace(results=[])
        elif mismatch.kind != "changed":
            others = (each for each in last.results if each != mismatch.actual)
            found[-1] = last._replace(results=_distinct([*mismatch.allowed, *others]))
        return found

    def _was_told(self, own: Outcomes, wider: Outcomes) -> bool:
        """Whether the run ruled out initial states that look alike, as the code read its own."""
        listed = self._mismatch.allowed
        return self._mismatch.kind != "changed" and (
            len(own.results) == len(listed) < len(wider.results)
        )

    def _from(self, kept: list[int], start: Valuation, steps: Sequence[Step]) -> list[Outcomes]:
        graph, before, found = self._graph, self.look(start), []
        for step in steps:
            targets = {state: [*self._targets(state, step)] for state in kept}
            reached = [*dict.fromkeys(each for some in targets.values() for each in some)]
            stayed = [state for state in kept if not targets[state]]
            after = self.look(step.state)
            results = [] if step.disabled else [after]
            results = _distinct([*results, *(self.look(graph.valuation(s)) for s in reached)])
            may_refuse = step.disabled or bool(stayed)
            found.append(Outcomes(step, before, after, results, may_refuse))
            kept, before = self._fitting(dict.fromkeys([*reached, *stayed]), after), after
        return found

    def _targets(self, state: int, step: Step) -> Iterator[int]:
        graph = self._graph
        for edge in graph.edges(state):
            if _is_made_by(graph.calls[graph.edge_call[edge]], step):
                yield graph.edge_target[edge]

    def _fitting(self, states: Iterable[int], look: Valuation) -> list[int]:
        return [state for state in states if self.look(self._graph.valuation(state)) == look]


def chain_of(graph: Graph, step: Step) -> list[str]:
    """The step's action, and then the definitions around it from the inside out."""
    frames = next((call.frames for call in graph.calls if _is_made_by(call, step)), ())
    return [*dict.fromkeys([step.action, *(each.name for each in reversed(frames))])]


def _is_made_by(call: Call, step: Step) -> bool:
    if Frame(step.action, step.args) not in call.frames:
        return False
    chosen = {python_name(name): value for name, value in call.choices} | dict(call.choices)
    return all(chosen.get(name) == value for name, value in step.choices)


def _distinct(states: Iterable[Valuation]) -> list[Valuation]:
    return [*{tuple(state.values()): state for state in states}.values()]
