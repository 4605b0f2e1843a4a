"""What nodes show, as *facts*: each says that one variable, or one part of it, has some value.

Another kind of fact says that a message which was sent is in the spec's variable for messages.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from tlaconform.drivers.failures import Unreadable
from tlaconform.drivers.nodes import MESSAGE, MESSAGES, NODE_STATE
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.judging.messages import levels_by_node, message_distance, messages_in, numbers_of
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import Difference, differences
from tlaconform.values.from_python import PythonReader
from tlaconform.values.ignore import Ignore, parse_ignores
from tlaconform.values.matching import Matcher, NoMeaning
from tlaconform.values.model import Value
from tlaconform.values.parts import all_parts, fits_tlc
from tlaconform.values.paths import parse_path, part_at
from tlaconform.values.place import Place
from tlaconform.values.portable import portable, unpacked
from tlaconform.values.records import Field, fields_of, pair_fields
from tlaconform.values.show import show, show_step, sort_key

View = frozenset[int]
"""The numbers of some facts that hold together."""
SENT = "the message"
"""What a record that was sent is called among the paths. No variable has this name."""
_REMEMBERED = 50_000


class Part(NamedTuple):
    """What one key of `state()` or of `node_state` names."""

    variable: str
    keys: tuple[Value, ...]
    ignore: Ignore | None
    reader: PythonReader

    @property
    def path(self) -> str:
        return self.variable + "".join(map(show_step, self.keys))


class _Fact(NamedTuple):
    part: Part
    column: int
    """The position of its variable."""
    shown: object
    value: Value
    """That object, as it reads without a value of the spec to go by."""
    holds: dict[int, bool]
    """By the graph's number for a value of the variable."""
    others: frozenset[Value] | None = None
    """For a message, the nodes under whose keys it does not count."""

    @property
    def path(self) -> str:
        return self.part.path if self.others is None else SENT


