"""The cards of both sides, and what effects do to them."""

from typing import NamedTuple

from .generator import Generator
from .grammar import (
    Ability,
    Card,
    Copy,
    Destination,
    Effect,
    Kind,
    Move,
    Side,
    Spawn,
    Transform,
    Zone,
)


class BadTarget(Exception):
    """The effect cannot apply to this card, or is not this side's to fire. Nothing has changed."""


class Place(NamedTuple):
    side: Side
    zone: Zone
    position: int


class Table:
    """In each method, `side` holds the card that the effect is on."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self.cards: dict[Side, dict[Zone, list[Card]]] = {
            side: {zone: [] for zone in Zone} for side in Side
        }

    def __getitem__(self, place: Place) -> Card:
        return self.cards[place.side][place.zone][place.position]

    def generate(self, side: Side) -> Card:
        """Add a new card to a deck."""
        card = self._generator.card()
        self.cards[side][Zone.DECK].append(card)
        return card

    def move(self, side: Side, effect: Move, target: Place) -> None:
        self._check_holds(side, effect)
        self._deliver(self._aim_at(target), effect.destination, side, owner=target.side)
        del self.cards[target.side][target.zone][target.position]

    def copy(self, side: Side, effect: Copy, target: Place) -> None:
        self._check_holds(side, effect)
        self._deliver(self._aim_at(target), effect.destination, side, owner=target.side)

    def spawn(self, side: Side, effect: Spawn) -> Card:
        """A random card is drawn once, so both sides get the same."""
        self._check_holds(side, effect)
        card = self._generator.reveal(effect.new)
        self._deliver(card, effect.destination, side, owner=side)
        return card

    def transform(self, effect: Transform, target: Place) -> Card:
        self._aim_at(target)
        if not effect.new.variant.can_appear(target.zone):
            raise BadTarget(f"a {effect.new.variant} cannot appear on the field")
        card = self._generator.reveal(effect.new)
        self.cards[target.side][target.zone][target.position] = card
        return card

    def _aim_at(self, target: Place) -> Card:
        card = self[target]
        is_held_spell = target.zone is Zone.HAND and card.kind is Kind.SPELL
        if is_held_spell and Ability.UNTARGETABLE in card.abilities:
            raise BadTarget("an untargetable spell in a hand cannot be aimed at")
        return card

    def _check_holds(self, side: Side, effect: Effect) -> None:
        if not any(effect in card.effects for zone in self.cards[side].values() for card in zone):
            raise BadTarget(f"no card of {side} has this effect")

    def _deliver(self, card: Card, to: Destination, source: Side, *, owner: Side) -> None:
        if to.zone is Zone.FIELD and card.kind is not Kind.MINION:
            raise BadTarget(f"a {card.kind} cannot stand on the field")
        for side in to.receivers(source, owner):
            self.cards[side][to.zone].append(card)
