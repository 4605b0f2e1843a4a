"""What a driver and its suite declare together, and how much of that a graph can serve."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field

from tlaconform.drivers.members import ALWAYS
from tlaconform.errors import TlaconformError
from tlaconform.project.suite import Suite, locate_entry
from tlaconform.statespace.calls import Call
from tlaconform.statespace.declarations import (
    INTERNAL,
    RETURNS,
    Declaration,
    Declarations,
    resolved,
)
from tlaconform.statespace.graph import Graph


def declared_by(suite: Suite) -> Declarations:
    """What the suite's keys and the options say. They go after a driver's, and so prevail."""
    found = []
    for member, entries in (RETURNS, suite.returns), (INTERNAL, suite.internal):
        for entry in entries:
            action, _, text = entry.partition("=")
            if "\n" not in text.strip():  # else the margin aligns a list of bullets
                text = text.strip()
            text = "" if member == INTERNAL and text in ALWAYS else text
            where = locate_entry(suite, member, entry)
            found.append(Declaration(member, action.strip(), text, where))
    return tuple(found)


@dataclass(frozen=True)
class Declared:
    """The declarations of a run, under the names that its graph has for the actions."""

    returns: dict[str, Declaration] = field(default_factory=dict)
    internal: dict[str, Declaration] = field(default_factory=dict)

    @classmethod
    def of(cls, declarations: Declarations, graph: Graph) -> Declared:
        """It is an error if the graph, as a trace may, lacks the values of an expression."""
        found = resolved(declarations, graph.actions)
        for each in found:
            recorded = graph.origin.returns if each.member == RETURNS else graph.origin.conditions
            if each.text and not _is_same(each.text, recorded.get(each.action, "")):
                raise _not_recorded(each, recorded.get(each.action))
        return cls.among(found)

    @classmethod
    def among(cls, found: Declarations) -> Declared:
        """The same for declarations that have the spec's names already."""
        return cls(
            {each.action: each for each in found if each.member == RETURNS},
            {each.action: each for each in found if each.member == INTERNAL},
        )

    def is_internal(self, call: Call) -> bool:
        """Whether the code takes the steps of this call by itself."""
        if not self.internal:
            return False
        named = (self.internal[name] for name in call.names if name in self.internal)
        return any(not each.text or each.action in call.conditions for each in named)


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
