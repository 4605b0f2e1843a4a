"""What `validate` found, as text and as JSON data."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from tlaconform.checking.mismatch import Alternative, Mismatch
from tlaconform.errors import TlaconformError
from tlaconform.report.data import state_data, value_data, why_data
from tlaconform.report.text import counted, printable
from tlaconform.report.why import why_lines
from tlaconform.statespace.calls import Call, Step, call_text
from tlaconform.validation.logs import Validation
from tlaconform.values.compare import for_reading
from tlaconform.values.model import Value
from tlaconform.values.show import show

FORMAT = 1
_WIDTH = 200
"""The most that is shown of one value."""
_SHOWN, _STORED = 12, 1000
"""The most items of a list in the text, and in the JSON."""
_HEADLINES = {
    "init": "this is not an initial state of the spec",
    "accepted": "the spec does not allow {} here",
    "state": "the spec does not allow {} to end in this state",
}


def validation_text(result: Validation) -> str:
    failure, lines = result.mismatch, []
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


def _failure(log: str, failure: Mismatch) -> Iterator[str]:
    step = _call(failure.trace[0]) if failure.trace else "any step"
    yield f"{log}:{failure.line}: {_HEADLINES[failure.kind].format(step)}"
    yield from _listed(
        [
            f"{each.path}: the log has {_shown(each.actual)}, the spec {_shown(each.expected)}"
            for each in for_reading(failure.differences)
        ],
        "  ",
    )
    yield from (f"  {line}" for line in why_lines(failure.why))
    if failure.candidates:
        count = len(failure.candidates)
        yield "  the state before" + (f", one of {count:,} that fit the log:" if count > 1 else ":")
        yield from (
            f"    {name} = {_shown(value)}" for name, value in failure.candidates[0].items()
        )
    yield "  allowed there:" if failure.alternatives else "  the spec allows no step there"
    yield from _listed(
        [*map(_allowed, failure.alternatives[:_SHOWN])], "    ", len(failure.alternatives)
    )


def _listed(texts: list[str], indent: str, count: int = 0) -> Iterator[str]:
    yield from (indent + text for text in texts[:_SHOWN])
    if (more := max(count, len(texts)) - _SHOWN) > 0:
        yield f"{indent}and {more:,} more"


def _allowed(allowed: Alternative) -> str:
    if allowed.call is None:
        return _assignments(allowed.state.items())
    changes = _assignments((name, allowed.state[name]) for name in allowed.changed)
    return f"{_call(_as_step(allowed.call))} -> {changes or 'no change'}"


def _as_step(call: Call) -> Step:
    return Step(*call.action, choices=call.choices)


def _call(step: Step) -> str:
    chosen = _assignments(each for each in step.choices if each[1] not in step.args)
    return call_text(step.action, step.args, _WIDTH) + (f" with {chosen}" if chosen else "")


def _assignments(pairs: Iterable[tuple[str, Value | None]]) -> str:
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
        "unexplained": result.mismatch and _failure_data(result.mismatch),
    }


def _failure_data(failure: Mismatch) -> dict[str, Any]:
    return {
        "line": failure.line,
        "kind": "disabled" if failure.kind == "accepted" else failure.kind,
        **_call_data(next(iter(failure.trace), None)),
        "differences": [
            {
                "path": each.path,
                "expected": value_data(each.expected),
                "actual": value_data(each.actual),
            }
            for each in failure.differences
        ],
        **why_data(failure.why),
        "before": [*map(state_data, failure.candidates[:_STORED])],
        "allowed_count": len(failure.alternatives),
        "allowed": [
            _call_data(each.call and _as_step(each.call)) | {"state": state_data(each.state)}
            for each in failure.alternatives[:_STORED]
        ],
    }


def _call_data(step: Step | None) -> dict[str, Any]:
    if step is None:
        return {"action": None, "args": [], "choices": {}}
    return {
        "action": step.action,
        "args": [*map(value_data, step.args)],
        "choices": {name: value_data(value) for name, value in step.choices},
    }
