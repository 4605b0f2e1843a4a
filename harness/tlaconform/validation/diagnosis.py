"""Why the lines that could come next, where the longest order ends, cannot."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from tlaconform.checking.explaining import question_about
from tlaconform.errors import Location
from tlaconform.explore.failures import TlcError
from tlaconform.explore.properties import Check
from tlaconform.judging.internal import closure_of
from tlaconform.judging.judge import Judgement, Kind
from tlaconform.judging.mismatch import RESULT, RETURNED, Alternative, Mismatch
from tlaconform.judging.search import Furthest
from tlaconform.statespace.calls import Step, Valuation
from tlaconform.statespace.space import Edge
from tlaconform.validation.demands import Demands
from tlaconform.validation.doubts import advice_on_exception
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Position
from tlaconform.validation.results import NeverTaken, Violation
from tlaconform.validation.rules import STUTTERING
from tlaconform.values.compare import Difference, differences, distance
from tlaconform.values.loose import likeliest
from tlaconform.values.show import show_step
from tlaconform.why.explain import Question
from tlaconform.why.locator import Asked


class Finding(NamedTuple):
    mismatch: Mismatch
    question: Question | None
    """What TLC is to be asked for the rule that it breaks."""


def initial_finding(rules: LogRules, demands: Demands, lines: Sequence[Line], file: str) -> Finding:
    """Why no initial state will do. The `lines` give one, and `file` is the first log."""
    space, states = rules.space, rules.space.initial
    for line in lines:
        if fitting := rules.fitting(line.state, states):
            states = fitting
            continue
        initial = [*map(space.valuation, states)]
        pairs = zip(
            (rules.differences(line.state, state) for state in states), initial, strict=True
        )
        found, nearest = min(pairs, key=lambda pair: len(pair[0]))
        mismatch = Mismatch(
            kind="init",
            action="",
            location=line.location,
            differences=tuple(found),
            alternatives=tuple(Alternative(None, state) for state in initial),
        )
        return Finding(mismatch, Question(None, nearest, found))
    where = lines[0].location if lines else Location(file)
    start = Mismatch(kind="invariant", action="", location=where)
    check = demands.after(space, frozenset(), None, states[0])
    if isinstance(check, Check):
        return _violation(start, check, space.valuation(states[0]))
    return Finding(start, None)


def _violation(mismatch: Mismatch, check: Check, state: Valuation) -> Finding:
    mismatch = replace(mismatch, kind="invariant", invariant=check.name, actual=state)
    question = Question(None, state, invariant=check.name)
    is_explained = check.keyword == "INVARIANT"
    return Finding(Violation(**vars(mismatch), check=check), question if is_explained else None)


def _with_line(question: Question, line: Line) -> Question:
    """What the line shows of definitions is left out."""
    shown = tuple(pair for pair in line.state if pair[0].variable in (question.before or ()))
    logged = line.call and Asked(*line.call)
    return replace(question, shown=shown, logged=logged, is_any_step=line.call is None)


class Diagnosis:
    """Makes a mismatch of the judgement of each line that cannot go at the furthest position."""

    def __init__(
        self,
        rules: LogRules,
        demands: Demands,
        furthest: Furthest[Position, Line],
        *,
        lists_other_calls: bool,
    ) -> None:
        self._lists_other_calls = lists_other_calls
        self._rules, self._space, self._demands = rules, rules.space, demands
        self._furthest = furthest
        self._before = tuple(map(self._space.valuation, furthest.candidates))
        self.notices: list[str] = []

    def finding(self, line: Line) -> Finding:
        """A line that the judgement lets go has been stopped by an invariant or a property."""
        judgement = self._furthest.judge(line)
        step, kind = self._as_logged(line), judgement.kind or "invariant"
        allowed = [*self._alternatives(judgement.allowed), *self._other_steps(line)]
        mismatch = Mismatch(
            kind=kind,
            action=step.action if step else "",
            args=step.args if step else (),
            location=line.location,
            trace=(step,) if step else (),
            candidates=self._before,
            alternatives=tuple(allowed),
        )
        if kind == "invariant":
            return self._violation_on(*judgement.path_to(judgement.candidates[0]), mismatch)
        if line.raised:
            self.notices.append(f"about the exception: {advice_on_exception(line)}")
            return Finding(replace(mismatch, kind="exception", exception=line.raised), None)
        if self._rules.declared.never and self._needs_left_out_step(line, judgement):
            return Finding(NeverTaken(**vars(mismatch)), None)
        if kind == "accepted":
            disabled = Question(replace(step, disabled=True), self._before[0]) if step else None
            return Finding(mismatch, disabled and _with_line(disabled, line))
        return self._nearest(mismatch, line, judgement)

    def _needs_left_out_step(self, line: Line, judgement: Judgement) -> bool:
        rules, starts = self._rules, () if line.is_refused else judgement.before.arrivals
        edges = [edge for state in starts for edge in rules.left_out_edges(state, line.call)]
        targets = (edge.target for edge in rules.giving(line.result, line.call, edges))
        return bool(rules.fitting(line.state, [*closure_of(rules.internal, targets).arrivals]))

    def _violation_on(self, start: int, path: Sequence[Edge], mismatch: Mismatch) -> Finding:
        space, in_force = self._space, self._furthest.nodes[start].in_force
        for edge in path:
            found = self._demands.after(space, in_force, edge.source, edge.target)
            if isinstance(found, Check):
                if found.moment == "step":
                    mismatch = replace(mismatch, candidates=(space.valuation(edge.source),))
                return _violation(mismatch, found, space.valuation(edge.target))
            in_force = found
        return Finding(mismatch, None)

    def _nearest(self, mismatch: Mismatch, line: Line, judgement: Judgement) -> Finding:
        """Compare the line with what the spec allows, and ask about the outcome most like it."""
        kind: Kind = mismatch.kind
        edges = judgement.allowed
        if kind == "state":
            edges = self._rules.giving(line.result, line.call, edges)
        if kind == "changed":
            edges = []
        else:
            after = closure_of(self._rules.internal, (edge.target for edge in edges))
            judgement = judgement._replace(after=after)
        valuations = {end: self._space.valuation(end) for end in judgement.after.arrivals}
        compared = {end: self._rules.differences(line.state, end) for end in valuations}
        end = min(compared, key=lambda state: distance(compared[state]))
        start, path = judgement.path_to(end, edges)
        own = next((edge for edge in path if edge in edges), None)
        found = compared[end] if kind != "refused" else []
        if kind == "returned" and own:
            found = self._result_differences(line, own) + found
        mismatch = replace(mismatch, differences=tuple(found))

        steps = [self._step(edge, is_internal=edge is not own) for edge in path]
        steps = [step for step in steps if step.call != STUTTERING]
        of_variables = [each for each in found if each.name in (RETURNED, *valuations[end])]
        if own is None or not steps or (found and not of_variables):
            return Finding(mismatch, None)
        call = self._step(own, is_internal=False)
        whole = replace(call, state=valuations[end], parts=tuple(steps))
        shown = {
            part.variable: self._rules.matcher.read(loose, valuations[end][part.variable])
            for part, loose in line.state
            if not part.keys and part.variable in valuations[end]
        }
        asked = replace(
            mismatch,
            differences=tuple(of_variables),
            initial=self._space.valuation(start),
            trace=(whole,),
            actual=shown,
        )
        question = question_about(asked, self._rules.declared)
        if question and steps[-1] == call and question.step == call:
            question = _with_line(question, line)
        return Finding(mismatch, question)

    def _result_differences(self, line: Line, edge: Edge) -> list[Difference]:
        due = self._rules.result_of(line.call, edge)
        if line.result is None or due is None:
            return []
        return differences(due, self._rules.matcher.read(line.result, due), RESULT, RETURNED)

    def _step(self, edge: Edge, *, is_internal: bool) -> Step:
        call, after = self._rules.call_of(edge), self._space.valuation(edge.target)
        return Step(*call.action, state=after, call=call, is_internal=is_internal)

    def _other_steps(self, line: Line) -> Iterator[Alternative]:
        for step in self._all_steps if self._lists_other_calls else ():
            if step.call and not self._rules.may_be(line.call, step.call):
                yield step

    @cached_property
    def _all_steps(self) -> list[Alternative]:
        rules = self._rules
        try:
            states = self._furthest.candidates
            edges = [edge for state in states for edge in rules.edges_to_try(state, None)]
        except TlcError:
            self.notices.append("TLC cannot list the other calls that the spec allows there")
            return []
        return [*self._alternatives(edges)]

    def _alternatives(self, edges: Sequence[Edge]) -> Iterator[Alternative]:
        for edge in {(edge.call, edge.target): edge for edge in edges}.values():
            old, new = self._space.valuation(edge.source), self._space.valuation(edge.target)
            changed = tuple(name for name in new if new[name] != old[name])
            if (call := self._rules.call_of(edge)) != STUTTERING:
                yield Alternative(call, new, changed)

    def _as_logged(self, line: Line) -> Step | None:
        """The step, with None for each argument that the line leaves out."""
        if line.call is None:
            return None
        action, given = line.call.action, dict(line.call.args)
        count = len(self._space.actions[action].params) if given else 0
        args = (likeliest(given[at]) if at in given else None for at in range(count))
        choices = tuple((name, likeliest(value)) for name, value in line.call.choices)
        for place, keys, value in line.call.parts:
            name = place if isinstance(place, str) else self._space.actions[action].params[place]
            choices += ((name + "".join(map(show_step, keys)), likeliest(value)),)
        return Step(action, tuple(args), choices=choices)
