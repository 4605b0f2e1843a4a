"""What TLC says of a model: a graph, or the results of its operators."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.states import OnGrowth, explore_states, use_live_space
from tlaconform.operators.evaluate import evaluate_operators
from tlaconform.project.model import Model
from tlaconform.statespace.declarations import Declarations
from tlaconform.traces.format import Behaviour


def explore(
    model: Model,
    *,
    refusals: bool = True,
    declarations: Declarations = (),
    on_growth: OnGrowth | None = None,
) -> Behaviour:
    """The operators' results if the model has a cases module, else its graph."""
    with _refusing_deep_definitions(model):
        if model.settings.cases:
            return evaluate_operators(model)
        return explore_states(
            model, refusals=refusals, declarations=declarations, on_growth=on_growth
        )


def follow_code(
    model: Model,
    refusals: bool,
    budget: float,
    use: Callable[[LiveSpace], None],
    declarations: Declarations,
) -> bool:
    """Give `use` a state space that TLC explores on demand; False if the link cannot serve."""
    with _refusing_deep_definitions(model):
        return use_live_space(model, refusals, budget, use, declarations)


@contextmanager
def _refusing_deep_definitions(model: Model) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise TlaconformError(
            "definitions build on each other too deeply to be followed",
            location=Location(model.spec.root.source.name),
            fix="keep each chain of definitions that use one another under 100",
        ) from None
