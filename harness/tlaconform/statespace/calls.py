"""What a step of the spec is called: its action, its arguments and its choices."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from tlaconform.errors import Location
from tlaconform.values.model import Value
from tlaconform.values.show import show

STUTTER = "UNCHANGED"
"""The name of a branch that changes nothing and has no name of its own."""
Arguments: TypeAlias = "tuple[Value | None, ...]"
"""None stands for an argument that has no value in that state."""


class Frame(NamedTuple):
    """One definition on the way from `Next` to a step, with its arguments."""

    name: str
    args: Arguments = ()


class Call(NamedTuple):
    """What a transition does: the chain of definitions, outermost first, and the choices in it."""

    frames: tuple[Frame, ...]
    choices: tuple[tuple[str, Value], ...] = ()
    optional: bool = False
    """It changes nothing, so the code needs no method for it."""
    below: int = 0
    """How many frames at the end of the chain are inside the action."""
    results: tuple[tuple[str, Value], ...] = ()
    """For each definition in the chain that `returns` names, the value of its expression."""
    conditions: tuple[str, ...] = ()
    """The keys of the conditions under `internal` and `never` that hold on this step."""

    @property
    def action(self) -> Frame:
        return self.frames[-1 - self.below]

    @property
    def position(self) -> int:
        """Where the action stands among the frames."""
        return len(self.frames) - 1 - self.below

    @property
    def branch(self) -> Call:
        """The call without any values, which is the same for all calls of one branch of `Next`."""
        return Call(tuple(map(Frame, self.names)), (), self.optional, self.below)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the definitions in its chain."""
        return tuple(frame.name for frame in self.frames)

    def result(self, name: str, declared: Container[str]) -> Value | None:
        """What the method for a definition must return, if `returns` has the `declared` names."""
        return dict(self.results).get(self.result_owner(name, declared) or "")

    def result_owner(self, name: str, declared: Container[str]) -> str | None:
        """Whose result that is: the definition's own, or else the innermost one in the chain."""
        return next((each for each in (name, *self.names[::-1]) if each in declared), None)


@dataclass(frozen=True)
class Action:
    """A definition that occurs in calls."""

    name: str
    params: tuple[str, ...] = ()
    module: str = ""
    line: int = 0
    is_step: bool = True
    """False for a definition that only stands above the actions, or inside one."""
    optional: bool = False
    choices: tuple[str, ...] = ()
    """The names of the choices that its calls may hold."""
    branches: tuple[Call, ...] = field(default=(), compare=False)
    """The `branch` of each call that the spec's text gives it. No trace holds them."""
    branch: tuple[int, int] | None = field(default=None, compare=False)
    """For a branch without a definition of its own, its span in the module. No trace holds it."""


Valuation = dict[str, Value]
"""The values of variables, by their names."""


def call_text(action: str, args: Arguments, limit: int | None = None) -> str:
    """`Put(3, "a")`, with `?` for an argument that has no value."""
    shown = ", ".join("?" if arg is None else show(arg, limit) for arg in args)
    return f"{action}({shown})" if args else action


@dataclass(frozen=True)
class Step:
    """One step of a trace that is shown to the user."""

    action: str
    args: Arguments = ()
    method: str = ""
    """The driver's method; empty for a step that needs none."""
    choices: tuple[tuple[str, Value | None], ...] = ()
    """What the method gets by keyword, under the names of its parameters."""
    disabled: bool = False
    """The spec disables this call, so the code must refuse it."""
    state: Valuation = field(default_factory=dict)
    """The spec's state after the step."""
    given: Arguments = ()
    """What the method gets by position. The code chooses the other arguments itself."""
    call: Call | None = None
    """What the spec does on this step, with the arguments and choices that are left to the code."""
    result: Value | None = None
    """What the method must return, if `returns` says."""
    is_internal: bool = False
    parts: tuple[Step, ...] = ()
    """If the call took internal steps, all its steps of the spec in order, with its own."""
    is_killed: bool = False
    """The process is killed in this call, and recovers. `parts` has the steps that it took."""

    @property
    def all_args(self) -> Arguments:
        """The arguments, with those that the code is taken to have chosen."""
        frames = reversed(self.call.frames if self.call else ())
        return next((each.args for each in frames if each.name == self.action), self.args)

    def text(self, limit: int | None = None) -> str:
        chosen = (f"{name} = {show(v, limit)}" for name, v in self.choices if v is not None)
        return " with ".join(
            filter(None, [call_text(self.action, self.args, limit), ", ".join(chosen)])
        )


def locate(module: str, line: int, files: Mapping[str, str]) -> Location | None:
    """The place of a definition. A trace knows modules, but not where their files are."""
    return Location(files.get(module, f"{module}.tla"), line) if module else None
