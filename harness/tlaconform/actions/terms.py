"""What the spec's text says of a value, as far as a call's arguments and choices decide it.

In `\\E m \\in network : Handle(m.to)`, the argument of `Handle` is the term "the field `to` of the
first slot". So a line that gives `m` tells which node's variables the step touches, and one that
gives the argument tells a part of `m`.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeAlias

from tlaconform.syntax.names import Local, Scope
from tlaconform.syntax.tree import Expr
from tlaconform.values.model import Value


@dataclass(frozen=True)
class Chosen:
    """Something that has one value in a step: a slot, a pick or a constant."""

    identity: Hashable


@dataclass(frozen=True)
class Written:
    """A number or a string in the text."""

    value: Value


@dataclass(frozen=True)
class Selected:
    """A field or an item of another term."""

    whole: Term
    key: Value


@dataclass(frozen=True)
class Built:
    """A tuple or a record of terms, with the key of each."""

    items: tuple[tuple[Value, Term], ...]


Term: TypeAlias = Chosen | Written | Selected | Built
Keys: TypeAlias = tuple[Term | None, ...]
"""The keys on the way to a part of a variable. None may be any key, and several in one step."""


@dataclass(eq=False)
class Known(Local):
    """The binding of a parameter or a bound name, with what is known of its value."""

    argument: tuple[Expr, Scope] | None = None
    """The expression that a parameter stands for."""
    term: Term | None = None
    """Its term, unless the argument has one."""


def selected(whole: Term | None, key: Value) -> Term | None:
    if isinstance(whole, Built):
        return dict(whole.items).get(key)
    return whole and Selected(whole, key)
