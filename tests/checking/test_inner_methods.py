"""Drivers with methods for the author's actions, and for the definitions inside them."""

import tlaconform
from support import module, run, write

DESK = r"""
    EXTENDS Naturals
    VARIABLES open, told
    Fresh == ~told /\ told' = TRUE
    Again == told /\ told' = told
    Tell == IF told THEN Again ELSE Fresh
    Inc == open' = open + 1
    Init == open = 0 /\ told = FALSE
    File == open < 2 /\ open' = open + 1 /\ Tell
    Drop == open' = 0 /\ told' = FALSE
    Clear == IF open = 2 THEN Drop ELSE UNCHANGED <<open, told>>
"""


class Desk:
    def __init__(self):
        self.open, self.told = 0, False

    def state(self):
        return {"open": self.open, "told": self.told}

    def add(self):
        if self.open == 2:
            raise OverflowError
        self.open, self.told = self.open + 1, True

    def empty(self):
        self.open, self.told = 0, False

    def empty_if_full(self):
        if self.open == 2:
            self.empty()


def check(folder, step, actions=(), **members):
    spec = module("Desk", f"{DESK}    Next == {step}")
    write(folder, {"Desk.tla": spec, "Desk.cfg": "INIT Init NEXT Next"})
    driver = type("Driver", (Desk,), members)
    return tlaconform.check(folder / "Desk.tla", impl=driver, actions=actions)["suites"][0]


def test_the_actions_take_every_step_and_refuse_by_their_own_guards(tmp_path):
    members = {"file": Desk.add, "clear": Desk.empty_if_full, "rejects": OverflowError}
    suite = check(tmp_path, r"File \/ Clear", **members)
    assert (suite["verdict"], suite["exhaustive"], suite["refusals"]) == ("agree", True, 1)
    assert [row["name"] for row in suite["coverage"]] == ["File", "Clear"]

    def careless(self):
        self.open, self.told = self.open + 1, True

    suite = check(tmp_path, r"File \/ Clear", **members | {"file": careless})
    assert [(each["kind"], each["action"]) for each in suite["mismatches"]] == [
        ("accepted", "File")
    ]


def test_inner_methods_take_their_steps_and_a_step_without_one_is_not_checked(tmp_path):
    members = {"fresh": Desk.add, "again": Desk.add, "drop": Desk.empty}
    suite = check(tmp_path, r"File \/ Clear", **members, rejects={"Again": OverflowError})
    assert (suite["verdict"], suite["checked"], suite["transitions"]) == ("agree", 3, 5)
    assert any(gap.startswith("2 transitions with no change") for gap in suite["not_checked"])
    assert not any("did not get there" in each for each in suite["not_checked"])
    suite = check(tmp_path, r"File \/ Clear", **members | {"again": Desk.empty})
    assert [each["action"] for each in suite["mismatches"]] == ["Again"]


def test_the_method_of_an_action_takes_the_branch_that_no_inner_method_does(tmp_path):
    members = {"file": Desk.add, "drop": Desk.empty}
    assert check(tmp_path, r"File \/ Clear", **members, clear=Desk.empty_if_full)["exhaustive"]
    assert check(tmp_path, r"File \/ Clear", **members, clear=Desk.empty)["verdict"] == "disagree"


def test_an_inner_definition_that_is_an_action_too_does_not_hide_a_fault_in_the_action(tmp_path):
    def never_clears(self):
        pass

    members = {"file": Desk.add, "drop": Desk.empty}
    suite = check(tmp_path, r"File \/ Clear \/ Drop", **members, clear=never_clears)
    assert [each["action"] for each in suite["mismatches"]] == ["Clear"]
    suite = check(tmp_path, r"File \/ Clear \/ Drop", **members, clear=Desk.empty_if_full)
    assert (suite["exhaustive"], suite["notices"]) == (True, [])


def test_an_actions_own_method_takes_all_its_steps_beside_methods_for_its_helpers(tmp_path):
    def wrong(self):
        raise AssertionError

    members = {"clear": Desk.empty_if_full, "drop": wrong, "fresh": wrong, "again": wrong}
    assert check(tmp_path, r"File \/ Clear", file=Desk.add, **members)["exhaustive"]
    members |= {"drop": Desk.empty, "fresh": Desk.add, "again": Desk.add}
    suite = check(tmp_path, r"File \/ Clear", file=wrong, **members)
    assert [mismatch["action"] for mismatch in suite["mismatches"]] == ["File"]


def test_methods_inside_an_action_without_one_are_as_if_actions_named_them(tmp_path):
    step = r"LET Wipe == open > 0 /\ Drop IN File \/ Wipe"
    members = {"fresh": Desk.add, "again": Desk.add, "drop": Desk.empty}
    suite = check(tmp_path, step, **members)
    assert [row["name"] for row in suite["coverage"]] == ["Again", "Fresh", "Drop"]
    assert suite["exhaustive"]
    assert suite == check(tmp_path, step, ["Fresh", "Again", "Drop"], **members)
    (error,) = check(tmp_path, step, **members, wipes=Desk.add)["errors"]
    assert error["message"] == "Driver has no method for Wipe"


def test_naming_the_inner_action_leaves_a_method_the_branch_without_a_name(tmp_path):
    step = r"""LET Bump == IF open = 2 THEN Drop ELSE open' = open + 1 /\ told' = TRUE
               IN Bump \/ Drop"""
    assert check(tmp_path, step, bump=Desk.add, drop=Desk.empty)["verdict"] == "disagree"
    assert check(tmp_path, step, ["Drop"], bump=Desk.add, drop=Desk.empty)["exhaustive"]


def test_joined_actions_have_the_names_of_their_parts(tmp_path):
    step = r"(open < 2 /\ Inc /\ Fresh) \/ (open < 2 /\ Inc /\ Again) \/ UNCHANGED <<open, told>>"
    suite = check(tmp_path, step, inc_and_fresh=Desk.add, inc_and_again=Desk.add)
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", True)


def test_a_trace_keeps_the_actions_and_stubs_keep_the_inner_methods(tmp_path):
    check(tmp_path, r"File \/ Clear", file=Desk.add, clear=Desk.empty_if_full)
    assert run(tmp_path, "trace", "Desk.tla", "-o", "desk.json").returncode == 0
    driver = type("Driver", (Desk,), {"file": Desk.add, "clear": Desk.empty_if_full})
    (suite,) = tlaconform.replay_traces(tmp_path / "desk.json", impl=driver)["suites"]
    assert ([row["name"] for row in suite["coverage"]], suite["exhaustive"]) == (
        ["File", "Clear"],
        True,
    )

    inner = ["--action", "Fresh", "--action", "Again"]
    assert run(tmp_path, "stubs", "Desk.tla", "-o", "desk.py", *inner).returncode == 0
    text = (tmp_path / "desk.py").read_text()
    assert "def fresh(" in text
    assert "def file(" not in text
    assert run(tmp_path, "stubs", "Desk.tla", "-o", "desk.py", "--check").returncode == 0
