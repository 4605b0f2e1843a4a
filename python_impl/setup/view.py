"""What one seat may see of the table."""

from collections.abc import Mapping
from dataclasses import dataclass

from .cards import CardId, Catalogue, Pile, Player, Seat
from .extras import may_look_at_spare
from .state import Progress, SetupState


@dataclass(frozen=True)
class View:
    """It holds no card of any deck, and none of the other seat's hand or extras."""

    stage: Progress
    active_player: Player
    profile: Mapping[Seat, CardId]
    pool: Mapping[Seat, int]
    deployed: frozenset[CardId]
    deck_size: Mapping[Seat, int]
    hand_size: Mapping[Seat, int]
    hand: Pile
    outside: frozenset[CardId]
    """The seat's own spare profiles and unused traits."""
    cards: Catalogue
    """What is printed on the cards that the seat sees, and on no others."""


def view_of(seat: Seat, state: SetupState, deployed: frozenset[CardId], cards: Catalogue) -> View:
    of_side_b = state.extras[Seat.B]
    outside = frozenset(card for card in of_side_b if may_look_at_spare(seat, card, of_side_b))
    if seat is Seat.A:
        outside |= state.extras[Seat.A]
    seen = {*state.profile.values(), *state.hand[seat], *outside, *deployed}
    return View(
        stage=state.stage,
        active_player=state.active_player,
        profile=dict(state.profile),
        pool=dict(state.pool),
        deployed=deployed,
        deck_size={each: len(state.deck[each]) for each in Seat},
        hand_size={each: len(state.hand[each]) for each in Seat},
        hand=state.hand[seat],
        outside=outside,
        cards={card: cards[card] for card in sorted(seen)},
    )
