"""The log of a real run, in JSON Lines. `docs/logs.md` describes it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.traces.foreign.json_values import JsonValues, Malformed, brief, expect, parse_json
from tlaconform.traces.foreign.log_times import TIME_KEYS, Timing, is_time, read_timing
from tlaconform.traces.foreign.loose import Loose
from tlaconform.traces.format import read_trace_text

LOG_FORMAT = 2
SHAPE = 'write one object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}'
NO_RESULT = object()
"""Stands for the `result` of a line that has none, since `null` is one."""
_FIRST_KEYS = frozenset(["action", "args", "choices", "state", "format"])
_ALL_KEYS = _FIRST_KEYS | TIME_KEYS | {"result", "refused"}
_OTHER_SPELLINGS = {
    **dict.fromkeys(["arguments", "params", "parameters"], "args"),
    **{"vars": "state", "returns": "result"},
}


class Entry(NamedTuple):
    """A line as the log has it, before its names are looked up in the spec."""

    line: int
    action: str | None
    args: tuple[Loose, ...] | dict[str, Loose] | None
    choices: dict[str, Loose]
    state: dict[str, Loose]
    result: Any
    """It stays JSON, since it need have no TLA+ meaning unless `returns` judges it."""
    is_refused: bool
    timing: Timing | None
    others: tuple[tuple[str, tuple[str, ...]], ...]
    """Each key that means nothing here, with the keys of the object that it holds, if any."""
    is_empty: bool


class LogReader:
    """Reads one log. `convert` turns the JSON of a line into that of ours, or into None.

    In format 1, a line could have any further key as a remark, even one that has a meaning now. So
    a log that `may_be_old` is read in that way until something shows that it is newer.
    """

    def __init__(
        self,
        path: Path,
        values: JsonValues,
        *,
        is_alone: bool = True,
        may_be_old: bool = True,
        convert: Callable[[Any], Any] | None = None,
    ) -> None:
        self.file, self._path, self._values, self._convert = str(path), path, values, convert
        self._is_alone = is_alone
        self._format = None if may_be_old else LOG_FORMAT
        self._is_first = True
        self._begun: dict[object, tuple[int, dict[str, Any]]] = {}
        """By its `call`, the number and the JSON of each line whose end may be on a later one."""
        self.other_keys: set[str] = set()
        """The keys that mean nothing here, such as the name of a thread."""
        self.dropped = 0
        """How many lines `convert` has dropped."""

    def entries(self) -> Iterator[Entry]:
        """The lines in their order, except that a call in two lines comes where it ends."""
        for number, stored in self._lines():
            try:
                yield self._entry(number, stored)
            except Malformed as error:
                raise unreadable(error, Location(self.file, number)) from None

    @property
    def unread_new_keys(self) -> set[str]:
        """The keys that were taken for remarks only because the log does not name its format."""
        return self.other_keys & {"call", "refused", "result"} if self._format is None else set()

    def _lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        texts = read_trace_text(self._path).rstrip().split("\n")
        for number, text in enumerate(texts, 1):
            try:
                stored = self._json(text) if text.strip() else None
                if stored is None:
                    continue
                self._learn_format(stored)
                if "call" in stored and self._format == LOG_FORMAT:
                    yield from self._joined(number, stored)
                else:
                    yield number, stored
            except Malformed as error:
                is_cut = number == len(texts) and error.line > 0 and text.lstrip().startswith("{")
                where = Location(self.file, number)
                raise (_cut_off(where) if is_cut else unreadable(error, where)) from None
            except TlaconformError as error:
                error.location = error.location or Location(self.file, number)
                raise
        yield from self._begun.values()

    def _json(self, text: str) -> dict[str, Any] | None:
        data = parse_json(text)
        if self._convert and (data := self._convert(data)) is None:
            self.dropped += 1
            return None
        stored: dict[str, Any] = expect(data, dict, "a line")
        return stored

    def _learn_format(self, stored: dict[str, Any]) -> None:
        if self._is_first and "format" in stored:
            if stored["format"] not in (1, LOG_FORMAT):
                raise TlaconformError(
                    f"the log has format {brief(stored['format'])},"
                    f" and this tlaconform reads formats 1 and {LOG_FORMAT}",
                    location=Location(self.file),
                    fix="upgrade tlaconform",
                )
            self._format = self._format or stored["format"]
        self._is_first = False
        if self._format != LOG_FORMAT and self._is_new(stored):
            self._format = LOG_FORMAT

    def _is_new(self, stored: dict[str, Any]) -> bool:
        """Format 1 refused a `start` without a `state`, which it took for a misspelling."""
        if stored.get("format") == LOG_FORMAT or ("start" in stored and "state" not in stored):
            return True
        return self._format is None and (
            isinstance(stored.get("clock"), dict | list)
            or ("end" in stored and is_time(stored.get("start")))
        )

    def _joined(self, number: int, stored: dict[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
        """The lines that are whole now that this one, which has a `call`, has been read."""
        call = repr(stored["call"])
        own = {key: value for key, value in stored.items() if key != "call"}
        begun = self._begun.pop(call, None)
        if "start" in own and own.get("end") is None:
            yield from filter(None, [begun])
            self._begun[call] = number, own | {"end": None}
        elif begun:
            yield begun[0], _merged(*begun, own)
        elif "end" in own and "start" not in own:
            cause = f"it ends the call {brief(stored['call'])}, which no earlier line begins"
            raise Malformed(cause, fix="give the whole log, or give this line a `start`")
        else:
            yield number, stored

    def _entry(self, number: int, stored: dict[str, Any]) -> Entry:
        action = None if stored.get("action") is None else expect(stored["action"], str, "action")
        args: tuple[Loose, ...] | dict[str, Loose] | None = None
        if isinstance(stored.get("args"), dict):
            args = self._named(stored, "args")
        elif stored.get("args") is not None:
            args = tuple(map(self._values.read, expect(stored["args"], list, "args")))
        choices, state = self._named(stored, "choices"), self._named(stored, "state")

        is_new = self._format == LOG_FORMAT
        remarks = _remarks(tuple(stored), is_new, self._is_alone)
        self.other_keys.update(remarks)
        others = tuple((k, tuple(stored[k]) if type(stored[k]) is dict else ()) for k in remarks)
        result = stored.get("result", NO_RESULT) if is_new else NO_RESULT
        is_refused = stored.get("refused") if is_new else None
        if not isinstance(is_refused, bool | None):
            raise Malformed(f"refused must be true or false, not {brief(is_refused)}")
        # A line with nothing but other keys is more likely a step in another format than any step.
        is_foreign = not state and not stored.keys() <= _FIRST_KEYS
        is_about_call = args or choices or is_refused or result not in (NO_RESULT, None)
        if action is None and (is_about_call or is_foreign):
            raise Malformed("it needs an action, or else a state alone")
        timing = None if TIME_KEYS.isdisjoint(stored) else self._timing(stored)
        details = result, bool(is_refused), timing, others, not stored
        return Entry(number, action, args, choices, state, *details)

    def _named(self, stored: dict[str, Any], key: str) -> dict[str, Loose]:
        if stored.get(key) is None:
            return {}
        given = expect(stored[key], dict, key)
        return {name: self._values.read(each) for name, each in given.items()}

    def _timing(self, stored: dict[str, Any]) -> Timing | None:
        keys = {None: ["time"], 1: [], LOG_FORMAT: TIME_KEYS}[self._format]
        given = {k: stored[k] for k in keys if stored.get(k) is not None or k == "end" in stored}
        # In a log that stands alone, `time` orders nothing. It may be any remark.
        if self._is_alone and "time" in given and (len(given) > 1 or not is_time(given["time"])):
            del given["time"]
        return read_timing(given) if given else None


def _merged(number: int, first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The two lines of a call as one. Nothing that the `first`, on line `number`, says is lost."""
    said = {key: first[key] for key in _ALL_KEYS - {"format"} if first.get(key) is not None}
    for key in sorted(said):
        if second.get(key) not in (None, said[key]):
            cause = f"its `{key}` is not that of line {number}, which begins its call"
            raise Malformed(cause, fix="give it on one of them")
    return first | second | said


def unreadable(error: Malformed, where: Location) -> TlaconformError:
    fix = error.fix or SHAPE
    return TlaconformError(f"cannot read this line: {error}", location=where, fix=fix)


def _cut_off(where: Location) -> TlaconformError:
    return TlaconformError(
        "cannot read this line, which is the last: it is cut short or not JSON",
        location=where,
        fix="wait until the log is whole; or, if its writer was killed, remove what is cut off",
    )


@lru_cache(256)
def _remarks(keys: tuple[str, ...], is_new: bool, is_alone: bool) -> tuple[str, ...]:
    """The keys of a line that are not checked. One that is misspelt would hide a part of it."""
    known = _ALL_KEYS if is_new else _FIRST_KEYS
    checked = known - TIME_KEYS - {"format"}
    spellings = [*checked, *(word for word, key in _OTHER_SPELLINGS.items() if key in checked)]
    for key in sorted({*keys} - known):
        near = get_close_matches(key[:40].lower(), spellings, 1, 0.75)
        if near and (meant := _OTHER_SPELLINGS.get(near[0], near[0])) not in keys:
            raise Malformed(f"{brief(key)} is not a key of a log; is it {brief(meant)}?")
    return tuple(key for key in keys if key not in known or (key == "time" and is_alone))
