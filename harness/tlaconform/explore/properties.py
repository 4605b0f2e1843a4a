"""What a model demands of its initial states, of all its states, and of its steps.

That is its invariants, the safety parts of each `PROPERTY`, and whatever the `SPECIFICATION` says
besides `Init`, `[][Next]_vars` and fairness. When TLC explores a model, the wrapper checks them.
To check states and steps that are found in another way, as for a log, use `Checks`:

    checks = Checks(machine)  # before TLC starts, as it adds definitions to the staged modules
    with live_space(machine, expressions=checks.expressions) as space:
        checks.violated_at_start(space, initial)
        checks.violated_by_step(space, source, target)
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from tlaconform.actions.cloning import Cloner
from tlaconform.actions.machine import Machine
from tlaconform.errors import suggestion
from tlaconform.explore import temporal
from tlaconform.explore.failures import TlcError
from tlaconform.explore.formula_writer import MOMENTS, FormulaWriter, Moment
from tlaconform.explore.temporal import Conditional, Formula, SetAside
from tlaconform.project.model import Model
from tlaconform.statespace.space import Expression, StateSpace
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition
from tlaconform.syntax.printer import print_expression
from tlaconform.tlc.messages import Failure

_LONGEST_QUOTE = 80


class Check(NamedTuple):
    """All that one name in the config demands at one moment."""

    keyword: str
    """`INVARIANT`, `PROPERTY` or `SPECIFICATION`."""
    name: str
    moment: Moment
    text: str
    """A formula that the wrapper can evaluate. For a step it has primed variables."""
    definition: str = ""
    """The name by which TLC reports that it is violated."""

    def __str__(self) -> str:
        return f"{self.keyword.lower()} {self.name}"


class Properties:
    """The safety properties of a model, staged for TLC. Each is checked as far as it can be."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._model = machine, machine.model
        self.checks: list[Check] = []
        self.notices: list[str] = []
        """What is set aside."""
        cloner = Cloner(machine.staging)
        for keyword, name, formula in temporal.formulas_of(self._model):
            self._require_checkable(keyword, name, formula)
            for moment in MOMENTS:
                if text := FormulaWriter(cloner).demands(formula, moment):
                    definition = machine.staging.fresh("Property")
                    check = Check(keyword, name, moment, "".join(map(str, text)), definition)
                    self.checks.append(check)
            if keyword == "PROPERTY":
                self.notices += _notices(name, formula)
        machine.overrides += [f"CONSTANT {entry}" for entry in cloner.overrides]

    @property
    def config(self) -> list[str]:
        """The entries by which TLC makes the checks on states and on steps."""
        keywords = {"state": "INVARIANT", "step": "PROPERTY"}
        return [f"{keywords[c.moment]} {c.definition}" for c in self.checks if c.moment in keywords]

    def in_users_terms(self, failure: Failure) -> Failure:
        """A failed check as the violation of an invariant that has the property's name."""
        for check in self.checks:
            if not re.search(rf"\b{check.definition}\b", failure.message):
                continue
            message, states = failure.message.replace(check.definition, check.name), failure.states
            if failure.kind == "assert" and f'"{check.definition}"' in failure.message:
                states = [*states, self._state_in(failure.message)]
            elif f"{check.definition} is violated" not in failure.message:
                return replace(failure, name=check.name, message=message)
            return Failure("invariant", f"{check} is violated", check.name, states=states)
        return failure

    def reword(self, error: TlcError) -> None:
        """Call a property a property, where the error takes it for an invariant."""
        named = (check for check in self.checks if check.name == error.failure.name)
        if error.failure.kind == "invariant" and (check := next(named, None)):
            as_violation_of(check.keyword, check.name, error, self._model)

    def _state_in(self, message: str) -> str:
        """The state that the wrapper has put in the message of its `Assert`."""
        listed = message[: message.rindex(">>")]
        _, *values = re.split(rf',\s*"{self._machine.staging.prefix}",\s*', listed)
        pairs = zip(self._model.variables, values, strict=True)
        return "\n".join(f"/\\ {name} = {value.rstrip()}" for name, value in pairs)

    def _require_checkable(self, keyword: str, name: str, formula: Formula) -> None:
        model = self._model
        binding = model.binding_of(name)
        if binding is None or (isinstance(binding, Definition) and binding.params):
            fix = (
                suggestion(name, model.scope.names)
                or f"name one of its definitions after {keyword}"
            )
            message = f"the spec has no definition {name} without parameters"
            raise self._machine.error(message, fix, keyword)
        if (action := temporal.bare_action(formula)) is not None:
            message = f"{_quoted(action.expr)} in {name} is an action, and no temporal formula"
            raise self._machine.error(message, "write [][A]_vars for an action A", keyword)
        for part in temporal.walk(formula):
            if keyword == "SPECIFICATION" and isinstance(part, SetAside | Conditional):
                if temporal.is_liveness(part):
                    continue
                raise self._machine.error(
                    f"{_quoted(part.expr)} in {name} may forbid steps, and TLC would not follow it",
                    "say it in Init and Next; or name it after PROPERTY, if they imply it",
                    keyword,
                )


