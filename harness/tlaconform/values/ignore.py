"""Parts of a variable that are left out of the comparison, named by paths."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from functools import cached_property

from tlaconform.errors import TlaconformError, suggestion
from tlaconform.values.model import Fn, Value, entries, function
from tlaconform.values.paths import Keys, by_name, parse_path


class Ignore:
    """What is ignored in one value. Built by `parse_ignores`."""

    def __init__(self, paths: dict[str, Keys]) -> None:
        self._paths = paths
        """Each path as the user wrote it, and its steps from this value on."""
        self.whole = () in paths.values()
        """Whether all of the value is ignored."""
        self.keys = {steps[0] for steps in paths.values() if steps and steps[0] is not None}
        """The keys that the paths name first."""
        self._parts: dict[Value, Ignore | None] = {}

    @cached_property
    def elements(self) -> Ignore | None:
        """What is ignored in each element of a set, or under any key of a function."""
        return self._below(None)

    def at(self, key: Value) -> Ignore | None:
        """What is ignored under this key of a function."""
        key = by_name(key)
        if key not in self.keys:
            return self.elements
        if key not in self._parts:
            self._parts[key] = self._below(key)
        return self._parts[key]

    def _below(self, key: Value | None) -> Ignore | None:
        paths = self._paths.items()
        rest = {text: steps[1:] for text, steps in paths if steps and steps[0] in (None, key)}
        return Ignore(rest) if rest else None

    def mask(self, value: Value) -> Value:
        """The value without its ignored keys and elements; `<<>>` if all of it is ignored."""
        if self.whole:
            return ()
        if isinstance(value, tuple | Fn):
            kept = {}
            for key, item in entries(value):
                part = self.at(key)
                if part is None:
                    kept[key] = item
                elif not part.whole:
                    kept[key] = part.mask(item)
            return function(kept)
        if isinstance(value, frozenset) and self.elements:
            return frozenset(() if self.elements.whole else map(self.elements.mask, value))
        return value

    def unused(self, samples: Iterable[Value]) -> list[str]:
        """The paths that lead to nothing in any of the samples: probably misspelt."""
        distinct = set(samples)
        return [
            text
            for text, steps in self._paths.items()
            if steps and not any(_reaches(steps, sample) for sample in distinct)
        ]


def _reaches(steps: Keys, value: Value) -> bool:
    if not steps:
        return True
    parts: Iterable[Value] = ()
    if isinstance(value, tuple | Fn):
        parts = (item for key, item in entries(value) if steps[0] in (None, by_name(key)))
    elif isinstance(value, frozenset) and steps[0] is None:
        parts = value
    return any(_reaches(steps[1:], part) for part in parts)


def parse_ignores(paths: Iterable[str], variables: Collection[str] = ()) -> dict[str, Ignore]:
    """What paths such as `messages[*].log` ignore, by the name of the variable.

    If the `variables` are given, a path that starts with none of them is an error.
    """
    by_variable: dict[str, dict[str, Keys]] = {}
    for path in paths:
        variable, steps = _parse(path)
        by_variable.setdefault(variable, {})[path] = steps
    if variables and (unknown := sorted(by_variable.keys() - variables)):
        fix = suggestion(unknown[0], variables) or "start the path with a variable"
        raise TlaconformError(f"cannot ignore {unknown[0]}: there is no such variable", fix=fix)
    return {variable: Ignore(found) for variable, found in by_variable.items()}


def _parse(path: str) -> tuple[str, Keys]:
    try:
        return parse_path(path)
    except ValueError as error:
        raise TlaconformError(
            f"cannot ignore `{path}`: {error}",
            fix='write a variable, then any of .field, [1], ["key"] and [*], as in messages[*].log',
        ) from None
