"""Whether a failure may be due to a value that the code has chosen beyond the model's bounds.

This is only a suspicion, which keeps such failures apart from others. TLC has the say, afterwards.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from tlaconform.driving.context import DriverContext
from tlaconform.driving.session import Session
from tlaconform.driving.shrinking import run_again
from tlaconform.driving.witnesses import FOR_WANT_OF_AN_EDGE
from tlaconform.judging.mismatch import Excess, Mismatch
from tlaconform.statespace.choices import Choice
from tlaconform.values.model import Value, leaves


class Outgrowth:
    """Code that reads a constant has been told the bound, and cannot be said to outgrow it."""

    def __init__(self, context: DriverContext) -> None:
        self._context = context
        self._constants_read: list[str] | None = None
        self._members = cache(self._members_among)

    def excesses(self, failed: Session) -> tuple[Excess, ...]:
        """The bounded choices of a failed session for which it shows values that no call has."""
        context, failure = self._context, failed.failure
        if not (failure and failure.move and failure.mismatch.kind in FOR_WANT_OF_AN_EDGE):
            return ()
        if failure.move.whole:
            return ()
        moves = [failure.move, *([] if context.observer.shows_everything else failed.moves)]
        left = (
            each for move in dict.fromkeys(moves) for each in context.witnesses.left_to_code(move)
        )
        found = []
        for choice in dict.fromkeys(each for each in left if each.constants):
            members = self._members(choice, len(context.graph.calls))
            kinds = set(map(type, members)) or {int, str}
            values = {
                each for each in _surprises(failure.mismatch) if type(each) in kinds
            } - members
            values -= context.observer.texts  # such as the type of a message
            if values and {*choice.constants}.isdisjoint(self._read_in(failed)):
                found.append(Excess(choice, frozenset(values)))
        return tuple(found)

    def _members_among(self, choice: Choice, count: int) -> set[Value | None]:
        """The numbers and strings in what the first so many calls have chosen."""
        chosen = map(choice.value_in, self._context.graph.calls[:count])
        return set(leaves(chosen, set())) - {None}

    def _read_in(self, failed: Session) -> list[str]:
        """It takes a driver of its own, since the watched `constants` are not quite a dict."""
        if self._constants_read is None:
            with self._context.world.watching_constants() as read:
                again = run_again(failed, failed.agreed_run)
            self._constants_read = read if again.has_started else [*self._context.graph.constants]
        return self._constants_read


def _surprises(mismatch: Mismatch) -> Iterator[Value]:
    """The numbers and strings that the code shows in the wrong places."""
    for place in mismatch.differences:
        expected, actual = place.expected, place.actual
        if type(expected) is frozenset and type(actual) is frozenset:
            actual -= expected
        shown = leaves([actual, *place.keys[-1:] * (expected is None)], set())
        yield from (leaf for leaf in shown if isinstance(leaf, int | str))
