"""What the runner makes of traces that say less than ours do."""

import tlaconform
from support import ROOT

SAMPLES = ROOT / "tests" / "data" / "tool-output"
SIZE = {"big": 3, "small": 2}


class Jugs:
    def __init__(self, state):
        self.level, self.pours = dict(state["level"]), set(state["pours"])

    def fill(self, jug):
        self.level[jug] = SIZE[jug]

    def drain(self, jug):
        self.level[jug] = 0

    def pour(self, source, target):
        amount = min(self.level[source], SIZE[target] - self.level[target])
        self.level[source] -= amount
        self.level[target] += amount
        self.pours |= {(source, target)}

    def state(self):
        return {"level": self.level, "pours": self.pours}


def replay(name, impl):
    return tlaconform.replay_traces(SAMPLES / name, impl=impl)["suites"][0]


def test_a_set_agrees_with_the_list_that_tlcs_json_has_for_it():
    suite = replay("tlc-2026-04/safety.json", Jugs)
    assert (suite["verdict"], suite["checked"]) == ("agree", 4)
    assert any("sets as sequences" in notice for notice in suite["notices"])


def test_a_wrong_set_does_not():
    class Backwards(Jugs):
        def pour(self, source, target):
            super().pour(source, target)
            self.pours = {(target, source)}

    assert replay("tlc-2026-04/safety.json", Backwards)["mismatches"][0]["action"] == "Pour"


def test_code_that_trips_on_a_tuple_for_a_set_raises_no_false_alarm():
    class Trusting(Jugs):
        def __init__(self, state):
            self.level, self.pours = dict(state["level"]), state["pours"]

    suite = replay("tlc-2026-04/safety.json", Trusting)
    assert suite["verdict"] == "error" and "--spec" in suite["errors"][0]["fix"]


def test_a_method_that_wants_the_arguments_which_an_old_tlc_left_out_asks_for_the_spec():
    assert "--spec" in replay("tlc-2.19/safety.out", Jugs)["errors"][0]["fix"]
