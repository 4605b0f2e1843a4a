"""What the code is told about a model: its constants, its states, and what `None` stands for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import chain
from typing import Annotated, Any, get_args, get_origin, is_typeddict

from tlaconform.drivers.callables import Parameters
from tlaconform.errors import TlaconformError
from tlaconform.statespace.graph import Graph
from tlaconform.traces.format import Behaviour
from tlaconform.values.annotations import field_types
from tlaconform.values.model import ModelValue, Value, function, leaves
from tlaconform.values.read import read_value
from tlaconform.values.records import Field, fields_of, pair_fields

CONSTANTS = "constants"


def none_value(name: str | None, behaviour: Behaviour) -> Value | None:
    """What the suite's `none` names: a constant, else a model value, else a string or a literal."""
    if name is None:
        return None
    if name in behaviour.constants:
        return behaviour.constants[name]
    if not name.isidentifier():
        try:
            return read_value(name)
        except TlaconformError:
            return name
    values: Iterable[Value | None]
    if isinstance(behaviour, Graph):
        args = (arg for call in behaviour.calls for arg in call.action.args)
        results = (result for call in behaviour.calls for _, result in call.results)
        values = [*behaviour.all_values, *args, *results]
    else:
        for operator in behaviour.operators:
            if operator.name == name and operator.cases and not operator.params:
                return operator.cases[0].result
        cases = (case for operator in behaviour.operators for case in operator.cases)
        values = [part for case in cases for part in case]
    found = set(leaves(chain(behaviour.constants.values(), values), set()))
    return next((each for each in (ModelValue(name), name) if each in found), None)


def is_plain(hint: object) -> bool:
    """Whether an annotation of `state` or `constants` says no more than "a mapping of names"."""
    if (get_origin(hint) or hint) in (dict, Mapping):
        return all(each in (Any, object) for each in get_args(hint)[1:])
    return hint in (None, Any, object)


def taken_names(hint: Any, names: Iterable[str]) -> list[str]:
    """A class for `state` or `constants` need not have a field for every name."""
    names = list(names)
    cls = get_args(hint)[0] if get_origin(hint) is Annotated else hint
    fields = fields_of(cls) if isinstance(cls, type) else None
    if is_typeddict(cls):
        fields = tuple(Field(each, each) for each in field_types(cls, {}))
    return names if fields is None else [*pair_fields(fields, names).values()]


def constants_for(
    parameters: Parameters, constants: Mapping[str, Value], parameter: str = CONSTANTS
) -> Callable[[], object]:
    """What makes the argument `constants`, or another of named values, afresh for each call."""
    hint = parameters.types.get(parameter)
    if is_plain(hint):
        return {name: parameters.plain(value) for name, value in constants.items()}.copy
    convert = parameters.converter(parameter)
    record = function({name: constants[name] for name in taken_names(hint, constants)})
    return lambda: convert(record)
