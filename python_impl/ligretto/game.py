"""One round of Ligretto. There are no turns: any player may move at any time."""

from collections.abc import Iterable, Sequence

from . import rules
from .rules import AgainstTheRules, Card, Color, Pile, Player


class Game:
    """A move that the rules do not allow raises `AgainstTheRules` and changes nothing."""

    def __init__(self, players: Iterable[Player]) -> None:
        self.players = {player.color: player for player in players}
        # Each player has a 1 in each colour, and each 1 can start a pile.
        self.middle: list[Pile] = [()] * (len(self.players) * len(Color))

    @property
    def winner(self) -> Color | None:
        """The player whose Ligretto pile is empty."""
        return next((color for color, player in self.players.items() if not player.ligretto), None)

    def play_row_card(self, color: Color, row_nr: int) -> None:
        """Play a row card to the middle, and fill the gap from the Ligretto pile."""
        player = self._mover(color)
        self._put_in_middle(rules.row_card(row_nr, player))
        self.players[color] = rules.move_ligretto_card_to_row(row_nr, player)

    def play_discard(self, color: Color) -> None:
        """Play the top discarded card to the middle."""
        player = self._mover(color)
        card = rules.top_discard(player)
        if card is None:
            raise AgainstTheRules(f"{color} has no discarded card")
        self._put_in_middle(card)
        self.players[color] = rules.remove_top_of_discard(player)

    def turn_hand(self, color: Color) -> None:
        self.players[color] = rules.swap_discards(self._mover(color))

    def reshuffle(self, color: Color, shuffled: Sequence[Card]) -> None:
        self.players[color] = rules.shuffle_hand(shuffled, self._mover(color))

    def _mover(self, color: Color) -> Player:
        if self.winner is not None:
            raise AgainstTheRules(f"{self.winner} has already won")
        return self.players[color]

    def _put_in_middle(self, card: Card) -> None:
        for place, pile in enumerate(self.middle):
            if rules.card_matches_top_of_pile(card, pile):
                self.middle[place] = (card, *pile)
                return
        raise AgainstTheRules(f"no pile takes {card}")
