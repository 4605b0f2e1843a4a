"""Refusing a remark that seems to hold what its line leaves out.

A *remark* is a key of a line that the format has no meaning for, such as the name of a thread.
Nothing checks it. What a line leaves out may be anything, so a time, an argument, a variable or an
outcome that is taken for a remark would let a wrong run agree.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from tlaconform.traces.foreign.json_values import Malformed, brief
from tlaconform.traces.foreign.log_times import TIME_KEYS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_END_WORDS = _set("end ended finish finished stop stopped completed done")
_TIME_WORDS = _END_WORDS | _set(
    "time times timestamp stamp ts tstamp t date datetime asctime clock vclock vc vector lamport"
    " hlc when at now created start started begin began invoked unix utc monotonic wall tick"
)
_UNITS = _set("nanos micros millis secs seconds ns us ms")
_COUNTER_WORDS = _set("seq seqno sequence order lsn")
"""In one log these repeat the order of the file. Several logs may have no other order."""
_DURATION_WORDS = _set("duration elapsed latency took timeout delay ttl wait cpu response")
_ARGUMENT_WORDS = _set("arg args argv argument arguments param params parameter parameters kwargs")
_OTHER_SPELLINGS = {"arguments": "args", "params": "args", "parameters": "args", "vars": "state"}
_RESULT_WORDS = _set("result return returns returned ret retval res out output reply response")
_FAILURE_WORDS = _set(
    "error err exception exc traceback fail failed failure rejected denied refused raised crashed"
    " aborted cancelled canceled timedout"
)
_SUCCESS_WORDS = _set("ok success succeeded accepted granted")
_STATUS_WORDS = _set("status outcome type")
_LOGGING_WORDS = _set(
    "level levelname levelno lvl severity msg message text note comment remark description logger"
    " log logging pid ppid tid thread goroutine task host hostname file filename path pathname line"
    " lineno func function module caller source trace span request correlation service app env"
    " version seq number tag tags debug info event stat stats reused"
)
"""What logging libraries add to a line. Only its exact name makes such a key more than a remark."""
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_DATE_AND_TIME = re.compile(r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d[\d:.,+\- A-Z]{0,30}")
_NUMBER_OR_TIME = re.compile(r"^[\d.]+ ?\w{0,2}$|\d[-:/T]\d")
_UNIX_TIMES = 1e9, 4e9
_DEEPEST = 3
_KEEP = (
    "or, if it is a mere remark, rename it or drop it with a converter;"
    ' or, if the log has no times, results or refusals, add "format": 1 to line 1'
)

_Kind = Literal["date", "number", "true", "nothing", "false", "failure", "action", "prose", "other"]
"""What the value of a remark is, as far as it tells what the key means."""


class _Objection(NamedTuple):
    cause: str
    fix: str


class Omitted(NamedTuple):
    """What a line leaves out."""

    keys: frozenset[str]
    """Those of its format."""
    variables: tuple[str, ...]
    actions: tuple[str, ...] = ()
    """Those of the spec, if the line names none."""
    action: str = ""
    """The line's action, which the rest are about."""
    params: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()
    is_among_others: bool = False
    """The run has other logs, against which only a time would order it."""
    end: bool = False
    """Its call never returned."""
    outcome: bool = False
    """It counts as a step that was taken, whatever the call returned."""
    result: bool = False
    """It has no result, though `returns` would judge one."""


def refuse_misspelt(remarks: Mapping[str, Any], omitted: Omitted) -> None:
    """Raise `Malformed` if a remark is spelt almost like a key that the line leaves out."""
    for key in remarks:
        if meant := _misspelt(key, omitted.keys):
            raise Malformed(
                f"{brief(key)} is not a key of a log; is it {brief(meant)}?",
                fix=f"call it {brief(meant)}; {_KEEP}",
            )


def refuse_misplaced(remarks: Mapping[str, Any], omitted: Omitted) -> None:
    """Raise `Malformed` if a remark, or a key inside one, may hold what the line leaves out."""
    for key, value in _flattened(remarks):
        if objection := _objection(key, _kind(value, omitted.actions), omitted):
            raise Malformed(objection.cause, fix=f"{objection.fix}; {_KEEP}")


@lru_cache(4096)
def _misspelt(key: str, omitted: frozenset[str]) -> str:
    """A key for a time is left to `_time`, which looks at the value too."""
    if key.lower() in _LOGGING_WORDS:
        return ""
    spellings = {name: name for name in omitted - TIME_KEYS - {"format", "call"}}
    spellings |= {word: name for word, name in _OTHER_SPELLINGS.items() if name in omitted}
    near = get_close_matches(key[:40].lower(), sorted(spellings), 1, 0.75)
    return spellings[near[0]] if near else ""


def _kind(value: object, actions: Collection[str]) -> _Kind:
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float):
        is_date = isinstance(value, float) and _UNIX_TIMES[0] < value < _UNIX_TIMES[1]
        return "date" if is_date else "number"
    if not value:
        return "nothing"
    if isinstance(value, list | dict):
        items = value.values() if isinstance(value, dict) else value
        return "number" if all(isinstance(item, int | float) for item in items) else "other"
    text = str(value)
    if _DATE_AND_TIME.fullmatch(text):
        return "date"
    if _NUMBER_OR_TIME.search(text):
        return "number"
    if text.lower() in _FAILURE_WORDS or text.lower() == "timeout":
        return "failure"
    if actions and _among(text, actions):
        return "action"
    return "prose" if " " in text else "other"


