"""Mutants and traces ask what `check` asks: the same actions, and nothing under `never`."""

from support import module, run, run_json, write

LAMP = r"""
    VARIABLES on, broken
    Init == on = FALSE /\ broken = FALSE
    Light == on' = TRUE
    Dim == on' = FALSE
    Press == UNCHANGED broken /\ IF on THEN Dim ELSE Light
    Break == on /\ broken' = TRUE /\ UNCHANGED on
    Next == Press \/ Break
"""
DRIVER = """
    class Lamp:
        never = {"Break"}
        on = False
        def light(self): self.on = True
        def dim(self): self.on = False
        def state(self): return {"on": self.on, "broken": False}
"""


def test_inner_methods_catch_a_mutant_and_one_under_never_survives(tmp_path):
    files = {"Lamp.tla": module("Lamp", LAMP), "Lamp.cfg": "INIT Init NEXT Next", "lamp.py": DRIVER}
    words = "mutate", "Lamp.tla", "--impl=lamp.py", "--only=Dim", "--only=Break", "--jobs=1"
    mutants = run_json(write(tmp_path, files), *words).json["mutants"]
    flipped = {e["definition"]: e for e in mutants if e["kind"] == "flip a boolean"}
    assert flipped["Dim"]["caught_by"] == "code"
    assert flipped["Break"]["status"] == "survived" and "`never`" in flipped["Break"]["reason"]


def test_a_trace_has_the_actions_that_the_driver_has_methods_for(tmp_path):
    files = {"Lamp.tla": module("Lamp", LAMP), "Lamp.cfg": "INIT Init NEXT Next", "lamp.py": DRIVER}
    write(tmp_path, files)
    assert run(tmp_path, "trace", "Lamp.tla", "--impl", "lamp.py", "-o", "t.json").returncode == 0
    (suite,) = run_json(tmp_path, "replay", "t.json", "--impl", "lamp.py").json["suites"]
    assert (suite["verdict"], suite["checked"]) == ("agree", 2)
