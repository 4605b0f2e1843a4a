"""When internal steps that could not be followed may explain what the code did.

The search for internal steps stops at `max-internal`, and at states whose steps are unknown, as
beyond a `CONSTRAINT`. The code may have gone on from there, so a failure is then no mismatch.
"""

from __future__ import annotations

import math

from tlaconform.checking.context import ReplayContext
from tlaconform.checking.internal import Closure
from tlaconform.checking.mismatch import differing
from tlaconform.checking.tracker import Judgement
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed


def is_cut(judgement: Judgement) -> bool:
    """Whether a bound ended one of the searches for this call's internal steps."""
    return bool(judgement.before.cut or judgement.after.cut)


def may_lack_candidates(judgement: Judgement) -> bool:
    """Whether the code may be in a state beyond the bound, though what it showed does fit."""
    if judgement.before.cut and len(judgement.candidates) > 1:
        return True
    return not set(judgement.after.cut).isdisjoint(judgement.candidates)


def may_have_left_the_model(
    context: ReplayContext, judgement: Judgement, observation: Observation
) -> bool:
    """Whether the code's internal steps may have gone through a state whose steps are unknown."""
    closures = judgement.before, judgement.after
    return any(_leads_outside(context, closure, observation) for closure in closures)


def _leads_outside(context: ReplayContext, closure: Closure, observation: Observation) -> bool:
    """One kind of unknown state does not count, or else no fault in such a model could be found.

    A step like resending can be repeated until it leaves any model. Where it does, and the code
    shows something that is nearer to a state inside, the code has not repeated it that often.
    """
    graph, observer = context.graph, context.observer
    outside = [state for state in closure.arrivals if not graph.is_explored(state)]
    if not outside:
        return False
    try:
        shown = observer.valuation(observer.read(observation.state, [*closure.arrivals]))
    except ReadingFailed:
        return False

    def distance(state: int) -> int:
        return len(differing(observer.valuation(observer.visible[state]), shown))

    nearest = min(map(distance, closure.arrivals.keys() - outside), default=math.inf)
    if any(distance(state) <= nearest for state in outside):
        return True
    paths = [{edge.call for edge in closure.path_to(state)[1]} for state in outside]
    edges = map(graph.edge, graph.edges_making(set[int]().union(*paths)))
    repeatable = {edge.call for edge in edges if edge.call in graph.enabled_calls(edge.target)}
    return any(map(repeatable.isdisjoint, paths))
