"""What each name stands for, through `EXTENDS`, `INSTANCE` and `LET`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from tlaconform.syntax import tree
from tlaconform.syntax.modules import LoadedModule, Spec
from tlaconform.syntax.tree import Apply, Expr, Node, Selection

BY_NAME = "TLCEvalDefinition"
"""The operator that evaluates the definition of the root module which a string names."""


@dataclass(eq=False)
class Definition:
    """An operator or function, with the scope in which its body is read."""

    unit: tree.OperatorDef | tree.FunctionDef
    scope: Scope
    recursive: bool = False
    is_member: bool = False
    """Whether this is an instance's copy, and not the definition that the module's text uses."""

    @property
    def name(self) -> str:
        return self.unit.name

    @property
    def params(self) -> tuple[tree.Param, ...]:
        return self.unit.params if isinstance(self.unit, tree.OperatorDef) else ()

    @property
    def module(self) -> LoadedModule:
        return self.scope.module

    @cached_property
    def uses(self) -> list[Binding]:
        """What it refers to directly."""
        return [*dict.fromkeys(self.scope.uses(self.unit))]


@dataclass(eq=False)
class Declared:
    """The binding of a name that is declared as a constant or a variable."""

    param: tree.Param
    is_variable: bool
    module: LoadedModule


@dataclass(eq=False)
class Substituted:
    """The expression that an instance puts in the place of a constant or a variable."""

    value: Expr
    scope: Scope
    statement: tree.Instance


@dataclass(eq=False)
class Instantiated:
    """The binding of the name in `I == INSTANCE M`, or of a nested module."""

    unit: tree.Instance | tree.Module
    scope: Scope

    @cached_property
    def members(self) -> dict[str, Binding]:
        if isinstance(self.unit, tree.Module) or self._is_in_itself():
            return {}
        inside = Namespaces(self.scope.spaces.spec, self)
        exported = inside.exports(self.unit.module, self.scope)
        return {
            name: self._member(binding) if isinstance(binding, Definition) else binding
            for name, binding in exported.items()
            if not isinstance(binding, Substituted)
        }

    def _member(self, definition: Definition) -> Definition:
        """SANY defines an instance's members anew, so a config's `Op <- ...` leaves `I!Op` alone.

        Only an instance without a name shares the definitions of a module without parameters.
        """
        has_parameters = any(isinstance(e, Substituted) for e in definition.scope.names.values())
        is_own = self.unit.name or has_parameters
        return replace(definition, is_member=True) if is_own else definition

    def _is_in_itself(self) -> bool:
        """Whether modules instantiate each other in a cycle, which the loader reports."""
        instance = self.scope.spaces.instance
        while instance and instance.unit is not self.unit:
            instance = instance.scope.spaces.instance
        return instance is not None


@dataclass(eq=False)
class Local:
    """The binding of a parameter or a bound variable."""

    level: int = 0


Binding = Definition | Declared | Substituted | Instantiated | Local


class Reference(NamedTuple):
    """A use of a name: `I(a)!Op(b)` has the parts `I(a)` and `Op(b)`."""

    binding: Binding
    parts: tuple[Apply, ...]


@dataclass(frozen=True, eq=False)
class Scope:
    """The names that are visible at one place in a module, with the binding of each."""

    module: LoadedModule
    spaces: Namespaces
    parent: Scope | None = None
    names: dict[str, Binding] = field(default_factory=dict)

    def lookup(self, name: str) -> Binding | None:
        """The binding of a name; None for what is built into TLA+, and for an unknown name."""
        scope: Scope | None = self
        while scope is not None and name not in scope.names:
            scope = scope.parent
        return scope.names[name] if scope else None

    def bind(self, names: Mapping[str, Binding]) -> Scope:
        return Scope(self.module, self.spaces, self, dict(names))

    def bind_bounds(self, bounds: Iterable[tree.Bound]) -> Scope:
        return self.bind({name: Local() for bound in bounds for name in bound.names})

    def let(self, units: Iterable[tree.Unit]) -> Scope:
        inner = self.bind({})
        self.spaces.define(units, inner)
        return inner

    def resolve(self, expr: Expr) -> Reference | None:
        """What a name, or a name inside instances, refers to; None for any other expression."""
        parts = expr.parts if isinstance(expr, Selection) else (expr,)
        named = tuple(part for part in parts if isinstance(part, Apply))
        if len(named) < len(parts):
            return None
        binding = self.lookup(named[0].name)
        for part in named[1:]:
            binding = binding.members.get(part.name) if isinstance(binding, Instantiated) else None
        return Reference(binding, named) if binding else None

    def uses(self, node: Node) -> Iterator[Binding]:
        """What the node refers to directly, outside itself."""
        free = free_names(node)
        for use in _name_uses(tree.walk(node)):
            if isinstance(use, tree.Instance):
                yield from _members_in_use(Instantiated(use, self), node)
            elif _head(use) in free and (binding := self.binding_of(use)):
                yield binding
            if isinstance(use, Apply) and use.name == BY_NAME:
                yield from self._named_by(use)

    def _named_by(self, use: Apply) -> Iterator[Definition]:
        """The definition that a string names, or all that it can name if it is computed."""
        spaces = self.spaces
        while spaces.instance:
            spaces = spaces.instance.scope.spaces
        written = [arg.value for arg in use.args if isinstance(arg, tree.String)]
        for name, binding in spaces.scope(spaces.spec.root).names.items():
            if isinstance(binding, Definition) and not binding.params and written in ([], [name]):
                yield binding

    def binding_of(self, use: Apply | Selection) -> Binding | None:
        """Like `resolve`, but a part of a definition (`Init!1`) gives that definition."""
        if isinstance(use, Apply):
            return self.lookup(use.name)
        binding = self.lookup(_head(use))
        for part in use.parts[1:]:
            if isinstance(binding, Instantiated) and isinstance(part, Apply):
                binding = binding.members.get(part.name)
        return binding


class Namespaces:
    """The scopes of a spec's modules, as they are or as one instance sees them."""

    def __init__(self, spec: Spec, instance: Instantiated | None = None) -> None:
        self.spec = spec
        self.instance = instance
        self._built: dict[str, tuple[Scope, dict[str, Binding]]] = {}

    def scope(self, module: LoadedModule) -> Scope:
        """All that the end of a top-level module sees, its `LOCAL` names included."""
        if module.name not in self._built:
            scope = Scope(module, self)
            self._built[module.name] = scope, {}  # ends a cycle of imports
            self._built[module.name] = scope, self._fill(module.tree, scope)
        return self._built[module.name][0]

    def exports(self, name: str, importer: Scope) -> dict[str, Binding]:
        """What a module passes on to those that import it; nothing if it is missing."""
        nested = importer.lookup(_module_key(name))
        if isinstance(nested, Instantiated) and isinstance(nested.unit, tree.Module):
            return self._fill(nested.unit, Scope(nested.scope.module, self, nested.scope))
        if name not in self.spec.modules:
            return {}
        self.scope(self.spec.modules[name])
        return self._built[name][1]

    def define(self, units: Iterable[tree.Unit], scope: Scope) -> dict[str, Binding]:
        """Add what the units introduce to the scope, and return the part that is not `LOCAL`."""
        exported: dict[str, Binding] = {}
        recursive: set[str] = set()
        for unit in units:
            new: dict[str, Binding] = {}
            if isinstance(unit, tree.Declaration) and unit.kind == "RECURSIVE":
                recursive.update(param.name for param in unit.names)
            elif isinstance(unit, tree.Declaration):
                new = {param.name: self._declare(param, unit, scope) for param in unit.names}
            elif isinstance(unit, tree.OperatorDef | tree.FunctionDef):
                new = {unit.name: Definition(unit, scope, unit.name in recursive)}
            elif isinstance(unit, tree.Instance):
                instance = Instantiated(unit, scope)
                new = {unit.name: instance} if unit.name else instance.members
            elif isinstance(unit, tree.Module):
                so_far = replace(scope, names=dict(scope.names))
                scope.names[_module_key(unit.name)] = Instantiated(unit, so_far)
            for name, binding in new.items():
                kept = scope.names.setdefault(name, binding)  # as SANY does, with a warning
                if not getattr(unit, "local", False):
                    exported[name] = kept
        return exported

    def _fill(self, module: tree.Module, scope: Scope) -> dict[str, Binding]:
        inherited: dict[str, Binding] = {}
        for extended in module.extends:
            for name, binding in self.exports(extended.name, scope).items():
                inherited.setdefault(name, binding)  # as SANY does, with a warning
        scope.names.update(inherited)
        return inherited | self.define(module.units, scope)

    def _declare(self, param: tree.Param, unit: tree.Declaration, scope: Scope) -> Binding:
        if self.instance is None or isinstance(self.instance.unit, tree.Module):
            return Declared(param, unit.kind == "VARIABLE", scope.module)
        statement = self.instance.unit
        given = {substitution.name: substitution.value for substitution in statement.substitutions}
        outer = self.instance.scope.bind({param.name: Local() for param in statement.params})
        return Substituted(given.get(param.name, Apply(param.name)), outer, statement)


