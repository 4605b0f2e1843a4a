"""The cases that a search has found, filed under what each one shows."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from itertools import chain, zip_longest
from random import Random
from typing import NamedTuple, TypeVar

from tlaconform.generation.features import Feature
from tlaconform.operators.instrumented import Run
from tlaconform.traces.evaluation import Arguments
from tlaconform.values.model import FALSE, Boolean, ModelValue

_RARE_FEATURES = 12
_ENOUGH_DEFINED = 10
"""An operator with fewer defined cases keeps its undefined ones too, so that reports show them."""
_T = TypeVar("_T")


class Novelty(NamedTuple):
    """What a case shows that no earlier one with its kind of result has shown."""

    has_outcome: bool
    has_feature: bool


_NOTHING_NEW = Novelty(has_outcome=False, has_feature=False)


class Corpus:
    """Every case of one operator that TLC has evaluated."""

    def __init__(self) -> None:
        self.defined = 0
        """How many of the cases have a result."""
        self.with_feature: dict[Feature, list[Arguments]] = defaultdict(list)
        self.deciding: dict[Feature, Arguments] = {}
        """For each feature that has decided a result, the case in which it did."""
        self._shown: dict[Hashable, set[Feature]] = defaultdict(set)
        """For each kind of result, the features that some case has shown."""
        self._outcomes: dict[Hashable, set[Feature]] = defaultdict(set)
        """The same without their details."""
        self._novel: list[Arguments] = []
        """The cases that were the first to show one of those."""
        self._paths: dict[Hashable, dict[Hashable, list[Arguments]]] = defaultdict(dict)
        """The defined cases, by their kind of result and then by the outcomes on the way."""
        self._undefined: list[Arguments] = []

    def add(self, run: Run, features: Collection[Feature], *, is_near_miss: bool) -> Novelty:
        """A near miss is one change away from a case whose result is TRUE."""
        args, result = run.args, run.result
        is_named = result is None or type(result) in (Boolean, ModelValue)
        kind: Hashable = result if is_named else type(result).__name__
        path = frozenset([feature.plain for feature in features])
        if result is None:
            self._undefined.append(args)
        else:
            self.defined += 1
            self._paths[kind, is_near_miss and result is FALSE].setdefault(path, []).append(args)
            for feature in features:
                self.with_feature[feature].append(args)
        outcomes, details = self._outcomes[kind], self._shown[kind]
        if path <= outcomes and details.issuperset(features):
            return _NOTHING_NEW
        novelty = Novelty(has_outcome=not path <= outcomes, has_feature=True)
        outcomes |= path
        details.update(features)
        self._novel.append(args)
        return novelty

    def to_vary(self, random: Random, count: int) -> Iterator[Arguments]:
        """Half of these have a rare feature. For the others, each path is as likely as any."""
        rarest = heapq.nsmallest(_RARE_FEATURES, self.with_feature.values(), key=len)
        by_kind = [[*paths.values()] for paths in self._paths.values()]
        for _ in range(count if by_kind else 0):
            groups = rarest if rarest and random.random() < 0.5 else random.choice(by_kind)
            yield random.choice(random.choice(groups))

    def most_telling_first(self) -> list[Arguments]:
        """After the cases that showed something first, each kind of result and path has a turn."""
        found = chain(
            self.deciding.values(),
            self._novel,
            in_turns(in_turns(paths.values()) for paths in self._paths.values()),
            self._undefined if self.defined < _ENOUGH_DEFINED else (),
        )
        return [*dict.fromkeys(found)]


def in_turns(lists: Iterable[Iterable[_T]]) -> Iterator[_T]:
    """The first of each, then the second of each, and so on."""
    return (args for row in zip_longest(*lists) for args in row if args is not None)
