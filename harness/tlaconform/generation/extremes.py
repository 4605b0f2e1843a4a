"""Cases beyond what the spec suggests: the constants of the code, large numbers and long values.

Each is a case of the search with a change at one place, or at several. A large value may be more
than TLC or correct code can handle, as in `1..n` or `range(n)`. So a value grows by degrees, on a
*ladder*. Both sides take the cases in the order of their magnitude, and stop where one is costly.
"""

from __future__ import annotations

import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from random import Random
from typing import NamedTuple, cast

from tlaconform.drivers.literals import Literals
from tlaconform.generation.corpus import in_turns
from tlaconform.generation.domains import Selector
from tlaconform.generation.draws import Draws
from tlaconform.generation.growth import MANNERS, grown, renamed, shifted
from tlaconform.generation.repairs import REPAIRS_OF_A_CHANGE, Repairs, misses_an_index
from tlaconform.generation.subvalues import Anatomy, Subvalue, inner_values, parts_of, with_value
from tlaconform.operators.cases import Subject
from tlaconform.operators.instrumented import InstrumentedSpec, Run
from tlaconform.traces.evaluation import SEVERAL_PLACES, Arguments
from tlaconform.values.model import TRUE, Value
from tlaconform.values.show import size
from tlaconform.values.types import (
    Records,
    Sequences,
    Sets,
    Strings,
    Tables,
    ValueType,
    admits,
    option_for,
    tuples_of,
)

DEFAULT_EXTREMES = 1500
"""The most such cases of one operator, unless `generate` says otherwise."""
_NUMBER_RUNGS = (8, 11, 14, 17, 20, 23, 26, 30, 36, 48, 70, 110, *(180 * 3**n for n in range(15)))
_SIZE_RUNGS = (6, 7, 8, 9, 10, 12, 14, 17, 20, 24, 28, 33, 45, 65, 101, 150, 257, 520, 1100)
"""The low rungs are close, since a cost may grow exponentially."""
_LONGEST = 12_000
"""A constant is tried as a size up to this. So is it as a number, if there is no ladder."""
_SMALL = 5
"""The search has tried numbers and sizes up to this."""
_EXPLOSIVE = 64
"""If a magnitude up to this is too costly at a place, no larger one is tried there in any case."""
_BASES, _BASES_OF_A_CONSTANT = 60, 12
_LARGEST_RESULT = 40_000
_ODD_STRINGS = ("", " Aa ")
"""Code may take the first for false, and strip the second or fold its case."""


class _Place(NamedTuple):
    """A place in a case of the search."""

    run: Run
    old: Subvalue


class _Trial(NamedTuple):
    args: Arguments
    base: Run
    magnitude: int
    dimension: int
    """Which number or size has grown. The items of one sequence, say, are one dimension."""
    ladder: object = None


