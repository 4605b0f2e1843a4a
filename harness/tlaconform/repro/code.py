"""The user's code as a repro test sees it: a driver or functions, with what to expect of them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

import pytest

from tlaconform.checking.check import Options, check_behaviour
from tlaconform.checking.lost import CodeLost
from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.crashes import RECOVER
from tlaconform.drivers.driver import DriverClass, Exceptions
from tlaconform.drivers.heartbeat import STEP_TIMEOUT
from tlaconform.drivers.moves import Move
from tlaconform.drivers.naming import method_names
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import Observer, ReadingFailed
from tlaconform.drivers.results import PYTHON_NONE, Results
from tlaconform.driving.loop import Stepper
from tlaconform.judging.mismatch import RETURNED, differing
from tlaconform.project.suite import Suite
from tlaconform.report import timelines
from tlaconform.report.states import assignments
from tlaconform.report.text import printable
from tlaconform.repro.literals import State, optional_value_of, valuation_of, value_of
from tlaconform.repro.repeating import crash_points, loaded
from tlaconform.statespace.calls import Frame, Valuation
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.compare import Difference, for_reading
from tlaconform.values.model import Value
from tlaconform.values.show import show
from tlaconform.worlds.events import Start
from tlaconform.worlds.selection import world_for

__tracebackhide__ = True

_ORIGIN = Origin("", "")


class Code:
    """The implementation, with the settings of its suite."""

    _may_wait = _was_at_source = _is_crashing = False
    _unexplained: Exception | None = None
    """What the code has raised on the way through a counterexample, if that is no refusal."""

    def __init__(
        self,
        impl: str,
        *,
        root: Path,
        constants: State | None = None,
        ignore: Sequence[str] = (),
        none: object = None,
        scheduled: bool = False,
        timers: bool = False,
        clients: Mapping[str, str] | None = None,
    ) -> None:
        self._clients, self._fires_timers = clients or {}, timers
        self._is_scheduled, self._is_disabled = scheduled, False
        with _failing_if_lost():
            self._guard, self._target = loaded(impl, root)
        self._impl, self._root, self._ignore = impl, root, tuple(ignore)
        self._constants = valuation_of(constants or {})
        self._none = optional_value_of(none)
        self._initial: Valuation = {}
        self._returned: tuple[Move, object] | None = None
        """The latest call, unless it raised, with what it returned."""

    @contextmanager
    def _running(self) -> Iterator[None]:
        with _failing_if_lost(), self._guard.running():
            yield

    @functools.cached_property
    def _driver(self) -> DriverClass:
        return DriverClass(self._target, self._impl)

    @contextmanager
    def start(self, state: State, *, restore: bool = False) -> Iterator[Any]:
        """A driver in this state, made by `__init__` or by `restore`, and closed afterwards."""
        driver, self._initial = self._driver, valuation_of(state)
        if restore and driver.restore is None:
            pytest.skip(f"{driver.name} no longer has restore()")
        self._world = world = world_for(
            driver,
            self._graph([{}]),
            self._none,
            {},
            self._guard.heartbeat,
            may_wait=self._is_scheduled,
            step_timeout=STEP_TIMEOUT,
        )
        world.fires_timers = self._fires_timers
        with ExitStack() as stack:
            stack.enter_context(self._running())
            stack.callback(world.shut_down)
            self._stepper = stepper = Stepper(world)
            stack.callback(lambda: require_success(stepper.close_failure))
            stack.enter_context(stepper)
            require_success(stepper.step(Start(0, restore, is_compared=False)))
            world.shows_state, self._returned = world.has_state_method, None
            require_success(world.observe())
            self._guard.heartbeat.rest()
            yield _Methods(self._take)

    @contextmanager
    def disabled(self, *actions: str) -> Iterator[None]:
        """The call in the block must wait, unless the code refuses it as `rejects` says."""
        self._is_disabled = True
        try:
            with suppress(*self._refusals(actions)):
                yield
        finally:
            self._is_disabled = False

    @contextmanager
    def crashing(self) -> Iterator[None]:
        """The process dies in the call of the block, and recovers. `every_crash` says where."""
        if self._driver.crashes is None:
            pytest.skip(f"{self._driver.name} no longer has `crashes`")
        self._is_crashing = True
        try:
            yield
        finally:
            self._is_crashing = False

    def expect(
        self, state: State, *, one_of: Sequence[State] = ({},), unlike: State | None = None
    ) -> None:
        """Fail unless the driver shows these variables, and those of one alternative.

        The name "return value" stands for what the latest call returned.
        `unlike` holds strings that must not be taken for the model values of the same names.
        """
        if found := self._differences([{**state, **alternative} for alternative in one_of], unlike):
            what = "result" if found[0].name == RETURNED else "state"
            closest = f", against the closest of {len(one_of)} results" if one_of[1:] else ""
            pytest.fail(_explain(f"the spec does not allow this {what}{closest}", found))

    def assume(self, state: State) -> None:
        """Skip unless the driver shows these variables: the spec left it a choice."""
        if self._differences([state], None):
            pytest.skip("the code chose another result on the way to the mismatch")

    @contextmanager
    def may_refuse(self, *actions: str) -> Iterator[None]:
        """The block follows the spec's counterexample, which mended code may refuse or wait in.

        After an exception that `rejects` does not name, the test can fail or be skipped, not pass.
        """
        refusals = tuple(error for action in actions for error in self._refusals([action]))
        self._may_wait = True
        try:
            yield
        except Exception as error:
            self._unexplained = None if isinstance(error, (_Waits, *refusals)) else error
        finally:
            self._may_wait = False

    def note_source(self, state: State) -> None:
        """Note whether the driver shows these variables, from which the forbidden step sets out."""
        self._was_at_source = not self._differences([state], None)

    def forbid(self, state: State, rule: str, *, is_step: bool = False) -> None:
        """Fail if the driver shows these variables, which violate a rule of the spec.

        A rule about a step is violated only if the driver was at the source that was noted.
        """
        if (self._was_at_source or not is_step) and not self._differences([state], None):
            values = assignments(valuation_of(state), 400)
            pytest.fail(printable(f"the code violates {rule}: {values}"))
        if error := self._unexplained:
            pytest.skip(f"the code raises {error!r}; if that is a refusal, add it to `rejects`")

    def rejects(self, *actions: str) -> Exceptions:
        """How the driver refuses an action, named with the definitions above it."""
        found = self._refusals(actions)
        return found or pytest.skip(f"`rejects` does not say how the code refuses {actions[0]}")

    def compare(
        self,
        function: str,
        args: Sequence[object],
        result: object,
        *,
        operators: Sequence[int] = (),
        unlike: object = None,
        state: object = None,
    ) -> None:
        """Fail unless the function gives this result. `operators` are positions in `args`."""
        values = tuple(map(value_of, args if state is None else [*args, state]))
        params = tuple((f"arg{at + 1}", int(at in operators)) for at in range(len(values)))
        cases = tuple(
            Case(values, value_of(literal)) for literal in (result, unlike) if literal is not None
        )
        operator = Operator(function, params, "", 0, cases, reads_state=state is not None)
        evaluation = Evaluation(_ORIGIN, self._constants, [operator])
        none = None if self._none is None else f"({show(self._none)})"
        suite = Suite(
            name="", settings=None, impl=self._impl, root=self._root, ignore=self._ignore, none=none
        )
        with self._guard.imports():
            # The first of two shards has the first case. The other only tells names apart.
            found = check_behaviour(suite, evaluation, Options(jobs=0, shard=(1, 2)))
        if found.interrupted:
            raise KeyboardInterrupt
        for mismatch in found.mismatches:
            heading = mismatch.traceback or "the spec gives another result"
            pytest.fail(_explain(heading, mismatch.differences))
        if not any(row.function for row in found.coverage):
            pytest.fail(
                printable("\n".join([f"{self._impl} has no {function}", *map(str, found.errors)]))
            )
        for error in found.errors:
            pytest.fail(printable(str(error)))

    def _refusals(self, actions: Sequence[str]) -> Exceptions:
        keys = [key for action in actions for key in (action, *method_names(action))]
        return next(filter(None, map(self._driver.rejects.get, [*keys, None])), ())

    def _move(self, method: str, args: Sequence[object], choices: State) -> Move:
        driver, values = self._world.driver, [*map(optional_value_of, args)]
        if self._world.is_step_of_process(method):
            return Move(0, Frame(method, tuple(values)), method, label=method.rpartition("!")[2])
        if method == RECOVER and self._world.may_crash:
            return Move(0, Frame(method), is_crash=True)
        if not callable(getattr(driver, method, None)):  # it must not pass for a refusal
            pytest.fail(f"{self._driver.name} has no method {method}")
        parameters = Parameters(getattr(driver, method), self._none)
        while values and _is_left_out(parameters, values):
            values.pop()
        named = tuple((name, optional_value_of(literal)) for name, literal in choices.items())
        move = Move(0, Frame(method), method, tuple(values), named, parameters)
        move.client = move.argument(self._clients.get(method))
        return move

    def _take(self, method: str, /, *args: object, **choices: object) -> None:
        move = self._move(method, args, choices)
        move.blocks = self._is_disabled
        if self._is_crashing:
            move.may_crash, move.refusals = True, tuple(chain(*self._driver.rejects.values()))
            move = move.dying_after(crash_points.next_point())
        shows_state = self._world.shows_state
        self._world.shows_state &= not self._world.may_crash  # state() may flush a buffer
        observation = self._stepper.step(move)
        self._world.shows_state = shows_state
        if observation.death == "in the call":
            crash_points.note_later_point()
        self._guard.heartbeat.rest()
        self._returned = None if observation.error else (move, observation.result)
        if observation.is_state_at_fault:
            raise pytest.fail.Exception("state() raises an exception") from observation.error
        require_success(observation)
        if observation.is_waiting and self._may_wait:
            raise _Waits
        if observation.is_waiting and not self._is_disabled:
            lines = ["the call waits for ever", *timelines.columns(observation.timeline)]
            pytest.fail(printable("\n".join(lines)))
        if self._is_disabled and not (observation.is_waiting or move.label):
            pytest.fail(f"{method} returns, though the spec disables the call")

    def _differences(self, states: Sequence[State], unlike: State | None) -> list[Difference]:
        allowed = [*map(valuation_of, states)]
        graph = self._graph([*allowed, valuation_of(unlike or {})])
        observation = self._world.observe()
        require_success(observation)
        shown, results = observation.state, [e[RETURNED] for e in allowed if RETURNED in e]
        observer = Observer(self._driver, graph, shown, self._ignore, self._none, has_results=True)
        try:
            actual = observer.valuation(
                observer.read(shown, range(graph.state_count), to_show=True)
            )
            actual[RETURNED] = PYTHON_NONE
            if results and self._returned:
                move, result = self._returned
                actual[RETURNED] = Results(graph, (), self._none).read(result, move, results)
        except ReadingFailed as failure:
            raise failure.args[0] from None
        if missing := sorted(allowed[0].keys() - actual.keys()):
            pytest.fail(f"state() no longer gives {', '.join(missing)}")
        return min((differing(valuation, actual) for valuation in allowed), key=len)

    def _graph(self, states: Sequence[Valuation]) -> Graph:
        """A graph of these states. What they leave out is as it was at the start."""
        builder = Builder(Graph(_ORIGIN, tuple(self._initial), self._constants))
        for state in states:
            values = (state.get(name, initial) for name, initial in self._initial.items())
            builder.state(tuple(map(builder.value, values)))
        return builder.graph


class _Waits(Exception):
    """A call on the way through a counterexample waits, so the rest is not made."""


class _Methods:
    """The driver's methods, which convert their arguments and await their results."""

    def __init__(self, take: Callable[..., None]) -> None:
        self.__take = take

    def __getattr__(self, method: str) -> Callable[..., None]:
        return functools.partial(self.__take, method)


@contextmanager
def _failing_if_lost() -> Iterator[None]:
    try:
        yield
    except CodeLost as lost:
        what = "hangs" if lost.exit_code is None else "ends its process"
        raise pytest.fail.Exception(printable(f"the code {what}\n{lost.stack}")) from None


def require_success(observation: Observation | None) -> None:
    if observation and observation.error is not None:
        raise observation.error


def _is_left_out(parameters: Parameters, values: list[Value | None]) -> bool:
    """A method need not take a last argument that sometimes has no value."""
    parameter = parameters.at(len(values) - 1)
    return parameter is None or (values[-1] is None and not is_required(parameter))


def _explain(heading: str, found: Sequence[Difference]) -> str:
    lines = [heading]
    for difference in for_reading(found)[:20]:
        sides = (
            "nothing there" if v is None else show(v, 400)
            for v in (difference.expected, difference.actual)
        )
        lines += ["at {}\n  spec: {}\n  code: {}".format(difference.path, *sides)]
    return printable("\n".join(lines))
