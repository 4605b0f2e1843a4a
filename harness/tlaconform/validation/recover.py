"""Filling in another tool's trace from the spec: its calls, and all the results they may have."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from tlaconform.actions.machine import Machine
from tlaconform.drivers.observation import Observation
from tlaconform.errors import TlaconformError
from tlaconform.explore.live import LiveSpace, live_space
from tlaconform.judging.search import PartialOrder, Search
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import STUTTER, Call, Frame
from tlaconform.statespace.declarations import Declarations
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Extent, Origin
from tlaconform.traces.foreign.assembly import Assembly
from tlaconform.traces.foreign.recording import RecordedAction, RecordedStep, Recording
from tlaconform.validation.rules import STUTTERING, RecordedRules
from tlaconform.values.model import Value
from tlaconform.values.names import python_name
from tlaconform.values.show import show

_FIX = "give the spec and the config that the trace was made from"
_MERGING = ("SYMMETRY", "VIEW")
"""With these, a step in a dump may end in a state that only stands for its true result."""


def recover(recording: Recording, settings: Settings, declarations: Declarations = ()) -> Graph:
    """The graph of the recorded states, with every result that the recorded calls may have."""
    model = Model(replace(settings, cases=None))
    machine = Machine(model, declarations=declarations)
    recording = _in_specs_variables(recording, model)
    with live_space(machine) as space:
        declared = {declaration.action for declaration in machine.declarations}
        return _Recovery(recording, model, _TraceRules(space), declared).graph()


def _in_specs_variables(recording: Recording, model: Model) -> Recording:
    notices = list(recording.notices)
    names = {name for state in recording.states for name in state.values}
    if extra := sorted(names - {*model.variables, *model.constants}):
        if not model.config.names("ALIAS") or names.isdisjoint(model.variables):
            raise TlaconformError(
                f"the trace has {', '.join(extra)}, which the spec has not among its variables",
                location=recording.locate(recording.states[0].line),
                detail=f"the spec's variables are {', '.join(model.variables)}",
                fix=f"{_FIX}; an ALIAS in it must show some variables as they are",
            )
        notices.append(f"what the ALIAS adds is left aside: {', '.join(extra)}")
    if missing := [name for name in model.variables if name not in names]:
        notices.append(f"the trace lacks {', '.join(missing)}, so TLC filled that in")
    states = [
        state._replace(values={k: v for k, v in state.values.items() if k in model.variables})
        for state in recording.states
    ]
    return replace(recording, states=states, notices=notices)


class _TraceRules(RecordedRules[RecordedStep]):
    """A step of a trace is any call that its label can name, or any call if it has none."""

    def __init__(self, space: LiveSpace) -> None:
        super().__init__(space)
        self._names = {_key(name) for name in (*space.actions, STUTTER)}

    def may_be(self, recorded: RecordedStep, call: Call) -> bool:
        """TLC may name a definition that is in no call, and the wrong one on a step back."""
        label = recorded.label
        if label is None or recorded.closes_loop or _key(label.name) not in self._names:
            return True
        return any(self._is_named(frame, label) for frame in call.frames) and all(
            self.matcher.fits(pick, value)
            for name, pick in label.choices
            for chosen, value in call.choices
            if name == chosen and value in call.action.args
        )

    def _is_named(self, frame: Frame, label: RecordedAction) -> bool:
        if _key(frame.name) != _key(label.name):
            return False
        # The arguments of an instance come first in a frame, and an operator is left out of it.
        given = label.args or ()
        pairs = zip(reversed(given), reversed(frame.args), strict=False)
        fits = (arg is None or self.matcher.fits(recorded, arg) for recorded, arg in pairs)
        return len(given) > len(frame.args) or all(fits)


class _Entry(NamedTuple):
    number: int
    call: RecordedStep
    observation: Observation


class _TraceOrder(PartialOrder[int, _Entry]):
    """A position is a node of the file. A dump has cycles, so all count as equally deep."""

    def __init__(self, recording: Recording) -> None:
        self.length, self._recording = 0, recording
        self._leaving: dict[int, list[int]] = defaultdict(list)
        for number, step in enumerate(recording.steps):
            self._leaving[step.source].append(number)

    def depth(self, node: int) -> int:
        return 0

    def ready(self, node: int) -> list[int]:
        return self._leaving[node]

    def advance(self, node: int, number: int) -> tuple[_Entry, int]:
        step = self._recording.steps[number]
        shown = Observation(self._recording.states[step.target].values)
        return _Entry(number, step, shown), step.target


class _Recovery:
    """Pairs the states of the file, its nodes, with those of the spec that they can be."""

    def __init__(
        self, recording: Recording, model: Model, rules: _TraceRules, declared: set[str]
    ) -> None:
        self._recording, self._model = recording, model
        self._declared = declared
        """The actions that the driver speaks of, which the graph must know even if none occurs."""
        self._rules, self._space = rules, rules.space
        self._states: dict[int, dict[int, None]] = defaultdict(dict)
        """By node, the states that it can be."""
        self._explained: list[list[tuple[int, Call, int]]] = [[] for _ in recording.steps]
        """By the number of a step in the file, the transitions that it can be."""

    def graph(self) -> Graph:
        recording, model = self._recording, self._model
        self._pair()
        # A stopped step that the spec does not allow is one whose guard failed, so it is no step.
        steps = enumerate(recording.steps)
        unexplained = [step for at, step in steps if not (self._explained[at] or step.is_stopped)]
        merging = [keyword for keyword in _MERGING if model.config.names(keyword)]
        for step in unexplained:
            if self._states[step.source] and not (recording.is_graph and merging):
                raise self._not_allowed(step)
        notices = [*recording.notices, *self._space.origin.notices]
        if unexplained:
            reason = f"which {merging[0]} made up" if merging else "which no path leads to"
            notices.append(f"{len(unexplained)} of the dump's steps, {reason}, are left out")
        walks = self._walks()
        taken = self._taken()
        extent: Extent = "complete" if recording.is_graph and self._is_whole(taken) else "sampled"
        origin = replace(
            self._space.origin, tool=recording.tool, extent=extent, notices=tuple(notices)
        )
        return self._assemble(origin, taken, walks)

    def _pair(self) -> None:
        search = Search(self._rules, _TraceOrder(self._recording))
        for before, after in search.steps(self._starts()):
            self._states[after.position][after.state] = None
            if before and after.taken:
                entry, call = after.taken.entry, after.taken.call
                assert entry is not None and call is not None
                self._explained[entry.number].append((before.state, call, after.state))

    def _steps(self, state: int) -> list[tuple[Call, int]]:
        return [(self._rules.call_of(edge), edge.target) for edge in self._space.edges_from(state)]

    def _starts(self) -> list[tuple[int, int]]:
        digest = self._rules.matcher.digests.of
        index: dict[tuple[str, ...], dict[tuple[int, ...], list[int]]] = {}
        for node in self._recording.initial:
            given = self._recording.states[node].values
            if (names := tuple(given)) not in index:
                index[names] = defaultdict(list)
                for state in self._space.initial:
                    values = self._space.valuation(state)
                    index[names][tuple(digest(values[name]) for name in names)].append(state)
            alike = index[names][tuple(map(digest, given.values()))]
            self._states[node] = dict.fromkeys(self._rules.fitting(given, alike))
            if not self._states[node]:
                raise TlaconformError(
                    "the trace starts in a state that is not an initial state of the spec",
                    location=self._recording.locate(self._recording.states[node].line),
                    detail=self._nearest(node, self._space.initial),
                    fix=_FIX,
                )
        return [(node, state) for node in self._recording.initial for state in self._states[node]]

    def _walks(self) -> list[list[tuple[int, Call, int]]]:
        """One way through each behaviour. Ways that come to a dead end are dropped."""
        number_of = {step.target: at for at, step in enumerate(self._recording.steps)}
        walks = []
        for nodes in self._recording.behaviours():
            state, walk = next(iter(self._states[nodes[-1]])), []
            for node in reversed(nodes[1:]):
                ways = [
                    way for way in self._explained[number_of[node]] if way[2] in self._states[node]
                ]
                self._explained[number_of[node]] = ways
                self._states[node - 1] = {source: None for source, _, _ in ways}
                into = (way for way in ways if way[2] == state)
                walk.append(min(into, key=lambda way: (way[1].optional, way[1] == STUTTERING)))
                state = walk[-1][0]
            walks.append([(state, STUTTERING, state), *reversed(walk)])
        return walks

    def _taken(self) -> dict[int, set[Frame]]:
        taken = defaultdict(set)
        for ways in self._explained:
            for source, call, _ in ways:
                taken[source].add(call.action)
        return taken

    def _is_whole(self, taken: dict[int, set[Frame]]) -> bool:
        """Whether the dump has all initial states, and all steps from its states in the model."""
        states: set[int] = set()
        inside: set[int] = set()
        for node, paired in self._states.items():
            states.update(paired)
            if node not in self._recording.outside:
                inside.update(paired)
        return states.issuperset(self._space.initial) and all(
            call.action in taken[state] and target in states
            for state in inside
            for call, target in self._steps(state)
        )

    def _assemble(
        self, origin: Origin, taken: dict[int, set[Frame]], walks: list[list[tuple[int, Call, int]]]
    ) -> Graph:
        graph = Graph(origin, self._model.variables, self._space.constants)
        assembly = Assembly(graph)
        for node in self._recording.initial:
            for state in self._states[node]:
                assembly.state(self._space.valuation(state).values(), initial=True)
        number = cache(lambda state: assembly.state(self._space.valuation(state).values()))
        for source, actions in taken.items():
            for call, target in self._steps(source):
                if call.action in actions:
                    assembly.step(number(source), call, number(target))
        for (start, _, _), *steps in walks:
            real = [(call, target) for _, call, target in steps if call != STUTTERING]
            states = [start, *(target for _, target in real)]
            assembly.walk([*map(number, states)], [call for call, _ in real])
        named = {frame.name for call in graph.calls for frame in call.frames}
        named |= self._declared
        definitions = self._space.actions.items()
        graph.actions = {name: action for name, action in definitions if name in named}
        return assembly.finish()

    def _not_allowed(self, step: RecordedStep) -> TlaconformError:
        recording = self._recording
        number = step.target - max((at for at in recording.initial if at <= step.source), default=0)
        which = "this step" if recording.is_graph else f"step {number} of the trace"
        sources = self._states[step.source]
        results = [edge.target for state in sources for edge in self._rules.edges_of(state, step)]
        return TlaconformError(
            f"the spec does not allow {which}" + (f", {step.label}" if step.label else ""),
            location=recording.locate(step.line),
            detail=self._nearest(step.target, results) or "that call is not enabled there",
            fix=_FIX,
        )

    def _nearest(self, node: int, states: list[int]) -> str:
        """How the node differs from the state most like it."""
        given = self._recording.states[node].values
        differences = self._rules.matcher.nearest(given, map(self._space.valuation, states))
        return "\n".join(
            f"{part.path}: the trace has {_shown(part.actual)}, the spec {_shown(part.expected)}"
            for part in differences[:10]
        )


def _shown(value: Value | None) -> str:
    return "nothing" if value is None else show(value, 100)


@cache
def _key(name: str) -> str:
    """TLC leaves out the instance, and Quint has `abortAll` for `AbortAll`."""
    return python_name(name.rpartition("!")[2])
