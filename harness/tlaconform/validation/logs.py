"""Deciding whether the spec allows a logged run of the code."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal

from tlaconform.actions.machine import Machine
from tlaconform.checking.mismatch import Alternative, Kind, Mismatch
from tlaconform.checking.tracker import Tracker
from tlaconform.drivers.observation import Observation
from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.explore.live import LiveSpace, live_space
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import Call, Frame, Step, Valuation
from tlaconform.statespace.space import Edge
from tlaconform.traces.foreign.log import read_log
from tlaconform.traces.foreign.loose import likeliest
from tlaconform.validation.names import Line, LoggedCall, resolve
from tlaconform.validation.rules import STUTTERING, RecordedRules
from tlaconform.why.explain import Question, explain


@dataclass(frozen=True, kw_only=True)
class Validation:
    """The result of holding one log against a spec."""

    log: str
    module: str
    tool: str
    lines: int
    checked: int
    """How many lines a behaviour of the spec explains."""
    hidden: tuple[str, ...]
    """The variables that no line gives."""
    notices: tuple[str, ...]
    mismatch: Mismatch | None
    """The first line that no behaviour of the spec explains, given the lines before it."""

    @property
    def verdict(self) -> Literal["agree", "disagree"]:
        return "disagree" if self.mismatch else "agree"


def validate_log(path: Path, settings: Settings, *, none: str | None = None) -> Validation:
    """`none` is the value that `null` stands for. What cannot be decided is a `TlaconformError`."""
    log, model = read_log(path, none), Model(replace(settings, cases=None))
    machine = Machine(model, offers=True)
    lines = resolve(log, machine)
    if not any(line.call or line.state for line in lines):
        message, fix = "the log has no state and no step to check", "log the steps of the run"
        raise TlaconformError(message, location=Location(log.file), fix=fix)
    with live_space(machine) as space:
        follower = _LogFollower(log.file, _LogRules(space, machine))
        mismatch = follower.first_mismatch(lines)
    if mismatch and machine.random_operators:
        raise TlaconformError(
            "this line cannot be decided:"
            f" TLC follows only some outcomes of {machine.random_operators[0]}",
            location=mismatch.location,
            fix="let the spec choose with \\E, so that TLC follows every outcome",
        )
    if mismatch:
        mismatch = replace(mismatch, why=explain(model, [follower.question])[0])
    notices = [*space.origin.notices, *follower.notices]
    if log.other_keys:
        notices.append(f"these keys are not checked: {', '.join(sorted(log.other_keys))[:200]}")
    given = {name for line in lines for name in line.state}
    return Validation(
        log=log.file,
        module=model.spec.root.name,
        tool=model.tlc.description,
        lines=len(log.entries),
        checked=sum(not mismatch or entry.line < mismatch.line for entry in log.entries),
        hidden=tuple(name for name in model.variables if name not in given),
        notices=tuple(notices),
        mismatch=mismatch,
    )


class _LogRules(RecordedRules[LoggedCall | None]):
    """TLC is asked only about the call that a line names."""

    def __init__(self, space: LiveSpace, machine: Machine) -> None:
        super().__init__(space)
        self._picked = {name for site in machine.sites for name in site.picks}
        """The names of the choices that some action makes itself."""

    def may_be(self, recorded: LoggedCall | None, call: Call) -> bool:
        if recorded is None:
            return True
        choices = dict(call.choices)
        return self._names(recorded, call) and self.matcher.all_fit(recorded.choices, choices)

    def edges_to_try(self, state: int, recorded: LoggedCall | None) -> list[Edge]:
        if recorded is None:
            return self.space.edges_from(state)
        return self.space.edges_making(state, partial(self._may_become, recorded))

    def _may_become(self, recorded: LoggedCall, offered: Call) -> bool:
        """Whether an offer fits the line, as far as its choices are made before the action."""
        made = {name: value for name, value in offered.choices if name not in self._picked}
        logged = {name: each for name, each in recorded.choices.items() if name in made}
        return self._names(recorded, offered) and self.matcher.all_fit(logged, made)

    def _names(self, recorded: LoggedCall, call: Call) -> bool:
        """Whether the action and the arguments of the line are in the call's chain."""
        frames = (each for each in call.frames if each.name == recorded.action)
        return any(self._has_arguments(frame, recorded) for frame in frames)

    def _has_arguments(self, frame: Frame, recorded: LoggedCall) -> bool:
        args = dict(enumerate(frame.args))
        return all(
            (arg := args.get(position)) is not None and self.matcher.fits(logged, arg)
            for position, logged in recorded.args.items()
        )


