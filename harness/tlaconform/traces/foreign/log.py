"""The log of a real run, in JSON Lines or as one JSON array. `docs/logs.md` describes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from tlaconform.errors import Location, TlaconformError
from tlaconform.traces.foreign.json_values import JsonValues, Malformed, brief, expect, parse_json
from tlaconform.traces.foreign.log_array import read_array
from tlaconform.traces.foreign.log_times import TIME_KEYS, Timing, read_timing
from tlaconform.traces.format import read_trace_text
from tlaconform.values.loose import Loose

SHAPE = 'write one object a line, such as {"action": "Put", "args": [1], "state": {"size": 1}}'
NO_RESULT = object()
"""Stands for the `result` of a line that has none, since `null` is one."""
_FIRST_KEYS = frozenset(["action", "args", "choices", "state", "format"])
KEYS = {1: _FIRST_KEYS, 2: _FIRST_KEYS | TIME_KEYS | {"result", "refused", "raised", "call"}}
"""The keys that have a meaning in each format. Any other is a *remark*."""
_UNNAMED_FORMAT = 2


class Entry(NamedTuple):
    """A line as the log has it, before its names are looked up in the spec."""

    line: int
    """In an array whose elements share lines, it is the number of the element."""
    format: int
    action: str | None
    args: tuple[Loose, ...] | dict[str, Loose] | None
    choices: dict[str, Loose]
    state: dict[str, Loose]
    result: Any
    """It stays JSON, since it need have no TLA+ meaning unless `returns` judges it."""
    is_refused: bool
    raised: str
    """The exception that the call crashed with, if it did."""
    timing: Timing | None
    keys: frozenset[str]
    """Those of the format's keys that it gives, and not as null."""
    remarks: dict[str, Any]


