"""What the tests that `--repro` writes import. It needs no Java, TLC, spec or cache.

Values are written as Python literals. The code gets and gives them as it does under `check`.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from tlaconform.checking.mismatch import RETURNED, Mismatch, differing
from tlaconform.checking.operators import OperatorJob
from tlaconform.checking.work import Channel, Part
from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.driver import DriverClass, Exceptions
from tlaconform.drivers.heartbeat import Heartbeat
from tlaconform.drivers.implementation import Implementation
from tlaconform.drivers.moves import Move
from tlaconform.drivers.naming import method_names
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import Observer, ReadingFailed
from tlaconform.drivers.results import PYTHON_NONE, Results
from tlaconform.drivers.target import load_target
from tlaconform.project.suite import Suite
from tlaconform.report.text import printable
from tlaconform.statespace.calls import Frame, Valuation
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Origin
from tlaconform.traces.evaluation import Case, Evaluation, Operator
from tlaconform.values.compare import Difference, for_reading
from tlaconform.values.from_python import PythonReader
from tlaconform.values.model import Value
from tlaconform.values.read import read_value as tla
from tlaconform.values.show import show

__all__ = ["Code", "attempts", "tla"]
__tracebackhide__ = True

_State = Mapping[str, object]
_ORIGIN = Origin("", "")


class Code:
    """The implementation, with the settings of its suite."""

    def __init__(
        self,
        impl: str,
        *,
        root: Path,
        constants: _State | None = None,
        ignore: Sequence[str] = (),
        none: object = None,
    ) -> None:
        self._target = load_target(impl, root)
        self._impl, self._ignore = impl, tuple(ignore)
        self._constants = _valuation(constants or {})
        self._none = _optional(none)
        self._initial: Valuation = {}
        self._returned: tuple[Move, object] | None = None
        """The latest call, unless it raised, with what it returned."""

    @functools.cached_property
    def _driver(self) -> DriverClass:
        return DriverClass(self._target, self._impl)

    @contextmanager
    def start(self, state: _State, *, restore: bool = False) -> Iterator[Any]:
        """A driver in this state, made by `__init__` or by `restore`, and closed afterwards."""
        driver, self._initial = self._driver, _valuation(state)
        if restore and driver.restore is None:
            pytest.skip(f"{driver.name} no longer has restore()")
        self._code = code = Implementation(driver, self._graph([{}]), self._none, {}, Heartbeat())
        _require_success(code.start(0, restore))
        code.shows_state, self._returned = code.has_state_method, None
        try:
            _require_success(code.observe())
            yield _Methods(self._take)
        finally:
            _require_success(code.close(0))

    def expect(
        self, state: _State, *, one_of: Sequence[_State] = ({},), unlike: _State | None = None
    ) -> None:
        """Fail unless the driver shows these variables, and those of one alternative.

        The name "return value" stands for what the latest call returned.
        `unlike` holds strings that must not be taken for the model values of the same names.
        """
        if found := self._differences([{**state, **each} for each in one_of], unlike):
            what = "result" if found[0].name == RETURNED else "state"
            closest = f", against the closest of {len(one_of)} results" if one_of[1:] else ""
            pytest.fail(_explain(f"the spec does not allow this {what}{closest}", found))

    def assume(self, state: _State) -> None:
        """Skip unless the driver shows these variables: the spec left it a choice."""
        if self._differences([state], None):
            pytest.skip("the code chose another result on the way to the mismatch")

    def rejects(self, *actions: str) -> Exceptions:
        """How the driver refuses an action, named with the definitions above it."""
        declared = self._driver.rejects
        keys = [key for action in actions for key in (action, *method_names(action))]
        found = next(filter(None, map(declared.get, [*keys, None])), None)
        return found or pytest.skip(f"`rejects` does not say how the code refuses {actions[0]}")

    def compare(
        self,
        function: str,
        args: Sequence[object],
        result: object,
        *,
        operators: Sequence[int] = (),
        unlike: object = None,
    ) -> None:
        """Fail unless the function gives this result. `operators` are positions in `args`."""
        params = tuple((f"arg{at + 1}", int(at in operators)) for at in range(len(args)))
        values = tuple(map(_value, args))
        cases = tuple(Case(values, _value(each)) for each in (result, unlike) if each is not None)
        evaluation = Evaluation(
            _ORIGIN, self._constants, [Operator(function, params, "", 0, cases)]
        )
        none = None if self._none is None else f"({show(self._none)})"
        suite = Suite(name="", settings=None, impl=self._impl, ignore=self._ignore, none=none)
        channel, first_case = Channel(), Part(shard=(1, 2))
        job = OperatorJob(suite, self._target, evaluation, {}, first_case, channel)
        if not job.plan.batches:
            pytest.fail(f"{self._impl} has no {function}")
        job.run(0)
        for example in (finding.example for finding in channel.log.findings):
            if not isinstance(example, Mismatch):
                pytest.fail(printable(str(example)))
            pytest.fail(
                _explain(example.traceback or "the spec gives another result", example.differences)
            )

    def _take(self, method: str, /, *args: object, **choices: object) -> None:
        driver = self._code.driver
        if not callable(getattr(driver, method, None)):  # it must not pass for a refusal
            pytest.fail(f"{self._driver.name} has no method {method}")
        parameters = Parameters(getattr(driver, method), self._none)
        values = [*map(_optional, args)]
        while values and _is_left_out(parameters, values):
            values.pop()
        named = tuple((name, _optional(each)) for name, each in choices.items())
        move = Move(0, Frame(method), method, tuple(values), named, parameters)
        observation = self._code.call(move, 0)
        self._returned = None if observation.error else (move, observation.result)
        if observation.is_state_at_fault:
            raise pytest.fail.Exception("state() raises an exception") from observation.error
        _require_success(observation)

    def _differences(self, states: Sequence[_State], unlike: _State | None) -> list[Difference]:
        allowed = [*map(_valuation, states)]
        graph = self._graph([*allowed, _valuation(unlike or {})])
        observation = self._code.observe()
        _require_success(observation)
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
        return min((differing(each, actual) for each in allowed), key=len)

    def _graph(self, states: Sequence[Valuation]) -> Graph:
        """A graph of these states. What they leave out is as it was at the start."""
        builder = Builder(Graph(_ORIGIN, tuple(self._initial), self._constants))
        for state in states:
            values = (state.get(name, initial) for name, initial in self._initial.items())
            builder.state(tuple(map(builder.value, values)))
        return builder.graph


def attempts(count: int) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Run a test several times, for code that may choose at random. Skip it if each run skips."""

    def decorate(test: Callable[[], None]) -> Callable[[], None]:
        @functools.wraps(test)
        def repeated() -> None:
            skips = []
            for _ in range(count):
                try:
                    test()
                except pytest.skip.Exception as skip:
                    skips.append(skip)
            if len(skips) == count:
                raise skips[0]

        return repeated

    return decorate


class _Methods:
    """The driver's methods, which convert their arguments and await their results."""

    def __init__(self, take: Callable[..., None]) -> None:
        self.__take = take

    def __getattr__(self, method: str) -> Callable[..., None]:
        return functools.partial(self.__take, method)


def _require_success(observation: Observation | None) -> None:
    if observation and observation.error is not None:
        raise observation.error


def _is_left_out(parameters: Parameters, values: list[Value | None]) -> bool:
    """A method need not take a last argument that sometimes has no value."""
    parameter = parameters.at(len(values) - 1)
    return parameter is None or (values[-1] is None and not is_required(parameter))


def _value(literal: object) -> Value:
    return PythonReader(()).read(literal)


def _optional(literal: object) -> Value | None:
    return None if literal is None else _value(literal)


def _valuation(state: _State) -> Valuation:
    return {name: _value(each) for name, each in state.items()}


def _explain(heading: str, found: Sequence[Difference]) -> str:
    lines = [heading]
    for each in for_reading(found)[:20]:
        sides = (
            "nothing there" if v is None else show(v, 400) for v in (each.expected, each.actual)
        )
        lines += ["at {}\n  spec: {}\n  code: {}".format(each.path, *sides)]
    return printable("\n".join(lines))
