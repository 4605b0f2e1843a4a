"""Ligretto's cards, and what one player can do with them. Nothing here changes its arguments."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

NUMBERS = range(1, 11)
LIGRETTO_SIZE = 10
CARDS_TURNED = 3
ROW_SIZES = {2: 5, 3: 4, 4: 3}


class AgainstTheRules(Exception):
    """The rules do not allow this. Nothing has changed."""


class Color(StrEnum):
    RED = "Red"
    GREEN = "Green"
    BLUE = "Blue"
    YELLOW = "Yellow"


@dataclass(frozen=True)
class Card:
    back: Color
    front: Color
    nr: int


Pile = tuple[Card, ...]
"""Cards from the top down."""


@dataclass(frozen=True)
class Hand:
    conceal: Pile
    discard: Pile = ()


@dataclass(frozen=True)
class Player:
    color: Color
    row: tuple[Card, ...]
    ligretto: Pile
    hand: Hand


def deck(color: Color) -> set[Card]:
    """The forty cards of one player."""
    return {Card(color, front, nr) for front in Color for nr in NUMBERS}


def nr_of_cards_in_row(nr_of_players: int) -> int:
    _check_nr_of_players(nr_of_players)
    return ROW_SIZES[nr_of_players]


def colors(nr_of_players: int) -> list[Color]:
    _check_nr_of_players(nr_of_players)
    return list(Color)[:nr_of_players]


def initial_player(nr_of_players: int, color: Color, shuffled: Sequence[Card]) -> Player:
    """Deal a shuffled deck from the top: the row, the Ligretto pile, and the rest to the hand."""
    if color not in colors(nr_of_players):
        raise AgainstTheRules(f"{color} does not play in a game for {nr_of_players}")
    if Counter(shuffled) != Counter(deck(color)):
        raise AgainstTheRules(f"these cards are not {color}'s deck")
    row, rest = _cut(shuffled, nr_of_cards_in_row(nr_of_players))
    ligretto, conceal = _cut(rest, LIGRETTO_SIZE)
    return Player(color, row, ligretto, Hand(conceal))


def row_card(row_nr: int, player: Player) -> Card:
    """The card at a place in the row, counting from 1."""
    return player.row[_row_index(row_nr, player)]


def move_ligretto_card_to_row(row_nr: int, player: Player) -> Player:
    """Put the top of the Ligretto pile in place of a row card."""
    if not player.ligretto:
        raise AgainstTheRules("the Ligretto pile is empty")
    row = list(player.row)
    row[_row_index(row_nr, player)] = player.ligretto[0]
    return replace(player, row=tuple(row), ligretto=player.ligretto[1:])


def top_discard(player: Player) -> Card | None:
    return next(iter(player.hand.discard), None)


def shuffle_hand(shuffled: Sequence[Card], player: Player) -> Player:
    """Take the discarded cards back, in the order given, once the concealed ones have run out."""
    if player.hand.conceal:
        raise AgainstTheRules("there are concealed cards left")
    if Counter(shuffled) != Counter(set(player.hand.discard)):
        raise AgainstTheRules("these cards are not the discarded ones")
    return replace(player, hand=Hand(tuple(shuffled)))


def remove_top_of_discard(player: Player) -> Player:
    if not player.hand.discard:
        raise AgainstTheRules("there is no discarded card")
    return replace(player, hand=Hand(player.hand.conceal, player.hand.discard[1:]))


def swap_discards(player: Player) -> Player:
    """Turn over three concealed cards, or all that are left, onto the discarded ones."""
    if not player.hand.conceal:
        raise AgainstTheRules("there is no concealed card")
    turned, conceal = _cut(player.hand.conceal, CARDS_TURNED)
    return replace(player, hand=Hand(conceal, (*reversed(turned), *player.hand.discard)))


def card_matches_top_of_pile(card: Card, pile: Pile) -> bool:
    if not pile:
        return card.nr == 1
    return (card.front, card.nr) == (pile[0].front, pile[0].nr + 1)


def _check_nr_of_players(nr_of_players: int) -> None:
    if nr_of_players not in ROW_SIZES:
        raise AgainstTheRules(f"Ligretto is for 2 to 4 players, not {nr_of_players}")


def _row_index(row_nr: int, player: Player) -> int:
    if not 1 <= row_nr <= len(player.row):
        raise AgainstTheRules(f"the row has no card {row_nr}")
    return row_nr - 1


def _cut(cards: Sequence[Card], count: int) -> tuple[Pile, Pile]:
    return tuple(cards[:count]), tuple(cards[count:])
