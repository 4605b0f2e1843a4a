import shutil
import subprocess

import pytest

from support import ROOT, module, run, run_json, write

SUITE = '[tool.tlaconform.suites.{}]\nspec = "M.tla"\ncases = "Cases.tla"\nimpl = "rules.py"\n'
RULES = "EXTENDS Naturals\nCONSTANT Fee\nBroken(n) == n\nPrice(n) == n * 2 + Fee"
CASES = "EXTENDS M\nBrokenCases == {<<1>>}\nPriceCases == {<<n>> : n \\in 1..3}"
CODE = """
    def broken(n):
        return 0

    def price(n):
        return n * 2 + 1 if n < 9 else 0
"""


@pytest.fixture
def project(tmp_path, commit):
    files = {"M.tla": module("M", RULES), "Cases.tla": module("Cases", CASES), "rules.py": CODE}
    write(tmp_path, files | {"Cases.cfg": "CONSTANT Fee = 1", "pyproject.toml": SUITE.format("a")})
    commit()
    return tmp_path


def edit(file, before, after):
    text = file.read_text(encoding="utf-8")
    assert before in text
    file.write_text(text.replace(before, after), encoding="utf-8")


def failures(done):
    found = (each for suite in done.json["suites"] for each in suite["mismatches"])
    return [(each["action"], each["caused_by_revision"]) for each in found]


def test_a_changed_result_is_blamed_on_the_revision_with_its_rule(tmp_path, commit):
    spec = "EXTENDS Naturals\nVARIABLE x\nInit == x = 0\nFee == 1\nPay == x' = x\nTip == x' = x"
    driver = """
        class Till:
            returns = {"Pay": "2 * Fee", "Tip": "0"}
            def pay(self): return 2
            def tip(self): return 1
    """
    files = {"M.tla": module("M", f"{spec}\nNext == Pay \\/ Tip"), "M.cfg": "INIT Init NEXT Next"}
    suite = '[tool.tlaconform.suites.a]\nspec = "M.tla"\nimpl = "till.py"\n'
    write(tmp_path, files | {"till.py": driver, "pyproject.toml": suite})
    commit()
    edit(tmp_path / "M.tla", "Fee == 1", "Fee == 2")
    done = run_json(tmp_path, "regress", "HEAD")
    assert failures(done) == [("Pay", True), ("Tip", False)]
    assert done.json["suites"][0]["mismatches"][0]["why"][-1]["values"]["Fee"] == 2


@pytest.mark.parametrize(
    ("file", "before", "after", "changed", "behaviour"),
    [
        ("M.tla", "n * 2", "n * 3", "Price", "differs"),
        ("Cases.cfg", "= 1", "= 2", "CONSTANT Fee", "differs"),
        ("Cases.tla", "1..3", "1..9", "PriceCases", "same"),
    ],
)
def test_failures_that_the_revision_caused_come_first(
    project, file, before, after, changed, behaviour
):
    edit(project / file, before, after)
    done = run_json(project, "regress", "HEAD")
    assert (done.returncode, failures(done)) == (1, [("Price", True), ("Broken", False)])
    assert (done.json["diff"]["changed"], done.json["diff"]["behaviour"]) == ([changed], behaviour)
    assert done.output.index("caused by the revision") < done.output.index("Other failures")


def test_the_exit_code_is_that_of_the_code_against_the_new_revision(project):
    edit(project / "M.tla", "n * 2", "n * 3")
    edit(project / "rules.py", "n * 2", "n * 3")
    edit(project / "rules.py", "return 0\n", "return n\n")
    write(project, {"pyproject.toml": SUITE.format("b")})
    done = run_json(project, "regress", "HEAD")
    assert (done.returncode, done.json["diff"]["behaviour"]) == (0, "differs")
    assert (done.json["new_suites"], done.json["removed_suites"]) == (["b"], ["a"])
    edit(project / "M.tla", "n * 3", "n *")
    assert run(project, "regress", "HEAD").returncode == 2
    done = run_json(project, "regress", "nowhere")
    assert (done.returncode, done.json["verdict"]) == (2, "error")


def test_a_hand_of_six_cards_and_a_new_layout(tmp_path, commit):
    for folder in "modules/setup", "python_impl":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    commit()
    contracts = tmp_path / "modules/setup/SetupContracts.tla"
    edit(contracts, "HandSize == 5", "HandSize == (* cards *)\n        5")
    edit(contracts, "\\cup", "\\union")
    done = run(tmp_path, "diff", "HEAD:modules/setup/SetupContracts.tla", contracts)
    assert (done.returncode, done.output.splitlines()[-1]) == (0, "No change.")
    edit(contracts, "\n        5", " 6")
    done = run_json(tmp_path, "regress", "HEAD", "setup-steps", "setup-operators")
    diff = done.json["diff"]
    assert (done.returncode, diff["changed"]) == (1, ["HandSize"])
    assert diff["suites"][0]["witnesses"][0]["trace"][-2]["state"]["setup"]["stage"] == "DrawHands"
    assert {caused for _, caused in failures(done)} == {True}
    for said in '"DrawHands"', "setup_standard_next SetupStandardNext differs python_impl":
        assert said in " ".join(done.output.split())


def test_in_a_hook_of_a_linked_worktree_the_change_is_seen(tmp_path, commit):
    """There git sets GIT_DIR, and with that it takes the folder it runs in for the top."""
    files = {"M.tla": module("M", RULES), "Cases.tla": module("Cases", CASES), "rules.py": CODE}
    files |= {"Cases.cfg": "CONSTANT Fee = 1", "pyproject.toml": SUITE.format("a")}
    write(tmp_path / "inner", files)
    commit()
    subprocess.run(["git", "worktree", "add", "linked"], check=True, capture_output=True)
    project = tmp_path / "linked" / "inner"
    edit(project / "M.tla", "n * 2", "n * 3")
    env = {"GIT_DIR": str(tmp_path / ".git" / "worktrees" / "linked")}
    done = run_json(project, "regress", "HEAD", env=env)
    assert done.json["diff"]["changed"] == ["Price"] and not done.json["new_suites"]
