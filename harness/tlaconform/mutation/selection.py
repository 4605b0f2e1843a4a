"""Which definitions make up the spec proper, apart from its models, cases and properties."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from tlaconform.errors import TlaconformError, suggestion
from tlaconform.mutation.baseline import Baseline, case_sources
from tlaconform.mutation.changes import DROP_DISJUNCT
from tlaconform.mutation.mutants import Candidate, Place, Target, Unit, place_of
from tlaconform.project.model import Model
from tlaconform.statespace.graph import Graph
from tlaconform.syntax import tree
from tlaconform.syntax.config import BOUND_KEYWORDS
from tlaconform.syntax.levels import ACTION, STATE, TEMPORAL
from tlaconform.syntax.modules import LoadedModule, imports
from tlaconform.syntax.names import Definition

_MODEL_NAME = re.compile(r"MC([A-Z0-9_]\w*)?|\w*[a-z0-9_]MC")
_MODEL, _CASES, _LIBRARY = "model module", "cases", "library"
_BOUND, _PROPERTY = "bound or constant of the model", "invariant, property or fairness"
_CHOICE = "choice among actions"


class Selection:
    """All the definitions of the suites' modules, and the reasons to leave some of them alone."""

    def __init__(self, baselines: Sequence[Baseline]) -> None:
        self.targets: dict[Place, Target] = {}
        self._modules_aside: dict[Place, str] = {}
        self._aside: dict[Place, str] = {}
        self._actions: dict[str, set[str]] = defaultdict(set)
        """By module, the definitions that steps are named after."""
        tested = set[Place]().union(*(each.tested for each in baselines))
        proper: set[Place] = set()
        for baseline in baselines:
            model = baseline.model
            for module in model.modules:
                reason = _why_not_proper(module, model)
                for target in _targets(module, model):
                    self.targets.setdefault(target.place, target)
                    if reason:
                        self._modules_aside[target.place] = reason
                    else:
                        proper.add(target.place)
            if isinstance(baseline.behaviour, Graph):
                for action in baseline.behaviour.actions.values():
                    self._actions[action.module].add(action.name.rpartition("!")[2])
            self._aside |= _definitions_aside(baseline, tested)
        for place in proper:
            self._modules_aside.pop(place, None)

    def chosen(self, only: Sequence[str]) -> tuple[list[Candidate], dict[str, list[str]]]:
        """The mutants that the patterns ask for, or all by default, and what is left out."""
        candidates: list[Candidate] = []
        left_out: dict[str, dict[str, None]] = defaultdict(dict)
        unused = dict.fromkeys(only)
        for place, target in self.targets.items():
            module, name = target.module.name, target.unit.name
            names = (module, name, f"{module}.{name}")
            matching = [p for p in only if p in names or any(fnmatchcase(n, p) for n in names)]
            ids = [each for each in only if each.startswith(f"{module}.{name}.")]
            found = [each for each in target.candidates if each.mutant.id in ids] if ids else []
            for pattern in (*matching, *(each.mutant.id for each in found)):
                unused.pop(pattern, None)
            apart = self._modules_aside.get(place)
            if only and not matching:
                candidates += found
            elif any(each in only for each in (names if apart else names[1:])):
                candidates += target.candidates
            elif apart:
                left_out[apart][module] = None
            elif place in self._aside:
                if target.candidates:
                    left_out[self._aside[place]][name] = None
            else:
                kept = [each for each in target.candidates if not self._drops_action(each)]
                if len(kept) < len(target.candidates):
                    left_out[_CHOICE][name] = None
                candidates += kept
        for pattern in unused:
            known = [n for t in self.targets.values() for n in (t.module.name, t.unit.name)]
            raise TlaconformError(
                f"these suites have no module, definition or mutant {pattern}",
                fix=suggestion(pattern, known) or "`tlaconform parse FILE` lists the definitions",
            )
        return candidates, {reason: [*names] for reason, names in left_out.items()}

    def _drops_action(self, candidate: Candidate) -> bool:
        """No suite can notice the loss of a branch of `Next`, as it tries only what is offered."""
        mutant, change = candidate.mutant, candidate.change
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


def _definitions_aside(baseline: Baseline, tested: set[Place]) -> dict[Place, str]:
    """What serves only to bound or to check the spec, with the helpers that only it uses."""
    model, reach = baseline.model, baseline.reach
    everything = [
        binding
        for module in model.modules
        for binding in model.scope.spaces.scope(module).names.values()
        if isinstance(binding, Definition) and binding.module is module
    ]
    level = model.levels.of_binding
    temporal = [each for each in everything if level(each) == TEMPORAL]
    predicates = [each for each in everything if level(each) == STATE and not each.params]
    named = reach.places(reach.named("INVARIANT", "PROPERTY", "POSTCONDITION", "ALIAS"))
    bounds = reach.places([*reach.named(*BOUND_KEYWORDS, "SYMMETRY"), *model.replacing])
    fairness = [
        used
        for each in temporal
        for node in tree.walk(each.unit)
        if isinstance(node, tree.Subscripted) and node.kind in ("WF", "SF")
        for used in each.scope.uses(node)
    ]
    named |= reach.places(fairness) - reach.places(temporal)
    # An action that Next forgets is a gap, unless all its module is only there to be refined.
    running = {text for text, _ in tested}
    actions = (e for e in everything if level(e) == ACTION and e.module.source.text in running)
    in_use = tested | reach.own_places(a for a in actions if reach.place(a) not in named | bounds)
    stated = [*temporal, *predicates, *reach.used_by(tree.Theorem), *reach.used_by(tree.Assume)]
    subjects = baseline.coverage.subjects if baseline.coverage else []
    sources = [each for subject in subjects for each in case_sources(subject)]
    cases = reach.places(sources) - reach.places(each.definition for each in subjects)

    aside = dict.fromkeys((named | reach.places(stated)) - in_use, _PROPERTY)
    aside |= dict.fromkeys(bounds - in_use, _BOUND) | dict.fromkeys(cases - in_use, _CASES)
    for each in everything:
        place = place_of(each.module, each.unit)
        if reach.is_replaced(each) and place not in tested:
            aside[place] = _BOUND
        elif level(each) == TEMPORAL:
            aside[place] = _PROPERTY
    return aside
