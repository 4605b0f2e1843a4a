"""Which lines and internal steps of a run can have an effect on each other.

Two steps are *independent* if neither writes what the other touches. They then commute: either
order is allowed just where the other is, and ends in the same state.

- A variable that has no say in any guard, result or shown value is *ignored*, as one that only
  records the history.
- An invariant may hold in one order and not in the other. So each of its conjuncts counts as a
  cell, which a step writes if it writes what the conjunct reads.
- The *reach* of a line is its footprint with those of the internal steps that it conflicts with,
  directly or through others. No other internal step can help the line, so those can wait.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tlaconform.actions.accesses import Access, Use
from tlaconform.actions.effects import Conjunct, Effects
from tlaconform.actions.sites import Site
from tlaconform.actions.terms import Term, Written
from tlaconform.actions.unfolding import Place
from tlaconform.driving.declared import Declared
from tlaconform.statespace.calls import Call
from tlaconform.validation.facts import Facts, facts_of_call, facts_of_line, plain_key
from tlaconform.validation.lines import Line, LoggedCall, Part
from tlaconform.validation.reductions.footprints import Cell, Footprint, joined
from tlaconform.values.digest import Digests
from tlaconform.values.loose import Loose, OneOf
from tlaconform.values.model import ModelValue

_REMEMBERED = 100_000


class Touch(NamedTuple):
    """An access at a cell."""

    use: Use
    cell: Cell


class Independence:
    """`conjuncts` are those of the invariants and properties that the search checks."""

    def __init__(
        self,
        effects: Effects,
        initial: Sequence[Line],
        steps: Sequence[Line],
        conjuncts: Sequence[Conjunct],
        *,
        ignores_variables: bool,
    ) -> None:
        self._effects, self._conjuncts = effects, conjuncts
        machine, self._digests = effects.machine, Digests()
        internal = Declared.among(machine.declarations).internal
        self._hidden = [site for site in machine.sites if internal.keys() & site.branch.names]
        self._by_branch: dict[Call, list[Site]] = defaultdict(list)
        for site in machine.sites:
            self._by_branch[site.branch].append(site)
        self._accesses = cache(self._relevant_accesses)
        self.shown_touches = cache(self._shown_touches)
        self.touches = cache(self._touches)
        self._footprint = cache(self._new_footprint)
        self._of_lines: dict[Line, Footprint] = {}
        self._conflicting = cache(lambda footprint: {*self._find_conflicting(footprint)})
        self._instance = cache(self._new_instance)
        self.reach = cache(self._reach)
        self.of_call = lru_cache(_REMEMBERED)(self._of_call)
        self.conflict = lru_cache(_REMEMBERED)(Footprint.conflicts)
        self.ignored = self._ignored(initial, steps) if ignores_variables else ()

    def of_line(self, line: Line) -> Footprint:
        if (known := self._of_lines.get(line)) is None:
            parts = tuple([part for part, _ in line.state])
            known = self._of_lines[line] = self._footprint(line.call, parts, line.is_refused)
        return known

    def key(self, value: Loose) -> int:
        """The number of a key. Equal keys have the same, whichever way a log spells them."""
        atom = value.readings[0] if isinstance(value, OneOf) else value
        return self._digests.of(plain_key(atom) if isinstance(atom, str | ModelValue) else value)

    def _shown_touches(self, part: Part) -> list[Touch]:
        model = self._effects.machine.model
        if part.variable in model.variables:
            return [Touch(Use.SHOW, Cell(part.variable, tuple(map(self.key, part.keys))))]
        places = (
            p for each in self._effects.conjuncts("INVARIANT", part.variable) for p in each.places
        )
        return [Touch(Use.TEST, self._cell(place, Facts().value)) for place in places]

    def unlogged_touches(self) -> Iterator[Touch]:
        """Those of all the internal steps, and of the invariants and properties."""
        for site in self._hidden:
            yield from self._at(site, Facts().value)
        for place in (place for conjunct in self._conjuncts for place in conjunct.places):
            yield Touch(Use.TEST, self._cell(place, Facts().value))

    def reach_of_state(self, line: Line) -> Footprint:
        """The reach of what a line shows, without its step."""
        return self.reach(_footprint(t for part, _ in line.state for t in self.shown_touches(part)))

    def reaches_any(self, reach: Footprint) -> bool:
        return bool(self._conflicting(reach))

    def reaches_all(self, reach: Footprint) -> bool:
        """Whether each internal step that changes anything is within a reach."""
        cells = (cell for site in self._hidden for cell in self._instance(site, frozenset()).writes)
        return all(cell in reach.writes for cell in cells)

    def _ignored(self, initial: Sequence[Line], steps: Sequence[Line]) -> tuple[str, ...]:
        effects = self._effects
        actions = {line.call and line.call.action for line in steps}
        logged = (
            s for s in effects.machine.sites if None in actions or actions & {*s.branch.names}
        )
        accesses = [a for site in (*logged, *self._hidden) for a in effects.of_site(site).accesses]
        parts = {part for line in (*initial, *steps) for part, _ in line.state}
        relevant = {touch.cell.variable for part in parts for touch in self.shown_touches(part)}
        relevant |= {place.variable for conjunct in self._conjuncts for place in conjunct.places}
        relevant |= {each.place.variable for each in accesses if each.use in (Use.TEST, Use.SHOW)}
        while new := {each.place.variable for each in accesses if each.fed in relevant} - relevant:
            relevant |= new
        return tuple(name for name in effects.machine.model.variables if name not in relevant)

    def _relevant_accesses(self, site: Site) -> list[Access]:
        accesses = [
            access
            for access in self._effects.of_site(site).accesses
            if access.place.variable not in self.ignored and access.fed not in self.ignored
        ]
        written = [access.place for access in accesses if access.use is Use.WRITE]
        for number, conjunct in enumerate(self._conjuncts):
            for read in conjunct.places:
                for place in (place for place in written if _may_overlap(read, place)):
                    terms = dict(zip(read.keys, place.keys, strict=False))
                    keys = tuple(map(terms.get, conjunct.terms))
                    accesses.append(Access(Use.WRITE, Place(f"conjunct {number}", keys)))
        return accesses

    def _cell(self, place: Place, value_of: Callable[[Term | None], Loose | None]) -> Cell:
        values = map(value_of, place.keys)
        return Cell(place.variable, tuple(None if v is None else self.key(v) for v in values))

    def _at(self, site: Site, value_of: Callable[[Term | None], Loose | None]) -> Iterator[Touch]:
        return (Touch(each.use, self._cell(each.place, value_of)) for each in self._accesses(site))

    def _touches(self, call: LoggedCall | None) -> tuple[Touch, ...]:
        sites = facts_of_line(self._effects, call)
        return tuple(
            {touch: None for site, facts in sites for touch in self._at(site, facts.value)}
        )

    def _new_footprint(
        self, call: LoggedCall | None, parts: tuple[Part, ...], is_refused: bool
    ) -> Footprint:
        own = (each for each in self.touches(call) if not (is_refused and each.use is Use.WRITE))
        return _footprint([*own, *(touch for part in parts for touch in self.shown_touches(part))])

    def _of_call(self, call: Call) -> Footprint:
        sites = facts_of_call(self._effects, self._by_branch[call.branch], call)
        return _footprint(touch for site, facts in sites for touch in self._at(site, facts.value))

    def _reach(self, footprint: Footprint) -> Footprint:
        found = dict.fromkeys(queue := [footprint])
        for known in queue:
            for instance in self._conflicting(known):
                if instance not in found:
                    found[instance] = None
                    queue.append(instance)
        return joined(queue)

    def _find_conflicting(self, footprint: Footprint) -> Iterator[Footprint]:
        """The footprints of the internal steps that conflict with one, as far as it fixes them."""
        for site in self._hidden:
            for use, place, _ in self._accesses(site):
                own = self._cell(place, Facts().value)
                cells = footprint.writes | footprint.reads if use is Use.WRITE else footprint.writes
                for cell in filter(own.overlaps, cells):
                    pairs = zip(place.keys, cell.keys, strict=False)
                    keys = {term: key for term, key in pairs if term and key is not None}
                    if (instance := self._instance(site, frozenset(keys.items()))).writes:
                        yield instance

    def _new_instance(self, site: Site, fixed: frozenset[tuple[Term | None, int]]) -> Footprint:
        """The footprint of the steps at a site in which some terms are these keys."""
        keys = dict(fixed)

        def key_of(term: Term | None) -> int | None:
            return self.key(term.value) if isinstance(term, Written) else keys.get(term)

        accesses = self._accesses(site)
        return _footprint(
            Touch(use, Cell(place.variable, tuple(map(key_of, place.keys))))
            for use, place, _ in accesses
        )


def _footprint(touches: Iterable[Touch]) -> Footprint:
    reads: set[Cell] = set()
    writes: set[Cell] = set()
    for use, cell in touches:
        (writes if use is Use.WRITE else reads).add(cell)
    return Footprint(frozenset(reads - writes), frozenset(writes))


def _may_overlap(one: Place, other: Place) -> bool:
    pairs = zip(one.keys, other.keys, strict=False)
    return one.variable == other.variable and not any(
        isinstance(first, Written) and isinstance(second, Written) and first != second
        for first, second in pairs
    )
