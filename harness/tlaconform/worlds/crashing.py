"""The world of a driver with `crashes`. Each driver lives in a child process, which may be killed.

The child is a copy of this world that does the work itself, under the scheduler. So the effects of
a call come in the same order each time, whichever of the code's threads has them.
"""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from tlaconform.drivers.awaiting import loop_in_use
from tlaconform.drivers.callables import Parameters
from tlaconform.drivers.crashes import RECOVER
from tlaconform.drivers.heartbeat import Heartbeat
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.tracebacks import Report
from tlaconform.errors import TlaconformError
from tlaconform.scheduling import real
from tlaconform.scheduling.accesses import Access, Effect
from tlaconform.scheduling.actor import Actor, current_actor, unscheduled
from tlaconform.scheduling.places import place_of, place_of_await
from tlaconform.scheduling.scheduler import Scheduler
from tlaconform.scheduling.timeline import (
    PROCESS,
    SUCCESSOR,
    Entry,
    Place,
    death_entry,
    effect_entry,
)
from tlaconform.scheduling.timers import SAME_INSTANT
from tlaconform.values.portable import portable
from tlaconform.worlds.children import Child, Children, Parent
from tlaconform.worlds.events import Start
from tlaconform.worlds.scheduled import ScheduledWorld, Stalled
from tlaconform.worlds.unseen_writes import UnseenWrites
from tlaconform.worlds.warming import Preparations, Warming
from tlaconform.worlds.world import raised

_LONGEST_TICK, _LONGEST_REAL_TICK = 60.0, 0.2
"""A timer that is due within so many seconds fires in a call. A server makes that time real."""
_FORKS = (
    "forks or replaces its process, so no crash could be placed among its effects",
    "have the driver run that work in the same process, or in a program by `subprocess`",
)
_NAMES = {
    "_start": "making the driver",
    "_start_watched": "making the driver",
    "_recover_in_child": "recover()",
    "observe": "state()",
    "close": "close()",
}
"""What an error calls the code that each request runs."""


class _Call(NamedTuple):
    """The request to make a move."""

    move: Move
    """Without the classes and functions of the user's, which may not pickle."""
    refusals: tuple[int, ...]
    """Their positions among all the exceptions of `rejects`."""
    must_wait: bool
    dies_after: int | None
    notes_effects: bool
    fires_timers: bool


class _Answer(NamedTuple):
    observation: Observation | None
    error: Report | None = None
    lead: float = 0.0
    """How far the child's virtual clock is ahead, so that it does not go back in the next."""
    value: Any = None


