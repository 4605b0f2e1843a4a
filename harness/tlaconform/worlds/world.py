"""The world of a driver whose calls all end. Only worlds call a driver's methods."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, Protocol

from tlaconform.drivers import background, tracebacks
from tlaconform.drivers.awaiting import Awaited, loop_in_use, settled
from tlaconform.drivers.driver import DriverClass
from tlaconform.drivers.factory import Factory
from tlaconform.drivers.failures import UNAWAITABLE, Unreadable, refusal_of_trio
from tlaconform.drivers.heartbeat import CLOSING, MAKING, Heartbeat
from tlaconform.drivers.members import require_no_lost_member
from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.target import file_of
from tlaconform.scheduling.timeline import Entry
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.space import StateSpace
from tlaconform.values.model import Value
from tlaconform.worlds.events import (
    AgreedMoves,
    ConcurrentMoves,
    Event,
    ForetoldRun,
    PlannedStep,
    Start,
)
from tlaconform.worlds.scratch import Scratch

_UNSTARTED = {
    GeneratorType,
    AsyncGeneratorType,
    contextlib._GeneratorContextManager,
    contextlib._AsyncGeneratorContextManager,
}
"""What a call gives in place of running a function that has a `yield`."""
AS_FORETOLD = Observation()
"""What a `ForetoldRun` shows if it all went as the spec says."""


class MoveTable(Protocol):
    """The moves of a driver in each state of the spec, and what they must show."""

    has_results: bool
    """Some methods must return a result."""

    def table(self, state: int, /) -> Container[Move]:
        """Those that the spec enables."""

    def all_moves(self, state: int, /) -> list[Move]:
        """Those, and the ones that the code must refuse."""

    def shows(self, shown: object, state: int, /) -> bool:
        """Whether what `state()` gave stands for a state."""

    def recognise(self, shown: object, state: int, /) -> bool:
        """The same at less cost, but False says nothing."""

    def is_as_foretold(self, step: PlannedStep, observation: Observation, /) -> bool:
        """Whether a move has had its only allowed outcome."""


class World:
    """The user's code, one driver at a time: it lists events, performs one, and shows the outcome.

    Whatever the code raises ends up in an observation, except for Ctrl-C.
    """

    is_scheduled = may_crash = False
    fires_timers = False
    """If calls may crash, each lasts until the next timer of the code's threads has fired."""
    _latest_effects: tuple[Entry, ...] = ()
    """If calls may crash, those of the latest."""

    def __init__(
        self,
        driver_class: DriverClass,
        space: StateSpace,
        none: Value | None,
        fixtures: Mapping[str, object],
        heartbeat: Heartbeat,
    ) -> None:
        self._driver_class, self._space, self._none = driver_class, space, none
        is_async, restore = driver_class.is_async, driver_class.restore
        self._scratch = Scratch()
        self._factory = partial(
            Factory, space=space, none=none, fixtures=fixtures, folder=self._scratch.folder
        )
        self._init = self._factory(driver_class.factory, is_async=is_async)
        self._restore = restore and self._factory(restore, is_async=is_async)
        self._heartbeat, self._beat = heartbeat, heartbeat.beat
        self._driver: Any = None
        self.drivers_made = 0
        self.shows_state = True
        """False for a driver without `state()`, which shows only what its methods return."""
        self.is_async = is_async
        """The driver may start tasks. For a plain method that gives a coroutine, a call tells."""
        if loop := loop_in_use():
            loop.forget_tasks()
        self._moves: MoveTable | None = None
        self._look_alikes: Container[int] = ()

    def bind(self, moves: MoveTable, look_alikes: Container[int]) -> None:
        """Take in what a first driver has taught about its methods and the variables it shows.

        `look_alikes` are the initial states that `state()` cannot tell from another.
        """
        self._moves, self._look_alikes = moves, look_alikes

    @contextlib.contextmanager
    def watching_constants(self) -> Iterator[list[str]]:
        """Gives the names of the constants that the drivers of the block read."""
        read, factories = list[str](), [*filter(None, [self._init, self._restore])]
        for factory in factories:
            factory.constants_read = read
        try:
            yield read
        finally:
            for factory in factories:
                factory.constants_read = None

    def events(self, state: int) -> list[Move]:
        """What can happen to a driver that is in a state of the spec."""
        return self._moves.all_moves(state) if self._moves else []

    def perform(self, event: Event, candidates: Sequence[int]) -> Observation:
        """Make an event happen to a driver that is in one of the states. Only the loop does so."""
        if type(event) is Move:
            must_wait = event.blocks and not self._is_enabled(event, candidates)
            return self._call(event, candidates[0], must_wait)
        if isinstance(event, ForetoldRun):
            return self._run_foretold(event)
        if type(event) is Start:
            return self._perform_start(event)
        if type(event) is AgreedMoves:
            failure = self._call_agreed(event.moves, event.positions[-1][0])
            made, observation = failure or (
                len(event.moves),
                Observation(effects=self._latest_effects),
            )
            observation.moves_made = made
            return observation
        assert type(event) is ConcurrentMoves
        self._beat(candidates[0], event.threads[0][0].move.call)
        return self._call_concurrently(event)

    @property
    def can_restore(self) -> bool:
        return self._restore is not None

    @property
    def given(self) -> Sequence[str]:
        """The variables of an initial state that `__init__` is told."""
        return self._init.given

    @property
    def has_unscheduled_threads(self) -> bool:
        """Whether scheduled code has waited for a thread that is older than the driver."""
        return False

    @property
    def driver(self) -> Any:
        """The user's own object, to look its methods up on."""
        return self._driver.__wrapped__ if isinstance(self._driver, Awaited) else self._driver

    @property
    def has_state_method(self) -> bool:
        """Whether the driver at hand has a `state()`, even one that an attribute hides."""
        return any(callable(getattr(e, "state", None)) for e in (self.driver, type(self.driver)))

    def observe(self, result: object = None) -> Observation:
        """What `state()` gives now, with the result of the call before it."""
        if background.watch.failures:
            return _failed_in_background({})
        if not self.shows_state:
            return Observation({}, result)
        try:
            shown = self._driver.state()
        except BaseException as error:
            return raised(error, is_state_at_fault=True)
        return _observation_of(shown, result)

    def close(self, state: int) -> Observation | None:
        """End the driver, if there is one. There is something to observe only if that fails."""
        failure = self._close_driver(state)
        if background.watch.has_seen_work:
            background.watch.await_threads()
        return self._end_driver(failure)

    def require_members(self, actions: Collection[str]) -> None:
        """Refuse a driver at hand with an attribute that looks like a member, and is not read."""
        require_no_lost_member(self._driver_class.factory, self.driver, actions)

    def stay_in_process(self) -> None:
        """Run the next drivers in this process, as concurrent calls need."""

    def labels(self, graph: Graph, files: Mapping[str, str]) -> dict[str, str]:
        """If the driver runs PlusCal processes, the label of each action that is one's step."""
        return {}

    def is_step_of_process(self, action: str) -> bool:
        """The same for one action, where the spec is not at hand."""
        return False

    def shut_down(self) -> None:
        """Undo all that outlasts a driver. It is set up again if another is started."""
        self._scratch.close()

    def _is_enabled(self, move: Move, candidates: Sequence[int]) -> bool:
        moves = self._moves
        return moves is not None and any(move in moves.table(state) for state in candidates)

    def _perform_start(self, start: Start) -> Observation:
        variables_read = None
        if start.is_restored or start.state not in self._look_alikes:
            if failure := self._start(start.state, start.is_restored):
                return failure
        elif isinstance(outcome := self._start_watched(start.state), Observation):
            return outcome
        else:
            variables_read = outcome
        observation = self.observe() if start.is_compared else Observation()
        observation.variables_read = variables_read
        return observation

    def _start(self, state: int, restored: bool = False) -> Observation | None:
        """Make a driver in a state. There is something to observe only if that fails."""
        self._beat(state, MAKING)
        self.drivers_made += 1
        background.watch.begin_driver()
        try:
            driver = (self._restore if restored and self._restore else self._init).make(state)
            self._driver = settled(driver) if type(driver) is CoroutineType else driver
        except BaseException as error:
            return raised(error)
        if self._driver is None:
            fix = f"have {'restore' if restored else 'recover'}() return the driver"
            return raised(Unreadable("the driver is None", fix=fix))
        return None

    def _start_watched(self, state: int) -> Observation | list[str]:
        """The same by `__init__`. If it succeeds, give the variables that the driver has read."""
        self._beat(state, MAKING)
        self.drivers_made += 1
        background.watch.begin_driver()
        try:
            self._driver, read = self._init.make_watched(state)
        except BaseException as error:
            return raised(error)
        return read

    def _call(self, move: Move, state: int, must_wait: bool) -> Observation:
        """Make a move, and observe the state after it. `state` is only for the heartbeat."""
        self._beat(state, move.call)
        try:
            result = self._finished(move, move.call_on(self._driver))
        except BaseException as error:
            return self._after_error(move, error)
        return self.observe(result)

    def _finished(self, move: Move, result: object) -> object:
        """What a method returned, awaited if it is a coroutine."""
        if type(result) is CoroutineType:
            self.is_async = True
            return settled(result)
        if type(result) in _UNSTARTED:
            self._refuse_generator(move)
        return result

    def _run_foretold(self, run: ForetoldRun) -> Observation:
        """It stops at the first outcome that is not the foretold one, and gives that."""
        start, moves, made = run.start, self._moves, 0
        assert moves is not None
        state = start.state
        observation = self._start(state, start.is_restored)
        if observation is None and start.is_compared:
            observation = self.observe()
            if observation.error is None and moves.shows(observation.state, state):
                observation = None
        if observation:
            observation.moves_made = -1
            return observation
        if approach := run.approach:
            state, made = approach.positions[-1][0], len(approach.moves)
            if failure := self._call_agreed(approach.moves, state):
                failure[1].moves_made = failure[0]
                return failure[1]
        driver, beat, recognise = self._driver, self._beat, moves.recognise
        failures = background.watch.failures
        has_only_state = self.shows_state and not moves.has_results
        for step in run.steps:
            move, target, edge = step
            beat(state, move.call)
            state = target
            try:
                if (result := move.call_on(driver)) is not None:
                    result = self._finished(move, result)
            except BaseException as error:
                observation = self._after_error(move, error)
            else:
                if result is None and has_only_state and edge is not None and not failures:
                    # The usual step, without the cost of an observation.
                    try:
                        shown = driver.state()
                    except BaseException as error:
                        observation = raised(error, is_state_at_fault=True)
                    else:
                        if recognise(shown, target):
                            made += 1
                            continue
                        observation = _observation_of(shown, None)
                else:
                    observation = self.observe(result)
            if not moves.is_as_foretold(step, observation):
                observation.moves_made = made
                return observation
            made += 1
        return AS_FORETOLD

    def _call_agreed(self, moves: Sequence[Move], state: int) -> tuple[int, Observation] | None:
        """Make moves that are known to agree. If one raises, give its position and its outcome."""
        driver, beat = self._driver, self._beat
        for index, move in enumerate(moves):
            beat(state, move.call)
            try:
                if (result := move.call_on(driver)) is not None:
                    settled(result)
            except BaseException as error:
                return index, self._after_error(move, error)
        return None

    def _call_concurrently(self, event: ConcurrentMoves) -> Observation:
        raise NotImplementedError("only a `ScheduledWorld` has threads")

    def _close_driver(self, state: int, *, lingers: bool = True) -> Observation | None:
        """Its background work gets a moment first, since `close()` may cancel that."""
        loop = loop_in_use() if self.is_async else None
        background.watch.is_path_over, failures = True, {}
        try:
            try:
                self._beat(state, CLOSING)
                if background.watch.has_seen_work and not self.is_scheduled:
                    background.watch.await_threads()
                if loop and lingers:
                    background.await_tasks(loop)
                if (close := getattr(self._driver, "close", None)) is not None:
                    self._beat(state, CLOSING)
                    settled(close())
            finally:
                failures = loop.end_tasks() if loop else {}
        except BaseException as error:
            if not failures or isinstance(error, KeyboardInterrupt):
                return raised(error)
        return _failed_in_background(failures) if failures else None

    def _end_driver(self, failure: Observation | None) -> Observation | None:
        """Let the closed driver go. A failure in its background comes before one of `close()`."""
        watch, self._driver = background.watch, None
        lost = watch.futures.take_lost() if watch.has_seen_work else {}
        watch.end_driver(leaves_threads=not self.is_scheduled)
        self._scratch.remove_folder()
        if watch.failures or (lost and not failure):
            return _failed_in_background(lost)
        return failure

    def _refuse_generator(self, move: Move) -> None:
        """A method may return an iterator, but must not be one."""
        method = inspect.unwrap(getattr(self.driver, move.method))
        if inspect.isgeneratorfunction(method) or inspect.isasyncgenfunction(method):
            raise Unreadable(
                f"{move.method}() has a `yield`, so a call of it runs none of its code",
                location=file_of(method),
                fix="give the driver a plain method that runs it, with list() or a `with`",
            )

    def _after_error(self, move: Move, error: BaseException) -> Observation:
        is_ours = isinstance(error, Unreadable) or tracebacks.is_from_missing_trio(error)
        if is_ours or not isinstance(error, move.refusals):
            return raised(error)
        observation = self.observe()
        if observation.error is None:
            observation.error, observation.is_refusal = error, True
        return observation


def _observation_of(shown: object, result: object) -> Observation:
    try:
        return Observation(settled(shown) if type(shown) is CoroutineType else shown, result)
    except BaseException as error:
        return raised(error, is_state_at_fault=True)


def _failed_in_background(tasks: dict[int, BaseException]) -> Observation:
    """The failure of a thread or a finalizer if there is one, or else that of the first task."""
    watch = background.watch
    if watch.failures:
        return Observation(error=watch.take_failure(), failed_tasks=frozenset([UNAWAITABLE]))
    watch.renew_allowance()
    return Observation(error=tasks[min(tasks)], failed_tasks=frozenset(tasks))


def raised(error: BaseException, *, is_state_at_fault: bool = False) -> Observation:
    """The observation of an exception of the code's. Ctrl-C is raised again."""
    if isinstance(error, KeyboardInterrupt):
        raise error
    if tracebacks.is_from_missing_trio(error):
        error = refusal_of_trio(tracebacks.origin(error, is_outermost=True))
    return Observation(error=error, is_state_at_fault=is_state_at_fault)
