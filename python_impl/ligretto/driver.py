"""Binds the package to Ligretto.tla: the ten functions by name, and the game by `GameDriver`."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ParamSpec, Self, TypeVar

from . import rules
from .game import Game
from .rules import AgainstTheRules, Card, Color, Pile, Player

P = ParamSpec("P")
T = TypeVar("T")


def _or_abort(function: Callable[P, T]) -> Callable[P, T | str]:
    """Where the code raises, the spec gives `Abort`: so refusals are compared like any result."""

    @functools.wraps(function)
    def total(*args: P.args, **kwargs: P.kwargs) -> T | str:
        try:
            return function(*args, **kwargs)
        except AgainstTheRules:
            return "Abort"

    return total


all_colors = list(Color)
deck = rules.deck
nr_of_cards_in_row = _or_abort(rules.nr_of_cards_in_row)
colors = _or_abort(rules.colors)
initial_player = _or_abort(rules.initial_player)
row_card = _or_abort(rules.row_card)
move_ligretto_card_to_row = _or_abort(rules.move_ligretto_card_to_row)
top_discard = rules.top_discard
shuffle_hand = _or_abort(rules.shuffle_hand)
remove_top_of_discard = _or_abort(rules.remove_top_of_discard)
swap_discards = _or_abort(rules.swap_discards)
card_matches_top_of_pile = rules.card_matches_top_of_pile


@dataclass
class State:
    """The spec's variables. The annotations tell the harness what to convert them to."""

    players: dict[Color, Player]
    middle: list[Pile]
    winner: Color | None


class GameDriver:
    """Takes every move that the spec allows."""

    def __init__(self, state: State) -> None:
        self.game = Game(state.players.values())

    @classmethod
    def restore(cls, state: State) -> Self:
        driver = cls(state)
        driver.game.middle = state.middle
        return driver

    def play_row_card(self, color: Color, row_nr: int) -> None:
        self.game.play_row_card(color, row_nr)

    def play_discard(self, color: Color) -> None:
        self.game.play_discard(color)

    def turn_hand(self, color: Color) -> None:
        self.game.turn_hand(color)

    def reshuffle(self, color: Color, shuffled: Sequence[Card]) -> None:
        self.game.reshuffle(color, shuffled)

    def state(self) -> State:
        return State(self.game.players, self.game.middle, self.game.winner)


class StrictGameDriver(GameDriver):
    """Also tries every move that the spec forbids, of which there are several times as many."""

    rejects = (AgainstTheRules,)
