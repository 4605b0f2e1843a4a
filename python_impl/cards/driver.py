"""Binds the package to Cards.tla.

The spec says which cards are possible; the code draws one at random. To compare the two, a
`Script` takes the place of chance and steers the real generator to the spec's card. A card is
beyond the generator exactly when some choice on the way to it is not on offer.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, is_dataclass
from typing import Any, Self, TypeVar

from . import generator
from .generator import Generator
from .grammar import (
    Ability,
    Card,
    Copy,
    Destination,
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
Record = Mapping[str, Any]


class NotOnOffer(Exception):
    """The generator could never have made this choice."""


class Script:
    """Makes the choices that lead to one card."""

    def aim_at(self, card: Card | Record) -> None:
        self._answers = _card_choices(card)

    def choice(self, options: Sequence[T], /) -> T:
        answer = next(self._answers)
        for option in options:
            if _as_in_spec(option) == answer:
                return option
        raise NotOnOffer(answer)


def _as_in_spec(part: Any) -> Any:
    """A card or a destination as a record, and a class of effects as its name."""
    if not is_dataclass(part):
        return part
    return vars(part)["type"] if isinstance(part, type) else vars(part)


def _card_choices(card: Card | Record) -> Iterator[object]:
    fields = _as_in_spec(card)
    yield from (fields[name] for name in ("kind", "mana", "attacks", "abilities"))
    yield len(fields["effects"])
    for effect in fields["effects"]:
        yield from _effect_choices(_as_in_spec(effect))


def _effect_choices(effect: Record) -> Iterator[object]:
    yield effect["type"]
    if effect["type"] == "damage":
        yield effect["abilities"]
    if effect["type"] in ("spawn", "transform"):
        new = _as_in_spec(effect["new"])
        yield new["variant"]
        yield from [new["mana"]] if new["variant"] in drawn_variants else _card_choices(new["card"])
    if effect["type"] in ("move", "copy", "spawn"):
        yield _as_in_spec(effect["destination"])


def _can_make(card: Record, make: Callable[[Generator], Card]) -> bool:
    """The card stays a plain record, so it is the generator that turns down a kind it lacks."""
    script = Script()
    script.aim_at(card)
    try:
        return [*_card_choices(make(Generator(script)))] == [*_card_choices(card)]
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


def is_card(card: Record) -> bool:
    return _can_make(card, Generator.card)


def all_abilities(card: Card) -> frozenset[Ability]:
    return card.all_abilities


def yields(new: NewCard, card: Record) -> bool:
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
