"""Experiments on one definition: whether TLC evaluates it, and what its change does alone."""

from __future__ import annotations

from dataclasses import replace

from tlaconform.actions.staging import with_axioms
from tlaconform.checking.behaviour import explore
from tlaconform.errors import TlaconformError
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.revisions.inventory import Key
from tlaconform.revisions.results import Comparison
from tlaconform.revisions.runs import ModelRun, compare_runs, run_model, without_invariants
from tlaconform.syntax import tree
from tlaconform.syntax.columns import margin
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.source import Source
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour, operators_in

_MARK = "tlaconform probe"
_UNDEFINED = f'IF [TlaconformProbe \\in {{"a"}} |-> TRUE]["{_MARK}"] THEN FALSE ELSE'


def compare_with_swapped(run: ModelRun, other: ModelRun, keys: frozenset[Key]) -> Comparison:
    """How a run compares with itself once one definition has the other revision's text."""
    assert run.subjects and other.subjects
    ours, theirs = run.subjects.inventory, other.subjects.inventory
    here, there = (next(filter(None, map(each.items.get, keys)), None) for each in (ours, theirs))
    if not (here and there):
        return Comparison()
    source = next(each.source for each in ours.modules if each.source.name == here.location.file)
    start, end = here.nodes[0].span
    rest = _on_a_new_line(source.text, end)
    text = f"{source.text[:start]}\n{there.text}{rest}"
    settings = run.subjects.model.settings
    modules = (*settings.modules, Source(source.name, text))
    return compare_runs(run, run_model(replace(settings, modules=modules), run.behaviour))


def is_reached(
    model: Model, behaviour: Behaviour, unit: tree.OperatorDef | tree.FunctionDef
) -> bool | None:
    """Whether TLC evaluates a definition for some case or step; None if TLC cannot tell.

    The model is run with the definition made undefined, to see whether anything then fails.
    """
    sources = {each.source: _with_undefined(each, model, unit) for each in model.modules}
    settings = replace(model.settings, modules=(*model.settings.modules, *sources.values()))
    try:
        if isinstance(behaviour, Evaluation):
            return _defined(explore(Model(settings), others=behaviour.operators)) < _defined(
                behaviour
            )
        return _hits_probe(settings)
    except TlaconformError:
        return None


def _hits_probe(settings: Settings) -> bool:
    """Whether TLC fails at the probe. A failed run leaves no graph, so the answer is cached."""
    model = without_invariants(settings)
    entry = CacheEntry(bool, model, "reached", model.cache_key)
    if entry.load():
        return True
    try:
        explore(model, refusals=False)
    except TlaconformError as error:
        if _MARK not in error.detail:
            raise
        entry.store(True)
        return True
    return False


def _defined(behaviour: Behaviour) -> int:
    return sum(case.result is not None for each in operators_in(behaviour) for case in each.cases)


def _with_undefined(
    module: LoadedModule, model: Model, unit: tree.OperatorDef | tree.FunctionDef
) -> Source:
    """The module's file with the definition undefined, and with no assumption that needs it."""
    source = module.source
    trees = [each.tree for each in model.modules if each.source is source]
    nodes = [node for each in trees for node in tree.walk(each)]
    text = with_axioms(source.text, nodes)
    if any(node is unit for node in nodes):
        start = unit.body.span.start
        text = text[:start] + _UNDEFINED + _on_a_new_line(text, start)
    return Source(source.name, text)


def _on_a_new_line(text: str, start: int) -> str:
    """The rest of the text in the columns that it has, so that bullets stay aligned."""
    return f"\n{margin(text, start)}{text[start:]}"