class CrashingWorld(ScheduledWorld):
    """Each method that touches the driver has the child do so, unless it runs in the child."""

    may_crash = True

    def __init__(self, *parts: Any, step_timeout: float) -> None:
        super().__init__(*parts, step_timeout=step_timeout)
        assert self._driver_class.crashes is not None
        self._crashes = self._driver_class.crashes
        self._recover = self._factory(
            self._crashes.recover, is_async=self.is_async, has_state=False
        )
        self._children = Children(self._scratch, self._heartbeat, step_timeout)
        self._exceptions = [*chain(*self._driver_class.rejects.values())]
        self._child: Child | None = None
        self._parent: Parent | None = None
        self._is_local, self._lead = False, 0.0
        self._effects: list[Entry] | None = None
        """In the child, those of the call in progress, if they are noted."""
        self._notes_effects = False
        self._dies_after: int | None = None
        self._caller: Actor | None = None
        self._blank: Any = None
        self._warming = Warming()
        self._parameters: dict[str, Parameters] = {}

    @property
    def can_restore(self) -> bool:
        """What `restore` has built need not be stored, so it could not be held to survive."""
        return super().can_restore and not self._crashes.step

    @property
    def driver(self) -> Any:
        """The real one is in the child, so this is an object of its class without any data."""
        if self._is_local:
            return super().driver
        if self._blank is None:
            self._blank = object.__new__(self._driver_class.factory)
            for name in self._ask(("_callable_attributes",)).value:
                setattr(self._blank, name, lambda *args: None)
        return self._blank

    @property
    def has_unscheduled_threads(self) -> bool:
        return self._is_local and super().has_unscheduled_threads

    def stay_in_process(self) -> None:
        self._is_local = True

    @contextlib.contextmanager
    def watching_constants(self) -> Iterator[list[str]]:
        """What a child reads is not seen here, so a driver that takes them has read them all."""
        takes_constants = any(
            each.name == "constants"
            for each in Parameters(self._driver_class.factory, None).beyond(0)
        )
        yield [*self._space.constants] if takes_constants else []

    def require_members(self, actions: Collection[str]) -> None:
        if self._is_local:
            super().require_members(actions)
        else:
            self._ask(("require_members", [*actions]))

    def observe(self, result: object = None) -> Observation:
        if self._is_local:
            return super().observe(result)
        return self._observation(self._ask(("observe",)))

    def close(self, state: int) -> Observation | None:
        if self._is_local:
            return super().close(state)
        try:
            return self._ask(("close", state)).observation if self._child else None
        finally:
            self._kill()
            self._scratch.remove_folder()

    def shut_down(self) -> None:
        self._child, self._is_local = None, False
        self._children.close()
        super().shut_down()

    def _perform_start(self, start: Start) -> Observation:
        self._notes_effects = start.expects_crash
        return super()._perform_start(start)

    def _start(self, state: int, restored: bool = False) -> Observation | None:
        if self._is_local:
            return super()._start(state, restored)
        self.drivers_made, self._lead = self.drivers_made + 1, 0.0
        return self._fork("_start", state, restored).observation

    def _start_watched(self, state: int) -> Observation | list[str]:
        if self._is_local:
            return super()._start_watched(state)
        self.drivers_made, self._lead = self.drivers_made + 1, 0.0
        answer = self._fork("_start_watched", state)
        return answer.observation or [*answer.value]

    def _call(self, move: Move, state: int, must_wait: bool) -> Observation:
        if self._is_local:
            return super()._call(move, state, must_wait)
        if move.is_crash:
            killed = Entry(PROCESS, "is killed", text="between two calls")
            return self._recovered(state, Entry(PROCESS, "takes", text=move.frame.name), killed)
        refusals = tuple(map(self._exceptions.index, move.refusals))
        plain = replace(move, parameters=None, refusals=(), whole=None)
        dies_after, notes_effects = move.dies_after if move.whole else None, self._notes_effects
        request = _Call(
            plain,
            refusals,
            must_wait,
            dies_after,
            notes_effects or bool(move.whole),
            self.fires_timers,
        )
        observation = self._observation(self._ask(("_call_in_child", request, state)))
        self._latest_effects = observation.effects
        if not observation.death:
            return observation
        calls = Entry(PROCESS, "calls", text=move.step({}).text(60))
        recovered = self._recovered(state, calls, *observation.timeline)
        recovered.death = observation.death
        return recovered

    def _call_agreed(self, moves: Sequence[Move], state: int) -> tuple[int, Observation] | None:
        if self._is_local:
            return super()._call_agreed(moves, state)
        for index, move in enumerate(moves):
            if (observation := self._call_unobserved(move, state)).error or observation.is_waiting:
                return index, observation
        return None

    # In the parent

    def _call_unobserved(self, move: Move, state: int) -> Observation:
        """Only a refusal, a wait or a recovery shows the state."""
        shows_state, self.shows_state = self.shows_state, self.shows_state and move.is_crash
        try:
            observation = self._call(move, state, False)
        finally:
            self.shows_state = shows_state
        if observation.is_refusal or observation.is_waiting:
            observation.state = self.observe().state
        return observation

    def _fork(self, *request: Any) -> _Answer:
        self._scratch.folder()
        self._child = self._children.start(_name_of(request), partial(self._serve, request))
        return self._ask(None)

    def _ask(self, request: tuple[Any, ...] | None) -> _Answer:
        """Have the child call a method of this world. With None, wait for its first answer."""
        child, self._child = self._child, None  # after an error it takes no more requests
        assert child is not None
        if request:
            child.name = _name_of(request)
        answer: _Answer = child.ask((self.shows_state, *request)) if request else child.answer()
        self._child, self._lead = child, answer.lead
        if answer.observation and answer.error:
            answer.observation.error = answer.error.stand_in()
        return answer

    def _observation(self, answer: _Answer) -> Observation:
        assert answer.observation is not None
        return answer.observation

    def _kill(self) -> None:
        try:
            if self._child:
                self._warming.learn(self._ask(("_last_words",)).value)
        finally:
            self._child = None
            self._children.kill_all()

    def _recovered(self, state: int, *timeline: Entry) -> Observation:
        """Kill the process, and observe the driver that a new one builds from what is left."""
        self._kill()
        observation = self._fork("_recover_in_child", state).observation or self.observe()
        recovers = Entry(SUCCESSOR, "calls", text=RECOVER)
        observation.timeline = *timeline, recovers, *observation.timeline
        return observation

    # In the child

    def _serve(self, request: tuple[Any, ...], parent: Parent) -> None:
        self._is_local, self._parent, self._beat = True, parent, Heartbeat().beat
        self._jobs.start_in_child()
        self._warming.start_in_child()
        scheduler = self._jobs.threads.scheduler
        scheduler.clock.now += self._lead
        scheduler.on_effect, scheduler.ignores_files = self._before_effect, True
        scheduler.on_fork = partial(parent.stop, *_FORKS)
        self._unseen = UnseenWrites(self._scratch.folder())
        while True:
            parent.name = _name_of(request)
            outcome = getattr(self, request[0])(*request[1:])
            self.shows_state, *request = parent.exchange(self._answer(outcome))

    def _answer(self, outcome: object) -> _Answer:
        lead = max(0.0, self._jobs.threads.scheduler.clock.now - real.monotonic())
        if not isinstance(outcome, Observation):
            return _Answer(None, None, lead, outcome)
        try:
            outcome.state = portable(outcome.state)
            is_compared = self._moves is None or self._moves.has_results
            outcome.result = (
                portable(outcome.result) if is_compared else outcome.result is not None or None
            )
        except Exception as error:
            outcome = raised(error, is_state_at_fault=True)
        if outcome.error is None or isinstance(outcome.error, TlaconformError):
            return _Answer(outcome, None, lead)
        return _Answer(replace(outcome, error=None), Report.of(outcome.error), lead)

    def _callable_attributes(self) -> list[str]:
        attributes = getattr(self.driver, "__dict__", {})
        return [name for name, value in attributes.items() if callable(value)]

    def _recover_in_child(self, state: int) -> Observation | None:
        """It may wait for a lock that the dead process has left, which is a fault of the code's."""
        self._init = self._recover
        failure = self._start(state)
        if failure and type(failure.error) is Stalled:
            where = failure.error.location
            place = Place(where.file, where.line or 0) if where else Place()
            return Observation(is_waiting=True, timeline=(Entry(SUCCESSOR, "still waits", place),))
        return failure

    def _call_in_child(self, request: _Call, state: int) -> Observation:
        move, self._dies_after = request.move, request.dies_after
        self.fires_timers = request.fires_timers
        if move.method:
            move.parameters = self._parameters_of(move.method)
        move.refusals = tuple(self._exceptions[at] for at in request.refusals)
        effects = list[Entry]()
        self._effects = effects if request.notes_effects and move.may_crash else None
        shows_state, self.shows_state = self.shows_state, False
        scheduler = self._jobs.threads.scheduler
        scheduler.ignores_files = self._effects is None
        observation = self._call(move, state, request.must_wait)
        self._effects, self.shows_state, scheduler.ignores_files = None, shows_state, True
        has_ended = observation.is_refusal or observation.error is None
        if has_ended and not observation.is_waiting and self._dies_after is not None:
            killed = Entry(PROCESS, "is killed", text="as the call would return")
            return Observation(death="after the call", timeline=(*effects, killed))
        if has_ended:
            shown = self.observe()
            if shown.error is not None:
                return shown
            observation.state = shown.state
        observation.effects = tuple(effects)
        return observation

    def _parameters_of(self, method: str) -> Parameters:
        if method not in self._parameters:
            self._parameters[method] = Parameters(getattr(self.driver, method), self._none)
        return self._parameters[method]

    def _take(self, move: Move, must_wait: bool = False) -> tuple[object, BaseException | None]:
        if self._parent is None or (actor := current_actor()) is None:
            return super()._take(move, must_wait)
        self._caller = actor
        if self._effects is not None:
            self._unseen.watch(actor)
        result, error = super()._take(move, must_wait)
        if self.fires_timers and error is None:
            _await_next_timer(self._jobs.threads.scheduler)
        return result, error

    def _place_of_effect(self) -> Place:
        """A library's thread may have it for the call, as in aiosqlite. The call then waits."""
        if (place := place_of(sys._getframe())).is_users or self._caller is None:
            return place
        frame = sys._current_frames().get(self._caller.thread.ident or 0)
        loop = loop_in_use()
        places = place_of_await(loop and loop.awaited), place_of(frame)
        return next((other for other in places if other.is_users), place)

    def _before_effect(self, actor: Actor, effect: Effect) -> None:
        """A crash before a read leaves what one before the next write does."""
        assert self._parent is not None
        self._parent.require_own_connection(effect)
        if (
            (effects := self._effects) is None
            or effect.access is not Access.WRITE
            or not effect.text
        ):
            return
        with unscheduled():
            place = self._place_of_effect()
            self._unseen.note_seen_effect()
            if len(effects) == self._dies_after:
                timeline = *effects, death_entry(PROCESS, effect, place)
                death = Observation(death="in the call", timeline=timeline)
                self._parent.exchange(self._answer(death))
                while True:
                    self._parent.exchange(self._answer(self._last_words()))
        effects.append(effect_entry(PROCESS, effect, place))

    def _last_words(self) -> Preparations:
        """The parent asks for them just before it kills the process."""
        self._jobs.threads.scheduler.conversations.hang_up()
        return self._warming.of_child()


def _name_of(request: Sequence[Any]) -> str:
    if request[0] == "_call_in_child":
        return f"the call {request[1].move.step({}).text(60)}"
    return _NAMES.get(request[0], "the code")


def _await_next_timer(scheduler: Scheduler) -> None:
    """Virtual time passes only in a wait, so a thread that flushes now and then would never run."""
    scheduler.note_progress()
    longest = _LONGEST_REAL_TICK if scheduler.clock.has_met_a_server else _LONGEST_TICK
    seconds = scheduler.timers.seconds_until(scheduler.timers.next_due())
    if seconds is not None and seconds <= longest:
        time.sleep(seconds + 2 * SAME_INSTANT)
