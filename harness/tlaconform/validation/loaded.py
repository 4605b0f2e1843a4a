"""The spec in a running TLC, which all the searches of one validation share."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Self

from tlaconform.actions.effects import Effects
from tlaconform.actions.machine import Machine
from tlaconform.explore.live import live_space
from tlaconform.project.model import Model
from tlaconform.statespace.declarations import INTERNAL, Declarations
from tlaconform.statespace.space import Expression
from tlaconform.syntax.config import CHECK_KEYWORDS
from tlaconform.validation.demands import Demands
from tlaconform.validation.limits import Limits
from tlaconform.validation.lines import Line
from tlaconform.validation.log_rules import LogRules
from tlaconform.validation.offers import Offers

_SECONDS_TO_START = 4.0
"""TLC gets this long, however little time is left."""
_LONG_RUN = 20_000
"""For this many lines, as for internal steps, it pays to have Java compile TLC well."""


def machine_for_logs(
    model: Model, declarations: Declarations, named_choices: Collection[str] = ()
) -> Machine:
    return Machine(
        model, offers=True, narrows=True, declarations=declarations, named_choices=named_choices
    )


class LoadedSpec:
    """TLC starts when it is first needed, and is let go at the end of a `with` block.

    `lines` are those of all the runs.
    """

    def __init__(
        self, machine: Machine, lines: Sequence[Line], *, invariants: bool, max_internal: int
    ) -> None:
        self._again = partial(
            LoadedSpec, lines=lines, invariants=invariants, max_internal=max_internal
        )
        self.machine, self.effects = machine, Effects(machine)
        self.demands = Demands(machine, invariants=invariants)
        self.offers = Offers(machine, lines)
        self.tlc_may_check = self.demands.are_tlcs_own
        """TLC can check the demands as it finds states, which saves a question for each. But it
        then fails on a whole question for one bad state, so that ends once it meets one."""
        shown = dict.fromkeys(part.variable for line in lines for part, _ in line.state)
        definitions = (name for name in shown if name not in machine.model.variables)
        self._expressions = [*self.demands.expressions, *map(Expression, definitions)]
        self._max_internal = max_internal
        self._is_long = len(lines) >= _LONG_RUN or any(
            d.member == INTERNAL for d in machine.declarations
        )
        self._stack = ExitStack()
        self._rules: LogRules | None = None
        self._tlc_checks = self.has_loaded = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.__exit__(*exception)  # type: ignore[arg-type]

    def for_model(self, model: Model) -> LoadedSpec:
        """The same for the spec with another config."""
        own = self.machine
        return self._again(machine_for_logs(model, own.declarations, own.named_choices))

    def rules(self, limits: Limits, ignored: Sequence[str], *, tlc_checks: bool) -> LogRules:
        """Rules whose space has its initial states. Those that were given before are void."""
        rules = self._rules
        if rules is None or tlc_checks != self._tlc_checks or not rules.space.link.is_alive:
            self._stack.close()
            self._rules, self._tlc_checks = None, tlc_checks
            space = live_space(
                self.machine,
                keywords=CHECK_KEYWORDS if tlc_checks else (),
                expressions=self._expressions,
                timeout=max(limits.seconds_left, _SECONDS_TO_START),
                is_long=self._is_long,
            )
            entered = self._stack.enter_context(space)
            rules = LogRules(entered, self.effects, self._max_internal, self.offers.note)
        self._rules, self.has_loaded = rules, True
        rules.space.link.end_by(limits.diagnosis_deadline, alone=True)
        if rules.space.ignored != tuple(ignored) or not rules.space.initial:
            rules.restart(ignored)
        return rules
