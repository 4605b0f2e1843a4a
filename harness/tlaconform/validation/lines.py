"""What a line of a log says, in the spec's names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from tlaconform.drivers.observation import Observation
from tlaconform.errors import Location
from tlaconform.traces.foreign.log_times import Timing
from tlaconform.values.loose import Loose
from tlaconform.values.model import Value

_REFUSAL = Exception("the log says that the call was refused")


class Given(NamedTuple):
    """An argument by its position or a choice by its name, or the part that some keys lead to."""

    place: int | str
    keys: tuple[Value, ...]
    value: Loose


class LoggedCall(NamedTuple):
    """What a line says of its call."""

    action: str
    args: tuple[tuple[int, Loose], ...]
    """The arguments that it gives, each with its position."""
    choices: tuple[tuple[str, Loose], ...]
    parts: tuple[Given, ...] = ()
    """What it gives of arguments and choices that it does not give whole."""

    @property
    def given(self) -> list[Given]:
        """All that it gives of its arguments and choices."""
        whole: list[tuple[int | str, Loose]] = [*self.args, *self.choices]
        return [*(Given(place, (), value) for place, value in whole), *self.parts]


class Part(NamedTuple):
    """A variable or a definition, or the part of it that some keys lead to."""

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

    def values(self) -> Iterator[Loose]:
        """All the values that it shows, with the keys of its paths."""
        for _, keys, value in (
            *(self.call.given if self.call else ()),
            *((*p, v) for p, v in self.state),
        ):
            yield from (*keys, value)
        if self.result is not None:
            yield self.result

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
