"""Finding the markers of a driver with `process`, and holding them against the spec's labels."""

from __future__ import annotations

import inspect
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from tlaconform.drivers.markers import Marker, PythonFile
from tlaconform.drivers.members import MemberPlaces
from tlaconform.drivers.naming import method_names
from tlaconform.errors import Location, TlaconformError, suggestion
from tlaconform.statespace.calls import locate
from tlaconform.statespace.graph import Graph
from tlaconform.values.model import leaves

PC, PROCESS, LABELS = "pc", "process", "labels"
_FORM = 'write labels = {"Read": (Counter.increment, "value = self.count")}'
_MOST_DEFINITIONS = 2000

Markers = dict[str, list[Marker]]
"""By the file of their statement."""


def markers_of(factory: object) -> Markers:
    """The markers in the code that a driver's class leads to, and those that `labels` gives."""
    definitions: dict[str, set[str]] = defaultdict(set)
    for function in _functions_used_by(factory):
        definitions[function.co_filename].add(function.co_qualname.partition(".")[0])
    markers: Markers = defaultdict(list)
    for name, used in definitions.items():
        file = PythonFile(name)
        for label, location in file.comments:
            if file.definition_at(location.line) in {"", *used}:  # others may be another spec's
                markers[name].append(file.marker(label, location, location.line))
    for name, marker in _declared_markers(factory):
        markers[name].append(marker)
    return dict(markers)


def runs_processes(factory: object, markers: Markers, graph: Graph) -> bool:
    """Whether `process` is the life of a process, and no helper or method of an action.

    A driver that has no method for any action must mean that, even if it lacks the markers.
    """
    names = {name for action in graph.actions for name in method_names(action)}
    methods = {name for name in names if hasattr(factory, name)}
    if markers:
        return PC in graph.variables or methods <= {PROCESS}
    return PC in graph.variables and not methods


def label_actions(
    factory: object, markers: Markers, graph: Graph, files: Mapping[str, str]
) -> dict[str, str]:
    """The label of each action that is a step of a process. Each must have a marker.

    A translation without `pc` has one label in each process, and does not name it.
    """
    marked = {marker.label: marker for each in markers.values() for marker in each}
    has_pc = PC in graph.variables
    known = set(leaves(graph.column(graph.variables.index(PC)), set())) if has_pc else set()
    labels = {}
    for name, action in graph.actions.items():
        label = name.rpartition("!")[2]
        has_method = any(hasattr(factory, each) for each in method_names(name))
        is_label = label in marked or label in known or not has_pc or not has_method
        if is_label and action.is_step and not action.optional:
            labels[name] = label
    for label, marker in marked.items() if has_pc else ():
        if label not in labels.values() and label not in graph.actions:
            raise TlaconformError(
                f"the spec has no label {label}" if label else "this marker names no label",
                location=marker.location,
                fix=suggestion(label, labels.values())
                or f"choose from {', '.join(labels.values())}",
            )
    if missing := [name for name, label in labels.items() if has_pc and label not in marked]:
        action, first = graph.actions[missing[0]], labels[missing[0]]
        raise TlaconformError(
            f"the code has no marker for {', '.join(labels[each] for each in missing)}",
            location=locate(action.module, action.line, files),
            fix=f"put `# tla: {first}` above the first line of that label's code;"
            f" or, for code that cannot be edited, {_FORM.replace('Read', first)}",
        )
    return labels


def _declared_markers(factory: object) -> Iterator[tuple[str, Marker]]:
    declared = inspect.getattr_static(factory, LABELS, None)
    if not isinstance(declared, Mapping):
        if {*map(callable, _parts(declared))} == {True, False}:
            where = MemberPlaces(factory, LABELS).whole
            raise TlaconformError("`labels` is not a mapping", location=where, fix=_FORM)
        return
    entries = {
        label: [value] if _is_entry(value) else value if isinstance(value, list | tuple) else []
        for label, value in declared.items()
    }
    if not any(callable(part) for each in declared.values() for part in _parts(each)):
        return  # it is data of the driver's own
    places = MemberPlaces(factory, LABELS)
    places.require_no_repeat()
    for label, listed in entries.items():
        location = places.of(label) or Location(str(factory))
        if not (isinstance(label, str) and listed and all(map(_is_entry, listed))):
            message = f"`labels` gives {label!r} no function with the text of a line"
            raise TlaconformError(message, location=location, fix=_FORM)
        for function, text in listed:
            yield _marker_by_text(label, location, function, text)


