"""The numbers and strings of a spec, from which arguments are made.

All arguments share the same few strings, so that a key is often in a table. Unless the spec imports
`Integers`, a number is negative only to fail a test such as `n >= 0`.
"""

from __future__ import annotations

from collections.abc import Mapping
from string import ascii_lowercase
from typing import NamedTuple

from tlaconform.operators.cases import Subject
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.names import Declared, Definition, dependencies
from tlaconform.values.model import ModelValue, Value, leaves

_LARGEST_EXPONENT = 1_000_000
"""TLC takes `n` steps for `1 ^ n`, and no coverage point can count them."""


class Words(NamedTuple):
    """What one operator, and all that it uses, spells out or takes from constants."""

    numbers: tuple[int, ...]
    strings: tuple[str, ...]
    names: tuple[str, ...]
    """Strings that mean nothing to the spec. All arguments draw on the same few."""
    has_negatives: bool
    """The spec imports `Integers`."""
    reserved: frozenset[str]
    """The strings that the code could not tell from a model value, or from `None`."""
    largest: int
    """No larger number is made up."""


def words_of(
    model: Model, subject: Subject, values: Mapping[str, Value], none: Value | None
) -> Words:
    """`values` has those of the constants, and of the definitions without parameters."""
    found: list[Value] = []
    largest = 2**31 - 1
    for binding in dependencies([subject.definition], model.in_effect):
        if isinstance(binding, Definition) and not binding.module.standard:
            nodes = [*tree.walk(binding.unit)]
            largest = _LARGEST_EXPONENT if any(map(_is_open_power, nodes)) else largest
            found += (e.value for e in nodes if isinstance(e, tree.Number | tree.String))
        if isinstance(binding, Declared | Definition):
            name = binding.name if isinstance(binding, Definition) else binding.param.name
            found += [values[name]] if name in values else []
    atoms = set(leaves(found, set()))
    reserved = {value.name for value in model_values(values)}
    reserved |= {str(none)} if isinstance(none, str | ModelValue) else set()
    taken = atoms | reserved
    return Words(
        tuple(sorted(atom for atom in atoms if isinstance(atom, int) and abs(atom) < 2**31)),
        tuple(sorted(atom for atom in atoms if isinstance(atom, str))),
        tuple(letter for letter in ascii_lowercase if letter not in taken),
        "Integers" in model.spec.modules,
        frozenset(reserved),
        largest,
    )


def _is_open_power(node: tree.Node) -> bool:
    match node:
        case tree.Apply("^", (_, exponent)):
            return not isinstance(exponent, tree.Number)
    return False


def model_values(values: Mapping[str, Value]) -> set[ModelValue]:
    return {leaf for leaf in leaves(values.values(), set()) if isinstance(leaf, ModelValue)}
