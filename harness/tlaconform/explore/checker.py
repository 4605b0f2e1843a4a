"""A whole graph from TLC's own model checker, for a jar or a spec that the link cannot serve.

The wrapper prints each state, offer and step on a line of its own. That is several times as slow
as the link, and it shares only the mends with it, so the tests compare the two.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import cast

from tlaconform.actions.machine import Machine
from tlaconform.errors import TlaconformError, ToolError
from tlaconform.explore import libraries
from tlaconform.explore.labels import Labels
from tlaconform.explore.live import BOUNDS
from tlaconform.explore.temporal import safety_uses
from tlaconform.explore.wrapper import Wrapper
from tlaconform.project.model import Model
from tlaconform.project.settings import DEFAULT_DEPTH, DEFAULT_TIMEOUT
from tlaconform.statespace.graph import Builder, Graph
from tlaconform.statespace.origin import Extent
from tlaconform.syntax import tree
from tlaconform.syntax.names import Definition, dependencies
from tlaconform.tlc.recoding import Recoding
from tlaconform.tlc.run import run_tlc
from tlaconform.values.model import Opaque, Value
from tlaconform.values.read import Reader

_GAVE_UP = 'the spec ends the search early, as TLCSet("exit", TRUE) does'
_QUEUE_IN_MEMORY = "-Dtlc2.tool.queue.DiskStateQueue.BufSize=2000000"
"""TLC damages letters beyond ASCII in the states that it queues on disk (its issue 1076)."""
_DAMAGED_LETTER = re.compile("[\uff80-\uffff]")
_ESCAPE = re.compile(r"\\(.)")
_CHECKERS_KEYS = {
    "TLCGet": re.compile("diameter|distinct|queue|generated|stats|config|action|all.*"),
    "TLCSet": re.compile("exit|pause"),
}
_UNKNOWN = "?"
"""Stands for a key that the spec computes."""
_CHECKERS_OPERATORS = ("Trace", "CounterExample", "PickSuccessor", "TLCDefer")
"""The operators of TLCExt that look into the model checker."""


def why_checker_is_needed(model: Model) -> str:
    """What the model asks of TLC's model checker itself, if anything."""
    for name, key in _questions_to_tlc(model):
        if name in _CHECKERS_OPERATORS:
            return name
        if _CHECKERS_KEYS[name].fullmatch(key):
            return f'{name}("{key}")'
    return ""


def reads_level(model: Model) -> bool:
    """Whether the model depends on the length of the path by which TLC first finds a state."""
    return not {("TLCGet", "level"), ("TLCGet", _UNKNOWN)}.isdisjoint(_questions_to_tlc(model))


def _questions_to_tlc(model: Model) -> Iterator[tuple[str, str]]:
    """Each operator that looks into TLC and that the model uses, with its key if it takes one."""
    roots = [*filter(None, map(model.binding_of, model.config_names))]
    nodes: list[tree.Node] = []
    for module in model.modules:
        for unit in tree.units_of(module.tree):
            if isinstance(unit, tree.Assume):
                nodes += tree.walk(unit)
                roots += model.scope.spaces.scope(module).uses(unit)
    unchecked = ("POSTCONDITION", "ALIAS", "PROPERTY")
    aside = {model.binding_of(name) for word in unchecked for name in model.config.names(word)}
    checked = [*(root for root in roots if root not in aside), *safety_uses(model)]
    for each in dependencies(checked, model.in_effect):
        if isinstance(each, Definition):
            if each.module.name == "TLCExt" and each.name in _CHECKERS_OPERATORS:
                yield each.name, ""
            nodes += tree.walk(each.unit)
    for node in nodes:
        match node:
            case tree.Apply("TLCGet" | "TLCSet" as name, (tree.String(key), *_)):
                yield name, key
            case tree.Apply("TLCGet", (argument,)) if not isinstance(argument, tree.Number):
                yield "TLCGet", _UNKNOWN


