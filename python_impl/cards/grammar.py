"""What a card is made of."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal


class Kind(StrEnum):
    LEADER = "leader"
    MINION = "minion"
    SPELL = "spell"


class Ability(StrEnum):
    CHARGE = "Charge"
    TAUNT = "Taunt"
    STEALTH = "Stealth"
    UNTARGETABLE = "Untargetable"
    SHIELD = "Shield"
    POISONOUS = "Poisonous"
    LIFESTEAL = "Lifesteal"


class Side(StrEnum):
    NORTH = "north"
    SOUTH = "south"


class Zone(StrEnum):
    FIELD = "field"
    HAND = "hand"
    DECK = "deck"


class Whose(StrEnum):
    """The target's owner, or an allegiance relative to the effect's source."""

    OWNER = "owner"
    ALLY = "ally"
    OPPONENT = "opponent"
    BOTH = "both"


@dataclass(frozen=True)
class Destination:
    zone: Zone
    whose: Whose

    def receivers(self, source: Side, owner: Side) -> set[Side]:
        return {
            Whose.OWNER: {owner},
            Whose.ALLY: {source},
            Whose.OPPONENT: set(Side) - {source},
            Whose.BOTH: set(Side),
        }[self.whose]


class Variant(StrEnum):
    PLAIN_MINION = "plainMinion"
    PLAIN_MINION_CARD = "plainMinionCard"
    FIXED_MINION = "fixedMinion"
    FIXED_CARD = "fixedCard"
    RANDOM_MINION = "randomMinion"
    RANDOM_CARD = "randomCard"

    def can_appear(self, zone: Zone) -> bool:
        """The variants named "...Card" make cards to hold, never ones in play."""
        return zone is not Zone.FIELD or not self.endswith("Card")


@dataclass(frozen=True)
class Fixed:
    """A new card that was made together with its source."""

    variant: Literal[
        Variant.PLAIN_MINION, Variant.PLAIN_MINION_CARD, Variant.FIXED_MINION, Variant.FIXED_CARD
    ]
    card: Card


@dataclass(frozen=True)
class Drawn:
    """A new card that is made each time the effect fires."""

    variant: Literal[Variant.RANDOM_MINION, Variant.RANDOM_CARD]
    mana: int


NewCard = Fixed | Drawn


@dataclass(frozen=True)
class Damage:
    abilities: frozenset[Ability]
    type: Literal["damage"] = "damage"


@dataclass(frozen=True)
class Move:
    destination: Destination
    type: Literal["move"] = "move"


@dataclass(frozen=True)
class Copy:
    destination: Destination
    type: Literal["copy"] = "copy"


@dataclass(frozen=True)
class Spawn:
    new: NewCard
    destination: Destination
    type: Literal["spawn"] = "spawn"


@dataclass(frozen=True)
class Transform:
    new: NewCard
    type: Literal["transform"] = "transform"


Effect = Damage | Move | Copy | Spawn | Transform


@dataclass(frozen=True)
class Card:
    kind: Kind
    mana: int
    attacks: int
    abilities: frozenset[Ability]
    effects: tuple[Effect, ...]

    @property
    def all_abilities(self) -> frozenset[Ability]:
        """The card's own abilities, and those that its damage effects give it."""
        given = [effect.abilities for effect in self.effects if isinstance(effect, Damage)]
        return self.abilities.union(*given)
