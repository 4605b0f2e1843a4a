"""A driver that names the quorum of a guard."""

import subprocess
import sys

import pytest

from logs_support import write_logs
from support import module, run, run_json, write

BALLOT = r"""
    VARIABLES votes, won
    Quorums == {{1, 2}, {2, 3}}
    Init == votes = {} /\ won = FALSE
    HasQuorum == \E Q \in Quorums : Q \subseteq votes
    Vote(n) == votes' = votes \cup {n} /\ UNCHANGED won
    Win == HasQuorum /\ won' = TRUE /\ UNCHANGED votes
    Next == Win \/ \E n \in {1, 2, 3} : Vote(n)
"""
CODE = """
    class Driver:
        def __init__(self):
            self.votes, self.won = set(), False

        def vote(self, n):
            self.votes.add(n)

        def win(self, q):
            self.won = q <= self.votes

        def state(self):
            return {"votes": self.votes, "won": self.won}

    class NeedsFirst(Driver):
        def win(self, *, Q):
            self.won = 1 in Q

    class Chooses(Driver):
        returns = {"Win": "Q"}

        def win(self):
            self.won = True
            return {1, 2} if {1, 2} <= self.votes else {2, 3}

    class ChoosesFirst(Chooses):
        def win(self):
            self.won = True
            return {1, 2}
"""


@pytest.fixture
def folder(tmp_path):
    files = {"Ballot.tla": module("Ballot", BALLOT), "Ballot.cfg": "INIT Init NEXT Next"}
    return write(tmp_path, files | {"ballot.py": CODE})


def check(folder, driver, *options):
    done = run_json(folder, "check", "Ballot.tla", "--impl", f"ballot.py:{driver}", *options)
    return done.returncode, done.json["suites"][0]


def test_a_method_is_called_with_each_quorum_and_a_repro_test_repeats_that(folder):
    code, suite = check(folder, "Driver")
    assert (code, suite["exhaustive"]) == (0, True)
    code, suite = check(folder, "NeedsFirst", "--repro", "repro")
    assert (code, [*suite["mismatches"][0]["trace"][-1]["choices"]]) == (1, ["Q"])
    command = [sys.executable, "-m", "pytest", "-q", "repro"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert "1 failed" in done.stdout and "won" in done.stdout


def test_a_result_may_be_the_quorum(folder):
    assert check(folder, "Chooses")[0] == 0
    code, suite = check(folder, "ChoosesFirst")
    assert (code, suite["mismatches"][0]["kind"]) == (1, "returned")
    assert "Q" in [reason["text"] for reason in suite["mismatches"][0]["why"]]


def test_a_trace_keeps_the_choice_and_says_how_to_record_it_again(folder):
    suite = '[tool.tlaconform.suites.b]\nspec = "Ballot.tla"\nimpl = "ballot.py:Driver"\n'
    write(folder, {"pyproject.toml": suite})
    assert run(folder, "trace", "b", "-o", "b.json").returncode == 0
    (folder / "pyproject.toml").unlink()
    replay = "replay", "b.json", "--impl"
    assert run(folder, *replay, "ballot.py:Driver").returncode == 0
    assert run(folder, *replay, "ballot.py:NeedsFirst").returncode == 1
    write(folder, {"Ballot.tla": module("Ballot", BALLOT.replace("{2, 3}}", "{1, 3}}"))})
    assert "--choice Win.q" in run(folder, *replay, "ballot.py:Driver").output
    assert run(folder, "trace", "Ballot.tla", "--choice", "Win.q", "-o", "b.json").returncode == 0
    assert run(folder, *replay, "ballot.py:Driver").returncode == 0


@pytest.mark.parametrize(("quorum", "code"), [([2, 3], 0), ([1, 2], 1)])
def test_a_log_may_give_the_quorum(folder, quorum, code):
    votes = [{"action": "Vote", "args": [n]} for n in (2, 3)]
    write_logs(folder, run=[*votes, {"action": "Win", "choices": {"Q": quorum}}])
    done = run(folder, "validate", "run.jsonl", "Ballot.tla", "--choice", "Q")
    assert (done.returncode, "| Q \\subseteq votes" in done.output) == (code, bool(code))


def test_stubs_leave_such_a_method_alone(folder):
    assert run(folder, "stubs", "Ballot.tla", "-o", "new.py").returncode == 0
    text = (folder / "new.py").read_text()
    (folder / "new.py").write_text(text.replace("def win(self)", "def win(self, Q)"))
    assert "def win(self)" in text
    assert run(folder, "stubs", "Ballot.tla", "-o", "new.py", "--check").returncode == 0
