"""Holding what the code showed on a failing call against the nearest thing that the spec allows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.driving.context import DriverContext
from tlaconform.judging.internal import MOST_STATES
from tlaconform.judging.judge import Judgement, Kind, Outcome, outcomes
from tlaconform.judging.mismatch import RETURNED, differing
from tlaconform.statespace.calls import Valuation
from tlaconform.values.compare import Difference, Distance, distance

_MOST_COMPARED = 200
_KINDS_THAT_SHOW_A_STATE = ("init", "state", "returned", "accepted", "changed")


class Comparison(NamedTuple):
    """The two sides of a mismatch."""

    nearest: Outcome
    allowed: list[Valuation]
    """What the driver would show of each outcome, the nearest first."""
    actual: Valuation | None
    differences: list[Difference]


def nearest_allowed(
    context: DriverContext,
    kind: Kind,
    observation: Observation,
    judgement: Judgement,
    move: Move | None,
    ways: Sequence[Outcome] = (),
) -> Comparison:
    """The two sides for a report, once `judge` has found the mismatch.

    Without a move, it is the start or the end of a driver that has failed. After a crash, the
    `ways` that the spec allows are given.
    """
    observer = context.observer
    is_recovery = bool(ways)
    ways = ways or _outcomes(context, kind, judgement, move)
    by_look: dict[object, tuple[Valuation, Outcome]] = {}
    for way in ways:
        shown = observer.valuation(observer.visible[way.end])
        shown = shown if way.result is None else {RETURNED: way.result} | shown
        by_look.setdefault(tuple(shown.values()), (shown, way))
    allowed = [*by_look.values()]
    actual = _actual(context, observation, ways, move) if kind in _KINDS_THAT_SHOW_A_STATE else None
    if actual is None:
        return Comparison(allowed[0][1], [shown for shown, _ in allowed], None, [])
    if len(allowed) > 1:
        allowed.sort(key=lambda pair: _distance(kind, differing(pair[0], actual or {})))
    if is_recovery and any(entry.what in ("does", "sends") for entry in observation.timeline):
        _put_torn_step_first(context, allowed, actual)
    nearest, way = allowed[0]
    actual = {name: value for name, value in actual.items() if name in nearest}
    return Comparison(way, [shown for shown, _ in allowed], actual, differing(nearest, actual))


def _put_torn_step_first(
    context: DriverContext, allowed: list[tuple[Valuation, Outcome]], actual: Valuation
) -> None:
    """If a killed call has done a part of its step, the rest of that step is the broken rule."""

    def is_taken(way: Outcome) -> bool:
        moves = (context.rules.move_of_call[edge.call] for edge in way.path)
        return any(move and not move.is_crash for move in moves)

    taken = next((at for at, (_, way) in enumerate(allowed) if is_taken(way)), 0)
    nearest, other = (differing(allowed[at][0], actual) for at in (0, taken))
    is_begun = {place.path for place in nearest} - {place.path for place in other}
    if is_begun or distance(nearest) == distance(other):
        allowed.insert(0, allowed.pop(taken))


def _distance(kind: Kind, found: list[Difference]) -> tuple[bool, Distance]:
    """An outcome is nearer if it differs only as the kind says: in its result, or in its state."""
    differs_elsewhere = any((place.name == RETURNED) != (kind == "returned") for place in found)
    return differs_elsewhere, distance(found)


def _outcomes(
    context: DriverContext, kind: Kind, judgement: Judgement, move: Move | None
) -> list[Outcome]:
    most = MOST_STATES if context.rules.internal else _MOST_COMPARED
    if move and judgement.allowed and kind != "changed":
        return [*islice(outcomes(context.rules, judgement, move), most)]
    before = judgement.before
    states = [*before.arrivals]
    if move:  # a refusal is right only where the spec disables the call
        states = [state for state in states if not context.rules.edges_of(state, move)]
    return [Outcome(*before.path_to(state), state, None) for state in states[:most]]


def _actual(
    context: DriverContext, observation: Observation, ways: Sequence[Outcome], move: Move | None
) -> Valuation | None:
    observer, results = context.observer, {way.result for way in ways if way.result is not None}
    try:
        states = [way.end for way in ways]
        shown = observer.valuation(observer.read(observation.state, states, to_show=True))
        if move and results:
            return {RETURNED: context.results.read(observation.result, move, results)} | shown
    except ReadingFailed:  # as it is, the code has accepted what it must refuse
        return None
    return shown
