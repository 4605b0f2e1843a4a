"""What a trace or a log says of each state and call, as tables by which TLC narrows its search."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.actions.sites import Site
from tlaconform.traces.foreign.digest import MODULUS, Digests, plain_name
from tlaconform.traces.foreign.loose import Items, Loose, Pairs, parts
from tlaconform.values.model import FALSE, TRUE, ModelValue, Opaque, Value
from tlaconform.values.show import show

_MAX_OWN_ARRANGEMENTS = 32
"""A pattern with more shares those of all patterns, which narrows less but is written once."""


class Wanted(NamedTuple):
    """A call, by the spec's names."""

    action: str
    args: dict[int, Loose]
    """By position."""
    choices: dict[str, Loose]


class Stage(NamedTuple):
    """The states to go on from, each whole or in part, and the call to make there, if only one."""

    states: Sequence[dict[str, Loose]]
    call: Wanted | None = None
    repeats: bool = False
    """Its successors are in this stage again."""


class _Summary(NamedTuple):
    size: int
    writable: bool
    arrangements: set[int] | None
    """Those of all the functions in it; None if they are among the shared ones."""


class Tables:
    """The TLA+ text of what `guided.tla.j2` looks up."""

    def __init__(self, machine: Machine, digests: Digests) -> None:
        self._machine = machine
        self._digests = digests
        self._atoms: set[Value] = {TRUE, FALSE}
        self._arrangements: set[int] = set()
        self._patterns: dict[str, int] = {}
        self._summaries: dict[Loose, _Summary] = {}
        self._ways: dict[str, int] = {}

    def context(self, stages: Sequence[Stage]) -> dict[str, object]:
        rows = []
        for number, stage in enumerate(stages, 1):
            ways = _tuple(self._ways_to(stage.call) if stage.call else ())
            call = self._ways.setdefault(ways, len(self._ways) + 1)
            rows.append(_tuple([self._state_tests(stage), call, number + (not stage.repeats)]))
        return {
            "modulus": MODULUS,
            "stages": _tuple(rows, ",\n  "),
            "ways": _tuple(self._ways, ",\n  "),
            "patterns": _tuple(self._patterns, ",\n  "),
            "arrangements": _set(self._arrangements),
            "atoms": self._merged(sorted(self._atoms_in_any_spelling(), key=show)),
        }

    def _state_tests(self, stage: Stage) -> str:
        variables, states = self._machine.model.variables, stage.states
        given = [name for name in variables if all(name in state for state in states)]
        if len(states) > 1 and len(given) == len(variables):
            whole = (Items(tuple(map(state.__getitem__, given)), "sequence") for state in states)
            if number := self._pattern(whole):
                return _tuple([_tuple([len(variables) + 1, number])])
        given.sort(key=lambda name: self._summary(states[0][name]).size)  # the cheapest test first
        numbers = {name: self._pattern(state[name] for state in states) for name in given}
        return _tuple(_tuple([variables.index(k) + 1, n]) for k, n in numbers.items() if n)

    def _ways_to(self, wanted: Wanted) -> Iterable[str]:
        for number, site in enumerate(self._machine.sites):
            for action, slots in site.frames:
                if action.name == wanted.action and max(wanted.args, default=-1) < len(slots):
                    before = [(slots[at], arg) for at, arg in wanted.args.items()]
                    yield _tuple([number, *self._call_tests(site, before, wanted.choices)])

    def _call_tests(
        self, site: Site, slots: list[tuple[int, Loose]], choices: dict[str, Loose]
    ) -> tuple[str, str]:
        """A site prints its number, its slots and its picks, as `Site` says."""
        names = [*(name for name, _ in site.choices), *site.picks]
        plain = {name: each for name, each in choices.items() if names.count(name) == 1}
        slots += [(slot, plain[name]) for name, slot in site.choices if name in plain]
        before = [
            (slot + 2, Pairs(((frozenset(), each),), "function") if site.attempted[slot] else each)
            for slot, each in slots
        ]
        after = [
            (position, Items((plain[name],), "sequence"))
            for position, name in enumerate(site.picks, len(site.attempted) + 2)
            if name in plain
        ]
        return self._tests(before), self._tests(after)

    def _tests(self, wanted: Iterable[tuple[int, Loose]]) -> str:
        numbers = ((position, self._pattern([each])) for position, each in wanted)
        return _tuple(_tuple(pair) for pair in numbers if pair[1])

    def _pattern(self, options: Iterable[Loose]) -> int | None:
        """The number of the pattern that they all fit; None if TLC cannot be told about them."""
        distinct = tuple(dict.fromkeys(options))
        summary = self._summary(distinct[0] if len(distinct) == 1 else Items(distinct, "set"))
        if not summary.writable:
            return None
        text = _tuple([_set(map(self._digests.of, distinct)), _set(summary.arrangements or ())])
        return self._patterns.setdefault(text, len(self._patterns) + 1)

    def _summary(self, loose: Loose) -> _Summary:
        if found := self._summaries.get(loose):
            return found
        if isinstance(loose, str | ModelValue | Opaque):
            found = _Summary(1, _is_writable(loose), set())
            self._atoms.update([loose] if found.writable else [])
        else:
            inner = [*map(self._summary, parts(loose))]
            own = self._digests.arrangements(loose).union(*(e.arrangements or () for e in inner))
            shared = len(own) > _MAX_OWN_ARRANGEMENTS or any(e.arrangements is None for e in inner)
            self._arrangements.update(own if shared else ())
            size, writable = 1 + sum(e.size for e in inner), all(e.writable for e in inner)
            found = _Summary(size, writable, None if shared else own)
        self._summaries[loose] = found
        return found

    def _atoms_in_any_spelling(self) -> set[Value]:
        """With the spec's `faceUp` for a field that Python calls `face_up`."""
        model = self._machine.model
        spellings = defaultdict(set)
        for source in [model.config.source, *(module.source for module in model.modules)]:
            for word in re.findall(r"\b\d*+\w+", source.text, re.ASCII):
                spellings[plain_name(word)].add(word)
        words = {word for atom in self._atoms for word in spellings[plain_name(str(atom))]}
        return self._atoms | words | set(map(ModelValue, words))

    def _merged(self, atoms: list[Value]) -> str:
        """The function from text to digest, as a balanced tree, since TLC recurses on it."""
        tlc, middle = f"{self._machine.staging.prefix}TLC", len(atoms) // 2
        if not middle:
            return f"{tlc}!:>({show(show((atoms[0],)))}, {self._digests.of(atoms[0])})"
        return f"{tlc}!@@({self._merged(atoms[:middle])},\n  {self._merged(atoms[middle:])})"


def _is_writable(atom: str | ModelValue | Opaque) -> bool:
    """Whether every TLC prints it as we do, and can read that."""
    return not isinstance(atom, Opaque) and str(atom).isascii() and str(atom).isprintable()


def _tuple(items: Iterable[object], separator: str = ", ") -> str:
    return f"<<{separator.join(map(str, items))}>>"


def _set(numbers: Iterable[int]) -> str:
    return "{" + ", ".join(map(str, sorted(set(numbers)))) + "}"
