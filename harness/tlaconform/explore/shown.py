"""Having TLC evaluate the config's invariants and action properties on what nodes have shown."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple, cast

from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError
from tlaconform.explore import temporal
from tlaconform.explore.failures import TlcError
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.properties import Check, Properties
from tlaconform.project.model import Model
from tlaconform.statespace.shown import Ruling, ShownStep
from tlaconform.statespace.space import Expression
from tlaconform.syntax.levels import ACTION
from tlaconform.syntax.names import Binding
from tlaconform.values.model import Value
from tlaconform.values.parts import fits_tlc
from tlaconform.values.show import show

CONSTRAINT = "CONSTRAINT"


class _Needs(NamedTuple):
    """The variables that must be shown for a check to mean anything."""

    each: frozenset[str]
    any: frozenset[str] = frozenset()
    """Those of the `v` in `[A]_v`. If none of them is shown, every step would seem to stutter."""

    def are_among(self, shown: Collection[str]) -> bool:
        return self.each.issubset(shown) and not (self.any and self.any.isdisjoint(shown))


class ShownChecks:
    """Make it before TLC starts, and tell the state space the `expressions`.

    `ignored` are the variables of which the user has a part left out.
    """

    def __init__(self, machine: Machine, ignored: Collection[str]) -> None:
        model, properties = machine.model, Properties(machine)
        self.ignored, self.notices = frozenset(ignored), properties.notices
        self.all = [
            Check(keyword, name, "state", name)
            for keyword in (CONSTRAINT, "INVARIANT")
            for name in model.config.names(keyword)
        ]
        self.all += (
            c for c in properties.checks if c.keyword == "PROPERTY" and c.moment != "start"
        )
        self.needs = {check: _needs_of(check, model) for check in self.all}
        self.judged: set[Check] = set()
        wanted = machine.staging.fresh()
        self._questions = {
            moment: _first_false(wanted, enumerate(self.all), moment)
            for moment in ("state", "step")
        }
        self.expressions = [*self._questions.values(), *(Expression(c.text) for c in self.all)]

    @property
    def demands(self) -> list[Check]:
        return [check for check in self.all if check.keyword != CONSTRAINT]

    def ruling(self, space: LiveSpace, step: ShownStep) -> Ruling:
        """A variable that is not shown gets its initial value, which no check then reads."""
        for name, value in step.after.items():
            if not fits_tlc(value):
                message = f"TLC cannot be given what the nodes show of {name}: {show(value, 200)}"
                return Ruling(error=TlaconformError(message, fix="show only numbers of 32 bits"))
        after = space.valuation(space.initial[0]) | step.after
        before = after | {name: value for name, value in step.before.items() if name in step.after}
        shown = step.after.keys() - self.ignored
        try:
            check = self._first_false(space, "state", shown, [*after.values()], [])
            if check is None and before != after:
                both = shown & step.before.keys()
                check = self._first_false(
                    space, "step", both, [*before.values()], [*after.values()]
                )
        except TlcError as error:
            if not error.is_about_spec:
                raise
            return Ruling(error=_without_value(error, step))
        if check is None or check.keyword == CONSTRAINT:
            return Ruling(is_outside=check is not None)
        return Ruling(check.name, check.moment == "step")

    def _first_false(
        self,
        space: LiveSpace,
        moment: str,
        shown: Collection[str],
        first: list[Value],
        second: list[Value],
    ) -> Check | None:
        checks = {
            at: check
            for at, check in enumerate(self.all)
            if check.moment == moment and self.needs[check].are_among(shown)
        }
        if not checks:
            return None
        space.link.renew_timeout()
        question = self._questions[moment]
        position = cast("int", space.evaluator.value(question, [frozenset(checks)], first, second))
        self.judged.update(check for at, check in checks.items() if at <= position)
        return checks.get(position)


def _first_false(wanted: str, checks: Iterable[tuple[int, Check]], moment: str) -> Expression:
    """The position of the first that is false, of those whose positions are `wanted`."""
    tests = (
        f"IF {at} \\in {wanted} /\\ ~({check.text}) THEN {at} ELSE "
        for at, check in checks
        if check.moment == moment
    )
    return Expression(f"{''.join(tests)}{2**20}", (wanted,))


def _needs_of(check: Check, model: Model) -> _Needs:
    """One that depends on more than the state, as through `TLCGet`, needs what nobody shows."""

    def variables(bindings: Iterable[Binding]) -> frozenset[str]:
        found = model.variables_in(bindings)
        return frozenset(["TLC's own state"] if found is None else found)

    if check.keyword != "PROPERTY":
        return _Needs(variables(filter(None, [model.binding_of(check.name)])))
    (formula,) = (f for *key, f in temporal.formulas_of(model) if key == ["PROPERTY", check.name])
    used: list[Binding] = []
    subscripts: list[Binding] = []
    for part in temporal.walk(formula):
        if not isinstance(part, temporal.Predicate):
            used += temporal.uses_of(part)
        elif (part.level == ACTION) == (check.moment == "step"):
            action, subscript = temporal.apart(part)
            used += part.scope.uses(action)
            subscripts += part.scope.uses(subscript) if subscript else ()
    return _Needs(variables(used), variables(subscripts))


def _without_value(error: TlcError, step: ShownStep) -> TlaconformError:
    state = (f"{name} = {show(value, 300)}" for name, value in step.after.items())
    return TlaconformError(
        f"undecided: on what the nodes show, {error.message}",
        location=error.location,
        detail="\n".join([*filter(None, [error.detail]), *state]),
        fix="show the values in the form that the spec has; or have the formula allow for them",
    )
