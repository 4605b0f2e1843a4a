"""The typed tree of a TLA+ module.

Two nodes are equal when they say the same thing in the same order: spans, parentheses, bullets
and synonyms do not count. Parentheses make no node. A node's span leaves out the parentheses
around the node but takes in those around its children, so its text is always balanced.

Operators carry one canonical ASCII name: `\\cup` for `\\union` and `∪`, `\\cap`, `#`, `<=`, `>=`,
`~`, `<=>`, `\\o`, `\\X`, `\\oplus` and so on. Unary minus is `-.` and the prime is `'`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Any, Literal, TypeVar, cast, dataclass_transform

from tlaconform.syntax.source import Span

_N = TypeVar("_N")
_Root = TypeVar("_Root", bound="Node")
NOWHERE = Span(0, 0)

_FIELD_NAMES: dict[type, tuple[str, ...]] = {}
_MEANINGS: dict[type, Callable[[object], object]] = {}
"""For each class, gets what counts when two of its nodes are compared."""


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def node(cls: type[_N]) -> type[_N]:
    """Declare a node class. Nodes share their methods, as generating them would slow the start.

    They are frozen only for the type checker, since a frozen node takes twice as long to make.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclass(slots=True, eq=False, repr=False)(cls)
    _FIELD_NAMES[made] = tuple(member.name for member in fields(made) if member.name != "span")
    _MEANINGS[made] = attrgetter(
        "__class__", *(member.name for member in fields(made) if member.compare)
    )
    return cast(type[_N], made)


@node
class Node:
    """A node of the syntax tree. Its span is the place of its text in the source."""

    span: Span = field(default=NOWHERE, compare=False, repr=False, kw_only=True)

    def __eq__(self, other: object) -> bool:
        meaning = _MEANINGS[type(self)]
        return type(self) is type(other) and meaning(self) == meaning(other)

    def __hash__(self) -> int:
        return hash(_MEANINGS[type(self)](self))

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in _FIELD_NAMES[type(self)])
        return f"{type(self).__name__}({', '.join(shown)})"


@node
class Expr(Node):
    """A node that is an expression."""


@node
class Unit(Node):
    """Something that stands at the top level of a module, in a `LET` or in a proof."""


@node
class Param(Node):
    """A declared name: `x`, `Op(_, _)` or `_+_`."""

    name: str
    arity: int = 0


@node
class Bound(Node):
    """`x, y \\in S`, or `<<x, y>> \\in S` with `is_tuple`. An unbounded name has no domain."""

    names: tuple[str, ...]
    domain: Expr | None
    is_tuple: bool = False


@node
class Number(Expr):
    value: int


@node
class Decimal(Expr):
    text: str


@node
class String(Expr):
    value: str


@node
class Apply(Expr):
    """A name or an operator with its arguments, in any fixity: `x`, `TRUE`, `Op(a)`, `a + b`, `x'`.

    An operator passed as an argument has no `args`. `A \\X B \\X C` is one node with three.
    """

    name: str
    args: tuple[Expr, ...] = ()


@node
class Selector(Node):
    """A positional part of a `Selection`: `1`, `<<`, `>>`, `:`, `@`, or `(a, b)` with no text."""

    text: str
    args: tuple[Expr, ...] = ()


@node
class Selection(Expr):
    """Parts joined by `!`: `I(x)!Op(y)` or `Init!1`."""

    parts: tuple[Apply | Selector, ...]


@node
class Junction(Expr):
    """A bullet list, or an infix chain of one such operator: `a /\\ b /\\ c` has three items."""

    op: Literal["/\\", "\\/"]
    items: tuple[Expr, ...]
    bulleted: bool = field(default=False, compare=False)


@node
class Quantifier(Expr):
    kind: Literal["\\A", "\\E", "\\AA", "\\EE"]
    bounds: tuple[Bound, ...]
    body: Expr


@node
class Choose(Expr):
    bound: Bound
    body: Expr


@node
class SetOf(Expr):
    items: tuple[Expr, ...]


@node
class SetFilter(Expr):
    bound: Bound
    body: Expr


@node
class SetMap(Expr):
    body: Expr
    bounds: tuple[Bound, ...]


@node
class TupleOf(Expr):
    items: tuple[Expr, ...]


@node
class FunctionOf(Expr):
    bounds: tuple[Bound, ...]
    body: Expr


@node
class FunctionSet(Expr):
    domain: Expr
    codomain: Expr


@node
class Index(Expr):
    """`f[a, b]`."""

    function: Expr
    args: tuple[Expr, ...]


