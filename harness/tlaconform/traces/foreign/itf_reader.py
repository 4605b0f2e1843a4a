"""Reading the Informal Trace Format, as Apalache, Quint and `write_itf` write it."""

from __future__ import annotations

from collections import Counter
from typing import Any

from tlaconform.traces.foreign.json_values import JsonValues, Malformed, brief, expect, unpacked
from tlaconform.traces.foreign.recording import RecordedAction, RecordedState, Recording

_ACTION = ("mbt::actionTaken", "action_taken")
_PICKS = ("mbt::nondetPicks", "nondet_picks")
_NOT_VARIABLES = ("#meta", *_ACTION, *_PICKS)
_APALACHES_OWN = "__"
"""How the variables start that Apalache adds to check a temporal property."""


def is_itf(document: dict[str, Any]) -> bool:
    return "states" in document


def read_itf(name: str, document: dict[str, Any]) -> Recording:
    meta = expect(document.get("#meta", {}), dict, "#meta")
    makers = (tool for tool in ("Quint", "Apalache") if tool in str(meta.get("description")))
    recording, values = Recording(name, next(makers, "ITF")), JsonValues("sequence")
    listed = expect(document["states"], list, "states")
    if not listed:
        raise Malformed("it has no states")
    states = [expect(item, dict, "a state") for item in listed]
    params = _names(document.get("params") or [], "params")
    names = _names(document.get("vars"), "vars")
    if recording.tool != "Quint" and "tlaconform" not in meta:  # only Apalache adds variables
        names = [name for name in names if not name.startswith(_APALACHES_OWN)]
    variables = _variables(names, params)
    recording.constants = {key: values.read(states[0][key]) for key in params if key in states[0]}
    for number, stored in enumerate(states):
        try:
            state = _state(stored, variables, params, values)
            if number:
                recording.extend(state, _label(stored, values))
            else:
                recording.start(state)
        except Malformed as error:
            raise Malformed(f"in state {number + 1} of {len(states)}, {error}") from None
    if (loop := document.get("loop")) is not None:
        if type(loop) is not int or not 0 <= loop < len(states):
            raise Malformed(f"loop must be the index of a state, not {brief(loop)}")
        if recording.states[loop] != recording.states[-1]:  # some tools repeat the state
            recording.extend(recording.states[loop], None, closes_loop=True)
    return recording


def _names(data: Any, what: str) -> list[str]:
    return [expect(item, str, f"a name in {what}") for item in expect(data, list, what)]


def _variables(names: list[str], params: list[str]) -> dict[str, str]:
    """The name to use for each. Quint's `bank::balance` is `balance` if no other is."""
    kept = {
        name: name.rpartition("::")[2] for name in names if name not in (*_NOT_VARIABLES, *params)
    }
    users = Counter(kept.values())
    return {name: short if users[short] == 1 else name for name, short in kept.items()}


def _state(
    stored: dict[str, Any], variables: dict[str, str], params: list[str], values: JsonValues
) -> RecordedState:
    if missing := variables.keys() - stored.keys():
        raise Malformed(f"the variable {brief(min(missing))} is missing")
    for name in stored.keys() - variables.keys() - {*_NOT_VARIABLES, *params}:
        if not name.startswith(_APALACHES_OWN):
            raise Malformed(f"{brief(name)} is not listed in vars")
    return RecordedState({short: values.read(stored[name]) for name, short in variables.items()})


def _label(stored: dict[str, Any], values: JsonValues) -> RecordedAction | None:
    meta = expect(stored.get("#meta", {}), dict, "#meta")
    if isinstance(meta.get("action"), str) and isinstance(args := unpacked(meta.get("args")), list):
        choices = expect(unpacked(meta.get("choices", {})), dict, "choices").items()
        chosen = tuple((name, values.read(value)) for name, value in choices)
        return RecordedAction(meta["action"], tuple(map(values.read, args)), chosen)
    name = next((stored[key] for key in _ACTION if key in stored), "")
    if not expect(name, str, "the action"):
        return None
    picks = expect(next((stored[key] for key in _PICKS if key in stored), {}), dict, "the picks")
    picked = []
    for key, pick in picks.items():
        if expect(pick, dict, "a pick").get("tag") != "None":
            picked.append((key, values.read(pick.get("value"))))
    return RecordedAction(name.rpartition("::")[2], (), tuple(picked))
