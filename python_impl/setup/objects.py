"""Cards and counters on the table: who owns, controls and may spend them, and when they work."""

from dataclasses import dataclass
from enum import StrEnum

from .cards import NOBODY, SEATS, CardId, Catalogue, Face, Kind, Player, Seat


class Form(StrEnum):
    CARD = "Card"
    COUNTER = "Counter"


class Zone(StrEnum):
    PLAY = "Play"
    DISCARD = "Discard"
    A_DECK = "SideADeck"
    A_HAND = "SideAHand"
    A_COMPLETED = "SideAObjectiveCompletion"
    B_DECK = "SideBDeck"
    B_HAND = "SideBHand"
    B_COMPLETED = "SideBObjectiveCompletion"


NO_CARD = "none"
NO_HOST = 0
PRIVATE_ZONES = frozenset({Zone.A_DECK, Zone.A_HAND, Zone.B_DECK, Zone.B_HAND})
COMPLETED_BY = {Zone.A_COMPLETED: Seat.A, Zone.B_COMPLETED: Seat.B}
MARKER_HOLDERS = {Kind.LIABILITY_MARKER: Seat.A, Kind.EXPOSURE_MARKER: Seat.B}


def _seat_or(name: str, fallback: Player) -> Player:
    return Seat(name) if name in SEATS else fallback


def executor(controller: Player, named: str) -> Player:
    """Who carries out an effect: the player that its text names, or else its controller."""
    return _seat_or(named, controller)


@dataclass(frozen=True)
class GameObject:
    form: Form
    kind: Kind
    zone: Zone
    card: CardId
    placed_by: Seat
    host: int
    """The number of the object that this one sits on."""
    face: Face
    deployed: bool
    activated: bool


def owner(obj: GameObject, cards: Catalogue) -> Player:
    return NOBODY if obj.card == NO_CARD else cards[obj.card].owner


def card_controller(obj: GameObject, cards: Catalogue) -> Player:
    if obj.zone is Zone.PLAY:
        return obj.placed_by
    if obj.kind is Kind.OBJECTIVE and obj.zone in COMPLETED_BY:
        return COMPLETED_BY[obj.zone]
    return owner(obj, cards)


def counter_controller(obj: GameObject, host_controller: Player, pool_owner: str) -> Player:
    if obj.kind in (Kind.ACTION_POINT, Kind.CAPACITY_LOSS):
        return NOBODY
    if obj.host != NO_HOST:
        return host_controller
    if obj.kind is Kind.RESOURCE_UNIT:
        return _seat_or(pool_owner, NOBODY)
    return MARKER_HOLDERS.get(obj.kind, NOBODY)


def ability_controller(obj: GameObject, controller: Player, named: str) -> Player:
    """Side A keeps the abilities of an objective, whoever holds the card."""
    is_objective = obj.form is Form.CARD and obj.kind is Kind.OBJECTIVE
    return executor(Seat.A if is_objective else controller, named)


def is_loose_marker(obj: GameObject) -> bool:
    return obj.form is Form.COUNTER and obj.kind in MARKER_HOLDERS and obj.host == NO_HOST


def may_spend(payer: Seat, obj: GameObject, controller: Player, permitted: bool) -> bool:
    """A seat pays with what it controls, a loose marker, or what a card permits it to use."""
    return permitted or payer is controller or is_loose_marker(obj)


def shows_its_text(obj: GameObject, cards: Catalogue) -> bool:
    """A side B card loses its printed characteristics while deployed face down."""
    hidden = obj.form is Form.CARD and obj.deployed and obj.face is Face.DOWN
    return not hidden or cards[obj.card].side is not Seat.B


def is_active(obj: GameObject, game_started: bool, cards: Catalogue) -> bool:
    """Whether its abilities apply."""
    if not game_started or obj.form is not Form.CARD:
        return False
    if obj.zone is Zone.A_COMPLETED:
        return obj.kind is Kind.OBJECTIVE
    if obj.zone is not Zone.PLAY or obj.face is not Face.UP:
        return False
    if obj.kind in (Kind.PROFILE, Kind.ACTION, Kind.PLAN):
        return True
    return obj.deployed and (obj.activated or cards[obj.card].side is Seat.B)
