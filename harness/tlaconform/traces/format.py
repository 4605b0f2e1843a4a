"""The trace file: a graph or an evaluation as versioned JSON. `docs/traces.md` describes it."""

from __future__ import annotations

import gzip
import json
import re
import zlib
from array import array
from collections.abc import Callable, Iterable
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar, get_args

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import MEGABYTE, decode, read_bytes
from tlaconform.garbage import collector_paused
from tlaconform.outputs import TRACE, write_output
from tlaconform.statespace.calls import Action, Call, Frame
from tlaconform.statespace.graph import Graph, GraphPart
from tlaconform.statespace.origin import Extent, Origin
from tlaconform.traces.evaluation import Case, Evaluation, Operator, Undecided
from tlaconform.values.model import Value
from tlaconform.values.table import Table, load_table

FORMAT = 3
"""Format 1 lacks the values of step expressions, and format 2 generated cases and states."""
MAX_TRACE_BYTES = 2048 * MEGABYTE

Behaviour = Graph | Evaluation
_T = TypeVar("_T")
_COMPRESSION_LEVEL = 6
"""That of the gzip command. Python's default takes four times as long, to save 1% more."""
_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_RECORD_AGAIN = "record it again with `tlaconform trace`"


def operators_in(behaviour: Behaviour | None) -> list[Operator]:
    return behaviour.operators if isinstance(behaviour, Evaluation) else []


def write_trace(path: Path, behaviour: Behaviour) -> None:
    """Write a trace, the same bytes for the same behaviour. A `.gz` file is compressed."""
    data = dump_trace(behaviour).encode()
    if path.suffix == ".gz":
        data = gzip.compress(data, _COMPRESSION_LEVEL, mtime=0)
    write_output(path, TRACE, data)


def read_trace_text(path: Path) -> str:
    """The text of a trace file of any format, unpacked if it is compressed."""
    data = read_bytes(path, limit=MAX_TRACE_BYTES)
    if data.startswith(b"\x1f\x8b"):
        unpacker = zlib.decompressobj(wbits=31)
        try:
            data = unpacker.decompress(data, MAX_TRACE_BYTES)
        except zlib.error as error:
            raise _damaged(str(path), str(error)) from None
        if not unpacker.eof:
            limit = MAX_TRACE_BYTES // MEGABYTE
            raise _damaged(str(path), f"it is cut short, or unpacks to more than {limit} MB")
    return decode(data)


def dump_trace(behaviour: Behaviour) -> str:
    table = Table()

    def add(value: Value | None) -> int | None:
        return None if value is None else table.add(value)

    origin = asdict(behaviour.origin)
    if not behaviour.origin.varies_with:
        del origin["varies_with"]
    document: dict[str, Any] = {
        "type": "tlaconform-trace",
        "format": FORMAT,
        "origin": origin,
        "constants": {name: add(value) for name, value in behaviour.constants.items()},
    }
    if isinstance(behaviour, Graph):
        document |= _graph_fields(behaviour, add)
    else:
        document["operators"] = [
            _operator_fields(operator, add) for operator in behaviour.operators
        ]
    document["values"] = table.rows
    lines = (f'"{key}":{_field_text(key, content)}' for key, content in document.items())
    return "{" + ",\n".join(lines) + "}\n"


def _field_text(key: str, content: Any) -> str:
    """The longest lists of a graph have few distinct items, so each of those is encoded once."""
    if key not in ("states", "edge_calls", "disabled") or not content:
        return _compact(content)
    texts = {item: _compact(item) for item in set(content)}
    return f"[{','.join(map(texts.__getitem__, content))}]"


def _operator_fields(operator: Operator, add: Callable[[Value | None], int | None]) -> object:
    fields = {name: getattr(operator, name) for name in ("name", "params", "module", "line")}
    fields["cases"] = [[*map(add, (*case.args, case.result))] for case in operator.cases]
    fields["error"] = operator.error
    if operator.generated:  # they come after the written ones
        fields["generated"] = len(operator.generated)
    optional = {
        "outcomes": [f"{bits:x}" for bits in operator.outcomes.values()],
        "large": [*operator.large.values()],
        "with_domain": sorted(operator.with_domain),
        "varies_with": operator.varies_with,
        "beyond_tlc": operator.beyond_tlc,
    }
    fields |= {name: value for name, value in optional.items() if value}
    if operator.reads_state:
        fields["reads_state"] = True
    if operator.undecided is not None:
        fields["undecided"] = [part[:-1] for part in operator.undecided]
    return fields


