"""A spec with `RandomElement` blames no code for taking an outcome that TLC did not draw."""

import json

import tlaconform
from support import module, run, write

SPEC = r"""
    EXTENDS Naturals, TLC
    VARIABLES rolls, face
    Init == rolls = 0 /\ face = 0
    Roll == rolls < 3 /\ rolls' = rolls + 1 /\ face' = RandomElement(1..1000)
"""
DRIVER = """
    class Driver:
        rolls = face = 0
        def roll(self): self.rolls, self.face = self.rolls + 1, 6
        def state(self): return {SHOWN}
"""


def test_a_mismatch_is_undecided_and_agreement_stands(tmp_path):
    drivers = {
        "shown.py": DRIVER.replace("SHOWN", '"rolls": self.rolls, "face": self.face'),
        "hidden.py": DRIVER.replace("SHOWN", '"rolls": self.rolls'),
    }
    write(tmp_path, {"S.tla": module("S", SPEC), "S.cfg": "INIT Init NEXT Roll", **drivers})
    done = run(tmp_path, "check", "S.tla", "--impl", "shown.py")
    assert done.returncode == 2, done.output
    assert "in place of RandomElement, choose with \\E x \\in S" in done.output
    assert run(tmp_path, "check", "S.tla", "--impl", "hidden.py").returncode == 0


def test_a_trace_tells_of_the_draws_even_if_it_has_only_the_notice(tmp_path):
    driver = DRIVER.replace("SHOWN", '"rolls": self.rolls, "face": 1001 * self.rolls')
    write(tmp_path, {"S.tla": module("S", SPEC), "S.cfg": "INIT Init NEXT Roll", "dice.py": driver})
    assert run(tmp_path, "trace", "S.tla", "-o", "S.json").returncode == 0
    trace = json.loads((tmp_path / "S.json").read_text("utf-8"))
    without_notice = trace["origin"] | {"notices": []}
    del trace["origin"]["varies_with"]
    for origin in without_notice, trace["origin"]:
        write(tmp_path, {"S.json": json.dumps(trace | {"origin": origin})})
        replayed = tlaconform.replay_traces(tmp_path / "S.json", impl=tmp_path / "dice.py")
        (error,) = replayed["suites"][0]["errors"]
        assert "only some outcomes of RandomElement" in error["message"]