def check_model(machine: Machine, on_growth: Callable[[Graph], None]) -> Graph:
    """Have the model checker search or simulate, as the model's settings say."""
    model, staging, settings = machine.model, machine.staging, machine.model.settings
    wrapper = Wrapper("checker.tla.j2", model, staging, machine, [*BOUNDS, "VIEW"])
    reader = _LineReader(machine, wrapper.recoding, on_growth)
    options = []
    if settings.simulate:
        options = ["-simulate", f"num={settings.simulate}", "-seed", str(settings.seed)]
        options += ["-depth", str(settings.depth or DEFAULT_DEPTH)]
    is_ascii = all(text.isascii() for text in wrapper.files.values())
    properties = [*wrapper.java_options, *([] if is_ascii else [_QUEUE_IN_MEMORY])]
    for class_path in libraries.class_paths(model):
        outcome = run_tlc(
            model.tlc,
            wrapper.files,
            staging.root,
            on_lines=reader.feed,
            marker=f'"<<\\"{staging.prefix}',
            options=options,
            properties=properties,
            class_path=class_path,
            timeout=settings.timeout or DEFAULT_TIMEOUT,
        )
        failure = outcome.failure
        if reader.graph.state_count or not (failure and libraries.is_unfit_code(failure)):
            break
    if failure:
        failure = libraries.with_library_notes(failure, model, class_path, outcome.warnings)
        raise wrapper.error(failure)

    unused = libraries.unused_java(model, class_path, outcome.warnings)
    notices = [*machine.notices, *unused, *wrapper.notices]
    counted = None if settings.simulate else outcome.distinct_states
    gave_up = counted not in (None, reader.state_count)
    if gave_up:  # and its last state may lack edges
        notices.append(_GAVE_UP)
    else:
        reader.finish()
    if not reader.graph.initial:
        raise machine.no_initial_state()
    extent: Extent = "bounded" if outcome.stopped or gave_up else "complete"
    reader.graph.origin = replace(reader.graph.origin, extent=extent, notices=tuple(notices))
    return reader.graph


class _LineReader:
    """Builds the graph from printed lines. A state's line comes before those of its steps."""

    def __init__(
        self, machine: Machine, recoding: Recoding, on_growth: Callable[[Graph], None]
    ) -> None:
        self._model = model = machine.model
        self._prefix, self._recoding, self._on_growth = machine.staging.prefix, recoding, on_growth
        self.graph = Graph(machine.origin("complete", ()), model.variables, {}, machine.actions)
        self.graph.has_disabled_calls = machine.offers
        self._builder = Builder(self.graph)
        self._reader = Reader()
        self._labels = Labels(machine, self._builder, self._value)
        self._value_number = cache(lambda text: self._builder.value(self._value(text)))
        self._open: dict[int, tuple[list[str], list[int], list[str]]] = {}
        """The labels, targets and offers of the states that are not in the graph yet. A simulation
        may come back to a state, and with `RandomElement` find other steps there."""
        self._source = -1

    @property
    def state_count(self) -> int:
        """How many states TLC has set out from."""
        return len(self.graph.explored_states) + len(self._open)

    def feed(self, lines: list[str]) -> bool:
        """Take in some lines, and say whether the bound on states allows more."""
        self._on_growth(self.graph)
        for line in lines:
            if not line.endswith('>>"'):
                raise ToolError("TLC's output is garbled", detail=line[:200], fix="run it again")
            head, *fields = line[:-3].split(f', \\"{self._prefix}\\", ')
            kind = head.removesuffix('\\"').rpartition(self._prefix)[2]
            if kind == "step":
                labels, targets, _ = self._open[self._source]
                labels.append(fields[0])
                targets.append(self._state(fields[1:]))
            elif kind == "offer":
                self._open[self._source][2].append(fields[0])
            elif kind == "initial":
                self._builder.start(self._state(fields))
            elif kind == "constant":
                name = self._model.constants[cast("int", self._value(fields[0]))]
                self.graph.constants[name] = self._value(fields[1])
            elif not self._set_out_from(self._state(fields)):
                return False
        return True

    def finish(self) -> None:
        """Put the open states in the graph, once TLC has printed all their lines."""
        for state, steps in self._open.items():
            self._labels.add_state(state, *steps)
        self._open.clear()

    def _set_out_from(self, state: int) -> bool:
        settings = self._model.settings
        if not settings.simulate:
            self.finish()
        if self.state_count == settings.max_states and state not in self._open:
            return False
        self._source = state
        self._open.setdefault(state, ([], [], []))
        return True

    def _state(self, fields: list[str]) -> int:
        if len(fields) != len(self.graph.variables):
            raise TlaconformError("TLC printed a state that does not fit", detail=str(fields)[:200])
        return self._builder.state(tuple(map(self._value_number, fields)))

    def _value(self, field: str) -> Value:
        damaged = _DAMAGED_LETTER.findall(field)
        if any(all(each not in text for text in self._recoding.files.values()) for each in damaged):
            message = "TLC has damaged a string, as it does with over 2,000,000 states in its queue"
            raise TlaconformError(
                message, fix="keep the spec's strings to ASCII, or bound the model"
            )
        """Read a value from under the second layer of escapes that `ToString` gives it."""
        if field.endswith(">]") and field.startswith("({} :> "):
            return Opaque(field)  # TLC gave up on an attempt when it had begun to print the value
        return self._reader.read(self._recoding.from_tlc(_ESCAPE.sub(r"\1", field)))
