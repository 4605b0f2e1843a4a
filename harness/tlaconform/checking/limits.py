"""The gaps that follow from the model, the settings and the binding, whatever the code does.

The gaps of single actions and operators come with their coverage, and a worker logs its own.
"""

from __future__ import annotations

from collections.abc import Iterator

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.gap import Gap, Reason
from tlaconform.statespace.declarations import NEVER
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.values.show import show, sort_key

_FEW, _MANY = 3, 50
"""How many of the values that were tried the summary lists, and how many the full report."""


def limits_of_run(result: SuiteResult) -> Iterator[Gap]:
    """What the user has left out of a run, of a state machine and of operators alike."""
    if result.part:
        yield Gap(Reason.OTHER_PARTS, result.part)
    for entry in result.binding.declarations:
        if entry.member == NEVER:
            condition = f" where {entry.text}" if entry.text else ""
            yield Gap(Reason.NEVER, entry.action + condition)
    yield from (Gap(Reason.IGNORED_PATH, path) for path in result.suite.ignore)
    yield from (Gap(Reason.UNIMPLEMENTED, name) for name in result.binding.unimplemented)


def limits_of_cases(result: SuiteResult) -> Iterator[Gap]:
    if result.extent == "bounded":
        yield Gap(Reason.BOUNDED_CASES)
    elif result.extent == "sampled":
        has_generated = any(row.generated for row in result.operators)
        yield Gap(Reason.GENERATED_CASES if has_generated else Reason.SAMPLED_CASES)


def limits_of_machine(result: SuiteResult, graph: Graph, scheduled_states: int) -> Iterator[Gap]:
    """`scheduled_states` is the number of states in which concurrent calls began."""
    suite, binding = result.suite, result.binding
    yield from (Gap(Reason.IDLE_FAULT, name) for name in binding.idle_faults)
    if suite.invariants_only:
        yield Gap(Reason.OTHER_NODE_RUNS, count=result.schedules)
        yield Gap(Reason.NO_STEPS)
        return
    is_followed = result.extent == "sampled" and binding.has_nodes
    if is_followed and not (suite.budget or (suite.settings and suite.settings.simulate)):
        pass  # TLC has followed the runs, which are a sample in any case
    elif result.extent != "complete" and suite.budget:
        yield Gap(Reason.BUDGET, f"{suite.budget:g}")
    elif result.extent != "complete":
        yield Gap(Reason.SAMPLED_MODEL if result.extent == "sampled" else Reason.BOUNDED_MODEL)
    elif unexplored := graph.state_count - len(graph.explored_states):
        yield Gap(Reason.CONSTRAINT, count=unexplored)

    yield from _tried_values(graph)

    if binding.has_nodes:
        yield Gap(Reason.OTHER_NODE_RUNS, count=result.schedules)
        yield from (Gap(Reason.UNSHOWN, variable) for variable in binding.hidden)
        untaken = (row.name for row in result.coverage if row.total and not row.checked)
        yield from (Gap(Reason.IN_NO_RUN, name) for name in untaken)
        return

    if result.schedules:
        yield Gap(Reason.OTHER_SCHEDULES, f"{result.schedules:,}", scheduled_states)
    elif suite.concurrent:
        yield Gap(Reason.NO_SCHEDULES)

    hidden = Reason.HIDDEN if "state" in binding.methods else Reason.NO_STATE
    yield from (Gap(hidden, variable) for variable in binding.hidden)
    if not binding.tests_refusals:
        yield Gap(Reason.DISABLED_CALLS)


def _tried_values(graph: Graph) -> Iterator[Gap]:
    """For each set that TLC cannot list, the values that the graph's calls have from it."""
    tried: dict[str, set[Value | None]] = {}
    for choice in graph.choices:
        if choice.quantifier in graph.unlisted:
            tried.setdefault(choice.text, set()).update(map(choice.value_in, graph.calls))
    for text, found in tried.items():
        texts = _ranges(sorted((value for value in found if value is not None), key=sort_key))
        few, many = (
            ", ".join(texts[:most] + ["..."] * (len(texts) > most)) for most in (_FEW, _MANY)
        )
        more = f"; the {len(found - {None}):,} values tried are {many}" if few != many else ""
        yield Gap(Reason.UNLISTED_SET, f"{text} other than {few}" if few else text, cause=more)


def _ranges(values: list[Value]) -> list[str]:
    """The text of each value, with `0..9` for numbers in a row."""
    rows: list[list[Value]] = []
    for value in values:
        if rows and isinstance(value, int) and rows[-1][-1] == value - 1:
            rows[-1][1:] = [value]
        else:
            rows.append([value])
    return ["..".join(show(end, 40) for end in row) for row in rows]
