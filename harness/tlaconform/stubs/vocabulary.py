"""The strings and field names that a spec spells out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from tlaconform.inference.usage import Layout
from tlaconform.project.model import Model
from tlaconform.syntax import tree
from tlaconform.syntax.modules import LoadedModule


@dataclass(frozen=True)
class Vocabulary:
    """The words of the spec, which tell its own notions from a model's sample data."""

    strings: frozenset[str]
    fields: Counter[str]
    """How often each field is named."""
    tags: Mapping[Layout, frozenset[str]]
    """The strings that mark each kind of record, as in `[type |-> "Ack", to |-> p]`."""
    all_strings: frozenset[str]
    """With the strings of the cases and the config. A model value of such a name is no `str`."""


def _spec_modules(model: Model) -> list[LoadedModule]:
    """The spec and what it imports, without the cases."""
    names = model.spec.with_imports(model.settings.spec.stem)
    return [module for module in map(model.spec.modules.__getitem__, names) if not module.standard]


def vocabulary_of(model: Model) -> Vocabulary:
    def strings(modules: list[LoadedModule]) -> frozenset[str]:
        nodes = (node for module in modules for node in tree.walk(module.tree))
        return frozenset(node.value for node in nodes if isinstance(node, tree.String))

    own = _spec_modules(model)
    fields = Counter(
        node.name
        for module in own
        for node in tree.walk(module.tree)
        if isinstance(node, tree.Field | tree.FieldAccess | tree.Key)
    )
    configured = re.findall(r'"(\w+)"', " ".join(entry.text for entry in model.config.constants))
    return Vocabulary(strings(own), fields, _tags(own), strings(model.modules).union(configured))


def _tags(modules: list[LoadedModule]) -> dict[Layout, frozenset[str]]:
    """The strings in the first field of each record that holds a string or a set of strings."""
    tags: dict[Layout, frozenset[str]] = {}
    for node in (node for module in modules for node in tree.walk(module.tree)):
        if isinstance(node, tree.RecordOf | tree.RecordSet):
            given = (field.value for field in node.fields)
            values = (value.items if isinstance(value, tree.SetOf) else [value] for value in given)
            found = ({e.value for e in items if isinstance(e, tree.String)} for items in values)
            layout = tuple(sorted(field.name for field in node.fields))
            tags[layout] = tags.get(layout, frozenset()) | next(filter(None, found), set())
    return tags
