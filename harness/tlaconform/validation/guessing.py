"""What a line of a log leads us to expect of its step. `tlc/guesses.py` says what that is for."""

from __future__ import annotations

from collections.abc import Container
from functools import lru_cache

from tlaconform.actions.machine import Machine
from tlaconform.tlc import guesses
from tlaconform.tlc.guesses import Guess
from tlaconform.validation.lines import LoggedCall, ShownState
from tlaconform.values.loose import Items, Loose, OneOf, Pairs, parts
from tlaconform.values.model import Fn

_REMEMBERED = 4096


class Guesser:
    """The `picked` choices are those that an action makes itself, so no offer holds them."""

    def __init__(self, machine: Machine, picked: Container[object]) -> None:
        self._chains = [{action.name for action, _ in site.frames} for site in machine.sites]
        self._columns = {name: at for at, name in enumerate(machine.model.variables)}
        self._picked = picked
        self._of_call = lru_cache(_REMEMBERED)(self._guess_of_call)
        self._sketch = lru_cache(_REMEMBERED)(self._new_sketch)

    def of_actions(self, names: Container[str]) -> Guess:
        """Any call of these definitions."""
        chains = enumerate(self._chains)
        return Guess([site for site, chain in chains if any(name in names for name in chain)])

    def of_line(self, call: LoggedCall | None, state: ShownState) -> Guess:
        sites, arguments, _ = self._of_call(call)
        shown = [
            (self._columns[variable], *map(self._sketch, keys), self._sketch(loose))
            for (variable, keys), loose in state
            if variable in self._columns
        ]
        return Guess(sites, arguments, shown)

    def _guess_of_call(self, call: LoggedCall | None) -> Guess:
        if call is None:
            return Guess(range(len(self._chains)))
        offered = ((*keys, value) for place, keys, value in call.given if place not in self._picked)
        paths = [[*map(self._sketch, path)] for path in offered]
        return Guess(self.of_actions([call.action]).sites, paths)

    def _new_sketch(self, loose: Loose) -> int:
        if isinstance(loose, int):
            return guesses.sketch_of_number(loose)
        if isinstance(loose, OneOf):  # a key such as "3" is rarely a string
            return self._sketch(loose.readings[-1])
        if isinstance(loose, Pairs | Fn):
            sketches = [*map(self._sketch, parts(loose))]
            return guesses.sketch_of_pairs([*zip(sketches[::2], sketches[1::2], strict=True)])
        if isinstance(loose, Items | tuple | frozenset):
            return guesses.sketch_of_items(map(self._sketch, parts(loose)))
        return guesses.sketch_of_name(str(loose))
