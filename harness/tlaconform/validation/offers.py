"""Telling a call that the spec disables from one that it does not know.

A refused call agrees wherever the spec has no step for it, and one that never returned need not be
taken. So both would agree with any arguments, such as `"1"` where the spec has `1`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Site
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Call
from tlaconform.syntax.levels import CONSTANT
from tlaconform.validation.lines import Given, Line, LoggedCall
from tlaconform.validation.log_rules import LogRules
from tlaconform.values.loose import likeliest
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Fn, ModelValue, Value
from tlaconform.values.paths import part_at
from tlaconform.values.show import show, show_step, sort_key

_SHOWN = 6
_MOST_STATES = 1000
"""In no more states is TLC asked what `Next` offers."""
_KINDS = {ModelValue: str, Fn: tuple, frozenset: tuple}
"""The types of value that JSON does not tell from another."""


class Offers:
    """Holds the calls that need no step against all that `Next` has offered in the search.

    Where an action takes its arguments from the state, a value that is not there is a reason to
    refuse the call. So then only the kind of the value counts.
    """

    def __init__(self, machine: Machine, lines: Iterable[Line]) -> None:
        self._actions = machine.actions
        self._names = {call.action for call in _needing_no_step(lines)}
        varying = (site for site in machine.sites if site.varies)
        self._varying = {action.name for site in varying for action, _ in site.frames}
        guarded = (site for site in machine.sites if site.varies or _is_guarded(site, machine))
        self._offered_by_state = {action.name for site in guarded for action, _ in site.frames}
        self._has_begun = False
        self._offered: dict[tuple[str, int | str], dict[object, Value]] = defaultdict(dict)
        """By action, and position or name of choice: the values, or one value of each shape."""
        self._matcher = Matcher()

    def forget_other_runs(self, lines: Iterable[Line]) -> bool:
        """Drop what their states have offered, if it could bear on the run with these lines.

        If so, the caller must drop those states too.
        """
        actions = {call.action for call in _needing_no_step(lines)}
        is_spoilt = self._has_begun and not actions.isdisjoint(self._offered_by_state)
        if is_spoilt:
            self._offered.clear()
        self._has_begun = True
        return is_spoilt

    def note(self, call: Call) -> None:
        for name, args in call.frames:
            if name in self._names:
                places: list[tuple[int | str, Value | None]] = [*enumerate(args), *call.choices]
                for place, value in places:
                    if value is not None:
                        key = _shape(value) if name in self._varying else value
                        self._offered[name, place][key] = value

    def refuse_unknown_calls(self, lines: Iterable[Line], rules: LogRules) -> None:
        """The search is offered only what its lines give, so TLC may have to be asked for more."""
        count = rules.space.graph.state_count
        for call, line in _needing_no_step(lines).items():
            unknown, is_in_its_sets = self._unknown(call), True
            for state in range(0, count, 1 + count // _MOST_STATES):
                if not unknown:
                    break
                is_in_its_sets &= not rules.probe(state, line, is_wide=True)[1]
                unknown = self._unknown(call)
            for given in unknown:
                if self._offered[call.action, given.place] or not is_in_its_sets:
                    raise self._error(line, call.action, given)

    def _unknown(self, call: LoggedCall) -> list[Given]:
        return [given for given in call.given if not self._is_known(call.action, given)]

    def _is_known(self, action: str, given: Given) -> bool:
        offered, logged = self._offered[action, given.place], likeliest(given.value)
        parts = (part_at(value, given.keys)[1] for value in offered.values())
        values = (part for part in parts if part is not None)
        if action in self._varying:
            return _kind(logged) in map(_kind, values)
        is_listed = not given.keys and logged in offered
        return is_listed or any(self._matcher.fits(given.value, value) for value in values)

    def _error(self, line: Line, action: str, given: Given) -> TlaconformError:
        place, keys, logged = given
        name = place if isinstance(place, str) else self._actions[action].params[place]
        name += "".join(map(show_step, keys))
        values = sorted(self._offered[action, place].values(), key=sort_key)
        examples = ", ".join(show(value, 60) for value in values[:_SHOWN])
        outcome = "has failed" if line.is_refused else "never returned"
        return TlaconformError(
            f"this call {outcome}, but the spec knows no {action}"
            f" with {name} = {show(likeliest(logged), 60)}",
            location=line.location,
            detail=examples and f"Next offers values such as {examples}",
            fix="log the value as the spec has it; or give the model that value too",
        )


def _needing_no_step(lines: Iterable[Line]) -> dict[LoggedCall, Line]:
    """The first line of each call that was refused or never returned."""
    firsts: dict[LoggedCall, Line] = {}
    for line in lines:
        if line.call and (line.is_refused or line.never_returned):
            firsts.setdefault(line.call, line)
    return firsts


def _is_guarded(site: Site, machine: Machine) -> bool:
    """Whether the state has a say in whether TLC gets to the site."""
    on_the_way = *site.context.tests, *site.context.conjuncts[:-1]
    return any(machine.model.levels.of(*each) > CONSTANT for each in on_the_way)


def _shape(value: Value) -> object:
    """Its kind, with the fields of a record."""
    pairs = value.items() if isinstance(value, Fn) else ()
    return _kind(value), frozenset(key for key, _ in pairs if isinstance(key, str))


def _kind(value: Value) -> type:
    return _KINDS.get(type(value), type(value))
