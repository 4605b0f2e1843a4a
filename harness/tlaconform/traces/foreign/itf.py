"""Writing a graph in the Informal Trace Format, and getting it back.

ITF holds one behaviour, and has no model values. So each file also holds, under `#meta`, a trace
of our own with all that it stands for, which other tools pass over. Whatever we put under a
`#meta` is a string, with JSON in it if need be, as itf-rs reads nothing else there.
"""

from __future__ import annotations

import json
import keyword
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from tlaconform.errors import Location, TlaconformError
from tlaconform.files import writing
from tlaconform.outputs import ITF_EXPORT, is_of_kind, require_replaceable, write_output
from tlaconform.statespace.graph import Graph
from tlaconform.traces.foreign.cover import Walk, covering_walks, subgraph_along
from tlaconform.traces.foreign.json_values import Malformed, brief, expect, unpacked
from tlaconform.traces.format import dump_trace, load_trace
from tlaconform.values.model import Boolean, Fn, ModelValue, Opaque, Value
from tlaconform.values.show import is_field, sort_key, sorted_items

_OURS = "tlaconform"
_FORMAT = 2
"""Format 1 had no number, and held lists and objects where this one has their JSON text."""
_SUFFIX = ".itf.json"


def write_itf(path: Path, graph: Graph) -> list[Path]:
    """Write the graph as ITF, and give the files written.

    A path that ends in `.json` or `.itf`, or that is a file or a stream already, gets one file. To
    other tools it is one behaviour, through a deepest state; `replay` finds the whole graph in it.
    Any other path is a folder. It gets behaviours that together take every transition, one a file,
    in place of those written there before.
    """
    walks = covering_walks(graph)
    if not graph.initial:
        message, fix = "there is no behaviour to write", "give the spec an initial state"
        raise TlaconformError(message, location=Location(str(path)), fix=fix)
    module, written = graph.origin.module, []
    require_room_for_itf(path, module)
    if is_one_file(path):
        write_output(path, ITF_EXPORT, _file(graph, next(walks)))
        return [path]
    for number, walk in enumerate(walks, 1):
        part = subgraph_along(graph, walk)
        part.origin = replace(part.origin, extent="sampled")
        written.append(path / f"{module}-{number:04}{_SUFFIX}")
        write_output(written[-1], ITF_EXPORT, _file(part, part.walks[0]))
    for old in set(_numbered_files(path, module)) - set(written):
        if is_of_kind(old, ITF_EXPORT):
            with writing(old):
                old.unlink()
    return written


def require_room_for_itf(path: Path, module: str, writer: str = "this command") -> None:
    """Refuse a path where `write_itf` might replace a file that is no export of ours."""
    for file in [path] if is_one_file(path) else _numbered_files(path, module):
        require_replaceable(file, ITF_EXPORT, writer)


def is_one_file(path: Path) -> bool:
    """Whether `write_itf` takes the path for a file, and not for a folder."""
    return not path.is_dir() and (path.suffix in (".json", ".itf") or path.exists())


def _numbered_files(folder: Path, module: str) -> list[Path]:
    name = re.compile(rf"{re.escape(module)}-\d{{4,}}{re.escape(_SUFFIX)}")
    return sorted(file for file in folder.glob(f"*{_SUFFIX}") if name.fullmatch(file.name))


def embedded_graph(name: str, document: dict[str, Any]) -> Graph | None:
    """What `write_itf` stored; None if it did not write this, or the states were changed since."""
    stored = expect(document.get("#meta", {}), dict, "#meta").get(_OURS)
    if stored is None:
        return None
    as_text = isinstance(stored, str)
    stored = expect(unpacked(stored), dict, _OURS)
    if stored.get("format", 1) not in (1, _FORMAT):
        raise Malformed(f"a later tlaconform wrote it, in format {brief(stored['format'])}")
    graph = load_trace(name, json.dumps(stored.get("trace")))
    start, edges = stored.get("start"), stored.get("edges")
    if not isinstance(graph, Graph) or not _is_walk(graph, start, edges):
        raise Malformed(f"the behaviour in #meta.{_OURS} is not one of its graph")
    graph.walks = [(start, edges)]
    shown = _behaviour(graph, graph.walks[0], _text if as_text else lambda data: data)
    same = all(_text(document.get(key)) == _text(value) for key, value in shown.items())
    return graph if same else None


def _is_walk(graph: Graph, state: Any, edges: Any) -> bool:
    if type(state) is not int or state not in graph.initial or type(edges) is not list:
        return False
    for edge in edges:
        if type(edge) is not int or edge not in graph.edge_numbers(state):
            return False
        state = graph.edge(edge).target
    return True


def _text(data: object) -> str:
    return json.dumps(data, separators=(",", ":"), sort_keys=True)


def _file(graph: Graph, walk: Walk) -> str:
    trace = json.loads(dump_trace(graph))
    meta = {
        "format": "ITF",
        "source": f"{graph.origin.module}.tla",
        "description": "Created by tlaconform",
        _OURS: _text({"format": _FORMAT, "start": walk[0], "edges": walk[1], "trace": trace}),
    }
    return _text({"#meta": meta} | _behaviour(graph, walk, _text)) + "\n"


def _behaviour(graph: Graph, walk: Walk, packed: Callable[[object], object]) -> dict[str, Any]:
    start, edges = walk
    states = [_state(graph, start, {"index": 0})]
    for index, edge in enumerate(map(graph.edge, edges), 1):
        call = graph.calls[edge.call]
        meta = {
            "index": index,
            "action": call.action.name,
            "args": packed([_value(Opaque("?") if a is None else a) for a in call.action.args]),
            "choices": packed({name: _value(value) for name, value in call.choices}),
        }
        states.append(_state(graph, edge.target, meta))
    return {"vars": list(graph.variables), "states": states}


def _state(graph: Graph, state: int, meta: dict[str, Any]) -> dict[str, Any]:
    return {"#meta": meta} | {name: _value(v) for name, v in graph.valuation(state).items()}


def _value(value: Value, *, hashed: bool = False) -> Any:
    """`hashed` is true inside a set or a key, where itf-py cannot hold `#unserializable`."""
    if isinstance(value, Fn):
        pairs = [(key, _value(item, hashed=hashed)) for key, item in sorted_items(value)]
        if _is_plain_record([key for key, _ in pairs]):
            return dict(pairs)
        return {"#map": [[_value(key, hashed=True), item] for key, item in pairs]}
    if isinstance(value, frozenset):
        return {"#set": [_value(item, hashed=True) for item in sorted(value, key=sort_key)]}
    if isinstance(value, tuple):
        return [_value(item, hashed=hashed) for item in value]
    if isinstance(value, Opaque):
        return value.text if hashed else {"#unserializable": value.text}
    if isinstance(value, Boolean):
        return bool(value)
    if isinstance(value, ModelValue):
        return value.name
    return {"#bigint": str(value)} if isinstance(value, int) else value


def _is_plain_record(keys: list[Value]) -> bool:
    """itf-py makes a named tuple of a record, and a variant of `tag` and `value`."""
    names = [str(key) for key in keys if is_field(key)]
    usable = all(name[0].isalpha() and not keyword.iskeyword(name) for name in names)
    return usable and len(names) == len(keys) and names != ["tag", "value"]
