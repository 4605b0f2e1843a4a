"""A JVM that has loaded other texts of a spec answers as a new one does."""

import pytest

from support import module, write
from tlaconform.explore.failures import TlcError
from tlaconform.explore.states import explore_states
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.tlc.link import Link
from tlaconform.tlc.link_pool import LinkPool

SPEC = r"""
    EXTENDS Naturals, Sequences, TLC
    CONSTANTS Seats, Top
    VARIABLES n, note
    Three == 3
    {}
    Init == n = 0 /\ note = Note(0)
    Up(seat) == n < Top /\ n' = n + 1 /\ note' = Note(n')
    Next == \E seat \in Seats : Up(seat)
    Small == n < 9
"""
CONFIG = "CONSTANTS Seats = {a, b} Top <- Three\nINIT Init\nNEXT Next\nINVARIANT Small"


@pytest.fixture
def links():
    with LinkPool() as pool:
        yield pool


@pytest.fixture
def jvms(monkeypatch):
    """The process that each load went to."""
    found, load = [], Link.load

    def watched(link):
        found.append(link._child.process)
        load(link)

    monkeypatch.setattr(Link, "load", watched)
    return found


@pytest.fixture
def notes(tmp_path, links):
    """Gives the values that `note` takes, with these definitions in the spec."""

    def explored(definitions):
        write(tmp_path, {"S.tla": module("S", SPEC.format(definitions)), "S.cfg": CONFIG})
        model = Model(Settings(spec=tmp_path / "S.tla", cache=False), links)
        graph = explore_states(model, refusals=True)
        return [graph.valuation(state)["note"] for state in graph.explored_states]

    return explored


def test_one_jvm_takes_text_after_text_even_after_an_error(notes, jvms):
    assert notes("Step == 2 Note(k) == Step * k") == [0, 2, 4, 6]
    with pytest.raises(TlcError, match="cannot evaluate"):
        notes("Note(k) == <<5, 6>>[k + 1]")
    assert notes("Base == 1 Step == 3 Note(k) == Base + Step * k") == [1, 4, 7, 10]
    assert len(set(jvms)) == 1


def test_no_register_is_left_from_the_text_before(notes, jvms):
    assert notes("ASSUME TLCSet(1, 7) Note(k) == TLCGet(1)") == [7] * 4
    with pytest.raises(TlcError, match="TLCGet"):
        notes("Note(k) == TLCGet(1)")
    assert len(set(jvms)) == 1


def test_strings_that_one_text_builds_do_not_change_the_choice_of_the_next(notes):
    pick = r'Note(k) == CHOOSE s \in {{"s" \o ToString(k + {}), "s" \o ToString(k + {})}} : TRUE'
    assert notes(pick.format(10, 20))[0] == "s10"
    assert notes(pick.format(20, 10))[0] == "s20"


def test_a_jvm_that_died_is_replaced_and_none_outlives_the_pool(notes, links, jvms):
    with links:
        notes("Note(k) == k")
        jvms[0].kill()
        assert notes("Note(k) == k + 1") == [1, 2, 3, 4]
        assert jvms[1].poll() is None
    assert jvms[1].poll() is not None
