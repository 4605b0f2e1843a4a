"""Having TLC meet the strings of some cases in alphabetical order.

TLC goes through a set of strings in the order in which it first met them, and `CHOOSE` takes the
first that fits. Python would send the elements of a set in an order that its hash seed decides.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import chain
from typing import Any

from tlaconform.statespace.space import Expression
from tlaconform.traces.evaluation import Arguments, Operator
from tlaconform.values.model import Fn, Value
from tlaconform.values.show import show

COMPOUNDS = frozenset([tuple, frozenset, Fn])
"""The classes of the values that have parts."""


def unseen_strings(cases: Iterable[Arguments], seen: set[Value]) -> tuple[str, ...]:
    """In order, the strings of some cases. It skips, and adds to, the values that are `seen`."""
    strings: list[str] = []
    compounds: Iterable[Any] = cases
    while level := set(chain.from_iterable(compounds)) - seen:
        seen |= level
        strings += [value for value in level if type(value) is str]
        compounds = [value for value in level if type(value) in COMPOUNDS]
    return (*sorted(strings),)


def listing(strings: Iterable[str]) -> Expression:
    """Each string has a line, since TLC's parser takes quadratic time for a long one."""
    return Expression("<<" + ",\n".join(map(show, strings)) + ">>")


def new_strings(operators: Iterable[Operator]) -> list[Expression]:
    """What has TLC read the strings of all added cases as it starts."""
    strings = unseen_strings((args for operator in operators for args in operator.added), set())
    return [listing(strings)] if strings else []
