"""The user's driver class: finding it, what it declares, and making an instance for a state."""

from __future__ import annotations

import inspect
import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from tlaconform.drivers.awaiting import Awaited, is_async, settled
from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.context import CONSTANTS, constants_for, is_plain, taken_names
from tlaconform.drivers.target import file_of
from tlaconform.errors import TlaconformError
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value, function
from tlaconform.values.snapshot import recognise

Exceptions = tuple[type[BaseException], ...]


class Driver:
    def __init__(self, target: Any, impl: str) -> None:
        self.factory: Any = _only_driver(target, impl) if isinstance(target, ModuleType) else target
        self.name: str = getattr(self.factory, "__name__", impl)
        if not callable(self.factory):
            raise TlaconformError(f"{impl} is not a class", fix="name the driver's class")
        self.is_async = is_async(self.factory)
        self.restore: Callable[..., Any] | None = getattr(self.factory, "restore", None)
        if inspect.isfunction(inspect.getattr_static(self.factory, "restore", None)):
            raise self.error(
                f"{self.name}.restore is not a classmethod",
                "put @classmethod above it; the method of an action Restore is restore_",
            )
        declared = getattr(self.factory, "rejects", None) or {}
        pairs = declared.items() if isinstance(declared, Mapping) else [(None, declared)]
        self.rejects: dict[Any, Exceptions] = {key: self._exceptions(each) for key, each in pairs}
        """By action; under None if they hold for all."""

    @property
    def fixtures(self) -> list[str]:
        """The parameters of `__init__` and `restore` that only pytest can fill."""
        makers = (Parameters(each, None) for each in (self.factory, self.restore) if each)
        return [*dict.fromkeys(name for each in makers for name in _roles(each)[1])]

    def error(self, message: str, fix: str) -> TlaconformError:
        return TlaconformError(message, location=file_of(self.factory), fix=fix)

    def _exceptions(self, declared: Any) -> Exceptions:
        found = declared if isinstance(declared, tuple | list | set | frozenset) else [declared]
        if not all(isinstance(each, type) and issubclass(each, BaseException) for each in found):
            raise self.error(
                f"{self.name}.rejects holds something that is not an exception class",
                'write rejects = (ValueError,), or rejects = {"Put": (queue.Full,)}',
            )
        return tuple(found)


def _only_driver(module: ModuleType, impl: str) -> type:
    classes = [*dict.fromkeys(each for each in vars(module).values() if isinstance(each, type))]
    found = [each for each in classes if hasattr(each, "state")]
    own = [each for each in found if each.__module__ == module.__name__] or found
    own = [each for each in own if each.__name__.endswith("Driver")] or own
    if len(own) == 1:
        return own[0]
    if own:
        message = f"{impl} has several drivers: {', '.join(each.__name__ for each in own)}"
        fix = f"name one, as in {impl}:{own[0].__name__}"
    else:
        message = f"{impl} has no driver: no class in it has a method state()"
        fix = "add that method; to check operators instead, name a cases module with --cases"
    raise TlaconformError(message, location=file_of(module), fix=fix)


def _roles(parameters: Parameters) -> tuple[str | None, list[str]]:
    """The parameter that gets the state, and the required ones that get no constants either."""
    others = [each for each in parameters.beyond(0) if each.name != CONSTANTS]
    first = parameters.at(0)
    state = next((each for each in others if each.name == "state"), None)
    state = state or (first if first and first.name != CONSTANTS else None)
    needed = [each.name for each in others if each is not state and is_required(each)]
    return state.name if state else None, needed


class Maker:
    """Calls `__init__` or `restore`. Whatever the code could change is made afresh each time."""

    def __init__(
        self,
        make: Callable[..., Any],
        driver: Driver,
        graph: Graph,
        none: Value | None,
        fixtures: Mapping[str, object],
    ) -> None:
        parameters = Parameters(make, none)
        state, needed = _roles(parameters)
        if missing := [name for name in needed if name not in fixtures]:
            raise parameters.misfit(
                getattr(make, "__qualname__", driver.name),
                f"a driver: nothing gives it {missing[0]}",
                "take only `state` and `constants`; other parameters are fixtures, under pytest",
            )
        self._graph = graph
        hint = parameters.types.get(state or "")
        self.given = taken_names(hint, graph.variables) if state else []
        """The variables that the code is told."""
        self._convert = None if is_plain(hint) else parameters.converter(state or "")
        self._plain = _Converted(graph, parameters.plain).__getitem__
        self._last: tuple[int, Callable[[], Any]] = -1, dict
        call = partial(Awaited, make) if driver.is_async else make
        call = partial(call, **{name: fixtures[name] for name in needed}) if needed else call
        self.call = _caller(call, parameters, state, graph)
        """Takes what `state` gave, and gives the driver or a coroutine for it."""

    def state(self, number: int) -> Any:
        """What the code gets for a state."""
        return self.giver(number)()

    def giver(self, number: int) -> Callable[[], Any]:
        """What makes that, afresh at each call."""
        if self._last[0] != number:
            graph = self._graph
            if self._convert:
                valuation = graph.valuation(number)
                record = function({name: valuation[name] for name in self.given})
                self._last = number, partial(self._convert, record)
            else:
                values = map(self._plain, graph.states[number])
                self._last = number, dict(zip(graph.variables, values, strict=True)).copy
        return self._last[1]

    def watched(self, number: int) -> tuple[Any, list[str]]:
        """A driver, and the variables that it has read, or kept to read later."""
        state = self.state(number)
        if not isinstance(state, dict) or not state.keys() <= set(self._graph.variables):
            return settled(self.call(state)), self.given
        read: list[str] = []
        watched = _Watched(state)
        watched.read, kept = read, weakref.ref(watched)
        driver = settled(self.call(watched))
        del watched
        return driver, read if kept() is None else self.given


def _caller(
    call: Callable[..., Any], parameters: Parameters, state: str | None, graph: Graph
) -> Callable[[Any], Any]:
    first = parameters.at(0)
    leads = first is not None and first.name == state
    if CONSTANTS not in (each.name for each in parameters.beyond(0)):
        return call if leads else lambda given: call(**({state: given} if state else {}))
    constants = constants_for(parameters, graph.constants)
    if leads:
        return lambda given: call(given, constants=constants())
    return lambda given: call(constants=constants(), **({state: given} if state else {}))


class _Converted(dict[int, object]):
    def __init__(self, graph: Graph, convert: Callable[[Value], object]) -> None:
        self._values, self._convert = graph.values, convert

    def __missing__(self, number: int) -> object:
        self[number] = converted = self._convert(self._values[number])
        recognise(converted)
        return converted


class _Watched(dict[str, Any]):
    """Notes which names are read. With `__iter__` redefined, copies go through `__getitem__`."""

    read: list[str]

    def __getitem__(self, name: str) -> Any:
        self.read.append(name)
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[str]:
        return super().__iter__()

    def get(self, name: str, default: Any = None) -> Any:
        self.read.append(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self.read.append(name)
        return super().pop(name, *default)

    def items(self) -> Any:
        self.read += self
        return super().items()

    def values(self) -> Any:
        self.read += self
        return super().values()
