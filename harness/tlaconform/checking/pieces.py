"""A suite as named pieces, which a test runner may run in any order and in several processes."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from tlaconform.checking.batches import BATCHES_OF_RUNS, divide
from tlaconform.checking.no_verdict import never_compared
from tlaconform.checking.results import SuiteResult
from tlaconform.checking.runner import Options, Piece, Runner
from tlaconform.checking.uncalled import note_uncalled
from tlaconform.driving.part import Part
from tlaconform.errors import TlaconformError, TooLargeToList
from tlaconform.project.model import Model
from tlaconform.project.suite import Suite
from tlaconform.statespace.graph import Graph
from tlaconform.traces.evaluation import Evaluation
from tlaconform.traces.format import Behaviour

_SCHEDULES = "schedules"
"""The piece that makes concurrent calls."""


class SpecAnswer(NamedTuple):
    """What the pieces need of the spec, which may be on another host."""

    behaviour: Behaviour
    files: dict[str, str]
    """The file of each module."""
    operators: Sequence[str]
    """The definitions that the code may have functions for."""


class Pieces:
    """Takes one `Runner` through its first stages once, and through the others for each piece.

    Making one imports the code into this process. Then call `divide`, and `run` for any piece.
    """

    def __init__(self, suite: Suite, *, is_machine: bool) -> None:
        self.suite = suite
        self._runner = Runner(suite, Options(jobs=0))
        with self._runner.running_code():
            self._runner.load(is_machine=is_machine)
        self.traits = self._runner.traits
        self.needs_tlc = bool(suite.budget or suite.invariants_only)
        """TLC must run beside the code, so the suite cannot be divided."""
        self._spec_error: TlaconformError | None = None
        self._operators: Sequence[str] = ()
        self._graph: Graph | None = None
        self._states: dict[str, list[int]] = {}
        """The states of each batch of a graph. A batch of walks has none."""

    def divide(self, ask_spec: Callable[[], SpecAnswer]) -> list[str]:
        """The names of the pieces: operators, or batches of paths. The code is not called.

        After an error in the spec there are none, and `run` reports that error under any name.
        """
        try:
            answer = ask_spec()
            behaviour = self._runner.set_behaviour(answer.behaviour)
        except TooLargeToList:
            self.needs_tlc = True
            return []
        except TlaconformError as error:
            self._spec_error = error
            return []
        self._runner.files.update(answer.files)
        self._operators = answer.operators
        if isinstance(behaviour, Evaluation):
            return [op.name for op in behaviour.operators if op.cases or op.error]
        if self.traits.has_nodes:
            is_constrained = len(behaviour.explored_states) < behaviour.state_count
            self.needs_tlc = is_constrained and self.suite.settings is not None
            return BATCHES_OF_RUNS
        batches = divide(
            behaviour,
            self.suite,
            Part(),
            restores=self.traits.uses_restore,
            has_internal=self.traits.has_internal,
            has_crashes=self.traits.has_crashes,
        )
        self._graph = behaviour
        self._states = {each.name: [] if each.has_crashes else each.states for each in batches}
        return [*self._states, _SCHEDULES] if self.suite.concurrent else [*self._states]

    def run(self, name: str, fixtures: Mapping[str, object]) -> SuiteResult:
        """The counts in the result are those of the steps or cases that belong to this piece."""
        run = self._runner
        run.start_result(Piece(name, self._states.get(name, [])), fixtures)
        with run.keeping_errors(), run.running_code(), run.handling_spec_errors():
            if self._spec_error:
                raise self._spec_error
            self._compare(name, run.bind())
        result = run.conclude()
        if result.mismatches and self.suite.settings and not result.interrupted:
            with suppress(TlaconformError), run.running_code():  # a remote worker may have no spec
                model = run.choose_actions(Model(self.suite.settings))
                run.shrink_cases(model)
                run.explain(model)
        note_uncalled(result, self._operators)
        if result.verdict == "agree" and (actions := self._left_out_by(name, result)):
            result.errors += self._never_compared(actions, fixtures)
        return result

    def _compare(self, name: str, batches: list[str]) -> None:
        run = self._runner
        if name in batches:
            run.run_batches([name])
        elif name == _SCHEDULES:
            run.run_schedules(None)
        if self.suite.strict and self._states.get(name) and run.has_passed_over:
            # On the walks, the code may choose the results that it has passed over.
            run.run_batches(batch for batch in batches if not self._states[batch])
        run.suggest_internal_steps()

    def _left_out_by(self, name: str, result: SuiteResult) -> set[str]:
        """The actions that belong to this piece, and of which it has compared no step."""
        left_out = (row.name for row in result.coverage if row.is_left_out)
        return {action for action in left_out if self._first_pieces.get(action) == name}

    def _never_compared(
        self, actions: set[str], fixtures: Mapping[str, object]
    ) -> list[TlaconformError]:
        """An error for each of these actions that the whole suite never compares.

        It runs all batches, since the other pieces may run in another process or not at all.
        """
        run = self._runner
        run.start_result(None, fixtures)
        try:
            with run.running_code():
                run.run_batches(run.bind())
        except TlaconformError as error:
            return [error]
        whole = run.add_up()
        whole.coverage = [row for row in whole.coverage if row.name in actions]
        return [*never_compared(whole, Part())] if whole.verdict == "agree" else []

    @cached_property
    def _first_pieces(self) -> dict[str, str]:
        """For each action, the piece that it belongs to: the first that has a step of it."""
        pieces: dict[str, str] = {}
        if (graph := self._graph) is not None:
            for piece, states in reversed(self._states.items()):
                calls = set[int]().union(*map(graph.enabled_calls, states))
                pieces |= {graph.calls[call].action.name: piece for call in calls}
        return pieces
