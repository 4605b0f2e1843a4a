"""From a model to its graph: all of it, the part within a bound, or a random sample."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from random import Random
from typing import TypeVar

from tlaconform.actions.machine import Machine
from tlaconform.explore.checker import check_model, reads_level, why_checker_is_needed
from tlaconform.explore.choices import choices_of
from tlaconform.explore.conditional import require_conditional_properties
from tlaconform.explore.failures import TlcError
from tlaconform.explore.labels import rename_false_stutters
from tlaconform.explore.live import BOUNDS, LiveSpace, live_space
from tlaconform.explore.nodes import add_set_of_nodes
from tlaconform.explore.properties import conditional_notices
from tlaconform.explore.witnessed import WitnessedSpace
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_DEPTH, Settings
from tlaconform.statespace.declarations import NODES, Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Extent
from tlaconform.syntax.config import BOUND_KEYWORDS
from tlaconform.tlc.link import NO_LIMIT, Steps, UnfitJarError

OnGrowth = Callable[[Graph], None]
"""Is shown the graph so far, again and again. After a fresh start, that is another object."""

_T = TypeVar("_T")
_log = logging.getLogger(__name__)
_SECONDS_TO_START = 10.0
"""TLC may take so long to load a spec and list its initial states, however small a budget is."""
MOST_INITIAL = 100_000
"""Where TLC only follows the code, it lists no more initial states than this."""
_SET_ASIDE = {
    "SYMMETRY": "SYMMETRY is set aside, since it puts steps in TLC's graph that cannot happen",
    "POSTCONDITION": "POSTCONDITION is set aside, since it is about TLC's own search",
}


def explore_states(
    model: Model,
    *,
    refusals: bool,
    declarations: Declarations = (),
    on_growth: OnGrowth | None = None,
) -> Graph:
    """With `refusals` the graph holds the disabled calls too, which takes TLC longer.

    Its calls hold the values of the expressions among the `declarations`.
    """
    has_expressions = any(each.text and each.member != NODES for each in declarations)
    key = model.cache_key, [(e.member, e.action, e.text) for e in declarations if has_expressions]
    graph = None if refusals else CacheEntry(Graph, model, key, True).load()
    if graph is None:
        entry, show = CacheEntry(Graph, model, key, refusals), on_growth or (lambda _: None)
        graph = entry.get(lambda: _explore(model, refusals, declarations, show))
    graph.origin = replace(graph.origin, tool=model.tlc.description)
    add_set_of_nodes(model, graph, declarations)
    return graph


def use_live_space(
    model: Model,
    refusals: bool,
    budget: float,
    use: Callable[[WitnessedSpace], None],
    declarations: Declarations = (),
) -> bool:
    """Give `use` a state space that TLC explores on demand; False if the link cannot serve.

    Afterwards its graph says whether it has turned out to be complete.
    """
    if why_checker_is_needed(model):
        return False
    timeout = model.settings.timeout or max(budget, _SECONDS_TO_START)
    with ExitStack() as stack:

        def start(machine: Machine) -> tuple[Machine, WitnessedSpace]:
            space = WitnessedSpace.opened(
                machine, most_initial=MOST_INITIAL, keywords=BOUNDS, timeout=timeout, is_long=True
            )
            return machine, stack.enter_context(space)

        try:
            machine, space = with_machine(model, refusals, declarations, start, narrows=True)
        except UnfitJarError:
            return False
        add_set_of_nodes(model, space.graph, declarations)
        use(space)
    require_conditional_properties(model, space.graph)
    depends_on_the_walks = _is_drawn(machine) or reads_level(model) or space.graph.unlisted
    if space.is_whole and space.knows_all_initial_states and not depends_on_the_walks:
        space.graph.origin = replace(space.origin, extent="complete")
    return True


def checkers_graph(
    model: Model,
    refusals: bool,
    on_growth: OnGrowth = lambda _: None,
    declarations: Declarations = (),
) -> Graph:
    """The same graph as `explore_states` gives, found by TLC's own model checker."""
    search = partial(_graph, check_model, on_growth)
    return with_machine(model, refusals, declarations, search)