class Extremes:
    """The extreme cases of one operator, for arguments of these `types` that `select` passes."""

    def __init__(
        self,
        spec: InstrumentedSpec,
        subject: Subject,
        types: Sequence[ValueType],
        draws: Draws,
        select: Selector,
    ) -> None:
        self._spec, self._subject, self._select = spec, subject, select
        self._type, self._draws, self._random = tuples_of(types), draws, draws.random
        self._repairs = Repairs(spec, subject, draws)
        self._numbers: dict[int, list[_Place]] = defaultdict(list)
        """The places of each dimension that is a number. The next two are alike."""
        self._strings: dict[int, list[_Place]] = defaultdict(list)
        self._sizes: dict[int, list[_Place]] = defaultdict(list)
        self._dimensions: dict[object, int] = {}
        self._with_ladder: set[int] = set()

    def cases(
        self, found: Sequence[Arguments], literals: Literals, count: int, deadline: float
    ) -> dict[Arguments, int]:
        """At most so many new and defined cases, each with its dimension, the smallest first."""
        rest = found[_BASES // 2 :]
        bases = [*found[: _BASES // 2], *self._random.sample(rest, min(len(rest), _BASES // 2))]
        runs = [run for run in self._run(bases) if self._is_usable(run)]
        self._random.shuffle(runs)
        paths: dict[object, list[Run]] = defaultdict(list)
        for run in runs:
            paths[frozenset(tuple(visit[:2]) for visit in run.visits)].append(run)
        runs = [*in_turns(paths.values())]
        for run in runs:
            self._note_places(run, Subvalue((), self._type, run.args), ())
        words = self._draws.words
        numbers = sorted(literals.numbers, key=lambda number: number in words.numbers)
        strings = [
            text for text in (*literals.strings, *_ODD_STRINGS) if text not in words.reserved
        ]
        strings.sort(key=lambda text: text in words.strings)
        near = [n + step for n in numbers for step in (0, 1, -1) if abs(n) > _SMALL or n < 0]
        sizes = [n for n in (*near, *literals.preimages[:12]) if _SMALL < n <= _LONGEST]
        preimages = [*literals.preimages, *(n + d for n in literals.preimages for d in (-1, 1))]
        # Each kind has a share of the cases, and the size that one may have on average.
        trials = [
            *_within(self._number_ladders(runs), 0.4 * count, 7),
            *_within(self._size_ladders(), 0.15 * count, 70),
            *_within(self._constants(near, strings), 0.2 * count, 25),
            *_within(self._constants(preimages, ()), 0.12 * count, 7),
            *_within(self._constant_sizes(sizes), 0.05 * count, 400),
            *_within(self._mixtures(runs, near[:18], strings[:6], count), 0.08 * count, 7),
        ]
        kept = self._evaluated(sorted(trials, key=lambda trial: trial.magnitude), deadline)
        known = set(found)
        return dict(islice(((args, d) for args, d in kept.items() if args not in known), count))

    def _note_places(self, run: Run, outer: Subvalue, route: tuple[object, ...]) -> None:
        type_ = option_for(outer.type, outer.value)
        kinds = []
        if type(outer.value) is int:
            kinds.append(("number", self._numbers))
        elif type(outer.value) is str:
            kinds.append(("string", self._strings))
        if type(type_) in (Sets, Sequences, Tables, Strings):
            kinds.append(("size", self._sizes))
        for kind, places in kinds:
            dimension = self._dimensions.setdefault((kind, route), len(self._dimensions) + 1)
            places[dimension].append(_Place(run, outer))
        parts = [*parts_of(outer.value)]
        has_fields = isinstance(type_, Records) and (len(parts) <= 8 or 1 not in type_.fields)
        chosen = parts if has_fields or not parts else [parts[self._random.choice((0, -1))]]
        for inner in inner_values(outer, chosen):
            self._note_places(run, inner, (*route, inner.path[-1] if has_fields else None))

    def _number_ladders(self, runs: Sequence[Run]) -> Iterator[list[_Trial]]:
        """First all numbers of a case grow together, which keeps their differences."""
        words = self._draws.words
        places = [[(d, place) for place in own] for d, own in self._numbers.items()]
        together = [
            (SEVERAL_PLACES, _Place(run, Subvalue((), self._type, run.args))) for run in runs
        ]
        together = [place for place in together if shifted(place[1].old, 1) != place[1].old.value]
        turns: dict[int, int] = defaultdict(int)
        for dimension, (run, old) in in_turns([together[::2], *places, together[1::2]]):
            turns[dimension] += 1
            sign = -1 if words.has_negatives and turns[dimension] % 4 == 0 else 1
            rungs = [rung + self._random.randrange(rung // 8 + 1) for rung in _NUMBER_RUNGS]
            rungs = [*(n for n in rungs if n < words.largest), words.largest]
            ladder = []
            for rung in rungs:
                new = sign * rung if old.path else shifted(old, sign * rung)
                if new != old.value and admits(old.type, new):
                    args = cast("Arguments", with_value(run.args, old.path, new))
                    ladder.append(_Trial(args, run, rung, dimension, (dimension, turns[dimension])))
            yield ladder
            self._with_ladder.add(dimension)

    def _size_ladders(self) -> Iterator[list[_Trial]]:
        for turn, dimension, place in self._size_places():
            trials = (self._sized(place, dimension, rung, turn) for rung in _SIZE_RUNGS)
            yield [*filter(None, trials)]
            self._with_ladder.add(dimension)

    def _constant_sizes(self, sizes: Sequence[int]) -> Iterator[list[_Trial]]:
        places = [*self._size_places()]
        for turn in range(len(MANNERS)):
            for wanted in dict.fromkeys(sizes):
                for _, dimension, place in (place for place in places if place[0] == turn):
                    is_safe = dimension in self._with_ladder or wanted <= _EXPLOSIVE
                    if is_safe and (trial := self._sized(place, dimension, wanted, turn)):
                        yield [trial]

    def _size_places(self) -> Iterator[tuple[int, int, _Place]]:
        """The dimensions take turns. A value that is not empty has more to show."""
        return in_turns(
            [
                (turn, dimension, place)
                for turn, place in enumerate(sorted(own, key=_is_plain)[: 2 * len(MANNERS)])
            ]
            for dimension, own in self._sizes.items()
        )

    def _sized(self, place: _Place, dimension: int, wanted: int, turn: int) -> _Trial | None:
        manner = MANNERS[turn % len(MANNERS)]
        new = grown(place.old, wanted, manner, self._draws)
        if new is None:
            return None
        args = self._with(place, new, everywhere=isinstance(new, str) and turn % 2 == 1)
        if manner == "repeated":  # another argument may be an index or a count
            for old in inner_values(Subvalue((), self._type, args), parts_of(args)):
                if isinstance(old.value, int) and admits(old.type, old.value + wanted):
                    args = cast("Arguments", with_value(args, old.path, old.value + wanted))
        return _Trial(args, place.run, wanted, dimension, (dimension, turn))

    def _with(self, place: _Place, new: Value, *, everywhere: bool = False) -> Arguments:
        """A case with a new value at one place, or wherever it has the old one if types allow."""
        run, old = place
        if everywhere and admits(self._type, args := renamed(run.args, old.value, new)):
            return cast("Arguments", args)
        return cast("Arguments", with_value(run.args, old.path, new))

    def _constants(self, numbers: Sequence[int], strings: Sequence[str]) -> Iterator[list[_Trial]]:
        """Each constant in each dimension, and then again in other cases."""
        kinds: list[list[tuple[Value, dict[int, list[_Place]]]]] = [
            [(n, self._numbers) for n in dict.fromkeys(numbers) if self._is_allowed(n)],
            [(text, self._strings) for text in strings],
        ]
        pairs = [*in_turns(kinds)]
        # The first constants get several cases before the last ones get any.
        ranked = [
            (rank, turn) for rank in range(len(pairs)) for turn in range(_BASES_OF_A_CONSTANT)
        ]
        for rank, turn in sorted(ranked, key=lambda both: (both[0] + 12) * (both[1] + 1) ** 2):
            new, places = pairs[rank]
            for dimension, own in places.items():
                place = own[_pick(f"{new} {turn}", len(own))]
                if admits(place.old.type, new):
                    args = self._with(place, new, everywhere=turn % 2 == 1)
                    is_alone = dimension in self._with_ladder or isinstance(new, str)
                    grows = dimension if is_alone else SEVERAL_PLACES
                    yield [_Trial(args, place.run, _magnitude(new), grows)]

    def _mixtures(
        self, runs: Sequence[Run], numbers: Sequence[int], strings: Sequence[str], count: int
    ) -> Iterator[list[_Trial]]:
        """Constants at several places at once, for a condition such as `a == 17 and b > 400`."""
        random, allowed = self._random, [*filter(self._is_allowed, numbers)]
        pools: dict[type, Sequence[Value]] = {int: allowed + 4 * allowed[::3], str: strings}
        for _ in range(count if runs and (allowed or any(strings)) else 0):
            run = random.choice(runs)
            places = [
                e for e in Anatomy(self._type, run.args).subvalues if pools.get(type(e.value))
            ]
            args: Value = run.args
            magnitude = 0
            for old in random.sample(places, min(len(places), random.choice((2, 2, 3, 4)))):
                if admits(old.type, new := random.choice(pools[type(old.value)])):
                    args = with_value(args, old.path, new)
                    magnitude = max(magnitude, _magnitude(new))
            trial = _Trial(cast("Arguments", args), run, magnitude, SEVERAL_PLACES)
            yield [trial] if len(places) > 1 else []

    def _is_allowed(self, number: int) -> bool:
        words = self._draws.words
        largest = words.largest if SEVERAL_PLACES in self._with_ladder else _LONGEST
        return abs(number) <= largest and (number >= 0 or words.has_negatives)

    def _evaluated(self, trials: Sequence[_Trial], deadline: float) -> dict[Arguments, int]:
        """TLC takes those of about one magnitude at a time, so that it can stop in good time."""
        kept: dict[Arguments, int] = {}
        ended: set[object] = set()
        """The ladders and the dimensions that have become too costly."""
        for _, band in groupby(trials, lambda trial: _band(trial.magnitude)):
            batch = [t for t in band if t.ladder not in ended and t.dimension not in ended]
            for _ in range(REPAIRS_OF_A_CHANGE + 1):
                if not batch or time.monotonic() > deadline:
                    break
                by_args = {t.args: t for t in batch if t.args not in kept}
                batch = []
                for run in self._run(by_args):
                    trial = by_args[run.args]
                    if run.is_too_costly or size(run.result or ()) > _LARGEST_RESULT:
                        is_explosive = _SMALL < trial.magnitude <= _EXPLOSIVE
                        ended.update([trial.ladder] if trial.ladder else [])
                        ended.update([trial.dimension, SEVERAL_PLACES] if is_explosive else [])
                        continue
                    if self._is_usable(run):
                        kept[run.args] = trial.dimension
                    if args := self._repaired(trial, run):
                        batch.append(trial._replace(args=args))
        return kept

    def _repaired(self, trial: _Trial, run: Run) -> Arguments | None:
        """Where the change has broken a relation between the arguments, the others follow it."""
        is_broken = trial.base.result is TRUE and run.result is not TRUE
        if not is_broken or len(run.args) < 2 or size(run.args) > 400:
            return None
        return self._repairs.onward(Anatomy(self._type, run.args), run)

    def _run(self, cases: Iterable[Arguments]) -> list[Run]:
        listed = [*cases]
        inside = self._select(listed)
        questions = [(args, None) for args in listed if args in inside]
        return self._spec.run(self._subject, questions, operands=True)

    def _is_usable(self, run: Run) -> bool:
        return run.result is not None and not misses_an_index(self._spec, run)


def _within(groups: Iterator[list[_Trial]], limit: float, usual_size: int) -> list[_Trial]:
    """The first whole groups, up to about so many trials, or fewer that are larger than usual."""
    taken: list[list[_Trial]] = []
    room, values = limit, limit * usual_size
    for group in groups:
        if room < len(group) / 2 or values < 0:
            break
        taken.append(group)
        room -= len(group)
        values -= sum(size(trial.args) for trial in group)
    return [*chain.from_iterable(taken)]


@lru_cache(maxsize=1 << 12)
def _pick(seed: str, count: int) -> int:
    """Operators share their constants, and to seed a `Random` takes long."""
    return Random(seed).randrange(count)


def _is_plain(place: _Place) -> bool:
    return not place.old.value


def _magnitude(constant: Value) -> int:
    return abs(constant) if isinstance(constant, int) else 0


def _band(magnitude: int) -> int:
    """Magnitudes in one band are too near each other for one to warn of the other."""
    return magnitude if magnitude <= 10 else 10 + int(math.log(magnitude, 1.2))
