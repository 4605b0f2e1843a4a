"""Variables that `state()` leaves out, on specs that TLC explores."""

import pytest

from support import module, write

TALLY = """
    EXTENDS Naturals
    CONSTANT Most
    VARIABLES shown, count
    Init == shown = 0 /\\ count = 0
    Add == count < Most /\\ count' = count + 1 /\\ UNCHANGED shown
    Reset == count' = 0 /\\ shown' = 0
    Publish == shown' = count /\\ UNCHANGED count
    Next == Add \\/ Publish \\/ Reset
"""
FORK = """
    VARIABLES shown, way
    Init == shown = 0 /\\ way = 0
    Pick == way = 0 /\\ way' \\in {1, 2} /\\ UNCHANGED shown
    Left == way = 1 /\\ shown = 0 /\\ shown' = way /\\ UNCHANGED way
    Right == way = 2 /\\ shown = 0 /\\ shown' = way /\\ UNCHANGED way
    Stop == way # 0 /\\ shown' = 3 /\\ UNCHANGED way
    Next == Pick \\/ Left \\/ Right \\/ Stop
"""


def model(folder, name, body, constants=""):
    write(
        folder,
        {f"{name}.tla": module(name, body), f"{name}.cfg": f"{constants} INIT Init NEXT Next"},
    )
    return folder / f"{name}.tla"


class Tally:
    def __init__(self, state):
        self.shown, self.count = state["shown"], state["count"]

    def add(self):
        self.count += 1

    def reset(self):
        self.shown = self.count = 0

    def publish(self):
        self.shown = self.count

    def state(self):
        return {"shown": self.shown}


class Saturating(Tally):
    def add(self):
        self.count = min(self.count + 1, 11)


class WrongOnce(Tally):
    """One of the 260 steps leaves the count wrong, and any step but Publish may hide that."""

    def reset(self):
        self.shown, self.count = 0, int((self.shown, self.count) == (9, 11))


def restoring(driver):
    return type("Restoring", (driver,), {"restore": classmethod(lambda cls, state: cls(state))})


@pytest.mark.parametrize("wrap", [restoring, lambda driver: driver])
@pytest.mark.parametrize("options", [{}, {"budget": 60}])
@pytest.mark.parametrize("driver", [Tally, Saturating, WrongOnce])
def test_a_wrong_hidden_value_is_found_with_restore_as_without(
    check, tmp_path, driver, wrap, options
):
    suite = check(wrap(driver), model(tmp_path, "Tally", TALLY, "CONSTANT Most = 12"), **options)
    if driver is Tally:
        assert (suite["verdict"], suite["exhaustive"]) == ("agree", True)
    else:
        assert suite["mismatches"][0]["action"] == "Publish"


def test_a_model_too_large_to_probe_is_not_exhaustive(check, tmp_path):
    spec = model(tmp_path, "Tally", TALLY, "CONSTANT Most = 45")
    suite = check(restoring(Tally), spec)
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", False)
    assert suite["checked"] == suite["transitions"]
    assert any("wrong values in the hidden parts" in gap for gap in suite["not_checked"])
    (error,) = check(restoring(Tally), spec, strict=True)["errors"]
    assert "may conceal a fault" in error["message"]


class GoesLeft:
    def __init__(self):
        self.shown = self.way = 0

    def pick(self):
        self.way = 1

    def left(self):
        self.shown = self.way

    right = left

    def stop(self):
        self.shown = 3

    def state(self):
        return {"shown": self.shown}


def test_a_call_that_only_a_hidden_variable_may_enable_is_no_evidence(check, tmp_path):
    suite = check(GoesLeft, model(tmp_path, "Fork", FORK))
    (error,) = suite["errors"]
    assert (suite["verdict"], suite["mismatches"]) == ("error", [])
    assert "may have disabled Right" in error["message"] and "state() give way" in error["fix"]


@pytest.mark.parametrize("options", [{"walks": 0}, {"budget": 30, "walks": 0}])
def test_a_fault_in_a_call_that_is_surely_enabled_still_counts(check, tmp_path, options):
    class NeverStops(GoesLeft):
        def stop(self):
            pass

    suite = check(NeverStops, model(tmp_path, "Fork", FORK), **options)
    assert [step["action"] for step in suite["mismatches"][0]["trace"]] == ["Pick", "Stop"]
