"""The statement of a test that repeats concurrent calls."""

from __future__ import annotations

from collections.abc import Iterable

from tlaconform.judging.evidence import ConcurrentCalls
from tlaconform.judging.excerpt import INTERNAL_CALL, Excerpt
from tlaconform.report.repro.literals import call, listed, literal, named_values
from tlaconform.report.repro.outcomes import chain_of
from tlaconform.statespace.calls import Step
from tlaconform.statespace.graph import Graph
from tlaconform.values.python_source import Snippet, quoted

_TRUE = Snippet("True")


def concurrent_run(graph: Graph, calls: ConcurrentCalls, is_restored: bool) -> Snippet:
    """A call of `Code.run_concurrently`. The states get new numbers, from 0."""
    excerpt = calls.excerpt
    numbers = {state: number for number, state in enumerate(excerpt.visible)}
    described = {each.text(): _described(graph, each) for each in calls.before}
    for number, each in enumerate(calls.calls):
        flags = {"blocks": number in excerpt.blocking, "cancels": number in calls.cancellable}
        either = number in calls.outliving_cancellation
        described[each.text()] = _described(graph, each, **flags, either=either)
    entries = tuple(each.after(f"{quoted(name)}: ") for name, each in described.items())
    ending = [
        listed(map(literal, (numbers[state], calls.calls[number].text())))
        for state, number in sorted(excerpt.must_end)
    ]
    return call(
        "code.run_concurrently",
        named_values(calls.start),
        restore=_TRUE if is_restored else None,
        calls=Snippet("{", entries, "}"),
        before=_names(calls.before) if calls.before else None,
        threads=listed(_names(calls.calls[number] for number in each) for each in calls.threads),
        schedule=listed(listed(map(literal, each)) for each in calls.schedule),
        states=listed(map(named_values, excerpt.visible.values())),
        starts=listed(literal(numbers[state]) for state in excerpt.starts),
        steps=listed(_steps(excerpt, calls.calls, numbers)),
        must_end=listed(ending) if ending else None,
    )


def _names(steps: Iterable[Step]) -> Snippet:
    return listed(literal(each.text()) for each in steps)


def _described(graph: Graph, step: Step, **flags: bool) -> Snippet:
    choices = tuple(literal(value).after(f"{quoted(name)}: ") for name, value in step.choices)
    return call(
        "Call",
        literal(step.method),
        listed(map(literal, step.given)),
        choices=Snippet("{", choices, "}") if choices else None,
        actions=listed(map(literal, chain_of(graph, step))),
        **{name: _TRUE for name, is_set in flags.items() if is_set},
    )


def _steps(excerpt: Excerpt, calls: tuple[Step, ...], numbers: dict[int, int]) -> list[Snippet]:
    rows = []
    for number, edge, result in excerpt.steps:
        name = None if number == INTERNAL_CALL else calls[number].text()
        row = [numbers[edge.source], name, numbers[edge.target], *[result] * (result is not None)]
        rows.append(listed(map(literal, row)))
    return [*dict.fromkeys(rows)]
