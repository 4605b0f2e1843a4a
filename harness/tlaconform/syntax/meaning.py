"""What a definition means, as far as the text can tell. `diff`, locks and traces share this.

Two definitions with the same normal form may still mean different things, in four ways:

- Their names may stand for other things, as after a move into a module that is instantiated.
- A selector such as `A!1` picks a part of `A` by its position, so there the grouping of `A` counts.
- TLC orders strings and model values by where it first reads them, and `CHOOSE` follows that order.
- They may read files or the environment.

The first two are part of a `Meanings.digest`. The third is `Meanings.choice_order` and
`built_order`, and the fourth `reads_outside`. Only TLC can tell whether those change a result.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

from tlaconform.syntax import tree
from tlaconform.syntax.config import Config
from tlaconform.syntax.modules import COMMUNITY_MODULES, imports
from tlaconform.syntax.names import (
    Binding,
    Declared,
    Definition,
    Instantiated,
    Scope,
    Substituted,
    dependencies,
)
from tlaconform.syntax.normal import normal_form
from tlaconform.syntax.scanner import scan

_SHOWS_ORDER = frozenset(
    ["ToString", "RandomElement", "RandomSubset", "RandomSetOfSubsets", "TLCFP"]
)
"""The operators of TLC's own modules whose results depend on the order of a set."""
_CUTS = frozenset(["SubSeq", "Tail"])
_BUILDS_STRINGS = _CUTS | {"\\o", "Append", "ToString"}
_READS_OUTSIDE = re.compile(
    r"IOEnv|IO(Env)?Exec(Template)?|(IO|Json|ndJson)?Deserialize|CSVRead|CSVRecords"
)
_Word = tuple[str, str]
"""The type of a token, and its text. TLC reads all names before it reads any string."""


class Meanings:
    """The meanings in one spec. `in_effect` gives what a config puts in the place of a binding."""

    def __init__(
        self,
        scope: Scope,
        config: Config | None = None,
        in_effect: Callable[[Binding], Binding] = lambda binding: binding,
    ) -> None:
        self._scope, self._config, self._in_effect = scope, config, in_effect
        self._spec = scope.spaces.spec
        self._modules = [module for module in self._spec.modules.values() if not module.standard]
        self._parts: dict[Binding, tuple[str, list[Binding]]] = {}

    @cached_property
    def visible(self) -> list[Binding]:
        """All that the root module can name, also inside instances, in the order of the names."""
        found = [named for _, named in sorted(self._scope.names.items())]
        for binding in found:
            if isinstance(binding, Instantiated):
                found += (named for _, named in sorted(binding.members.items()))
        return found

    def digest(self, bindings: Iterable[Binding]) -> str:
        """A hash of these bindings and of all they depend on, whichever modules those stand in."""
        queue = [*dict.fromkeys(map(self._resolved, bindings))]
        numbers = {binding: number for number, binding in enumerate(queue)}
        digest = hashlib.sha256()
        for binding in queue:
            text, used = self._part(binding)
            for dependency in used:
                if dependency not in numbers:
                    numbers[dependency] = len(queue)
                    queue.append(dependency)
            digest.update(ascii((text, [numbers[dependency] for dependency in used])).encode())
        return digest.hexdigest()

    @cached_property
    def follows_reading_order(self) -> bool:
        """Whether something in the spec, such as `CHOOSE`, can show the order of strings."""
        imported = {name for module in self._modules for name, _ in imports(module.tree)}
        if (imported & COMMUNITY_MODULES) - self._spec.modules.keys():
            return True
        return any(map(shows_order, self._units()))

    @cached_property
    def choice_order(self) -> list[list[_Word]]:
        """For the config and each module, where its strings first occur; empty if that cannot show.

        A string also counts as read where a name has its spelling.
        """
        if not self.follows_reading_order or len(self._strings) < 2:
            return []
        in_config, *in_modules = self._words
        orders = ([word for word in words if word[1] in self._strings] for words in in_modules)
        return [in_config, *filter(None, orders)]

    @cached_property
    def built_order(self) -> list[list[_Word]]:
        """The same, if the spec can build the spelling of a name, as `"n" \\o ToString(1)` does.

        Such a string counts as read where that name is.
        """
        if not (self.follows_reading_order and self._applied & _BUILDS_STRINGS):
            return []
        strings = self._strings
        pieces = {*"".join(strings)} if self._applied & _CUTS else strings - {""}
        spelling = re.compile(f"(?:{'|'.join([r'[0-9]', *map(re.escape, pieces)])})+")
        built = {text for words in self._words for _, text in words if spelling.fullmatch(text)}
        orders = ([word for word in words if word[1] in built | strings] for words in self._words)
        return [*filter(None, orders)] if built - strings else []

    @cached_property
    def reads_outside(self) -> bool:
        """Whether a result may depend on a file, on the environment or on a property of Java."""
        own = [module for module in self._modules if module.name not in COMMUNITY_MODULES]
        nodes = (node for module in own for node in tree.walk(module.tree))
        applied = {node.name for node in nodes if isinstance(node, tree.Apply)}
        texts = (text for words in self._words for _, text in words)
        if "TLCGet" in applied and any(text.startswith("-D") for text in texts):
            return True
        defined = {
            unit.name
            for module in own
            for unit in module.tree.units
            if isinstance(unit, tree.OperatorDef)
        }
        return any(map(_READS_OUTSIDE.fullmatch, applied - defined))

    @cached_property
    def _applied(self) -> set[str]:
        nodes = (node for unit in self._units() for node in tree.walk(unit))
        return {node.name for node in nodes if isinstance(node, tree.Apply)}

    @cached_property
    def _strings(self) -> set[str]:
        """Those of the modules, and the strings and model values of the config."""
        in_modules = (text for module in self._modules for text in strings_in(module.tree))
        return {*in_modules, *(text for _, text in self._words[0])}

    @cached_property
    def selected(self) -> list[tree.Node]:
        """The definitions of which some definition takes a part, as in `Op!1`."""
        return [
            part
            for definition in self._definitions()
            for part in _selected(definition.unit, definition.scope)
        ]

    def _definitions(self) -> Iterator[Definition]:
        found = dependencies(self.visible, self._in_effect)
        return (
            binding
            for binding in found
            if isinstance(binding, Definition) and not binding.module.standard
        )

    def _units(self) -> Iterator[tree.Node]:
        units = (unit for module in self._modules for unit in module.tree.units)
        return (unit for unit in units if not isinstance(unit, tree.Theorem))

    @cached_property
    def _words(self) -> list[list[_Word]]:
        """The names and strings of the config's values and of each module, each word once."""
        entries = self._config.constants if self._config else ()
        values = " ".join(entry.text.partition("=")[2] for entry in entries)
        texts = [scan(values, 0, len(values))]
        texts += [scan(module.source.text, *module.tree.span) for module in self._modules]
        return [
            [*dict.fromkeys((t.type, t.text) for t in tokens if t.type in ("NAME", "STRING"))]
            for tokens in texts
        ]

    def _resolved(self, binding: Binding) -> Binding:
        """What a binding stands for, past the config and past a `WITH` that only gives a name."""
        binding = self._in_effect(binding)
        if isinstance(binding, Substituted) and isinstance(binding.value, tree.Apply):
            target = None if binding.value.args else binding.scope.lookup(binding.value.name)
            if isinstance(target, Definition | Declared | Substituted):
                return self._resolved(target)
        return binding

    def _part(self, binding: Binding) -> tuple[str, list[Binding]]:
        """What a binding itself says, and the bindings that it uses, in the order of their use."""
        if binding not in self._parts:
            used: Iterable[Binding] = ()
            if isinstance(binding, Definition) and binding.module.standard:
                text = f"{binding.module.name}!{binding.name}"
            elif isinstance(binding, Definition):
                text, used = wording(binding.unit, binding.scope), binding.uses
            elif isinstance(binding, Substituted):
                text = wording(binding.value, binding.scope)
                text += ascii([param.name for param in binding.statement.params])
                used = dict.fromkeys(binding.scope.uses(binding.value))
            elif isinstance(binding, Declared):
                text = ascii((binding.is_variable, binding.param.name, binding.param.arity))
            else:
                text = type(binding).__name__
            self._parts[binding] = text, [*map(self._resolved, used)]
        return self._parts[binding]


