"""How the lines of logs relate to the steps of a spec."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import Declared
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.selected import SelectedSteps, Selector
from tlaconform.judging.internal import InternalSteps
from tlaconform.statespace.calls import Call, Frame, Valuation
from tlaconform.statespace.space import Edge
from tlaconform.validation.guessing import Guesser
from tlaconform.validation.lines import Line, LoggedCall, ShownState
from tlaconform.validation.rules import RecordedRules
from tlaconform.values.compare import Difference, differences
from tlaconform.values.loose import Loose
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Value
from tlaconform.values.paths import part_at
from tlaconform.values.show import show_step


class LogRules(RecordedRules[LoggedCall | None]):
    """The rules for logs. TLC is asked only about the call that a line names."""

    def __init__(
        self,
        space: LiveSpace,
        machine: Machine,
        max_internal: int,
        note_offer: Callable[[Call], None] = lambda _: None,
    ) -> None:
        super().__init__(space)
        self.declared = Declared.among(machine.declarations)
        self.likely_lines: Iterable[Line] = ()
        """The line that is judged next, and those that will probably follow it."""
        self._picked = {name for site in machine.sites for name in site.picks}
        """The names of the choices that some action makes itself."""
        self._columns = {name: at for at, name in enumerate(space.variables)}
        self._selector = cache(self._new_selector)
        self._guesser = Guesser(machine, self._picked)
        self._any_internal = self._may_be_internal, self._guesser.of_actions(self.declared.internal)
        self._selected = SelectedSteps(space, note_offer)
        if self.declared.internal:
            self.internal = InternalSteps(self._internal_edges, max_internal)

    def forget(self, kept: Iterable[int]) -> None:
        """Free the memory of all states but some, which are numbered from 0 in their order."""
        self._selected.forget(kept)
        self._selector.cache_clear()
        self.matcher = Matcher()
        if self.internal:
            self.internal.closure.cache_clear()

    def may_be(self, recorded: LoggedCall | None, call: Call) -> bool:
        if recorded is None:
            return True
        return self._names(recorded, call) and (
            not recorded.choices or self.matcher.all_fit(dict(recorded.choices), dict(call.choices))
        )

    def edges_to_try(self, state: int, recorded: LoggedCall | None) -> list[Edge]:
        edges = self._selected_edges(state, recorded)
        if not self.declared.never:
            return edges
        return [edge for edge in edges if not self.declared.is_left_out(self.call_of(edge))]

    def left_out_edges(self, state: int, recorded: LoggedCall | None) -> list[Edge]:
        """The edges that the call might take, but for `never`."""
        calls = ((edge, self.call_of(edge)) for edge in self._selected_edges(state, recorded))
        is_left_out = self.declared.is_left_out
        return [edge for edge, call in calls if is_left_out(call) and self.may_be(recorded, call)]

    def result_of(self, recorded: LoggedCall | None, edge: Edge) -> Value | None:
        return recorded and self.call_of(edge).result(recorded.action, self.declared.returns)

    def giving(
        self, result: Loose | None, recorded: LoggedCall | None, edges: Sequence[Edge]
    ) -> Sequence[Edge]:
        if result is None:
            return edges
        due = ((edge, self.result_of(recorded, edge)) for edge in edges)
        return [edge for edge, value in due if value is None or self.matcher.fits(result, value)]

    def fitting(self, shown: Any, states: Sequence[int]) -> list[int]:
        return [state for state in states if self.fits(shown, state)]

    def fits(self, shown: ShownState, state: int) -> bool:
        values = self.space.values_of(state) if shown else ()
        for (variable, keys), loose in shown:
            whole = values[self._columns[variable]]
            value = part_at(whole, keys)[1] if keys else whole
            if value is None or not self.matcher.fits(loose, value):
                return False
        return True

    def differences(self, shown: ShownState, state: Valuation) -> list[Difference]:
        """Where a state of the spec is not as a line shows it."""
        found: list[Difference] = []
        for (variable, keys), loose in shown:
            own_keys, value = part_at(state[variable], keys)
            path, read = (
                variable + "".join(map(show_step, own_keys)),
                self.matcher.read(loose, value),
            )
            found += differences(value, read, path, variable, own_keys)
        return found

    def _internal_edges(self, state: int) -> list[Edge]:
        edges = self._selected.edges(state, self._may_be_internal, [self._any_internal])
        return [edge for edge in edges if self.declared.is_internal(self.call_of(edge))]

    def _selected_edges(self, state: int, recorded: LoggedCall | None) -> list[Edge]:
        path = (
            (self._selector(line.call), self._guesser.of_line(line.call, line.state))
            for line in self.likely_lines
        )
        return self._selected.edges(state, self._selector(recorded), path)

    def _new_selector(self, recorded: LoggedCall | None) -> Selector:
        return partial(self._may_become, recorded)

    def _may_become(self, recorded: LoggedCall | None, offered: Call) -> bool:
        """Whether an offer fits the line, as far as its choices are made before the action."""
        if recorded is None:
            return True
        if not self._names(recorded, offered):
            return False
        made = {name: value for name, value in offered.choices if name not in self._picked}
        logged = {name: value for name, value in recorded.choices if name in made}
        return self.matcher.all_fit(logged, made)

    def _may_be_internal(self, offered: Call) -> bool:
        return any(name in self.declared.internal for name in offered.names)

    def _names(self, recorded: LoggedCall, call: Call) -> bool:
        """Whether the action and the arguments of the line are in the call's chain."""
        for frame in call.frames:
            if frame.name == recorded.action and self._has_arguments(frame, recorded):
                return True
        return False

    def _has_arguments(self, frame: Frame, recorded: LoggedCall) -> bool:
        for position, logged in recorded.args:
            arg = frame.args[position] if position < len(frame.args) else None
            if arg is None or not self.matcher.fits(logged, arg):
                return False
        return True
