"""Steps that the code never takes, and actions that a run would otherwise leave out."""

import pytest

import tlaconform
from support import module, run, write

WIRE = r"""
    EXTENDS Naturals
    VARIABLES wire, got
    Init == wire = 0 /\ got = 0
    Send(n) == wire = 0 /\ wire' = n /\ UNCHANGED got
    Deliver == wire > 0 /\ got' = wire /\ wire' = 0
    Garble == wire \in {1, 2} /\ wire' = 9 /\ UNCHANGED got
    Network == Deliver \/ Garble
    Next == Network \/ \E n \in {1, 2} : Send(n)
"""


class Wire:
    rejects = (ValueError,)

    def __init__(self, state):
        assert 9 not in state.values()
        self.wire, self.got = state["wire"], state["got"]

    @classmethod
    def restore(cls, state):
        return cls(state)

    def send(self, n):
        if self.wire:
            raise ValueError
        self.wire = n

    def deliver(self):
        if not self.wire:
            raise ValueError
        self.wire, self.got = 0, self.wire

    def state(self):
        return {"wire": self.wire, "got": self.got}


def changed(**members):
    return type("Changed", (Wire,), members)


@pytest.fixture
def spec(tmp_path):
    write(tmp_path, {"Wire.tla": module("Wire", WIRE), "Wire.cfg": "INIT Init NEXT Next"})
    return tmp_path / "Wire.tla"


@pytest.mark.parametrize("options", [{}, {"budget": 600}])
def test_the_steps_and_all_behind_them_are_neither_called_nor_counted(check, spec, options):
    suite = check(changed(never={"Garble"}), spec, **options)
    assert (suite["verdict"], suite["states"], suite["checked"]) == ("agree", 9, 12)
    assert suite["transitions"] == 12 and "what `never` names: Garble" in suite["not_checked"]
    lossy = changed(never={"Garble"}, deliver=lambda self: setattr(self, "wire", 0))
    assert check(lossy, spec, **options)["verdict"] == "disagree"


def test_a_condition_leaves_out_only_some_steps_also_in_a_trace(check, spec):
    def send(self, n):
        assert n == 1
        Wire.send(self, n)

    driver = changed(never={"Garble": True, "Send": "n = 2"}, send=send)
    assert (suite := check(driver, spec))["exhaustive"] and suite["transitions"] == 4
    assert run(spec.parent, "trace", spec, "-o", "t.json", "--never", "Send=n = 2").returncode == 0
    (suite,) = tlaconform.replay_traces(spec.parent / "t.json", impl=driver)["suites"]
    assert suite["exhaustive"] and suite["transitions"] == 4


def test_an_action_that_the_code_never_chooses_is_an_error_in_a_whole_run(check, spec):
    driver = changed(network=Wire.deliver, deliver=None, restore=None, rejects=())
    (error,) = check(driver, spec)["errors"]
    assert error["message"] == "Garble was never compared: the code always chose another step"
    assert (error["line"], 'never = {"Garble"}' in error["fix"]) == (7, True)
    assert check(driver, spec, shard="1/2")["verdict"] == "agree"
    assert check(driver, spec, never=["Garble"])["exhaustive"]


def test_code_that_takes_such_a_step_disagrees(check, spec):
    driver = changed(network=lambda self: setattr(self, "wire", 9), deliver=None, rejects=())
    assert check(driver, spec, never=["Garble"])["verdict"] == "disagree"
