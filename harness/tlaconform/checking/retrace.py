"""Following a mismatch's trace through the spec again, without the code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from tlaconform.checking.results import SuiteResult
from tlaconform.drivers.crashes import RECOVER
from tlaconform.drivers.observation import Observation
from tlaconform.driving.declared import Declared
from tlaconform.judging.crash import after_crash
from tlaconform.judging.internal import MOST_STATES, InternalSteps
from tlaconform.judging.judge import Rules
from tlaconform.judging.mismatch import RETURNED, Mismatch
from tlaconform.statespace.calls import Call, Step, Valuation
from tlaconform.statespace.space import Edge, StateSpace
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.model import Value
from tlaconform.values.names import python_name


class StepRules(Rules[Step]):
    """The rules for the steps of a trace. An observation holds values of the spec.

    The steps are internal that the run took for internal, and those that are `also_internal`.
    """

    def __init__(
        self,
        space: StateSpace,
        result: SuiteResult,
        mismatch: Mismatch,
        also_internal: Callable[[Call], bool] | None = None,
        most_states: int = MOST_STATES,
    ) -> None:
        self._space, self._declared = space, Declared.among(result.binding.declarations)
        self._also_internal = also_internal
        crashing = (name for name, method in result.binding.functions.items() if method == RECOVER)
        self._crash_step = next(map(Step, crashing), None) if result.binding.may_crash else None
        self._ignores = parse_ignores(result.suite.ignore)
        self._compared = [
            name for shown in mismatch.allowed[:1] for name in shown if name != RETURNED
        ]
        if self._declared.internal or also_internal:
            limit = result.suite.max_internal
            self.internal = InternalSteps(self._internal_edges, limit, most_states)

    def visible(self, state: Valuation) -> Valuation:
        """What a driver shows of a state."""
        parts = ((name, self._ignores.get(name)) for name in self._compared)
        return {name: part.mask(state[name]) if part else state[name] for name, part in parts}

    def edges_of(self, state: int, step: Step) -> list[Edge]:
        if step.is_killed:  # as one edge, with the step of the crash if there is one
            ways = after_crash(self, (state,), replace(step, is_killed=False), self._crash_step)
            return [Edge(-1, state, -1, end) for end in ways]
        edges = (e for e in self._space.edges_from(state) if not self._is_internal(e))
        return [edge for edge in edges if is_made_by(self._space, edge.call, step)]

    def forbids(self, state: int, step: Step) -> bool:
        return False

    def fitting(self, shown: Valuation, states: Sequence[int]) -> list[int]:
        return [state for state in states if self.visible(self._space.valuation(state)) == shown]

    def result_of(self, step: Step, edge: Edge) -> Value | None:
        if step.is_killed or not step.method:
            return None
        return self._space.calls[edge.call].result(step.action, self._declared.returns)

    def giving(self, result: Value | None, step: Step, edges: Sequence[Edge]) -> list[Edge]:
        return [edge for edge in edges if self.result_of(step, edge) in (None, result)]

    def _internal_edges(self, state: int) -> list[Edge]:
        return [*filter(self._is_internal, self._space.edges_from(state))]

    def _is_internal(self, edge: Edge) -> bool:
        call = self._space.calls[edge.call]
        is_added = self._also_internal is not None and self._also_internal(call)
        return is_added or self._declared.is_internal(call)


def as_observation(shown: Valuation) -> Observation:
    """The observation of a call that shows these variables, and perhaps a `RETURNED` value."""
    state = {name: value for name, value in shown.items() if name != RETURNED}
    return Observation(state, shown.get(RETURNED))


def is_made_by(space: StateSpace, number: int, step: Step) -> bool:
    """Whether the step's method, with what it is given, may make the call of this number."""
    call = space.calls[number]
    for frame in call.frames:
        if frame.name != step.action:
            continue
        chosen = dict(call.choices) | {
            name: arg
            for name, arg, given in zip(
                space.actions[frame.name].params, frame.args, step.args, strict=False
            )
            if given is None and arg is not None
        }
        chosen = {python_name(name): value for name, value in chosen.items()} | chosen
        pairs = zip(step.args, frame.args, strict=False)
        if all(given is None or given == arg for given, arg in pairs):
            return all(chosen.get(name) == value for name, value in step.choices)
    return False
