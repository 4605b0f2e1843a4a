"""The validation of one run, from its logs to its result."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import TlcError
from tlaconform.project.larger import larger
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import CONDITIONAL
from tlaconform.syntax.config import CHECK_KEYWORDS
from tlaconform.validation.decision import Decider
from tlaconform.validation.doubts import refuse_doubtful_agreement, refuse_unclear_exceptions
from tlaconform.validation.limits import Limits
from tlaconform.validation.loaded import LoadedSpec
from tlaconform.validation.missing_values import Outgrowth
from tlaconform.validation.ordering import order_of
from tlaconform.validation.outcome import Outcome
from tlaconform.validation.reading import Reading, as_steps, late_initial_lines
from tlaconform.validation.results import Explained, LogCount, Validation
from tlaconform.validation.timed_order import TimedOrder
from tlaconform.validation.undecided import Undecided
from tlaconform.why.explain import Question

_SECONDS_WITHOUT_TIMES, _STATES_WITHOUT_TIMES = 1.5, 20_000
"""The bounds of the second search, which only adds a note to a disagreement."""
_ONLY_TIMES = (
    "only the times rule this run out: the spec allows an order in which each log keeps its own."
    " That may be the fault, or a step was recorded after its effects had left the node (record it"
    " before it sends or unlocks, or record it as a `call`), or the clocks differ (give --skew)"
)


class Run:
    """Logs that cannot be ordered are refused as it is made, before TLC starts."""

    def __init__(self, suite: Suite, machine: Machine, reading: Reading) -> None:
        self._suite, self._machine, self.reading = suite, machine, reading
        self._logs = reading.logs
        self.lines = [line for log in self._logs for line in log.lines]
        self._parts = {part for line in self.lines for part, _ in line.state}
        refuse_unclear_exceptions(self.lines)
        self._order = order_of(self._logs, suite.skew)

    def validation(
        self, spec: LoadedSpec, limits: Limits
    ) -> tuple[Validation, list[Question | None]]:
        """The result, and for each mismatch what TLC is to be asked for the broken rule."""
        decider, model = Decider(spec, self._logs, limits), self._machine.model
        outcome = decider.outcome(self._order)
        if decider.rules is None:
            raise outcome.undecided or Undecided.out_of_time(limits.seconds)
        notices = [*decider.rules.space.origin.notices, *self.reading.notices, *self._gaps()]
        notices += [*spec.demands.notices, *outcome.notices]
        if outcome.agrees:
            spec.offers.refuse_unknown_calls(self.lines, decider.rules)
            refuse_doubtful_agreement(self.reading)
            self._refuse_late_initial_lines(spec, limits)
        elif isinstance(outcome.undecided, Undecided):
            if any(declared.member == "internal" for declared in self._machine.declarations):
                outcome.undecided.add_hint_on_internal_steps()
        elif not outcome.undecided:
            self._refuse_random_spec(outcome)
            if outcome.outgrowth:
                self._refuse_if_outgrown(outcome.outgrowth, spec, limits)
            if any(finding.mismatch.kind == "accepted" for finding in outcome.findings):
                notices += self._hints_on_unlogged_actions()
            if self._agrees_without_times(decider, limits):
                notices.append(_ONLY_TIMES)
        initial = [Explained(log.initial, None) for log in self._logs if log.initial]
        order = [*initial, *outcome.order] if outcome.agrees or outcome.has_started else []
        given = {part.variable for part in self._parts}
        found = Validation(
            logs=self._counts(None if outcome.agrees else order),
            module=model.spec.root.name,
            tool=model.tlc.description,
            hidden=tuple(name for name in model.variables if name not in given),
            notices=tuple(dict.fromkeys(notices)),
            order=tuple(order),
            has_other_orders=len(self._order.chains) + len(self._order.optional) > 1,
            mismatches=tuple(replace(each.mismatch, is_of_log=True) for each in outcome.findings),
            waiting=tuple(outcome.waiting),
            part=outcome.part,
            lists_all_calls=outcome.lists_all_calls,
            undecided=outcome.undecided,
        )
        return found, [finding.question for finding in outcome.findings]

    def _refuse_random_spec(self, outcome: Outcome) -> None:
        for name in self._machine.random_operators:
            raise TlaconformError(
                f"this line cannot be decided: TLC follows only some outcomes of {name}",
                location=outcome.findings[0].mismatch.location,
                fix="let the spec choose with \\E, so that TLC follows every outcome",
            )

    def _hints_on_unlogged_actions(self) -> Iterator[str]:
        """Unless some line may be any step, the run has none of an action that no line names."""
        steps = [line for log in self._logs for line in log.steps]
        named = {line.call.action for line in steps if line.call}
        named |= {each.action for each in self._machine.declarations if each.member in CONDITIONAL}
        sites = (site for site in self._machine.sites if not site.optional)
        chains = [(site.action.name, {*site.branch.names}) for site in sites]
        named |= {action for action, chain in chains if chain & named}
        unlogged = dict.fromkeys(action for action, _ in chains if action not in named)
        if unlogged and all(line.call for line in steps):
            listed = ", ".join(unlogged)[:200]
            yield f"no line names {listed}; if the code takes such steps, give --internal"

    def _refuse_if_outgrown(self, suspicion: Outgrowth, spec: LoadedSpec, limits: Limits) -> None:
        """The code is not at fault if a larger model gets past one of the lines."""
        with spec.for_model(larger(self._machine.model, *suspicion.changes)) as other:
            try:
                outcome = Decider(other, self._logs, limits).outcome(self._order)
            except TlcError:  # an assumption may forbid that model
                return
        if error := suspicion.confirmed(outcome.order):
            raise error
        if isinstance(outcome.undecided, Undecided):
            raise outcome.undecided

    def _agrees_without_times(self, decider: Decider, limits: Limits) -> bool:
        """Whether a short search finds an order once no time orders one log against another."""
        order = self._order
        if not isinstance(order, TimedOrder) or len({chain.file for chain in order.chains}) < 2:
            return False
        limits = replace(limits.shortened(_SECONDS_WITHOUT_TIMES), max_states=_STATES_WITHOUT_TIMES)
        try:
            return decider.has_explanation(order_of(self._logs, math.inf), limits)
        except (Undecided, TlcError):
            return False

    def _refuse_late_initial_lines(self, spec: LoadedSpec, limits: Limits) -> None:
        """Such a line may be meant as the state at its time, so the run must agree that way too."""
        if not (late := late_initial_lines(self._logs)):
            return
        logs = as_steps(late, self._logs)
        if not Decider(spec, logs, limits).has_explanation(
            order_of(logs, self._suite.skew), limits
        ):
            raise TlaconformError(
                "the run agrees if this line is the initial state, but not if it is the state at"
                " its time",
                location=late[0].location,
                detail="\n".join(f"the cause may also be {line.location}" for line in late[1:]),
                fix='add "action": "Init" for the first, or "action": "UNCHANGED" for the second',
            )

    def _counts(self, order: Sequence[Explained] | None) -> tuple[LogCount, ...]:
        """Without an `order`, all lines are explained."""
        checked = Counter(step.line.file for step in order or () if step.line)
        totals = {log.file: len(log.lines) for log in self._logs}
        return tuple(
            LogCount(file, total, total if order is None else checked[file])
            for file, total in totals.items()
        )

    def _gaps(self) -> Iterator[str]:
        """What a reader may take to have been checked, and was not."""
        suite, logs, model = self._suite, self._logs, self._machine.model
        whole = {part.variable for part in self._parts if not part.keys}
        if partial := sorted({part.variable for part in self._parts} - whole):
            yield f"only parts of these variables are given: {', '.join(partial)}"
        untimed = [log.file for log in logs if not all(line.timing for line in log.steps)]
        if untimed and sum(bool(log.steps) for log in logs) > 1:
            which = f": {', '.join(untimed)}" if len(untimed) < len(logs) else ""
            yield f"lines without a time are ordered only within their log{which}"
        if suite.skew and not isinstance(self._order, TimedOrder):
            yield "the skew has no effect, as no line has a `time`, or a `start` and an `end`"
        if not suite.invariants and any(map(model.config.names, CHECK_KEYWORDS)):
            yield "the config's invariants and properties are not checked, as they are turned off"
