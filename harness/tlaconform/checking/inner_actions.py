"""Making actions of the definitions with methods, inside an action that has no method."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches

from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Site
from tlaconform.checking.behaviour import refusing_deep_definitions
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.statespace.declarations import CONDITIONAL, Declarations, is_action_name
from tlaconform.syntax.tree import OperatorDef, walk

_LIKENESS = 0.8
"""How alike, by difflib's measure, a method's name is to that of an action if it misspells it."""


def with_inner_actions(model: Model, methods: Collection[str], declared: Declarations) -> Model:
    """The model as it would be if `actions` named those definitions. TLC does not run."""
    if not methods:
        return model
    whole = [entry.action for entry in declared if entry.member in CONDITIONAL and not entry.text]
    # The choice is cached, since splitting `Next` is a large part of a run whose graph is cached.
    entry = CacheEntry(set, model, "actions", model.cache_key, sorted(methods), whole)
    with refusing_deep_definitions(model):
        if (actions := entry.load()) is None:
            entry.store(actions := _actions_to_name(model, methods, whole))
        return _naming(model, actions) if actions else model


def _actions_to_name(model: Model, methods: Collection[str], whole: Collection[str]) -> set[str]:
    """Empty if the model's actions will do. Those in `whole` are declared to need no method."""

    def has_method(name: str) -> bool:
        return any(method in methods for method in method_names(name))

    def is_settled(site: Site) -> bool:
        """Whether the step is taken, or needs no method, with the action that it has."""
        outer = [action.name for action in (*site.outer, site.action)]
        if has_method(site.action.name) or any(is_action_name(word, outer) for word in whole):
            return True
        has_inner = any(has_method(action.name) for action in site.inner)
        return not has_inner and (site.optional or any(map(has_method, outer)))

    sites = Machine(model).sites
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


def _naming(model: Model, actions: set[str]) -> Model:
    names = tuple(dict.fromkeys([*model.settings.actions, *sorted(actions)]))
    return Model(replace(model.settings, actions=names), model.variants)


def _places(sites: list[Site]) -> set[tuple[str, int]]:
    return {(site.action.name, site.position) for site in sites}


def _bare(name: str) -> str:
    """An action's name without that of its instance."""
    return name.rpartition("!")[2]
