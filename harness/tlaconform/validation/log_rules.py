"""How the lines of logs relate to the steps of a spec."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from tlaconform.actions.effects import Effects
from tlaconform.actions.quantifiers import Quantifier
from tlaconform.driving.declared import Declared
from tlaconform.explore.live import LiveSpace
from tlaconform.explore.selected import Outlook, SelectedSteps, Selection
from tlaconform.judging.internal import MOST_STATES, InternalSteps
from tlaconform.judging.judge import judge_step
from tlaconform.statespace.calls import Call, Frame
from tlaconform.statespace.space import Edge, Expression
from tlaconform.tlc.guesses import Guess
from tlaconform.validation.guessing import Guesser
from tlaconform.validation.lines import Given, Line, LoggedCall, ShownState
from tlaconform.validation.rules import RecordedRules
from tlaconform.validation.selecting import Selections
from tlaconform.values.compare import Difference, differences
from tlaconform.values.loose import Loose
from tlaconform.values.matching import Matcher
from tlaconform.values.model import Value
from tlaconform.values.paths import part_at
from tlaconform.values.show import show_step

_REMEMBERED = 20_000


class LogRules(RecordedRules[LoggedCall | None]):
    """The rules for logs. TLC is asked only about the call that a line names."""

    def __init__(
        self,
        space: LiveSpace,
        effects: Effects,
        max_internal: int,
        note_offer: Callable[[Call], None] = lambda _: None,
    ) -> None:
        super().__init__(space)
        self.machine = machine = effects.machine
        self.declared = Declared.among(machine.declarations)
        self.is_constrained = bool(machine.model.config.names("CONSTRAINT"))
        self._picked = {name for site in machine.sites for name in site.picks}
        """The names of the choices that some action makes itself."""
        self._columns = {name: at for at, name in enumerate(space.variables)}
        self._guesser = Guesser(machine, self._picked)
        self.selections = Selections(effects, self._guesser, space.link.unlisted)
        self._selection = cache(self._new_selection)
        self._selected = SelectedSteps(space, note_offer)
        self._asking: tuple[Selection, Callable[[], Outlook]] | None = None
        """How `steps_of` asks about the call that is being judged."""
        self.values_of = lru_cache(_REMEMBERED)(space.values_of)
        self._defined = lru_cache(_REMEMBERED)(self._evaluate)
        self._has_part = lru_cache(_REMEMBERED)(self._compare_part)
        self.is_internal = cache(
            lambda call: call >= 0 and self.declared.is_internal(space.calls[call])
        )
        self._max_internal = max_internal
        self.any_internal = self.internal_among(None)
        self.limit_internal_steps(MOST_STATES)

    def limit_internal_steps(self, most_states: int) -> None:
        """Bound the closures that `judge` takes. The search takes none."""
        if self.declared.internal:
            edges_of = partial(self.internal_edges, selection=self.any_internal)
            self.internal = InternalSteps(edges_of, self._max_internal, most_states)

    def forget(self, kept: Iterable[int]) -> None:
        """Free the memory of all states but some, which are numbered from 0 in their order."""
        self.space.forget(kept)
        self._start_afresh()

    def restart(self, ignored: Sequence[str]) -> None:
        """Do as `LiveSpace.restart` does."""
        self.space.restart(ignored)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._selected.start_afresh()
        self._defined.cache_clear()
        self._has_part.cache_clear()
        self.is_internal.cache_clear()
        self.values_of.cache_clear()
        self.matcher = Matcher()
        self.limit_internal_steps(MOST_STATES)

    def use_witnesses(self, witnesses: Callable[[], Sequence[Value]]) -> None:
        self._selected.use_witnesses(witnesses)

    def witnesses_tried(self) -> list[tuple[Quantifier, list[Value]]]:
        """Each quantifier that has gone through the witnesses, with those that were in its set."""
        witnesses, tried = self._selected.witnesses, self.space.link.witnessed.items()
        quantifiers = self.machine.quantifiers
        return [
            (quantifiers[number], [witnesses()[at] for at in sorted(own)]) for number, own in tried
        ]

    def selection(self, line: Line, *, is_hasty: bool = False) -> Selection:
        """A hasty one takes its witnesses from the line alone, where the run shows many more."""
        is_hasty = is_hasty and not line.is_refused  # all its steps must be disabled
        if is_hasty and self.space.link.unlisted and self.selections.left_open(line.call):
            return self._selection(line.call, tuple(line.values()))
        return self._selection(line.call, None)

    def guess(self, line: Line) -> Guess:
        return self._guesser.of_line(line.call, line.state)

    def steps_of(
        self, state: int, line: Line, selection: Selection, outlook: Callable[[], Outlook]
    ) -> Sequence[Edge | None]:
        """What `judge_step` makes of a line, among the calls of a selection."""
        self._asking = selection, outlook
        try:
            return judge_step(self, state, line.call, line.observation)
        finally:
            self._asking = None

    def internal_among(self, accepts: Callable[[Call], bool] | None) -> Selection:
        """The internal steps whose calls pass a test, or all of them."""

        def is_wanted(call: Call) -> bool:
            is_named = any(name in self.declared.internal for name in call.names)
            return is_named and (accepts is None or accepts(call))

        return self.selections.of_actions(self.declared.internal, is_wanted)

    def internal_edges(
        self, state: int, selection: Selection, outlook: Callable[[], Outlook] = Outlook
    ) -> list[Edge]:
        edges = self._selected.edges(state, selection, outlook)
        internal = [edge for edge in edges if self.is_internal(edge.call)]
        if selection is self.any_internal:
            return internal
        return [edge for edge in internal if selection.accepts(self.call_of(edge))]

    def probe(
        self, state: int, line: Line, *, is_wide: bool = False
    ) -> tuple[list[Call], set[int]]:
        """The calls that are offered or taken for a line, and the quantifiers that lack its values.

        A wide probe tries no step, and is offered all the calls of the action that can be listed.
        """
        missed, selection = self.space.link.missed, self.selection(line)
        if is_wide:
            selection = self.selections.of_line(line.call, lambda _: False, is_wide=True)
        missed.clear()
        offered = self._selected.ask(state, selection)
        return [*offered, *map(self.call_of, self._selected.edges(state, selection))], {*missed}

    def may_be(self, recorded: LoggedCall | None, call: Call) -> bool:
        if recorded is None:
            return True
        return self._names(recorded, call) and self._has_choices(recorded, dict(call.choices))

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
        for (name, keys), loose in shown:
            if not self._has_part(self._value(name, state), keys, loose):
                return False
        return True

    def misfits(self, shown: ShownState, state: int) -> int:
        """A bit for each of some parts of variables that is not as shown."""
        bits, values, columns = 0, self.values_of(state), self._columns
        for (name, keys), loose in shown:
            bits += bits + (not self._has_part(values[columns[name]], keys, loose))
        return bits

    def differences(self, shown: ShownState, state: int) -> list[Difference]:
        """Where a state of the spec is not as a line shows it."""
        found: list[Difference] = []
        for (name, keys), loose in shown:
            own_keys, value = part_at(self._value(name, state), keys)
            path, read = name + "".join(map(show_step, own_keys)), self.matcher.read(loose, value)
            found += differences(value, read, path, name, own_keys)
        return found

    def _value(self, name: str, state: int) -> Value:
        """That of a variable or a definition."""
        column = self._columns.get(name)
        return self._defined(name, state) if column is None else self.values_of(state)[column]

    def _evaluate(self, name: str, state: int) -> Value:
        return self.space.evaluate(Expression(name), state)

    def _selected_edges(self, state: int, recorded: LoggedCall | None) -> list[Edge]:
        selection, outlook = self._asking or (self._selection(recorded, None), Outlook)
        return self._selected.edges(state, selection, outlook)

    def _new_selection(
        self, recorded: LoggedCall | None, shown: tuple[Loose, ...] | None
    ) -> Selection:
        witnesses = None if shown is None else self.selections.readings.with_parts(shown)
        accepts = partial(self._may_become, recorded)
        return self.selections.of_line(recorded, accepts, witnesses)

    def _may_become(self, recorded: LoggedCall | None, offered: Call) -> bool:
        """Whether an offer fits the line, as far as its choices are made before the action."""
        if recorded is None:
            return True
        if not self._names(recorded, offered):
            return False
        made: dict[object, Value] = {
            name: value for name, value in offered.choices if name not in self._picked
        }
        return all(self._holds(made[g.place], g) for g in recorded.given if g.place in made)

    def _has_choices(self, recorded: LoggedCall, made: dict[str, Value]) -> bool:
        given = recorded.given if recorded.choices or recorded.parts else ()
        return all(self._holds(made.get(g.place), g) for g in given if isinstance(g.place, str))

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
        args = dict(enumerate(frame.args)) if recorded.parts else {}
        return all(
            self._holds(args.get(g.place), g) for g in recorded.parts if isinstance(g.place, int)
        )

    def _holds(self, whole: Value | None, given: Given) -> bool:
        return whole is not None and self._has_part(whole, given.keys, given.value)

    def _compare_part(self, whole: Value, keys: tuple[Value, ...], loose: Loose) -> bool:
        value = part_at(whole, keys)[1]
        return value is not None and self.matcher.fits(loose, value)