def _graph_fields(graph: Graph, add: Callable[[Value | None], int | None]) -> dict[str, Any]:
    part = graph.part_since()
    return {
        "variables": graph.variables,
        "actions": [*map(_action_fields, graph.actions.values())],
        "calls": [
            {
                "chain": [[frame.name, *map(add, frame.args)] for frame in call.frames],
                "choices": {name: add(value) for name, value in call.choices},
                "optional": call.optional,
                **({"below": call.below} if call.below else {}),
                **({"results": {n: add(v) for n, v in call.results}} if call.results else {}),
                **({"conditions": call.conditions} if call.conditions else {}),
            }
            for call in graph.calls
        ],
        "state_values": [*map(add, part.values)],
        "state_count": len(part.states),
        "states": [*chain.from_iterable(part.states)],
        "initial": part.initial,
        "expanded": part.explored,
        "degrees": part.degrees,
        "edge_calls": list(part.edge_calls),
        "edge_targets": list(part.edge_targets),
        "disabled": part.disabled,
    }


def _action_fields(action: Action) -> dict[str, Any]:
    stored = "name", "params", "module", "line", "is_step", "optional", "choices"
    return {name: getattr(action, name) for name in stored}


@collector_paused()
def load_trace(name: str, text: str) -> Behaviour:
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise _damaged(name, f"it is cut short or not JSON ({error.msg})", error.lineno) from None
    except (RecursionError, ValueError):
        raise _damaged(name, "it nests too deeply, or holds too long a number") from None
    try:
        version = _typed(document["format"], int)
        if not 1 <= version <= FORMAT:
            raise TlaconformError(
                f"the trace has format {version}, and this tlaconform reads format 1 to {FORMAT}",
                location=Location(name),
                fix="upgrade tlaconform",
            )
        return _TraceLoader(document).behaviour()
    except KeyError as error:
        raise _damaged(name, f"it lacks {error}") from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise _damaged(name, f"it has the wrong shape ({error})") from None


def _damaged(name: str, cause: str, line: int = 0) -> TlaconformError:
    message = f"cannot read this trace: {cause}"
    return TlaconformError(message, location=Location(name, line), fix=_RECORD_AGAIN)


def _typed(item: object, kind: type[_T]) -> _T:
    if not isinstance(item, kind):
        raise TypeError(f"{str(item)[:40]} is not of type {kind.__name__}")
    return item


def _varies_with(origin: dict[str, Any]) -> str:
    """A trace that an earlier release recorded tells it only in a notice."""
    notices = "\n".join(_texts(origin["notices"]))
    found = re.search(r"^TLC follows only some outcomes of (\w+)", notices, re.MULTILINE)
    return _typed(origin.get("varies_with", found[1] if found else ""), str)


def _texts(items: object) -> tuple[str, ...]:
    return tuple(_typed(item, str) for item in _typed(items, list))


def _texts_by_name(items: dict[str, object]) -> dict[str, str]:
    return {name: _typed(text, str) for name, text in items.items()}


def _indices(items: Iterable[int], count: int, what: str) -> array[int]:
    numbers = array("i", _typed(items, list))
    if numbers and not 0 <= min(numbers) <= max(numbers) < count:
        raise ValueError(f"a number in {what} is out of range")
    return numbers


def _undecided(fields: list[object]) -> Undecided:
    kind, module = _texts(fields[:2])
    line, column, last_line, last_column = (_typed(field, int) for field in fields[2:])
    return Undecided(kind, module, line, column, last_line, last_column)