def _flattened(remarks: Mapping[str, Any], depth: int = 1) -> Iterator[tuple[str, Any]]:
    """The keys of the objects in the remarks come too, and first, as they tell more."""
    for key, value in remarks.items():
        if type(value) is dict and depth < _DEEPEST:
            yield from _flattened(value, depth + 1)
        yield key, value


@lru_cache(4096)
def _objection(key: str, kind: _Kind, omitted: Omitted) -> _Objection | None:
    words = frozenset(word.lower() for word in _WORD.findall(key))
    return (
        _named_variable(key, omitted)
        or _named_argument(key, omitted)
        or _time(key, words, kind, omitted)
        or _outcome(key, words, kind, omitted)
        or _like_a_name(key, words, kind, omitted)
    )


def _named_variable(key: str, omitted: Omitted) -> _Objection | None:
    is_logging = key.rpartition(".")[2] in _LOGGING_WORDS  # as in "log.level"
    word = (key if is_logging else key.partition(".")[0]).partition("[")[0]
    if not (name := _among(word, omitted.variables)):
        return None
    return _Objection(
        f"{name} is a variable of the spec, so {brief(key)} belongs under `state`",
        f'write "state": {{"{name}": ...}}',
    )


def _named_argument(key: str, omitted: Omitted) -> _Objection | None:
    for kind, place, names in (
        ("parameter", "args", omitted.params),
        ("choice", "choices", omitted.choices),
    ):
        if name := _among(key, names):
            return _Objection(
                f"{name} is a {kind} of {omitted.action}, so {brief(key)} belongs under `{place}`",
                f'write "{place}": {{"{name}": ...}}',
            )
    return None


def _time(key: str, words: frozenset[str], kind: _Kind, omitted: Omitted) -> _Objection | None:
    if omitted.end and words & _END_WORDS and kind in ("number", "date"):
        return _Objection(f"{brief(key)} looks like the call's end", 'call it "end"')
    if not omitted.keys >= TIME_KEYS:
        return None
    plain = _plain(key)[:40]
    spellings = [word for word in (*TIME_KEYS, "timestamp") if word[0] == plain[:1]]
    is_named = (
        words & _TIME_WORDS
        or plain in _UNITS
        or (plain not in _LOGGING_WORDS and get_close_matches(plain, spellings, 1, 0.75))
        or (omitted.is_among_others and words & _COUNTER_WORDS)
    )
    if kind != "date" and not (kind == "number" and is_named and not words & _DURATION_WORDS):
        return None
    return _Objection(
        f"{brief(key)} looks like a time, and the line has no other",
        'call it "time", "start" and "end", or "clock", as --convert can',
    )


def _outcome(key: str, words: frozenset[str], kind: _Kind, omitted: Omitted) -> _Objection | None:
    if not omitted.action:
        if kind != "action":
            return None
        return _Objection(f"{brief(key)} seems to name the action", 'call it "action"')
    if omitted.result and (words & _RESULT_WORDS or _is_unfamiliar(words, kind)):
        return _Objection(
            f"{brief(key)} may be the result of {omitted.action}, which the line leaves out",
            'give the line its "result"',
        )
    has_failed = (
        (words & _FAILURE_WORDS and kind not in ("nothing", "false", "number"))
        or (words & _SUCCESS_WORDS and kind == "false")
        or (words & _STATUS_WORDS and kind == "failure")
    )
    if not (has_failed and omitted.outcome):
        return None
    return _Objection(
        f"{brief(key)} seems to say that the call has failed, but the line counts as a step",
        'say how it ended, with "refused", "raised", "result" or "end": null',
    )


def _like_a_name(
    key: str, words: frozenset[str], kind: _Kind, omitted: Omitted
) -> _Objection | None:
    """The objection to a key that only resembles a variable, or that may be any argument."""
    is_unfamiliar = _is_unfamiliar(words, kind)
    for name in omitted.variables if is_unfamiliar else ():
        is_in_key = words >= {word.lower() for word in _WORD.findall(name)} and len(name) > 1
        if is_in_key or get_close_matches(_plain(key)[:40], [_plain(name)], 1, 0.8):
            return _Objection(
                f"{brief(key)} looks like the variable {name}, which the line leaves out",
                f'write "state": {{"{name}": ...}}',
            )
    if omitted.params and (is_unfamiliar or words & _ARGUMENT_WORDS):
        return _Objection(
            f"{brief(key)} may be an argument of {omitted.action}, which the line leaves out",
            f'give {", ".join(omitted.params)} under "args"',
        )
    return None


def _is_unfamiliar(words: frozenset[str], kind: _Kind) -> bool:
    """Whether a remark could be any value of the spec, since nothing shows what it is."""
    is_familiar = words & _LOGGING_WORDS or words & _DURATION_WORDS or words & _TIME_WORDS
    return not is_familiar and kind not in ("prose", "date")


def _among(key: str, names: Collection[str]) -> str:
    """The name that a key is, but for case and punctuation."""
    return next((name for name in names if _plain(name) == _plain(key)), "")


def _plain(word: str) -> str:
    return re.sub(r"[\W_]", "", word).lower()
