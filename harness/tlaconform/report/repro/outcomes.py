"""What the spec allows at each step of a mismatch's trace, as far as the driver shows it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tlaconform.checking.results import SuiteResult
from tlaconform.checking.retrace import StepRules, as_observation, is_made_by
from tlaconform.drivers.observation import Observation
from tlaconform.judging.internal import closure_of
from tlaconform.judging.judge import outcomes
from tlaconform.judging.mismatch import RETURNED, Mismatch
from tlaconform.judging.search import follow
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value


class Outcomes(NamedTuple):
    """What one call may show. Where it has a result, that is among the variables as `RETURNED`."""

    step: Step
    before: Valuation
    after: Valuation
    """The result that the trace goes on from."""
    results: list[Valuation]
    may_refuse: bool
    """Some state that fits all that the driver has shown disables the call."""
    unchanged: list[Valuation]
    """What a refusal may show, which is `before` unless internal steps change that."""


class _Entry(NamedTuple):
    call: Step
    observation: Observation


class Follower:
    """Follows a trace through the graph, with the candidates that the run had."""

    def __init__(self, graph: Graph, result: SuiteResult, mismatch: Mismatch) -> None:
        self._graph, self._mismatch = graph, mismatch
        self._rules = StepRules(graph, result, mismatch)

    def starts(self, start: Valuation) -> list[Valuation]:
        """What a driver that is made for this state may show."""
        return self._visible(closure_of(self._rules.internal, self._numbers(start)).arrivals)

    def follow(self, start: Valuation, steps: Sequence[Step]) -> list[Outcomes]:
        """The last step never allows what the code did."""
        graph, mismatch, rules = self._graph, self._mismatch, self._rules
        found = self._from(self._numbers(start), start, steps)
        if not found:
            return found
        if not mismatch.restored:
            wider = self._from(rules.fitting(rules.visible(start), graph.initial), start, steps)
            found = found if self._started_in_own_state(found[-1], wider[-1]) else wider
        last = found[-1]
        if mismatch.is_after_trace:
            return found
        if last.step.disabled:
            found[-1] = last._replace(results=[])
        elif mismatch.kind != "changed":
            others = (result for result in last.results if result != mismatch.actual)
            found[-1] = last._replace(results=_distinct([*mismatch.allowed, *others]))
        return found

    def _numbers(self, start: Valuation) -> list[int]:
        graph = self._graph
        states = range(graph.state_count) if self._mismatch.restored else graph.initial
        return [state for state in states if graph.valuation(state) == start]

    def _started_in_own_state(self, own: Outcomes, wider: Outcomes) -> bool:
        """Whether the run knew which of several initial states that look alike the driver was in.

        It knows that if the driver has read the hidden variables as it started. The mismatch does
        not record this, but it then lists only the results of that one state, and not the `wider`.
        """
        listed = self._mismatch.allowed
        return self._mismatch.kind != "changed" and (
            len(own.results) == len(listed) < len(wider.results)
        )

    def _from(self, starts: list[int], start: Valuation, steps: Sequence[Step]) -> list[Outcomes]:
        rules, found, before = self._rules, [], self._rules.visible(start)
        shown = [self._shown(step.state, step.result) for step in steps]
        judgements = follow(rules, tuple(starts), map(_Entry, steps, map(as_observation, shown)))
        for step, after, judgement in zip(steps, shown, judgements, strict=True):
            ways = outcomes(rules, judgement, step)
            reached = (self._shown(self._graph.valuation(way.end), way.result) for way in ways)
            results = _distinct([*([] if step.disabled else [after]), *reached])
            disabling = [s for s in judgement.before.arrivals if not rules.edges_of(s, step)]
            unchanged = [before]
            if rules.internal and disabling:
                unchanged = self._visible(closure_of(rules.internal, disabling).arrivals)
            may_refuse = step.disabled or bool(disabling)
            found.append(Outcomes(step, before, after, results, may_refuse, unchanged))
            before = rules.visible(step.state)
        return found

    def _shown(self, state: Valuation, result: Value | None) -> Valuation:
        return ({} if result is None else {RETURNED: result}) | self._rules.visible(state)

    def _visible(self, states: Iterable[int]) -> list[Valuation]:
        return _distinct(self._rules.visible(self._graph.valuation(state)) for state in states)


def chain_of(graph: Graph, step: Step) -> list[str]:
    """The step's action, and then the definitions around it from the inside out."""
    calls = (call for number, call in enumerate(graph.calls) if is_made_by(graph, number, step))
    frames = next((call.frames for call in calls), ())
    return [*dict.fromkeys([step.action, *(frame.name for frame in reversed(frames))])]


def _distinct(states: Iterable[Valuation]) -> list[Valuation]:
    return [*{tuple(state.values()): state for state in states}.values()]
