"""Binding the spec's calls to the driver's methods."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Set
from itertools import takewhile
from typing import cast

from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.chains import Chains
from tlaconform.drivers.driver import DriverClass, Exceptions
from tlaconform.drivers.moves import Move
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.statespace.calls import Action, Arguments, Call, Frame, locate
from tlaconform.statespace.declarations import named_actions
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.values.names import python_name

_GIVE_SPEC = "the trace may lack actions and arguments, so give the spec with --spec"


class Binder:
    """Finds each call's move. `instance` is a driver to look the methods up on.

    The actions that have `labels` need no method, as they let a PlusCal process run on.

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
        is_internal: Callable[[Call], bool],
        labels: Mapping[str, str],
    ) -> None:
        self._is_internal, self._labels = is_internal, labels
        self._blocks = named_actions(driver.blocks, graph.actions).union(labels)
        self.cancels = named_actions(driver.cancels, graph.actions)
        self._graph, self._driver, self._files = graph, driver, files
        self._methods: dict[str, tuple[str, Parameters]] = {}
        for action, definition in graph.actions.items():
            if action in labels:
                self._methods[action] = action, Parameters(_step_of_process, none)
            elif labels and not definition.is_step:  # the driver's `producer` is no step
                continue
            elif name := self._find(instance, action):
                self._methods[action] = name, Parameters(getattr(instance, name), none)
        self._rejects = self._rejects_by_action()
        self._moves: dict[object, Move] = {}
        self._taken: set[int] = set()
        """The calls that some edge makes, but for the internal ones."""
        self._edge_count = 0
        self._shapes: set[object] = set()
        self.own: list[Move | None] = []
        """By call, the move that tests it; None for an internal one, and one that needs none."""
        self.outer: dict[int, list[Move]] = {}
        """By call, the moves of definitions above its own that may result in it too."""
        self._chains = Chains(graph, self._taken, self._methods.keys())
        self.update()

    def update(self) -> bool:
        """Bind the calls that the graph has gained, and say whether all were bound again."""
        graph = self._graph
        taken = graph.count_by_call(range(self._edge_count, graph.edge_count)).keys() - self._taken
        taken = {number for number in taken if not self._is_internal(graph.calls[number])}
        self._taken |= taken
        self._edge_count = graph.edge_count
        shapes: set[object] = {
            (_shape(call), self._is_internal(call)) for call in graph.calls[len(self.own) :]
        }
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
        return frozenset(each for each in self._chains.without_method() if self.own[each])

    @property
    def notices(self) -> list[str]:
        return [self._bypass_notice(*each) for each in self._chains.bypassed(self._taken).items()]

    def _bind(self, number: int) -> None:
        call = self._graph.calls[number]
        if self._is_internal(call):
            self.own.append(None)
            return
        frame = self._chains.bound_frame(call)
        self.own.append(frame and self._move(number, frame))
        above = [each for each in call.frames if each.name in self._chains.outer and each != frame]
        if above:
            self.outer[number] = [self._move(number, each) for each in above]

    def _study_calls(self) -> None:
        """Work out what each method stands for, and refuse a driver that lacks one."""
        graph = self._graph
        self._chains = Chains(graph, self._taken, self._methods.keys())
        frames = [
            None if self._is_internal(c) else self._chains.bound_frame(c) for c in graph.calls
        ]
        self._require_methods([graph.calls[n].action.name for n in self._taken if not frames[n]])
        used = {frame.name for frame in frames if frame} & self._methods.keys()
        self._require_own_names(used)

        chains: dict[str, set[tuple[str, ...]]] = {name: set() for name in used}
        for call, frame in zip(graph.calls, frames, strict=True):
            if frame and frame.name in used and not call.optional:
                chains[frame.name].add(call.names)
        self._refusals = {name: self._refusals_of(name, each) for name, each in chains.items()}
        self._blocking = _covered_by(self._blocks, chains)
        self._cancellable = _covered_by(self.cancels, chains)

        self._choices = {name: set(graph.actions[name].choices) for name in used}
        self._lazy: set[tuple[str, int]] = set()
        """The arguments that lack a value somewhere."""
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
        positions, params = self._positions(frame), self._graph.actions[frame.name].params
        args = _without_needless_blanks([frame.args[at] for at in positions], parameters)
        pairs = enumerate(zip(params, frame.args, strict=False))
        left_out = {name: arg for at, (name, arg) in pairs if at not in positions}
        chosen, choices = dict(self._graph.calls[number].choices) | left_out, []
        for parameter in parameters.beyond(len(positions)):
            name = _meant(parameter.name, [*sorted(self._choices[frame.name]), *left_out])
            if name is None and is_required(parameter):
                raise self._misfit(frame, method, parameters)
            if name in chosen or is_required(parameter):
                choices.append((parameter.name, chosen.get(name or "")))
        key = method, args, tuple(choices)
        if key not in self._moves:
            told = (arg if at in positions else None for at, arg in enumerate(frame.args))
            self._moves[key] = Move(number, Frame(frame.name, tuple(told)), *key, parameters)
        move = self._moves[key]
        move.refusals, move.label = self._refusals[frame.name], self._labels.get(frame.name, "")
        move.blocks = frame.name in self._blocking
        move.is_cancellable = frame.name in self._cancellable
        return move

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

    def _positions(self, frame: Frame) -> list[int]:
        """Which arguments a method takes by position, in its order. The code chooses the others.

        A method with fewer parameters takes the arguments of those names, or else the first ones.
        """
        method, parameters = self._methods[frame.name]
        count = sum(parameters.at(at) is not None for at in range(len(frame.args)))
        if all((frame.name, at) in self._lazy for at in range(count, len(frame.args))):
            return [*range(count)]
        params = self._graph.actions[frame.name].params
        choices = self._choices[frame.name].difference(params)
        own = takewhile(lambda each: not _meant(each.name, choices), parameters.positional)
        named = [(name := _meant(each.name, params)) and params.index(name) for each in own]
        if None not in named:
            return cast("list[int]", named)
        if any(position not in (None, at) for at, position in enumerate(named)):
            raise self._misfit(frame, method, parameters)
        return [*range(len(named))]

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
                + ", ".join(f"`{_header(each)}`" for each in actions)
                + "; or, if the code takes all such steps by itself, put the action under"
                " `internal` without a condition",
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


