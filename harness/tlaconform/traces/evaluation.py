"""What TLC made of each operator on each of its cases."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tlaconform.statespace.origin import Origin
from tlaconform.values.model import Value
from tlaconform.values.types import ValueType

Arguments = tuple[Value, ...]
STATE = "state"
"""The last parameter of an operator that is compared on states, and that of its function."""
SEVERAL_PLACES = 0
"""The dimension of a large case in which any number may have grown."""


class Case(NamedTuple):
    """The arguments of one application of an operator, and the result that TLC gave."""

    args: Arguments
    result: Value | None
    """None where TLC cannot evaluate the operator."""


class Undecided(NamedTuple):
    """A conjunct, a disjunct or a branch that decides the result of no case."""

    kind: str
    module: str
    line: int
    column: int
    last_line: int
    last_column: int
    text: str = ""
    """A trace does not hold it."""


@dataclass(frozen=True)
class Operator:
    """An operator of the spec, with the cases on which TLC evaluated it."""

    name: str
    params: tuple[tuple[str, int], ...]
    """Each parameter's name and arity. Where that is not 0, a case holds a name or a table."""
    module: str
    line: int
    cases: tuple[Case, ...] = ()
    error: str = ""
    """What TLC says of the first case, if no case is defined."""
    generated: frozenset[Arguments] = frozenset()
    """The cases that nobody wrote."""
    reads_state: bool = False
    """Its last argument is a state of the model, as a record of the variables."""
    undecided: tuple[Undecided, ...] | None = None
    """None if that was not measured."""
    types: tuple[ValueType, ...] = field(default=(), compare=False)
    """What its cases were generated from. A trace does not hold them."""
    large: Mapping[Arguments, int] = field(default_factory=dict, hash=False)
    """The last of the generated cases, each with its dimension: which number or size has grown."""
    outcomes: Mapping[Arguments, int] = field(default_factory=dict, hash=False)
    """For the other generated cases, a bit for each branch and boundary that the case reaches."""
    with_domain: frozenset[int] = frozenset()
    """The positions of the parameters whose generated arguments are from a set of the user's."""
    varies_with: str = ""
    """An operator such as `RandomElement`, by which it may have other results than TLC's."""
    beyond_tlc: str = ""
    """A written case that is undefined only for a limit of TLC's, and what TLC says of it."""
    is_left_out: bool = False
    """No cases were generated for it, since the run checks only another operator."""

    @property
    def added(self) -> list[Arguments]:
        """The cases that the cases module does not list as they are."""
        return [e.args for e in self.cases if self.reads_state or e.args in self.generated]

    def without_large_cases(self) -> Operator:
        """For a changed spec, in which those may take TLC any time."""
        cases = tuple(case for case in self.cases if case.args not in self.large)
        return replace(self, cases=cases, generated=self.generated.difference(self.large), large={})


@dataclass(eq=False)
class Evaluation:
    """The results of a spec's operators. It is to operators what a `Graph` is to actions."""

    origin: Origin
    constants: dict[str, Value] = field(default_factory=dict)
    operators: list[Operator] = field(default_factory=list)
    """The operators that read no variable, with or without cases, and those compared on states."""
