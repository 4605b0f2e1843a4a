"""The search for an operator's cases, which TLC's reports steer as coverage steers a fuzzer.

It begins with random cases. One that shows a new feature is kept, and then each comparison in it is
aimed at either outcome and each of its values is spoiled in turn. Repairs take a spoiled case back
to the end of the operator. For each feature the search also wants a case in which it decides the
result. For that, TLC goes on as if the formula had the other value, and what then fails is
repaired.
"""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, cast

from tlaconform.generation.corpus import Corpus
from tlaconform.generation.domains import Selector
from tlaconform.generation.draws import Draws, all_values, simplest
from tlaconform.generation.features import Distance, Feature, Features
from tlaconform.generation.repairs import Repairs, misses_an_index
from tlaconform.generation.subvalues import Anatomy
from tlaconform.generation.variations import Variations
from tlaconform.operators.cases import Subject
from tlaconform.operators.instrumented import Force, InstrumentedSpec, Run, Visit
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import TRUE
from tlaconform.values.types import ValueType, admits, tuples_of

DEFAULT_CASES = 1000
"""The most cases of one operator, unless `generate` says otherwise."""
_BATCH = 100
_MOST_RUNS = 8000
_PATIENCE, _PATIENCE_PER_FEATURE = 400, 4
"""The search ends after so many runs without anything new."""
_REPAIRS_IN_A_ROW = 12
_TRIAL_HITS = frozenset(root * root for root in range(1, 13))
"""When so many cases have a feature, we try once more whether it decides. That gets rarer."""
_SPOILED_PLACES = 40
_STEPS_OF_A_RUN = 600
"""A run that takes TLC more steps counts as several."""


class Found(NamedTuple):
    """What a search has found."""

    outcomes: dict[Arguments, int]
    """The cases, the most telling first, each with a bit for each landmark that it reaches."""
    is_everything: bool
    """The types allow no other case."""


class _Candidate(NamedTuple):
    args: Arguments
    repairs: int = 0
    """How many more repairs may follow."""
    goal: Feature | None = None
    """The feature that is to decide the result."""
    is_near_miss: bool = False
    """It is one change away from a case whose result is TRUE."""
    run: Run | None = None
    """What TLC has already made of it."""


