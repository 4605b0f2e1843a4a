"""The values that the code may have chosen on a call, and that the graph may not have.

A set that TLC cannot list has only some witnesses. So before a call fails for want of an edge, TLC
tries what the code has shown. A set that the config bounds is whole, but the code may outgrow it.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from tlaconform.drivers.moves import Move
from tlaconform.drivers.observation import Observation
from tlaconform.drivers.observer import Observer, ReadingFailed
from tlaconform.drivers.results import PYTHON_NONE, Results
from tlaconform.driving.declared import Declared
from tlaconform.driving.rules import MoveRules
from tlaconform.judging.judge import Judgement
from tlaconform.statespace.choices import RESULT, Choice
from tlaconform.statespace.graph import Graph
from tlaconform.statespace.mirror import MirrorGraph
from tlaconform.values.compare import differences
from tlaconform.values.model import ModelValue, Value, leaves
from tlaconform.values.names import python_name
from tlaconform.values.parts import all_parts, fits_tlc

FOR_WANT_OF_AN_EDGE = ("init", "state", "returned", "accepted")
"""The kinds of failure that a further edge could mend."""
_MOST_STATES = 50
"""In how many of the states that one call may have passed TLC tries its values."""


class Witnesses:
    """Knows which choices each move leaves to the code. None stands for the start of a driver."""

    def __init__(
        self,
        graph: Graph,
        rules: MoveRules,
        observer: Observer,
        results: Results,
        declared: Declared,
    ) -> None:
        self._graph, self._rules, self._observer, self._results = graph, rules, observer, results
        self._internal = [e for e in graph.choices if declared.internal.keys() & e.branch.names]
        self._by_name = {
            name: [each for each in graph.choices if name in each.branch.names]
            for name in graph.actions
        }

    def unlisted(self, move: Move | None) -> list[Choice]:
        """The choices of the move, and of internal steps, whose sets TLC cannot list."""
        return [each for each in self._of(move) if each.quantifier in self._graph.unlisted]

    def left_to_code(self, move: Move | None) -> list[Choice]:
        """The choices that the move or an internal step uses, and that the code is not told."""
        return [
            each
            for each in self._of(move)
            if each.holders and (each in self._internal or not (move and self._is_told(move, each)))
        ]

    def is_open(self, move: Move) -> bool:
        """Whether the move may have more edges than the graph knows, however few that is."""
        return not self._graph.unlisted.isdisjoint(e.quantifier for e in self.left_to_code(move))

    def try_shown(
        self, move: Move, judgement: Judgement, observation: Observation
    ) -> Iterator[None]:
        """Have TLC try what the call has shown: what is new, and then all. It pauses after each."""
        states = self._states(judgement)[:_MOST_STATES]
        is_needed = self.is_open(move) or (states[1:] and self.unlisted(move))
        if not (is_needed and isinstance(self._graph, MirrorGraph)):
            return
        before = self._observer.visible[states[0]]
        after, result = self._read(move, judgement, observation)
        told = [*move.args, *(value for _, value in move.choices)]
        shown = self._with_model_values(all_parts([*after, *result]))
        hints = all_parts(each for each in told if each is not None)
        for pair in zip(before, after, strict=False):  # as for `now' = now + d`
            changes = ((place.expected, place.actual) for place in differences(*pair))
            hints.update(abs(b - a) for a, b in changes if type(a) is int and type(b) is int)
        for values in shown - all_parts(before), shown:
            for state in states:
                self._graph.try_values(state, frozenset(filter(fits_tlc, values | hints)))
            self._rules.update()
            yield

    def in_doubt(
        self, move: Move | None, judgement: Judgement, observation: Observation
    ) -> Choice | None:
        """A choice for which the code may have taken a value that `try_shown` has not tried."""
        left = self.left_to_code(move)
        is_unfinished = self._graph.is_cut_off or len(self._states(judgement)) > _MOST_STATES
        is_unfinished |= bool(left) and not isinstance(self._graph, MirrorGraph)
        for choice in self.unlisted(move):
            if is_unfinished or (choice in left and not self._is_shown(choice)):
                return choice
            if move and choice in left:
                after, result = self._read(move, judgement, observation)
                if not all(map(fits_tlc, [*after, *result])):
                    return choice
        return None

    def _of(self, move: Move | None) -> list[Choice]:
        return self._internal + (self._by_name.get(move.frame.name, []) if move else [])

    def _is_told(self, move: Move, choice: Choice) -> bool:
        name, args = move.frame
        positions = [at for owner, at in choice.arguments if owner == name]
        names = [choice.name, *(self._graph.actions[name].params[at] for at in positions)]
        keywords = {keyword for keyword, value in move.choices if value is not None}
        is_named = not keywords.isdisjoint([*names, *map(python_name, names)])
        return is_named or any(args[at] is not None for at in positions)

    def _is_shown(self, choice: Choice) -> bool:
        """Internal steps may overwrite the value before the code shows it."""
        shows = self._observer.shows_whole
        return not self._rules.internal and all(
            RESULT in way or any(shows([name]) for name in way) for way in choice.holders
        )

    def _states(self, judgement: Judgement) -> list[int]:
        """Those in which a step of the call may have begun."""
        later = judgement.after.arrivals if self._internal else {}
        return [*judgement.before.arrivals | later]

    def _read(
        self, move: Move, judgement: Judgement, observation: Observation
    ) -> tuple[list[Value], list[Value]]:
        """The variables that the call shows, and its result if the spec has one."""
        states = [*judgement.before.arrivals, *(edge.target for edge in judgement.allowed)]
        results = {self._rules.result_of(move, edge) for edge in judgement.allowed}
        after, result = list[Value](), list[Value]()
        with suppress(ReadingFailed):  # then `judge` fails on it too
            after = self._observer.read(observation.state, states, to_show=True)
            if self._results.declared:
                expected = [each for each in results if each is not None]
                result.append(self._results.read(observation.result, move, expected))
        return after, [each for each in result if each != PYTHON_NONE]

    def _with_model_values(self, values: set[Value]) -> set[Value]:
        """Where no state has had a model value yet, its name is read as a string."""
        known = leaves(self._graph.constants.values(), set())
        return values | {e for e in known if isinstance(e, ModelValue) and e.name in values}
