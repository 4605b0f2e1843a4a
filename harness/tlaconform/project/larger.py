"""The same model with a constant made larger, to tell whether a run has only outgrown it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from tlaconform.project.model import Model
from tlaconform.syntax.config import Assignment
from tlaconform.syntax.source import Source
from tlaconform.values.model import Value
from tlaconform.values.show import show


class Change(NamedTuple):
    """What makes a model larger."""

    constant: str
    entry: str
    """What the config says of it there; empty for the spec's own definition."""

    def __str__(self) -> str:
        return f"with {self.entry}" if self.entry else f"without the config's {self.constant}"


def changes(
    names: Iterable[str], values: Collection[Value], model: Model, constants: Mapping[str, Value]
) -> Iterator[Change]:
    """For each of the named constants that might let some values in, how.

    A number is raised, a set gets more elements, and a definition gets its own meaning back.
    """
    numbers = [abs(each) for each in values if isinstance(each, int)]
    for name in names:
        value = constants.get(name)
        if isinstance(value, int):
            if numbers:
                yield Change(name, f"{name} = {max(value, *numbers) + 1}")
        elif not model.is_declared(name):
            yield Change(name, "")
        elif type(value) is frozenset:
            kinds = set(map(type, value))
            if new := {each for each in values if type(each) in kinds} - value:
                yield Change(name, f"{name} = {show(value | new)}")


def larger(model: Model, *made: Change) -> Model:
    config, texts = model.config, dict(made)
    entries = (
        Assignment(each.name, "", texts[each.name], each.span) if each.name in texts else each
        for each in config.constants
    )
    source = Source(config.source.name, f"{config.source.text}\n\\* {', '.join(map(str, made))}")
    constants = tuple(each for each in entries if each.text)
    return Model(model.settings, config=replace(config, source=source, constants=constants))
