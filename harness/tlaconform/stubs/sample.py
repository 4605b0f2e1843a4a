"""The first states of a model, and how many states a suite can afford to explore.

One search serves for both. It goes on past the sample only until TLC has found more states than a
suite is to have, which is long before it has explored so many.
"""

from __future__ import annotations

import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError
from tlaconform.explore.checker import why_checker_is_needed
from tlaconform.explore.failures import TlcError
from tlaconform.explore.labels import rename_false_stutters
from tlaconform.explore.live import BOUNDS, LiveSpace, live_space
from tlaconform.explore.states import explore_states, with_machine
from tlaconform.project.model import Model
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Extent
from tlaconform.tlc.link import UnfitJarError

Size = Literal["small", "large", "slow", "unknown"]
"""Whether a model is within a `Limit`, has more states, or would take more time."""
_LEAST_STEP = 200


class Limit(NamedTuple):
    """The most states that a suite is to explore, and how long TLC may take for them."""

    states: int
    seconds: float


class Sample(NamedTuple):
    """A graph of as many states as the model's settings allow, and what lies beyond it."""

    graph: Graph
    size: Size


class _Mark(NamedTuple):
    """How far a search has got."""

    explored: int
    found: int
    """The states within the constraints, whether explored or not."""
    time: float


def sample_of(model: Model, limit: Limit | None) -> Sample:
    """Only the link can go on with a search, so without it the size is unknown."""
    if limit and not why_checker_is_needed(model):
        with suppress(UnfitJarError):
            return with_machine(model, False, (), partial(_sample, limit))
    return Sample(explore_states(model, refusals=False), "unknown")


def is_timeout(error: TlaconformError) -> bool:
    return isinstance(error, TlcError) and error.failure.kind == "timeout"


def _sample(limit: Limit, machine: Machine) -> Sample:
    """The search is too short to repay Java's optimising compiler."""
    with live_space(machine, keywords=[*BOUNDS, "VIEW"], is_long=False) as space:
        count, graph = machine.model.settings.max_states or limit.states, space.graph
        marks = [_Mark(0, 0, time.monotonic())]
        for explored in count // 2, count:
            for _ in space.search(explored):
                pass
            found = sum(map(space.is_explored, range(graph.state_count)))
            marks.append(_Mark(explored, found, time.monotonic()))
        extent: Extent = "complete" if space.is_whole else "bounded"
        size = "small" if space.is_whole else _size(space, limit, marks)
    graph.origin = replace(space.origin, extent="sampled" if machine.random_operators else extent)
    rename_false_stutters(graph)
    return Sample(graph, size)


def _size(space: LiveSpace, limit: Limit, marks: list[_Mark]) -> Size:
    """Go on with the search, but add nothing to the graph."""
    link, (start, before, last) = space.link, marks
    in_graph = last.found
    while last.explored < last.found <= limit.states:
        if last.time - start.time > limit.seconds:
            return "slow"
        growth = (last.found - before.found) / (last.explored - before.explored)
        needed = int((limit.states - last.found) / max(growth, 1))
        explored = last.explored + max(_LEAST_STEP, min(needed, last.explored))
        try:
            with space.evaluator.explaining():
                for _ in link.search(explored):
                    link.new_states.clear()
        except TlaconformError as error:
            return "slow" if is_timeout(error) else "unknown"
        before, last = last, _Mark(explored, in_graph + len(link.admitted), time.monotonic())
    if last.found <= limit.states:
        return "small"
    pace = (last.time - marks[1].time) / (last.explored - marks[1].explored)
    seconds = last.time - start.time + pace * (limit.states - last.explored)
    return "slow" if seconds > limit.seconds else "large"