class LogReader:
    """Reads one log. `convert` turns the JSON of a line into that of ours, or into None."""

    def __init__(
        self, path: Path, values: JsonValues, *, convert: Callable[[Any], Any] | None = None
    ) -> None:
        self.file, self._path, self._values, self._convert = str(path), path, values, convert
        self._format = 0
        """That of the latest line."""
        self._begun: dict[object, tuple[int, dict[str, Any]]] = {}
        """By its `call`, the number and the JSON of each line whose end may be on a later one."""
        self.remark_keys: set[str] = set()
        self.dropped = 0
        """How many lines `convert` has dropped."""
        self.counts_elements = False
        """The log is an array whose elements share lines, so they go by their own numbers."""

    def entries(self) -> Iterator[Entry]:
        """The lines in their order, except that a call in two lines comes where it ends."""
        for number, stored in self._lines():
            try:
                yield self._entry(number, stored)
            except Malformed as error:
                raise self._placed(unreadable(error, Location(self.file, number)), number) from None

    def _lines(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, data in self._numbered_json():
            try:
                if (stored := self._converted(data)) is None:
                    continue
                self._read_format(stored)
                if "call" in stored and "call" in KEYS[self._format]:
                    yield from self._joined(number, stored)
                else:
                    yield number, stored
            except Malformed as error:
                raise self._placed(unreadable(error, Location(self.file, number)), number) from None
            except TlaconformError as error:
                self._placed(error, number)
                raise
        yield from self._begun.values()

    def _numbered_json(self) -> Iterable[tuple[int, Any]]:
        text = read_trace_text(self._path).rstrip()
        array = read_array(text, self.file, may_have_lists=self._convert is not None)
        if array is None:
            return self._json_lines(text.split("\n"))
        self.counts_elements = array.lines is None
        return zip(array.lines or count(1), array.elements, strict=False)

    def _json_lines(self, texts: list[str]) -> Iterator[tuple[int, Any]]:
        for number, text in enumerate(texts, 1):
            try:
                if text.strip():
                    yield number, parse_json(text)
            except Malformed as error:
                is_cut = number == len(texts) and error.line > 0 and text.lstrip().startswith("{")
                where = Location(self.file, number)
                raise (_cut_off(where) if is_cut else unreadable(error, where)) from None

    def _placed(self, error: TlaconformError, number: int) -> TlaconformError:
        error.location = error.location or Location(self.file, number)
        if self.counts_elements:
            which = f"that is element {number} of the array"
            error.detail = "\n".join(filter(None, [which, error.detail]))
        return error

    def _converted(self, data: Any) -> dict[str, Any] | None:
        if isinstance(data, dict) and "#lost" in data:
            message = f"the log is not whole: {str(data['#lost'])[:500]}"
            raise TlaconformError(message, fix="mend that, and record the run again")
        if self._convert and (data := self._convert(data)) is None:
            self.dropped += 1
            return None
        stored: dict[str, Any] = expect(data, dict, "a line")
        return stored

    def _read_format(self, stored: dict[str, Any]) -> None:
        """A later line may raise the format, as where a recorder has appended to an older log."""
        named = stored.get("format", self._format or _UNNAMED_FORMAT)
        if type(named) is int and named in KEYS:
            self._format = max(self._format, named)
        elif self._format != 1:
            raise TlaconformError(
                f"the log has format {brief(named)}, and this tlaconform reads formats 1 and 2",
                fix="upgrade tlaconform" if type(named) is int else 'write "format": 2',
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
        known, remarks = KEYS[self._format], {}
        if not known.issuperset(stored):
            remarks = {key: value for key, value in stored.items() if key not in known}
            stored = {key: value for key, value in stored.items() if key in known}
            self.remark_keys.update(remarks)
        given = {key: value for key, value in stored.items() if value is not None}
        action = expect(given["action"], str, "action") if "action" in given else None
        args: tuple[Loose, ...] | dict[str, Loose] | None = None
        if isinstance(given.get("args"), dict):
            args = self._named(given, "args")
        elif "args" in given:
            args = tuple(map(self._values.read, expect(given["args"], list, "args")))
        choices, state = self._named(given, "choices"), self._named(given, "state")
        is_refused, raised = _failure(given)
        timing = None if TIME_KEYS.isdisjoint(stored) else _timing(stored, given)
        outcome = stored.get("result", NO_RESULT), is_refused, raised
        rest = timing, frozenset(given), remarks
        return Entry(number, self._format, action, args, choices, state, *outcome, *rest)

    def _named(self, given: dict[str, Any], key: str) -> dict[str, Loose]:
        if key not in given:
            return {}
        named = expect(given[key], dict, key)
        return {name: self._values.read(value) for name, value in named.items()}


def _failure(given: dict[str, Any]) -> tuple[bool, str]:
    """Whether the call was refused, and what it crashed with."""
    is_refused, raised = given.get("refused", False), expect(given.get("raised", ""), str, "raised")
    if "raised" in given and not raised:
        raise Malformed("`raised` is empty", fix="name the exception, or leave that key out")
    if not isinstance(is_refused, bool):
        raise Malformed(f"refused must be true or false, not {brief(is_refused)}")
    if is_refused and raised:
        raise Malformed(
            "it has both `refused` and `raised`",
            fix="keep `refused` if the code meant to refuse the call, and `raised` if it crashed",
        )
    return is_refused, raised


def _timing(stored: dict[str, Any], given: dict[str, Any]) -> Timing | None:
    """`given` is the line without the keys that are null. Of those, only `end` says something."""
    times = {key: given[key] for key in TIME_KEYS if key in given}
    if "end" in stored and "end" not in given:
        times["end"] = None
        outcomes = [key for key in ("refused", "raised") if given.get(key)]
        if outcomes or "result" in given:
            raise Malformed(
                f"it has `{(outcomes or ['result'])[0]}`, though its call has no `end`",
                fix="give its `end`; or, if the call never returned, leave that key out",
            )
    return read_timing(times) if times else None


def _merged(number: int, first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """The two lines of a call as one. Nothing that the `first`, on line `number`, says is lost."""
    if "end" not in second:
        cause = f"it goes on with the call of line {number}, but has no `end`"
        raise Malformed(cause, fix='give it one, or "end": null if the outcome is unknown')
    said = {key: first[key] for key in KEYS[2] - {"format"} if first.get(key) is not None}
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
