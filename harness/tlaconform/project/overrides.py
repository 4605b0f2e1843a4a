"""The values that a user gave for options: checking them, and putting them to use."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tlaconform.errors import TlaconformError
from tlaconform.project.option_types import DOMAIN
from tlaconform.project.options import OPTIONS, declared
from tlaconform.project.settings import Settings

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Target = TypeVar("_Target", bound="DataclassInstance")


@dataclass(frozen=True)
class Overrides:
    """The options that a suite's table, a command or a call has set. Others keep their defaults."""

    values: Mapping[str, Any] = field(default_factory=dict)
    """What `read_option` gave, by the name of the option."""

    def apply(self, target: _Target) -> _Target:
        """A copy of the dataclass, in which each field has the option of the same name."""
        changes = {}
        for name in self.values.keys() & {each.name for each in fields(target)}:
            value = self.values[name]
            changes[name] = getattr(target, name) + value if OPTIONS[name].repeats else value
        if isinstance(target, Settings) and "cases" in changes:
            changes = vars(target.with_cases(changes.pop("cases"))) | changes
        return replace(target, **changes)


def overrides_of_call(
    group: type, keywords: Mapping[str, object], impl: object = None
) -> Overrides:
    """The options in a call of the API. One that is None or an empty string counts as not given."""
    if unknown := keywords.keys() - declared(group).keys():
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    if isinstance(impl, str | os.PathLike):
        keywords = {**keywords, "impl": os.fspath(impl)}
    given = {name: value for name, value in keywords.items() if value not in (None, "")}
    return Overrides({name: read_option(name, value, label=name) for name, value in given.items()})


def read_option(name: str, value: object, *, label: str, root: Path = Path()) -> Any:
    """The option's value in the form that the harness uses, with its paths starting from `root`.

    The error for a bad value calls the option `label`, which is how the user wrote it.
    """
    option = OPTIONS[name]

    def read(item: object) -> Any:
        checked = option.type.read(item)
        if checked is None:
            subject = "each value" if option.repeats else "it"
            raise TlaconformError(
                f"{label} cannot be {item!r}", fix=f"make {subject} {option.type.description}"
            )
        return root / checked if isinstance(checked, Path) else checked

    if not option.repeats:
        return read(value)
    if option.type.by_action and isinstance(value, Mapping):
        value = [_entry(action, text) for action, text in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        entries = tuple(map(read, value))
        keys = [str(e).partition("=")[0].strip() for e in dict.fromkeys(entries)]
        if option.type is DOMAIN and (twice := next((k for k in keys if keys.count(k) > 1), "")):
            message = f"{label} gives {twice} twice, and one set would be lost"
            raise TlaconformError(message, fix="keep one of them; or join them with \\cup")
        return entries
    return (read(value),)


def _entry(action: object, text: object) -> object:
    """One entry of a mapping, as the command line would give it if it is well formed."""
    if text is True:
        return action
    return f"{action}={text}" if isinstance(text, str) else {action: text}
