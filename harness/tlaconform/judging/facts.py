"""What nodes show, as *facts*: each says that one variable, or one part of it, has some value."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import Difference, differences
from tlaconform.values.from_python import PythonReader
from tlaconform.values.ignore import Ignore, parse_ignores
from tlaconform.values.matching import Matcher, NoMeaning
from tlaconform.values.model import Value
from tlaconform.values.paths import parse_path, part_at
from tlaconform.values.place import Place
from tlaconform.values.portable import portable
from tlaconform.values.records import Field, fields_of, pair_fields
from tlaconform.values.show import show_step

View = frozenset[int]
"""The numbers of some facts that hold together."""


class _Part(NamedTuple):
    """What one key of `state()` or of `node_state` names."""

    variable: str
    keys: tuple[Value, ...]
    ignore: Ignore | None
    reader: PythonReader

    @property
    def path(self) -> str:
        return self.variable + "".join(map(show_step, self.keys))


class _Fact(NamedTuple):
    part: _Part
    column: int
    """The position of its variable."""
    shown: object
    value: Value
    """That object, as it reads without a value of the spec to go by."""
    holds: dict[int, bool]
    """By the graph's number for a value of the variable."""


class Facts:
    """Gives each fact a number, and says in which states of a graph it holds."""

    def __init__(
        self, graph: Graph, ignore: Sequence[str], none: Value | None, driver: object
    ) -> None:
        self._graph, self._none, self._driver = graph, none, driver
        self._ignores = parse_ignores(ignore, graph.variables)
        self._matcher = Matcher(none)
        self._numbers_of = graph.value_numbers(range(len(graph.variables)))
        self._parts: dict[object, _Part | None] = {}
        self._facts: list[_Fact] = []
        self._numbers: dict[tuple[str, Value], int] = {}
        self.variables: set[str] = set()
        """Those of which something has been shown."""

    def read(self, shown: Any, method: str) -> View:
        """The facts in what a method of the driver has given."""
        cls: Any = type(shown)
        if (fields := fields_of(cls)) is not None:
            shown = {field.name: getattr(shown, field.name) for field in fields}
        if not isinstance(shown, Mapping):
            message = f"{method}() gives an object of type {cls.__name__}"
            raise self._error(
                method, message, "return a dict from variables or paths to their values"
            )
        parts = ((self._part(key, method), obj) for key, obj in shown.items())
        return frozenset([self._number(part, obj, method) for part, obj in parts if part])

    def misfits(self, view: View, state: int) -> int:
        """How many of the facts do not hold in a state."""
        numbers, count = self._numbers_of(state), 0
        for fact in map(self._facts.__getitem__, view):
            if (holds := fact.holds.get(number := numbers[fact.column])) is None:
                _, expected, actual = self._sides(fact, self._graph.all_values[number])
                holds = fact.holds[number] = expected == actual
            count += not holds
        return count

    def differences(self, view: View, state: int) -> list[Difference]:
        found: list[Difference] = []
        for fact in self._in_order(view):
            keys, expected, actual = self._sides(fact, self._graph.values_of(state)[fact.column])
            path = fact.part.variable + "".join(map(show_step, keys))
            found += differences(expected, actual, path, fact.part.variable, keys)
        return found

    def sides(self, view: View, state: int) -> tuple[Valuation, Valuation]:
        """By the paths of the facts, what a state has there and what the code has shown."""
        values, spec, code = self._graph.values_of(state), {}, {}
        for fact in self._in_order(view):
            _, expected, code[fact.part.path] = self._sides(fact, values[fact.column])
            if expected is not None:
                spec[fact.part.path] = expected
        return spec, code

    def valuation(self, view: View) -> Valuation:
        """What the code has shown, in a form that does not depend on the spec."""
        return {fact.part.path: fact.value for fact in self._in_order(view)}

    def values(self, view: View) -> Iterable[Value]:
        return (value for f in self._in_order(view) for value in (f.value, *f.part.keys))

    def _in_order(self, view: View) -> list[_Fact]:
        return sorted(map(self._facts.__getitem__, view), key=lambda f: (f.column, f.part.path))

    def _sides(self, fact: _Fact, whole: Value) -> tuple[tuple[Value, ...], Value | None, Value]:
        """The keys of a fact's part as a value has them, that part, and the fact read like it."""
        keys, expected = part_at(whole, fact.part.keys)
        if expected is None:
            return keys, None, fact.value
        ignore = fact.part.ignore
        expected = ignore.mask(expected) if ignore else expected
        if expected == fact.value:
            return keys, expected, expected
        return keys, expected, self._matcher.read_at(fact.shown, Place((expected,)), ignore)

    def _number(self, part: _Part, obj: object, method: str) -> int:
        try:
            value = part.reader.read(obj)
        except NoMeaning as error:
            message = f"in what {method}() gives, at {part.path}{error.path}: {error.message}"
            raise self._error(method, message, error.fix) from None
        number = self._numbers.setdefault((part.path, value), len(self._facts))
        if number == len(self._facts):
            column = self._graph.variables.index(part.variable)
            self._facts.append(_Fact(part, column, portable(obj), value, {}))
        return number

    def _part(self, key: object, method: str) -> _Part | None:
        """None if all of it is ignored."""
        if key not in self._parts:
            variable, keys = self._path(key, method)
            ignore = self._ignores.get(variable)
            for step in keys:
                ignore = ignore.at(step) if ignore and not ignore.whole else ignore
            self._parts[key] = None
            if not (ignore and ignore.whole):
                reader = PythonReader((), self._none, ignore)
                self._parts[key] = _Part(variable, keys, ignore, reader)
                self.variables.add(variable)
        return self._parts[key]

    def _path(self, key: object, method: str) -> tuple[str, tuple[Value, ...]]:
        variables = self._graph.variables
        try:
            name, steps = parse_path(key if isinstance(key, str) else "")
            if len(keys := tuple(step for step in steps if step is not None)) < len(steps):
                raise ValueError("it names more than one part")
        except ValueError as error:
            fix = 'write a variable, then any of .field, [1], [w1] and ["any text"]'
            raise self._error(method, f"{method}() gives the key {key!r}: {error}", fix) from None
        for variable in pair_fields([Field(name, None)], variables).values():
            return variable, keys
        fix = suggestion(name, variables) or f"the variables are {', '.join(variables)}"
        raise self._error(
            method, f"{method}() gives {name}, and the spec has no such variable", fix
        )

    def _error(self, method: str, message: str, fix: str) -> TlaconformError:
        where = file_of(getattr(self._driver, method, self._driver))
        return Unreadable(message, location=where, fix=fix)
