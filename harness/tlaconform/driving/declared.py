"""What a driver and its suite declare together, and how much of that a graph can serve."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from tlaconform.drivers.members import ALWAYS, declarations_of
from tlaconform.errors import TlaconformError, suggestion
from tlaconform.project.suite import Suite, locate_entry
from tlaconform.statespace.calls import Action, Call
from tlaconform.statespace.declarations import (
    CONDITIONAL,
    INTERNAL,
    NEVER,
    RETURNS,
    Declaration,
    Declarations,
    is_action_name,
    resolved,
)
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.pruning import without_calls
from tlaconform.traces.evaluation import Evaluation
from tlaconform.values.names import python_name


def declared_by(suite: Suite) -> Declarations:
    """What the suite's keys and the options say. They go after a driver's, and so prevail."""
    found = []
    for member, entries in (
        (RETURNS, suite.returns),
        (INTERNAL, suite.internal),
        (NEVER, suite.never),
    ):
        for entry in entries:
            action, _, text = entry.partition("=")
            if "\n" not in text.strip():  # else the margin aligns a list of bullets
                text = text.strip()
            text = "" if member in CONDITIONAL and text in ALWAYS else text
            where = locate_entry(suite, member, entry)
            found.append(Declaration(member, action.strip(), text, where))
    return tuple(found)


@dataclass(frozen=True)
class Declared:
    """The declarations of a run, under the names that its graph has for the actions."""

    returns: dict[str, Declaration] = field(default_factory=dict)
    internal: dict[str, Declaration] = field(default_factory=dict)
    never: dict[str, Declaration] = field(default_factory=dict)

    @classmethod
    def of(cls, declarations: Declarations, graph: Graph) -> Declared:
        """It is an error if the graph, as a trace may, lacks the values of an expression."""
        found = resolved(declarations, graph.actions)
        for entry in found:
            recorded = graph.origin.returns if entry.member == RETURNS else graph.origin.conditions
            if entry.text and not _is_same(entry.text, recorded.get(entry.key, "")):
                raise _not_recorded(entry, recorded.get(entry.key))
        return cls.among(found)

    @classmethod
    def among(cls, found: Declarations) -> Declared:
        """The same for declarations that have the spec's names already."""
        return cls(
            {entry.action: entry for entry in found if entry.member == RETURNS},
            {entry.action: entry for entry in found if entry.member == INTERNAL},
            {entry.action: entry for entry in found if entry.member == NEVER},
        )

    @property
    def entries(self) -> Declarations:
        return *self.returns.values(), *self.internal.values(), *self.never.values()

    def is_internal(self, call: Call) -> bool:
        """Whether the code may take the steps of this call by itself."""
        return bool(self.internal) and _covers(self.internal, call)

    def is_never(self, call: Call) -> bool:
        """Whether `never` names this call. An internal one is then allowed, but not required."""
        return bool(self.never) and _covers(self.never, call)

    def is_left_out(self, call: Call) -> bool:
        """Whether the steps of this call are no part of the run."""
        return self.is_never(call) and not self.is_internal(call)

    def is_uncalled(self, call: Call) -> bool:
        """Whether this call needs no method."""
        return self.is_internal(call) or self.is_never(call)


def as_declared(graph: Graph, declarations: Declarations) -> Graph:
    """The part of a whole graph that is left without the steps that the code never takes."""
    declared = Declared.of(declarations, graph)
    return without_calls(graph, {n for n, e in enumerate(graph.calls) if declared.is_left_out(e)})


def never_of(code: object, suite: Suite, evaluation: Evaluation) -> Declarations:
    """The operators that the functions' module or class, or the suite, names under `never`."""
    operators = {e.name: Action(e.name, module=e.module) for e in evaluation.operators}
    is_constant = NEVER in map(python_name, operators)
    own = () if is_constant else declarations_of(code, NEVER)
    entries = [entry for entry in (*own, *declared_by(suite)) if entry.member == NEVER]
    for entry in entries:
        if not is_action_name(entry.action, operators):
            fix = suggestion(entry.action, operators) or f"choose from {', '.join(operators)}"
            raise entry.error("the spec has no such operator", fix)
        if entry.text:
            raise entry.error("an operator takes no condition", "give only its name")
    return resolved(tuple(entries), operators)


def _covers(entries: Mapping[str, Declaration], call: Call) -> bool:
    named = (entries[name] for name in call.names if name in entries)
    return any(not entry.text or entry.key in call.conditions for entry in named)


def _is_same(text: str, recorded: str) -> bool:
    """Whether two expressions differ in their layout at most."""
    if text == recorded or not recorded:
        return text == recorded
    from tlaconform.syntax.parser import parse_expression
    from tlaconform.syntax.source import Source

    try:
        return parse_expression(Source("", text)) == parse_expression(Source("", recorded))
    except TlaconformError:
        return False


def _not_recorded(declaration: Declaration, recorded: str | None) -> TlaconformError:
    option = f"--{declaration.member} {shlex.quote(f'{declaration.action}={declaration.text}')}"
    return declaration.error(
        "the trace does not hold the values of this expression",
        f"record it again with `tlaconform trace SUITE`, or with `tlaconform trace ... {option}`;"
        " or, for another tool's trace, give the spec with --spec",
        f"it was recorded with {recorded}" if recorded else "",
    )
