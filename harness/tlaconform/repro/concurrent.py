"""What a repro test of a `race` or of `stuck` calls uses."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain
from typing import Any

import pytest

from tlaconform.drivers.moves import Move
from tlaconform.drivers.observer import Observer
from tlaconform.drivers.results import Results
from tlaconform.driving.concurrent.history import ConcurrentCaller, History
from tlaconform.driving.concurrent.repetition import verdicts
from tlaconform.driving.loop import Stepper
from tlaconform.judging.excerpt import INTERNAL_CALL, Excerpt, ExcerptStep
from tlaconform.judging.mismatch import MEANINGS
from tlaconform.report import timelines
from tlaconform.report.text import printable
from tlaconform.repro.code import Code, require_success
from tlaconform.repro.literals import State, valuation_of, value_of
from tlaconform.scheduling.choosers import Chooser
from tlaconform.statespace.calls import Frame, Valuation
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import Edge
from tlaconform.worlds.events import AgreedMoves, Start

__tracebackhide__ = True


@dataclass(frozen=True)
class Call:
    """A method of the driver with its arguments."""

    method: str
    args: Sequence[object] = ()
    _: KW_ONLY
    choices: State = field(default_factory=dict)
    actions: Sequence[str] = ()
    """Its action and the definitions above that, under which `rejects` may list it."""
    blocks: bool = False
    cancels: bool = False
    either: bool = False
    """If it ends cancelled, it may have taken its step."""


class ConcurrentCode(Code):
    """The implementation, under the scheduler."""

    def run_concurrently(
        self,
        state: State,
        *,
        calls: Mapping[str, Call],
        threads: Sequence[Sequence[str]],
        schedule: Sequence[Sequence[int]],
        states: Sequence[State],
        starts: Sequence[int],
        steps: Sequence[Sequence[Any]],
        before: Sequence[str] = (),
        restore: bool = False,
        must_end: Sequence[Sequence[Any]] = (),
    ) -> None:
        """Fail unless some order of the threads' calls is a path of `steps`, on every schedule.

        A step has a source among the `states`, a call or None if it is internal, a target, and
        perhaps a result. `must_end` has states and calls that may not wait there, though disabled.
        """
        self._initial, self._is_scheduled = valuation_of(state), True
        names, visible = [*dict.fromkeys(chain(*threads))], [*map(valuation_of, states)]
        with self.start(state, restore=restore):
            moves = {name: self._described_move(call) for name, call in calls.items()}
            read_state = self._state_reader(graph := self._graph(visible))
        blocking = [number for number, name in enumerate(names) if moves[name].blocks]
        labels = [number for number, name in enumerate(names) if moves[name].label]
        table = (_excerpt_step(number, step, names) for number, step in enumerate(steps))
        excerpt = Excerpt(tuple(starts), dict(enumerate(visible)), table, blocking, labels)
        excerpt.must_end.update((state, names.index(name)) for state, name in must_end)
        lanes = tuple(tuple(moves[name] for name in thread) for thread in threads)
        caller = ConcurrentCaller(lanes, excerpt, Results(graph, (), self._none), read_state, names)
        world, start = self._world, Start(0, restore, is_compared=False)
        prelude = AgreedMoves([moves[name] for name in before], [(0,)] * len(before))

        def history_on(chooser: Chooser, patience: int) -> History | None:
            with Stepper(world) as driver:
                require_success(driver.step(start))
                if before:
                    require_success(driver.step(prelude))
                require_success(shown := world.observe())
                if not excerpt.fitting(read_state(shown.state), starts):
                    return None
                history = caller.history_of(driver.step(caller.event(chooser, patience)))
            history.failure = history.failure or driver.close_failure
            return history

        has_run, choices = False, tuple((point, option) for point, option in schedule)
        with self._running(), ExitStack() as stack:
            stack.callback(world.shut_down)
            for kind, timeline, orders in verdicts(history_on, excerpt, choices):
                has_run = True
                if kind:
                    lines = [*timelines.columns(timeline), *timelines.order_lines(orders[:6])]
                    pytest.fail(printable("\n".join([MEANINGS[kind], *lines])))
        if not has_run:
            pytest.skip("the code chose another result on the way to the concurrent calls")

    def _described_move(self, call: Call) -> Move:
        move = (
            self._move(call.method, call.args, call.choices) if call.method else Move(0, Frame(""))
        )
        move.refusals = self._refusals(call.actions)
        move.blocks, move.is_cancellable = call.blocks, call.cancels
        move.may_outlive_cancellation = call.either
        return move

    def _state_reader(self, graph: Graph) -> Callable[[object], Valuation]:
        shown, states = self._world.observe().state, range(graph.state_count)
        observer = Observer(self._driver, graph, shown, self._ignore, self._none, has_results=True)
        return lambda later: observer.valuation(observer.read(later, states, to_show=True))


def _excerpt_step(number: int, step: Sequence[Any], names: list[str]) -> ExcerptStep:
    source, name, target, *result = step
    call = INTERNAL_CALL if name is None else names.index(name)
    return ExcerptStep(call, Edge(number, source, call, target), *map(value_of, result))
