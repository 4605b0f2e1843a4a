"""The value of a driver's `nodes`. It goes among a graph's constants, and so into its trace."""

from __future__ import annotations

from tlaconform.errors import TlaconformError
from tlaconform.explore.evaluator import Evaluator
from tlaconform.project.cache import CacheEntry
from tlaconform.project.model import Model
from tlaconform.project.node_sets import parse_node_set
from tlaconform.statespace.declarations import NODES, Declaration, Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Expression
from tlaconform.values.model import Value


def add_set_of_nodes(model: Model, graph: Graph, declarations: Declarations) -> None:
    for entry in declarations:
        if entry.member == NODES and entry.text and entry.text not in graph.constants:
            cached = CacheEntry(tuple, model, NODES, model.cache_key, entry.text)
            (graph.constants[entry.text],) = cached.get(lambda: (_value(model, entry),))  # noqa: B023


def _value(model: Model, entry: Declaration) -> Value:
    try:
        expression = Expression(parse_node_set(entry.text, model)[0])
        with Evaluator(model, [expression]) as evaluator:
            return evaluator.value(expression)
    except TlaconformError as error:
        raise entry.error(error.message, error.fix, error.detail) from None
