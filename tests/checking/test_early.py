"""A driver with `restore` is checked while TLC still explores, and the result is the same."""

import logging
import re

import pytest

from support import module, write

GRID = r"""
    EXTENDS Naturals
    CONSTANT none
    VARIABLES x, y, note
    Init == x = 0 /\ y = 0 /\ note = none
    Right == x < 119 /\ x' = x + 1 /\ UNCHANGED <<y, note>>
    Up == y < 119 /\ y' = y + 1 /\ UNCHANGED <<x, note>>
    Write == x = 119 /\ y = 119 /\ note' = "none" /\ UNCHANGED <<x, y>>
    Next == Right \/ Up
    Late == Next \/ Write
"""


class Grid:
    def __init__(self, state):
        self.now = state

    @classmethod
    def restore(cls, state):
        return cls(state)

    def right(self):
        self.now["x"] += 1

    def up(self):
        self.now["y"] += 1

    def write(self):
        self.now["note"] = "none"

    def state(self):
        return self.now


@pytest.fixture
def check_grid(tmp_path, check, caplog):
    """The JSON of a run without the cache, and how many states it checked early."""
    caplog.set_level(logging.DEBUG, "tlaconform")

    def run(driver, next_state="Next", **options):
        config = f"CONSTANT none = none INIT Init NEXT {next_state}"
        write(tmp_path, {"Grid.tla": module("Grid", GRID), "Grid.cfg": config})
        suite = check(driver, tmp_path / "Grid.tla", walks=0, jobs=1, **options)
        return suite, int([0, *re.findall(r"(\d+) states were checked while", caplog.text)][-1])

    return run


def test_each_transition_is_checked_once(check_grid):
    suite, early = check_grid(Grid, cache=False)
    assert early >= 500 and (suite["exhaustive"], suite["checked"]) == (True, 28_560)
    assert suite["drivers"] == 28_560 + 2, "one to bind, and one by __init__"


def test_a_fault_that_shows_only_once_is_not_lost(check_grid):
    class Flaky(Grid):
        calls = 0

        def up(self):
            Flaky.calls += 1
            self.now["y"] += 1 + (Flaky.calls == 100)

    suite, early = check_grid(Flaky, cache=False)
    assert early and [(each["action"], each["count"]) for each in suite["mismatches"]] == [
        ("Up", 1)
    ]


def test_early_results_fall_where_the_rest_of_the_model_reads_a_value_otherwise(check_grid):
    """Only the last state shows that "none" is a string, which no model value may pass for."""

    class Stringly(Grid):
        def up(self):
            super().up()
            if self.now["y"] + self.now["x"] == 1:
                self.now["note"] = "none"

    suite, early = check_grid(Stringly, "Late", cache=False)
    assert early == 0 and [each["path"] for each in suite["mismatches"]] == ["note"]
