"""Whole paths, for faults that depend on history: seeded random ones, and recorded ones."""

from __future__ import annotations

from random import Random

from tlaconform.checking.session import Session
from tlaconform.drivers.moves import Move
from tlaconform.statespace.graph import Graph

_FEWEST, _MOST = 10, 50
_SHORTEST, _LONGEST = 60, 500
_LONG_WALK = 5
"""How many times as long every tenth walk is."""
_REFUSAL_SHARE = 0.15
_IDLE_STEPS = 10
"""How long a walk stays in a state that it cannot leave."""


def default_count(graph: Graph) -> int:
    return min(max(len(graph.edge_call), _FEWEST), _MOST)


def wander(session: Session, random: Random, number: int) -> None:
    graph, rules = session.rig.graph, session.rig.rules
    routes = graph.routes
    length = min(max(_SHORTEST, 2 * routes.depth[routes.order[-1]]), _LONGEST)
    length *= 1 if number % 10 else _LONG_WALK
    idle = 0

    def leads_to(state: int, move: Move) -> list[int]:
        return [graph.edge_target[edge] for edge in rules[state][move]]

    for _ in range(length):
        kept = session.trail.kept
        state = random.choice(kept)
        moves = rules.enabled(state)
        # In a sampled or bounded graph, most moves lead to a state that ends the walk.
        moves = [m for m in moves if any(graph.first[t] >= 0 for t in leads_to(state, m))] or moves
        idle = idle + 1 if all(leads_to(state, move) == [state] for move in moves) else 0
        refusals = [m for m in rules.forbidden(state) if all(rules.forbids(s, m) for s in kept)]
        if refusals and (not moves or random.random() < _REFUSAL_SHARE):
            moves = refusals
        if not moves or idle > _IDLE_STEPS or not session.step(random.choice(moves)):
            return


def repeat(session: Session, edges: list[int]) -> None:
    """Follow a recorded behaviour for as long as the code makes the same choices."""
    graph, rules = session.rig.graph, session.rig.rules
    for edge in edges:
        move = rules.own[graph.edge_call[edge]]
        if not (move and session.step(move) and graph.edge_target[edge] in session.trail.kept):
            return
