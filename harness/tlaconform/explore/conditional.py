"""Checking properties such as `P => []Q` and `[](P => []Q)` on a graph.

One state brings `[]Q` into force and a later one violates it, so they are checked once the graph is
known. TLC evaluates both sides in each state. Under `\\A`, it does so for each *binding*: a
choice of values for the bound names.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from typing import cast

from tlaconform.actions.cloning import Cloner
from tlaconform.actions.machine import Machine
from tlaconform.actions.staging import Text
from tlaconform.explore import temporal
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import explain
from tlaconform.explore.formula_writer import MOMENTS, FormulaWriter, disjunction
from tlaconform.explore.properties import as_violation_of
from tlaconform.explore.temporal import Conditional, Formula
from tlaconform.project.model import Model
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Expression
from tlaconform.tlc.messages import Failure
from tlaconform.values.model import Value
from tlaconform.values.show import show

_Bindings = Callable[..., frozenset[Value]]
"""For a question and a state, or the two states of a step, the bindings that it is about."""
_Visit = tuple[int, Value]
"""A state, and a binding for which the part is in force there."""


def require_conditional_properties(model: Model, graph: Graph) -> None:
    """Raise the violation of a conditional part of a property, if the graph has one."""
    parts = [
        (name, formula, part)
        for _, name, formula in temporal.formulas_of(model)
        for part in temporal.walk(formula)
        if isinstance(part, Conditional)
    ]
    if not parts:
        return
    machine = Machine(model, split=False)
    cloner = Cloner(machine.staging)
    asked = [questions_about(FormulaWriter(cloner), formula, part) for _, formula, part in parts]
    machine.overrides += [f"CONSTANT {entry}" for entry in cloner.overrides]
    expressions = [expression for questions in asked for expression in questions.values()]
    with Evaluator(model, expressions, machine=machine) as evaluator:
        for (name, _, part), questions in zip(parts, asked, strict=True):
            bindings = cache(partial(_bindings, evaluator, graph, questions))
            if states := _violating_run(graph, part, bindings):
                texts = [_state_text(graph, state) for state in states]
                failure = Failure("invariant", f"{name} is violated", name, states=texts)
                error = explain(failure, model, machine.staging)
                as_violation_of("PROPERTY", name, error, model)
                raise error


def questions_about(
    writer: FormulaWriter, formula: Formula, part: Conditional
) -> dict[str, Expression]:
    """The bindings that have no excuse, and by moment those for which the part is false."""
    claims: dict[str, Callable[[], Text | None]] = {"unexcused": partial(disjunction, part.excuses)}
    claims |= {moment: partial(writer.demands, part.part, moment) for moment in MOMENTS}
    texts = {key: writer.counterexamples(formula, part, claim) for key, claim in claims.items()}
    return {key: Expression("".join(map(str, text))) for key, text in texts.items() if text}


def _bindings(
    evaluator: Evaluator, graph: Graph, questions: dict[str, Expression], key: str, *states: int
) -> frozenset[Value]:
    if key not in questions:
        return frozenset()
    found = evaluator.value(questions[key], (), *map(graph.values_of, states))
    return cast("frozenset[Value]", found)


def _violating_run(graph: Graph, part: Conditional, bindings: _Bindings) -> list[int]:
    """The states from an initial one to a violation; none if there is no violation."""
    routes = graph.routes
    before: dict[_Visit, _Visit | None] = {}

    def run_to(visit: _Visit) -> list[int]:
        states = [visit[0]]
        while earlier := before.get(visit):
            visit = earlier
            states.append(visit[0])
        while routes.parent[states[-1]] >= 0:
            states.append(routes.parent[states[-1]])
        return states[::-1]

    for state in routes.order if part.is_always else graph.initial:
        for binding in sorted(bindings("unexcused", state), key=show):
            before[state, binding] = None
            if binding in bindings("start", state):
                return run_to((state, binding))
    queue = [*before]
    for visit in queue:
        state, binding = visit
        if binding in bindings("state", state):
            return run_to(visit)
        for target in graph.successors(state):
            if binding in bindings("step", state, target):
                return [*run_to(visit), target]
            if (target, binding) not in before:
                before[target, binding] = visit
                queue.append((target, binding))
    return []


def _state_text(graph: Graph, state: int) -> str:
    """A state as TLC prints it."""
    return "\n".join(
        f"/\\ {name} = {show(value)}" for name, value in graph.valuation(state).items()
    )
