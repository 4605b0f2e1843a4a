"""TLC's side of `--invariants-only`: it rules on what nodes show, and says what it has not."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from tlaconform.actions.machine import Machine
from tlaconform.checking.counterexample import violations
from tlaconform.checking.results import SuiteResult
from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.nodes import add_set_of_nodes
from tlaconform.explore.properties import Check
from tlaconform.explore.shown import ShownChecks
from tlaconform.explore.states import MOST_INITIAL, with_machine
from tlaconform.judging.gap import Gap, Reason
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.model import Model
from tlaconform.project.suite import Suite
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.shown import Ruling, ShownStep
from tlaconform.syntax.names import Definition
from tlaconform.values.ignore import parse_ignores
from tlaconform.why.parts import State, TooManyQuestions


class Invariants:
    """A running TLC with the config's checks. Its `space` has only the initial states."""

    def __init__(self, model: Model, checks: ShownChecks, space: LiveSpace) -> None:
        self._model, self._checks, self.space = model, checks, space
        self._shown: set[str] = set()

    @classmethod
    @contextmanager
    def opened(cls, model: Model, suite: Suite, declarations: Declarations) -> Iterator[Invariants]:
        ignored = parse_ignores(suite.ignore, model.variables).keys()
        with ExitStack() as stack:

            def start(machine: Machine) -> Invariants:
                if not (checks := ShownChecks(machine, ignored)).demands:
                    raise TlaconformError(
                        "nothing can be judged: the config has no INVARIANT and no action PROPERTY",
                        location=Location(model.config.source.name),
                        fix="name some there; or leave out --invariants-only",
                    )
                space = LiveSpace.opened(
                    machine, expressions=checks.expressions, most_initial=MOST_INITIAL, is_long=True
                )
                return cls(model, checks, stack.enter_context(space))

            invariants = with_machine(model, False, (), start, narrows=True)
            add_set_of_nodes(model, invariants.space.graph, declarations)
            yield invariants

    def ruling(self, step: ShownStep) -> Ruling:
        self._shown.update(step.after)
        return self._checks.ruling(self.space, step)

    @property
    def judged(self) -> tuple[str, ...]:
        """The names of the invariants and properties that have been evaluated so far."""
        checks = self._checks
        return tuple(dict.fromkeys(each.name for each in checks.demands if each in checks.judged))

    def conclude(self, result: SuiteResult) -> None:
        """Add to a result which checks were never judged, and why each violated one is false."""
        demands, judged = self._checks.demands, self._checks.judged
        result.notices += (each for each in self._checks.notices if each not in result.notices)
        result.mismatches = [*map(self._explained, result.mismatches)]
        if result.verdict != "agree":
            return
        left = [(str(check), self._why_not(check)) for check in demands if check not in judged]
        result.add_gaps(Gap(Reason.UNJUDGED, name, cause=f": {why}") for name, why in left)
        if not result.judged:
            error = TlaconformError(
                "nothing was judged: no invariant or property uses only what the nodes show",
                detail="\n".join(f"{name}: {why}" for name, why in left),
                fix="have state() or node_state() give every part of those variables",
            )
            result.errors.append(error)

    def _why_not(self, check: Check) -> str:
        needs, shown = self._checks.needs[check], self._shown - self._checks.ignored
        lacking = needs.each - shown or (needs.any if needs.any.isdisjoint(shown) else ())
        if lacking:
            return f"it needs all of {', '.join(sorted(lacking))}"
        return "no run has shown all that it needs at once, within the constraints"

    def _explained(self, mismatch: Mismatch) -> Mismatch:
        if (shown := mismatch.violation) is None:
            return mismatch
        moment = "step" if shown.keyword == "property" else "state"
        check = next(c for c in self._checks.demands if (c.name, c.moment) == (shown.name, moment))
        if isinstance(binding := self._model.binding_of(check.name), Definition):
            mismatch = replace(mismatch, location=binding.module.locate(binding.unit))
        after = self.space.valuation(self.space.initial[0]) | shown.after
        state = State(after | shown.before, after) if moment == "step" else State(after, {})
        with suppress(TlaconformError, TooManyQuestions):
            for violation, why in violations(self.space.evaluator, check, state):
                return replace(mismatch, violation=violation, why=why)
        return replace(mismatch, violation=shown._replace(keyword=check.keyword.lower()))
