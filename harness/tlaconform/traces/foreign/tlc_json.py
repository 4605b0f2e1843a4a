"""The counterexample that TLC writes with `-dumpTrace json`."""

from __future__ import annotations

from typing import Any

from tlaconform.traces.foreign.json_values import JsonValues, Malformed, expect
from tlaconform.traces.foreign.recording import RecordedAction, RecordedState, Recording
from tlaconform.values.loose import Items, Loose, OneOf, parts
from tlaconform.values.model import ModelValue


def is_tlc_json(document: dict[str, Any]) -> bool:
    return "counterexample" in document or {"state", "action"} <= document.keys()


def read_tlc_json(name: str, document: dict[str, Any]) -> Recording:
    example = expect(document.get("counterexample", document), dict, "counterexample")
    recording, values = Recording(name, "TLC"), JsonValues("either")
    states = _states(example, values)
    labels: dict[tuple[int, int], RecordedAction | None] = {}
    for entry in expect(example.get("action"), list, "action"):
        if type(entry) is not list or len(entry) != 3:
            raise Malformed("a step must be [state, action, state]")
        action = expect(entry[1], dict, "an action")
        labels[_number(entry[0]), _number(entry[2])] = _label(action, values)
        place = expect(action.get("location", {}), dict, "location")
        recording.module = recording.module or expect(place.get("module", ""), str, "module")
    recording.start(states[1])
    for number in range(2, len(states) + 1):
        recording.extend(states[number], labels.pop((number - 1, number), None))
    for (source, target), label in labels.items():
        if source != len(states) or target not in states or len(labels) > 1:
            raise Malformed(f"a step leads from state {source} to state {target}")
        if source != target:  # else it is stuttering
            recording.extend(states[target], label, closes_loop=True)
    every = [loose for state in recording.states for loose in state.values.values()]
    every += [loose for step in recording.steps if step.label for loose in step.label.args or ()]
    if any(map(_has_unclear_key, every)):
        recording.lacks = "does not tell numbers and other values from strings in keys"
    recording.sets_as_sequences = any(map(_has_list, every))
    return recording


def _states(example: dict[str, Any], values: JsonValues) -> dict[int, RecordedState]:
    states = {}
    for entry in expect(example.get("state"), list, "state"):
        number, variables = _number(entry), expect(entry[1], dict, "a state")
        states[number] = RecordedState({key: values.read(data) for key, data in variables.items()})
    if not states or sorted(states) != [*range(1, len(states) + 1)]:
        raise Malformed("its states are not numbered from 1 on")
    return states


def _number(entry: Any) -> int:
    if type(entry) is not list or len(entry) != 2 or type(entry[0]) is not int:
        raise Malformed("a state must be [number, variables]")
    return entry[0]


def _label(action: dict[str, Any], values: JsonValues) -> RecordedAction | None:
    name = expect(action.get("name", ""), str, "an action's name")
    context = action.get("context") or {}
    listed = expect(action.get("parameters", []), list, "parameters")
    names = [expect(parameter, str, "a parameter") for parameter in listed]
    if name in ("", "UnnamedAction") or not set(names) <= expect(context, dict, "context").keys():
        return None
    return RecordedAction(
        name, tuple(values.read(context[parameter]) for parameter in names) or None
    )


def _has_unclear_key(loose: Loose) -> bool:
    if isinstance(loose, OneOf):
        return len(loose.readings) > 1 and not isinstance(loose.readings[-1], str | ModelValue)
    return any(map(_has_unclear_key, parts(loose)))


def _has_list(loose: Loose) -> bool:
    is_list = isinstance(loose, Items) and loose.kind == "either"
    return is_list or any(map(_has_list, parts(loose)))
