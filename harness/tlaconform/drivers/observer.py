"""Reading what `state()` gives, against the states of the spec that are expected at that step."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import getitem
from typing import Any

from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.failures import Unreadable
from tlaconform.errors import suggestion
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.copies import Copies
from tlaconform.values.from_python import PythonReader
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.matching import NoMeaning, resembles
from tlaconform.values.model import ModelValue, Value, leaves
from tlaconform.values.records import Field, fields_of, pair_fields
from tlaconform.values.show import size

VisibleState = list[Value]
"""The values of the variables that are compared, without their ignored parts."""
_MOST_RECOGNISED = 16
"""Among more states than this, to read an object once is quicker than to compare it with each."""


class ReadingFailed(Exception):
    """What `state()` gave could not be read. The argument is what was raised."""


class _VisibleStates(dict[int, VisibleState]):
    """What is visible of each state. Most are never asked for, since their copies are compared."""

    def __init__(
        self, columns: Sequence[Mapping[int, Value]], numbers_of: Callable[[int], Sequence[int]]
    ) -> None:
        self._columns, self._numbers_of = columns, numbers_of

    def __missing__(self, state: int) -> VisibleState:
        values = self[state] = [*map(getitem, self._columns, self._numbers_of(state))]
        return values


class Observer:
    """Compares the states that a driver shows with those of a graph, which may still grow.

    `shown` is the first result of `state()`. It settles which variables are compared. There must
    be some, unless the driver `has_results` to compare instead.
    """

    def __init__(
        self,
        driver_class: DriverClass,
        graph: Graph,
        shown: object,
        ignore: Sequence[str],
        none: Value | None,
        *,
        has_results: bool = False,
    ) -> None:
        self._driver_class, self._graph, self._none = driver_class, graph, none
        self._all_keys = set(self._by_key(shown))
        keys = self._keys_of_variables()
        self._ignores = ignores = parse_ignores(ignore, graph.variables)
        compared = [n for n in graph.variables if not (n in ignores and ignores[n].whole)]
        self.hidden = tuple(name for name in compared if name not in keys)
        self.names = [name for name in compared if name in keys]
        self.shows_everything = not (self.hidden or ignores)
        emptied = {name for name, each in ignores.items() if each.elements and each.elements.whole}
        if emptied.issuperset(self.names) and not has_results:
            raise driver_class.error(
                "nothing would be compared: state() gives no variable that is not ignored",
                f"return some of {', '.join(graph.variables)}",
            )
        self._keys = [keys[name] for name in self.names]
        self._readers = [PythonReader((), none, ignores.get(name)) for name in self.names]
        cls: Any = type(shown)
        value_numbers = graph.value_numbers([graph.variables.index(name) for name in self.names])
        self.copies = Copies(
            {keys[name]: name not in ignores for name in self.names},
            len(self._all_keys),
            None if fields_of(cls) is None else cls,
            value_numbers,
            lambda number: size(graph.all_values[number]),
        )
        self._columns: list[dict[int, Value]] = [{} for _ in self.names]
        """For each compared variable, what is visible of its values, by their numbers."""
        self._wide_readers: list[PythonReader] = []
        self.visible = _VisibleStates(self._columns, value_numbers)
        self._known = 0, 0
        """How many of the graph's states and values have been taken in."""
        self._seen: set[Value] = set()
        self.texts: set[Value] = set()
        """The strings and the model values in the states."""
        self.has_namesakes = False
        """Some string in the states is also the name of a model value in them."""
        self.update()

    def update(self) -> None:
        """Take in the states that the graph has gained."""
        graph = self._graph
        first_state, first_value = self._known
        if first_state == graph.state_count:
            return
        self._known = graph.state_count, len(graph.all_values)
        for name, known, reader in zip(self.names, self._columns, self._readers, strict=True):
            numbers = graph.column_numbers(graph.variables.index(name), first_state)
            for number in numbers.difference(known):
                value, ignore = graph.all_values[number], self._ignores.get(name)
                known[number] = reader.shared(ignore.mask(value) if ignore else value)
                self._wide_readers = []
        for leaf in set(leaves(graph.all_values[first_value:], self._seen)):
            self._note_leaf(leaf)
        if self.has_namesakes:  # what a string stands for then depends on all the states
            self.copies.forget()

    @property
    def notices(self) -> list[str]:
        """One for each ignored path that no value of the graph has."""
        variables = self._graph.variables
        return [
            f"the ignored path {path} matches nothing"
            for name in self.names
            if name in self._ignores
            for path in self._ignores[name].unused(self._graph.column(variables.index(name)))
        ]

    def shows_whole(self, names: Iterable[str]) -> bool:
        """Whether `state()` gives these variables, and no part of them is ignored."""
        return all(name in self.names and name not in self._ignores for name in names)

    def shows(self, shown: Any, state: int) -> bool:
        """Whether the driver's state stands for this one. If not, `read` tells what is wrong."""
        if self.copies.recognise(shown, state):
            return True
        try:
            self._require_same_keys(by_key := dict(self._by_key(shown)))
            return self.copies.learn(by_key, state, partial(self._shows_variable, by_key, state))
        except Exception:
            return False

    def fitting(self, shown: object, states: Sequence[int]) -> list[int]:
        """Those of the states that the driver's state can stand for."""
        may_be_known = len(states) <= _MOST_RECOGNISED and self.copies.has_all_shapes
        known = self.copies.recognise_among(shown, states) if may_be_known else None
        values = self.read(shown, states) if known is None else self.visible[known]
        found = [state for state in states if self.visible[state] == values]
        if found and may_be_known and known is None:
            self.shows(shown, found[0])  # which saves its copies
        return found

    def read(self, shown: object, states: Sequence[int], *, to_show: bool = False) -> VisibleState:
        """The driver's state, with each variable read as a value that it has in these states.

        With `to_show`, a value that is none of those is read by all the values of its variable, so
        that its names come out as they were meant.
        """
        try:
            by_key = self._by_key(shown)
            self._require_same_keys(by_key)
            return [
                self._read_variable(at, by_key[key], states, to_show)
                for at, key in enumerate(self._keys)
            ]
        except Exception as error:
            raise ReadingFailed(error) from None

    def valuation(self, values: VisibleState) -> Valuation:
        return dict(zip(self.names, values, strict=True))

    def _shows_variable(self, by_key: Mapping[Any, object], state: int, at: int) -> bool:
        value = self._read_variable(at, by_key[self._keys[at]], [state], to_show=False)
        return value == self.visible[state][at]

    def _read_variable(self, at: int, obj: object, states: Sequence[int], to_show: bool) -> Value:
        expected = dict.fromkeys(self.visible[state][at] for state in states)
        try:
            if self.has_namesakes:  # only the rest of the model tells that a string is one
                value = self._wide_reader(at).read(obj)
            elif (value := self._readers[at].read(obj)) not in expected:
                value = self._readers[at].read_as(obj, expected)
            if self._graph.sets_as_sequences and value not in expected:
                value = next((each for each in expected if resembles(each, value)), value)
            if to_show and value not in expected:
                meant = self._wide_reader(at).read(obj)
                return value if meant in expected else meant
            return value
        except NoMeaning as error:
            message = f"in what state() gives, at {self.names[at]}{error.path}: {error.message}"
            raise self._unreadable(message, error.fix) from None

    def _wide_reader(self, at: int) -> PythonReader:
        """A reader that has all the known values of a variable as its samples."""
        if not self._wide_readers:
            self._wide_readers = [
                PythonReader(column.values(), self._none, self._ignores.get(name))
                for name, column in zip(self.names, self._columns, strict=True)
            ]
        return self._wide_readers[at]

    def _note_leaf(self, leaf: Value | None) -> None:
        if isinstance(leaf, str | ModelValue):
            self.texts.add(leaf)
            namesake = leaf.name if isinstance(leaf, ModelValue) else ModelValue(leaf)
            self.has_namesakes |= namesake in self.texts

    def _by_key(self, shown: Any) -> Mapping[Any, object]:
        cls: Any = type(shown)
        if (fields := fields_of(cls)) is not None:
            return {field.name: getattr(shown, field.name) for field in fields}
        if isinstance(shown, Mapping):
            return shown
        raise self._unreadable(
            f"state() gives an object of type {type(shown).__name__}",
            "return a dict from the variables' names to their values, or a dataclass",
        )

    def _require_same_keys(self, by_key: Mapping[Any, object]) -> None:
        if by_key.keys() != self._all_keys:
            first, now = (", ".join(sorted(map(str, each))) for each in (self._all_keys, by_key))
            raise self._unreadable(
                f"state() gave {first} at first, and now gives {now or 'nothing'}",
                "always give the same names",
            )

    def _keys_of_variables(self) -> dict[str, str]:
        """The key under which `state()` gives each variable."""
        variables = self._graph.variables
        fields = [Field(key, None) for key in self._all_keys if isinstance(key, str)]
        keys = {name: field.name for field, name in pair_fields(fields, variables).items()}
        if unknown := sorted(map(str, self._all_keys - set(keys.values()))):
            raise self._driver_class.error(
                f"state() gives {', '.join(unknown)}, and the spec has no such variable",
                suggestion(unknown[0], variables) or f"the variables are {', '.join(variables)}",
            )
        return keys

    def _unreadable(self, message: str, fix: str) -> Unreadable:
        return Unreadable(message, location=self._driver_class.error("", "").location, fix=fix)
