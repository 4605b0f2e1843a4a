"""The way down through a formula to the part that decides, and how it is put to the reader."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tlaconform.values.model import Value, is_finite
from tlaconform.values.show import show
from tlaconform.why.parts import PRIME, SELECTIONS, UNCHANGED, Bound, Part, Quotation, State
from tlaconform.why.reasons import Reason

_MOST_VALUES = 12
_LONGEST_NAME = 70
"""A part with a longer text gets no value of its own, but its parts do."""
_MOST_REASONS = 40
_NOT_ENTERED = (PRIME, UNCHANGED, "ENABLED")


class Stop(NamedTuple):
    """One part on the way."""

    part: Part
    bound: Bound = ()
    """The values that the way has taken for the names that the part binds."""
    conditions: tuple[Part, ...] = ()
    """The formulas that have sent the way on from here, or that it has had to pass."""
    is_entered: bool = False
    """The way goes on into the definition that the part applies."""
    is_action: bool = False
    is_in_passing: bool = False
    """It is a conjunction, which is only worth showing for its guards."""
    is_branch: bool = False
    """It is a conjunction that is one of several disjuncts, so its guards are why it is taken."""
    is_value: bool = False
    """It is a piece of a value, which is only worth showing if it stands on another line."""


Trail = tuple[Stop, ...]


def reasons_along(trail: Trail, state: State, role: str) -> tuple[Reason, ...]:
    """A reason for each stop that the user has written. The last has the `role`."""
    reasons: list[Reason] = []
    is_in_same_text = False
    for stop in trail:
        quotation = _heading(stop.part) if stop.is_action else stop.part.quotation
        if quotation is None or ((stop.is_in_passing or stop.is_branch) and stop is not trail[-1]):
            continue
        values = _values_at(stop, state, is_last=stop is trail[-1])
        name = stop.part.name if stop.is_entered else ""
        reason = Reason(quotation.location, quotation.text, values, "", name, bool(stop.conditions))
        if stop.is_value and is_in_same_text and reasons[-1].location.line == reason.location.line:
            reasons[-1] = _merged(reasons[-1], reason)
        else:
            reasons.append(reason)
        is_in_same_text = not stop.is_entered
    if len(reasons) > _MOST_REASONS:  # a recursion
        del reasons[_MOST_REASONS // 2 : -_MOST_REASONS // 2]
    return (*reasons[:-1], *(each._replace(role=role) for each in reasons[-1:]))


def values_in(part: Part, state: State) -> tuple[tuple[str, Value], ...]:
    """What TLC makes of the parts of an expression, the outermost first."""
    if part.builtin == UNCHANGED:
        return ()
    inner = _limited(_evaluated(_subexpressions(part), state))
    return inner or _limited(_evaluated([part], state))


def _merged(whole: Reason, piece: Reason) -> Reason:
    """A reason with the values of a piece of its first line. A condition's come first."""
    first, second = (piece, whole) if piece.has_condition else (whole, piece)
    return whole._replace(
        values=_limited([*first.values, *second.values]),
        definition=piece.definition,
        has_condition=first.has_condition,
    )


def _heading(part: Part) -> Quotation | None:
    """The left side of the definition that a part applies; or else the part itself."""
    if part.definition is None:
        return part.quotation
    module, span = part.definition
    left = module.source[span].partition("==")[0].rstrip()
    return Quotation(module, span._replace(end=span.start + len(left)))


def _values_at(stop: Stop, state: State, *, is_last: bool) -> tuple[tuple[str, Value], ...]:
    part = stop.part
    values = [*stop.bound, *_evaluated(stop.conditions, state)]
    for condition in stop.conditions:
        values += values_in(condition, state)
    if part.definition and (stop.is_entered or stop.is_action):
        arguments = zip(part.names, (each.value(state) for each in part.operands()), strict=False)
        values += [(name, value) for name, value in arguments if value is not None]
    elif (is_last or not (stop.bound or stop.conditions)) and not stop.is_in_passing:
        values += _evaluated([part] * (is_last and stop.is_value), state)
        values += values_in(part, state)
    return _limited(values)


def _subexpressions(whole: Part) -> Iterator[Part]:
    """Of `f[i]` it gives `i` but not `f`, which is mostly large, and beside the point."""
    queue = [(whole, False)]
    for part, is_shown in queue:
        if is_shown:
            yield part
        if part.builtin in _NOT_ENTERED or len(queue) > 20 * _MOST_VALUES:
            continue
        if part.names and part.builtin:
            queue += [(each, True) for each in part.domains]
        else:
            for at, each in enumerate(part.operands()):
                queue.append((each, at > 0 or part.builtin not in SELECTIONS))


def _evaluated(parts: Iterable[Part], state: State) -> Iterator[tuple[str, Value]]:
    for part in parts:
        text = " ".join(part.text.split())
        if part.kind != "literal" and 0 < len(text) <= _LONGEST_NAME:
            value = part.value(state)
            if value is not None and is_finite(value) and show(value, 2 * _LONGEST_NAME) != text:
                yield text, value


def _limited(values: Iterable[tuple[str, Value]]) -> tuple[tuple[str, Value], ...]:
    found: dict[str, Value] = {}
    for text, value in values:
        found.setdefault(text, value)
        if len(found) == _MOST_VALUES:
            break
    return tuple(found.items())
