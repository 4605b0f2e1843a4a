"""Putting the lines of a log in the spec's names. A name that it lacks is an error."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.errors import Location, TlaconformError
from tlaconform.statespace.calls import STUTTER, Action
from tlaconform.traces.foreign.log import Entry, Log
from tlaconform.traces.foreign.loose import Loose
from tlaconform.values.names import python_name


class LoggedCall(NamedTuple):
    """What a line says of its call, by the spec's names."""

    action: str
    args: dict[int, Loose]
    """The arguments that it gives, by their positions."""
    choices: dict[str, Loose]


class Line(NamedTuple):
    """One line of a log. Without a call, it is the initial state or any step."""

    number: int
    """0 for the initial state of a log that does not give one."""
    call: LoggedCall | None
    state: dict[str, Loose]


class _Unknown(Exception):
    """Its arguments are the message and the fix."""


def resolve(log: Log, machine: Machine) -> list[Line]:
    """The initial state, and then the steps."""
    names = _Names(machine)
    lines: list[Line] = []
    for entry in log.entries:
        try:
            starts = not lines and names.is_initial(entry)
            if not lines and not starts:
                lines.append(Line(0, None, {}))
            state = _renamed(entry.state, machine.model.variables, "variable", "the spec")
            _refuse_misplaced(entry, state, machine.model.variables)
            lines.append(Line(entry.line, None if starts else names.call(entry), state))
        except _Unknown as error:
            message, fix = error.args
            raise TlaconformError(
                message, location=Location(log.file, entry.line), fix=fix
            ) from None
    return lines


class _Names:
    def __init__(self, machine: Machine) -> None:
        self._actions = {STUTTER: Action(STUTTER)} | machine.actions
        self._initial = ("Init", *machine.model.config.names("INIT"))
        self._choices: dict[str, dict[str, None]] = {name: {} for name in self._actions}
        for site in machine.sites:
            for action, _ in site.frames:
                names = [*(name for name, _ in site.choices), *site.picks]
                self._choices[action.name] |= dict.fromkeys(names)

    def is_initial(self, entry: Entry) -> bool:
        if entry.action is None:
            return not entry.is_empty
        if _meant(entry.action, tuple(self._actions)) or not _meant(entry.action, self._initial):
            return False
        if entry.args or entry.choices:
            raise _Unknown("the initial state takes no arguments", "give its variables as state")
        return True

    def call(self, entry: Entry) -> LoggedCall | None:
        if entry.action is None:
            return None
        actions = tuple(self._actions)
        if _meant(entry.action, self._initial) and not _meant(entry.action, actions):
            raise _Unknown("only the first line can be the initial state", "keep one run in a log")
        name = _one(entry.action, actions, "action", "the spec")
        params = self._actions[name].params
        choices = _renamed(entry.choices, tuple(self._choices[name]), "choice", name)
        if isinstance(entry.args, dict):
            named = _renamed(entry.args, params, "parameter", name)
            return LoggedCall(
                name, {params.index(key): each for key, each in named.items()}, choices
            )
        if entry.args is not None and len(entry.args) != len(params):
            by_name = ", ".join(each for each in self._choices[name] if each not in params)
            raise _Unknown(
                f"{name} takes {len(params)} argument(s), and this line gives {len(entry.args)}",
                f"give [{', '.join(params)}] as args, or leave args out"
                + (f"; under choices you can name {by_name}" if by_name else ""),
            )
        return LoggedCall(name, dict(enumerate(entry.args or ())), choices)


def _refuse_misplaced(entry: Entry, state: Collection[str], variables: tuple[str, ...]) -> None:
    """A variable anywhere but under `state` would be taken for a remark, and not be checked."""
    for key, inner in entry.others:
        if (meant := _meant(key, variables)) and meant[0] not in state:
            raise _Unknown(
                f"{key} is a variable of the spec, so it belongs under `state`",
                f'write "state": {{"{key}": ...}}; or rename the key, if it means something else',
            )
        named = [name for name in inner if _meant(name, variables)]
        if named and not state and 2 * len(named) >= len(inner):
            raise _Unknown(
                f"{named[0]} is a variable of the spec, so it belongs under `state`",
                f'write "state" in place of "{key[:100]}"',
            )


def _renamed(
    given: dict[str, Loose], names: tuple[str, ...], kind: str, owner: str
) -> dict[str, Loose]:
    renamed: dict[str, Loose] = {}
    for word, value in given.items():
        if (name := _one(word, names, kind, owner)) in renamed:
            raise _Unknown(f"this line gives the {kind} {name} twice", "give it once")
        renamed[name] = value
    return renamed


def _one(word: str, names: tuple[str, ...], kind: str, owner: str) -> str:
    meant = _meant(word, names)
    if len(meant) > 1:
        raise _Unknown(f"{word} may be {' or '.join(meant)}", "use the spec's own spelling")
    if not meant:
        known = [name for name in names if name != STUTTER]
        near = get_close_matches(word[:100], known, 1)
        listed = f"its {kind}s are {', '.join(known)}" if known else "leave it out"
        raise _Unknown(
            f"{owner} has no {kind} {word[:100]!r}", f"is it {near[0]}?" if near else listed
        )
    return meant[0]


@cache
def _meant(word: str, names: Collection[str]) -> list[str]:
    """The names that a word is, or else is the Python name of, with or without the instance."""
    if word in names:
        return [word]
    for spelled in (names, [name.rpartition("!")[2] for name in names]):
        found = [
            name
            for name, own in zip(names, spelled, strict=True)
            if word == own or word.removesuffix("_") == python_name(own).removesuffix("_")
        ]
        if found:
            return [*dict.fromkeys(found)]
    return []
