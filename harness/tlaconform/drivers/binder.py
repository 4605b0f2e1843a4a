"""Binding the spec's calls to the driver's methods."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Set
from itertools import takewhile
from typing import cast

from tlaconform.drivers.callables import Parameters, is_required
from tlaconform.drivers.crashes import RECOVER
from tlaconform.drivers.driver import DriverClass, Exceptions
from tlaconform.drivers.members import CLIENTS, MemberPlaces
from tlaconform.drivers.moves import Move
from tlaconform.drivers.naming import method_name, method_names
from tlaconform.drivers.owners import Owners
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.statespace.calls import Action, Arguments, Call, Frame, locate
from tlaconform.statespace.declarations import EITHER, named_actions
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import Value
from tlaconform.values.names import python_name

_GIVE_SPEC = "the trace may lack actions and arguments, so give the spec with --spec"


class Binder:
    """Finds each call's move. `instance` is a driver to look the methods up on.

    The actions that have `labels` need no method, as they let a PlusCal process run on.
    """

    def __init__(
        self,
        graph: Graph,
        driver: DriverClass,
        instance: object,
        none: Value | None,
        files: Mapping[str, str],
        is_uncalled: Callable[[Call], bool],
        labels: Mapping[str, str],
    ) -> None:
        self._is_uncalled, self._labels = is_uncalled, labels
        self.has_labels = bool(labels)
        self._blocks = named_actions(driver.blocks, graph.actions).union(labels)
        self.cancels = named_actions(driver.cancels, graph.actions)
        lasting = tuple(entry for entry in driver.cancels if entry.text == EITHER)
        self._outlive_cancellation = named_actions(lasting, graph.actions)
        crashes = driver.crashes
        self.crash_steps = named_actions(crashes.step if crashes else (), graph.actions)
        self._crashing = crashes.actions(graph.actions) if crashes else frozenset()
        self._graph, self._driver, self._files = graph, driver, files
        self._methods: dict[str, tuple[str, Parameters]] = {}
        for action, definition in graph.actions.items():
            if action in labels:
                self._methods[action] = action, Parameters(_step_of_process, none)
            elif action in self.crash_steps:
                self._methods[action] = RECOVER, Parameters(_crash, none)
            elif labels and not definition.is_step:  # the driver's `producer` is no step
                continue
            elif name := self._find(instance, action):
                self._methods[action] = name, Parameters(getattr(instance, name), none)
        self._rejects = self._rejects_by_action()
        self.clients = self._client_parameters()
        """By method, its parameter that says who calls."""
        self._owners = Owners(graph, self._methods.keys())
        self._chains: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        """For each definition whose method takes steps, the chains of those steps."""
        self._choices = {name: set(graph.actions[name].choices) for name in self._methods}
        self._study_branches()
        self._moves: dict[object, Move] = {}
        self._edge_count = 0
        self.move_of_call: list[Move | None] = []
        """By call, the move that tests it; None for one that is not called, or has no method."""
        self.outer: dict[int, list[Move]] = {}
        """By call, the moves of definitions above its own that may result in it too."""
        self.update()

    def update(self) -> None:
        """Bind the calls that the graph has gained, and refuse a driver that lacks a method."""
        graph = self._graph
        taken = graph.count_by_call(range(self._edge_count, graph.edge_count))
        self._edge_count = graph.edge_count
        unbound = (
            graph.calls[n]
            for n in taken
            if n >= len(self.move_of_call) or self.move_of_call[n] is None
        )
        called = (call for call in unbound if not self._is_uncalled(call))
        self._require_methods([call.action.name for call in called if not self._owners.of(call)])
        for number in range(len(self.move_of_call), len(graph.calls)):
            self._bind(number)
        for move in filter(None, map(self.move_of_call.__getitem__, taken)):
            move.mark_enabled()

    @property
    def without_method(self) -> frozenset[int]:
        """The calls on which no code runs, and which therefore do not count as checked."""
        pairs = enumerate(zip(self._graph.calls, self.move_of_call, strict=True))
        return frozenset(n for n, (call, move) in pairs if move and self._owners.runs_no_code(call))

    def _bind(self, number: int) -> None:
        call = self._graph.calls[number]
        frame = None if self._is_uncalled(call) else self._owners.of(call)
        self.move_of_call.append(frame and self._move(number, frame))
        if frame and (above := self._owners.outer_frames(call)):
            self.outer[number] = [self._move(number, outer) for outer in above]

    def _study_branches(self) -> None:
        """Work out what each method stands for."""
        for branch in self._owners.branches:
            frame = self._owners.of(branch)
            if frame and not (branch.optional or self._is_uncalled(branch)):
                self._chains[frame.name].add(branch.names)
        for call in (*self._owners.branches, *self._graph.calls):
            for name in self._choices.keys() & call.names:
                self._choices[name].update(self._graph.actions[call.action.name].choices)
                self._choices[name].update(choice for choice, _ in call.choices)
        self._require_own_names(self._chains.keys() & self._methods.keys())

    def _find(self, instance: object, action: str) -> str | None:
        for name in method_names(action):
            if name == RECOVER and self._driver.crashes:
                name += "_"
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
            move = self._moves[key] = Move(number, Frame(frame.name, tuple(told)), *key, parameters)
            move.refusals, move.label = (
                self._refusals_of(frame.name),
                self._labels.get(frame.name, ""),
            )
            move.blocks = self._is_covered(frame.name, self._blocks)
            move.is_cancellable = self._is_covered(frame.name, self.cancels)
            move.may_outlive_cancellation = self._is_covered(frame.name, self._outlive_cancellation)
            move.is_crash = frame.name in self.crash_steps
            move.may_crash = not move.is_crash and self._is_covered(frame.name, self._crashing)
            if move.is_crash:
                move.refusals = ()
            move.client = move.argument(self.clients.get(method))
        return self._moves[key]

    def _is_covered(self, name: str, listed: Set[str]) -> bool:
        """Whether a definition is listed itself, or through every call that it stands for."""
        chains = self._chains[name]
        return name in listed or (bool(chains) and not any(map(listed.isdisjoint, chains)))

    def _refusals_of(self, name: str) -> Exceptions:
        """How a definition's method refuses. `rejects` must cover every call that it stands for."""
        if name in self._rejects:
            return self._rejects[name]
        found: Exceptions = ()
        for chain in sorted(self._chains[name]):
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
        if all(parameters.at(at) for at in range(len(frame.args))):
            return [*range(len(frame.args))]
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
        fix = f"write {self._header(action)}"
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
        found: dict[str | None, Exceptions] = {}
        for key, exceptions in rejects.items():
            action = key and actions.get(key, key)
            if found.setdefault(action, exceptions) != exceptions:
                raise self._driver.error(f"rejects gives {action} twice", "keep one of the entries")
        return found

    def _client_parameters(self) -> dict[str, str]:
        """`clients` may use a method's name for the parameter, or the action's."""
        wanted, found, offered = self._driver.clients, dict[str, str](), set[str]()
        for action, (method, parameters) in self._methods.items() if wanted else ():
            own = [parameter.name for parameter in parameters.beyond(0)]
            params = self._graph.actions[action].params
            offered.update(own, params)
            if name := next((name for name in own if _meant(name, [wanted])), None):
                found[method] = name
            elif wanted in params[: len(own)] and not _meant(own[params.index(wanted)], params):
                found[method] = own[params.index(wanted)]
        if wanted and not found:
            raise TlaconformError(
                f"`clients` names {wanted}, and no action's method takes such a parameter",
                location=MemberPlaces(self._driver.factory, CLIENTS).whole,
                fix=suggestion(wanted, offered)
                or "name the parameter that says who calls; or, if it is data of your own, set it"
                " in __init__",
            )
        return found

    def _require_methods(self, names: list[str]) -> None:
        if actions := [each for name, each in self._graph.actions.items() if name in set(names)]:
            raise TlaconformError(
                f"{self._driver.name} has no method for {', '.join(each.name for each in actions)}",
                location=locate(actions[0].module, actions[0].line, self._files),
                fix=("add " if actions[0].module else f"{_GIVE_SPEC}; or add ")
                + ", ".join(f"`{self._header(each)}`" for each in actions)
                + "; or put the action under `internal` if the code takes all such steps by itself,"
                " or under `never` if it takes none",
            )

    def _header(self, action: Action) -> str:
        name, params = method_name(action.name), ["self", *map(_parameter, action.params)]
        ending = "_" if name == RECOVER and self._driver.crashes else ""
        return f"def {name}{ending}({', '.join(params)})"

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


def _crash() -> None:
    """Has the signature of the step of a crash, whose arguments are left to the spec."""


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
