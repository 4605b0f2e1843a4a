"""What `validate` found, as text and as JSON data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tlaconform.errors import TlaconformError
from tlaconform.report.data import state_data, value_data
from tlaconform.report.text import counted, printable
from tlaconform.statespace.calls import Call, call_text
from tlaconform.validation.logs import Allowed, Unexplained, Validation
from tlaconform.values.model import Value
from tlaconform.values.show import show

FORMAT = 1
_WIDTH = 200
"""The most that is shown of one value."""
_SHOWN, _STORED = 12, 1000
"""The most items of a list in the text, and in the JSON."""
_HEADLINES = {
    "init": "this is not an initial state of the spec",
    "disabled": "the spec does not allow {} here",
    "state": "the spec does not allow {} to end in this state",
}


def validation_text(result: Validation) -> str:
    failure, lines = result.unexplained, []
    if failure:
        lines += [*_failure(result.log, failure), ""]
    if result.hidden:
        lines.append(f"note: the log never gives {', '.join(result.hidden)}")
    lines += [f"note: {notice}" for notice in result.notices]
    if failure:
        said = f"does not allow line {failure.line} of {result.log}"
        lines.append(f"disagree: {result.module} {said}, after {counted(result.checked, 'line')}")
    else:
        lines.append(f"agree: {result.module} allows {result.log}, {counted(result.lines, 'line')}")
    return printable("\n".join(lines))


def _failure(log: str, failure: Unexplained) -> Iterator[str]:
    step = _call(failure.call) if failure.call else "any step"
    yield f"{log}:{failure.line}: {_HEADLINES[failure.kind].format(step)}"
    yield from _listed(
        [
            f"{each.path}: the log has {_shown(each.actual)}, the spec {_shown(each.expected)}"
            for each in failure.differences
        ],
        "  ",
    )
    if failure.before:
        count = len(failure.before)
        yield "  the state before" + (f", one of {count:,} that fit the log:" if count > 1 else ":")
        yield from (f"    {name} = {_shown(value)}" for name, value in failure.before[0].items())
    yield "  allowed there:" if failure.allowed else "  the spec allows no step there"
    yield from _listed([*map(_allowed, failure.allowed[:_SHOWN])], "    ", len(failure.allowed))


def _listed(texts: list[str], indent: str, count: int = 0) -> Iterator[str]:
    yield from (indent + text for text in texts[:_SHOWN])
    if (more := max(count, len(texts)) - _SHOWN) > 0:
        yield f"{indent}and {more:,} more"


def _allowed(allowed: Allowed) -> str:
    if allowed.call is None:
        return _assignments(allowed.state.items())
    changes = _assignments((name, allowed.state[name]) for name in allowed.changed)
    return f"{_call(allowed.call)} -> {changes or 'no change'}"


def _call(call: Call) -> str:
    name, args = call.action
    chosen = _assignments(each for each in call.choices if each[1] not in args)
    return call_text(name, args, _WIDTH) + (f" with {chosen}" if chosen else "")


def _assignments(pairs: Iterable[tuple[str, Value]]) -> str:
    return ", ".join(f"{name} = {_shown(value)}" for name, value in pairs)


def _shown(value: Value | None) -> str:
    return "nothing" if value is None else show(value, _WIDTH)


def validation_data(result: Validation | TlaconformError) -> dict[str, Any]:
    if isinstance(result, TlaconformError):
        return {"format": FORMAT, "verdict": "error", "error": str(result)}
    return {
        "format": FORMAT,
        "verdict": result.verdict,
        "log": result.log,
        "module": result.module,
        "tool": result.tool,
        "lines": result.lines,
        "checked": result.checked,
        "hidden": list(result.hidden),
        "notices": list(result.notices),
        "unexplained": result.unexplained and _failure_data(result.unexplained),
    }


def _failure_data(failure: Unexplained) -> dict[str, Any]:
    return {
        "line": failure.line,
        "kind": failure.kind,
        **_call_data(failure.call),
        "differences": [
            {
                "path": each.path,
                "expected": value_data(each.expected),
                "actual": value_data(each.actual),
            }
            for each in failure.differences
        ],
        "before": [*map(state_data, failure.before[:_STORED])],
        "allowed_count": len(failure.allowed),
        "allowed": [
            _call_data(each.call) | {"state": state_data(each.state)}
            for each in failure.allowed[:_STORED]
        ],
    }


def _call_data(call: Call | None) -> dict[str, Any]:
    if call is None:
        return {"action": None, "args": [], "choices": {}}
    name, args = call.action
    return {
        "action": name,
        "args": [*map(value_data, args)],
        "choices": state_data(dict(call.choices)),
    }
