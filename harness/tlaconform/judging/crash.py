"""The rule for a call in which the process dies: it has taken its step, or none."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

from tlaconform.judging.internal import closure_of
from tlaconform.judging.judge import Candidates, Outcome, Rules

_Asked = TypeVar("_Asked")


def before_crash(rules: Rules[_Asked], candidates: Candidates, call: _Asked) -> list[Outcome]:
    """The states in which the process may die in a call, each by a shortest path."""
    starts = _with_internal_steps(rules, (Outcome(state, [], state, None) for state in candidates))
    return _with_internal_steps(rules, [*starts, *_after(rules, starts, call)])


def after_crash(
    rules: Rules[_Asked], candidates: Candidates, call: _Asked, crash_step: _Asked | None
) -> dict[int, Outcome]:
    """The states that `recover` may show, each with the way there."""
    ways = before_crash(rules, candidates, call)
    if crash_step is not None:
        ways = _with_internal_steps(rules, _after(rules, ways, crash_step))
    return {way.end: way for way in ways}


def _after(rules: Rules[_Asked], ways: Iterable[Outcome], call: _Asked) -> Iterator[Outcome]:
    for way in ways:
        for edge in rules.edges_of(way.end, call):
            yield Outcome(way.start, [*way.path, edge], edge.target, None)


def _with_internal_steps(rules: Rules[_Asked], ways: Iterable[Outcome]) -> list[Outcome]:
    firsts: dict[int, Outcome] = {}
    for way in ways:
        firsts.setdefault(way.end, way)
    closure, found = closure_of(rules.internal, firsts), []
    for end in closure.arrivals:
        middle, path = closure.path_to(end)
        found.append(Outcome(firsts[middle].start, [*firsts[middle].path, *path], end, None))
    return found
