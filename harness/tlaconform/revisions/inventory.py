"""The named parts of a spec and of its config, and which of them each one depends on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tlaconform.errors import Location
from tlaconform.revisions.results import Kind
from tlaconform.revisions.sources import config_entries
from tlaconform.syntax import tree
from tlaconform.syntax.config import Config
from tlaconform.syntax.meaning import Meanings
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.names import (
    Binding,
    Declared,
    Definition,
    Instantiated,
    Scope,
    Substituted,
    dependencies,
    free_names,
)
from tlaconform.syntax.normal import normal_form
from tlaconform.syntax.printer import print_expression
from tlaconform.syntax.source import Span

Key = tuple[str, str]
"""The names of a module and of an item in it. A config's entries have no module."""
_NAME_WIDTH = 60


@dataclass(frozen=True)
class SpecItem:
    """A definition, declaration, import, assumption or theorem, or an entry of the config."""

    key: Key
    kind: Kind
    meaning: str
    """The normal form, which is equal for two wordings of one thing."""
    text: str
    location: Location
    nodes: tuple[tree.Node, ...] = ()
    """More than one where a module says it several times, as with `INSTANCE M`."""
    is_named: bool = True
    """False where the name in the key is our description, such as `EXTENDS Naturals`."""


class Inventory:
    """All the items of one revision by their keys, and the dependencies between them."""

    def __init__(
        self,
        scope: Scope,
        config: Config | None = None,
        in_effect: Callable[[Binding], Binding] = lambda binding: binding,
    ) -> None:
        self.scope, self.config, self._in_effect = scope, config, in_effect
        self.spec = spec = scope.spaces.spec
        self.meanings = Meanings(scope, config, in_effect)
        self.modules = [each for each in spec.modules.values() if not each.standard]
        self.items: dict[Key, SpecItem] = {}
        for module in self.modules:
            for item in _items(module.tree, module):
                if earlier := self.items.get(item.key):
                    meaning = "\n".join(sorted({*earlier.meaning.split("\n"), item.meaning}))
                    text, nodes = f"{earlier.text}\n{item.text}", earlier.nodes + item.nodes
                    item = replace(earlier, meaning=meaning, text=text, nodes=nodes)
                self.items[item.key] = item
        if config:
            self.items |= {item.key: item for item in _config_items(config)}
        self._keys = {id(node): key for key, item in self.items.items() for node in item.nodes}
        self._edges: dict[Binding, tuple[list[Binding], set[Key]]] = {}

    def key_of(self, binding: Binding | None) -> Key | None:
        if isinstance(binding, Definition | Instantiated):
            return self._keys.get(id(binding.unit))
        return self._keys.get(id(binding.param)) if isinstance(binding, Declared) else None

    def visible(self, name: str) -> Key | None:
        """The item that the root module knows under this name."""
        return self.key_of(self.scope.lookup(name))

    def defined_at(self, module: str, line: int, name: str = "") -> Key | None:
        """The definition on that line. Where there are several, that of the name comes first."""
        named = self.items.get((module, name.rpartition("!")[2]))
        if named and named.kind == "definition" and named.location.line == line:
            return named.key
        for key, item in self.items.items():
            if item.kind in ("definition", "assumption") and key[0] == module:
                last = item.location.line + item.text.count("\n")
                if item.location.line <= line <= last:
                    return key
        return None

    def needs(self, keys: Iterable[Key | None], stop: Collection[Key | None] = ()) -> set[Key]:
        """These items and all that they depend on, without entering those of `stop`.

        A definition that the config replaces gives way to its replacement.
        """
        starts = set(filter(None, keys))
        found = {key for key in starts if self.items[key].kind != "definition"}
        queue = [binding for key in starts for binding in self._bindings.get(key, ())]
        seen = set(queue)
        for binding in queue:
            used, touched = self._direct(binding)
            found |= touched
            for each in used:
                if each not in seen and ((key := self.key_of(each)) is None or key not in stop):
                    seen.add(each)
                    queue.append(each)
        return found

    def digests(self, key: Key) -> set[str]:
        """What a definition means, in each way in which the root module gets to it."""
        in_use = (each for each in self._bindings.get(key, ()) if each in self._in_use)
        return {self.meanings.digest([each]) for each in in_use}

    @cached_property
    def _in_use(self) -> set[Binding]:
        return set(dependencies(self.meanings.visible, self._in_effect))

    @cached_property
    def _bindings(self) -> dict[Key, list[Binding]]:
        """The bindings of each item: that in its own module, and one for every instance."""
        scopes = [self.scope.spaces.scope(module) for module in self.modules]
        queue = [*dict.fromkeys(each for scope in scopes for each in scope.names.values())]
        seen, roots = set(queue), defaultdict(list)
        for binding in queue:
            if key := self.key_of(binding):
                roots[key].append(binding)
            members = binding.members.values() if isinstance(binding, Instantiated) else ()
            for each in (*members, *self._direct(binding)[0]):
                if each not in seen:
                    seen.add(each)
                    queue.append(each)
        for module, scope in zip(self.modules, scopes, strict=True):
            for unit in module.tree.units:
                if isinstance(unit, tree.Assume):
                    roots[self._keys[id(unit)]] += scope.uses(unit)
        return roots

    def _direct(self, binding: Binding) -> tuple[list[Binding], set[Key]]:
        """The bindings that this one uses, and the items whose text it consists of."""
        if binding in self._edges:
            return self._edges[binding]
        used: list[Binding] = []
        keys = [self.key_of(binding)]
        if keys[0] and (entry := ("", f"CONSTANT {keys[0][1]}")) in self.items:
            keys.append(entry)
        if (replacement := self._in_effect(binding)) is not binding:
            used, keys = [replacement], keys[1:]
        elif isinstance(binding, Substituted):
            used += binding.scope.uses(binding.value)
            keys.append(self.key_of(binding.scope.spaces.instance))
        elif isinstance(binding, Instantiated) and isinstance(binding.unit, tree.Instance):
            values = tuple(each.value for each in binding.unit.substitutions)
            used += binding.scope.uses(tree.TupleOf(values))
        elif isinstance(binding, Definition) and not binding.module.standard:
            used += binding.scope.uses(binding.unit)
            named = map(binding.scope.lookup, free_names(binding.unit))
            keys += [self.key_of(each) for each in named if isinstance(each, Instantiated)]
            if any(isinstance(each, Substituted) for each in used):
                keys.append(self.key_of(binding.scope.spaces.instance))
        self._edges[binding] = used, set(filter(None, keys))
        return self._edges[binding]


