"""Another tool's trace as it was read, before it is matched against a spec."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from tlaconform.errors import Location
from tlaconform.values.loose import Loose, likeliest
from tlaconform.values.show import show


class RecordedAction(NamedTuple):
    """What another tool's file says about the action of a step."""

    name: str
    args: tuple[Loose, ...] | None = None
    """None if the file does not say whether there are any."""
    choices: tuple[tuple[str, Loose], ...] = ()

    def __str__(self) -> str:
        shown = ", ".join(show(likeliest(arg), 60) for arg in self.args or ())
        return f"{self.name}({shown})" if shown else self.name


class RecordedState(NamedTuple):
    values: dict[str, Loose]
    line: int = 0


class RecordedStep(NamedTuple):
    """A step between two states of a recording, which go by their positions."""

    source: int
    target: int
    label: RecordedAction | None
    line: int = 0
    closes_loop: bool = False
    is_stopped: bool = False
    """A dump shows that it leaves the model, or else that a guard at the action's end failed."""


@dataclass
class Recording:
    """The states and steps in another tool's file: a graph, or behaviours one after another."""

    file: str
    tool: str
    module: str = ""
    is_graph: bool = False
    states: list[RecordedState] = field(default_factory=list)
    steps: list[RecordedStep] = field(default_factory=list)
    initial: list[int] = field(default_factory=list)
    outside: set[int] = field(default_factory=set)
    """The states of a dump that only stopped steps lead to, and that TLC took no step from."""
    constants: dict[str, Loose] = field(default_factory=dict)
    lacks: str = ""
    """Why the file cannot be used without the spec, apart from missing actions; or nothing."""
    sets_as_sequences: bool = False
    notices: list[str] = field(default_factory=list)

    def start(self, state: RecordedState) -> None:
        self.initial.append(len(self.states))
        self.states.append(state)

    def extend(
        self, state: RecordedState, label: RecordedAction | None, *, closes_loop: bool = False
    ) -> None:
        """Add a step to the last behaviour."""
        count = len(self.states)
        self.steps.append(RecordedStep(count - 1, count, label, state.line, closes_loop))
        self.states.append(state)

    def behaviours(self) -> list[range]:
        """The states of each behaviour; none for a graph."""
        ends = [*self.initial[1:], len(self.states)]
        return [] if self.is_graph else [*map(range, self.initial, ends)]

    def locate(self, line: int = 0) -> Location:
        return Location(self.file, line)
