"""The 40 operators of SetupContracts, under their names in snake_case.

Most are the game's own functions. Where the spec has a relation on `before` and `after`, the game
has a move: the relation holds if the move is legal and gives `after`.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from . import cards, extras, objects, state
from .cards import CardId, Catalogue, Seat
from .engine import Setup, follows
from .errors import IllegalMove
from .extras import ProfileRack
from .state import REDRAWING, SetupState, Stage

Witness = Mapping[str, Any]
"""The choices of one step. Its `deck` is a pile for each seat at the shuffle, one at a redraw."""

setup_players = cards.SEATS
setup_no_player = cards.NOBODY
setup_side_a_kinds = cards.KINDS_OF_SIDE[Seat.A]
setup_side_b_kinds = cards.KINDS_OF_SIDE[Seat.B]
setup_card_kind_legal = cards.kind_legal
setup_initial_profiles_legal = cards.profiles_legal
setup_roles_legal = cards.seating_legal
setup_permutation = cards.same_cards

setup_objective_zones = objects.COMPLETED_BY.keys()
setup_private_zones = objects.PRIVATE_ZONES
setup_effect_executor = objects.executor
setup_owner = objects.owner
setup_card_controller = objects.card_controller
setup_counter_controller = objects.counter_controller
setup_player_counter_cost_exception = objects.is_loose_marker
setup_may_use_for_cost = objects.may_spend
setup_retains_printed_characteristics = objects.shows_its_text
default_ability_controller = objects.ability_controller
default_active = objects.is_active

setup_stages = state.STAGES
setup_successor = state.successor
setup_stage_actor = state.actor
setup_start = state.opening_state
setup_view_type = state.is_well_formed

extra_family_provision = extras.is_family
extra_locked_profile_choice = extras.may_lock
extra_selectable_profile_choice = extras.may_select
extra_side_b_profiles_legal = extras.spares_legal
extra_may_look_side_b_profile = extras.may_look_at_spare
extra_three_traits_provision = extras.traits_suffice
extra_three_traits_selection = extras.may_start_with
extra_three_traits_initial_partition = extras.traits_laid_out


def setup_range(pile: Sequence[object]) -> set[object]:
    return set(pile)


def setup_multiplicity(pile: Sequence[object], card: object) -> int:
    return pile.count(card)


def setup_advance(before: SetupState, after: SetupState, stage: Stage) -> bool:
    return after == replace(before, stage=stage)


def setup_standard_next(before: SetupState, after: SetupState, witness: Witness) -> bool:
    return _gives(after, lambda: _play(before, witness))


def setup_next(
    before: SetupState,
    after: SetupState,
    witness: Witness,
    override: Callable[[SetupState, SetupState, Witness], bool],
) -> bool:
    allows = override if witness["overrideRequired"] else setup_standard_next
    return follows(before, after) and allows(before, after, witness)


def extra_locked_profile_set(
    before: ProfileRack,
    after: ProfileRack,
    provided: Set[CardId],
    chosen: CardId,
    owner: Seat,
    catalogue: Catalogue,
) -> bool:
    return _gives(after, lambda: before.lock(provided, chosen, owner, catalogue))


def extra_selectable_profile_set(
    before: ProfileRack,
    after: ProfileRack,
    provided: Set[CardId],
    chosen: CardId,
    owner: Seat,
    catalogue: Catalogue,
) -> bool:
    return _gives(after, lambda: before.select(provided, chosen, owner, catalogue))


def extra_profile_replacement(
    before: ProfileRack, after: ProfileRack, chosen: CardId, catalogue: Catalogue
) -> bool:
    return _gives(after, lambda: before.replace_with(chosen, catalogue))


def _gives(after: object, move: Callable[[], object]) -> bool:
    try:
        return move() == after
    except IllegalMove:
        return False


def _play(before: SetupState, witness: Witness) -> SetupState:
    """Make the move that the witness describes."""
    setup = Setup(before)
    if before.stage is Stage.SHUFFLE:
        setup.shuffle(witness["deck"])
    elif before.stage not in REDRAWING:
        setup.proceed()
    elif witness["redraw"]:
        setup.redraw(REDRAWING[before.stage], witness["deck"])
    else:
        setup.keep_hand(REDRAWING[before.stage])
    return setup.state


# The operators that SetupCases passes as arguments.


def allows_anything(before: SetupState, after: SetupState, witness: Witness) -> bool:
    return True


def grants_units(before: SetupState, after: SetupState, witness: Witness) -> bool:
    units: int = witness["units"]
    return after.pool[Seat.A] == before.pool[Seat.A] + units


def any_card(card: CardId) -> bool:
    return True


def unbanned(card: CardId) -> bool:
    return card != "p3"
