"""What TLC made of each operator on each of its cases."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from tlaconform.statespace.origin import Origin
from tlaconform.values.model import Value


class Case(NamedTuple):
    """The arguments of one application of an operator, and the result that TLC gave."""

    args: tuple[Value, ...]
    result: Value | None
    """None where TLC cannot evaluate the operator."""


@dataclass(frozen=True)
class Operator:
    """An operator of the spec, with the cases on which TLC evaluated it."""

    name: str
    params: tuple[tuple[str, int], ...]
    """Each parameter's name and arity. Where that is not 0, a case holds a definition's name."""
    module: str
    line: int
    cases: tuple[Case, ...] = ()
    error: str = ""
    """What TLC says of the first case, if no case is defined."""


@dataclass(eq=False)
class Evaluation:
    """The results of a spec's operators. It is to operators what a `Graph` is to actions."""

    origin: Origin
    constants: dict[str, Value] = field(default_factory=dict)
    operators: list[Operator] = field(default_factory=list)
    """All the spec's operators that do not depend on a state, with or without cases."""
