"""Which calls of `Next` TLC is to try for a line, and for the internal steps."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache, partial

from tlaconform.actions.assignments import pick_term
from tlaconform.actions.effects import Effects
from tlaconform.actions.quantifiers import Quantifier
from tlaconform.actions.sites import Site
from tlaconform.actions.terms import Chosen, Term
from tlaconform.explore.selected import Selection
from tlaconform.statespace.calls import Call
from tlaconform.tlc.focus import Pins
from tlaconform.validation.facts import Facts, facts_of_line
from tlaconform.validation.guessing import Guesser
from tlaconform.validation.lines import LoggedCall
from tlaconform.validation.witnesses import Readings
from tlaconform.values.loose import Items, Loose, Pairs
from tlaconform.values.model import Value

Given = Mapping[Quantifier, Sequence[Loose] | None]
"""For each quantifier on the way to some steps, the values that it must have; None for any."""


class Selections:
    """`unlisted` is the link's set of quantifiers whose sets cannot be listed, which grows."""

    def __init__(self, effects: Effects, guesser: Guesser, unlisted: Container[int]) -> None:
        self._effects, self._guesser, self._unlisted = effects, guesser, unlisted
        self.readings = Readings(effects.machine.model)
        machine = effects.machine
        above = {each for site in machine.sites for each, _ in site.context.quantifiers}
        self._never_closed = {
            each.number: None for each in machine.quantifiers if each not in above
        }
        """Only a quantifier that stands above some sites concerns no others."""
        self.given = cache(self._given)

    def of_line(
        self,
        call: LoggedCall | None,
        accepts: Callable[[Call], bool],
        witnesses: Sequence[Value] | None = None,
        *,
        is_wide: bool = False,
    ) -> Selection:
        """`witnesses` replace those of the run. A wide one narrows no set that can be listed."""
        pins = partial(self._pins, self.given(call), witnesses, is_wide=is_wide)
        return Selection(accepts, pins, self._guesser.of_line(call, ()))

    def of_actions(self, names: Container[str], accepts: Callable[[Call], bool]) -> Selection:
        sites = (s for s in self._effects.machine.sites if any(n in names for n in s.branch.names))
        pins: Pins = {each.number: None for each in _merged((s, Facts()) for s in sites)}
        return Selection(
            accepts, lambda: {**self._never_closed, **pins}, self._guesser.of_actions(names)
        )

    def left_open(self, call: LoggedCall | None) -> list[Quantifier]:
        """The quantifiers that take the run's witnesses for a line, as it does not give a value."""
        given = self.given(call).items()
        return [each for each, values in given if values is None and each.number in self._unlisted]

    def _given(self, call: LoggedCall | None) -> Given:
        return _merged(facts_of_line(self._effects, call))

    def _pins(self, given: Given, witnesses: Sequence[Value] | None, *, is_wide: bool) -> Pins:
        pins: dict[int, Sequence[Value] | None] = {**self._never_closed}
        for quantifier, values in given.items():
            is_listed = quantifier.number not in self._unlisted
            # A compound value has more readings than we try, so a list is the surer way to find it.
            if values is None or (
                is_listed and (is_wide or any(isinstance(v, Items | Pairs) for v in values))
            ):
                pins[quantifier.number] = None if is_listed else witnesses
            else:
                found = (reading for value in values for reading in self.readings.of(value))
                pins[quantifier.number] = [*dict.fromkeys(found)]
        return pins


def _merged(sites: Iterable[tuple[Site, Facts]]) -> Given:
    given: dict[Quantifier, list[Loose] | None] = {}
    for site, facts in sites:
        terms: list[tuple[Quantifier, list[Term]]] = [
            (each, [*map(Chosen, slots)]) for each, slots in site.context.quantifiers
        ]
        terms += [(q, [pick_term(q.body, name) for name in q.bound.names]) for q in site.picking]
        given |= dict.fromkeys(site.context.passed)
        for quantifier, names in terms:
            values = [value for value in map(facts.value, names) if value is not None]
            earlier = given.get(quantifier, [])
            if earlier is None or len(values) < len(names):
                given[quantifier] = None
            else:
                is_tuple = quantifier.bound.is_tuple
                given[quantifier] = [
                    *earlier,
                    Items(tuple(values), "sequence") if is_tuple else values[0],
                ]
    return given
