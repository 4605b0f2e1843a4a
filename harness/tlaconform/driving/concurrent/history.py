"""What one run of concurrent calls showed, read as values of the spec."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple, cast

from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import ReadingFailed
from tlaconform.drivers.results import Results
from tlaconform.judging.excerpt import Excerpt
from tlaconform.scheduling.calls import CallLog, MadeCall
from tlaconform.scheduling.choosers import Chooser
from tlaconform.scheduling.timeline import Entry
from tlaconform.statespace.calls import Valuation
from tlaconform.values.model import Opaque, Value
from tlaconform.worlds.events import ConcurrentMove, ConcurrentMoves

Threads = tuple[tuple[Move, ...], ...]
"""The moves that each thread or task makes."""


def distinct_moves(threads: Threads) -> list[Move]:
    """An excerpt numbers the calls by their positions in this list."""
    return [*dict.fromkeys(move for moves in threads for move in moves)]


class Operation(NamedTuple):
    """One call that has begun."""

    call: int
    """Its number in the excerpt."""
    name: str
    """Its text, with the thread that made it."""
    observation: Observation
    began: int
    ended: int | None
    woken_late: int | None = None
    """When a long time-out of its own woke it, if nothing else did."""

    def follows(self, other: Operation) -> bool:
        """Whether every order must have the other call first."""
        return other.ended is not None and other.ended < self.began


@dataclass
class History:
    """All that one run of concurrent calls showed."""

    made: list[MadeCall]
    timeline: list[Entry]
    operations: list[Operation] = field(default_factory=list)
    """Those that have not ended cancelled."""
    optional: list[Operation] = field(default_factory=list)
    """Those that may or may not have taken their steps, at any time after they began."""
    state: Valuation | None = None
    """What `state()` gave at the end; None if it failed."""
    failure: Observation | None = None
    """What went wrong outside the calls: in `state()`, `close()` or the background."""

    @property
    def waiting(self) -> list[Operation]:
        return [operation for operation in self.operations if operation.ended is None]

    @property
    def error(self) -> BaseException | None:
        """The first exception that is no refusal."""
        seen = [*(operation.observation for operation in self.operations), self.failure]
        return next((e.error for e in seen if e and e.error and not e.is_refusal), None)

    @property
    def is_sequential(self) -> bool:
        """Whether each call ended, uncancelled, before the next began."""
        calls = self.operations
        has_gaps = all(map(Operation.follows, calls[1:], calls))
        return has_gaps and len(calls) == len(self.made) and not self.waiting

    def variants(self) -> Iterator[History]:
        """One for each choice of the optional calls that have taken their steps."""
        if not self.optional:
            yield self
            return
        for count in range(len(self.optional) + 1):
            for chosen in combinations(self.optional, count):
                operations = sorted([*self.operations, *chosen], key=lambda call: call.began)
                yield replace(self, operations=operations, optional=[])

    def before_time_out(self, late: Operation) -> History:
        """The run up to the time-out that woke a call. The others that had begun are optional."""
        instant = cast("int", late.woken_late)
        begun = [call for call in self.operations if call is not late and call.began < instant]
        ended = [call for call in begun if call.ended is not None and call.ended < instant]
        optional = [_optional(call, instant) for call in begun if call not in ended]
        optional += (call for call in self.optional if call.began < instant)
        waiting = late._replace(observation=Observation(is_waiting=True), ended=None)
        return History(self.made, self.timeline, [*ended, waiting], optional)


def _optional(call: Operation, end: int) -> Operation:
    return call._replace(observation=Observation(), ended=end)


class ConcurrentCaller:
    """Makes an event of some concurrent calls, and a history of what that event has shown."""

    def __init__(
        self,
        threads: Threads,
        excerpt: Excerpt,
        results: Results,
        read_state: Callable[[object], Valuation],
        texts: Sequence[str] = (),
    ) -> None:
        """`texts` are what to call the distinct moves, if not as the spec does."""
        self._threads, self._results, self._read_state = threads, results, read_state
        self._has_internal_steps = excerpt.internal is not None
        self._numbers = {move: number for number, move in enumerate(distinct_moves(threads))}
        texts = texts or [move.step({}).text(40) for move in self._numbers]
        self._texts = dict(zip(self._numbers, texts, strict=True))
        calls = {
            move: ConcurrentMove(
                move, self._texts[move], partial(self._read, move, excerpt.results_of(number))
            )
            for move, number in self._numbers.items()
        }
        self._calls = [[calls[move] for move in moves] for moves in threads]

    def event(self, chooser: Chooser, patience: int) -> ConcurrentMoves:
        return ConcurrentMoves(self._calls, chooser, patience, self._has_internal_steps)

    def history_of(self, observation: Observation) -> History:
        """What that event has shown. Ask before the driver is closed, which may alter it."""
        log = cast("CallLog", observation.result)
        history = History(log.calls, log.timeline)
        uncancelled = (call for call in log.calls if not call.is_cancelled)
        history.operations = [self._operation(call, log.names) for call in uncancelled]
        history.optional = [
            _optional(self._operation(call, log.names), len(log.timeline))
            for call in log.calls
            if call.is_cancelled and self._move_of(call).may_outlive_cancellation
        ]
        try:
            if observation.error is None:
                history.state = self._read_state(observation.state)
            else:
                history.failure = observation
        except ReadingFailed as failure:
            history.failure = Observation(error=failure.args[0], is_state_at_fault=True)
        return history

    def _move_of(self, made: MadeCall) -> Move:
        return self._threads[made.thread][made.position]

    def _operation(self, made: MadeCall, names: Sequence[str]) -> Operation:
        """A call that gives up after a time-out must have been disabled then, or later.

        Else a lost wake-up would pass for a refusal at the call's beginning.
        """
        move = self._move_of(made)
        is_refusal = isinstance(made.error, move.refusals)
        observation = Observation(
            None, made.result, made.error, is_refusal, is_waiting=made.ended is None
        )
        began = max(made.began, made.timed_out) if is_refusal and move.blocks else made.began
        name = f"{self._texts[move]} of {names[made.thread]}"
        woken_late = made.woken_late if made.error is None else None
        return Operation(self._numbers[move], name, observation, began, made.ended, woken_late)

    def _read(self, move: Move, expected: set[Value], result: object) -> Value | None:
        if not expected:
            return None
        try:
            return self._results.read(result, move, expected)
        except ReadingFailed:  # so it is none of the results that single calls have had
            return Opaque(f"a {type(result).__name__}")
