"""The actions and choices that only a driver's methods make of a spec's definitions and guards."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from difflib import get_close_matches

from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Site
from tlaconform.checking.behaviour import refusing_deep_definitions
from tlaconform.drivers.driver import Method
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.declarations import CONDITIONAL, Declarations, is_action_name
from tlaconform.syntax.tree import OperatorDef, walk

_LIKENESS = 0.8
"""How alike, by difflib's measure, a method's name is to that of an action if it misspells it."""


def as_driven(model: Model, methods: Collection[Method], declared: Declarations) -> Model:
    """The model as it would be if `actions` and `choices` named those. TLC does not run."""
    if not methods:
        return model
    whole = [entry.action for entry in declared if entry.member in CONDITIONAL and not entry.text]
    # The choice is cached, since splitting `Next` is a large part of a run whose graph is cached.
    entry = CacheEntry(tuple, model, "actions", model.cache_key, sorted(methods), whole)
    with refusing_deep_definitions(model):
        if (named := entry.load()) is None:
            machine = Machine(model)
            if actions := _actions_to_name(machine, {name for name, _, _ in methods}, whole):
                machine = Machine(_naming(model, actions))
            entry.store(named := (actions, set(_choices_to_name(machine, methods))))
        return _naming(model, *named) if any(named) else model


def _choices_to_name(machine: Machine, methods: Collection[Method]) -> Iterator[str]:
    """`ACTION.NAME` for each parameter that takes no argument, and that a guard's `\\E` binds."""
    by_name = {name: parameters for name, *parameters in methods}
    for action in machine.actions.values():
        own = (by_name[name] for name in method_names(action.name) if name in by_name)
        positional, by_keyword = next(own, ((), ()))
        if len(positional) >= len(action.params):
            positional = positional[len(action.params) :]
        entries = (f"{action.name}.{name}" for name in (*positional, *by_keyword))
        yield from (each for each in entries if machine.nameable.by_site(machine.sites, [each]))


def _actions_to_name(
    machine: Machine, methods: Collection[str], whole: Collection[str]
) -> set[str]:
    """The definitions with methods, inside an action that has none.

    Empty if the model's actions will do. Those in `whole` are declared to need no method.
    """

    def has_method(name: str) -> bool:
        return any(method in methods for method in method_names(name))

    def is_settled(site: Site) -> bool:
        """Whether the step is taken, or needs no method, with the action that it has."""
        outer = [action.name for action in (*site.outer, site.action)]
        if has_method(site.action.name) or any(is_action_name(word, outer) for word in whole):
            return True
        has_inner = any(has_method(action.name) for action in site.inner)
        return not has_inner and (site.optional or any(map(has_method, outer)))

    model, sites = machine.model, machine.sites
    lacking = {site.action.name for site in sites if not is_settled(site)}
    if not lacking:
        return set()
    nodes = (node for module in model.modules for node in walk(module.tree))
    defined = {node.name for node in nodes if isinstance(node, OperatorDef)}
    spare = set(methods).difference(*map(method_names, defined))
    if any(get_close_matches(method_name(name), spare, cutoff=_LIKENESS) for name in lacking):
        return set()  # to pass over a misspelt method would leave it unchecked

    settled = {site.action.name for site in sites} - lacking
    instances = {name.rpartition("!")[0] for name in lacking}
    above = {_bare(action.name) for site in sites for action in site.outer}
    named = {n for n in defined if any(has_method(f"{i}!{n}".lstrip("!")) for i in instances)}
    trial = Machine(_naming(model, ((named - above) | set(map(_bare, settled))) & defined))
    steps = {site.action.name for site in trial.sites}
    if not settled <= steps or _places(trial.sites) == _places(sites):
        return set()
    return set(map(_bare, steps)) & trial.model.chosen_actions


def _naming(model: Model, actions: Collection[str], choices: Collection[str] = ()) -> Model:
    settings = replace(
        model.settings,
        actions=tuple(dict.fromkeys([*model.settings.actions, *sorted(actions)])),
        choices=tuple(dict.fromkeys([*model.settings.choices, *sorted(choices)])),
    )
    return Model(settings, model.variants)


def _places(sites: list[Site]) -> set[tuple[str, int]]:
    return {(site.action.name, site.position) for site in sites}


def _bare(name: str) -> str:
    """An action's name without that of its instance."""
    return name.rpartition("!")[2]
