"""The way into this package: what TLC says of a model."""

from __future__ import annotations

from tlaconform.errors import Location, TlaconformError
from tlaconform.explore.states import Progress, explore_states
from tlaconform.operators.evaluate import evaluate_operators
from tlaconform.project.model import Model
from tlaconform.traces.format import Behaviour


def explore(model: Model, *, refusals: bool = True, progress: Progress | None = None) -> Behaviour:
    """The operators' results if the model has a cases module, else its transitions."""
    try:
        if model.settings.cases:
            return evaluate_operators(model)
        return explore_states(model, refusals=refusals, progress=progress)
    except RecursionError:
        raise TlaconformError(
            "definitions build on each other too deeply to be followed",
            location=Location(model.spec.root.source.name),
            fix="keep each chain of definitions that use one another under 100",
        ) from None