def root_scope(spec: Spec) -> Scope:
    return Namespaces(spec).scope(spec.root)


def definitions(scope: Scope) -> list[Definition]:
    """The definitions that a module passes on, its own and inherited, but for standard ones."""
    exported = scope.spaces.exports(scope.module.name, scope).values()
    return [
        binding
        for binding in exported
        if isinstance(binding, Definition) and not binding.module.standard
    ]


def dependencies(
    bindings: Iterable[Binding], in_effect: Callable[[Binding], Binding] = lambda binding: binding
) -> list[Binding]:
    """These bindings and all that they refer to, directly or not, each once.

    `in_effect` gives what a config puts in the place of a binding.
    """
    found = dict.fromkeys(map(in_effect, bindings))
    queue = list(found)
    for binding in queue:
        used: Iterable[Binding]
        if isinstance(binding, Definition):
            used = binding.uses
        elif isinstance(binding, Substituted):
            used = binding.scope.uses(binding.value)
        else:
            continue
        for dependency in map(in_effect, used):
            if dependency not in found:
                found[dependency] = None
                queue.append(dependency)
    return queue


def free_names(node: Node) -> set[str]:
    """The names that the node uses and does not bind itself, built-in ones included.

    TLA+ lets no name hide another, so a name bound anywhere in the node is free nowhere in it.
    """
    nodes = list(tree.walk(node))
    used = {_head(inner) for inner in _name_uses(nodes) if not isinstance(inner, tree.Instance)}
    for inner in nodes:
        if isinstance(inner, tree.Bound):
            used.difference_update(inner.names)
        elif isinstance(inner, tree.Param) or (inner is not node and isinstance(inner, _DEFINING)):
            used.discard(inner.name)
    return used


_DEFINING = tree.OperatorDef | tree.FunctionDef | tree.Instance


def _name_uses(nodes: Iterable[Node]) -> Iterator[Apply | Selection | tree.Instance]:
    """Of nodes that come parents first, those that name something. `I!Op` is one use."""
    parts: set[int] = set()
    for inner in nodes:
        if isinstance(inner, Selection):
            parts.update(map(id, inner.parts))
        if isinstance(inner, Apply | Selection | tree.Instance) and id(inner) not in parts:
            yield inner


def _members_in_use(instance: Instantiated, node: Node) -> Iterator[Binding]:
    """The members of an instance in a `LET` whose names occur in the node."""
    names = {inner.name for inner in tree.walk(node) if isinstance(inner, Apply)}
    return (binding for name, binding in instance.members.items() if name in names)


def _head(use: Apply | Selection) -> str:
    first = use.parts[0] if isinstance(use, Selection) else use
    return first.name if isinstance(first, Apply) else ""


def _module_key(name: str) -> str:
    """Modules have names of their own, apart from operators."""
    return f"MODULE {name}"
