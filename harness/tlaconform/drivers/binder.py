"""Binding the spec's calls to the driver's methods."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.chains import Chains
from tlaconform.drivers.driver import DriverClass, Exceptions
from tlaconform.drivers.moves import Move
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.statespace.calls import Action, Arguments, Call, Frame, locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.values.names import python_name

_GIVE_SPEC = "the trace may lack actions and arguments, so give the spec with --spec"


class Binder:
    """Finds each call's move. `instance` is a driver to look the methods up on.

    Which method takes a call depends on the shapes of all the calls, and not on their arguments.
    So in a growing graph, all calls are bound again only when a new shape turns up.
    """

    def __init__(
        self,
        graph: Graph,
        driver: DriverClass,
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
        self._taken: set[int] = set()
        """The calls that some edge makes."""
        self._edge_count = 0
        self._shapes: set[object] = set()
        self.own: list[Move | None] = []
        """By call, the move that tests it; None for one that never happens and has no method."""
        self.outer: dict[int, list[Move]] = {}
        """By call, the moves of definitions above its own that may result in it too."""
        self._chains = Chains(graph, self._taken, self._methods.keys())
        self.update()

    def update(self) -> bool:
        """Bind the calls that the graph has gained, and say whether all were bound again."""
        graph = self._graph
        taken = graph.count_by_call(range(self._edge_count, graph.edge_count)).keys() - self._taken
        self._taken |= taken
        self._edge_count = graph.edge_count
        shapes = {_shape(call) for call in graph.calls[len(self.own) :]}
        shapes |= {("taken", _shape(graph.calls[number])) for number in taken}
        is_new = not shapes <= self._shapes
        if is_new:
            self._shapes |= shapes
            self._study_calls()
            self.own.clear()
            self.outer.clear()
        for number in range(len(self.own), len(graph.calls)):
            self._bind(number)
        return is_new

    @property
    def without_method(self) -> frozenset[int]:
        """The calls on which no code runs, and which therefore do not count as checked."""
        return self._chains.without_method()

    @property
    def notices(self) -> list[str]:
        return [self._bypass_notice(*each) for each in self._chains.bypassed(self._taken).items()]

    def _bind(self, number: int) -> None:
        call = self._graph.calls[number]
        frame = self._chains.bound_frame(call)
        self.own.append(frame and self._move(number, frame))
        above = [each for each in call.frames if each.name in self._chains.outer and each != frame]
        if above:
            self.outer[number] = [self._move(number, each) for each in above]

    def _study_calls(self) -> None:
        """Work out what each method stands for, and refuse a driver that lacks one."""
        graph = self._graph
        self._chains = Chains(graph, self._taken, self._methods.keys())
        frames = [*map(self._chains.bound_frame, graph.calls)]
        self._require_methods([graph.calls[n].action.name for n in self._taken if not frames[n]])
        used = {frame.name for frame in frames if frame} & self._methods.keys()
        self._require_own_names(used)

        chains: dict[str, set[tuple[str, ...]]] = {name: set() for name in used}
        for call, frame in zip(graph.calls, frames, strict=True):
            if frame and frame.name in used and not call.optional:
                chains[frame.name].add(call.names)
        self._refusals = {name: self._refusals_of(name, each) for name, each in chains.items()}

        self._choices = {name: set(graph.actions[name].choices) for name in used}
        self._lazy: set[tuple[str, int]] = set()
        """The arguments that lack a value somewhere, which a method need not take."""
        for call in graph.calls:
            for name, args in (frame for frame in call.frames if frame.name in used):
                self._choices[name].update(graph.actions[call.action.name].choices)
                self._choices[name].update(choice for choice, _ in call.choices)
                self._lazy.update((name, at) for at, arg in enumerate(args) if arg is None)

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
            self._moves[key] = Move(number, frame, *key, parameters)
        self._moves[key].refusals = self._refusals[frame.name]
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
            last = len(args) - 1
            parameter = parameters.at(last)
            if parameter is None and (frame.name, last) not in self._lazy:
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
            if key is not None and key not in actions and self._graph.has_disabled_calls:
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


def _shape(call: Call) -> object:
    """All about a call but the values of its arguments and choices."""
    lacking = [tuple(arg is None for arg in frame.args) for frame in call.frames]
    return call.names, call.below, call.optional, *lacking, *(name for name, _ in call.choices)


def _parameter(name: str) -> str:
    return python_name(name, ["self"])


def _header(action: Action) -> str:
    params = ["self", *map(_parameter, action.params)]
    return f"def {method_name(action.name)}({', '.join(params)})"
