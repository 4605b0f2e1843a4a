"""What the code can be asked to do.

A move is one thing that the code can be asked to do: a method with its arguments. Several calls
are one move if they differ only in what the method is not told.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller
from typing import Any

from tlaconform.drivers.callables import Parameters
from tlaconform.drivers.driver import Exceptions
from tlaconform.statespace.calls import Arguments, Frame, Step, Valuation
from tlaconform.values.model import Value

_Choices = tuple[tuple[str, "Value | None"], ...]


@dataclass(eq=False)
class Move:
    """A method of the driver with its arguments."""

    call: int
    """The first call that it stands for."""
    frame: Frame
    """Its definition. An argument that the method does not take is None here."""
    method: str = ""
    """Empty for a step that changes nothing and has no method: the code is left alone."""
    args: Arguments = ()
    choices: _Choices = ()
    parameters: Parameters | None = None
    refusals: Exceptions = ()
    """How the code must refuse it; nothing if that is not tested."""

    blocks: bool = False
    """Where the spec disables it, the code must wait, unless it refuses."""
    is_cancellable: bool = False
    may_outlive_cancellation: bool = False
    """If it ends cancelled, it may or may not have taken its step."""
    client: Value | None = None
    """Whose thread or task makes it, if the driver has `clients` and the method is told."""
    is_enabled: bool = False
    """The spec enables it in some state."""
    label: str = ""
    """If it lets a PlusCal process run on, the label that the process starts from."""
    may_crash: bool = False
    """`crashes` names it."""
    is_crash: bool = False
    """It is the spec's `crash_step`: the process is killed between two calls, and recovers."""
    whole: Move | None = None
    """If the process is killed in this call, the same call without that."""
    dies_after: int = 0
    """How many effects such a call has first. If it has fewer, it dies as it would return."""

    def dying_after(self, effects: int) -> Move:
        return replace(self, whole=self, dies_after=effects)

    @property
    def touches(self) -> Arguments:
        """What the call is about, such as a key. Calls that share nothing seldom meet."""
        return self.args

    @property
    def is_tested(self) -> bool:
        """Whether the driver says what the code must do where the spec disables it."""
        return bool(self.refusals) or self.blocks

    @property
    def is_refusable(self) -> bool:
        """Whether it is tried where the spec disables it. A required choice has no value there."""
        return self.is_tested and all(value is not None for _, value in self.choices)

    @property
    def leaves_arguments(self) -> bool:
        """Whether the code chooses some of the action's arguments."""
        return len(self.args) + len(self.choices) < len(self.frame.args) and bool(self.method)

    @cached_property
    def call_on(self) -> Callable[[Any], Any]:
        """Calls the method of a driver."""
        if self.parameters is None:
            return lambda driver: None
        args, kwargs = self._arguments(self.parameters)
        again, more = self._arguments(self.parameters)
        pairs = zip([*args, *kwargs.values()], [*again, *more.values()], strict=True)
        if all(one is other for one, other in pairs):  # only what cannot change is shared
            return methodcaller(self.method, *args, **kwargs)
        return self._call_afresh

    def argument(self, parameter: str | None) -> Value | None:
        """What the method gets for its parameter of this name, if it has one."""
        if parameter is None or self.parameters is None:
            return None
        names = (getattr(self.parameters.at(index), "name", "") for index in range(len(self.args)))
        return dict([*zip(names, self.args, strict=True), *self.choices]).get(parameter)

    def mark_enabled(self) -> None:
        if not self.is_enabled:
            self.is_enabled = True
            vars(self).pop("call_on", None)  # its arguments were made as those of a disabled call

    def step(self, state: Valuation, disabled: bool = False) -> Step:
        """The move as a step of a trace that ends in this state."""
        step = Step(*self.frame, self.method, self.choices, disabled, state, self.args)
        return replace(step, is_killed=True) if self.whole else step

    def _call_afresh(self, driver: Any) -> Any:
        assert self.parameters is not None
        args, kwargs = self._arguments(self.parameters)
        return getattr(driver, self.method)(*args, **kwargs)

    def _arguments(self, parameters: Parameters) -> tuple[list[object], dict[str, object]]:
        def convert(name: str, value: Value | None) -> object:
            to_python = parameters.converter(name, is_allowed=self.is_enabled)
            return None if value is None else to_python(value)

        names = (getattr(parameters.at(index), "name", "") for index in range(len(self.args)))
        return [*map(convert, names, self.args)], {n: convert(n, v) for n, v in self.choices}
