"""What a module declares and defines, and the names in it that nothing defines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from tlaconform.errors import TlaconformError
from tlaconform.syntax import tree
from tlaconform.syntax.modules import Spec
from tlaconform.syntax.names import Definition, free_names, root_scope
from tlaconform.syntax.operators import BUILT_IN
from tlaconform.syntax.printer import print_signature
from tlaconform.syntax.source import Source


@dataclass(frozen=True)
class OutlineEntry:
    """A top-level definition."""

    name: str
    kind: str
    signature: str
    parameters: list[str]
    line: int
    local: bool
    uses: list[str]
    """The module's own definitions, constants and variables that it refers to."""


@dataclass(frozen=True)
class Outline:
    """The names that a module extends, declares and defines."""

    name: str
    extends: list[str]
    constants: list[str]
    variables: list[str]
    definitions: list[OutlineEntry]


def outline(module: tree.Module, source: Source) -> Outline:
    constants, variables = _declared(module, "CONSTANT"), _declared(module, "VARIABLE")
    defined = [
        unit
        for unit in module.units
        if isinstance(unit, tree.OperatorDef | tree.FunctionDef | tree.Instance) and unit.name
    ]
    own = {*constants, *variables, *(unit.name for unit in defined)}
    entries = [_entry(unit, source, own) for unit in defined]
    extends = [extended.name for extended in module.extends]
    return Outline(module.name, extends, constants, variables, entries)


def _entry(
    unit: tree.OperatorDef | tree.FunctionDef | tree.Instance, source: Source, own: set[str]
) -> OutlineEntry:
    params = () if isinstance(unit, tree.FunctionDef) else unit.params
    kind = type(unit).__name__.removesuffix("Def").lower()
    signature, names = print_signature(unit.name, params), [param.name for param in params]
    line, uses = source.line_of(unit.span.start), sorted(free_names(unit) & own)
    return OutlineEntry(unit.name, kind, signature, names, line, unit.local, uses)


def unknown_names(spec: Spec) -> Iterator[TlaconformError]:
    """The first use of each name that the root module lacks, or defines only further down.

    Theorems and proofs are left out, as the libraries that they cite may be absent.
    """
    scope, root = root_scope(spec), spec.root
    passed = set(BUILT_IN)
    units = (unit for module in spec.modules.values() for unit in module.tree.units)
    passed.update(unit.name for unit in units if isinstance(unit, tree.Assume | tree.Theorem))
    for unit in root.tree.units:
        if isinstance(unit, tree.Theorem | tree.UseOrHide | tree.Module):
            continue
        for name in sorted(free_names(unit) - passed):
            binding = scope.lookup(name)
            if binding is None:
                close = get_close_matches(name, scope.names, n=1)
                message = f"`{name}` is not defined or declared"
                fix = f"did you mean `{close[0]}`?" if close else "define it, or extend its module"
            elif isinstance(binding, Definition) and _comes_too_late(binding, unit, spec):
                message = f"`{name}` is used before its definition is complete"
                fix = "move the definition up, or declare it RECURSIVE"
            else:
                continue
            passed.add(name)
            uses = (e for e in tree.walk(unit) if isinstance(e, tree.Apply) and e.name == name)
            yield TlaconformError(message, location=root.locate(next(uses, unit)), fix=fix)


def _comes_too_late(definition: Definition, user: tree.Unit, spec: Spec) -> bool:
    unit = definition.unit
    if definition.recursive or definition.module is not spec.root:
        return False
    return isinstance(unit, tree.OperatorDef) if unit is user else unit.span > user.span


def _declared(module: tree.Module, kind: str) -> list[str]:
    return [
        param.name
        for unit in module.units
        if isinstance(unit, tree.Declaration) and unit.kind == kind
        for param in unit.names
    ]
