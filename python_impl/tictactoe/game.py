"""Ultimate Tic-Tac-Toe on a grid of any size. Positions count from 0, row by row."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from math import isqrt
from typing import NamedTuple, Self


class IllegalMove(Exception):
    """The rules do not allow this move. Nothing has changed."""


class Player(StrEnum):
    CROSS = "X"
    NOUGHT = "O"


class Move(NamedTuple):
    board: int
    cell: int


Local = tuple[Player | None, ...]
Board = tuple[Local, ...]


def positions(size: int) -> range:
    return range(size * size)


@lru_cache
def lines(size: int) -> Sequence[Sequence[int]]:
    """The positions in each row, column and diagonal."""
    grid = positions(size)
    rows = [grid[start : start + size] for start in grid[::size]]
    columns = [grid[start::size] for start in range(size)]
    falling = [row[i] for i, row in enumerate(rows)]
    rising = [row[i] for i, row in enumerate(reversed(rows))]
    return *rows, *columns, falling, rising


def has_line(held: Sequence[bool]) -> bool:
    return any(all(held[at] for at in line) for line in lines(isqrt(len(held))))


@lru_cache
def wins_local(local: Local, player: Player) -> bool:
    return has_line([mark is player for mark in local])


@lru_cache
def wins(board: Board, player: Player) -> bool:
    return has_line([wins_local(local, player) for local in board])


@lru_cache
def finished(local: Local) -> bool:
    """A local board takes no more marks once it is won or full."""
    return None not in local or any(wins_local(local, player) for player in Player)


def legal_moves(board: Board, last: Move | None) -> list[Move]:
    """The free cells of the board that `last` points to, or else of every unfinished board."""
    if last is not None and not finished(board[last.cell]):
        playable = [last.cell]
    else:
        playable = [index for index, local in enumerate(board) if not finished(local)]
    return [
        Move(index, cell)
        for index in playable
        for cell, mark in enumerate(board[index])
        if mark is None
    ]


def marked(board: Board, player: Player, move: Move) -> Board:
    """A copy of the board with one more mark."""
    cells = [list(local) for local in board]
    cells[move.board][move.cell] = player
    return tuple(map(tuple, cells))


@dataclass
class Game:
    """A position: the board, who moves next, and the move before."""

    board: Board
    player: Player = Player.CROSS
    last: Move | None = None

    @classmethod
    def new(cls, size: int) -> Self:
        empty = tuple(None for _ in positions(size))
        return cls(tuple(empty for _ in positions(size)))

    @property
    def winner(self) -> Player | None:
        return next((player for player in Player if wins(self.board, player)), None)

    @property
    def blocked(self) -> bool:
        """Whether the game has ended in a draw."""
        return self.winner is None and not legal_moves(self.board, self.last)

    def play(self, move: Move) -> None:
        if self.winner is not None or move not in legal_moves(self.board, self.last):
            raise IllegalMove(f"{self.player} cannot play {move}")
        self.board = marked(self.board, self.player, move)
        self.player = Player.NOUGHT if self.player is Player.CROSS else Player.CROSS
        self.last = move
