"""The small changes that can be made to a definition's tree."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from tlaconform.syntax import tree
from tlaconform.syntax.tree import Apply, Expr, Node, rewritten

_N = TypeVar("_N", bound=Node)
TRUE, FALSE = Apply("TRUE"), Apply("FALSE")
DROP_DISJUNCT = "drop a disjunct"

# Each pair is defined by the same standard module, or built in, so a swap needs no import.
_COMPARISONS = {
    "=": ["#"],
    "#": ["="],
    "\\in": ["\\notin"],
    "\\notin": ["\\in"],
    "<": ["<=", ">="],
    "<=": ["<", ">"],
    ">": [">=", "<="],
    ">=": [">", "<"],
}
_OPERATORS = {"+": "-", "-": "+", "\\cup": "\\cap", "\\cap": "\\cup"}


class Change(NamedTuple):
    kind: str
    old: Node
    new: Node
    removed: Node | None = None
    """The part of `old` that `new` does without."""

    def applied_to(self, root: _N) -> _N:
        return rewritten(root, lambda node: self.new if node is self.old else node)


def changes(definition: Node, *, subtracts: bool) -> Iterator[Change]:
    """Every change, outermost first. With `subtracts`, the definition can say `0 - 1`."""
    updates = {id(each): variable for each, variable in _updates(definition)}
    for node in tree.walk(definition):
        if isinstance(node, Apply) and id(node) in updates:
            yield Change("lose an update", node, Apply("=", (node.args[0], updates[id(node)])))
        elif isinstance(node, tree.Number):
            yield Change("shift a number", node, tree.Number(node.value + 1))
            if node.value:
                yield Change("shift a number", node, tree.Number(node.value - 1))
            elif subtracts:
                yield Change("shift a number", node, Apply("-", (node, tree.Number(1))))
        elif isinstance(node, Apply):
            yield from _of_operator(node)
        elif isinstance(node, tree.Junction):
            yield from _of_junction(node, updates)
        else:
            yield from _of_branches(node)
            yield from _of_lists(node)


def _of_operator(node: Apply) -> Iterator[Change]:
    if node in (TRUE, FALSE):
        yield Change("flip a boolean", node, FALSE if node == TRUE else TRUE)
    elif len(node.args) == 2:
        for name in _COMPARISONS.get(node.name, ()):
            yield Change("flip a comparison", node, Apply(name, node.args))
        if node.name == "\\subseteq":
            yield Change("flip a comparison", node, Apply(node.name, node.args[::-1]))
        if node.name in _OPERATORS:
            yield Change("swap an operator", node, Apply(_OPERATORS[node.name], node.args))


def _of_junction(node: tree.Junction, updates: Container[int]) -> Iterator[Change]:
    """A dropped item keeps its place, so that actions keep their names and numbers."""
    if len(node.items) == 1:
        return
    for item in node.items:
        if node.op == "\\/":
            yield Change(DROP_DISJUNCT, item, tree.Junction("/\\", (FALSE, item)), item)
        elif id(item) not in updates and not (isinstance(item, Apply) and item.name == "UNCHANGED"):
            yield Change("drop a conjunct", item, TRUE, item)


def _of_branches(node: Node) -> Iterator[Change]:
    kind = "swap a branch"
    if isinstance(node, tree.If):
        yield Change(kind, node, replace(node, then=node.otherwise, otherwise=node.then))
    elif isinstance(node, tree.Case):
        values = [*(arm.value for arm in node.arms), *([node.other] if node.other else [])]
        for at in range(len(values) - 1):
            order = [*values[:at], values[at + 1], values[at], *values[at + 2 :]]
            arms = (replace(arm, value=value) for arm, value in zip(node.arms, order, strict=False))
            yield Change(kind, node, tree.Case(tuple(arms), order[-1] if node.other else None))


def _of_lists(node: Node) -> Iterator[Change]:
    if isinstance(node, tree.SetOf):
        for item in node.items:
            others = tuple(each for each in node.items if each is not item)
            yield Change("remove a set element", node, tree.SetOf(others), item)
    elif isinstance(node, tree.Except):
        for update in node.updates:
            kept = tuple(each for each in node.updates if each is not update)
            new = tree.Except(node.base, kept) if kept else node.base
            yield Change("remove an EXCEPT clause", node, new, update)


def _updates(node: Node) -> Iterator[tuple[Expr, Expr]]:
    """Each `x' = e` or `x' \\in S` that may give `x'` its value, with that `x`.

    Dropped or flipped, these would only leave `x'` undefined.
    """
    inner: Iterable[Node] = ()
    match node:
        case Apply("=" | "\\in", (Apply("'", (Apply(_, ()) as variable,)), _)):
            yield node, variable
        case Apply("=>", (_, consequence)):
            inner = [consequence]
        case tree.If(_, then, otherwise):
            inner = then, otherwise
        case tree.Arm(_, value):
            inner = [value]
        case tree.Junction() | tree.Case() | tree.Let() | tree.Quantifier() | tree.Label():
            inner = tree.children(node)
        case tree.OperatorDef() | tree.Subscripted():
            inner = tree.children(node)
    for each in inner:
        yield from _updates(each)
