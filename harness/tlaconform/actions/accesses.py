"""Which parts of which variables a formula reads and writes, as far as its text proves.

The answer errs on one side only. Whatever is not recognised counts as reading the whole of each
variable in it, and a variable whose next value is not recognised counts as wholly written.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

from tlaconform.actions.sites import Scoped
from tlaconform.actions.terms import Known
from tlaconform.actions.unfolding import Place, Unfolder
from tlaconform.syntax import tree
from tlaconform.syntax.names import Declared, Local, Scope, dependencies
from tlaconform.syntax.tree import Expr

_MOST_EXPRESSIONS = 50_000
"""Definitions that each use the one before twice take time that doubles with each."""


class Use(Enum):
    WRITE = auto()
    TEST = auto()
    """The value has a say in whether the step is taken."""
    FEED = auto()
    """It has a say only in the next value of a variable."""
    EXTEND = auto()
    """It is only the beginning of its own next value, as in `Append(@, v)`."""
    SHOW = auto()
    """It is only compared with a value in the log."""


class Access(NamedTuple):
    use: Use
    place: Place
    fed: str = ""
    """For `FEED` and `EXTEND`, the variable whose next value it has a say in."""


class TooLarge(Exception):
    """The text would take too long to follow."""


class AccessReader:
    """Collects the accesses of one formula. `assignments.py` tells it those of next values."""

    def __init__(self, unfolder: Unfolder) -> None:
        self._unfolder = unfolder
        self.accesses: dict[Access, None] = {}
        self._read: set[tuple[int, Scope, str]] = set()
        self._held: list[Expr] = []
        """All that was read, so that no other expression gets its `id`."""

    def shown(self, expr: Expr, scope: Scope) -> None:
        """Read an expression whose value the log may give."""
        if found := self._unfolder.place(expr, scope):
            self.note(Use.SHOW, found[0])
            self.read_all(found[1], "")
        else:
            self.read(expr, scope)

    def note(self, use: Use, place: Place, fed: str = "") -> None:
        self.accesses[Access(use, place, fed)] = None

    def read(self, expr: Expr, scope: Scope, fed: str = "") -> None:
        """Read a test, or with `fed` a part of the next value of that variable."""
        if (key := (id(expr), scope, fed)) in self._read:
            return
        self._read.add(key)
        self.count(expr)
        unfolder = self._unfolder
        expr, scope = unfolder.unfolded(expr, scope)
        if found := unfolder.place(expr, scope) or self._element(expr, scope):
            self.note(Use.FEED if fed else Use.TEST, found[0], fed)
            self.read_all(found[1], fed)
        elif self._is_opaque(expr, scope):
            self.read_whole(expr, scope, fed)
        else:
            inner = scope.bind({name: Local() for name in bound_names(expr)})
            self.read_all(((part, inner) for part in _operands(expr)), fed)

    def count(self, expr: Expr) -> None:
        self._held.append(expr)
        if len(self._held) > _MOST_EXPRESSIONS:
            raise TooLarge

    def read_all(self, parts: Iterable[Scoped], fed: str) -> None:
        for expr, scope in parts:
            self.read(expr, scope, fed)

    def _element(self, expr: Expr, scope: Scope) -> tuple[Place, list[Scoped]] | None:
        """`k \\in S` and `k \\in DOMAIN f` read only the part at `k`."""
        unfolder = self._unfolder
        if not (operands := unfolder.operands(expr, scope, "\\in", "\\notin")):
            return None
        whole, inner = unfolder.unfolded(operands[1], scope)
        (whole,) = unfolder.operands(whole, inner, "DOMAIN") or (whole,)
        if not (found := unfolder.place(whole, inner)):
            return None
        return found[0].at(unfolder.term(operands[0], scope)), [*found[1], (operands[0], scope)]

    def _is_opaque(self, expr: Expr, scope: Scope) -> bool:
        """Whether it is more than a function of its operands, in the state at hand."""
        if isinstance(expr, tree.Apply):
            is_about_other_states = expr.name in ("'", "UNCHANGED", "ENABLED", "\\cdot")
            is_standard = self._unfolder.operands(expr, scope, expr.name)
            return is_about_other_states or not (is_standard or scope.lookup(expr.name) is None)
        return isinstance(expr, tree.Selection | tree.Subscripted | tree.Let)

    def read_whole(self, expr: Expr, scope: Scope, fed: str) -> None:
        """Its parameters may stand under a prime, so their keys tell nothing either."""
        self.count(expr)
        for binding in dependencies(scope.uses(expr), self._unfolder.model.in_effect):
            if isinstance(binding, Declared) and binding.is_variable:
                self.note(Use.FEED if fed else Use.TEST, Place(binding.param.name), fed)
            elif isinstance(binding, Known) and binding.argument:
                self.read_whole(*binding.argument, fed)


def bound_names(expr: Expr) -> list[str]:
    parts = tree.children(expr)
    names = [name for part in parts if isinstance(part, tree.Bound) for name in part.names]
    return [*names, *(part.name for part in parts if isinstance(part, tree.Param))]


def _operands(node: tree.Node) -> Iterator[Expr]:
    """The expressions directly under a node, or under its bounds, fields and the like."""
    for child in tree.children(node):
        yield from [child] if isinstance(child, Expr) else _operands(child)