def _parts(value: object) -> list[object]:
    if isinstance(value, list | tuple):
        return [part for each in value for part in _parts(each)]
    return [value]


def _is_entry(value: Any) -> bool:
    is_pair = isinstance(value, tuple | list) and len(value) == 2
    return is_pair and callable(value[0]) and isinstance(value[1], str)


def _marker_by_text(label: str, location: Location, function: Any, text: str) -> tuple[str, Marker]:
    function = inspect.unwrap(getattr(function, "__func__", function))
    name = getattr(function, "__qualname__", repr(function))
    try:
        lines, first = inspect.getsourcelines(function.__code__)
    except (AttributeError, OSError, TypeError):
        message = f"`labels` puts {label} in {name}, which has no Python source"
        raise TlaconformError(message, location=location, fix=_FORM) from None
    numbered = [(n, " ".join(line.split())) for n, line in enumerate(lines, first)]
    wanted = " ".join(text.split())
    found = [n for n, line in numbered if line == wanted]
    found = found or [n for n, line in numbered if wanted and wanted in line]
    if len(found) != 1:
        count = f"{len(found)} lines" if found else "no line"
        raise TlaconformError(
            f"`labels` puts {label} at {text!r}, and {name} has {count} with that text",
            location=location,
            fix=(not found and suggestion(wanted, (line for _, line in numbered)))
            or "give the text of a line that the function has once; if a decorator hides the"
            " function, have that use functools.wraps",
        )
    file = PythonFile(function.__code__.co_filename)
    return file.file, file.marker(label, location, found[0])


def _functions_used_by(factory: object) -> Iterator[CodeType]:
    """The functions that a class names, and those that they name, outside the standard library."""
    queue: list[object] = [factory]
    seen = {id(factory)}
    for thing in queue:
        if type(thing) is FunctionType:
            yield thing.__code__
        for each in _named_by(thing):
            if id(each) not in seen and len(queue) < _MOST_DEFINITIONS and _is_users(each):
                seen.add(id(each))
                queue.append(each)


def _named_by(thing: Any) -> Sequence[object]:
    if isinstance(thing, type):
        return [*thing.__bases__, *vars(thing).values()]
    if type(thing) in (staticmethod, classmethod, property) or inspect.ismethod(thing):
        return [getattr(thing, name, None) for name in ("__func__", "fget", "fset")]
    if type(thing) in (tuple, list, dict):
        return [*(thing.values() if type(thing) is dict else thing)]
    if type(thing) is not FunctionType:
        return [type(thing), inspect.getattr_static(thing, "__wrapped__", None)]
    names = [*dict.fromkeys(_names_in(thing.__code__))]
    found = [thing.__globals__.get(name, sys.modules.get(name)) for name in names]
    found += (cell.cell_contents for cell in thing.__closure__ or () if _is_filled(cell))
    for module in found:  # it grows, so that the modules of a package are opened too
        if type(module) is ModuleType and _is_users(module):
            known = set(map(id, found))
            found += (e for e in map(vars(module).get, names) if id(e) not in known)
    return [*found, *(thing.__defaults__ or ()), *vars(thing).values()]


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from _names_in(constant)


def _is_filled(cell: Any) -> bool:
    try:
        return cell.cell_contents is not None
    except ValueError:
        return False


def _is_users(thing: Any) -> bool:
    if type(thing) in (tuple, list, dict, staticmethod, classmethod, property):
        return True
    if inspect.ismethod(thing):
        return True
    if type(thing) is ModuleType:
        name = thing.__name__
    else:
        name = (thing if isinstance(thing, type | FunctionType) else type(thing)).__module__
    return str(name).partition(".")[0] not in sys.stdlib_module_names