def with_machine(
    model: Model,
    refusals: bool,
    declarations: Declarations,
    use: Callable[[Machine], _T],
    *,
    narrows: bool = False,
) -> _T:
    """Use the model with `Next` split into its actions, or whole if TLC trips on the split."""
    notices = [text for keyword, text in _SET_ASIDE.items() if model.config.names(keyword)]
    machine = Machine(model, offers=refusals, narrows=narrows, declarations=declarations)
    machine.notices[:0] = notices
    try:
        return use(machine)
    except TlcError as error:
        if not (error.is_in_rewrite or error.failure.kind == "parse"):
            raise
        _log.debug("TLC fails on the split Next: %s", error.failure.message)
    machine = Machine(
        model, offers=refusals, split=False, narrows=narrows, declarations=declarations
    )
    machine.notices[:0] = [*notices, "the next-state action cannot be split, so it is one action"]
    return use(machine)


def _explore(
    model: Model, refusals: bool, declarations: Declarations, on_growth: OnGrowth
) -> Graph:
    if needed := why_checker_is_needed(model):
        reason = f"the spec uses {needed}"
    else:
        try:
            search = partial(_graph, _ask_link, on_growth)
            return with_machine(model, refusals, declarations, search)
        except UnfitJarError as error:
            _log.debug("the link cannot run: %s", error)
            reason = "this jar cannot answer questions while it runs"
    graph = checkers_graph(model, refusals, on_growth, declarations)
    notice = f"{reason}, so TLC's own model checker found the states, which is slower"
    graph.origin = replace(graph.origin, notices=(*graph.origin.notices, notice))
    return graph


def _graph(
    search: Callable[[Machine, OnGrowth], Graph], on_growth: OnGrowth, machine: Machine
) -> Graph:
    graph = search(machine, on_growth)
    graph.choices = choices_of(machine)
    if machine.model.settings.simulate or _is_drawn(machine):
        graph.origin = replace(graph.origin, extent="sampled")
    rename_false_stutters(graph)
    try:
        require_conditional_properties(machine.model, graph)
    except UnfitJarError:
        notices = *graph.origin.notices, *conditional_notices(machine.model)
        graph.origin = replace(graph.origin, notices=notices)
    return graph


def _is_drawn(machine: Machine) -> bool:
    """Whether chance decides which steps TLC finds, or which states it goes on from."""
    model = machine.model
    names = (name for keyword in BOUND_KEYWORDS for name in model.config.names(keyword))
    bounds = filter(None, map(model.binding_of, names))
    return bool(machine.random_operators or model.random_operators(bounds))


def _ask_link(machine: Machine, on_growth: OnGrowth) -> Graph:
    settings = machine.model.settings
    keywords = BOUNDS if settings.simulate else [*BOUNDS, "VIEW"]
    is_one_of_many = machine.model.variants is not None
    with live_space(machine, keywords=keywords, is_long=not is_one_of_many) as space:
        if settings.simulate:
            _simulate(space, settings, bool(machine.random_operators), on_growth)
        else:
            for _ in space.search(min(settings.max_states or NO_LIMIT, NO_LIMIT)):
                on_growth(space.graph)
    extent: Extent = "complete" if space.is_whole else "bounded"
    space.graph.origin = replace(space.origin, extent=extent)
    return space.graph


def _simulate(space: LiveSpace, settings: Settings, is_random: bool, on_growth: OnGrowth) -> None:
    """Walk at random, and keep all the steps of each state on the way."""
    random = Random(settings.seed)
    found: dict[int, Steps] = {}
    for _ in range(settings.simulate or 0):
        on_growth(space.graph)
        targets = space.initial
        for _ in range(settings.depth or DEFAULT_DEPTH):
            if not (inside := [*filter(space.is_explored, targets)]):
                break
            state = random.choice(inside)
            if state not in found:
                if len(found) == settings.max_states:
                    break
                found[state] = space.ask_steps(state)
            elif is_random:  # a second visit may find other steps
                more = space.ask_steps(state)
                found[state].labels.extend(more.labels)
                found[state].targets.extend(more.targets)
                found[state].offers.extend(more.offers)
            targets = found[state].targets
    for steps in found.values():
        space.add(steps)
