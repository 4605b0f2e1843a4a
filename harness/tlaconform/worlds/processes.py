"""The world of PlusCal processes: a step lets one of them run on to its next label."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, cast

from tlaconform.drivers.awaiting import settled
from tlaconform.drivers.callables import Parameters
from tlaconform.drivers.labels import PC, PROCESS, Markers, label_actions
from tlaconform.drivers.markers import line_hook
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.scheduling.calls import PlannedCall
from tlaconform.scheduling.processes import LineHook, Pause, TaskProcess, ThreadProcess
from tlaconform.scheduling.timeline import Entry, last_place
from tlaconform.scheduling.timers import THOROUGH
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Fn, Value, entries, function
from tlaconform.values.records import fields_of
from tlaconform.values.show import show, sort_key
from tlaconform.worlds.events import ConcurrentMove
from tlaconform.worlds.jobs import HOME, location_of
from tlaconform.worlds.scheduled import (
    ScheduledWorld,
    Stalled,
    patience_of_call,
)

_FIRST_THREAD = HOME + 1000


class ProcessWorld(ScheduledWorld):
    """A process that waits is held where it is, so the driver can be used on after that.

    A process goes by its identifier in `pc`, or by None if the algorithm has only one.
    """

    def __init__(self, *parts: Any, step_timeout: float, markers: Markers) -> None:
        super().__init__(*parts, step_timeout=step_timeout)
        self.markers = markers
        self._processes: dict[Value | None, ThreadProcess] = {}
        self._timeline: list[Entry] = []

    def labels(self, graph: Graph, files: Mapping[str, str]) -> dict[str, str]:
        return label_actions(self._driver_class.factory, self.markers, graph, files)

    def is_step_of_process(self, action: str) -> bool:
        marked = (marker.label for in_file in self.markers.values() for marker in in_file)
        has_method = PC in self._space.variables and hasattr(self.driver, action)
        return action.rpartition("!")[2] in marked or not has_method

    @property
    def can_restore(self) -> bool:
        """No thread can be put in the middle of a function."""
        return False

    def _start(self, state: int, restored: bool = False) -> Observation | None:
        return super()._start(state) or self._start_processes(state)

    def _start_watched(self, state: int) -> Observation | list[str]:
        read = super()._start_watched(state)
        return (isinstance(read, list) and self._start_processes(state)) or read

    def observe(self, result: object = None) -> Observation:
        """The state, with where the processes are as `pc`."""
        observation = super().observe(result)
        observation.timeline = tuple(self._timeline)
        if observation.error is not None or PC not in self._space.variables:
            return observation
        shown: Any = observation.state
        if (fields := fields_of(cast("Any", type(shown)))) is not None:
            shown = {field.name: getattr(shown, field.name) for field in fields}
        if isinstance(shown, Mapping):
            labels = {key: process.label for key, process in self._processes.items()}
            observation.state = {**shown, PC: labels[None] if None in labels else function(labels)}
        return observation

    def _call(self, move: Move, state: int, must_wait: bool) -> Observation:
        if not move.label:
            return super()._call(move, state, must_wait)
        self._beat(state, move.call)
        return self._step(move, must_wait) or self.observe()

    def _call_agreed(self, moves: Sequence[Move], state: int) -> tuple[int, Observation] | None:
        for index, move in enumerate(moves):
            self._beat(state, move.call)
            if move.label and (failure := self._step(move, False)):
                return index, failure
            if not move.label and (raised := super()._call_agreed([move], state)):
                return index, raised[1]
        return None

    def _planned(self, call: ConcurrentMove) -> PlannedCall:
        """A thread or a task of ours stands for the process: it lets it go on, and waits for it."""
        move, text, read = call
        if not move.label:
            return super()._planned(call)
        if (key := self._key_of(move)) not in self._processes:
            self._start_process(key)
        name = self._processes[key].actor.name
        return PlannedCall(
            text, lambda: self._processes[self._key_of(move)].step(), read, caller=name
        )

    def close(self, state: int) -> Observation | None:
        self._has_waiting_calls |= any(not e.actor.is_done for e in self._processes.values())
        self._processes = {}
        return super().close(state)

    def _start_processes(self, state: int) -> Observation | None:
        self._processes, self._timeline = {}, []
        pc = self._space.valuation(state).get(PC)
        keys: list[Value | None] = [] if pc is None else [None]
        if isinstance(pc, Fn | tuple):
            keys = [*sorted((key for key, _ in entries(pc)), key=sort_key)]
        return next(filter(None, map(self._start_process, keys)), None)

    def _start_process(self, key: Value | None) -> Observation | None:
        """Let a new process run up to its first label."""
        method = getattr(self.driver, PROCESS)
        parameters = Parameters(method, self._none)
        if (first := parameters.at(0)) is not None:
            method = partial(method, None if key is None else parameters.converter(first.name)(key))
        is_task = inspect.iscoroutinefunction(method)
        process = (TaskProcess if is_task else ThreadProcess)(
            self._jobs.threads,
            _FIRST_THREAD + len(self._processes),
            "the process" if key is None else f"process {show(key, 40)}",
            method,
            self._find_labels,
        )
        self._processes[key] = process
        if not self._advance(process, THOROUGH):
            message = f"{process.actor.name} waits for ever before its first label"
            fix = "put the first marker above that line"
            where = location_of(last_place(self._timeline, process.actor.name))
            return Observation(error=Stalled(message, location=where, fix=fix))
        return None if process.error is None else Observation(error=process.error)

    def _step(self, move: Move, must_wait: bool) -> Observation | None:
        """Let a process go on. There is something to observe only if it waits or raises."""
        key = self._key_of(move)
        if key not in self._processes and (failure := self._start_process(key)):
            return failure
        process = self._processes[key]
        name = process.actor.name
        self._timeline.append(Entry(name, "takes", text=move.label))
        if process.actor.is_done or self._advance(process, patience_of_call(must_wait)):
            return None if process.error is None else self._after_error(move, process.error)
        waits = Entry(name, "still waits", last_place(self._timeline, process.actor.name))
        observation = self._observe_waiting(*self._timeline, waits)
        others = (other for other in self._processes.values() if other is not process)
        observation.yields_to_another = any(other.is_woken for other in others)
        return observation

    def _advance(self, process: ThreadProcess, patience: int) -> bool:
        """Say whether the process has got to a label or to its end."""
        self._jobs.threads.scheduler.timeline = events = list[Entry]()
        if isinstance(process, TaskProcess):
            self._jobs.attempt(lambda: settled(process.advance()), HOME, patience)
        else:
            process.release()
            with self._jobs.naming_unseen_waits():
                self._jobs.threads.run(lambda: process.has_arrived, patience)
        process.hold()
        in_its_code = [e for e in events if e.thread == process.actor.name and e.place.file]
        self._timeline += in_its_code[-1:]
        return process.has_arrived

    def _key_of(self, move: Move) -> Value | None:
        """The label of a single process has no argument, and is known by who is at it."""
        if move.frame.args:
            return move.frame.args[0]
        if PC not in self._space.variables:
            return move.label
        there = (key for key, process in self._processes.items() if process.label == move.label)
        return next(there, next(iter(self._processes)))

    def _find_labels(self, frame: Any, pause: Pause) -> LineHook | None:
        markers = self.markers.get(frame.f_code.co_filename)
        return line_hook(markers, frame, pause) if markers else None

    def _may_unwind_calls(self) -> bool:
        return False
