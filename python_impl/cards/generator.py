"""Makes random cards: `Generator(random.Random(seed)).card()`."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from .grammar import (
    Ability,
    Card,
    Copy,
    Damage,
    Destination,
    Drawn,
    Effect,
    Fixed,
    Kind,
    Move,
    NewCard,
    Spawn,
    Transform,
    Variant,
    Whose,
    Zone,
)

T = TypeVar("T")

MANA = range(11)
MAX_ATTACKS = 2
MAX_EFFECTS = 2
DESTINATIONS = [Destination(zone, whose) for zone in Zone for whose in Whose]
DRAWN_VARIANTS = frozenset({Variant.RANDOM_MINION, Variant.RANDOM_CARD})


class Chance(Protocol):
    """The generator's only source of randomness. A `random.Random` is one."""

    def choice(self, options: Sequence[T], /) -> T: ...


def ability_sets(kind: Kind) -> list[frozenset[Ability]]:
    if kind is Kind.SPELL:
        return _subsets([Ability.UNTARGETABLE])
    if kind is Kind.LEADER:
        return _subsets([ability for ability in Ability if ability is not Ability.STEALTH])
    return _subsets(list(Ability))


def dmg_ability_sets() -> list[frozenset[Ability]]:
    return _subsets([Ability.POISONOUS, Ability.LIFESTEAL])


def _subsets(abilities: Sequence[Ability]) -> list[frozenset[Ability]]:
    """In a fixed order, so that a seed always gives the same cards."""
    subsets = [frozenset[Ability]()]
    for ability in abilities:
        subsets += [subset | {ability} for subset in subsets]
    return subsets


class Generator:
    """Expands the grammar from the top, with one choice for each part of a card.

    A card holds fewer than one other card on average, so the recursion ends.
    """

    def __init__(self, chance: Chance) -> None:
        self._choose = chance.choice

    def card(self) -> Card:
        """Any card at all."""
        return self._card(Variant.FIXED_CARD, MANA)

    def reveal(self, new: NewCard) -> Card:
        """The card that appears when an effect fires."""
        if isinstance(new, Fixed):
            return new.card
        return self._card(new.variant, [mana for mana in MANA if mana == new.mana])

    def _card(self, variant: Variant, mana: Sequence[int]) -> Card:
        any_kind = variant in (Variant.FIXED_CARD, Variant.RANDOM_CARD)
        plain = variant in (Variant.PLAIN_MINION, Variant.PLAIN_MINION_CARD)
        max_attacks, max_effects = (1, 0) if plain else (MAX_ATTACKS, MAX_EFFECTS)
        kind = self._choose(list(Kind) if any_kind else [Kind.MINION])
        return Card(
            kind,
            mana=self._choose(mana),
            attacks=self._choose([0] if kind is Kind.SPELL else range(1, max_attacks + 1)),
            abilities=self._choose(ability_sets(kind)),
            effects=tuple(self._effect() for _ in range(self._choose(range(max_effects + 1)))),
        )

    def _effect(self) -> Effect:
        effect = self._choose([Damage, Move, Copy, Spawn, Transform])
        if effect is Damage:
            return Damage(self._choose(dmg_ability_sets()))
        if effect is Move:  # One card cannot go to two places.
            return Move(self._choose([to for to in DESTINATIONS if to.whose is not Whose.BOTH]))
        if effect is Copy:
            return Copy(self._choose(DESTINATIONS))
        new = self._new_card()
        if effect is Transform:
            return Transform(new)
        reachable = [to for to in DESTINATIONS if new.variant.can_appear(to.zone)]
        return Spawn(new, self._choose(reachable))

    def _new_card(self) -> NewCard:
        variant = self._choose(list(Variant))
        if variant is Variant.RANDOM_MINION or variant is Variant.RANDOM_CARD:
            return Drawn(variant, self._choose(MANA))
        return Fixed(variant, self._card(variant, MANA))
