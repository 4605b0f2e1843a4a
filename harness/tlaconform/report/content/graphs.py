"""Which states and transitions to draw: all of a small graph, or those around a failure."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.mismatch import Mismatch
from tlaconform.report.document import REFUSAL, Arrow, StateGraph
from tlaconform.statespace.calls import call_text
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge

_SMALL_STATES, _SMALL_EDGES = 48, 200
_STEPS_BEFORE = 3
_COLUMNS, _PER_COLUMN, _BESIDE_TRACE = 5, 8, 4


def part_to_draw(result: SuiteResult, mismatch: Mismatch | None) -> StateGraph | None:
    graph = result.behaviour
    if not isinstance(graph, Graph) or not graph.initial:
        return None
    trace = _states_along(graph, mismatch) if mismatch else []
    whole = graph.state_count <= _SMALL_STATES and graph.edge_count <= _SMALL_EDGES
    if whole:
        depth = graph.routes.depth
        columns = [[s for s in graph.routes.order if depth[s] == d] for d in range(max(depth) + 1)]
    else:
        columns = _around(graph, trace[-_STEPS_BEFORE - 1 :], result.failed_edges)
    arrows = _arrows(graph, {state for column in columns for state in column}, result.failed_edges)
    part = StateGraph(graph, whole, columns, arrows, trace)
    if mismatch and trace:
        _mark_trace(part, mismatch)
    return part


def _states_along(graph: Graph, mismatch: Mismatch) -> list[int]:
    """The state after each step of the mismatch's trace; none if it starts in no initial state."""
    trace = [*islice((s for s in graph.initial if graph.valuation(s) == mismatch.initial), 1)]
    for step in mismatch.trace if trace else ():
        near = (trace[-1], *graph.successors(trace[-1]))
        trace.append(next((s for s in near if graph.valuation(s) == step.state), trace[-1]))
    return trace


def _failed_first(graph: Graph, sources: Iterable[int], failed: frozenset[int]) -> list[Edge]:
    edges = (edge for source in sources for edge in graph.edges_from(source))
    return sorted(edges, key=lambda edge: edge.number not in failed)


def _around(graph: Graph, trace: list[int], failed: frozenset[int]) -> list[list[int]]:
    """The end of the trace, each state with some of its successors; or else the first states."""
    on_trace = [*dict.fromkeys(trace)]
    columns, seen = [on_trace[:1] or graph.initial[:_PER_COLUMN]], set(on_trace)
    seen.update(columns[0])
    while len(columns) < (len(on_trace) + 1 if on_trace else _COLUMNS):
        own = on_trace[len(columns) : len(columns) + 1]
        sources = [on_trace[len(columns) - 1]] if on_trace else columns[-1]
        targets = dict.fromkeys(edge.target for edge in _failed_first(graph, sources, failed))
        room = _BESIDE_TRACE if on_trace and len(columns) != len(on_trace) - 1 else _PER_COLUMN - 1
        others = [state for state in targets if state not in seen][:room]
        if not (column := [*others[: len(others) // 2], *own, *others[len(others) // 2 :]]):
            break
        columns.append(column)
        seen.update(column)
    return columns


def _arrows(graph: Graph, states: set[int], failed: frozenset[int]) -> dict[tuple[int, int], Arrow]:
    arrows: dict[tuple[int, int], Arrow] = {}
    for state in sorted(states):
        for edge in _failed_first(graph, [state], failed):
            if edge.target in states:
                arrow = arrows.setdefault((state, edge.target), Arrow({}))
                arrow.fails |= edge.number in failed
                arrow.calls[call_text(*graph.calls[edge.call].action, 40)] = None
    return arrows


def _mark_trace(part: StateGraph, mismatch: Mismatch) -> None:
    at_call = bool(mismatch.trace) and not (
        mismatch.function == "restore" or mismatch.is_after_trace or mismatch.kind == "invariant"
    )
    drawn = {state for column in part.columns for state in column}
    for number, step in enumerate(mismatch.trace, 1):
        ends = part.trace[number - 1], part.trace[number]
        fails = at_call and number == len(mismatch.trace)
        if fails and step.disabled and ends[0] in drawn:
            ends, part.arrows[ends[0], REFUSAL] = (ends[0], REFUSAL), Arrow({})
            after = next(at for at, column in enumerate(part.columns) if ends[0] in column) + 1
            if after == len(part.columns):
                part.columns.append([])
            part.columns[after].insert(len(part.columns[after]) // 2, REFUSAL)
        if (arrow := part.arrows.get(ends)) and (fails or not step.disabled):
            arrow.calls = {call_text(step.action, step.args, 40): None} | arrow.calls
            arrow.on_trace, arrow.fails = True, arrow.fails or fails
    part.faulty = None if at_call else part.trace[-1]
