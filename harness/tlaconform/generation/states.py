"""The states of a model, on which the operators that read variables are compared."""

from __future__ import annotations

from dataclasses import replace

from tlaconform.explore.states import explore_states
from tlaconform.operators.cases import Subject
from tlaconform.operators.evaluate import unevaluated
from tlaconform.project.model import Model
from tlaconform.statespace.origin import Extent
from tlaconform.syntax.config import BEHAVIOUR_KEYWORDS
from tlaconform.traces.evaluation import STATE, Operator
from tlaconform.values.model import Value, function

_MOST_STATES = 10_000
"""Only the first so many are taken, unless `max-states` or `simulate` says otherwise."""


def has_states(model: Model) -> bool:
    return bool(model.variables) and any(map(model.config.names, BEHAVIOUR_KEYWORDS))


def states_of(model: Model) -> tuple[list[Value], Extent]:
    """Each state is a record of the variables."""
    settings = model.settings
    bound = settings.max_states or (None if settings.simulate else _MOST_STATES)
    graph = explore_states(Model(replace(settings, max_states=bound)), refusals=False)
    return [
        function(graph.valuation(state)) for state in graph.explored_states
    ], graph.origin.extent


def with_state(subject: Subject) -> Operator:
    """The operator without any case, and with a last parameter for the state."""
    return replace(unevaluated(subject), params=(*subject.params, (STATE, 0)), reads_state=True)