def as_violation_of(keyword: str, name: str, error: TlcError, model: Model) -> None:
    """Reword the violation of an invariant for a `PROPERTY` or the `SPECIFICATION`."""
    if isinstance(binding := model.binding_of(name), Definition):
        error.location = binding.module.locate(binding.unit)
    if keyword == "PROPERTY":
        error.message = f"the spec violates its property {name}"
        error.fix = "correct the spec or the property; until then it judges no code"
    else:
        error.message = f"Init and Next allow a run that another conjunct of {name} forbids"
        error.fix = "make that conjunct a part of Init and Next, as TLC follows only those"


class Checks:
    """Has TLC evaluate a model's invariants and safety properties in given states and steps.

    The state space must be told the `expressions` as it starts. A method gives the first check
    that is false, or None. It raises a `TlcError` if a check has no value. Without `invariants`,
    only what the `SPECIFICATION` itself demands is checked.
    """

    def __init__(self, machine: Machine, *, invariants: bool = True) -> None:
        properties, names = Properties(machine), machine.model.config.names("INVARIANT")
        checks = [*(Check("INVARIANT", name, "state", name) for name in names), *properties.checks]
        self.all = [check for check in checks if invariants or check.keyword == "SPECIFICATION"]
        self.notices = properties.notices if invariants else []
        """Which parts of the properties are not checked."""
        self._at = {moment: [c for c in self.all if c.moment == moment] for moment in MOMENTS}
        self._questions = {m: _first_false(made) for m, made in self._at.items() if made}
        self.expressions = [*self._questions.values()]

    def violated_at_start(self, space: StateSpace, state: int) -> Check | None:
        """Of the checks on initial states alone. `violated_in` applies to these states too."""
        return self._violated("start", space, state)

    def violated_in(self, space: StateSpace, state: int) -> Check | None:
        return self._violated("state", space, state)

    def violated_by_step(self, space: StateSpace, source: int, target: int) -> Check | None:
        """Of the checks on steps alone. `violated_in` applies to the target too."""
        return self._violated("step", space, source, target)

    def _violated(
        self, moment: Moment, space: StateSpace, state: int, target: int | None = None
    ) -> Check | None:
        if moment not in self._questions:
            return None
        checks = self._at[moment]
        position = cast("int", space.evaluate(self._questions[moment], state, target))
        return checks[position] if position < len(checks) else None


def _first_false(checks: Sequence[Check]) -> Expression:
    """One question covers all. A check need have no value where an earlier one is false."""
    tests = "".join(f"IF ~({check.text}) THEN {at} ELSE " for at, check in enumerate(checks))
    return Expression(f"{tests}{len(checks)}")


def conditional_notices(model: Model) -> Iterator[str]:
    """A notice for each part that only `conditional.py` checks, for a jar without the link."""
    for _, name, formula in temporal.formulas_of(model):
        for part in temporal.walk(formula):
            if isinstance(part, Conditional):
                yield f"{_quoted(part.expr)} of PROPERTY {name} is not checked with this jar"


def _notices(name: str, formula: Formula) -> Iterator[str]:
    reasons = {
        True: "liveness is not checked",
        False: "tlaconform cannot check a formula of this form",
    }
    for is_liveness, reason in reasons.items():
        parts = [
            part
            for part in temporal.walk(formula)
            if isinstance(part, SetAside) and part.is_liveness == is_liveness
        ]
        if any(part is formula for part in parts):
            yield f"PROPERTY {name} is set aside: {reason}"
        elif parts:
            quotes = " and ".join(dict.fromkeys(_quoted(part.expr) for part in parts))
            yield f"PROPERTY {name} is checked without {quotes}: {reason}"


def _quoted(expr: tree.Expr) -> str:
    text = " ".join(print_expression(expr).split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"
