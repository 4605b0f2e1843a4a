"""The setup engine as a game would use it, with no TLA+ involved."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from python_impl.setup.cards import NOBODY, Card, Face, Family, Kind, Seat
from python_impl.setup.engine import Setup
from python_impl.setup.errors import IllegalMove
from python_impl.setup.extras import ProfileRack
from python_impl.setup.state import REDRAWING, Stage


def profile(seat, family=Family.ORDINARY):
    return Card("name", seat, seat, Kind.PROFILE, frozenset(), family)


CARDS = {"warden": profile(Seat.A), "scout": profile(Seat.B)}
CARDS |= dict.fromkeys("abcdef", replace(profile(Seat.A), kind=Kind.PLAN))
CARDS |= dict.fromkeys("wxyz", replace(profile(Seat.B), kind=Kind.ACTION))
PROFILES = {Seat.A: "warden", Seat.B: "scout"}
DECKS = {Seat.A: tuple("abacdef"), Seat.B: tuple("xyxzw")}
EXTRAS = dict.fromkeys(Seat, frozenset())


def played_to(stage, decks=DECKS):
    """A setup in which nobody has changed the order of a deck or redrawn."""
    setup = Setup.start(PROFILES, decks, EXTRAS, CARDS)
    while setup.state.stage is not stage:
        if setup.state.stage is Stage.SHUFFLE:
            setup.shuffle(decks)
        elif setup.state.stage in REDRAWING:
            setup.keep_hand(REDRAWING[setup.state.stage])
        else:
            setup.proceed()
    return setup


def test_setup_ends_with_five_cards_five_units_and_side_a_to_play():
    assert played_to(Stage.BEGIN_GAME).state.active_player == NOBODY
    state = played_to(Stage.DONE).state
    assert state.hand == {Seat.A: tuple("abacd"), Seat.B: tuple("xyxzw")}
    assert state.deck == {Seat.A: tuple("ef"), Seat.B: ()}
    assert state.pool == {Seat.A: 5, Seat.B: 5}
    assert (state.bank_ready, state.game_started, state.active_player) == (True, True, Seat.A)


def test_a_redraw_deals_from_the_new_order_for_that_seat_alone():
    setup = played_to(Stage.REDRAW_A)
    setup.redraw(Seat.A, tuple("fedcaba"))
    assert setup.state.hand == {Seat.A: tuple("fedca"), Seat.B: tuple("xyxzw")}
    assert setup.state.deck[Seat.A] == tuple("ba")
    assert setup.state.redrawn == {Seat.A}


@given(st.lists(st.sampled_from("abc"), min_size=5, max_size=12), st.integers())
def test_no_card_is_lost_or_doubled(cards, seed):
    def shuffled(seat):
        return tuple(chance.sample(decks[seat], len(cards)))

    chance = random.Random(seed)
    decks = {Seat.A: tuple(cards), Seat.B: tuple("xyz"["abc".index(each)] for each in cards)}
    setup = played_to(Stage.SHUFFLE, decks)
    setup.shuffle({seat: shuffled(seat) for seat in Seat})
    setup.proceed()
    for seat in Seat:
        setup.redraw(seat, shuffled(seat))
        assert Counter(setup.state.deck[seat] + setup.state.hand[seat]) == Counter(decks[seat])


@pytest.mark.parametrize(
    ("stage", "move", "reason"),
    [
        (Stage.SHUFFLE, Setup.proceed, "cannot proceed from the stage Shuffle"),
        (Stage.DONE, Setup.proceed, "cannot proceed from the stage Done"),
        (Stage.CREATE_BANK, lambda s: s.shuffle(DECKS), "not the time"),
        (Stage.SHUFFLE, lambda s: s.shuffle({Seat.A: DECKS[Seat.A]}), "SideB is missing"),
        (Stage.SHUFFLE, lambda s: s.shuffle({**DECKS, Seat.B: tuple("xyyzw")}), "same cards"),
        (Stage.REDRAW_A, lambda s: s.keep_hand(Seat.B), "SideB is not deciding"),
        (Stage.REDRAW_A, lambda s: s.redraw(Seat.A, tuple("abacd")), "same cards"),
        (Stage.TAKE_UNITS, lambda s: s.override(lambda state: state), "the next stage"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(stage, move, reason):
    setup = played_to(stage)
    with pytest.raises(IllegalMove, match=reason):
        move(setup)
    assert setup.state == played_to(stage).state


def test_nobody_draws_when_one_deck_is_too_short():
    setup = played_to(Stage.DRAW_HANDS, {**DECKS, Seat.B: tuple("xyzw")})
    with pytest.raises(IllegalMove, match="4 cards are too few"):
        setup.proceed()
    assert setup.state.hand[Seat.A] == ()


@pytest.mark.parametrize(
    "profiles",
    [{Seat.A: "scout", Seat.B: "warden"}, {Seat.A: "warden"}, {**PROFILES, Seat.B: "unknown"}],
)
def test_setup_does_not_start_without_legal_profiles(profiles):
    with pytest.raises(IllegalMove, match="profile"):
        Setup.start(profiles, DECKS, EXTRAS, CARDS)


def test_a_seat_sees_its_own_hand_and_of_the_decks_only_their_sizes():
    view = played_to(Stage.DONE).view(Seat.A)
    assert (view.hand, view.deck_size) == (tuple("abacd"), {Seat.A: 2, Seat.B: 0})
    assert set(view.cards) == {"warden", "scout", *"abcd"}


def test_an_effect_replaces_the_standard_work():
    setup = played_to(Stage.TAKE_UNITS)
    setup.override(lambda state: replace(state, stage=Stage.SHUFFLE, pool={Seat.A: 9, Seat.B: 0}))
    assert setup.state.pool == {Seat.A: 9, Seat.B: 0}


def test_a_profile_locks_only_once():
    cards = dict.fromkeys("pq", profile(Seat.A, Family.LOCKED))
    faces = {"p": Face.UP, "q": Face.OUT_OF_PLAY}
    rack = ProfileRack("AfterSetup", False, "p", frozenset("q"), faces, dict.fromkeys("pq", True))
    locked = rack.lock({"p", "q"}, "q", Seat.A, cards)
    assert (locked.active, locked.outside) == ("q", {"p"})
    assert locked.face == {"p": Face.OUT_OF_PLAY, "q": Face.UP}
    with pytest.raises(IllegalMove, match="locks once"):
        locked.lock({"p", "q"}, "p", Seat.A, cards)
