"""Filling in another tool's trace from the spec: its calls, and all the results they may have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import zip_longest

from tlaconform.errors import TlaconformError
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import Call, Frame
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Extent, Origin
from tlaconform.traces.foreign.assembly import Assembly
from tlaconform.traces.foreign.recording import RecordedAction, RecordedStep, Recording
from tlaconform.validation.guided import STUTTERING, Found, Guide
from tlaconform.validation.script import Stage
from tlaconform.values.model import Value
from tlaconform.values.names import python_name
from tlaconform.values.show import show

_FIX = "give the spec and the config that the trace was made from"
_MERGING = ("SYMMETRY", "VIEW")
"""With these, a step in a dump may end in a state that only stands for its true result."""


def recover(recording: Recording, settings: Settings) -> Graph:
    guide = Guide(settings)
    recording = _in_specs_variables(recording, guide.model)
    found = guide.follow(_stages(recording))
    if found.error:
        raise found.error
    return _Recovery(recording, guide, found).graph()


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


def _stages(recording: Recording) -> list[Stage]:
    values = [state.values for state in recording.states]
    if recording.is_graph:
        first = set(recording.initial)
        later = [each for at, each in enumerate(values) if at not in first]
        return [Stage([values[at] for at in first]), Stage(later or values, repeats=True)]
    sources = zip_longest(*(states[:-1] for states in recording.behaviours()))
    return [Stage([values[at] for at in level if at is not None]) for level in sources]


class _Recovery:
    """Pairs the states of the file, its nodes, with those of the spec that they can be."""

    def __init__(self, recording: Recording, guide: Guide, found: Found) -> None:
        self._recording, self._guide, self._found = recording, guide, found
        self._valuation: Callable[[int], dict[str, Value]] = cache(found.valuation)
        graph = found.graph
        firsts: dict[tuple[int, ...], int] = {}
        same = [firsts.setdefault(state[:-1], at) for at, state in enumerate(graph.states)]
        self._initial = [same[state] for state in graph.initial]
        self._steps: dict[int, list[tuple[Call, int]]] = defaultdict(list)
        for state in graph.expanded:
            if not self._steps[same[state]]:
                self._steps[same[state]] = [(call, same[to]) for call, to in found.steps(state)]
        self._states: dict[int, dict[int, None]] = defaultdict(dict)
        """By node, the states that it can be."""
        self._explained: dict[int, list[tuple[int, Call, int]]] = defaultdict(list)
        """By the number of a step in the file, the transitions that it can be."""
        self._names = {_key(name) for name in guide.actions}

    def graph(self) -> Graph:
        recording, model = self._recording, self._guide.model
        self._pair()
        unexplained = [s for at, s in enumerate(recording.steps) if not self._explained[at]]
        merging = [keyword for keyword in _MERGING if model.config.names(keyword)]
        for step in unexplained:
            if self._states[step.source] and not (recording.is_graph and merging):
                raise self._not_allowed(step)
        notices = [*recording.notices, *self._guide.machine.notices]
        if unexplained:
            reason = f"which {merging[0]} made up" if merging else "which no path leads to"
            notices.append(f"{len(unexplained)} of the dump's steps, {reason}, are left out")
        walks = self._walks()
        taken = self._taken()
        extent: Extent = "complete" if recording.is_graph and self._is_whole(taken) else "sampled"
        origin = Origin(model.spec.root.name, recording.tool, extent, tuple(notices))
        return self._assemble(origin, taken, walks)

    def _fits(self, node: int, state: int) -> bool:
        given = self._recording.states[node].values
        return self._guide.matcher.all_fit(given, self._valuation(state))

    def _pair(self) -> None:
        recording = self._recording
        leaving = defaultdict(list)
        for number, step in enumerate(recording.steps):
            leaving[step.source].append((number, step))
        waiting = self._starts()
        for node, state in waiting:
            for number, step in leaving[node]:
                for call, target in self._steps[state]:
                    if self._fits(step.target, target) and self._may_be(step, call):
                        self._explained[number].append((state, call, target))
                        if target not in self._states[step.target]:
                            self._states[step.target][target] = None
                            waiting.append((step.target, target))

    def _starts(self) -> list[tuple[int, int]]:
        digest = self._guide.matcher.digests.of
        index: dict[tuple[str, ...], dict[tuple[int, ...], list[int]]] = {}
        for node in self._recording.initial:
            given = self._recording.states[node].values
            if (names := tuple(given)) not in index:
                index[names] = defaultdict(list)
                for state in self._initial:
                    values = self._valuation(state)
                    index[names][tuple(digest(values[name]) for name in names)].append(state)
            alike = index[names][tuple(map(digest, given.values()))]
            self._states[node] = {state: None for state in alike if self._fits(node, state)}
            if not self._states[node]:
                raise TlaconformError(
                    "the trace starts in a state that is not an initial state of the spec",
                    location=self._recording.locate(self._recording.states[node].line),
                    detail=self._nearest(node, self._initial),
                    fix=_FIX,
                )
        return [(node, state) for node in self._recording.initial for state in self._states[node]]

    def _may_be(self, step: RecordedStep, call: Call) -> bool:
        """TLC may name a definition that is in no call, and the wrong one on a step back."""
        label = step.label
        if label is None or step.closes_loop or _key(label.name) not in self._names:
            return True
        return any(self._is_named(frame, label) for frame in call.frames) and all(
            self._guide.matcher.fits(pick, value)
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
        fits = (arg is None or self._guide.matcher.fits(each, arg) for each, arg in pairs)
        return len(given) > len(frame.args) or all(fits)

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
        for ways in self._explained.values():
            for source, call, _ in ways:
                taken[source].add(call.action)
        return taken

    def _is_whole(self, taken: dict[int, set[Frame]]) -> bool:
        states = {state for each in self._states.values() for state in each}
        return states.issuperset(self._initial) and all(
            call == STUTTERING or (call.action in taken[state] and target in states)
            for state in states
            for call, target in self._steps[state]
        )

    def _assemble(
        self, origin: Origin, taken: dict[int, set[Frame]], walks: list[list[tuple[int, Call, int]]]
    ) -> Graph:
        graph = Graph(origin, self._guide.model.variables, self._found.graph.constants)
        assembly = Assembly(graph)
        for node in self._recording.initial:
            for state in self._states[node]:
                assembly.state(self._valuation(state).values(), initial=True)
        number = cache(lambda state: assembly.state(self._valuation(state).values()))
        for source, actions in taken.items():
            for call, target in self._steps[source]:
                if call.action in actions and call != STUTTERING:
                    assembly.step(number(source), call, number(target))
        for (start, _, _), *steps in walks:
            real = [(call, target) for _, call, target in steps if call != STUTTERING]
            states = [start, *(target for _, target in real)]
            assembly.walk([*map(number, states)], [call for call, _ in real])
        named = {frame.name for call in graph.calls for frame in call.frames}
        graph.actions = {name: each for name, each in self._guide.actions.items() if name in named}
        return assembly.finish()

    def _not_allowed(self, step: RecordedStep) -> TlaconformError:
        recording = self._recording
        number = step.target - max((at for at in recording.initial if at <= step.source), default=0)
        which = "this step" if recording.is_graph else f"step {number} of the trace"
        results = [
            target
            for state in self._states[step.source]
            for call, target in self._steps[state]
            if self._may_be(step, call)
        ]
        return TlaconformError(
            f"the spec does not allow {which}" + (f", {step.label}" if step.label else ""),
            location=recording.locate(step.line),
            detail=self._nearest(step.target, results) or "that call is not enabled there",
            fix=_FIX,
        )

    def _nearest(self, node: int, states: list[int]) -> str:
        """How the node differs from the state most like it."""
        given = self._recording.states[node].values
        differences = self._guide.matcher.nearest(given, map(self._valuation, states))
        return "\n".join(
            f"{each.path}: the trace has {_shown(each.actual)}, the spec {_shown(each.expected)}"
            for each in differences[:10]
        )


def _shown(value: Value | None) -> str:
    return "nothing" if value is None else show(value, 100)


@cache
def _key(name: str) -> str:
    """TLC leaves out the instance, and Quint has `abortAll` for `AbortAll`."""
    return python_name(name.rpartition("!")[2])
