"""From a recording to the graph that is replayed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from tlaconform.errors import TlaconformError
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Extent, Origin
from tlaconform.traces.foreign.recording import RecordedAction, Recording
from tlaconform.values.loose import likeliest
from tlaconform.values.model import Value

_WHOLE_RELATION = "Next"
"""TLC's label where it cannot see the actions."""
STOPPED = "does not say whether a constraint or a guard stops a step"


class Assembly:
    """Collects the states and steps of a graph in any order, and then fills the graph."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._builder = Builder(graph)
        self._edges: dict[int, dict[tuple[int, int], int]] = {}
        """By source, the position of each (call, target) among its edges."""
        self._walks: list[tuple[int, list[tuple[int, int]]]] = []

    def state(self, values: Iterable[Value], *, initial: bool = False) -> int:
        number = self._builder.state(tuple(map(self._builder.value, values)))
        if initial:
            self._builder.start(number)
        return number

    def step(self, source: int, call: Call, target: int) -> tuple[int, int]:
        edges = self._edges.setdefault(source, {})
        return source, edges.setdefault((self._builder.call(call), target), len(edges))

    def walk(self, states: Sequence[int], calls: Iterable[Call]) -> None:
        steps = zip(pairwise(states), calls, strict=True)
        self._walks.append((states[0], [self.step(a, call, b) for (a, b), call in steps]))

    def finish(self) -> Graph:
        graph = self.graph
        for source, edges in self._edges.items():
            self._builder.expand(source, edges)
        if graph.origin.extent == "complete":
            for state in range(graph.state_count):
                self._builder.expand(state, ())
        graph.walks = [
            (start, [graph.edge_numbers(source)[position] for source, position in steps])
            for start, steps in self._walks
        ]
        return graph


def as_recorded(recording: Recording) -> Graph:
    """The graph of a recording that needs no spec. Any other is an error that asks for one."""
    labels = _labels(recording)
    variables = tuple(recording.states[0].values)
    value, call = cache(likeliest), cache(_call)
    constants = {name: value(loose) for name, loose in recording.constants.items()}
    origin = _origin(recording, labels, "complete" if _is_whole(recording) else "sampled")
    assembly = Assembly(Graph(origin, variables, constants, _actions(labels)))
    assembly.graph.sets_as_sequences = recording.sets_as_sequences
    initial = set(recording.initial)
    numbers = [
        assembly.state([value(state.values[name]) for name in variables], initial=at in initial)
        for at, state in enumerate(recording.states)
    ]
    calls = {}
    for step, label in zip(recording.steps, labels, strict=True):
        calls[step.target] = call(label)
        assembly.step(numbers[step.source], call(label), numbers[step.target])
    for states in recording.behaviours():
        assembly.walk([numbers[at] for at in states], [calls[at] for at in states[1:]])
    return assembly.finish()


def without_stopped_steps(recording: Recording) -> Recording:
    """What a dump says for certain. The states that only those steps lead to are left unreached."""
    return replace(recording, steps=[step for step in recording.steps if not step.is_stopped])


def needs_spec(recording: Recording, lack: str, line: int = 0) -> TlaconformError:
    fix = "give the spec with --spec, and TLC will recover that; or give the suite a `spec`"
    return TlaconformError(f"this trace {lack}", location=recording.locate(line), fix=fix)


def _is_whole(recording: Recording) -> bool:
    """A state without steps may be one that TLC did not get to."""
    known = {step.source for step in recording.steps} | recording.outside
    return recording.is_graph and len(known) == len(recording.states)


def _labels(recording: Recording) -> list[RecordedAction]:
    """A stopped step out of the model most likely breaks only a `CONSTRAINT`, so it is replayed."""
    labels = []
    results: dict[tuple[int, str], int] = {}
    tells_arguments = any(step.label and step.label.args is not None for step in recording.steps)
    for step in recording.steps:
        if step.label is None or (step.label.args is None and step.label.name == _WHOLE_RELATION):
            raise needs_spec(recording, "does not say which action each step is", step.line)
        if step.is_stopped and step.target not in recording.outside:
            raise needs_spec(recording, STOPPED, step.line)
        only_result = results.setdefault((step.source, step.label.name), step.target) == step.target
        if not tells_arguments and not only_result:
            raise needs_spec(
                recording, f"does not give the arguments of {step.label.name}", step.line
            )
        labels.append(step.label)
    if recording.lacks:
        raise needs_spec(recording, recording.lacks)
    for state in recording.states:
        if state.values.keys() != recording.states[0].values.keys():
            raise needs_spec(
                recording, "does not give the same variables in every state", state.line
            )
    return labels


def _call(label: RecordedAction) -> Call:
    frame = Frame(label.name, tuple(map(likeliest, label.args or ())))
    return Call((frame,), tuple((name, likeliest(loose)) for name, loose in label.choices))


def _actions(labels: list[RecordedAction]) -> dict[str, Action]:
    actions: dict[str, Action] = {}
    for label in dict.fromkeys(labels):
        known = actions[label.name].choices if label.name in actions else ()
        choices = tuple(dict.fromkeys([*known, *(name for name, _ in label.choices)]))
        params = tuple(f"arg{number}" for number, _ in enumerate(label.args or (), 1))
        actions[label.name] = Action(label.name, params, choices=choices)
    return actions


def _origin(recording: Recording, labels: list[RecordedAction], extent: Extent) -> Origin:
    notices = list(recording.notices)
    if labels and all(label.args is None for label in labels):
        notices.append("the trace gives no arguments: if its actions take any, give --spec")
    if recording.sets_as_sequences:
        notices.append(
            "the trace writes sets as sequences, so the code gets tuples and may give either:"
            " with --spec they are told apart"
        )
    if recording.is_graph:
        notices.append("the dump is taken as it is: if SYMMETRY or VIEW shaped it, give --spec")
    elif recording.tool != "Quint":
        notices.append("only the recorded results agree: with --spec, any that the spec allows do")
    module = recording.module or Path(recording.file).name.partition(".")[0]
    return Origin(module, recording.tool, extent, tuple(notices))
