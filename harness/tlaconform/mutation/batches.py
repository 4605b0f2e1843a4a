"""One run of TLC that compares many mutants' operators with the spec's, case by case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from tlaconform.actions.staging import Staging
from tlaconform.explore.evaluator import Evaluator
from tlaconform.explore.failures import TlcError
from tlaconform.mutation.baseline import Baseline
from tlaconform.mutation.copies import Copier
from tlaconform.mutation.mutants import Mutation
from tlaconform.mutation.threads import Cancellation
from tlaconform.project.model import Model
from tlaconform.traces.evaluation import Case

_FIRST_CHUNK = 16
"""How many cases TLC gets in the first question about an operator. Each later one has double."""


class Request(NamedTuple):
    """The operators on which a mutant is to be compared with the spec."""

    mutation: Mutation
    operators: list[str]
    stops_early: bool
    """Stop at the first case with another defined result, which nearly always settles it."""


class Differences(NamedTuple):
    """The cases of one operator on which a mutant differs, with the mutant's results."""

    cases: tuple[Case, ...]
    is_complete: bool


class Batch:
    """Requests that one TLC answers in turn, each within the time limit, until one fails."""

    def __init__(
        self, baseline: Baseline, model: Model, copier: Copier, requests: Sequence[Request]
    ) -> None:
        self.requests = requests
        self.answers: dict[Mutation, dict[str, Differences]] = {}
        self.failed: Mutation | None = None
        """The mutant in whose turn TLC died or ran out of time."""
        self._baseline = baseline
        staging = Staging(model.spec)
        self._copies = {
            each.mutation: copier.copy(each.mutation, each.operators, staging) for each in requests
        }
        names = dict.fromkeys(name for each in requests for name in each.operators)
        self._listings = [baseline.compared[name].listing for name in names]
        copies = [each for by_name in self._copies.values() for each in by_name.values()]
        expressions = [*self._listings, *copies, *baseline.new_strings]
        self._evaluator = Evaluator(
            model, expressions, staging=staging, timeout=baseline.time_limit
        )

    def run(self, cancellation: Cancellation) -> Self:
        with suppress(TlcError), self._evaluator as evaluator:
            for listing in self._listings:  # only TLC can build an argument such as `Nat`
                evaluator.results(listing, [()])
            for request in self.requests:
                cancellation.raise_if_set()
                evaluator.link.renew_timeout()
                self.failed = request.mutation
                self.answers[request.mutation] = self._answer(request)
            self.failed = None
        return self

    def _answer(self, request: Request) -> dict[str, Differences]:
        found: dict[str, Differences] = {}
        for name in request.operators:
            changed = []
            for old, new in self._differing_cases(request.mutation, name):
                changed.append(new)
                if request.stops_early and None not in (old.result, new.result):
                    return found | {name: Differences(tuple(changed), is_complete=False)}
            found[name] = Differences(tuple(changed), is_complete=True)
        return found

    def _differing_cases(self, mutation: Mutation, name: str) -> Iterator[tuple[Case, Case]]:
        """Each case with another result, as the spec has it and as the mutant has it."""
        cases, size = self._baseline.cases[name], _FIRST_CHUNK
        subject = self._baseline.compared[name]
        while cases:
            chunk, cases, size = cases[:size], cases[size:], 2 * size
            arguments = (each.args for each in chunk)
            results = subject.results(self._evaluator, self._copies[mutation][name], arguments)
            for old, result in zip(chunk, results, strict=True):
                if result != old.result:
                    yield old, Case(old.args, result)
