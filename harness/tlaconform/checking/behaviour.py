"""What TLC says of a model: a graph, or the results of its operators."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from tlaconform.checking.host import DriverTraits
from tlaconform.drivers.functions import Signatures
from tlaconform.errors import Location, TlaconformError, TooLargeToList
from tlaconform.explore.checker import why_checker_is_needed
from tlaconform.explore.failures import TlcError
from tlaconform.explore.states import OnGrowth, explore_states, use_live_space
from tlaconform.explore.witnessed import WitnessedSpace
from tlaconform.operators.evaluate import evaluate_operators
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.suite import Suite, locate_entry
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation, Operator
from tlaconform.traces.format import Behaviour

_MOST_STATES_FOR_NODES, _MOST_EDGES_FOR_NODES = 100_000, 500_000
SignaturesOf = Callable[[Sequence[Operator]], Signatures | None]
"""Asks the code what its functions for some operators take; None if there is no code."""


def behaviour_for(
    suite: Suite,
    model: Model,
    traits: DriverTraits,
    signatures_of: SignaturesOf,
    seconds: float | None = None,
    progress: Callable[[str, int, int], None] | None = None,
    only: str | None = None,
) -> Behaviour:
    """What a suite's code is compared with.

    `seconds` limits the search for generated cases, and `only` is the selector of `--only`.
    """
    if model.settings.cases:
        on_progress = partial(progress, "operators given cases") if progress else None
        return _evaluate_all(suite, model, signatures_of, seconds, on_progress, only)

    is_whole = not (model.settings.simulate or model.settings.max_states)
    may_follow = traits.has_nodes and is_whole and not why_checker_is_needed(model)
    too_large = CacheEntry(bool, model, "too large for nodes", model.cache_key)
    if may_follow and too_large.load():
        raise _too_large(model)

    def on_growth(graph: Graph) -> None:
        if progress:
            progress("states found", graph.state_count, 0)
        if may_follow and (
            graph.state_count > _MOST_STATES_FOR_NODES or graph.edge_count > _MOST_EDGES_FOR_NODES
        ):
            too_large.store(True)
            raise _too_large(model)

    refusals, declarations = traits.tries_disabled_calls, traits.declarations
    try:
        return explore(model, refusals=refusals, declarations=declarations, on_growth=on_growth)
    except TlcError as error:
        is_unlisted = "non-enumerable quantifier bound" in error.failure.message
        if is_unlisted and may_follow:
            too_large.store(True)
            raise _too_large(model) from None
        if is_unlisted and not suite.budget:
            error.fix = (
                "if Next chooses from that set, add --budget SECONDS, and the values are taken from"
                " what the code shows; or replace the set by a finite one in the config"
            )
        raise


def _too_large(model: Model) -> TooLargeToList:
    return TooLargeToList(
        f"the model has over {_MOST_STATES_FOR_NODES:,} states or {_MOST_EDGES_FOR_NODES:,}"
        " transitions, or a set that TLC cannot list",
        location=Location(model.spec.root.source.name),
        fix="check the nodes against the spec itself, so that TLC follows them;"
        " or bound the model with --max-states N",
    )


def explore(
    model: Model,
    *,
    refusals: bool = True,
    declarations: Declarations = (),
    on_growth: OnGrowth | None = None,
    others: Sequence[Operator] = (),
) -> Behaviour:
    """The model's graph; or the results of its written cases, and of those added to `others`."""
    with refusing_deep_definitions(model):
        if model.settings.cases:
            return evaluate_operators(model, others)
        return explore_states(
            model, refusals=refusals, declarations=declarations, on_growth=on_growth
        )


def _evaluate_all(
    suite: Suite,
    model: Model,
    signatures_of: SignaturesOf,
    seconds: float | None,
    on_progress: Callable[[int, int], None] | None,
    only: str | None,
) -> Evaluation:
    """The operators' results on all of a suite's cases, written or not, and what those decide."""
    from tlaconform.generation.cases import candidates, evaluate_all_cases, needs_signatures
    from tlaconform.generation.domains import DomainError

    with refusing_deep_definitions(model):
        signatures = signatures_of(candidates(model)) if needs_signatures(model) else None
        try:
            name = only and only.partition("@")[0]
            return evaluate_all_cases(model, signatures, seconds, on_progress, name)
        except DomainError as error:
            error.location = locate_entry(suite, "domains", error.entry)
            raise


def follow_code(
    model: Model, traits: DriverTraits, budget: float, use: Callable[[WitnessedSpace], None]
) -> bool:
    """Give `use` a state space that TLC explores on demand; False if the link cannot serve."""
    with refusing_deep_definitions(model):
        return use_live_space(model, traits.tries_disabled_calls, budget, use, traits.declarations)


@contextmanager
def refusing_deep_definitions(model: Model) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise TlaconformError(
            "definitions build on each other too deeply to be followed",
            location=Location(model.spec.root.source.name),
            fix="keep each chain of definitions that use one another under 100",
        ) from None


@contextmanager
def finding_counterexample(
    model: Model, traits: DriverTraits, deadline: Callable[[], float] = lambda: math.inf
) -> Iterator[None]:
    """If TLC finds the spec violated in the block, raise that as `SpecViolated`, where possible."""
    try:
        yield
    except TlcError as error:
        if error.failure.kind != "invariant":
            raise
        from tlaconform.checking.counterexample import with_counterexample  # few runs need it

        if violated := with_counterexample(error, model, traits, deadline()):
            raise violated from None
        raise
