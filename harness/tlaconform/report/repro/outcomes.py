"""What the spec allows at each step of a mismatch's trace, as far as the driver shows it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tlaconform.checking.mismatch import Mismatch
from tlaconform.checking.tracker import Tracker
from tlaconform.drivers.observation import Observation
from tlaconform.statespace.calls import Call, Frame, Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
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
    """Tracks a trace through the graph as the run did. It is its own tracker's rules."""

    def __init__(self, graph: Graph, mismatch: Mismatch, ignore: Sequence[str]) -> None:
        self._graph, self._mismatch = graph, mismatch
        self._ignores = parse_ignores(ignore)
        self._compared = [*mismatch.allowed[0]] if mismatch.allowed else []

    def visible(self, state: Valuation) -> Valuation:
        """What a driver shows of a state."""
        parts = ((name, self._ignores.get(name)) for name in self._compared)
        return {name: part.mask(state[name]) if part else state[name] for name, part in parts}

    def follow(self, start: Valuation, steps: Sequence[Step]) -> list[Outcomes]:
        """The last step never allows what the code did."""
        graph, mismatch = self._graph, self._mismatch
        candidates = range(graph.state_count) if mismatch.restored else graph.initial
        found = self._from([s for s in candidates if graph.valuation(s) == start], start, steps)
        if not found:
            return found
        if not mismatch.restored:
            wider = self._from(self.fitting(self.visible(start), graph.initial), start, steps)
            found = found if self._was_told(found[-1], wider[-1]) else wider
        last = found[-1]
        if mismatch.is_after_trace:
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

    def edges_of(self, state: int, step: Step) -> list[Edge]:
        graph = self._graph
        return [e for e in graph.edges_from(state) if _is_made_by(graph.calls[e.call], step)]

    def forbids(self, state: int, step: Step) -> bool:
        return False

    def fitting(self, shown: Valuation, states: Sequence[int]) -> list[int]:
        return [state for state in states if self.visible(self._graph.valuation(state)) == shown]

    def _from(self, starts: list[int], start: Valuation, steps: Sequence[Step]) -> list[Outcomes]:
        tracker, before, found = Tracker(self, starts), self.visible(start), []
        for step in steps:
            after = self.visible(step.state)
            is_disabled_somewhere = not all(self.edges_of(s, step) for s in tracker.candidates)
            edges = tracker.observe(step, Observation(after)).allowed
            reached = (self.visible(self._graph.valuation(edge.target)) for edge in edges)
            results = _distinct([*([] if step.disabled else [after]), *reached])
            may_refuse = step.disabled or is_disabled_somewhere
            found.append(Outcomes(step, before, after, results, may_refuse))
            before = after
        return found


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
