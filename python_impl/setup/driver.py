"""Binds the engine to the actions of SetupGame."""

from dataclasses import dataclass, replace
from typing import Self

from .cards import CardId, Catalogue, Pile, Seat
from .engine import Effect, Setup
from .errors import IllegalMove
from .state import SetupState, Stage, successor

# The card effects that SetupGame names.
EFFECTS: dict[str, Effect] = {
    "Windfall": lambda state: replace(
        state, stage=successor(state.stage), pool={**state.pool, Seat.A: state.pool[Seat.A] + 2}
    ),
    "DenyRedraw": lambda state: replace(
        state, stage=successor(state.stage), redrawn=state.redrawn | {Seat.A}
    ),
    "Restart": lambda state: replace(state, stage=Stage.PLACE_PROFILES),
}


@dataclass
class Variables:
    setup: SetupState


@dataclass
class Constants:
    cards: Catalogue
    deck_lists: object
    extras: dict[Seat, frozenset[CardId]]


class SetupDriver:
    rejects = (IllegalMove,)

    def __init__(self, state: Variables, constants: Constants) -> None:
        brought = state.setup
        self.engine = Setup.start(brought.profile, brought.deck, constants.extras, constants.cards)

    @classmethod
    def restore(cls, state: Variables) -> Self:
        driver = cls.__new__(cls)
        driver.engine = Setup(state.setup)
        return driver

    def proceed(self) -> None:
        self.engine.proceed()

    def shuffle(self, decks: dict[Seat, Pile]) -> None:
        self.engine.shuffle(decks)

    def keep_hand(self, seat: Seat) -> None:
        self.engine.keep_hand(seat)

    def redraw(self, seat: Seat, pile: Pile) -> None:
        self.engine.redraw(seat, pile)

    def override(self, effect: str) -> None:
        self.engine.override(EFFECTS[effect])

    def state(self) -> Variables:
        return Variables(self.engine.state)
