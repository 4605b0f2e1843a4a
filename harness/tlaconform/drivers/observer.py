"""Reading what `state()` gives, and what each state of the spec would look like there."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any

from tlaconform.drivers.awaiting import settled
from tlaconform.drivers.driver import Driver
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.statespace.calls import Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.values.compare import resembles
from tlaconform.values.from_python import Lifter, NoMeaning
from tlaconform.values.ignore import parse_ignores
from tlaconform.values.model import Value
from tlaconform.values.records import Field, fields_of, pair_fields

Look = list[Value]
"""The values of the variables that are compared, without their ignored parts."""


class Unreadable(TlaconformError):
    """What the code did cannot be compared. That is no disagreement."""


class Observer:
    """`shown` is the first result of `state()`. It settles which variables are compared."""

    def __init__(
        self, driver: Driver, graph: Graph, shown: object, ignore: Sequence[str], none: Value | None
    ) -> None:
        self._driver = driver
        self._keys = set(self._named(shown))
        keys = self._variables(graph)
        ignores = parse_ignores(ignore)
        if unknown := sorted(ignores.keys() - graph.variables):
            fix = suggestion(unknown[0], graph.variables) or "start the path with a variable"
            raise TlaconformError(f"cannot ignore {unknown[0]}: there is no such variable", fix=fix)
        whole = {name for name, each in ignores.items() if each.whole}
        self.hidden = tuple(n for n in graph.variables if n not in keys and n not in whole)
        self.names = [name for name in graph.variables if name in keys and name not in whole]
        emptied = {name for name, each in ignores.items() if each.elements and each.elements.whole}
        if emptied.issuperset(self.names):
            raise driver.error(
                "nothing would be compared: state() gives no variable that is not ignored",
                f"return some of {', '.join(graph.variables)}",
            )
        self.notices: list[str] = []
        self._lifts: list[tuple[str, Callable[[object], Value]]] = []
        columns = []
        for name in self.names:
            numbers = [*map(itemgetter(graph.variables.index(name)), graph.states)]
            values = {number: graph.values[number] for number in set(numbers)}
            if part := ignores.get(name):
                unused = part.unused(values.values())
                self.notices += [f"the ignored path {path} matches nothing" for path in unused]
                values = {number: part.mask(value) for number, value in values.items()}
            lift: Callable[[object], Value] = Lifter(values.values(), none, part).lift
            if graph.sets_as_sequences:
                lift = partial(_as_written, lift, [*values.values()])
            self._lifts.append((keys[name], lift))
            columns.append(map(values.__getitem__, numbers))
        self.looks: list[Look] = [*map(list, zip(*columns, strict=True))]
        """By state."""
        self._width = len(self._keys)

    def read(self, shown: Any) -> Look:
        try:
            if type(shown) is dict and len(shown) == self._width:
                look = []
                for key, lift in self._lifts:  # quicker than a comprehension, before Python 3.12
                    look.append(lift(shown[key]))
                return look
        except (KeyError, NoMeaning):
            pass
        named = self._named(shown)
        if named.keys() != self._keys:
            first, now = (", ".join(sorted(map(str, each))) for each in (self._keys, named))
            raise self._unreadable(
                f"state() gave {first} at first, and now gives {now or 'nothing'}",
                "always give the same names",
            )
        look = []
        for name, (key, lift) in zip(self.names, self._lifts, strict=True):
            try:
                look.append(lift(named[key]))
            except NoMeaning as error:
                message = f"in what state() gives, at {name}{error.path}: {error.message}"
                raise self._unreadable(message, error.fix) from None
        return look

    def valuation(self, look: Look) -> Valuation:
        return dict(zip(self.names, look, strict=True))

    def _named(self, shown: Any) -> Mapping[Any, object]:
        shown = settled(shown)
        cls: Any = type(shown)
        if (fields := fields_of(cls)) is not None:
            return {field.name: getattr(shown, field.name) for field in fields}
        if isinstance(shown, Mapping):
            return shown
        raise self._unreadable(
            f"state() gives an object of type {type(shown).__name__}",
            "return a dict from the variables' names to their values, or a dataclass",
        )

    def _variables(self, graph: Graph) -> dict[str, str]:
        """The key under which `state()` gives each variable."""
        fields = [Field(key, None) for key in self._keys if isinstance(key, str)]
        keys = {name: field.name for field, name in pair_fields(fields, graph.variables).items()}
        if unknown := sorted(map(str, self._keys - set(keys.values()))):
            raise self._driver.error(
                f"state() gives {', '.join(unknown)}, and the spec has no such variable",
                suggestion(unknown[0], graph.variables)
                or f"the variables are {', '.join(graph.variables)}",
            )
        return keys

    def _unreadable(self, message: str, fix: str) -> Unreadable:
        return Unreadable(message, location=self._driver.error("", "").location, fix=fix)


def _as_written(lift: Callable[[object], Value], samples: list[Value], shown: object) -> Value:
    value = lift(shown)
    return value if value in samples else next((s for s in samples if resembles(s, value)), value)
