"""Deciding whether the spec allows a logged run of the code."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import Call, Frame
from tlaconform.traces.foreign.log import read_log
from tlaconform.traces.foreign.loose import likeliest
from tlaconform.validation.guided import STUTTERING, Found, Guide
from tlaconform.validation.names import Line, resolve
from tlaconform.validation.script import Stage, Wanted
from tlaconform.values.compare import Difference
from tlaconform.values.model import Value


class Allowed(NamedTuple):
    """A step that the spec allows, or with no call, an initial state."""

    call: Call | None
    state: dict[str, Value]
    changed: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Unexplained:
    """The first line that no behaviour of the spec explains, given the lines before it."""

    line: int
    kind: Literal["init", "disabled", "state"]
    """`disabled`: the spec does not allow the call. `state`: it does, but with other results."""
    call: Call | None
    """As logged, with None for an argument that is not."""
    before: tuple[dict[str, Value], ...]
    """Each state that the lines before may have led to."""
    differences: tuple[Difference, ...]
    """Between the logged state and the nearest that the logged call allows."""
    allowed: tuple[Allowed, ...]
    """All that the spec allows there, the results of the logged call first."""


@dataclass(frozen=True, kw_only=True)
class Validation:
    log: str
    module: str
    tool: str
    lines: int
    checked: int
    """How many lines a behaviour of the spec explains."""
    hidden: tuple[str, ...]
    """The variables that no line gives."""
    notices: tuple[str, ...]
    unexplained: Unexplained | None

    @property
    def verdict(self) -> Literal["agree", "disagree"]:
        return "disagree" if self.unexplained else "agree"


def validate_log(path: Path, settings: Settings, *, none: str | None = None) -> Validation:
    """`none` is the value that `null` stands for. What cannot be decided is a `TlaconformError`."""
    log, guide = read_log(path, none), Guide(settings)
    lines = resolve(log, guide)
    if len(lines) == 1 and not lines[0].state:
        message, fix = "the log has no state and no step to check", "log the steps of the run"
        raise TlaconformError(message, location=Location(log.file), fix=fix)
    check = _Check(log.file, guide, lines)
    unexplained = check.first_unexplained()
    notices = [*guide.machine.notices, *check.notices]
    if log.other_keys:
        notices.append(f"these keys are not checked: {', '.join(sorted(log.other_keys))[:200]}")
    given = {name for line in lines for name in line.state}
    return Validation(
        log=log.file,
        module=guide.model.spec.root.name,
        tool=guide.model.tlc.description,
        lines=len(log.entries),
        checked=sum(not unexplained or entry.line < unexplained.line for entry in log.entries),
        hidden=tuple(name for name in guide.model.variables if name not in given),
        notices=tuple(notices),
        unexplained=unexplained,
    )


class _Check:
    def __init__(self, file: str, guide: Guide, lines: list[Line]) -> None:
        self._file, self._guide, self._lines = file, guide, lines
        self._matcher = guide.matcher
        self.notices: list[str] = []

    def first_unexplained(self) -> Unexplained | None:
        stages = [Stage([line.state], step.call) for line, step in pairwise(self._lines)]
        found = self._guide.follow(stages)
        explained, before = self._trace(found)
        if explained == len(self._lines):
            return None
        if found.error and found.last_stage <= explained:
            raise self._while_checking(found.error, explained if found.last_stage else 0)
        if randoms := self._guide.machine.random_operators:
            raise self._undecided(explained, f"TLC follows only some outcomes of {randoms[0]}")
        if explained:
            wider = self._guide.follow([*stages[: explained - 1], Stage([{}])])
            further, states = self._trace(wider)
            if further > explained:
                raise self._undecided(explained, "TLC's results differ from one run to the next")
            if wider.error or further < explained:
                self.notices.append("TLC cannot list the other calls that the spec allows there")
            else:
                found, before = wider, states
        return self._unexplained(found, self._lines[explained], before)

    def _trace(self, found: Found) -> tuple[int, list[int]]:
        """How many lines are explained, and every state that they may end in."""
        states: list[int] = []
        for count, line in enumerate(self._lines):
            reached: Iterable[int] = found.graph.initial
            if count:
                steps = (step for state in states for step in found.steps(state))
                reached = dict.fromkeys(to for call, to in steps if self._is(call, line.call))
            fitting = [s for s in reached if self._matcher.all_fit(line.state, found.valuation(s))]
            if not fitting:
                return count, states
            states = fitting
        return len(self._lines), states

    def _is(self, call: Call, wanted: Wanted | None) -> bool:
        return wanted is None or (
            any(self._has(frame, wanted) for frame in call.frames)
            and self._matcher.all_fit(wanted.choices, dict(call.choices))
        )

    def _has(self, frame: Frame, wanted: Wanted) -> bool:
        if frame.name != wanted.action:
            return False
        args = dict(enumerate(frame.args))
        return all(
            (arg := args.get(at)) is not None and self._matcher.fits(each, arg)
            for at, each in wanted.args.items()
        )

    def _unexplained(self, found: Found, line: Line, before: list[int]) -> Unexplained:
        options = [Allowed(None, found.valuation(state), ()) for state in found.graph.initial]
        if before:
            options = [*self._steps(found, before)]
        elif not options:
            message, fix = "no state satisfies the initial predicate", "check the constants"
            raise self._guide.machine.error(message, fix, "INIT")
        own = [each for each in options if each.call is None or self._is(each.call, line.call)]
        others = [each for each in options if each.call and not self._is(each.call, line.call)]
        return Unexplained(
            line=line.number,
            kind="init" if not before else "state" if own else "disabled",
            call=line.call and self._as_logged(line.call),
            before=tuple(map(found.valuation, before)),
            differences=self._matcher.nearest(line.state, (each.state for each in own)),
            allowed=tuple(each for each in own + others if each.call != STUTTERING),
        )

    def _steps(self, found: Found, sources: list[int]) -> Iterable[Allowed]:
        steps = {(call, to): source for source in sources for call, to in found.steps(source)}
        for (call, target), source in steps.items():
            old, new = found.valuation(source), found.valuation(target)
            yield Allowed(call, new, tuple(name for name in new if new[name] != old[name]))

    def _as_logged(self, wanted: Wanted) -> Call:
        count = len(self._guide.actions[wanted.action].params) if wanted.args else 0
        args = (likeliest(wanted.args[at]) if at in wanted.args else None for at in range(count))
        choices = tuple((name, likeliest(each)) for name, each in wanted.choices.items())
        return Call((Frame(wanted.action, tuple(args)),), choices)

    def _while_checking(self, error: TlaconformError, index: int) -> TlaconformError:
        if index:
            where = Location(self._file, self._lines[index].number)
            error.message += f", in checking {where}"
        return error

    def _undecided(self, index: int, reason: str) -> TlaconformError:
        return TlaconformError(
            f"this line cannot be decided: {reason}",
            location=Location(self._file, self._lines[index].number),
            fix="let the spec choose with \\E, so that TLC follows every outcome",
        )
