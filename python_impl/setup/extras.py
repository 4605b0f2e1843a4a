"""Cards brought beside the deck: spare profiles, and side B's traits."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, replace
from typing import Self, TypeVar

from .cards import CardId, Catalogue, Face, Family, Kind, Seat, may_field
from .errors import require

STARTING_TRAITS = 3
AFTER_SETUP = "AfterSetup"

_T = TypeVar("_T")


def profiles_among(extras: Set[CardId], cards: Catalogue) -> frozenset[CardId]:
    return frozenset(card for card in extras if cards[card].kind is Kind.PROFILE)


def traits_among(extras: Set[CardId], cards: Catalogue) -> frozenset[CardId]:
    """An extra card that is no profile is brought as a trait."""
    return frozenset(c for c in extras if c in cards and cards[c].kind is not Kind.PROFILE)


def is_family(provided: Set[CardId], family: Family, owner: Seat, cards: Catalogue) -> bool:
    """Whether all these cards are the owner's profiles of that family."""
    return provided <= {
        card_id
        for card_id, card in cards.items()
        if card.owner is owner and card.kind is Kind.PROFILE and card.profile_family is family
    }


def may_lock(provided: Set[CardId], chosen: CardId, owner: Seat, cards: Catalogue) -> bool:
    return chosen in provided and is_family(provided, Family.LOCKED, owner, cards)


def may_select(
    current: CardId, provided: Set[CardId], chosen: CardId, owner: Seat, cards: Catalogue
) -> bool:
    return {current, chosen} <= provided and is_family(provided, Family.SELECTABLE, owner, cards)


def spares_legal(
    provided: Set[CardId], cards: Catalogue, tournament_legal: Callable[[CardId], bool]
) -> bool:
    """Whether side B may bring these as replacements for its profile."""
    return all(may_field(Seat.B, spare, cards) and tournament_legal(spare) for spare in provided)


def may_look_at_spare(player: str, profile: CardId, outside: Set[CardId]) -> bool:
    return player == Seat.B and profile in outside


@dataclass(frozen=True)
class ProfileRack:
    """One seat's profiles. Each change gives a new rack, or raises `IllegalMove`."""

    stage: str
    locked: bool
    active: CardId
    outside: frozenset[CardId]
    face: Mapping[CardId, Face]
    front: Mapping[CardId, bool]

    def family(self, cards: Catalogue) -> frozenset[CardId]:
        """The active profile, and the spares of its family."""
        family = cards[self.active].profile_family
        held = (self.active, *self.outside)
        return frozenset(card for card in held if cards[card].profile_family is family)

    def lock(self, provided: Set[CardId], chosen: CardId, owner: Seat, cards: Catalogue) -> Self:
        """Settle on one profile of the active one's family, for the whole game."""
        require(self.stage == AFTER_SETUP and not self.locked, "a profile locks once, after setup")
        require(
            self.active in provided and may_lock(provided, chosen, owner, cards),
            f"{chosen} and {self.active} are not of one locked family",
        )
        return replace(self._swap(chosen, provided - {chosen}), locked=True)

    def select(self, provided: Set[CardId], chosen: CardId, owner: Seat, cards: Catalogue) -> Self:
        """Change to another profile of the active one's family."""
        require(
            may_select(self.active, provided, chosen, owner, cards)
            and provided - {self.active} <= self.outside,
            f"{chosen} and {self.active} are not of one selectable family that is all at hand",
        )
        return self._swap(chosen, provided - {chosen})

    def replace_with(self, chosen: CardId, cards: Catalogue) -> Self:
        """Trade side B's profile for a spare."""
        require(
            chosen in self.outside
            and cards[self.active].side is Seat.B
            and cards[chosen].is_profile_for(Seat.B),
            f"{chosen} cannot replace {self.active}",
        )
        return self._swap(chosen, {self.active})

    def _swap(self, chosen: CardId, leaving: Set[CardId]) -> Self:
        return replace(
            self,
            active=chosen,
            outside=(self.outside - {chosen}) | leaving,
            face=_updated(self.face, {chosen: Face.UP} | dict.fromkeys(leaving, Face.OUT_OF_PLAY)),
            front=_updated(self.front, {chosen: True}),
        )


def _updated(table: Mapping[CardId, _T], changes: Mapping[CardId, _T]) -> dict[CardId, _T]:
    """The table with new values. A card that it does not track gets no entry."""
    return {card: changes.get(card, old) for card, old in table.items()}


def traits_suffice(provided: Set[CardId], cards: Catalogue) -> bool:
    """Whether these are all side B's traits, with enough different names to start."""
    traits = {
        card_id
        for card_id, card in cards.items()
        if card.owner is Seat.B and "Trait" in card.subtypes
    }
    return provided <= traits and len({cards[each].name for each in provided}) >= STARTING_TRAITS


def may_start_with(provided: Set[CardId], selected: Set[CardId], cards: Catalogue) -> bool:
    """Whether the selection is three of the provided traits, no two of one name."""
    return (
        len(selected) == STARTING_TRAITS
        and selected <= provided
        and traits_suffice(provided, cards)
        and traits_suffice(selected, cards)
    )


def traits_laid_out(
    deck: Set[CardId],
    provided: Set[CardId],
    selected: Set[CardId],
    deployed: Set[CardId],
    outside: Set[CardId],
    cards: Catalogue,
) -> bool:
    """Whether the selected traits are deployed, the others outside, and none in the deck."""
    return (
        may_start_with(provided, selected, cards)
        and deck.isdisjoint(provided)
        and selected <= deployed
        and provided - selected <= outside
    )
