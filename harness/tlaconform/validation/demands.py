"""What the config's invariants and safety properties demand of a behaviour, step by step.

Most are about one state or one step. But in `P => []Q`, one state brings `[]Q` *into force*, and
a later one may violate it. So a behaviour carries along what is in force.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple, TypeAlias, cast

from tlaconform.actions.cloning import Cloner
from tlaconform.actions.machine import Machine
from tlaconform.explore import temporal
from tlaconform.explore.conditional import questions_about
from tlaconform.explore.formula_writer import FormulaWriter
from tlaconform.explore.properties import Check, Checks
from tlaconform.statespace.space import Expression, StateSpace
from tlaconform.values.model import Value

InForce: TypeAlias = frozenset[tuple[int, Value]]
"""Conditional parts by their numbers, each with values for the names that are bound around it."""


class _Part(NamedTuple):
    """A conditional part of a property."""

    name: str
    is_always: bool
    questions: dict[str, Expression]

    def bindings(self, space: StateSpace, question: str, *states: int) -> frozenset[Value]:
        if question not in self.questions:
            return frozenset()
        source, target = states[0], states[1] if states[1:] else None
        return cast("frozenset[Value]", space.evaluate(self.questions[question], source, target))


class Demands:
    """The state space must be told the `expressions` as it starts.

    Without `invariants`, only what the `SPECIFICATION` itself demands is checked.
    """

    def __init__(self, machine: Machine, *, invariants: bool) -> None:
        self._checks = checks = Checks(machine, invariants=invariants)
        cloner = Cloner(machine.staging)
        self._parts = [
            _Part(name, part.is_always, questions_about(FormulaWriter(cloner), formula, part))
            for _, name, formula in temporal.formulas_of(machine.model)
            for part in temporal.walk(formula)
            if invariants and isinstance(part, temporal.Conditional)
        ]
        machine.overrides += [f"CONSTANT {entry}" for entry in cloner.overrides]
        questions = (question for part in self._parts for question in part.questions.values())
        self.expressions, self.notices = [*checks.expressions, *questions], checks.notices
        named = [(check.keyword, check.name) for check in checks.all]
        self.names = [*dict.fromkeys([*named, *(("PROPERTY", part.name) for part in self._parts)])]
        """The keyword and the name of each entry of the config that demands something."""
        self.are_tlcs_own = invariants and bool(checks.all) and not self._parts
        """There are some, and they are just what TLC checks as it finds states."""

    def after(
        self, space: StateSpace, in_force: InForce, source: int | None, state: int
    ) -> Check | InForce:
        """What the step from `source` violates, or else what is in force after it.

        Without a `source`, the state is an initial one. It raises a `TlcError` if TLC fails.
        """
        if source == state:
            return in_force
        checks = self._checks
        if check := checks.violated_in(space, state) or (
            checks.violated_at_start(space, state)
            if source is None
            else checks.violated_by_step(space, source, state)
        ):
            return check
        for number, part in enumerate(self._parts):
            ask = partial(part.bindings, space)
            held = {binding for owner, binding in in_force if owner == number}
            if held and source is not None and held & ask("step", source, state):
                return Check("PROPERTY", part.name, "step", "")
            new = ask("unexcused", state) if source is None or part.is_always else frozenset()
            held |= new
            if (new and new & ask("start", state)) or (held and held & ask("state", state)):
                return Check("PROPERTY", part.name, "state", "")
            in_force |= {(number, binding) for binding in new}
        return in_force
