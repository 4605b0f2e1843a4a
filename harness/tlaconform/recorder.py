"""Logging a real run of your code, for `tlaconform validate`."""

from __future__ import annotations

import functools
import inspect
import itertools
import json
import os
import threading
import time
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Self, TypeVar, cast

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import writing
from tlaconform.values.to_json import attributes_of, tagged_json

__all__ = ["RecordedCall", "Recorder"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Rejects = type[BaseException] | tuple[type[BaseException], ...]
_NOT_GIVEN: Any = object()
_call_numbers = itertools.count(1)
_recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()


@dataclass(slots=True)
class RecordedCall:
    """What the block of `Recorder.call` may set. It is written when the block ends."""

    result: object = _NOT_GIVEN
    state: object = None
    """All or some of the variables, or parts of them, just after the call's step."""
    choices: Mapping[str, object] | None = None


class Recorder:
    """Writes one run to a file, which it replaces unless it is to `append`.

        with Recorder("run.jsonl") as log:
            log.init({"items": []})
            with log.call("Get") as call:
                call.result = queue.get()

    Threads, tasks and processes may share one. Each line reaches the file at once, in one piece.
    """

    def __init__(self, path: str | os.PathLike[str], *, append: bool = False) -> None:
        self._where, self._path = Location(os.fspath(path)), os.path.abspath(path)
        self._lock = threading.Lock()
        with writing(self._where.file, "log"):
            if not append and os.path.isfile(path):
                os.truncate(path, 0)
            self._file = open(path, "ab", buffering=0)  # noqa: SIM115
        self._unwritten = b""
        """What the file has not taken, as when the disk is full. It is tried again first."""
        self._format = 0
        """The format that its lines so far have said the log is in."""
        self._has_calls = False
        _recorders.add(self)

    def init(self, state: object) -> None:
        """Record the initial state: a mapping or a dataclass with all or some of the variables."""
        line = _line(None, (), None, state)
        with self._lock:
            if self._format and not self._file.closed:
                message = "the initial state must come first"
                fix = "use a new Recorder for each run"
                raise TlaconformError(message, location=self._where, fix=fix)
            self._write(line)

    def step(
        self,
        action: str,
        *args: object,
        state: object = None,
        choices: Mapping[str, object] | None = None,
    ) -> None:
        """Record a step, with all of its arguments or none, and with the state after it.

        `choices` gives by name what the action picks with `\\E`. The step counts as taken now, so
        record it while you still hold the lock that guards it, or else use `call`.
        """
        with self._lock:
            line = _line(action, args, choices, state)
            if self._has_calls:
                line["start"] = line["end"] = time.time()
            self._write(line)

    @contextmanager
    def call(self, action: str, *args: object, rejects: _Rejects = ()) -> Iterator[RecordedCall]:
        """Record that the step is taken at some time during the block. That needs no lock.

        If the block raises one of `rejects`, the call is refused, so the spec must disable it. If
        it raises anything else or never ends, the step may be taken at any later time, or never.
        """
        line, call = _line(action, args, None, None), RecordedCall()
        name = f"{os.getpid()}-{next(_call_numbers)}"
        with self._lock:  # with this line, the log knows of the call even if the process is killed
            self._has_calls, start = True, time.time()
            self._write(line | {"call": name, "start": start, "end": None})
        try:
            yield call
        except rejects:
            self._end(name, start, call, {"refused": True})
            raise
        self._end(name, start, call, {} if call.result is _NOT_GIVEN else _result(call.result))

    def calls(self, action: str, *, rejects: _Rejects = ()) -> Callable[[_Function], _Function]:
        """A decorator that records each call of a function as `call` does, with its result.

        The action's arguments are the function's, but for `self`, `cls` and keyword-only ones.
        """

        def decorate(function: _Function) -> _Function:
            if isinstance(function, staticmethod | classmethod):
                return cast("_Function", type(function)(decorate(function.__func__)))
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                message = f"{function.__name__} is a generator, so its call ends before its work"
                raise TlaconformError(message, fix="use `with recorder.call(...)` inside it")
            signature, is_async = inspect.signature(function), inspect.iscoroutinefunction(function)

            @functools.wraps(function)
            def recorded(*args: Any, **keywords: Any) -> Any:
                given = _arguments(signature, args, keywords)
                with ExitStack() as running:
                    call = running.enter_context(self.call(action, *given, rejects=rejects))
                    call.result = result = function(*args, **keywords)
                    if is_async or isinstance(result, Coroutine):
                        return _finished(result, call, running.pop_all())
                return result

            @functools.wraps(function)
            async def awaited(*args: Any, **keywords: Any) -> Any:
                return await recorded(*args, **keywords)

            return cast("_Function", awaited if is_async else recorded)

        return decorate

    def close(self) -> None:
        with self._lock:
            if not self._file.closed:
                with writing(self._where.file, "log"), self._file:
                    self._flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process that is given the recorder adds to the same file."""
        return functools.partial(Recorder, append=True), (self._path,)

    def _end(self, name: str, start: float, call: RecordedCall, outcome: dict[str, Any]) -> None:
        ending = {"call": name, "end": max(start, time.time())} | outcome
        line = ending | _line(None, (), call.choices, call.state)
        with self._lock:
            if not self._file.closed:  # else it has not returned within the run
                self._write(line)

    def _write(self, line: dict[str, Any]) -> None:
        """A log says that it is in format 2 only once it needs to, so older readers can have it."""
        if self._file.closed:
            raise TlaconformError("this recorder is closed", location=self._where)
        needed = 2 if self._has_calls else 1
        data = json.dumps({"format": needed} | line if needed > self._format else line)
        self._unwritten += data.encode() + b"\n"
        self._format = needed
        with writing(self._where.file, "log"):
            self._flush()

    def _flush(self) -> None:
        while self._unwritten:
            self._unwritten = self._unwritten[self._file.write(self._unwritten) :]


def _reset_in_child() -> None:
    """A thread that was writing a line as the process was forked does not exist in the child."""
    for recorder in _recorders:
        recorder._lock, recorder._unwritten = threading.Lock(), b""


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_in_child)


def _line(
    action: str | None, args: Sequence[object], choices: object, state: object
) -> dict[str, Any]:
    line: dict[str, Any] = {} if action is None else {"action": action}
    if args:
        line["args"] = [tagged_json(arg, f"argument {n}") for n, arg in enumerate(args, 1)]
    for key, named in (("choices", choices), ("state", state)):
        if named is not None:
            line[key] = _by_name(named, key)
    return line


def _by_name(named: Any, what: str) -> dict[str, Any]:
    pairs = named.items() if isinstance(named, Mapping) else attributes_of(named)
    if pairs is None or not all(isinstance(name, str) for name, _ in pairs):
        raise TlaconformError(f"the {what} must be a mapping from names to values, or a dataclass")
    return {name: tagged_json(value, name) for name, value in pairs}


async def _finished(work: Awaitable[object], call: RecordedCall, running: ExitStack) -> object:
    """A call that has returned a coroutine is `running` until that has returned too."""
    with running:
        call.result = await work
    return call.result


def _result(result: object) -> dict[str, Any]:
    """A result that has no TLA+ meaning is an error only if `returns` is to judge it."""
    try:
        return {"result": tagged_json(result, "the result")}
    except TlaconformError as error:
        return {"result": {"#unknown": error.message}}


def _arguments(
    signature: inspect.Signature, args: Sequence[object], keywords: Mapping[str, object]
) -> list[object]:
    """The arguments of a call in the order of the parameters, without the keyword-only ones."""
    bound = signature.bind(*args, **keywords)
    bound.apply_defaults()
    is_method = next(iter(signature.parameters), "") in ("self", "cls")
    return [*bound.args[is_method:]]