def unit_forms(module: tree.Module, units: Iterable[tree.Unit]) -> list[str]:
    """What a module extends, and the normal forms of some of its units. Theorems do not count."""
    forms = [f"EXTENDS {extended.name}" for extended in module.extends]
    for unit in units:
        if isinstance(unit, tree.Declaration):
            forms += [f"{unit.kind} {param.name} {param.arity}" for param in unit.names]
        elif not isinstance(unit, tree.Theorem | tree.UseOrHide):
            forms.append(normal_form(unit))
    return forms


def shows_order(root: tree.Node) -> bool:
    """Whether the node has something whose result depends on the order of a set."""
    return any(
        (isinstance(node, tree.Choose) and node.bound.domain is not None)
        or (isinstance(node, tree.Apply) and node.name in _SHOWS_ORDER)
        for node in tree.walk(root)
    )


def wording(node: tree.Node, scope: Scope) -> str:
    """The normal form of a node, and the exact form of each definition that it selects from."""
    return " ".join([normal_form(node), *map(exact_form, _selected(node, scope))])


def text_of(binding: Binding) -> tree.Node | None:
    """The definition or the expression that a binding stands for, if it has one."""
    if isinstance(binding, Definition):
        return binding.unit
    return binding.value if isinstance(binding, Substituted) else None


def strings_in(root: tree.Node) -> Iterator[str]:
    """The strings in a node, the names of fields included."""
    for node in tree.walk(root):
        if isinstance(node, tree.String):
            yield node.value
        elif isinstance(node, tree.Field | tree.FieldAccess | tree.Key):
            yield node.name


def _selected(root: tree.Node, scope: Scope) -> Iterator[tree.Node]:
    """The definitions of which the node takes a part, by position, by label or by a `LET` name."""
    for node in tree.walk(root):
        if isinstance(node, tree.Selection) and scope.resolve(node) is None:
            target = scope.binding_of(node)
            if isinstance(target, Definition):
                yield target.unit
            elif target is None:  # it is in a `LET`
                head = getattr(node.parts[0], "name", "")
                local = (inner for inner in tree.walk(root) if isinstance(inner, tree.OperatorDef))
                yield from (inner for inner in local if inner.name == head)


def exact_form(node: tree.Node) -> str:
    """The normal form, with what that leaves out and a selector sees: grouping, and local names.

    A chain `a /\\ b /\\ c` has two parts, where a list of three bullets has three.
    """
    shape: list[object] = []
    for inner in tree.walk(node):
        if isinstance(inner, tree.Junction):
            shape.append((len(inner.items), inner.bulleted and len(inner.items) > 2))
        elif isinstance(inner, tree.OperatorDef | tree.FunctionDef):
            shape.append(inner.name)
        else:
            shape.append(len(inner.names) if isinstance(inner, tree.Bound) else 0)
    return normal_form(node) + ascii(shape)
