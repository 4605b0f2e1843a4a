"""Logging a real run of your code, for `tlaconform validate`."""

from __future__ import annotations

import concurrent.futures
import functools
import inspect
import itertools
import json
import math
import os
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar, cast

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import writing
from tlaconform.outputs import LOG, require_replaceable
from tlaconform.values.to_json import attributes_of, tagged_json

__all__ = ["RecordedCall", "Recorder"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Exceptions = type[BaseException] | tuple[type[BaseException], ...]
_NOT_GIVEN: Any = object()
_FORMAT = 2
_UNKNOWN = TimeoutError, ConnectionError, concurrent.futures.CancelledError
"""After these the step may have been taken, or may yet be. So it is after any that is no
`Exception`, such as a task's cancellation."""
_LONGEST_EXCEPTION = 500
_LOST = "#lost"
"""The key of a line that says why the log is not whole."""
_REPLACED = "its file was replaced during the run; a second Recorder of a file needs append=True"
_call_numbers = itertools.count(1)
_recorders: weakref.WeakSet[Recorder] = weakref.WeakSet()


class _Clock:
    """The time of day, but always later than when it was last asked.

    Equal times order nothing, so a coarse clock, or one that is set back, would lose the order of
    the lines. The recorders of a process share one, which keeps the order between their logs too.
    """

    def __init__(self) -> None:
        self.lock, self._latest = threading.Lock(), 0.0

    def now(self) -> float:
        with self.lock:
            self._latest = max(time.time(), math.nextafter(self._latest, math.inf))
            return self._latest


_clock = _Clock()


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
        self._lock = threading.RLock()
        require_replaceable(Path(path), LOG, "the recorder")
        with writing(self._where.file, "log"):
            if not append and os.path.isfile(path):
                os.truncate(path, 0)
            self._file = open(path, "ab", buffering=0)  # noqa: SIM115
        self._unwritten = b""
        """What the file has not taken, as when the disk is full. It is tried again first."""
        self._has_lines = False
        self._size = 0
        """That of the file after the latest line. It shrinks only if the file is replaced."""
        _recorders.add(self)

    def init(self, state: object) -> None:
        """Record the initial state: a mapping or a dataclass with all or some of the variables."""
        line = self._line("Init", (), None, state)
        del line["action"]
        with self._lock:
            if self._has_lines and not self._file.closed:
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

        `choices` gives by name what the action picks with `\\E`. The step counts as taken now. So
        record it before its effects leave the node, as by a send or an unlock, or else use `call`.
        """
        with self._lock:
            line, now = self._line(action, args, choices, state), _clock.now()
            self._write(line | {"start": now, "end": now})

    def call(
        self, action: str, *args: object, rejects: _Exceptions = (), unknown: _Exceptions = ()
    ) -> AbstractContextManager[RecordedCall]:
        """Record that the step is taken at some time during the block. That needs no lock.

        If the block raises one of `rejects`, the call is refused, so the spec must disable it. If
        it raises one of `unknown`, times out, loses a connection, is cancelled or never ends, the
        step may be taken at any later time, or never. With any other exception it has crashed.
        """
        return self._call(action, args, rejects, unknown, ())

    def calls(
        self, action: str, *, rejects: _Exceptions = (), unknown: _Exceptions = ()
    ) -> Callable[[_Function], _Function]:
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
            unlogged = _required_keywords(signature)

            @functools.wraps(function)
            def recorded(*args: Any, **keywords: Any) -> Any:
                given = _arguments(signature, args, keywords)
                with ExitStack() as running:
                    recording = self._call(action, given, rejects, unknown, unlogged)
                    call = running.enter_context(recording)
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

    @contextmanager
    def _call(
        self,
        action: str,
        args: Sequence[object],
        rejects: _Exceptions,
        unknown: _Exceptions,
        unlogged: Sequence[str],
    ) -> Iterator[RecordedCall]:
        """`unlogged` names what the function was given besides, so that `validate` knows of it."""
        line, call = self._line(action, args, None, None), RecordedCall()
        if unlogged and not args:
            line["keywords"] = unlogged
        name = f"{os.getpid()}-{next(_call_numbers)}"
        with self._lock:  # with this line, the log knows of the call even if the process is killed
            self._write(line | {"call": name, "start": _clock.now(), "end": None})
        try:
            yield call
        except BaseException as error:
            if _is_refusal(error, rejects, unknown):
                self._end(action, name, call, {"refused": True})
            elif not _leaves_outcome_open(error, unknown):
                self._end(action, name, RecordedCall(), {"raised": _described(error)})
            raise
        self._end(action, name, call, {} if call.result is _NOT_GIVEN else _result(call.result))

    def _end(self, action: str, name: str, call: RecordedCall, outcome: dict[str, Any]) -> None:
        ending = {"call": name, "end": _clock.now()} | outcome
        line = ending | self._line(action, (), call.choices, call.state)
        del line["action"]
        with self._lock:
            if not self._file.closed:  # else it has not returned within the run
                self._write(line)

    def _line(
        self, action: str, args: Sequence[object], choices: object, state: object
    ) -> dict[str, Any]:
        """The code may swallow an error of ours, so the log says too that a line is missing."""
        try:
            return _line(action, args, choices, state)
        except TlaconformError as error:
            with self._lock:
                if not self._file.closed:
                    cause = f"{action} could not be recorded: {error.message}"
                    self._write({"action": action, _LOST: cause})
            raise

    def _write(self, line: dict[str, Any]) -> None:
        if self._file.closed:
            raise TlaconformError("this recorder is closed", location=self._where)
        data = json.dumps(line if self._has_lines else {"format": _FORMAT} | line)
        self._unwritten += data.encode() + b"\n"
        self._has_lines = True
        with writing(self._where.file, "log"):
            self._flush()

    def _flush(self) -> None:
        if self._unwritten and os.fstat(self._file.fileno()).st_size < self._size:
            self._unwritten += json.dumps({_LOST: _REPLACED}).encode() + b"\n"
        while self._unwritten:
            self._unwritten = self._unwritten[self._file.write(self._unwritten) :]
        self._size = os.fstat(self._file.fileno()).st_size


def _reset_in_child() -> None:
    """A thread that was writing a line as the process was forked does not exist in the child."""
    _clock.lock = threading.Lock()
    for recorder in _recorders:
        recorder._lock, recorder._unwritten = threading.RLock(), b""


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_in_child)


def _line(action: str, args: Sequence[object], choices: object, state: object) -> dict[str, Any]:
    line: dict[str, Any] = {"action": action}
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


def _is_refusal(error: BaseException, rejects: _Exceptions, unknown: _Exceptions) -> bool:
    """Where it is one of both, the narrower class counts."""
    kinds = unknown if isinstance(unknown, tuple) else (unknown,)
    narrower = tuple(kind for kind in kinds if issubclass(kind, rejects))
    return isinstance(error, rejects) and not isinstance(error, narrower)


def _leaves_outcome_open(error: BaseException, unknown: _Exceptions) -> bool:
    if isinstance(error, (_UNKNOWN, unknown)) or not isinstance(error, Exception):
        return True
    parts = error.exceptions if isinstance(error, ExceptionGroup) else ()
    return bool(parts) and all(_leaves_outcome_open(part, unknown) for part in parts)


def _described(error: BaseException) -> str:
    """Its type, with its module unless it is built in, and its message."""
    lines = traceback.format_exception_only(error)
    text = next(line for line in lines if not line.startswith(" "))
    # A class of a C module such as `_queue` is known by the public module.
    if type(error).__module__ in sys.stdlib_module_names:
        text = text.removeprefix("_")
    return text.strip()[:_LONGEST_EXCEPTION]


def _required_keywords(signature: inspect.Signature) -> list[str]:
    parameters = signature.parameters.values()
    return [p.name for p in parameters if p.kind is p.KEYWORD_ONLY and p.default is p.empty]


def _arguments(
    signature: inspect.Signature, args: Sequence[object], keywords: Mapping[str, object]
) -> list[object]:
    """The arguments of a call in the order of the parameters, without the keyword-only ones."""
    bound = signature.bind(*args, **keywords)
    bound.apply_defaults()
    is_method = next(iter(signature.parameters), "") in ("self", "cls")
    return [*bound.args[is_method:]]
