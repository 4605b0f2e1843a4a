"""Cases for two revisions of a spec, among which some may tell the two apart."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from tlaconform.garbage import collector_paused
from tlaconform.generation.generator import Generator
from tlaconform.generation.shrinking import complexity, shrunk
from tlaconform.generation.states import has_states, states_of, with_state
from tlaconform.operators.cases import CasesModule, Subject
from tlaconform.operators.evaluate import evaluate_operators, unevaluated
from tlaconform.project.model import Model
from tlaconform.syntax.levels import CONSTANT, STATE
from tlaconform.traces.evaluation import Arguments, Case, Operator
from tlaconform.values.model import Value


def comparable(old: Model, new: Model) -> dict[str, tuple[Subject, Subject]]:
    """The operators that both revisions have with the same parameters, and that can have cases."""

    def subjects(model: Model) -> dict[str, Subject]:
        has_same_states = has_states(model) and old.variables == new.variables
        highest, level = STATE if has_same_states else CONSTANT, model.levels.of_binding
        return {e.name: e for e in CasesModule(model).subjects if level(e.definition) <= highest}

    before = subjects(old)
    return {
        name: (before[name], subject)
        for name, subject in subjects(new).items()
        if name in before and before[name].arities == subject.arities
    }


@collector_paused()
def cases_for_both(old: Model, new: Model, names: Collection[str]) -> list[Operator]:
    """These operators with the cases that each revision calls for, and without their results.

    If some case tells the two apart, the smallest one that shrinking finds is among them.
    """
    pairs = [pair for name, pair in comparable(old, new).items() if name in names]
    on_states = [
        after.name
        for before, after in pairs
        if STATE
        in (old.levels.of_binding(before.definition), new.levels.of_binding(after.definition))
    ]
    states = [*dict.fromkeys(states_of(old)[0] + states_of(new)[0])] if on_states else []
    pairs = [pair for pair in pairs if pair[1].params or pair[1].name in on_states]
    if not pairs:
        return []
    one, other = (
        Generator(model, [pair[side] for pair in pairs], evaluate_operators(model), None)
        for side, model in enumerate((old, new))
    )
    operators = []
    with one, other:
        for before, after in pairs:
            reads_state = after.name in on_states
            found = _cases([(one, before), (other, after)], states if reads_state else [])
            operator = with_state(after) if reads_state else unevaluated(after)
            cases = tuple(Case(args, None) for args in found)
            operators.append(replace(operator, cases=cases, generated=frozenset(found)))
    return operators


def _cases(sides: list[tuple[Generator, Subject]], states: Sequence[Value]) -> list[Arguments]:
    found: list[Arguments] = []
    for (generator, subject), rival in zip(sides, sides[::-1], strict=True):
        types = generator.types(subject, states=states)
        own = [*generator.search(subject, types).outcomes]
        found += own
        runs = generator.spec.run(subject, [(args, None) for args in own], operands=False)
        cases = sorted((Case(e.args, e.result) for e in runs), key=lambda e: complexity(e.args))
        first_differing = partial(_first_differing, *rival)
        if witness := first_differing(cases):
            found.append(shrunk(generator, subject, types, witness, first_differing))
            break
    return [*dict.fromkeys(found)]


def _first_differing(rival: Generator, subject: Subject, cases: Sequence[Case]) -> Case | None:
    runs = rival.spec.run(subject, [(case.args, None) for case in cases], operands=False)
    pairs = zip(cases, runs, strict=True)
    return next(
        (c for c, run in pairs if None not in (c.result, run.result) and c.result != run.result),
        None,
    )
