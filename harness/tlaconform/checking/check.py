"""The way into this package: compare a suite's code with its spec, or with recorded behaviour.

Each function here takes a `Runner` through its stages. Errors and Ctrl-C end up in the result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tlaconform.checking.host import DriverTraits
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.runner import Options, Progress, Runner
from tlaconform.checking.uncalled import note_uncalled, operator_names
from tlaconform.drivers.functions import Signatures
from tlaconform.drivers.naming import method_names
from tlaconform.errors import TlaconformError, TooLargeToList
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Operator
from tlaconform.traces.format import Behaviour

if TYPE_CHECKING:
    from tlaconform.project.model import Model

__all__ = [
    "Options",
    "Progress",
    "check_against",
    "check_behaviour",
    "check_suite",
    "signatures_of",
    "traits_of",
]


def check_suite(suite: Suite, options: Options) -> SuiteResult:
    """Compare the code with what TLC makes of the spec."""
    from tlaconform.checking.behaviour import finding_counterexample  # needs the parser

    run = Runner(suite, options)
    with run.keeping_errors(), run.running_code():
        model = _model_of(suite)
        run.files.update(model.files)
        run.load(is_machine=not model.settings.cases)
        model = run.choose_actions(model)
        with run.handling_spec_errors(), finding_counterexample(model, run.traits, run.deadline):
            _compare(run, model)
        run.shrink_cases(model)
    result = run.conclude()
    if result.behaviour:
        run.explain(model)
        note_uncalled(result, operator_names(model))
        _note_unused_methods(result, model)
    return result


def check_behaviour(suite: Suite, behaviour: Behaviour, options: Options) -> SuiteResult:
    """Compare the code with behaviour that is known already, as from a trace."""
    return _check_given(suite, lambda _: behaviour, options, isinstance(behaviour, Graph))


def check_against(
    suite: Suite, graph_for: Callable[[Declarations], Graph], options: Options
) -> SuiteResult:
    """Compare the code with a graph that is made once the driver's declarations are known."""
    return _check_given(suite, graph_for, options, is_machine=True)


def traits_of(suite: Suite) -> DriverTraits:
    """What a suite's driver has and declares. A worker imports it, and errors are raised."""
    run = Runner(suite, Options())
    with run.running_code():
        run.load(is_machine=True)
        return run.traits


def signatures_of(suite: Suite, operators: Sequence[Operator]) -> Signatures:
    """What a suite's functions take. A worker imports them, and errors are raised."""
    run = Runner(suite, Options())
    with run.running_code():
        run.load(is_machine=False)
        return run.signatures(operators)


def _compare(run: Runner, model: Model) -> None:
    """With a budget, or for nodes in too large a model, TLC follows the code if it can."""
    if run.suite.invariants_only:
        run.compare_with_invariants(model)
    elif not (run.suite.budget and run.compare_while_tlc_follows(model)):
        try:
            run.set_behaviour(run.ask_tlc(model))
        except TooLargeToList:
            if not run.compare_while_tlc_follows(model):
                raise
        else:
            run.bind()
            run.compare_all()
            if run.traits.has_nodes:
                run.compare_again_beyond_constraints(model)


def _check_given(
    suite: Suite,
    behaviour_for: Callable[[Declarations], Behaviour],
    options: Options,
    is_machine: bool,
) -> SuiteResult:
    run = Runner(suite, options)
    with run.keeping_errors(), run.running_code():
        run.load(is_machine=is_machine)
        run.set_behaviour(behaviour_for(run.traits.declarations))
        run.bind()
        run.compare_all()
    return run.conclude()


def _model_of(suite: Suite) -> Model:
    from tlaconform.project.model import Model  # a replay does without the parser

    settings = suite.settings
    if settings is None:
        raise TlaconformError(f"{suite.name} has no spec", fix="use `check --recorded`")
    if suite.budget:  # it takes the place of any other way to look at a part of the model
        settings = replace(settings, simulate=None, max_states=None)
    return Model(settings)


def _note_unused_methods(result: SuiteResult, model: Model) -> None:
    """Add a notice for each method of the driver whose action `Next` does not use."""
    if not isinstance(graph := result.behaviour, Graph):
        return
    used = {name for action in graph.actions for name in method_names(action)}
    for action in model.unused_actions(graph.actions):
        for name in set(method_names(action)).intersection(result.binding.methods) - used:
            result.notices.append(f"{name}() is never called: Next does not use {action}")
