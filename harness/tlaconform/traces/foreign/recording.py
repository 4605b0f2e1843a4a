"""What another tool's trace says, before the spec has had its say."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from tlaconform.errors import Location
from tlaconform.traces.foreign.loose import Loose, likeliest
from tlaconform.values.show import show


class RecordedAction(NamedTuple):
    """What the file says about a step's action."""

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
    source: int
    target: int
    label: RecordedAction | None
    line: int = 0
    closes_loop: bool = False


@dataclass
class Recording:
    """A graph, or behaviours. A behaviour's states are its own, and follow one another."""

    file: str
    tool: str
    module: str = ""
    is_graph: bool = False
    states: list[RecordedState] = field(default_factory=list)
    steps: list[RecordedStep] = field(default_factory=list)
    initial: list[int] = field(default_factory=list)
    constants: dict[str, Loose] = field(default_factory=dict)
    lacks: str = ""
    """What only the spec can supply, apart from actions."""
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
