"""The counterexample that Apalache writes as a TLA+ module, with a definition for each state."""

from __future__ import annotations

import re
from typing import Any

from tlaconform.syntax import tree
from tlaconform.syntax.source import Source
from tlaconform.traces.foreign.itf_reader import read_itf
from tlaconform.traces.foreign.json_values import Malformed
from tlaconform.traces.foreign.recording import Recording

_FIRST_STATE = re.compile(r"^State[01] ==", re.MULTILINE)
_VIOLATION = re.compile(r"^InvariantViolation ==.*?(?=^====)", re.MULTILINE | re.DOTALL)
"""The last definition. It is not needed, and it is not always TLA+: it has names such as `p$20`."""
_STATE = re.compile(r"State(\d{1,9})")


def is_apalache_module(text: str) -> bool:
    return "MODULE" in text and bool(_FIRST_STATE.search(text))


def read_apalache_module(name: str, text: str) -> Recording:
    """It says what Apalache's ITF does, so it is put into that form and read like it."""
    from tlaconform.syntax.parser import parse_module  # slow to import

    source = Source(name, _VIOLATION.sub("", text))
    units = parse_module(source).units
    definitions = {unit.name: unit for unit in units if isinstance(unit, tree.OperatorDef)}
    start = definitions.get("ConstInit")
    constants = list(_equations(start.body, source)) if start else []
    numbered = {
        int(n[1]): definition
        for key, definition in definitions.items()
        if (n := _STATE.fullmatch(key))
    }
    states: list[dict[str, Any]] = []
    lines = []
    for wanted, number in enumerate(sorted(numbered), min(numbered, default=0)):
        line = source.line_of(numbered[number].span.start)
        if number != wanted:
            raise Malformed(f"State{wanted} is missing before State{number}", line)
        state = _equations(numbered[number].body, source)
        if states or state.keys() - constants:  # old versions begin with the constants alone
            states.append(state)
            lines.append(line)
    meta, variables = {"description": "Apalache"}, [*states[0]] if states else []
    document = {"#meta": meta, "params": constants, "vars": variables, "states": states}
    recording = read_itf(name, document)
    recording.states = [e._replace(line=n) for e, n in zip(recording.states, lines, strict=True)]
    recording.steps = [step._replace(line=lines[step.target]) for step in recording.steps]
    return recording


def _equations(body: tree.Expr, source: Source) -> dict[str, Any]:
    match body:
        case tree.Apply("TRUE"):
            return {}
        case tree.Apply("=", (tree.Apply(name, ()), value)):
            return {name: _as_itf(value, source)}
        case tree.Junction("/\\", items):
            return {k: v for item in items for k, v in _equations(item, source).items()}
    raise Malformed("expected `variable = value`", source.line_of(body.span.start))


def _as_itf(value: tree.Expr, source: Source) -> Any:
    def each_of(items: tuple[tree.Expr, ...]) -> list[Any]:
        return [_as_itf(item, source) for item in items]

    match value:
        case tree.Number(plain) | tree.String(plain):
            return plain
        case tree.SetOf(items):
            return {"#set": each_of(items)}
        case tree.TupleOf(items):
            return each_of(items)
        case tree.RecordOf(fields):
            return {field.name: _as_itf(field.value, source) for field in fields}
        case tree.Apply("Variant", (tag, content)):
            return dict(zip(("tag", "value"), each_of((tag, content)), strict=True))
        case tree.Apply("SetAsFun", (tree.SetOf(pairs),)):
            return {"#map": each_of(pairs)}
        case tree.Apply(":>", pair):
            return {"#map": [each_of(pair)]}
        case tree.Apply("@@", parts):
            maps = [part for part in each_of(parts) if isinstance(part, dict) and "#map" in part]
            if len(maps) == len(parts):
                return {"#map": [pair for part in maps for pair in part["#map"]]}
        case tree.FunctionOf((tree.Bound(_, tree.SetOf(())),)):
            return []
    return {"#unserializable": source[value.span]}  # TLC's text, such as `TRUE`, `-1` or `1..3`
