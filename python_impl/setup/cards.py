"""Seats, and what is printed on a card."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import StrEnum
from typing import Final, Literal


class Seat(StrEnum):
    A = "SideA"
    B = "SideB"


class Kind(StrEnum):
    """The kinds of card, then those of counter."""

    ACTION = "Action"
    ATTACHMENT = "Attachment"
    BARRIER = "Barrier"
    EQUIPMENT = "Equipment"
    FACILITY = "Facility"
    OBJECTIVE = "Objective"
    PLAN = "Plan"
    PROFILE = "Profile"
    SUPPORT = "Support"
    TECHNIQUE = "Technique"

    ACTION_POINT = "ActionPoint"
    CAPACITY_LOSS = "PersistentCapacityLoss"
    EXPOSURE_MARKER = "ExposureMarker"
    LIABILITY_MARKER = "LiabilityMarker"
    RESOURCE_UNIT = "ResourceUnit"


class Family(StrEnum):
    """Whether a profile comes with alternatives, and how one of them is picked."""

    ORDINARY = "Ordinary"
    LOCKED = "LockedProfile"
    SELECTABLE = "SelectableProfile"


class Face(StrEnum):
    UP = "Up"
    DOWN = "Down"
    OUT_OF_PLAY = "NA"


CardId = str
Pile = tuple[CardId, ...]
"""Top card first. Copies of a card share an identifier."""
Player = Seat | Literal["none"]

NOBODY: Final = "none"
SEATS = frozenset(Seat)
KINDS_OF_SIDE: Mapping[Player, Set[Kind]] = {
    Seat.A: {Kind.PROFILE, Kind.ATTACHMENT, Kind.BARRIER, Kind.FACILITY, Kind.OBJECTIVE, Kind.PLAN},
    Seat.B: {Kind.PROFILE, Kind.ACTION, Kind.EQUIPMENT, Kind.SUPPORT, Kind.TECHNIQUE},
}


@dataclass(frozen=True)
class Card:
    name: str
    owner: Seat
    side: Player
    """The side that it is printed for, which need not be its owner's."""
    kind: Kind
    subtypes: frozenset[str]
    profile_family: Family

    def is_profile_for(self, seat: Seat) -> bool:
        return self.kind is Kind.PROFILE and self.side is seat


Catalogue = Mapping[CardId, Card]


def kind_legal(card: Card) -> bool:
    return card.kind in KINDS_OF_SIDE.get(card.side, ())


def may_field(seat: Seat, profile: CardId, cards: Catalogue) -> bool:
    """Whether this is a profile that the seat owns and can play as."""
    card = cards.get(profile)
    return card is not None and card.owner is seat and card.is_profile_for(seat)


def profiles_legal(profiles: Mapping[Seat, CardId], cards: Catalogue) -> bool:
    return set(profiles) == SEATS and all(may_field(seat, profiles[seat], cards) for seat in Seat)


def seating_legal(seat_of: Mapping[str, Player], people: Set[str]) -> bool:
    """Whether exactly these people are seated, one in each seat."""
    return set(seat_of) == people and sorted(seat_of.values()) == list(Seat)


def same_cards(one: Sequence[object], other: Sequence[object]) -> bool:
    """Whether the two differ in order at most."""
    return Counter(one) == Counter(other)
