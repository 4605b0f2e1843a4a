"""Which definitions make up the spec proper, apart from its models, cases and properties."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from tlaconform.errors import TlaconformError, suggestion
from tlaconform.mutation.baseline import Baseline, case_sources
from tlaconform.mutation.changes import DROP_DISJUNCT
from tlaconform.mutation.dependencies import is_fairness
from tlaconform.mutation.mutants import DefinitionKey, Mutation, Target, Unit, definition_key
from tlaconform.project.model import Model
from tlaconform.statespace.graph import Graph
from tlaconform.syntax import tree
from tlaconform.syntax.config import BOUND_KEYWORDS
from tlaconform.syntax.levels import ACTION, STATE, TEMPORAL
from tlaconform.syntax.modules import LoadedModule, imports
from tlaconform.syntax.names import Binding, Definition

_MODEL_NAME = re.compile(r"MC([A-Z0-9_]\w*)?|\w*[a-z0-9_]MC")
_MODEL, _CASES, _LIBRARY = "model module", "cases", "library"
_BOUND, _PROPERTY = "bound or constant of the model", "invariant, property or fairness"
_CHOICE = "choice among actions"


class Selection:
    """All the definitions of the suites' modules, and the reasons to leave some of them alone."""

    def __init__(self, baselines: Sequence[Baseline]) -> None:
        self.targets: dict[DefinitionKey, Target] = {}
        self._modules_aside: dict[DefinitionKey, str] = {}
        self._aside: dict[DefinitionKey, str] = {}
        self._actions: dict[str, set[str]] = defaultdict(set)
        """By module, the definitions that steps are named after."""
        tested = set[DefinitionKey]().union(*(each.tested for each in baselines))
        proper: set[DefinitionKey] = set()
        for baseline in baselines:
            model = baseline.model
            for module in model.modules:
                reason = _why_not_proper(module, model)
                for target in _targets(module, model):
                    self.targets.setdefault(target.key, target)
                    if reason:
                        self._modules_aside[target.key] = reason
                    else:
                        proper.add(target.key)
            if isinstance(baseline.behaviour, Graph):
                for action in baseline.behaviour.actions.values():
                    self._actions[action.module].add(action.name.rpartition("!")[2])
            self._aside |= _definitions_aside(baseline, tested)
        for key in proper:
            self._modules_aside.pop(key, None)

    def chosen(self, only: Sequence[str]) -> tuple[list[Mutation], dict[str, list[str]]]:
        """The mutants that the patterns ask for, or all by default, and what is left out."""
        mutations: list[Mutation] = []
        left_out: dict[str, dict[str, None]] = defaultdict(dict)
        unused = dict.fromkeys(only)
        for key, target in self.targets.items():
            module, name = target.module.name, target.unit.name
            names = (module, name, f"{module}.{name}")
            matching = [p for p in only if p in names or any(fnmatchcase(n, p) for n in names)]
            ids = [each for each in only if each.startswith(f"{module}.{name}.")]
            found = [each for each in target.mutations if each.mutant.id in ids] if ids else []
            for pattern in (*matching, *(each.mutant.id for each in found)):
                unused.pop(pattern, None)
            why_not_module = self._modules_aside.get(key)
            # Naming the module brings back a module that is left out, but no definition that is.
            is_named = any(each in only for each in (names if why_not_module else names[1:]))
            if only and not matching:
                mutations += found
            elif is_named:
                mutations += target.mutations
            elif why_not_module:
                left_out[why_not_module][module] = None
            elif key in self._aside:
                if target.mutations:
                    left_out[self._aside[key]][name] = None
            else:
                kept = [each for each in target.mutations if not self._drops_action(each)]
                if len(kept) < len(target.mutations):
                    left_out[_CHOICE][name] = None
                mutations += kept
        for pattern in unused:
            known = [n for t in self.targets.values() for n in (t.module.name, t.unit.name)]
            raise TlaconformError(
                f"these suites have no module, definition or mutant {pattern}",
                fix=suggestion(pattern, known) or "`tlaconform parse FILE` lists the definitions",
            )
        return mutations, {reason: [*names] for reason, names in left_out.items()}

    def _drops_action(self, mutation: Mutation) -> bool:
        """No suite can notice the loss of a branch of `Next`, as it tries only what is offered."""
        mutant, change = mutation.mutant, mutation.change
        if change.kind != DROP_DISJUNCT or mutant.definition not in self._actions[mutant.module]:
            return False
        if isinstance(change.old, tree.Apply) and change.old.name == "UNCHANGED":
            return True
        used = {node.name for node in tree.walk(change.old) if isinstance(node, tree.Apply)}
        return any(used & names - {"UNCHANGED"} for names in self._actions.values())


def _targets(module: LoadedModule, model: Model) -> Iterator[Target]:
    minus = model.scope.spaces.scope(module).lookup("-")
    subtracts = isinstance(minus, Definition) and minus.module.standard
    for unit in tree.units_of(module.tree):
        if isinstance(unit, Unit):
            yield Target(module, unit, subtracts, module.name in model.replacements)


def _why_not_proper(module: LoadedModule, model: Model) -> str:
    modules = model.spec.modules
    if model.is_in_library(module):
        return _LIBRARY
    own = [name for name, _ in imports(module.tree) if not modules[name].standard]
    if own and _MODEL_NAME.fullmatch(module.name):
        return _MODEL
    spec = model.settings.spec.stem if model.settings.cases else model.spec.root.name
    return "" if module.name in model.spec.with_imports(spec) else _CASES


def _definitions_aside(baseline: Baseline, tested: set[DefinitionKey]) -> dict[DefinitionKey, str]:
    """What serves only to bound or to check the spec, with the helpers that only it uses."""
    model, dependencies = baseline.model, baseline.dependencies
    level, behind, configured = model.levels.of_binding, dependencies.behind, dependencies.named
    everything = dependencies.all_definitions()
    temporal = [each for each in everything if level(each) == TEMPORAL]
    predicates = [each for each in everything if level(each) == STATE and not each.params]
    claims = [*dependencies.used_by(tree.Theorem), *dependencies.used_by(tree.Assume)]

    checked = behind(configured("INVARIANT", "PROPERTY", "POSTCONDITION", "ALIAS"))
    checked |= behind(_fair_actions(temporal)) - behind(temporal)
    properties = checked | behind([*temporal, *predicates, *claims])
    bounds = behind([*configured(*BOUND_KEYWORDS, "SYMMETRY"), *model.replacing])
    cases = behind(each for subject in baseline.subjects for each in case_sources(subject))
    cases -= behind(each.definition for each in baseline.subjects)

    # An action that Next forgets is a gap, unless all its module is only there to be refined.
    running = {text for text, _ in tested}
    actions = (e for e in everything if level(e) == ACTION and e.module.source.text in running)
    own_actions = (each for each in actions if dependencies.key_of(each) not in checked | bounds)
    in_use = tested | behind(own_actions, constants=False)

    aside: dict[DefinitionKey, str] = {}
    for keys, reason in ((properties, _PROPERTY), (bounds, _BOUND), (cases, _CASES)):
        aside |= dict.fromkeys(keys - in_use, reason)
    for each in everything:
        key = definition_key(each.module, each.unit)
        if dependencies.is_replaced(each) and key not in tested:
            aside[key] = _BOUND
        elif level(each) == TEMPORAL:
            aside[key] = _PROPERTY
    return aside


def _fair_actions(formulas: Sequence[Definition]) -> Iterator[Binding]:
    for each in formulas:
        for node in filter(is_fairness, tree.walk(each.unit)):
            yield from each.scope.uses(node)
