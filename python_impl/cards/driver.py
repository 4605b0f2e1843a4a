"""Binds the package to Cards.tla.

The spec says which cards are possible; the code draws one at random. To compare the two, a
`Script` takes the place of chance and steers the real generator to the spec's card. A card is
beyond the generator exactly when some choice on the way to it is not on offer.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from . import generator
from .generator import Generator
from .grammar import (
    Ability,
    Card,
    Copy,
    Damage,
    Destination,
    Effect,
    Fixed,
    Kind,
    Move,
    NewCard,
    Side,
    Spawn,
    Transform,
    Variant,
    Zone,
)
from .table import BadTarget, Place, Table

T = TypeVar("T")


class NotOnOffer(Exception):
    """The generator could never have made this choice."""


class Script:
    """Makes the choices that lead to one card."""

    def aim_at(self, card: Card) -> None:
        self._answers = _card_choices(card)

    def choice(self, options: Sequence[T], /) -> T:
        answer = next(self._answers)
        for option in options:
            if option == answer:
                return option
        raise NotOnOffer(answer)


def _card_choices(card: Card) -> Iterator[object]:
    yield from (card.kind, card.mana, card.attacks, card.abilities, len(card.effects))
    for effect in card.effects:
        yield from _effect_choices(effect)


def _effect_choices(effect: Effect) -> Iterator[object]:
    yield type(effect)
    if isinstance(effect, Damage):
        yield effect.abilities
    if isinstance(effect, Spawn | Transform):
        new = effect.new
        yield new.variant
        yield from _card_choices(new.card) if isinstance(new, Fixed) else [new.mana]
    if isinstance(effect, Move | Copy | Spawn):
        yield effect.destination


def _can_make(card: Card, make: Callable[[Generator], Card]) -> bool:
    if not isinstance(card, Card):  # The harness could not even convert it.
        return False
    script = Script()
    script.aim_at(card)
    try:
        return make(Generator(script)) == card
    except NotOnOffer:
        return False


kinds = Kind
abilities = Ability
sides = Side
zones = Zone
mana = generator.MANA
destinations = set(generator.DESTINATIONS)
drawn_variants = generator.DRAWN_VARIANTS
fixed_variants = set(Variant) - drawn_variants


def ability_sets(kind: Kind) -> set[frozenset[Ability]]:
    return set(generator.ability_sets(kind))


def dmg_ability_sets() -> set[frozenset[Ability]]:
    return set(generator.dmg_ability_sets())


def can_appear(variant: Variant, zone: Zone) -> bool:
    return variant.can_appear(zone)


def is_card(card: Card) -> bool:
    return _can_make(card, Generator.card)


def all_abilities(card: Card) -> frozenset[Ability]:
    return card.all_abilities


def yields(new: NewCard, card: Card) -> bool:
    return _can_make(card, lambda maker: maker.reveal(new))


def receivers(destination: Destination, side: Side, owner: Side) -> set[Side]:
    return destination.receivers(side, owner)


@dataclass
class Target:
    """A place as the spec has it, counting from 1."""

    side: Side
    zone: Zone
    index: int

    def place(self) -> Place:
        return Place(self.side, self.zone, self.index - 1)


@dataclass
class State:
    """The spec's variable. The annotation tells the harness what to convert it to."""

    table: dict[Side, dict[Zone, list[Card]]]


class TableDriver:
    """Plays from the empty table."""

    rejects = (BadTarget, NotOnOffer)

    def __init__(self, state: State) -> None:
        self.script = Script()
        self.table = Table(Generator(self.script))

    def generate(self, side: Side, card: Card) -> None:
        self.script.aim_at(card)
        self.table.generate(side)

    def move(self, side: Side, effect: Move, target: Target) -> None:
        self.table.move(side, effect, target.place())

    def copy(self, side: Side, effect: Copy, target: Target) -> None:
        self.table.copy(side, effect, target.place())

    def spawn(self, side: Side, effect: Spawn, card: Card) -> None:
        self.script.aim_at(card)
        self.table.spawn(side, effect)

    def transform(self, effect: Transform, target: Target, card: Card) -> None:
        self.script.aim_at(card)
        self.table.transform(effect, target.place())

    def state(self) -> State:
        return State(self.table.cards)


class PositionDriver(TableDriver):
    """Plays from any table."""

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.table.cards = state.table

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state)