class _LogFollower:
    def __init__(self, file: str, rules: _LogRules) -> None:
        self._file, self._rules, self._space = file, rules, rules.space
        self.notices: list[str] = []
        self.question: Question | None = None
        """What is to be explained about the mismatch."""

    def first_mismatch(self, lines: Sequence[Line]) -> Mismatch | None:
        """Follow the lines, of which the first is the initial state, for as long as they fit."""
        space, start = self._space, lines[0]
        tracker = Tracker(self._rules, self._rules.fitting(start.state, space.initial))
        if not tracker.candidates:
            initial = [Alternative(None, space.valuation(state)) for state in space.initial]
            self._ask_why(start, [(None, each.state) for each in initial])
            return self._mismatch("init", start, (), initial, [])
        for line in lines[1:]:
            try:
                judgement = tracker.observe(line.call, Observation(line.state))
            except TlcError as error:
                error.message += f", in checking {Location(self._file, line.number)}"
                if error.failure.kind == "timeout":
                    error.fix = "raise --timeout"
                raise
            if judgement.kind:
                self._ask_why_not(line, tracker.candidates[0], judgement.allowed)
                results = [*self._alternatives(judgement.allowed)]
                others = self._other_steps(tracker.candidates, line.call)
                return self._mismatch(judgement.kind, line, tracker.candidates, results, others)
        return None

    def _ask_why_not(self, line: Line, state: int, allowed: Sequence[Edge]) -> None:
        space, rules = self._space, self._rules
        edges = [edge for edge in allowed if rules.call_of(edge) != STUTTERING]
        if line.call and not edges:
            step = replace(self._as_logged(line.call), disabled=True)
            self.question = Question(step, space.valuation(state))
        self._ask_why(line, [(edge, space.valuation(edge.target)) for edge in edges])

    def _ask_why(self, line: Line, results: Sequence[tuple[Edge | None, Valuation]]) -> None:
        """Ask about the result that is nearest to the line. An initial state has no edge."""
        matcher = self._rules.matcher
        compared = ((matcher.nearest(line.state, [after]), edge, after) for edge, after in results)
        for found, edge, after in sorted(compared, key=lambda each: len(each[0]))[:1]:
            step, before = None, after
            if edge:
                call, before = self._rules.call_of(edge), self._space.valuation(edge.source)
                step = Step(*call.action, state=after, call=call)
            actual = {name: matcher.read(each, after[name]) for name, each in line.state.items()}
            self.question = Question(step, before, found, actual)

    def _other_steps(self, states: Sequence[int], logged: LoggedCall | None) -> list[Alternative]:
        try:
            edges = [edge for state in states for edge in self._space.edges_from(state)]
        except TlcError:
            self.notices.append("TLC cannot list the other calls that the spec allows there")
            return []
        rules = self._rules
        others = [edge for edge in edges if not rules.may_be(logged, rules.call_of(edge))]
        return [*self._alternatives(others)]

    def _alternatives(self, edges: Sequence[Edge]) -> Iterator[Alternative]:
        for edge in {(edge.call, edge.target): edge for edge in edges}.values():
            old, new = self._space.valuation(edge.source), self._space.valuation(edge.target)
            changed = tuple(name for name in new if new[name] != old[name])
            yield Alternative(self._rules.call_of(edge), new, changed)

    def _mismatch(
        self,
        kind: Kind,
        line: Line,
        candidates: Sequence[int],
        results: list[Alternative],
        others: list[Alternative],
    ) -> Mismatch:
        step = self._as_logged(line.call) if line.call else None
        return Mismatch(
            kind=kind,
            action=step.action if step else "",
            args=step.args if step else (),
            location=Location(self._file, line.number),
            differences=self._rules.matcher.nearest(line.state, (each.state for each in results)),
            trace=(step,) if step else (),
            candidates=tuple(map(self._space.valuation, candidates)),
            alternatives=tuple(each for each in results + others if each.call != STUTTERING),
        )

    def _as_logged(self, logged: LoggedCall) -> Step:
        """The step, with None for each argument that the line leaves out."""
        count = len(self._space.actions[logged.action].params) if logged.args else 0
        args = (likeliest(logged.args[at]) if at in logged.args else None for at in range(count))
        choices = tuple((name, likeliest(each)) for name, each in logged.choices.items())
        return Step(logged.action, tuple(args), choices=choices)