class Facts:
    """Gives each fact a number, and says in which states of a graph it holds."""

    def __init__(
        self, graph: Graph, ignore: Sequence[str], none: Value | None, driver: object
    ) -> None:
        self._graph, self._none, self._driver = graph, none, driver
        self._ignores = parse_ignores(ignore, graph.variables)
        self._matcher = Matcher(none)
        self._numbers_of = graph.value_numbers(range(len(graph.variables)))
        self._parts: dict[object, Part | None] = {}
        self._facts: list[_Fact] = []
        self._numbers: dict[tuple[str, Value, object], int] = {}
        self.variables: set[str] = set()
        """Those of which something has been shown."""
        self.parts_of_node: defaultdict[int, set[Part]] = defaultdict(set)
        """What each node has shown of its memory, in any run."""
        self.read_memory = lru_cache(_REMEMBERED)(self._read_memory)
        self.numbers_in = lru_cache(_REMEMBERED)(self._numbers_in)
        self._is_message = lru_cache(_REMEMBERED)(self._stands_for)
        self._messages: Part | None = None
        self._nodes, self._levels = frozenset[Value](), 0

    def expect_messages(self, variable: str, nodes: Collection[Value]) -> None:
        """Take in the driver's `messages`, and the names of its nodes."""
        self._nodes = frozenset(nodes)
        if part := self._part(variable, MESSAGES):
            initial = self._graph.valuation(0)[part.variable]
            self._levels, ignore = (
                levels_by_node(part_at(initial, part.keys)[1], nodes),
                part.ignore,
            )
            for _ in range(self._levels + 1):
                ignore = ignore and ignore.elements
            self._messages = part._replace(
                ignore=ignore, reader=PythonReader((), self._none, ignore)
            )

    def read_message(self, record: object, ends: Collection[Value]) -> View:
        """The fact that a record is among the messages. `ends` are its sender and its receiver."""
        if (part := self._messages) is None:
            return frozenset()
        self.variables.add(part.variable)
        others = self._nodes.difference(ends) if self._levels else frozenset()
        return frozenset([self._number(part, record, MESSAGE, others)])

    def _read_memory(self, node: int, memory: bytes) -> View:
        view = self.read(shown, NODE_STATE) if (shown := unpacked(memory)) is not None else ()
        self.parts_of_node[node].update(self._facts[number].part for number in view)
        return frozenset(view)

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
        for own in view:
            fact = self._facts[own]
            if (holds := fact.holds.get(number := numbers[fact.column])) is None:
                holds = fact.holds[number] = self._holds(own, self._graph.all_values[number])
            count += not holds
        return count

    def false_among(self, view: View, state: int) -> View:
        return frozenset(number for number in view if self.misfits(frozenset([number]), state))

    def changes_only_messages(self, source: int, target: int) -> bool:
        variable = self._messages and self._messages.variable
        rows = zip(
            self._graph.variables, self._numbers_of(source), self._numbers_of(target), strict=True
        )
        return all(old == new or name == variable for name, old, new in rows)

    def changes_any(self, parts: Iterable[Part], source: int, target: int) -> bool:
        """Whether two states differ in one of these parts."""
        before, after = self._graph.values_of(source), self._graph.values_of(target)
        for part in parts:
            old, new = before[at := self._graph.variables.index(part.variable)], after[at]
            if old is not new and part_at(old, part.keys) != part_at(new, part.keys):
                return True
        return False

    def differences(self, view: View, state: int) -> list[Difference]:
        found: list[Difference] = []
        for fact in self._in_order(view):
            keys, expected, actual = self._sides(fact, self._graph.values_of(state)[fact.column])
            if fact.others is not None:
                inside = differences(expected, actual, SENT, fact.part.variable)
                found += (replace(each, keys=keys, sequence=None) for each in inside)
                continue
            path = fact.part.variable + "".join(map(show_step, keys))
            found += differences(expected, actual, path, fact.part.variable, keys)
        return found

    def sides(self, view: View, state: int) -> tuple[Valuation, Valuation]:
        """By the paths of the facts, what a state has there and what the code has shown."""
        values, spec, code = self._graph.values_of(state), {}, {}
        for fact in self._in_order(view):
            _, expected, code[fact.path] = self._sides(fact, values[fact.column])
            if expected is not None:
                spec[fact.path] = expected
        return spec, code

    def valuation(self, view: View) -> Valuation:
        """What the code has shown, in a form that does not depend on the spec."""
        return {fact.path: fact.value for fact in self._in_order(view)}

    def text(self, view: View) -> str:
        """The facts as a timeline has them."""
        return ", ".join(
            show(fact.value, 400)
            if fact.others is not None
            else f"{fact.path} = {show(fact.value, 200)}"
            for fact in self._in_order(view)
        )

    def messages_among(self, view: View) -> View:
        return frozenset(number for number in view if self._facts[number].others is not None)

    def places(self, view: View) -> Iterable[tuple[str, tuple[Value, ...], object]]:
        """The variable, the keys and the code's own object of each fact."""
        return ((f.part.variable, f.part.keys, f.shown) for f in map(self._facts.__getitem__, view))

    def values(self, view: View) -> Iterable[Value]:
        return (value for f in self._in_order(view) for value in (f.value, *f.part.keys))

    def _numbers_in(self, view: View) -> frozenset[Value]:
        parts = all_parts(self.values(view))
        return frozenset(each for each in parts if type(each) is int and fits_tlc(each))

    def _in_order(self, view: View) -> list[_Fact]:
        return sorted(map(self._facts.__getitem__, view), key=lambda f: (f.column, f.part.path))

    def _holds(self, number: int, whole: Value) -> bool:
        fact = self._facts[number]
        if fact.others is None:
            _, expected, actual = self._sides(fact, whole)
            return expected == actual
        found = self._candidates(fact, whole)
        if fact.value in found:
            return True
        own = numbers_of(fact.value)  # only names may be spelled in another way
        return any(self._is_message(number, each) for each in found if numbers_of(each) == own)

    def _candidates(self, fact: _Fact, whole: Value) -> frozenset[Value]:
        """The messages in a value of the variable, without what is ignored."""
        found = messages_in(part_at(whole, fact.part.keys)[1], self._levels, fact.others or ())
        return frozenset(map(ignore.mask, found)) if (ignore := fact.part.ignore) else found

    def _stands_for(self, number: int, message: Value) -> bool:
        fact = self._facts[number]
        return self._matcher.read_at(fact.shown, Place((message,)), fact.part.ignore) == message

    def _nearest_message(self, fact: _Fact, whole: Value) -> Value | None:
        def unlikeness(message: Value) -> object:
            read = self._matcher.read_at(fact.shown, Place((message,)), fact.part.ignore)
            is_other_kind = type(read) is not type(message)
            return is_other_kind, message_distance(differences(message, read)), sort_key(message)

        return min(self._candidates(fact, whole), key=unlikeness, default=None)  # type: ignore[arg-type]

    def _sides(self, fact: _Fact, whole: Value) -> tuple[tuple[Value, ...], Value | None, Value]:
        """The keys of a fact's part as a value has them, that part, and the fact read like it.

        For a message, the part is the spec's message that is most like it.
        """
        keys, expected = part_at(whole, fact.part.keys)
        if fact.others is not None:
            expected = self._nearest_message(fact, whole)
        if expected is None:
            return keys, None, fact.value
        ignore = fact.part.ignore
        expected = ignore.mask(expected) if ignore else expected
        if expected == fact.value:
            return keys, expected, expected
        return keys, expected, self._matcher.read_at(fact.shown, Place((expected,)), ignore)

    def _number(
        self, part: Part, obj: object, method: str, others: frozenset[Value] | None = None
    ) -> int:
        try:
            value = part.reader.read(obj)
        except NoMeaning as error:
            path = (part.path if others is None else SENT) + error.path
            message = f"in what {method}() gives, at {path}: {error.message}"
            raise self._error(method, message, error.fix) from None
        number = self._numbers.setdefault((part.path, value, others), len(self._facts))
        if number == len(self._facts):
            column = self._graph.variables.index(part.variable)
            self._facts.append(_Fact(part, column, portable(obj), value, {}, others))
        return number

    def _part(self, key: object, method: str) -> Part | None:
        """None if all of it is ignored."""
        if key not in self._parts:
            variable, keys = self._path(key, method)
            ignore = self._ignores.get(variable)
            for step in keys:
                ignore = ignore.at(step) if ignore and not ignore.whole else ignore
            self._parts[key] = None
            if not (ignore and ignore.whole):
                reader = PythonReader((), self._none, ignore)
                self._parts[key] = Part(variable, keys, ignore, reader)
                self.variables.update([variable] * (method != MESSAGES))
        return self._parts[key]

    def _path(self, key: object, method: str) -> tuple[str, tuple[Value, ...]]:
        variables = self._graph.variables
        giver = f"`{MESSAGES}` names" if method == MESSAGES else f"{method}() gives"
        try:
            name, steps = parse_path(key if isinstance(key, str) else "")
            if len(keys := tuple(step for step in steps if step is not None)) < len(steps):
                raise ValueError("it names more than one part")
        except ValueError as error:
            fix = 'write a variable, then any of .field, [1], [w1] and ["any text"]'
            raise self._error(method, f"{giver} the key {key!r}: {error}", fix) from None
        for variable in pair_fields([Field(name, None)], variables).values():
            return variable, keys
        fix = suggestion(name, variables) or f"the variables are {', '.join(variables)}"
        raise self._error(method, f"{giver} {name}, and the spec has no such variable", fix)

    def _error(self, method: str, message: str, fix: str) -> TlaconformError:
        where = file_of(getattr(self._driver, MESSAGE if method == MESSAGES else method))
        return Unreadable(message, location=where, fix=fix)
