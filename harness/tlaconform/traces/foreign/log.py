"""The log of a real run, in JSON Lines. `docs/validate.md` describes it."""

from __future__ import annotations

from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.traces.foreign.json_values import JsonValues, Malformed, brief, expect, parse_json
from tlaconform.traces.foreign.loose import Loose
from tlaconform.traces.format import read_trace_text

LOG_FORMAT = 1
_KEYS = ("action", "args", "choices", "state", "format")
_OTHER_SPELLINGS = {"arguments": "args", "params": "args", "parameters": "args", "vars": "state"}
_SHAPE = 'write one object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}'


class Entry(NamedTuple):
    line: int
    action: str | None
    args: tuple[Loose, ...] | dict[str, Loose] | None
    choices: dict[str, Loose]
    state: dict[str, Loose]
    others: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each key that means nothing here, with the keys of the object that it holds, if any."""
    is_empty: bool = False


@dataclass
class Log:
    file: str
    entries: list[Entry] = field(default_factory=list)
    other_keys: set[str] = field(default_factory=set)
    """Keys that mean nothing here, such as a time stamp."""


def read_log(path: Path, none: str | None = None) -> Log:
    """`none` is the TLA+ text of the value that `null` stands for."""
    log, values = Log(str(path)), JsonValues("either", none)
    for number, text in enumerate(read_trace_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            stored = expect(parse_json(text), dict, "a line")
            _check_keys(stored, log)
            log.entries.append(_entry(number, stored, values))
        except Malformed as error:
            fix = "name its value with --none" if str(error).startswith("null ") else _SHAPE
            where = Location(log.file, number)
            raise TlaconformError(
                f"cannot read this line: {error}", location=where, fix=fix
            ) from None
    if not log.entries:
        raise TlaconformError("the log is empty", location=Location(log.file), fix=_SHAPE)
    return log


def _check_keys(stored: dict[str, Any], log: Log) -> None:
    if not log.entries and stored.get("format", LOG_FORMAT) != LOG_FORMAT:
        raise TlaconformError(
            f"the log has format {brief(stored['format'])},"
            f" and this tlaconform reads format {LOG_FORMAT}",
            location=Location(log.file),
            fix="upgrade tlaconform",
        )
    for key in sorted(stored.keys() - _KEYS):
        # A misspelt key would leave its part of the line unchecked.
        near = get_close_matches(key[:40].lower(), [*_KEYS[:-1], *_OTHER_SPELLINGS], 1, 0.75)
        if near and (meant := _OTHER_SPELLINGS.get(near[0], near[0])) not in stored:
            raise Malformed(f"{brief(key)} is not a key of a log; is it {brief(meant)}?")
        log.other_keys.add(key)


def _entry(line: int, stored: dict[str, Any], values: JsonValues) -> Entry:
    def named(key: str) -> dict[str, Loose]:
        given = {} if stored.get(key) is None else expect(stored[key], dict, key)
        return {name: values.read(each) for name, each in given.items()}

    action = None if stored.get("action") is None else expect(stored["action"], str, "action")
    args: tuple[Loose, ...] | dict[str, Loose] | None = None
    if isinstance(stored.get("args"), dict):
        args = named("args")
    elif stored.get("args") is not None:
        args = tuple(map(values.read, expect(stored["args"], list, "args")))
    others = tuple(
        (key, tuple(value) if isinstance(value, dict) else ())
        for key, value in stored.items()
        if key not in _KEYS
    )
    entry = Entry(line, action, args, named("choices"), named("state"), others, not stored)
    # A line with nothing but other keys is more likely a step in another format than any step.
    if action is None and (entry.args or entry.choices or (others and not entry.state)):
        raise Malformed("it needs an action, or else a state alone")
    return entry
