"""Having TLC search only along a script, so that the model may be of any size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from tlaconform.actions.machine import Machine
from tlaconform.actions.picks import CALL_REGISTER
from tlaconform.actions.sites import Site
from tlaconform.errors import TlaconformError
from tlaconform.explore.failures import explain
from tlaconform.explore.transitions import TransitionReader
from tlaconform.explore.wrapper import run_wrapper
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.statespace.calls import STUTTER, Action, Call, Frame
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.origin import Origin
from tlaconform.traces.foreign.matching import Matcher
from tlaconform.validation.script import Stage, Tables
from tlaconform.values.model import Value

STUTTERING = Call((Frame(STUTTER),), optional=True)
"""The step that every spec allows, whether or not `Next` does."""
_FIRST_REGISTER = 2 * CALL_REGISTER
"""The wrapper's own registers start here, above those of the picks."""


class Found:
    """What TLC came across: all that the script describes, and maybe more.

    A state is that of the spec together with a stage, so it can occur under several numbers.
    """

    def __init__(self, graph: Graph, error: TlaconformError | None) -> None:
        self.graph = graph
        self.error = error
        """Why TLC gave up. The stages before `last_stage` are whole all the same."""

    @property
    def last_stage(self) -> int:
        """The stage that TLC was in at the end; 0 among the initial states."""
        expanded = self.graph.expanded
        return (
            cast("int", self.graph.values[self.graph.states[expanded[-1]][-1]]) if expanded else 0
        )

    def valuation(self, state: int) -> dict[str, Value]:
        values = self.graph.valuation(state)
        del values[self.graph.variables[-1]]
        return values

    def steps(self, state: int) -> Iterator[tuple[Call, int]]:
        graph = self.graph
        for edge in graph.edges(state):
            yield graph.calls[graph.edge_call[edge]], graph.edge_target[edge]


class Guide:
    """Runs TLC on one model along scripts. Of the config, only constants and formulas count."""

    def __init__(self, settings: Settings) -> None:
        self.model = model = Model(replace(settings, cases=None, simulate=None, max_states=None))
        self.matcher = Matcher()
        self.machine = Machine(model, offers=True)
        self.machine.sites.append(Site([(Action(STUTTER), ())], (), (), optional=True))
        self.actions = self.machine.actions

    def follow(self, stages: Sequence[Stage]) -> Found:
        model, machine, prefix = self.model, self.machine, self.machine.staging.prefix
        variables = (*model.variables, f"{prefix}lastStage")
        graph = Graph(Origin(model.spec.root.name, model.tlc.description), variables)
        reader = TransitionReader(machine, graph)
        # A call is held against the script as it begins, before TLC works on it.
        step = machine.next.replace(f"{prefix}Begin", f"{prefix}Admit")
        context = Tables(machine, self.matcher.digests).context(stages) | {
            "init": f"{prefix}Starts /\\ ({machine.init})",
            "next": f"{prefix}Goes /\\ (({step}) \\/ {prefix}Stutters) /\\ {prefix}Arrives",
            "variables": variables,
            "own_variables": model.variables,
            "register": CALL_REGISTER,
            "first_register": _FIRST_REGISTER,
            "digest_register": _FIRST_REGISTER + 3,
            "stutter_site": len(machine.sites) - 1,
            "offers": False,
            "whole_states": True,
        }
        outcome = run_wrapper(
            model, machine.staging, "guided.tla.j2", context, reader.feed, config=machine.overrides
        )
        failure = outcome.failure
        machine.notices += [each for each in outcome.notices if each not in machine.notices]
        reader.finish()
        found = reader.lines.constants
        graph.constants = {name: found[name] for name in model.constants if name in found}
        error = explain(failure, model, machine.staging) if failure else None
        if error and failure and failure.kind == "timeout":
            error.fix = "raise --timeout"
        return Found(graph, error)
