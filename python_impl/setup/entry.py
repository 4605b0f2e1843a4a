"""What the seats may bring to a game: a profile, a deck, and extra cards beside it."""

from collections.abc import Callable, Mapping, Set

from .cards import CardId, Catalogue, Family, Kind, Pile, Seat, kind_legal, profiles_legal
from .errors import require
from .extras import is_family, profiles_among, spares_legal, traits_among, traits_suffice

Policy = Callable[[CardId], bool]
"""Whether the event allows a card."""


def check_entry(
    profiles: Mapping[Seat, CardId],
    decks: Mapping[Seat, Pile],
    extras: Mapping[Seat, Set[CardId]],
    cards: Catalogue,
    allows: Policy,
) -> None:
    """Raise `IllegalMove`, with the reason, unless a game can start with these."""
    require(profiles_legal(profiles, cards), "each seat needs a profile of its own side")
    for seat in Seat:
        require(seat in decks and seat in extras, f"the cards of {seat} are missing")
        require(profiles[seat] not in extras[seat], f"{profiles[seat]} cannot be a spare as well")
        for card in (profiles[seat], *decks[seat], *extras[seat]):
            require(card in cards, f"{card} is not a known card")
            require(allows(card), f"{card} is not allowed at this event")
        for card in decks[seat]:
            require(_fits_deck(seat, card, cards), f"{card} cannot be in the deck of {seat}")
    require(
        _is_rest_of_family(profiles[Seat.A], extras[Seat.A], cards),
        "side A brings nothing but the rest of its profile's family",
    )
    spares, traits = profiles_among(extras[Seat.B], cards), traits_among(extras[Seat.B], cards)
    require(spares_legal(spares, cards, allows), "side B's spares must be profiles of its own")
    require(not traits or traits_suffice(traits, cards), "side B needs three different traits")
    require(traits.isdisjoint(decks[Seat.B]), "a trait cannot be in the deck as well")


def _fits_deck(seat: Seat, card_id: CardId, cards: Catalogue) -> bool:
    card = cards[card_id]
    is_own = card.owner is seat and card.side is seat
    return is_own and card.kind is not Kind.PROFILE and kind_legal(card)


def _is_rest_of_family(profile: CardId, extras: Set[CardId], cards: Catalogue) -> bool:
    family = cards[profile].profile_family
    return is_family(extras, family, Seat.A, cards) and all(
        family is not Family.ORDINARY and cards[card].side is Seat.A for card in extras
    )
