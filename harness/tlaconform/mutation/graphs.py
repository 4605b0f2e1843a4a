"""Why a state machine's mutant goes unnoticed: how its graph differs from the spec's."""

from __future__ import annotations

from collections.abc import Collection

from tlaconform.statespace.difference import Surplus, compare_graphs
from tlaconform.statespace.graph import Graph

SAME = "TLC finds the same transitions with it"


def is_identical(graph: Graph, other: Graph) -> bool:
    """Whether the code would be asked exactly the same of both graphs."""
    ours, theirs = (
        (each.variables, each.constants, each.origin.extent, each.part_since())
        for each in (graph, other)
    )
    return ours == theirs


def why_unnoticed(spec: Graph, mutant: Graph, hidden: Collection[str], *, ignores: bool) -> str:
    """Why the code agrees with a mutant too. `ignores` says that some paths are not compared."""
    difference = compare_graphs(spec, mutant)
    if difference.has_same_steps:
        if any(side.has_disabled_calls() for side in difference):
            return "it changes only which disabled calls are offered, and the code refuses those"
        return SAME
    if hidden:
        difference = compare_graphs(spec, mutant, hidden=hidden)
    if difference.has_same_steps:
        return f"it changes only what state() leaves out: {', '.join(hidden)}"
    lost, added = difference
    loses, adds = lost.initial or lost.edges, added.initial or added.edges
    if loses and adds:
        unseen = ", or they differ only in ignored paths" if ignores else ""
        return f"it changes {_named(lost, added)}, but the code fits both{unseen}"
    if adds:
        return f"it only adds {_named(added)}, which the code takes too or need not take"
    if loses:
        return f"it only loses {_named(lost)}, {_why_not_missed(lost, mutant, hidden)}"
    return f"it changes only which states this {spec.origin.extent} run visits"


def _why_not_missed(lost: Surplus, mutant: Graph, hidden: Collection[str]) -> str:
    if not lost.edges:
        return "so the code is never started in them"
    if not (gone := [edge for edge in lost.edges if not lost.other_enables(edge)]):
        return "and the code takes another result of the same call"
    # Where variables are hidden, one of the states that look alike may disable an enabled call.
    is_disabled = any(map(lost.other_disables, lost.edges if hidden else gone))
    if is_disabled or not mutant.has_disabled_calls:
        return "and no `rejects` demands that the code refuse them"
    return "which are no longer offered, so the code need not refuse them"


def _named(*sides: Surplus) -> str:
    actions = sorted({side.action_of(edge) for side in sides for edge in side.edges})
    more = " and others" if actions[3:] else ""
    return f"steps of {', '.join(actions[:3])}{more}" if actions else "initial states"
