"""The stages of setup, and the table as it stands between two of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import Any, Final, Literal

from .cards import NOBODY, SEATS, CardId, Face, Pile, Player, Seat


class Stage(StrEnum):
    """In the order of play."""

    PLACE_PROFILES = "PlaceProfiles"
    PROFILE_EFFECTS_A = "ProfileEffectsSideA"
    PROFILE_EFFECTS_B = "ProfileEffectsSideB"
    CREATE_BANK = "CreateBank"
    TAKE_UNITS = "TakeResourceUnits"
    SHUFFLE = "Shuffle"
    DRAW_HANDS = "DrawHands"
    REDRAW_A = "RedrawSideA"
    REDRAW_B = "RedrawSideB"
    BEFORE_FIRST_TURN = "BeforeSideAFirstTurn"
    BEGIN_GAME = "BeginGame"
    DONE = "Done"


Progress = Stage | Literal["NoSuccessor"]

PAST_THE_END: Final = "NoSuccessor"
STAGES = frozenset(Stage)
REDRAWING: Mapping[Progress, Seat] = {Stage.REDRAW_A: Seat.A, Stage.REDRAW_B: Seat.B}
_ACTORS: Mapping[Progress, Seat] = {
    Stage.PROFILE_EFFECTS_A: Seat.A,
    Stage.PROFILE_EFFECTS_B: Seat.B,
    **REDRAWING,
    Stage.BEFORE_FIRST_TURN: Seat.A,
}
_SUCCESSORS: Mapping[Progress, Stage] = dict(pairwise(Stage))


def successor(stage: Progress) -> Progress:
    return _SUCCESSORS.get(stage, PAST_THE_END)


def actor(stage: Progress) -> Player:
    """The seat that acts alone at this stage."""
    return _ACTORS.get(stage, NOBODY)


@dataclass(frozen=True)
class SetupState:
    stage: Progress
    profile: Mapping[Seat, CardId]
    profile_face: Mapping[Seat, Face]
    profile_front: Mapping[Seat, bool]
    deck: Mapping[Seat, Pile]
    hand: Mapping[Seat, Pile]
    extras: Mapping[Seat, frozenset[CardId]]
    pool: Mapping[Seat, int]
    redrawn: frozenset[Seat]
    bank_ready: bool
    game_started: bool
    active_player: Player


def opening_state(
    profiles: Mapping[Seat, CardId],
    decks: Mapping[Seat, Pile],
    extras: Mapping[Seat, frozenset[CardId]],
) -> SetupState:
    """What the seats brought, laid out. Nothing is checked here."""
    return SetupState(
        stage=Stage.PLACE_PROFILES,
        profile=dict(profiles),
        profile_face=dict.fromkeys(Seat, Face.UP),
        profile_front=dict.fromkeys(Seat, True),
        deck=dict(decks),
        hand=dict.fromkeys(Seat, ()),
        extras=dict(extras),
        pool=dict.fromkeys(Seat, 0),
        redrawn=frozenset(),
        bank_ready=False,
        game_started=False,
        active_player=NOBODY,
    )


def _is_pile(cards: object) -> bool:
    return isinstance(cards, list | tuple)


def is_well_formed(saved: Mapping[str, Any]) -> bool:
    """Whether the plain data of a saved game has the shape of a state."""

    def each_seat(field: str, fits: Callable[[Any], bool] = lambda _: True) -> bool:
        table = saved[field]
        return isinstance(table, Mapping) and set(table) == SEATS and all(map(fits, table.values()))

    return (
        saved["stage"] in STAGES
        and each_seat("profile")
        and all(each_seat(field, _is_pile) for field in ("deck", "hand"))
        and each_seat("profileFace", lambda face: face in (Face.UP, Face.DOWN))
        and each_seat("profileFront", lambda front: isinstance(front, bool))
        and each_seat("pool", lambda units: isinstance(units, int) and units >= 0)
        and SEATS.issuperset(saved["redrawn"])
        and all(isinstance(saved[flag], bool) for flag in ("bankReady", "gameStarted"))
        and saved["activePlayer"] in (*Seat, NOBODY)
    )
