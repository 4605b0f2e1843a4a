"""Telling a call that the spec disables from one that it does not know.

A refused call agrees wherever the spec has no step for it, and one that never returned need not be
taken. So both would agree with any arguments, such as `"1"` where the spec has `1`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Call
from tlaconform.validation.lines import Line, LoggedCall
from tlaconform.values.loose import Loose, likeliest
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Fn, ModelValue, Value
from tlaconform.values.show import show, sort_key

_SHOWN = 6
_KINDS = {ModelValue: str, Fn: tuple, frozenset: tuple}
"""The types of value that JSON does not tell from another."""


class Offers:
    """Holds the calls that need no step against all that `Next` has offered in the search.

    Where an action takes its arguments from the state, a value that is not there is a reason to
    refuse the call. So then only the kind of the value counts.
    """

    def __init__(self, machine: Machine, lines: Iterable[Line]) -> None:
        self._actions = machine.actions
        self._lines: dict[LoggedCall, Line] = {}
        for line in lines:
            if line.call and (line.is_refused or line.never_returned):
                self._lines.setdefault(line.call, line)
        self._names = {call.action for call in self._lines}
        varying = (site for site in machine.sites if site.varies)
        self._varying = {action.name for site in varying for action, _ in site.frames}
        self._offered: dict[tuple[str, int | str], dict[object, Value]] = defaultdict(dict)
        """By action, and position or name of choice: the values, or one value of each kind."""

    def note(self, call: Call) -> None:
        for name, args in call.frames:
            if name in self._names:
                places: list[tuple[int | str, Value | None]] = [*enumerate(args), *call.choices]
                for place, value in places:
                    if value is not None:
                        key = _kind(value) if name in self._varying else value
                        self._offered[name, place][key] = value

    def refuse_unknown_calls(self) -> None:
        matcher = Matcher()
        for call, line in self._lines.items():
            places: list[tuple[int | str, Loose]] = [*call.args, *call.choices]
            for place, logged in places:
                offered = self._offered[call.action, place]
                if call.action in self._varying:
                    is_known = _kind(likeliest(logged)) in offered
                else:
                    is_known = likeliest(logged) in offered or any(
                        matcher.fits(logged, value) for value in offered.values()
                    )
                if offered and not is_known:
                    raise self._error(line, call.action, place, logged)

    def _error(self, line: Line, action: str, place: int | str, logged: Loose) -> TlaconformError:
        name = place if isinstance(place, str) else self._actions[action].params[place]
        values = sorted(self._offered[action, place].values(), key=sort_key)
        examples = ", ".join(show(value, 60) for value in values[:_SHOWN])
        outcome = "has failed" if line.is_refused else "never returned"
        return TlaconformError(
            f"this call {outcome}, but the spec knows no {action}"
            f" with {name} = {show(likeliest(logged), 60)}",
            location=line.location,
            detail=f"Next offers values such as {examples}",
            fix="log the value as the spec has it; or give the model that value too",
        )


def _kind(value: Value) -> type:
    return _KINDS.get(type(value), type(value))
