"""What keeps logs from agreeing, though the spec may allow an order of their lines."""

from __future__ import annotations

import builtins
from collections.abc import Iterable

from tlaconform.errors import TlaconformError
from tlaconform.validation.lines import Line
from tlaconform.validation.reading import Reading


def refuse_unclear_exceptions(lines: Iterable[Line]) -> None:
    """Only Python's own exceptions, but for those of input and output, are held against the code.

    Any other may be a library's word for a time-out, after which the step may yet be taken.
    """
    for line in (line for line in lines if line.raised):
        kind = getattr(builtins, _exception_name(line), None)
        if not isinstance(kind, type) or issubclass(kind, OSError | EOFError):
            raise _crashed(line, "and nothing says what that means")


def refuse_doubtful_agreement(reading: Reading) -> None:
    """Call it once the spec has explained all the lines. A disagreement would stand as it is."""
    logs = reading.logs
    for line in (line for log in logs for line in log.steps if line.raised):
        raise _crashed(line, "which may be a refusal, as the spec disables the call there")
    for line in reading.lacking_results:
        assert line.call is not None
        raise TlaconformError(
            f"`returns` is to judge {line.call.action}, but none of its lines has a `result`",
            location=line.location,
            fix='log the "result", as by setting `call.result`; or leave it out of `returns`',
        )
    steps = (line for log in logs for line in log.steps if not line.never_returned)
    if not any(line.call or line.state for line in steps):
        raise TlaconformError(
            "the run has its initial state, but no step that has ended",
            location=next(log.initial.location for log in logs if log.initial),
            fix="log the steps of the run",
        )


def advice_on_exception(line: Line) -> str:
    name = _exception_name(line)
    return (
        f"if it is how the code refuses a call, record the call with rejects={name};"
        f" if it leaves the outcome open, as a time-out does, record it with unknown={name}"
    )


def _crashed(line: Line, doubt: str) -> TlaconformError:
    assert line.call is not None
    return TlaconformError(
        f"{line.call.action} raised {_exception_name(line)}, {doubt}",
        location=line.location,
        detail=line.raised[:500],
        fix=f"{advice_on_exception(line)}; else mend the code",
    )


def _exception_name(line: Line) -> str:
    return line.raised.partition(":")[0][:100]