def _items(module: tree.Module, file: LoadedModule) -> Iterator[SpecItem]:
    def item(name: str, kind: Kind, meaning: str, node: tree.Node, named: bool = True) -> SpecItem:
        where = file.locate(node)
        text = " " * (where.column - 1) * ("\n" in file.source[node.span]) + file.source[node.span]
        return SpecItem((module.name, name), kind, meaning, text, where, (node,), named)

    for each in module.extends:
        yield item(f"EXTENDS {each.name}", "extends", "", each, named=False)
    for unit in module.units:
        match unit:
            case tree.OperatorDef(name) | tree.FunctionDef(name):
                yield item(name, "definition", normal_form(unit), unit)
            case tree.Declaration("CONSTANT" | "VARIABLE" as keyword, names):
                kind: Kind = "constant" if keyword == "CONSTANT" else "variable"
                for param in names:
                    declared = item(param.name, kind, f"{keyword} {param.arity}", param)
                    yield replace(declared, text=f"{keyword} {declared.text.strip()}")
            case tree.Instance(other, _, name):
                label = name or f"INSTANCE {other}"
                yield item(label, "instance", normal_form(unit), unit, named=bool(name))
            case tree.Assume(name, body) | tree.Theorem(name, body):
                kind = "assumption" if isinstance(unit, tree.Assume) else "theorem"
                label = name or _described("ASSUME" if kind == "assumption" else "THEOREM", body)
                yield item(label, kind, normal_form(unit), unit, named=bool(name))
            case tree.Module():
                yield from _items(unit, file)


def _described(keyword: str, body: tree.Expr) -> str:
    text = " ".join([keyword, *print_expression(body).split()])
    return text if len(text) <= _NAME_WIDTH else f"{text[:_NAME_WIDTH]}..."


def _config_items(config: Config) -> Iterator[SpecItem]:
    spans: dict[str, Span] = {f"CONSTANT {each.name}": each.span for each in config.constants}
    spans |= {keyword: names[0].span for keyword, names in config.sections.items() if names}
    for name, said in config_entries(config).items():
        text, where = f"{name.split()[0]} {said}", config.source.locate(spans[name].start)
        yield SpecItem(("", name), "config", said, text, where, is_named=False)
