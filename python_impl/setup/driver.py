"""Binds the engine to the actions of SetupGame."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from .cards import CardId, Catalogue, Pile, Seat
from .engine import Effect, Setup
from .errors import IllegalMove
from .state import SetupState, Stage, successor
from .view import View

# The card effects that SetupGame names.
EFFECTS: dict[str, Effect] = {
    "Windfall": lambda state: replace(
        state, stage=successor(state.stage), pool={**state.pool, Seat.A: state.pool[Seat.A] + 2}
    ),
    "DenyRedraw": lambda state: replace(
        state, stage=successor(state.stage), redrawn=state.redrawn | {Seat.A}
    ),
    "Restart": lambda state: replace(state, stage=Stage.PLACE_PROFILES),
}


@dataclass(frozen=True)
class NotStarted:
    stage: Literal["NotStarted"] = "NotStarted"


@dataclass
class Variables:
    setup: SetupState | NotStarted
    locked: frozenset[Seat]
    deployed: frozenset[CardId]


@dataclass
class Constants:
    cards: Catalogue
    banned: frozenset[CardId]
    entries: object


class SetupDriver:
    rejects: tuple[type[Exception], ...] = (IllegalMove,)
    engine: Setup
    """It is there once `start` has succeeded. The spec offers no other action before that."""

    def __init__(self, constants: Constants) -> None:
        self.cards, self.banned = constants.cards, constants.banned

    @classmethod
    def restore(cls, state: Variables, constants: Constants) -> Self:
        driver = cls(constants)
        if isinstance(state.setup, SetupState):
            driver.engine = Setup(state.setup, driver.cards, state.locked, state.deployed)
        return driver

    def start(
        self,
        profiles: dict[Seat, CardId],
        decks: dict[Seat, Pile],
        extras: dict[Seat, frozenset[CardId]],
    ) -> None:
        self.engine = Setup.start(
            profiles, decks, extras, self.cards, lambda card: card not in self.banned
        )

    def proceed(self) -> None:
        self.engine.proceed()

    def shuffle(self, decks: dict[Seat, Pile]) -> None:
        self.engine.shuffle(decks)

    def keep_hand(self, seat: Seat) -> None:
        self.engine.keep_hand(seat)

    def redraw(self, seat: Seat, pile: Pile) -> None:
        self.engine.redraw(seat, pile)

    def override(self, effect: str) -> None:
        self.engine.override(EFFECTS[effect])

    def deploy_traits(self, selected: frozenset[CardId]) -> None:
        self.engine.deploy_traits(selected)

    def select_profile(self, seat: Seat, chosen: CardId) -> None:
        self.engine.select_profile(seat, chosen)

    def lock_profile(self, seat: Seat, chosen: CardId) -> None:
        self.engine.lock_profile(seat, chosen)

    def replace_profile(self, seat: Seat, chosen: CardId) -> None:
        self.engine.replace_profile(seat, chosen)

    def state(self) -> Variables:
        if not hasattr(self, "engine"):
            return Variables(NotStarted(), frozenset(), frozenset())
        return Variables(self.engine.state, self.engine.locked, self.engine.deployed)


@dataclass
class VariablesWithViews(Variables):
    views: dict[Seat, View]


class ViewsDriver(SetupDriver):
    """Also shows what each seat sees, for the module SetupViews."""

    rejects = ()  # The suite setup-steps tries the refusals.

    def state(self) -> VariablesWithViews:
        views = {seat: self.engine.view(seat) for seat in Seat} if hasattr(self, "engine") else {}
        return VariablesWithViews(**vars(super().state()), views=views)