class Search:
    """One search, for arguments of these `types` that `select` lets through."""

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
        self._variations, self._repairs = Variations(draws), Repairs(spec, subject, draws)
        self._features = Features(spec)
        self._anatomy = partial(Anatomy, self._type)
        self._seen: set[tuple[Arguments, Feature | None]] = set()
        self._waiting: deque[_Candidate] = deque()
        self._later: deque[Iterator[_Candidate]] = deque()
        """What is yet to be tried around each case that was kept."""
        self._barriers: set[int] = set()
        """The conjuncts that were FALSE in some run."""
        self._passed: set[int] = set()
        """Those that were TRUE in some run."""
        self._corpus = Corpus()
        self.runs = self._last_news = self._last_passed = 0

    def cases(self, count: int | None, deadline: float = math.inf) -> Found:
        """At most so many cases. Without a count, as many as serve."""
        limit = count or DEFAULT_CASES
        everything = all_values(self._type, limit)
        first = everything or [simplest(self._type, self._draws.words)]
        self._evaluate([_Candidate(cast("Arguments", args)) for args in first])
        while everything is None and self._goes_on(count or 0) and time.monotonic() < deadline:
            self._evaluate(self._next_batch())
        self._later.clear()  # they refer to the search, which would keep it from being freed
        outcomes = dict.fromkeys(self._corpus.most_telling_first()[:limit], 0)
        bits: dict[Hashable, int] = {}
        for feature, cases in self._corpus.with_feature.items():
            bit = 1 << bits.setdefault(self._features.landmark(feature), len(bits))
            for args in outcomes.keys() & cases:
                outcomes[args] |= bit
        return Found(outcomes, everything is not None)

    def _goes_on(self, wanted: int) -> bool:
        """A conjunct that has never held bars the way to the rest, so it is worth more runs."""
        if self._barriers - self._passed:
            return self.runs < 2 * _MOST_RUNS and self.runs - self._last_news < _MOST_RUNS
        if self.runs > max(_MOST_RUNS, 10 * wanted, self._last_passed + _MOST_RUNS // 2):
            return False
        patience = _PATIENCE + _PATIENCE_PER_FEATURE * len(self._corpus.with_feature)
        is_short = self._corpus.defined < wanted and self.runs < 50 * self._corpus.defined
        return is_short or bool(self._later) or self.runs - self._last_news < patience

    def _next_batch(self) -> list[_Candidate]:
        batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), 2 * _BATCH))]
        for _ in range(_BATCH // 2):
            if self._later and (candidate := next(self._later[0], None)):
                batch.append(candidate)
                self._later.rotate()
            elif self._later:
                self._later.popleft()
        room = max(_BATCH - len(batch), _BATCH // 5)
        more = [*map(self._varied, self._corpus.to_vary(self._random, room * 5 // 6))]
        return [*batch, *more, *filter(None, (self._drawn() for _ in range(room - len(more))))]

    def _drawn(self) -> _Candidate | None:
        args = cast("Arguments", self._draws.value(self._type))
        if not admits(self._type, args):
            self.runs += 1
            return None
        return _Candidate(args, self._random.choice((0, _REPAIRS_IN_A_ROW)))

    def _varied(self, varied: Arguments) -> _Candidate:
        random = self._random
        for _ in range(random.choice((1, 1, 2, 3))):
            case = self._anatomy(varied)
            varied = self._variations.within(case, case.whole) or varied
        return _Candidate(varied, random.choice((0, 2, _REPAIRS_IN_A_ROW)))

    def _evaluate(self, candidates: list[_Candidate]) -> None:
        new = {(candidate.args, candidate.goal): candidate for candidate in candidates}
        batch = [candidate for key, candidate in new.items() if key not in self._seen]
        inside = self._select([candidate.args for candidate in batch])
        batch = [candidate for candidate in batch if candidate.args in inside]
        self.runs += len(candidates)
        evaluate = partial(self._spec.run, self._subject, operands=True)
        runs = iter(evaluate([(candidate.args, None) for candidate in batch if not candidate.run]))
        trials = []
        for candidate in batch:
            run = candidate.run or next(runs)
            features = self._features.of(run)
            self.runs += run.steps // _STEPS_OF_A_RUN
            is_usable = not (run.is_too_costly or misses_an_index(self._spec, run))
            if (run.args, None) not in self._seen and is_usable:
                self._keep(run, features, candidate.is_near_miss)
            self._seen.add((run.args, None))
            if candidate.goal is None:
                self._repair(candidate, run)
                continue
            self._seen.add((run.args, candidate.goal))
            if is_usable and candidate.goal in features:
                trials.append((candidate, candidate.goal, run))
        forced = evaluate([(r.args, Force(g.point, not g.outcome)) for _, g, r in trials])
        for (candidate, goal, run), other in zip(trials, forced, strict=True):
            if run.result in (None, other.result):
                self._repair(candidate, other)
            elif goal not in self._corpus.deciding:
                self._corpus.deciding[goal], self._last_news = run.args, self.runs

    def _repair(self, candidate: _Candidate, run: Run) -> None:
        if candidate.repairs and (args := self._repairs.onward(self._anatomy(run.args), run)):
            self._waiting.append(_Candidate(args, candidate.repairs - 1, candidate.goal))

    def _keep(self, run: Run, features: dict[Feature, Visit], is_near_miss: bool) -> None:
        """File a case under what it shows, and queue what is to be tried next."""
        novelty = self._corpus.add(run, features, is_near_miss=is_near_miss)
        if novelty.has_feature and (run.result is not None or not self._corpus.defined):
            self._last_news = self.runs
        if run.result is None:
            return
        if novelty.has_outcome or (novelty.has_feature and run.result is TRUE):
            self._later.append(self._around(run, [*features.values()]))
        elif novelty.has_feature:
            self._later.append(self._at_boundaries(run, features))
        if novelty.has_outcome:
            self._note_conjuncts(features)
        corpus = self._corpus
        for feature in features:
            is_due = len(corpus.with_feature[feature]) in _TRIAL_HITS
            if is_due and feature not in corpus.deciding and _is_of_formula(feature):
                self._waiting.append(_Candidate(run.args, _REPAIRS_IN_A_ROW // 2, feature, run=run))

    def _note_conjuncts(self, features: Iterable[Feature]) -> None:
        for feature in features:
            if feature.role != "conjunct":
                continue
            if not feature.outcome:
                self._barriers.add(feature.point)
            elif feature.point not in self._passed:
                self._passed.add(feature.point)
                self._last_passed = self.runs

    def _at_boundaries(self, run: Run, features: dict[Feature, Visit]) -> Iterator[_Candidate]:
        """Each comparison of numbers, with the two as near as either outcome allows."""
        case = self._anatomy(run.args)
        for visit in (v for feature, v in features.items() if isinstance(feature.detail, Distance)):
            for wanted in (True, False) * 2:
                if aimed := self._repairs.aimed(case, visit, wanted):
                    yield _Candidate(aimed, 2)

    def _around(self, run: Run, visits: list[Visit]) -> Iterator[_Candidate]:
        """Each comparison with either outcome, and then each place spoiled."""
        case, is_true = self._anatomy(run.args), run.result is TRUE
        for visit in visits[-_SPOILED_PLACES:]:
            for wanted in (True, False) * 2 if self._spec.points[visit[0]].operator else ():
                if aimed := self._repairs.aimed(case, visit, wanted):
                    yield _Candidate(aimed, _REPAIRS_IN_A_ROW // 2, is_near_miss=is_true)
        places = self._random.sample(case.subvalues, min(len(case.subvalues), _SPOILED_PLACES))
        for place in places:
            for _ in range(3 if is_true and type(place.value) is tuple else 1):
                if spoiled := self._variations.at(case, place):
                    yield _Candidate(spoiled, 1, is_near_miss=is_true)


def _is_of_formula(feature: Feature) -> bool:
    return feature.outcome in (0, 1) and feature.role not in ("branch", "step")
