"""Binds the package to TicTacToe.tla, whose positions count from 1 where the code's start at 0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from . import game
from .game import Board, Game, IllegalMove, Move, Player

Constants = Mapping[str, int]


@dataclass(frozen=True)
class Choice:
    """A move as the spec has it. The trailing underscore stands for a Python keyword."""

    global_: int
    local: int


def _move(choice: Choice) -> Move:
    return Move(choice.global_ - 1, choice.local - 1)


def _last(choice: Choice | None) -> Move | None:
    return _move(choice) if choice else None


def _choice(move: Move) -> Choice:
    return Choice(move.board + 1, move.cell + 1)


players = Player
wins_local = game.wins_local
wins = game.wins
finished = game.finished


def positions(constants: Constants) -> set[int]:
    return {at + 1 for at in game.positions(constants["N"])}


def lines(constants: Constants) -> set[frozenset[int]]:
    return {frozenset(at + 1 for at in line) for line in game.lines(constants["N"])}


def choices(constants: Constants) -> set[Choice]:
    """Every move is open to the first player."""
    return set(map(_choice, game.legal_moves(Game.new(constants["N"]).board, None)))


def legal(board: Board, previous: Choice | None, choice: Choice) -> bool:
    """As in the spec, the move before has a say only if the cell could be marked at all."""
    lasts = None, _last(previous)
    return all(_move(choice) in game.legal_moves(board, last) for last in lasts)


def next_board(board: Board, player: Player, choice: Choice) -> Board:
    return game.marked(board, player, _move(choice))


@dataclass
class State:
    """The spec's variables. The annotations tell the harness what to convert them to."""

    board: Board
    player: Player
    last: Choice | None
    winner: Player | None
    blocked: bool


class GameDriver:
    """Plays from the empty board."""

    rejects = (IllegalMove,)

    def __init__(self, state: State, constants: Constants) -> None:
        self.game = Game.new(constants["N"])

    def play(self, choice: Choice) -> None:
        self.game.play(_move(choice))

    def state(self) -> State:
        now = self.game
        last = _choice(now.last) if now.last else None
        return State(now.board, now.player, last, now.winner, now.blocked)


class PositionDriver(GameDriver):
    """Plays from any position."""

    def __init__(self, state: State) -> None:
        self.game = Game(state.board, state.player, _last(state.last))

    @classmethod
    def restore(cls, state: State) -> Self:
        return cls(state)
