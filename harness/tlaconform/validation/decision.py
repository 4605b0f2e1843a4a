"""Deciding one run: which attempts are made, and with which reductions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from tlaconform.explore.failures import TlcError
from tlaconform.garbage import collect_if_much
from tlaconform.validation.attempt import Attempt, Stopped
from tlaconform.validation.limits import Limits
from tlaconform.validation.lines import Line, Log
from tlaconform.validation.loaded import LoadedSpec
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.order import Chain, Order
from tlaconform.validation.outcome import Outcome, outcome_of_stop, violation_notices
from tlaconform.validation.patience import Patience, UntilStuck, always, while_straight
from tlaconform.validation.reductions.dead_ends import DeadEnds
from tlaconform.validation.reductions.independence import Independence
from tlaconform.validation.reductions.parts import merged, parts_of
from tlaconform.validation.reductions.reducer import Reducer, SoundReducer
from tlaconform.validation.results import Explained
from tlaconform.validation.undecided import Undecided
from tlaconform.validation.witnesses import Readings
from tlaconform.values.model import Value

_NAMED_STEPS_LEFT_OUT = (
    "not every line without an action was tried as a step of an action that other lines name,"
    " where the state fits without one; if such a line is such a step, give it its action"
)


@dataclass(frozen=True)
class _Plan:
    """How an attempt is made."""

    order: Order
    limits: Limits
    has_demands: bool = True
    is_reduced: bool = True
    is_split: bool = True
    ignores_variables: bool = False
    may_go_on: Patience = always
    is_diagnosed: bool = True
    always_named: frozenset[str] = frozenset()
    """See `Reducer`."""


class Decider:
    def __init__(self, spec: LoadedSpec, logs: Sequence[Log], limits: Limits) -> None:
        self._spec, self._logs, self._limits = spec, logs, limits
        self._initial_lines = [log.initial for log in logs if log.initial]
        self._steps = [line for log in logs for line in log.steps]
        self._independence = cache(self._new_independence)
        self._parts = cache(lambda independence: parts_of(self._steps, independence))
        self._witnesses = cache(self._shown_values)
        self._must_restart = False
        """The space has states of other runs, which could bear on the verdict of this one."""
        self.rules: LogRules | None = None
        """Those of the latest attempt."""

    def outcome(self, order: Order) -> Outcome:
        """The reductions blur a disagreement, so the plain search tells it if that is quick."""
        plan = _Plan(order, self._limits)
        self._must_restart = self._spec.offers.forget_other_runs(self._steps)
        found = self._outcome_with_unnamed_steps(plan)
        is_long = _NAMED_STEPS_LEFT_OUT in found.notices
        if found.is_blurred and not (found.undecided or is_long):
            plain = self._attempt(
                replace(plan, is_reduced=False, may_go_on=while_straight(plan.order))
            )
            return plain if plain and not plain.undecided else found
        return found

    def has_explanation(self, order: Order, limits: Limits) -> bool:
        """If that cannot be told, it raises `Undecided` or the error of TLC."""
        found = self._outcome_ignoring_variables(_Plan(order, limits, is_diagnosed=False))
        if isinstance(error := found.undecided, Undecided | TlcError):
            raise error
        if error:
            raise Undecided(
                error.message, location=error.location, detail=error.detail, fix=error.fix
            )
        return found.agrees

    def _outcome_with_unnamed_steps(self, plan: _Plan) -> Outcome:
        """A line that only gives a state may be any step, and each such line multiplies the states.

        If the logs name an action elsewhere, a step of it that changes nothing which the line shows
        is very unlikely. Such steps are left out once a search with them is stuck at the very line
        at which the search without them ends.
        """
        named = frozenset(line.call.action for line in self._steps if line.call)
        if not (named and any(line.state for line in self._steps if line.call is None)):
            return self._outcome_ignoring_variables(plan)
        first = UntilStuck()
        if found := self._attempt(replace(plan, may_go_on=first)):
            return found
        limits = plan.limits.shortened(plan.limits.seconds_left / 2)
        found = self._outcome_ignoring_variables(replace(plan, limits=limits, always_named=named))
        if found.agrees:
            return found
        reached = sum(bool(step.line and not step.line.never_returned) for step in found.order)
        if found.undecided or reached < first.deepest:
            return self._outcome_ignoring_variables(plan)
        if reached > first.deepest:
            again = self._attempt(replace(plan, may_go_on=UntilStuck(at=reached)))
            if again:
                return again
        found.notices.append(_NAMED_STEPS_LEFT_OUT)
        return found

    def _outcome_ignoring_variables(self, plan: _Plan) -> Outcome:
        """Variables that have no say are ignored only if the search is long without that.

        They then have the values of another moment, so TLC may fail on them where the run would
        not, as on the `Tail` of a sequence that it has not seen grow; or the other way round.
        """
        simpler = replace(plan, ignores_variables=True)
        if not self._independence(False, True).ignored:
            return self._outcome_with_or_without_demands(plan)
        if found := self._attempt(replace(plan, may_go_on=while_straight(plan.order))):
            return found
        found = self._outcome_with_or_without_demands(simpler)
        is_spoilt = isinstance(found.undecided, TlcError)
        return self._outcome_with_or_without_demands(plan) if is_spoilt else found

    def _outcome_with_or_without_demands(self, plan: _Plan) -> Outcome:
        """Invariants may tie together all that `Next` leaves independent.

        But a run that has no explanation without them has none with them, and the order of an
        explanation without them is likely to keep them.
        """
        if not self._is_simpler_without_demands(plan):
            return self._whole_attempt(plan)
        if found := self._attempt(replace(plan, may_go_on=while_straight(plan.order))):
            return found
        limits = plan.limits.shortened(plan.limits.seconds_left / 2)
        found = self._whole_attempt(replace(plan, limits=limits, has_demands=False))
        if found.agrees:
            return self._confirmed(
                found.order, replace(plan, limits=limits)
            ) or self._whole_attempt(plan)
        return self._whole_attempt(plan) if found.undecided else found

    def _is_simpler_without_demands(self, plan: _Plan) -> bool:
        def simplicity(independence: Independence) -> object:
            has_dead_ends = bool(DeadEnds(self._steps, independence))
            return independence.ignored, len(self._parts(independence)), has_dead_ends

        if not self._spec.demands.names:
            return False
        kept, left_out = (self._independence(d, plan.ignores_variables) for d in (True, False))
        return simplicity(kept) != simplicity(left_out)

    def _confirmed(self, steps: Sequence[Explained], plan: _Plan) -> Outcome | None:
        """The agreement, if the spec allows the lines in just the order of these steps."""
        order = Order([Chain("", [step.line for step in steps if step.line])])
        found = self._whole_attempt(replace(plan, order=order, is_split=False, is_diagnosed=False))
        return found if found.agrees else None

    def _whole_attempt(self, plan: _Plan) -> Outcome:
        found = self._attempt(replace(plan, may_go_on=always))
        assert found is not None
        return found

    def _attempt(self, plan: _Plan) -> Outcome | None:
        """None if it has been given up."""
        spec = self._spec
        tlc_checks = plan.has_demands and spec.tlc_may_check
        try:
            return self._search(plan, tlc_checks=tlc_checks)
        except TlcError as error:
            if error.failure.kind == "timeout":
                return Outcome([], undecided=Undecided.out_of_time(plan.limits.seconds))
            if not (tlc_checks and error.is_about_spec):
                raise
        spec.tlc_may_check = False
        return self._attempt(plan)

    def _search(self, plan: _Plan, *, tlc_checks: bool) -> Outcome | None:
        collect_if_much()
        spec, order = self._spec, plan.order
        has_demands = plan.has_demands and bool(spec.demands.names)
        independence = (
            self._independence(has_demands, plan.ignores_variables) if plan.is_reduced else None
        )
        ignored = independence.ignored if independence else ()
        self.rules = rules = spec.rules(plan.limits, ignored, tlc_checks=tlc_checks)
        if self._must_restart:
            rules.restart(ignored)
            self._must_restart = False
        rules.use_witnesses(self._witnesses)
        initial: Sequence[int] = rules.space.initial
        for line in self._initial_lines:
            initial = rules.fitting(line.state, initial)
        demands = spec.demands if has_demands and not tlc_checks else None
        attempt = Attempt(rules, initial, demands, plan.limits, is_fragile=tlc_checks)
        parts = self._parts(independence) if independence and plan.is_split else []
        orders = map(order.restricted, parts) if parts[1:] else [order]
        reducers = (_reducer(own, independence, plan) for own in orders)
        ending = attempt.run(reducers, order.length, plan.may_go_on)
        if isinstance(ending, Stopped):
            if not plan.is_diagnosed:
                return Outcome([], agrees=False, undecided=ending.error)
            return outcome_of_stop(ending, rules, spec.demands, self._logs, is_part=bool(parts[1:]))
        if not ending:
            return None
        explanations = [search.explanation or [] for search in attempt.explained]
        steps = merged(order, explanations) if parts[1:] else explanations[0]
        if steps is not None and not (parts[1:] and initial[1:]):
            return Outcome(steps, agrees=True, notices=[*violation_notices(attempt.explained)])
        # The parts' orders contradict the logs, or may need different initial states.
        confirmed = None if steps is None else self._confirmed(steps, plan)
        return confirmed or self._attempt(replace(plan, is_split=False))

    def _new_independence(self, has_demands: bool, ignores_variables: bool) -> Independence:
        effects, names = self._spec.effects, self._spec.demands.names if has_demands else ()
        conjuncts = [conjunct for name in names for conjunct in effects.conjuncts(*name)]
        return Independence(
            effects,
            self._initial_lines,
            self._steps,
            conjuncts,
            ignores_variables=ignores_variables,
        )

    def _shown_values(self) -> Sequence[Value]:
        lines: list[Line] = [*self._initial_lines, *self._steps]
        return Readings(self._spec.machine.model).with_parts(
            v for line in lines for v in line.values()
        )


def _reducer(order: Order, independence: Independence | None, plan: _Plan) -> Reducer:
    reducer = SoundReducer(order, independence) if independence else Reducer(order)
    reducer.always_named = plan.always_named
    return reducer
