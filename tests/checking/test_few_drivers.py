"""Without `restore`, a driver goes on for as long as it can reach something new."""

import pytest

from support import module, write

RING = r"""
    EXTENDS Naturals
    VARIABLE x
    Init == x = 0
    Move(by) == x' = (x + by) % 1000
    Toss == \E by \in {5, 6} : x' = (x + by) % 1000
    Next == \E by \in {1, 2, 3} : Move(by)
    Loose == Toss \/ \E by \in {1, 2} : Move(by)
"""


@pytest.fixture(scope="module")
def ring(tmp_path_factory):
    files = {"Ring.cfg": "INIT Init NEXT Next", "Loose.cfg": "INIT Init NEXT Loose"}
    return write(tmp_path_factory.mktemp("ring"), files | {"Ring.tla": module("Ring", RING)})


@pytest.fixture
def Dial():
    class Dial:
        made = live = 0

        def __init__(self):
            assert not Dial.live, "two drivers would share the database"
            Dial.made, Dial.live, self.x = Dial.made + 1, 1, 0

        def move(self, by):
            self.x = (self.x + by) % 1000

        def toss(self):
            self.move(5)

        def state(self):
            return {"x": self.x}

        def close(self):
            Dial.live = 0

    return Dial


def test_a_cycle_takes_a_few_drivers_and_the_report_says_how_many(check, ring, Dial):
    suite = check(Dial, ring / "Ring.tla")
    assert (suite["exhaustive"], suite["checked"]) == (True, 3000)
    assert suite["drivers"] == Dial.made <= 60
    assert check(Dial, ring / "Ring.tla", walks=0)["drivers"] <= 10


def test_so_it_does_where_the_code_has_choices_of_its_own(check, ring, Dial):
    suite = check(Dial, ring / "Ring.tla", config=ring / "Loose.cfg", walks=0)
    assert (suite["verdict"], suite["checked"], suite["transitions"]) == ("agree", 3000, 4000)
    assert suite["drivers"] == Dial.made <= 20


def test_a_fault_on_a_long_path_is_shown_by_the_shortest_trace(check, ring, Dial):
    class Sticky(Dial):
        def move(self, by):
            super().move(by + ((self.x, by) == (30, 2)))

    suite = check(Sticky, ring / "Ring.tla", walks=0)
    (mismatch,) = suite["mismatches"]
    assert [step["args"] for step in mismatch["trace"]] == [[3]] * 10 + [[2]]
    assert (mismatch["count"], suite["checked"]) == (1, 3000)
    assert Dial.made <= 40
