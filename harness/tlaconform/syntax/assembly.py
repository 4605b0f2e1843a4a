"""Making a module of loose definitions: their order, `EXTENDS` and `RECURSIVE`."""

from __future__ import annotations

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from tlaconform.errors import Location, ParseError
from tlaconform.syntax import tree
from tlaconform.syntax.names import free_names
from tlaconform.syntax.operators import BUILT_IN
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.printer import print_unit
from tlaconform.syntax.source import Source

_STANDARD = {
    "Naturals": r"Nat + - * ^ < > <= >= % \div ..",
    "Integers": "Int -.",
    "Reals": "Real / Infinity",
    "Sequences": r"Seq Len \o Append Head Tail SubSeq SelectSeq",
    "FiniteSets": "IsFiniteSet Cardinality",
    "Bags": r"""IsABag BagToSet SetToBag BagIn EmptyBag \oplus \ominus BagUnion \sqsubseteq SubBag
        BagOfAll BagCardinality CopiesIn""",
    "TLC": """:> @@ Print PrintT Assert JavaTime TLCGet TLCSet Permutations SortSeq RandomElement
        Any ToString TLCEval""",
}
_HOMES = {name: module for module, names in _STANDARD.items() for name in names.split()}

_Graph = dict[str, list[str]]
"""For each name, those that must come before it."""


@dataclass(frozen=True)
class LooseUnit:
    """A definition or declaration that is yet to be put into a module."""

    name: str
    unit: tree.Unit
    text: str
    """What the unit's spans point into."""
    where: Location


def assemble(name: str, pieces: list[LooseUnit]) -> str:
    """The text of a module in which each piece stands verbatim."""
    by_name = {piece.name: piece for piece in pieces}
    used = {piece.name: free_names(piece.unit) for piece in pieces}
    graph = {user: sorted(names & by_name.keys()) for user, names in used.items()}
    recursive = _cut_cycles(graph, by_name)
    parts = [_header(name, _standard_modules(used, by_name))]
    if recursive:
        parts.append(print_unit(tree.Declaration("RECURSIVE", tuple(recursive))))
    for piece in (by_name[name] for name in _in_order(graph, pieces)):
        parts.append(piece.text[piece.unit.span.start : piece.text.rindex("\n")])
    return "\n\n".join([*parts, "====\n"])


def is_assembled(name: str, text: str) -> bool:
    """Whether this is the module of that name, laid out as only `assemble` is likely to do it."""
    try:
        module = parse_module(Source(name, text))
    except ParseError:
        return False
    extended = [imported.name for imported in module.extends]
    return (
        bool(module.units)
        and text[: module.units[0].span.start] == _header(name, extended) + "\n\n"
        and all(text.endswith("\n\n", 0, unit.span.start) for unit in module.units)
        and text.endswith("\n\n====\n")
        and set(extended) <= _STANDARD.keys()
    )


def _header(name: str, extended: list[str]) -> str:
    return f"---- MODULE {name} ----" + (f"\nEXTENDS {', '.join(extended)}" if extended else "")


def _standard_modules(used: dict[str, set[str]], pieces: dict[str, LooseUnit]) -> list[str]:
    opened = any(isinstance(p.unit, tree.Instance) and not p.unit.name for p in pieces.values())
    needed = set()
    for user, names in used.items():
        for name in sorted(names - pieces.keys() - BUILT_IN):
            if name in _HOMES:
                needed.add(_HOMES[name])
            elif not opened:
                raise ParseError(
                    f"{user} uses {name}, which is not on the page or in a standard module",
                    location=pieces[user].where,
                    fix=f"save the whole page again, or add an entry `{name} · constant`",
                )
    return [module for module in _STANDARD if module in needed]


def _cut_cycles(graph: _Graph, pieces: dict[str, LooseUnit]) -> list[tree.Param]:
    """Take recursion out of the graph, and return what must be declared `RECURSIVE` for it."""
    for name, piece in pieces.items():
        if not isinstance(piece.unit, tree.OperatorDef) and name in graph[name]:
            graph[name].remove(name)  # a function may use itself undeclared
    declared = []
    while cycle := _cycle(graph):
        units = (pieces[name].unit for name in cycle)
        unit = next((found for found in units if isinstance(found, tree.OperatorDef)), None)
        if unit is None:
            message = f"these need each other: {', '.join(cycle[1:])}"
            raise ParseError(message, location=pieces[cycle[0]].where)
        declared.append(tree.Param(unit.name, len(unit.params)))
        for earlier in graph.values():
            if unit.name in earlier:
                earlier.remove(unit.name)
    return declared


def _in_order(graph: _Graph, pieces: list[LooseUnit]) -> list[str]:
    """No name may hide another, so a piece also precedes any whose name it binds, if it can."""
    stricter = {name: list(earlier) for name, earlier in graph.items()}
    for piece in pieces:
        for name in sorted(_bound_names(piece.unit) & graph.keys() - {piece.name}):
            stricter[name].append(piece.name)
    return list(TopologicalSorter(graph if _cycle(stricter) else stricter).static_order())


def _bound_names(unit: tree.Unit) -> set[str]:
    names: set[str] = set()
    for node in tree.walk(unit):
        if isinstance(node, tree.Bound):
            names.update(node.names)
        elif isinstance(node, tree.Param | tree.OperatorDef | tree.FunctionDef):
            names.add(node.name)
    return names


def _cycle(graph: _Graph) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