@node
class Field(Node):
    name: str
    value: Expr


@node
class RecordOf(Expr):
    fields: tuple[Field, ...]


@node
class RecordSet(Expr):
    fields: tuple[Field, ...]


@node
class FieldAccess(Expr):
    record: Expr
    name: str


@node
class Key(Node):
    """One step of an `EXCEPT` path: `.name`, or `[a, b]` when `name` is empty."""

    name: str
    args: tuple[Expr, ...] = ()


@node
class Update(Node):
    """`!.a[b] = value`."""

    path: tuple[Key, ...]
    value: Expr


@node
class Except(Expr):
    base: Expr
    updates: tuple[Update, ...]


@node
class At(Expr):
    """`@`."""


@node
class If(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@node
class Arm(Node):
    guard: Expr
    value: Expr


@node
class Case(Expr):
    arms: tuple[Arm, ...]
    other: Expr | None = None


@node
class Let(Expr):
    units: tuple[Unit, ...]
    body: Expr


@node
class Lambda(Expr):
    params: tuple[Param, ...]
    body: Expr


@node
class Label(Expr):
    name: str
    params: tuple[str, ...]
    body: Expr


@node
class Subscripted(Expr):
    """`[A]_v` (box), `<<A>>_v` (angle), `WF_v(A)` or `SF_v(A)`."""

    kind: Literal["box", "angle", "WF", "SF"]
    action: Expr
    subscript: Expr


@node
class Declaration(Unit):
    kind: Literal["CONSTANT", "VARIABLE", "RECURSIVE"]
    names: tuple[Param, ...]


@node
class OperatorDef(Unit):
    """`Op(a, b) == body`, in any fixity. The span starts at `LOCAL` where there is one."""

    name: str
    params: tuple[Param, ...]
    body: Expr
    local: bool = False


@node
class FunctionDef(Unit):
    """`f[x \\in S] == body`."""

    name: str
    bounds: tuple[Bound, ...]
    body: Expr
    local: bool = False


@node
class Substitution(Node):
    name: str
    value: Expr


@node
class Instance(Unit):
    """`INSTANCE M WITH ...`, or `name(params) == INSTANCE M WITH ...` when it has a name."""

    module: str
    substitutions: tuple[Substitution, ...] = ()
    name: str = ""
    params: tuple[Param, ...] = ()
    local: bool = False


@node
class Assume(Unit):
    """TLC checks an assumption, unless it is written as an `AXIOM`."""

    name: str
    body: Expr
    axiom: bool = False


@node
class Theorem(Unit):
    """The span takes in the proof."""

    name: str
    body: Expr
    proof: Node | None = None


@node
class UseOrHide(Unit):
    kind: Literal["USE", "HIDE"]
    facts: Node


@node
class Module(Unit):
    """The span runs from the first dash of the header to the last `=` of the closing line."""

    name: str
    extends: tuple[Apply, ...]
    units: tuple[Unit, ...]


def children(parent: Node) -> list[Node]:
    """The nodes directly under this one, in the order of its fields."""
    found: list[Node] = []
    for name in _FIELD_NAMES[type(parent)]:
        value = getattr(parent, name)
        if isinstance(value, Node):
            found.append(value)
        elif isinstance(value, tuple) and value and isinstance(value[0], Node):
            found += value
    return found


def walk(root: Node) -> Iterator[Node]:
    """This node and all under it, parents first."""
    stack = [root]
    while stack:
        current = stack.pop()
        yield current
        stack += reversed(children(current))


def rewritten(root: _Root, rewrite: Callable[[Node], Node]) -> _Root:
    """The tree with each node rewritten, children first. An untouched node stays the same one."""
    changed: dict[str, object] = {}
    for name in _FIELD_NAMES[type(root)]:
        value = getattr(root, name)
        if isinstance(value, Node):
            if (new := rewritten(value, rewrite)) is not value:
                changed[name] = new
        elif isinstance(value, tuple) and value and isinstance(value[0], Node):
            items = tuple(rewritten(item, rewrite) for item in value)
            if any(item is not old for item, old in zip(items, value, strict=True)):
                changed[name] = items
    return cast("_Root", rewrite(replace(root, **changed) if changed else root))  # type: ignore[arg-type]


def units_of(module: Module) -> Iterator[Unit]:
    """The module's units, and those of the modules inside it."""
    for unit in module.units:
        yield from units_of(unit) if isinstance(unit, Module) else (unit,)