def _step_of_process(*identifier: object) -> None:
    """Has the signature of a label's step. It is never called."""


def _covered_by(listed: Set[str], chains: Mapping[str, set[tuple[str, ...]]]) -> set[str]:
    """The definitions that are listed themselves, or through every call that they stand for."""
    return {
        name
        for name, own in chains.items()
        if name in listed or (own and not any(map(listed.isdisjoint, own)))
    }


def _shape(call: Call) -> object:
    """All about a call but the values of its arguments and choices."""
    lacking = [tuple(arg is None for arg in frame.args) for frame in call.frames]
    return call.names, call.below, call.optional, *lacking, *(name for name, _ in call.choices)


def _without_needless_blanks(args: list[Value | None], parameters: Parameters) -> Arguments:
    """An argument without a value is None, unless it is last and the method has a default."""
    while args and args[-1] is None:
        if (parameter := parameters.at(len(args) - 1)) and is_required(parameter):
            break
        args.pop()
    return tuple(args)


def _meant(parameter: str, names: Collection[str]) -> str | None:
    """The name of the spec that a method's parameter stands for."""
    spelled = (each for each in names if _parameter(each) == parameter)
    return parameter if parameter in names else next(spelled, None)


def _parameter(name: str) -> str:
    return python_name(name, ["self"])


def _header(action: Action) -> str:
    params = ["self", *map(_parameter, action.params)]
    return f"def {method_name(action.name)}({', '.join(params)})"
