"""The rule for one observation: which states of the spec fit all that the code has shown.

The code may show only a part of its state, and a call may have several results. So at any time
there is a set of *candidates*: the states that the code may be in. It disagrees with the spec when
a call leaves none. `search.py` applies the rule to a history whose order is not known.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from tlaconform.drivers.observation import Observation
from tlaconform.judging.internal import Closure, InternalSteps, closure_of
from tlaconform.statespace.calls import Call
from tlaconform.statespace.space import Edge
from tlaconform.values.model import Value

Candidates = tuple[int, ...]
Kind = Literal[
    "init",
    "state",
    "result",
    "returned",
    "exception",
    "unimplemented",
    "refused",
    "accepted",
    "changed",
    "race",
    "stuck",
    "invariant",
]
"""How the code disagrees with the spec."""
_Asked = TypeVar("_Asked")
_Asked_contra = TypeVar("_Asked_contra", contravariant=True)


class Rules(Protocol[_Asked_contra]):
    """How calls and observations of one kind, such as a driver's, relate to a state space."""

    internal: InternalSteps | None = None
    """The steps that the code takes by itself, if there are any."""

    def edges_of(self, state: int, call: _Asked_contra, /) -> Sequence[Edge]:
        """The edges that the call may take from a state; none if the spec disables it there."""

    def forbids(self, state: int, call: _Asked_contra, /) -> bool:
        """Whether the code must refuse the call in a state where the spec disables it."""

    def may_wait(self, call: _Asked_contra, /) -> bool:
        """Whether the code may wait, in place of refusing the call."""
        return False

    def may_idle(self, call: _Asked_contra, /) -> bool:
        """Whether the code may return without having done anything, in place of refusing it."""
        return False

    def fitting(self, shown: Any, states: Sequence[int], /) -> Sequence[int]:
        """Those of the states that fit the `state` of an observation."""

    def result_of(self, call: _Asked_contra, edge: Edge, /) -> Value | None:
        """What the call must return if it takes this edge; None if anything will do."""
        return None

    def giving(self, result: Any, call: _Asked_contra, edges: Sequence[Edge], /) -> Sequence[Edge]:
        """Those of the call's edges that fit the `result` of an observation."""
        return edges

    def call_of(self, edge: Edge, /) -> Call | None:
        """The spec's call on an edge, if the explanation of a history is to name it."""
        return None


class Judgement(NamedTuple):
    """What the spec makes of one observation."""

    candidates: Candidates
    """The states that the code may be in now; none if it disagrees."""
    kind: Kind | None
    """How it disagrees, if it does."""
    allowed: Sequence[Edge]
    """The edges that the call might have taken."""
    taken: Sequence[Edge]
    """Those of them that fit the observation."""
    is_forbidden: bool
    """Every earlier candidate demands that the code refuse the call."""
    before: Closure
    """The states in which the call's own step may have begun."""
    after: Closure
    """Those in which the call may have ended, whether or not they fit the observation."""

    def from_candidates(self, edges: Iterable[Edge]) -> list[Edge]:
        """Those of the edges that no internal step need precede."""
        return [edge for edge in edges if self.before.arrivals[edge.source] is None]

    def path_to(self, state: int, own: Sequence[Edge] | None = None) -> tuple[int, list[Edge]]:
        """An earlier candidate, and the steps from there to a state in which the call may end.

        The call's own step is one of the edges that are `taken`, or else of the given ones.
        """
        middle, later = self.after.path_to(state)
        steps = [e for e in (self.taken if own is None else own) if e.target == middle][:1]
        start, earlier = self.before.path_to(steps[0].source if steps else middle)
        return start, [*earlier, *steps, *later]


def judge(
    rules: Rules[_Asked], candidates: Candidates, call: _Asked, observation: Observation
) -> Judgement:
    """The candidates after a call. Each candidate before it gives those of this table:

    | The call | In the candidate, the spec | Candidates, if they fit | Kind, if none is left |
    |---|---|---|---|
    | returned | enables it, with that result | the targets of those edges | `state` |
    | returned | enables it, with other results | none | `returned` |
    | returned | disables it, and demands no refusal | the candidate itself | `accepted` |
    | returned | forbids it | none, unless it may idle | `accepted` |
    | was refused | disables or forbids it | the candidate itself | `changed` |
    | was refused | enables it | none | `refused` |
    | waits | disables it, and lets it wait | the candidate itself | `changed` |
    | waits | enables it, or demands a refusal | none | `stuck` |
    | raised another error | does either | none | `exception` |

    Where the candidates fall under several rows, the first of those rows gives the kind. But the
    kind is `returned` if the state fits an edge that has another result.

    Internal steps may come first, so the table is applied to the states that they lead to as well.
    They may also follow, so what they lead to from the table's candidates is a candidate too.
    """
    before = closure_of(rules.internal, candidates)
    allowed, moving, staying, indifferent, kind = _look_up(rules, before, call, observation)
    has_returned = observation.error is None and not observation.is_waiting
    gave_result = has_returned and observation.result is not None
    if rules.internal and gave_result and _may_end(rules, allowed, observation):
        staying = [state for state in indifferent if not _has_result(rules, state, call)]

    after = closure_of(rules.internal, [*(edge.target for edge in moving), *staying])
    fitting = tuple(rules.fitting(observation.state, [*after.arrivals]) if after.arrivals else ())
    if not fitting and kind == "state" and len(moving) < len(allowed):
        kind = "returned" if _may_end(rules, allowed, observation) else kind
    on_the_way = rules.internal.leading_to(fitting, after) if rules.internal else set(fitting)
    taken = [edge for edge in moving if edge.target in on_the_way]
    verdict = None if fitting else kind
    is_forbidden = not allowed and not indifferent
    return Judgement(fitting, verdict, allowed, taken, is_forbidden, before, after)


