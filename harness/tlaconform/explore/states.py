"""From a model to its transition graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from tlaconform.actions.machine import Machine
from tlaconform.actions.picks import CALL_REGISTER
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import explain, is_ours
from tlaconform.explore.transitions import TransitionReader
from tlaconform.explore.wrapper import run_wrapper
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_DEPTH
from tlaconform.statespace.calls import STUTTER
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Origin
from tlaconform.tlc.messages import Failure

Progress = Callable[[int], None]
"""Told how many states or cases have been found so far."""

_KEPT = ("INVARIANT", "CONSTRAINT", "ACTION_CONSTRAINT", "VIEW")
_SET_ASIDE = {
    "SYMMETRY": "SYMMETRY is set aside, since it puts steps in TLC's graph that cannot happen",
    "PROPERTY": "PROPERTY is set aside: only invariants are checked",
    "POSTCONDITION": "POSTCONDITION is set aside: only invariants are checked",
}
_GAVE_UP = 'the spec ends the search early, as TLCSet("exit", TRUE) does'
_NO_START = "check it against the constants that this config gives"
_LARGE = 70_000
_STATES_SEARCHED_FOR_A_CAUSE = 5_000


class _Large(Exception):
    """So many edges are in sight that it pays to start again, with Java's slower, better JIT."""


def explore_states(model: Model, *, refusals: bool, progress: Progress | None = None) -> Graph:
    """With `refusals` the graph holds the disabled calls too, which takes TLC longer."""
    graph = None if refusals else CacheEntry(Graph, model, model.cache_key, True).load()
    if graph is None:
        entry = CacheEntry(Graph, model, model.cache_key, refusals)
        graph = entry.get(lambda: _search(model, refusals, progress))
    graph.origin = replace(graph.origin, tool=model.tlc.description)
    return graph


def _search(model: Model, refusals: bool, progress: Progress | None) -> Graph:
    """Try the fastest and most telling wrapper first, and a plainer one where TLC trips on it."""
    machine, whole_states = Machine(model, offers=refusals), False
    notices = [text for keyword, text in _SET_ASIDE.items() if model.config.names(keyword)]
    split, long_run = True, False
    while True:
        origin = Origin(model.spec.root.name, "", notices=(*notices, *machine.notices))
        graph = Graph(origin, model.variables, disabled={} if refusals else None)
        try:
            failure = _run(machine, graph, whole_states, long_run, progress)
        except _Large:
            long_run = True
            continue
        if failure is None:
            return graph
        ours = is_ours(failure, machine.staging)
        if ours and not whole_states:
            whole_states = True  # a variable's old and new values cannot be compared
        elif split and (ours or failure.kind == "parse"):
            machine, split = Machine(model, offers=refusals, split=False), False
            notices.append("the next-state action cannot be split, so it is one action")
        else:
            error = explain(failure, model, machine.staging)
            if model.settings.simulate and failure.kind == "evaluation" and not failure.positions:
                _search_for_cause(model, error)
            raise error


def _search_for_cause(model: Model, error: TlaconformError) -> None:
    """In a simulation, TLC 2.15 says neither where an error is nor, often, what it is."""
    nearby = replace(model.settings, simulate=None, max_states=_STATES_SEARCHED_FOR_A_CAUSE)
    _search(Model(nearby), False, None)
    error.fix = "a newer TLC says where: see `tlaconform install-tlc`"


def _run(
    machine: Machine, graph: Graph, whole_states: bool, long_run: bool, progress: Progress | None
) -> Failure | None:
    model, settings = machine.model, machine.model.settings
    reader = TransitionReader(machine, graph)

    def on_lines(lines: list[str]) -> bool:
        if progress:
            progress(reader.state_count)
        if not (long_run or settings.simulate) and reader.edges_in_sight > _LARGE:
            raise _Large
        return reader.feed(lines)

    options = []
    if settings.simulate:
        options = ["-simulate", f"num={settings.simulate}", "-seed", str(settings.seed)]
        options += ["-depth", str(settings.depth or DEFAULT_DEPTH)]
    context = {
        "init": machine.init,
        "next": machine.next,
        "variables": model.variables,
        "register": CALL_REGISTER,
        "offers": graph.disabled is not None,
        "whole_states": whole_states,
    }
    kept = [f"{keyword} {name}" for keyword in _KEPT for name in model.config.names(keyword)]
    config = [*machine.overrides, *kept]
    outcome = run_wrapper(
        model,
        machine.staging,
        "machine.tla.j2",
        context,
        on_lines,
        config=config,
        options=options,
        long_run=long_run,
    )
    if outcome.failure:
        return outcome.failure
    graph.origin = replace(graph.origin, notices=(*graph.origin.notices, *outcome.notices))
    counted = None if settings.simulate else outcome.distinct_states
    gave_up = counted not in (None, reader.state_count)
    if gave_up:  # and its last state may lack edges
        graph.origin = replace(graph.origin, notices=(*graph.origin.notices, _GAVE_UP))
    else:
        reader.finish()
    if settings.simulate or machine.random_operators:
        graph.origin = replace(graph.origin, extent="sampled")
    elif outcome.stopped or gave_up:
        graph.origin = replace(graph.origin, extent="bounded")
    if not graph.initial:
        raise machine.error("no state satisfies the initial predicate", _NO_START, "INIT")
    found = reader.lines.constants
    graph.constants = {name: found[name] for name in model.constants if name in found}
    graph.actions = machine.actions
    _rename_false_stutters(graph)
    return None


def _rename_false_stutters(graph: Graph) -> None:
    """Name a step that changes a variable after its definition, if the text took it for a stutter.

    The text can mislead, as where an instance is given an action for a parameter.
    """
    stutters = {number for number, call in enumerate(graph.calls) if call.optional}
    moving = {
        graph.edge_call[edge]
        for state in (graph.expanded if stutters else ())
        for edge in graph.edges(state)
        if graph.edge_target[edge] != state and graph.edge_call[edge] in stutters
    }
    chains = {graph.calls[each].names for each in moving}
    for number in stutters:
        call = graph.calls[number]
        if call.names in chains:
            if call.frames[-1].name == STUTTER:
                call = call._replace(frames=call.frames[:-1], below=max(0, call.below - 1))
            graph.calls[number] = call._replace(optional=False)
            action = graph.actions[call.action.name]
            choices = tuple(dict.fromkeys([*action.choices, *dict(call.choices)]))
            graph.actions[action.name] = replace(
                action, is_step=True, optional=False, choices=choices
            )
