"""Reading the Python literals of a repro test as values of the spec."""

from __future__ import annotations

from collections.abc import Mapping

from tlaconform.statespace.calls import Valuation
from tlaconform.values.from_python import PythonReader
from tlaconform.values.model import Value

State = Mapping[str, object]


def value_of(literal: object) -> Value:
    return PythonReader(()).read(literal)


def optional_value_of(literal: object) -> Value | None:
    return None if literal is None else value_of(literal)


def valuation_of(state: State) -> Valuation:
    return {name: value_of(literal) for name, literal in state.items()}
