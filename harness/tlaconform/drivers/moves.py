"""Binding the spec's calls to the driver's methods.

A move is one thing that the code can be asked to do: a method with its arguments. Several calls
are one move if they differ only in what the method is not told.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from operator import methodcaller
from typing import Any

from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.chains import Chains
from tlaconform.drivers.driver import Driver, Exceptions
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.statespace.calls import Action, Arguments, Frame, Step, Valuation, locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.values.names import python_name

_GIVE_SPEC = "the trace may lack actions and arguments, so give the spec with --spec"
_Choices = tuple[tuple[str, "Value | None"], ...]


@dataclass(eq=False)
class Move:
    call: int
    """The first call that it stands for."""
    frame: Frame
    method: str = ""
    """Empty for a step that changes nothing and has no method: the code is left alone."""
    args: Arguments = ()
    choices: _Choices = ()
    parameters: Parameters | None = None
    refusals: Exceptions = ()
    """How the code must refuse it; nothing if that is not tested."""

    @property
    def is_refusable(self) -> bool:
        """Whether it is tried where the spec disables it. A required choice has no value there."""
        return bool(self.refusals) and all(value is not None for _, value in self.choices)

    @cached_property
    def take(self) -> Callable[[Any], Any]:
        """Calls the method of a driver."""
        if self.parameters is None:
            return lambda driver: None
        args, kwargs = self._arguments(self.parameters)
        again, more = self._arguments(self.parameters)
        pairs = zip([*args, *kwargs.values()], [*again, *more.values()], strict=True)
        if all(one is other for one, other in pairs):  # only what cannot change is shared
            return methodcaller(self.method, *args, **kwargs)
        return self._take_afresh

    def step(self, state: Valuation, disabled: bool = False) -> Step:
        return Step(*self.frame, self.method, self.choices, disabled, state)

    def _take_afresh(self, driver: Any) -> Any:
        assert self.parameters is not None
        args, kwargs = self._arguments(self.parameters)
        return getattr(driver, self.method)(*args, **kwargs)

    def _arguments(self, parameters: Parameters) -> tuple[list[object], dict[str, object]]:
        def convert(name: str, value: Value | None) -> object:
            return None if value is None else parameters.converter(name)(value)

        names = (getattr(parameters.at(index), "name", "") for index in range(len(self.args)))
        return [*map(convert, names, self.args)], {n: convert(n, v) for n, v in self.choices}


class Binder:
    """Finds each call's move. `instance` is a driver to look the methods up on."""

    def __init__(
        self,
        graph: Graph,
        driver: Driver,
        instance: object,
        none: Value | None,
        files: Mapping[str, str],
    ) -> None:
        self._graph, self._driver, self._files = graph, driver, files
        self._methods: dict[str, tuple[str, Parameters]] = {}
        for action in graph.actions:
            if name := self._find(instance, action):
                self._methods[action] = name, Parameters(getattr(instance, name), none)
        self._rejects = self._rejects_by_action()
        self._moves: dict[object, Move] = {}
        taken = set(graph.edge_call)
        chains = Chains(graph, taken, self._methods.keys())
        frames, outer = chains.bound_frames, chains.outer
        self.without_method = chains.without_method
        """The calls on which no code runs, and which therefore do not count as checked."""
        self.notices = [self._bypass_notice(*each) for each in chains.bypassed.items()]
        self._require_methods([graph.calls[each].action.name for each in taken if not frames[each]])
        used = {frame.name for frame in frames if frame} & self._methods.keys()
        self._require_own_names(used)
        names: dict[str, set[tuple[str, ...]]] = {name: set() for name in used}
        for call, frame in zip(graph.calls, frames, strict=True):
            if frame and frame.name in used and not call.optional:
                names[frame.name].add(call.names)
        self._refusals = {name: self._refusals_of(name, each) for name, each in names.items()}
        self._choices = {name: set(graph.actions[name].choices) for name in used}
        self._lazy: set[tuple[str, int]] = set()
        """The arguments that lack a value somewhere, which a method need not take."""
        for call in graph.calls:
            for name, args in (frame for frame in call.frames if frame.name in used):
                self._choices[name].update(graph.actions[call.action.name].choices)
                self._choices[name].update(choice for choice, _ in call.choices)
                self._lazy.update((name, at) for at, arg in enumerate(args) if arg is None)
        self.own = [frame and self._move(number, frame) for number, frame in enumerate(frames)]
        """By call, the move that tests it; None for one that never happens and has no method."""
        self.outer: dict[int, list[Move]] = {}
        """By call, the moves of definitions above its own that may result in it too."""
        for number, call in enumerate(graph.calls):
            above = [each for each in call.frames if each.name in outer and each != frames[number]]
            if above:
                self.outer[number] = [self._move(number, frame) for frame in above]

    def _bypass_notice(self, action: str, inner: Iterable[str]) -> str:
        others = ", ".join(self._methods[each][0] for each in inner)
        return (
            f"{self._methods[action][0]} is not called for the steps of {action} that these methods"
            f' take: {others}; to have it take them all, give the suite actions = ["{action}"]'
        )

    def _find(self, instance: object, action: str) -> str | None:
        for name in method_names(action):
            try:
                if callable(getattr(instance, name)):
                    return name
            except Exception:  # absent, or a property that fails
                continue
            if callable(getattr(type(instance), name, None)):
                raise self._driver.error(
                    f"an attribute of {self._driver.name} hides its method {name}",
                    "give the attribute another name",
                )
        return None

    def _move(self, number: int, frame: Frame) -> Move:
        if frame.name not in self._methods:
            return self._moves.setdefault(frame, Move(number, frame))
        method, parameters = self._methods[frame.name]
        args = self._positional(frame, method, parameters)
        chosen, choices = dict(self._graph.calls[number].choices), []
        for parameter in parameters.beyond(len(frame.args)):
            names = self._choices[frame.name]
            spelled = (each for each in sorted(names) if _parameter(each) == parameter.name)
            name = parameter.name if parameter.name in names else next(spelled, None)
            if name is None and is_required(parameter):
                raise self._misfit(frame, method, parameters)
            if name in chosen or is_required(parameter):
                choices.append((parameter.name, chosen.get(name or "")))
        key = method, args, tuple(choices)
        if key not in self._moves:
            self._moves[key] = Move(number, frame, *key, parameters, self._refusals[frame.name])
        return self._moves[key]

    def _refusals_of(self, name: str, chains: set[tuple[str, ...]]) -> Exceptions:
        """How a definition's method refuses. `rejects` must cover every call that it stands for."""
        if name in self._rejects:
            return self._rejects[name]
        found: Exceptions = ()
        for chain in sorted(chains):
            listed = (self._rejects[each] for each in (*chain[::-1], None) if each in self._rejects)
            if not (own := next(listed, ())):
                return ()
            found += own
        return tuple(dict.fromkeys(found))

    def _positional(self, frame: Frame, method: str, parameters: Parameters) -> Arguments:
        """An argument without a value is None, unless the method can do without it."""
        args = list(frame.args)
        while args:
            parameter, lazy = (
                parameters.at(len(args) - 1),
                (frame.name, len(args) - 1) in self._lazy,
            )
            if parameter is None and not lazy:
                raise self._misfit(frame, method, parameters)
            if parameter and (args[-1] is not None or is_required(parameter)):
                break
            args.pop()
        return tuple(args)

    def _misfit(self, frame: Frame, method: str, parameters: Parameters) -> TlaconformError:
        action = self._graph.actions[frame.name]
        fix = f"write {_header(action)}"
        if choices := sorted(self._choices[frame.name] - set(action.params)):
            fix += f"; it may also name {', '.join(map(_parameter, choices))}"
        if not action.module:
            fix = f"{_GIVE_SPEC}; or {fix}"
        return parameters.misfit(method, f"{action.name}({', '.join(action.params)})", fix)

    def _rejects_by_action(self) -> dict[str | None, Exceptions]:
        actions = {n: action for action in self._graph.actions for n in method_names(action)}
        actions |= {action: action for action in self._graph.actions}
        rejects = self._driver.rejects
        for key in rejects:
            if key is not None and key not in actions and self._graph.disabled is not None:
                raise self._driver.error(
                    f"rejects names {key}, and the spec has no such action",
                    suggestion(str(key), actions)
                    or f"choose from {', '.join(self._graph.actions)}",
                )
        return {key and actions.get(key, key): each for key, each in rejects.items()}

    def _require_methods(self, names: list[str]) -> None:
        if actions := [each for name, each in self._graph.actions.items() if name in set(names)]:
            raise TlaconformError(
                f"{self._driver.name} has no method for {', '.join(each.name for each in actions)}",
                location=locate(actions[0].module, actions[0].line, self._files),
                fix=("add " if actions[0].module else f"{_GIVE_SPEC}; or add ")
                + ", ".join(f"`{_header(each)}`" for each in actions),
            )

    def _require_own_names(self, actions: set[str]) -> None:
        owners: dict[str, str] = {}
        for action in sorted(actions):
            method = self._methods[action][0]
            if (other := owners.setdefault(method, action)) != action:
                raise self._driver.error(
                    f"the actions {other} and {action} have one Python name, {method}",
                    "give each a method under its exact TLA+ name, or rename one",
                )


def _parameter(name: str) -> str:
    return python_name(name, ["self"])


def _header(action: Action) -> str:
    params = ["self", *map(_parameter, action.params)]
    return f"def {method_name(action.name)}({', '.join(params)})"
