"""Why a state machine's mutant goes unnoticed: how its graph differs from the spec's."""

from __future__ import annotations

from collections.abc import Collection

from tlaconform.traces.graph import Frame, Graph, transitions
from tlaconform.values.model import Value

SAME = "TLC finds the same transitions with it"
_State = tuple[Value, ...]
_Step = tuple[_State, Frame, _State] | tuple[_State]
"""A transition, or an initial state."""


def is_identical(graph: Graph, other: Graph) -> bool:
    """Whether the code would be asked exactly the same of both."""
    parts = ["variables", "constants", "values", "states", "initial", "calls", "expanded"]
    parts += ["first", "last", "edge_call", "edge_target", "disabled"]
    same = all(getattr(graph, part) == getattr(other, part) for part in parts)
    return same and graph.origin.extent == other.origin.extent


def why_unnoticed(spec: Graph, mutant: Graph, hidden: Collection[str], ignores: bool) -> str:
    """For a mutant that the code agrees with. `ignores` says that some paths are not compared."""
    if _steps(spec, ()) == _steps(mutant, ()):
        return SAME
    old, new = _steps(spec, hidden), _steps(mutant, hidden)
    if old == new:
        return f"it changes only what state() leaves out: {', '.join(hidden)}"
    if spec.origin.extent != "complete":
        return f"the code agrees with it on this {spec.origin.extent} part of the model"
    if new < old:
        return f"it only loses {_named(old - new)}, and no `rejects` tests a call that it disables"
    if old < new:
        return f"it only adds {_named(new - old)}, which the code takes too or need not take"
    unseen = ", or they differ only in ignored paths" if ignores else ""
    return f"it changes {_named(old ^ new)}, but the code fits both{unseen}"


def _steps(graph: Graph, hidden: Collection[str]) -> set[_Step]:
    shown = [at for at, name in enumerate(graph.variables) if name not in hidden]
    states = [tuple(graph.values[state[at]] for at in shown) for state in graph.states]
    found: set[_Step] = {(states[each],) for each in graph.initial}
    found.update((states[a], action, states[b]) for a, action, b in transitions(graph))
    return found


def _named(steps: set[_Step]) -> str:
    actions = sorted({step[1].name for step in steps if len(step) == 3})
    if any(len(step) == 1 for step in steps):
        return "initial states"
    return f"steps of {', '.join(actions[:3])}{' and others' if actions[3:] else ''}"
