"""Making a driver for a state of the spec, by `__init__`, `restore` or `recover`."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tlaconform.drivers.awaiting import Awaited, settled
from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.context import CONSTANTS, constants_for, is_plain, taken_names
from tlaconform.statespace.space import StateSpace
from tlaconform.values.model import Value, function
from tlaconform.values.snapshot import recognise

FOLDER = "folder"


def roles(parameters: Parameters, has_state: bool = True) -> tuple[str | None, list[str]]:
    """The parameter that gets the state, and the required ones that get nothing of ours."""
    others = [each for each in parameters.beyond(0) if each.name not in (CONSTANTS, FOLDER)]
    first = parameters.at(0)
    state = next((each for each in others if each.name == "state"), None)
    state = state or (first if first and first.name not in (CONSTANTS, FOLDER) else None)
    state = state if has_state else None
    needed = [each.name for each in others if each is not state and is_required(each)]
    return state.name if state else None, needed


class Factory:
    """Calls `__init__`, `restore` or `recover`. What the code could change is made afresh.

    `folder` gives the present driver's folder. `recover` is the one without `has_state`.
    """

    def __init__(
        self,
        make: Callable[..., Any],
        space: StateSpace,
        none: Value | None,
        fixtures: Mapping[str, object],
        folder: Callable[[], Path],
        *,
        is_async: bool,
        has_state: bool = True,
    ) -> None:
        parameters = Parameters(make, none)
        state, needed = roles(parameters, has_state)
        if missing := [name for name in needed if name not in fixtures]:
            raise parameters.misfit(
                getattr(make, "__qualname__", "the driver"),
                f"a driver: nothing gives it {missing[0]}",
                f"take only {'`state`, ' * has_state}`constants` and `folder`;"
                " other parameters are fixtures, under pytest",
            )
        self._space, self._plain = space, parameters.plain
        hint = parameters.types.get(state or "")
        self.given = taken_names(hint, space.variables) if state else []
        """The variables that the code is told."""
        self._convert = None if is_plain(hint) else parameters.converter(state or "")
        self._converted: dict[int, object] = {}
        """What the code gets for a value of the state space, by the `id` of that value."""
        self._state = -1
        self._new_argument: Callable[[], Any] = dict
        """Makes the argument for that state, which is usually the next one too."""
        call = partial(Awaited, make) if is_async else make
        call = partial(call, **{name: fixtures[name] for name in needed}) if needed else call
        if FOLDER in (each.name for each in parameters.beyond(0)):
            call = partial(_with_folder, call, folder)
        self.constants_read: list[str] | None = None
        """If it is a list, it gets the name of each constant that the next drivers read."""
        self.orders_sets = False
        """Whether the sets among the constants have the same order in every process."""
        self._constants_hint = parameters.types.get(CONSTANTS)
        self._call = _with_constants(call, parameters, state, space.constants, self._watched)

    def make(self, state: int) -> Any:
        """A new driver, or a coroutine that gives one."""
        if state != self._state:
            self._turn_to(state)
        return self._call(self._new_argument())

    def make_watched(self, state: int) -> tuple[Any, list[str]]:
        """A new driver, and the variables that it has read, or kept to read later."""
        self._turn_to(state)
        argument = self._new_argument()
        if not isinstance(argument, dict) or not argument.keys() <= set(self._space.variables):
            return settled(self._call(argument)), self.given
        read: list[str] = []
        watched = _Watched(argument)
        watched.read, kept = read, weakref.ref(watched)
        driver = settled(self._call(watched))
        del watched
        return driver, read if kept() is None else self.given

    def _watched(self, constants: Any) -> Any:
        if self.orders_sets and type(constants) is dict:
            constants = {name: _in_order(value) for name, value in constants.items()}
        if self.constants_read is None:
            return constants
        if not is_plain(self._constants_hint):
            self.constants_read += taken_names(self._constants_hint, self._space.constants)
            return constants
        watched = _Watched(constants)
        watched.read = self.constants_read
        return watched

    def _turn_to(self, state: int) -> None:
        space, self._state = self._space, state
        if self._convert:
            valuation = space.valuation(state)
            record = function({name: valuation[name] for name in self.given})
            self._new_argument = partial(self._convert, record)
        else:
            values = map(self._immutable, space.values_of(state))
            self._new_argument = dict(zip(space.variables, values, strict=True)).copy

    def _immutable(self, value: Value) -> object:
        if id(value) not in self._converted:
            self._converted[id(value)] = converted = self._plain(value)
            recognise(converted)
        return self._converted[id(value)]


def _with_folder(
    call: Callable[..., Any], folder: Callable[[], Path], /, *args: Any, **kwargs: Any
) -> Any:
    return call(*args, **kwargs, folder=folder())


def _with_constants(
    call: Callable[..., Any],
    parameters: Parameters,
    state: str | None,
    values: Mapping[str, Value],
    watched: Callable[[Any], Any],
) -> Callable[[Any], Any]:
    """A function of the state alone, which passes that and the constants as the code wants them."""
    first = parameters.at(0)
    is_state_first = first is not None and first.name == state
    if CONSTANTS not in (each.name for each in parameters.beyond(0)):
        return call if is_state_first else lambda given: call(**({state: given} if state else {}))
    constants = constants_for(parameters, values)
    if is_state_first:
        return lambda given: call(given, constants=watched(constants()))
    return lambda given: call(constants=watched(constants()), **({state: given} if state else {}))


class _SortedSet(frozenset[Any]):
    """The order of a set of strings differs from one start of Python to the next."""

    def __iter__(self) -> Iterator[Any]:
        return iter(sorted(super().__iter__(), key=lambda e: (len(repr(e)), repr(e))))

    def __repr__(self) -> str:
        return repr(frozenset(self))


def _in_order(value: object) -> object:
    return _SortedSet(value) if type(value) is frozenset else value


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
