"""Asking TLC about selected calls only. It does not try the others, so they cannot fail.

A question costs far more than the step that it is about. So each question also asks about steps
that will probably be needed: those along a path, or those of other states. An answer is used only
if TLC has tried all the calls that its selection picks out of those on offer.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tlaconform.explore.live import LiveSpace
from tlaconform.statespace.calls import Call
from tlaconform.statespace.space import Edge
from tlaconform.tlc.focus import Focus, Pins, focus_on
from tlaconform.tlc.guesses import Guess
from tlaconform.tlc.link import ONWARD, Steps
from tlaconform.values.model import Value

_FURTHEST = 512
"""The most steps that one question looks ahead."""
_REMEMBERED = 100_000
_REMEMBERED_EDGES = 500_000


@dataclass(frozen=True, eq=False)
class Selection:
    """Some calls of `Next`."""

    accepts: Callable[[Call], bool]
    """Tests a call as `Next` offers it, without the choices inside the action."""
    pins: Callable[[], Pins]
    """They must let all those calls through. They may depend on which sets cannot be listed."""
    guess: Guess


class Outlook(NamedTuple):
    """What is likely to be asked next."""

    path: Iterable[tuple[Selection, Guess]] = ()
    """The steps from the state at hand on, each with a guess at the state that it leads to."""
    others: Iterable[tuple[int, Selection]] = ()


class SelectedSteps:
    """The edges of a state space whose machine has `offers`. `note` is told of each offer."""

    def __init__(self, space: LiveSpace, note: Callable[[Call], None]) -> None:
        self._space, self._note = space, note
        self.witnesses: Callable[[], Sequence[Value]] = tuple
        self._has_sent_witnesses = False
        self._focus = lru_cache(_REMEMBERED)(self._new_focus)
        self.start_afresh()

    def start_afresh(self) -> None:
        """Call it once the space has forgotten its states."""
        self._offered_call = lru_cache(_REMEMBERED)(self._read_offer)
        self._accepts = lru_cache(_REMEMBERED)(self._accepts_label)
        self._edges: dict[tuple[int, Selection], list[Edge]] = {}
        self._length = 1
        self._path_end: list[int] = []
        """The states in which the latest path may have ended, if it had its full length."""

    def use_witnesses(self, witnesses: Callable[[], Sequence[Value]]) -> None:
        """They are worked out only if some set cannot be listed."""
        if witnesses is self.witnesses:
            return
        self.witnesses, self._has_sent_witnesses = witnesses, False
        if self._space.link.unlisted:
            self._edges.clear()
            self._send_witnesses()

    def edges(
        self, state: int, selection: Selection, outlook: Callable[[], Outlook] = Outlook
    ) -> list[Edge]:
        """The edges of the selected calls, which have no numbers, and perhaps some others."""
        if (known := self._edges.get((state, selection))) is not None:
            return known
        if len(self._edges) > _REMEMBERED_EDGES:
            self._edges.clear()
        self._look_ahead(state, selection, outlook())
        if (state, selection) not in self._edges:
            self.ask(state, selection)
        return self._edges[state, selection]

    def ask(self, state: int, selection: Selection) -> list[Call]:
        """Find the edges afresh, without a guess. Gives all the calls on offer under the pins."""
        while True:
            unlisted, focus = len(self._space.link.unlisted), self._focus(selection)
            offers = self._space.ask_steps(state, (), focus).offers
            steps = self._space.ask_steps(state, self._selected(selection, offers), focus)
            if self._stands(unlisted):
                self._keep(steps, selection)
                return [*map(self._offered_call, offers)]

    def _look_ahead(self, state: int, selection: Selection, outlook: Outlook) -> None:
        self._length = min(2 * self._length, _FURTHEST) if state in self._path_end else 1
        path = [*islice(outlook.path, self._length)] or [(selection, selection.guess)]
        asked = [(ONWARD if at else state, *step) for at, step in enumerate(path)]
        others = {pair: None for pair in outlook.others if pair not in self._edges}
        others.pop((state, selection), None)
        asked += ((source, other, other.guess) for source, other in others)
        unlisted = len(self._space.link.unlisted)
        found = self._space.follow([(at, self._focus(own), guess) for at, own, guess in asked])
        if not self._stands(unlisted):
            return
        for number, steps, tried in found:
            own = asked[number][1]
            if len(tried) == len(steps.offers) or {*tried} >= {*self._selected(own, steps.offers)}:
                self._keep(steps, own)
        ends = (steps.targets for number, steps, _ in found if number == len(path) - 1)
        self._path_end = next(ends, [])

    def _stands(self, unlisted: int) -> bool:
        """Whether the last answer holds, as it has met no further set that cannot be listed."""
        if len(self._space.link.unlisted) == unlisted:
            return True
        self._focus.cache_clear()
        self._send_witnesses()
        return False

    def _send_witnesses(self) -> None:
        if not self._has_sent_witnesses:
            self._space.set_witnesses(self.witnesses())
            self._has_sent_witnesses = True

    def _new_focus(self, selection: Selection) -> Focus:
        return focus_on(selection.pins(), self._space.link.values)

    def _read_offer(self, label: int) -> Call:
        self._note(call := self._space.labels.call_without_picks(label))
        return call

    def _accepts_label(self, selection: Selection, label: int) -> bool:
        return selection.accepts(self._offered_call(label))

    def _selected(self, selection: Selection, offers: Iterable[int]) -> list[int]:
        return [label for label in offers if self._accepts(selection, label)]

    def _keep(self, steps: Steps, selection: Selection) -> None:
        pairs = zip(self._space.labels.taken_calls(steps.labels), steps.targets, strict=True)
        edges = [Edge(-1, steps.state, call, target) for call, target in dict.fromkeys(pairs)]
        self._edges[steps.state, selection] = edges