class _TraceLoader:
    def __init__(self, document: dict[str, Any]) -> None:
        self.document = document
        self.table = load_table(document["values"])

    def value(self, index: int) -> Value:
        if not 0 <= index < len(self.table):
            raise ValueError(f"there is no value {index}")
        return self.table[index]

    def maybe(self, index: int | None) -> Value | None:
        return None if index is None else self.value(index)

    def behaviour(self) -> Behaviour:
        stored = self.document["origin"]
        if stored["extent"] not in get_args(Extent):
            raise ValueError("its extent is unknown")
        origin = Origin(
            _typed(stored["module"], str),
            _typed(stored["tool"], str),
            stored["extent"],
            _texts(stored["notices"]),
            _texts(stored["recipe"]),
            _texts_by_name(stored["fingerprints"]),
            _texts_by_name(stored.get("returns", {})),
            _texts_by_name(stored.get("conditions", {})),
            _varies_with(stored),
        )
        constants = {
            name: self.value(number) for name, number in self.document["constants"].items()
        }
        if "operators" in self.document:
            return Evaluation(origin, constants, [*map(self.operator, self.document["operators"])])
        return self.graph(Graph(origin, _texts(self.document["variables"]), constants))

    def operator(self, stored: dict[str, Any]) -> Operator:
        params = tuple((_typed(name, str), _typed(arity, int)) for name, arity in stored["params"])
        if any(len(row) != len(params) + 1 for row in stored["cases"]):
            raise ValueError("a case has the wrong number of arguments")
        cases = tuple(Case(tuple(map(self.value, a)), self.maybe(r)) for *a, r in stored["cases"])
        written = len(cases) - _typed(stored.get("generated", 0), int)
        undecided = stored.get("undecided")
        generated = [case.args for case in cases[written:]]
        outcomes = [int(bits, 16) for bits in _texts(stored.get("outcomes", []))]
        large = _indices(stored.get("large", []), 2**31, "large")  # they are the last
        return Operator(
            _typed(stored["name"], str),
            params,
            _typed(stored["module"], str),
            _typed(stored["line"], int),
            cases,
            _typed(stored["error"], str),
            frozenset(generated),
            bool(params) and _typed(stored.get("reads_state", False), bool),
            None if undecided is None else tuple(map(_undecided, undecided)),
            large=dict(zip(generated[len(generated) - len(large) :], large, strict=True)),
            outcomes=dict(zip(generated, outcomes, strict=False)),
            with_domain=frozenset(_indices(stored.get("with_domain", []), len(params), "domains")),
            varies_with=_typed(stored.get("varies_with", ""), str),
            beyond_tlc=_typed(stored.get("beyond_tlc", ""), str),
        )

    def call(self, stored: dict[str, Any], actions: dict[str, Action]) -> Call:
        frames = tuple(Frame(name, (*map(self.maybe, args),)) for name, *args in stored["chain"])
        if not frames or any(frame.name not in actions for frame in frames):
            raise ValueError("a call names no known action")
        choices = tuple((name, self.value(choice)) for name, choice in stored["choices"].items())
        below = _typed(stored.get("below", 0), int)
        if not 0 <= below < len(frames):
            raise ValueError("a call's action is not in its chain")
        results = tuple((name, self.value(at)) for name, at in stored.get("results", {}).items())
        conditions = _texts(stored.get("conditions", []))
        return Call(frames, choices, _typed(stored["optional"], bool), below, results, conditions)

    def graph(self, graph: Graph) -> Graph:
        document = self.document
        for stored in document["actions"]:
            graph.actions[stored["name"]] = Action(
                _typed(stored["name"], str),
                _texts(stored["params"]),
                _typed(stored["module"], str),
                _typed(stored["line"], int),
                _typed(stored["is_step"], bool),
                _typed(stored["optional"], bool),
                _texts(stored["choices"]),
            )
        graph.extend(self.contents(graph))
        return graph

    def contents(self, graph: Graph) -> GraphPart:
        """The states and edges for an empty graph that has its variables and actions."""
        document = self.document
        calls = [self.call(call, graph.actions) for call in document["calls"]]
        values = [*map(self.value, document["state_values"])]
        count, width = _typed(document["state_count"], int), len(graph.variables)
        flat = _indices(document["states"], len(values), "states")
        if not width or len(flat) != count * width or len(set(graph.variables)) < width:
            raise ValueError("the states do not fit the variables")
        shared = list(range(len(values)))  # one object for each number, to save memory
        states = [*zip(*[map(shared.__getitem__, flat)] * width, strict=True)]
        initial = _indices(document["initial"], count, "initial")
        explored = _indices(document["expanded"], count, "expanded")
        edge_calls = _indices(document["edge_calls"], len(calls), "edge_calls")
        targets = _indices(document["edge_targets"], count, "edge_targets")
        degrees = _indices(document["degrees"], len(edge_calls) + 1, "degrees")
        if not sum(degrees) == len(edge_calls) == len(targets):
            raise ValueError("the edges do not add up")
        if any(len(set(states)) < len(states) for states in (explored, initial)):
            raise ValueError("a state is listed twice")
        if (disabled := document["disabled"]) is not None:
            distinct: dict[tuple[int, ...], tuple[int, ...]] = {}
            disabled = [distinct.setdefault(row, row) for row in map(tuple, disabled)]
            _indices([*chain.from_iterable(distinct)], len(calls), "disabled")
        return GraphPart(
            values, calls, states, initial, explored, degrees, edge_calls, targets, disabled
        )
