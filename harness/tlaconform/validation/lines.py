"""What a line of a log says, in the spec's names."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tlaconform.drivers.observation import Observation
from tlaconform.errors import Location
from tlaconform.traces.foreign.log_times import Timing
from tlaconform.values.loose import Loose
from tlaconform.values.model import Value

_REFUSAL = Exception("the log says that the call was refused")


class LoggedCall(NamedTuple):
    """What a line says of its call."""

    action: str
    args: tuple[tuple[int, Loose], ...]
    """The arguments that it gives, each with its position."""
    choices: tuple[tuple[str, Loose], ...]


class Part(NamedTuple):
    """A variable, or the part of it that some keys lead to."""

    variable: str
    keys: tuple[Value, ...] = ()


ShownState: TypeAlias = tuple[tuple[Part, Loose], ...]
"""What a line gives of a state."""


@dataclass(eq=False, slots=True)
class Line:
    """One line of a log. Without a call, it is the initial state or any step."""

    file: str
    number: int
    call: LoggedCall | None
    state: ShownState
    result: Loose | None = None
    """None if the line has none, or `returns` does not judge it."""
    is_refused: bool = False
    timing: Timing | None = None
    raised: str = ""
    """What the call crashed with. The search takes it for refused, the only excuse there can be."""

    @property
    def observation(self) -> Observation:
        if self.is_refused:
            return Observation(self.state, error=_REFUSAL, is_refusal=True)
        return Observation(self.state, self.result)

    @property
    def location(self) -> Location:
        return Location(self.file, self.number)

    @property
    def never_returned(self) -> bool:
        return self.timing is not None and self.timing.never_ends


class Log(NamedTuple):
    """The lines of one file."""

    file: str
    initial: Line | None
    """The first line, if it gives the initial state. It has a time only if it is a state alone."""
    steps: list[Line]
    untimed: Line | None = None
    """The first step that has no time, though its format has a key for one."""

    @property
    def lines(self) -> list[Line]:
        return [self.initial, *self.steps] if self.initial else self.steps
