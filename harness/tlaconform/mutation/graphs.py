"""Why a state machine's mutant goes unnoticed: how its graph differs from the spec's."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from tlaconform.statespace.calls import Frame
from tlaconform.statespace.graph import Graph, transitions
from tlaconform.values.model import Value

SAME = "TLC finds the same transitions with it"
_State = tuple[Value, ...]


class _Step(NamedTuple):
    """A transition. An initial state is one without a source or a call."""

    source: _State | None
    call: Frame | None
    target: _State


class _View:
    """A graph by its values, without some variables."""

    def __init__(self, graph: Graph, hidden: Collection[str] = ()) -> None:
        shown = [at for at, name in enumerate(graph.variables) if name not in hidden]
        states = [tuple(graph.values[state[at]] for at in shown) for state in graph.states]
        self.sources = {None, *(states[each] for each in graph.expanded)}
        self.steps = {_Step(None, None, states[each]) for each in graph.initial}
        self.steps.update(_Step(states[a], call, states[b]) for a, call, b in transitions(graph))
        self.disabled = {
            (states[state], graph.calls[call].action)
            for state, calls in (graph.disabled or {}).items()
            for call in calls
        }
        # A part of an action may be disabled where the action as a whole is not.
        if not hidden:
            self.disabled -= {step[:2] for step in self.steps}

    def beyond(self, other: _View) -> set[_Step]:
        """The steps that the other lacks, from states that it has. The rest follow from these."""
        return {step for step in self.steps - other.steps if step.source in other.sources}


def is_identical(graph: Graph, other: Graph) -> bool:
    """Whether the code would be asked exactly the same of both."""
    parts = ["variables", "constants", "values", "states", "initial", "calls", "expanded"]
    parts += ["first", "last", "edge_call", "edge_target", "disabled"]
    same = all(getattr(graph, part) == getattr(other, part) for part in parts)
    return same and graph.origin.extent == other.origin.extent


def why_unnoticed(spec: Graph, mutant: Graph, hidden: Collection[str], *, ignores: bool) -> str:
    """For a mutant that the code agrees with. `ignores` says that some paths are not compared."""
    old, new = _View(spec), _View(mutant)
    if old.steps == new.steps:
        offers = "it changes only which disabled calls are offered, and the code refuses those"
        return SAME if old.disabled == new.disabled else offers
    if hidden:
        old, new = _View(spec, hidden), _View(mutant, hidden)
    if old.steps == new.steps:
        return f"it changes only what state() leaves out: {', '.join(hidden)}"
    lost, added = old.beyond(new), new.beyond(old)
    if lost and added:
        unseen = ", or they differ only in ignored paths" if ignores else ""
        return f"it changes {_named(lost | added)}, but the code fits both{unseen}"
    if added:
        return f"it only adds {_named(added)}, which the code takes too or need not take"
    if not lost:
        return f"it changes only which states this {spec.origin.extent} run visits"
    calls = {step[:2] for step in lost}
    if all(step.call is None for step in lost):
        why = "so the code is never started in them"
    elif calls <= {step[:2] for step in new.steps}:
        why = "and the code takes another result of the same call"
    elif mutant.disabled is None or calls & new.disabled:
        why = "and no `rejects` demands that the code refuse them"
    else:
        why = "which are no longer offered, so the code need not refuse them"
    return f"it only loses {_named(lost)}, {why}"


def _named(steps: set[_Step]) -> str:
    actions = sorted({step.call.name for step in steps if step.call})
    more = " and others" if actions[3:] else ""
    return f"steps of {', '.join(actions[:3])}{more}" if actions else "initial states"
