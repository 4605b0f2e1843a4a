"""Runs setup from the players' choices, and refuses those that the rules forbid."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Self

from .cards import CardId, Catalogue, Pile, Seat, profiles_legal, same_cards
from .errors import require
from .state import REDRAWING, SetupState, Stage, opening_state, successor

HAND_SIZE = 5
STARTING_UNITS = 5
# Only a card's effect gives these stages any work.
_IDLE = (
    Stage.PLACE_PROFILES,
    Stage.PROFILE_EFFECTS_A,
    Stage.PROFILE_EFFECTS_B,
    Stage.BEFORE_FIRST_TURN,
)

Effect = Callable[[SetupState], SetupState]
"""A card's text that replaces the standard work of a stage."""


class Setup:
    """Each method finishes the current stage, or raises `IllegalMove` and leaves `state` alone.

    The caller supplies the shuffled orders, so the engine holds no randomness.
    """

    def __init__(self, state: SetupState) -> None:
        """Carry on from any state."""
        self.state = state

    @classmethod
    def start(
        cls,
        profiles: Mapping[Seat, CardId],
        decks: Mapping[Seat, Pile],
        extras: Mapping[Seat, frozenset[CardId]],
        cards: Catalogue,
    ) -> Self:
        require(profiles_legal(profiles, cards), "each seat needs a profile of its own side")
        return cls(opening_state(profiles, decks, extras))

    def proceed(self) -> None:
        """Do a stage at which nobody has a choice."""
        state = self.state
        match state.stage:
            case Stage.CREATE_BANK:
                self._finish(bank_ready=True)
            case Stage.TAKE_UNITS:
                self._finish(pool={seat: state.pool[seat] + STARTING_UNITS for seat in Seat})
            case Stage.DRAW_HANDS:
                hands, decks = {}, {}
                for seat in Seat:
                    drawn, decks[seat] = _deal(state.deck[seat])
                    hands[seat] = state.hand[seat] + drawn
                self._finish(hand=hands, deck=decks)
            case Stage.BEGIN_GAME:
                self._finish(game_started=True, active_player=Seat.A)
            case _:
                require(state.stage in _IDLE, f"cannot proceed from the stage {state.stage}")
                self._finish()

    def shuffle(self, decks: Mapping[Seat, Pile]) -> None:
        """Put both decks in a new order."""
        require(self.state.stage is Stage.SHUFFLE, "it is not the time to shuffle")
        for seat in Seat:
            require(seat in decks, f"the deck of {seat} is missing")
            _require_same(self.state.deck[seat], decks[seat])
        self._finish(deck=dict(decks))

    def keep_hand(self, seat: Seat) -> None:
        self._require_turn(seat)
        self._finish()

    def redraw(self, seat: Seat, pile: Pile) -> None:
        """Return the hand, put all the seat's cards in the order of `pile`, and draw again."""
        state = self.state
        self._require_turn(seat)
        require(seat not in state.redrawn, f"{seat} has no redraw left")
        _require_same(state.deck[seat] + state.hand[seat], pile)
        hand, deck = _deal(pile)
        self._finish(
            hand={**state.hand, seat: hand},
            deck={**state.deck, seat: deck},
            redrawn=state.redrawn | {seat},
        )

    def override(self, effect: Effect) -> None:
        """Let a card do this stage its own way."""
        after = effect(self.state)
        require(follows(self.state, after), "an effect must lead to the next stage")
        self.state = after

    def _require_turn(self, seat: Seat) -> None:
        require(REDRAWING.get(self.state.stage) is seat, f"{seat} is not deciding on its hand")

    def _finish(self, **changes: Any) -> None:
        self.state = replace(self.state, stage=successor(self.state.stage), **changes)


def follows(before: SetupState, after: SetupState) -> bool:
    return after.stage == successor(before.stage)


def _require_same(pile: Pile, reordered: Pile) -> None:
    require(same_cards(pile, reordered), "a new order must hold exactly the same cards")


def _deal(pile: Pile) -> tuple[Pile, Pile]:
    """A hand from the top, and the rest."""
    require(len(pile) >= HAND_SIZE, f"{len(pile)} cards are too few for a hand")
    return pile[:HAND_SIZE], pile[HAND_SIZE:]