def judge_step(
    rules: Rules[_Asked], state: int, call: _Asked, observation: Observation
) -> Sequence[Edge | None]:
    """The edges that the table of `judge` lets a call take from one state; None is to stay there.

    This is for a search, which takes the internal steps and compares the observed state itself.
    """
    _, moving, staying, _, _ = _look_up(rules, Closure({state: None}, []), call, observation)
    return (None,) if staying else moving


def judge_start(rules: Rules[Any], starts: Candidates, observation: Observation) -> Judgement:
    """The candidates before the first call: those of the starts, and of what follows, that fit."""
    states = closure_of(rules.internal, starts)
    if observation.error is not None:
        return Judgement((), "exception", (), (), False, states, states)
    fitting = tuple(rules.fitting(observation.state, [*states.arrivals]))
    return Judgement(fitting, None if fitting else "init", (), (), False, states, states)


def _look_up(
    rules: Rules[_Asked], before: Closure, call: _Asked, observation: Observation
) -> tuple[list[Edge], Sequence[Edge], list[int], list[int], Kind]:
    """The table of `judge`, before any state is compared with the observation.

    It gives the call's edges, those that it may have taken, the states where it may have taken
    none, the candidates where the spec says nothing about it, and the kind if no state fits.
    """
    allowed: list[Edge] = []
    disabling, indifferent = [], []
    for state, arrival in before.arrivals.items():
        if edges := rules.edges_of(state, call):
            allowed += edges
        else:
            disabling.append(state)
            if arrival is None and not rules.forbids(state, call):
                indifferent.append(state)

    kind: Kind
    moving: Sequence[Edge] = ()
    staying: list[int] = []
    if observation.is_waiting:
        staying = disabling if rules.may_wait(call) else []
        kind = "changed" if staying else "stuck"
    elif observation.error is None:
        moving = rules.giving(observation.result, call, allowed)
        kind = "state" if moving else "returned" if allowed else "accepted"
        staying = disabling if rules.may_idle(call) else indifferent
    elif observation.is_refusal:
        staying, kind = disabling, "changed" if disabling else "refused"
    else:
        kind = "exception"
    return allowed, moving, staying, indifferent, kind


def _may_end(rules: Rules[Any], edges: Sequence[Edge], observation: Observation) -> bool:
    """Whether one of the edges leads to a state that fits, whatever its result is."""
    ends = closure_of(rules.internal, (edge.target for edge in edges)).arrivals
    return bool(ends and rules.fitting(observation.state, [*ends]))


def _has_result(rules: Rules[_Asked], state: int, call: _Asked) -> bool:
    """Whether internal steps enable the call with a result. Code that gives one has taken them."""
    states = closure_of(rules.internal, [state]).arrivals
    edges = (edge for source in states for edge in rules.edges_of(source, call))
    return any(rules.result_of(call, edge) is not None for edge in edges)


class Outcome(NamedTuple):
    """One way in which the spec lets a call end."""

    start: int
    """The candidate from which it sets out."""
    path: list[Edge]
    """The call's own step, if it takes one, among the internal steps."""
    end: int
    result: Value | None


def outcomes(rules: Rules[_Asked], judgement: Judgement, call: _Asked) -> Iterator[Outcome]:
    """Each state and result that the allowed edges lead to, by a shortest path."""
    by_result: dict[Value | None, list[Edge]] = {}
    for edge in judgement.allowed:
        by_result.setdefault(rules.result_of(call, edge), []).append(edge)
    for result, edges in by_result.items():
        after = closure_of(rules.internal, (edge.target for edge in edges))
        with_result = judgement._replace(after=after)
        for end in after.arrivals:
            yield Outcome(*with_result.path_to(end, edges), end, result)
