"""Runs setup from the players' choices, and refuses those that the rules forbid."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field, replace
from typing import Any, Self

from .cards import CardId, Catalogue, Face, Pile, Seat, same_cards
from .entry import Policy, check_entry
from .errors import require
from .extras import AFTER_SETUP, ProfileRack, may_start_with, profiles_among, traits_among
from .state import REDRAWING, SetupState, Stage, opening_state, successor
from .view import View, view_of

HAND_SIZE = 5
STARTING_UNITS = 5
# Only a card's effect gives these stages any work.
_IDLE = (
    Stage.PLACE_PROFILES,
    Stage.PROFILE_EFFECTS_A,
    Stage.PROFILE_EFFECTS_B,
    Stage.BEFORE_FIRST_TURN,
)
_PROFILE_EFFECTS = {Seat.A: Stage.PROFILE_EFFECTS_A, Seat.B: Stage.PROFILE_EFFECTS_B}

Effect = Callable[[SetupState], SetupState]
"""A card's text that replaces the standard work of a stage."""


@dataclass
class Setup:
    """One game's setup. A move that the rules forbid raises `IllegalMove` and changes nothing.

    `start` begins a game, and the constructor carries one on from any state. The caller supplies
    the shuffled orders, so the engine holds no randomness. A player gets `view`, never `state`.
    """

    state: SetupState
    cards: Catalogue = field(default_factory=dict)
    locked: frozenset[Seat] = frozenset()
    """The seats whose profile is settled for the whole game."""
    deployed: frozenset[CardId] = frozenset()
    """The traits that side B starts with."""

    @classmethod
    def start(
        cls,
        profiles: Mapping[Seat, CardId],
        decks: Mapping[Seat, Pile],
        extras: Mapping[Seat, frozenset[CardId]],
        cards: Catalogue,
        allows: Policy = lambda _: True,
    ) -> Self:
        check_entry(profiles, decks, extras, cards, allows)
        return cls(opening_state(profiles, decks, extras), cards)

    def view(self, seat: Seat) -> View:
        return view_of(seat, self.state, self.deployed, self.cards)

    def proceed(self) -> None:
        """Do a stage at which nobody has a choice."""
        state = self.state
        require(not self._traits_to_deploy, "side B must deploy its traits first")
        match state.stage:
            case Stage.CREATE_BANK:
                self._finish(bank_ready=True)
            case Stage.TAKE_UNITS:
                self._finish(pool={seat: state.pool[seat] + STARTING_UNITS for seat in Seat})
            case Stage.DRAW_HANDS:
                hands, decks = {}, {}
                for seat in Seat:
                    drawn, decks[seat] = _deal(state.deck[seat])
                    hands[seat] = state.hand[seat] + drawn
                self._finish(hand=hands, deck=decks)
            case Stage.BEGIN_GAME:
                self._finish(game_started=True, active_player=Seat.A)
            case _:
                require(state.stage in _IDLE, f"cannot proceed from the stage {state.stage}")
                self._finish()

    def shuffle(self, decks: Mapping[Seat, Pile]) -> None:
        """Put both decks in a new order."""
        require(self.state.stage is Stage.SHUFFLE, "it is not the time to shuffle")
        for seat in Seat:
            require(seat in decks, f"the deck of {seat} is missing")
            _require_same(self.state.deck[seat], decks[seat])
        self._finish(deck=dict(decks))

    def keep_hand(self, seat: Seat) -> None:
        self._require_turn(seat)
        self._finish()

    def redraw(self, seat: Seat, pile: Pile) -> None:
        """Return the hand, put all the seat's cards in the order of `pile`, and draw again."""
        state = self.state
        self._require_turn(seat)
        require(seat not in state.redrawn, f"{seat} has no redraw left")
        _require_same(state.deck[seat] + state.hand[seat], pile)
        hand, deck = _deal(pile)
        self._finish(
            hand={**state.hand, seat: hand},
            deck={**state.deck, seat: deck},
            redrawn=state.redrawn | {seat},
        )

    def override(self, effect: Effect) -> None:
        """Let a card do this stage its own way."""
        require(not self._traits_to_deploy, "no effect spares side B from deploying its traits")
        after = effect(self.state)
        require(follows(self.state, after), "an effect must lead to the next stage")
        self.state = after

    def deploy_traits(self, selected: Set[CardId]) -> None:
        """Put three of side B's traits into play. The others stay outside the game."""
        require(
            may_start_with(self._traits_to_deploy, selected, self.cards),
            "side B deploys three different traits that it brought, once, at its profile's stage",
        )
        extras = self.state.extras
        self.state = replace(self.state, extras={**extras, Seat.B: extras[Seat.B] - selected})
        self.deployed = frozenset(selected)

    def select_profile(self, seat: Seat, chosen: CardId) -> None:
        """Change to another profile of a selectable family."""
        require(self.state.stage is _PROFILE_EFFECTS[seat], f"it is not the stage of {seat}")
        rack = self._rack(seat)
        self._put_back(seat, rack.select(rack.family(self.cards), chosen, seat, self.cards))

    def lock_profile(self, seat: Seat, chosen: CardId) -> None:
        """Settle on one profile of a locked family, once setup is over."""
        rack = self._rack(seat)
        self._put_back(seat, rack.lock(rack.family(self.cards), chosen, seat, self.cards))

    def replace_profile(self, seat: Seat, chosen: CardId) -> None:
        """Trade the profile for a spare, as only side B can."""
        require(self.state.game_started, "a profile is replaced only during the game")
        require(seat not in self.locked, f"the profile of {seat} is locked")
        self._put_back(seat, self._rack(seat).replace_with(chosen, self.cards))

    @property
    def _traits_to_deploy(self) -> frozenset[CardId]:
        is_due = self.state.stage is Stage.PROFILE_EFFECTS_B and not self.deployed
        return traits_among(self.state.extras[Seat.B], self.cards) if is_due else frozenset()

    def _rack(self, seat: Seat) -> ProfileRack:
        active = self.state.profile[seat]
        spares = profiles_among(self.state.extras[seat], self.cards)
        return ProfileRack(
            stage=AFTER_SETUP if self.state.game_started else self.state.stage,
            locked=seat in self.locked,
            active=active,
            outside=spares,
            face=dict.fromkeys(spares, Face.OUT_OF_PLAY) | {active: Face.UP},
            front=dict.fromkeys([active, *spares], True),
        )

    def _put_back(self, seat: Seat, rack: ProfileRack) -> None:
        state = self.state
        outside = rack.outside | traits_among(state.extras[seat], self.cards)
        self.state = replace(
            state,
            profile={**state.profile, seat: rack.active},
            extras={**state.extras, seat: outside},
        )
        self.locked |= {seat} if rack.locked else set()

    def _require_turn(self, seat: Seat) -> None:
        require(REDRAWING.get(self.state.stage) is seat, f"{seat} is not deciding on its hand")

    def _finish(self, **changes: Any) -> None:
        self.state = replace(self.state, stage=successor(self.state.stage), **changes)


def follows(before: SetupState, after: SetupState) -> bool:
    return after.stage == successor(before.stage)


def _require_same(pile: Pile, reordered: Pile) -> None:
    require(same_cards(pile, reordered), "a new order must hold exactly the same cards")


def _deal(pile: Pile) -> tuple[Pile, Pile]:
    """A hand from the top, and the rest."""
    require(len(pile) >= HAND_SIZE, f"{len(pile)} cards are too few for a hand")
    return pile[:HAND_SIZE], pile[HAND_SIZE:]
