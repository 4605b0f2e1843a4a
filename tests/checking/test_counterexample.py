"""Where the spec violates its own invariant, the code is taken along TLC's path."""

import re
import runpy
import subprocess
import sys

import pytest

from support import module, run_json, write

SPEC = r"""
    EXTENDS Integers
    VARIABLES balance, audits
    Init == balance = 1 /\ audits = 0
    Audit == audits < 1 /\ audits' = audits + 1 /\ UNCHANGED balance
    Withdraw(n) == balance > 0 /\ audits > 0 /\ balance' = balance - n /\ UNCHANGED audits
    Next == Audit \/ \E n \in 1..2 : Withdraw(n)
    Solvent == /\ audits \in 0..1
               /\ balance >= 0
    Safe == audits >= 0 /\ Solvent
    AlwaysSafe == []Safe
    Gentle == [][balance' >= balance - 1]_balance
    Rich == balance > 5
"""
CODE = """
    import os

    class Bank:
        def __init__(self): self.balance, self.audits = 1, 0
        def audit(self): self.audits += 1
        def withdraw(self, n):
            mend = os.environ.get("MEND") if n > self.balance else None
            if mend == "raise": raise LookupError("overdrawn")
            if mend == "crash": raise TypeError("a slip")
            self.balance -= self.balance if mend == "cap" else n
            if mend == "too late": raise LookupError("overdrawn")
        def state(self): return {"balance": self.balance, "audits": self.audits}

    class Refuses(Bank):
        rejects = {"Withdraw": (LookupError,)}

    class HidesAudits(Bank):
        def state(self): return {"balance": self.balance}

    class AuditsByItself(HidesAudits):
        internal = {"Audit"}

    class HidesBalance(Bank):
        def state(self): return {"audits": self.audits}

    class Chooses(Bank):
        def withdraw(self): self.balance -= 1

    class Guards(Bank):
        def withdraw(self, n): self.balance = max(0, self.balance - n)

    class NeverAudits(Bank):
        never = {"Audit"}

    class IsTold(Bank):
        def __init__(self, state): self.balance, self.audits = state["balance"], state["audits"]
"""


def project(folder, config):
    files = {"Bank.tla": module("Bank", SPEC), "Bank.cfg": f"INIT Init NEXT Next {config}"}
    return write(folder, files | {"bank.py": CODE})


def check(folder, config, driver, *options):
    return run_json(
        project(folder, config), "check", "Bank.tla", "--impl", f"bank.py:{driver}", *options
    )


def outcome_of_repro(folder):
    (file,) = (folder / "repro").glob("*.py")
    (test,) = (v for name, v in runpy.run_path(str(file)).items() if name.startswith("test_"))
    try:
        test()
    except pytest.skip.Exception:
        return "skipped"
    except pytest.fail.Exception:
        return "failed"
    return "passed"


@pytest.mark.parametrize(
    ("config", "driver", "conjunct", "after_raising"),
    [
        ("INVARIANT Safe", "Refuses", "balance >= 0", "passed"),
        ("INVARIANT Safe", "AuditsByItself", "balance >= 0", "skipped"),
        ("PROPERTY AlwaysSafe", "HidesAudits", "balance >= 0", "skipped"),
        ("PROPERTY Gentle", "Refuses", "balance' >= balance - 1", "passed"),
    ],
)
def test_a_shared_bug_is_a_mismatch_whose_repro_fails_until_the_code_is_mended(
    tmp_path, monkeypatch, config, driver, conjunct, after_raising
):
    done = check(tmp_path, config, driver, "--repro", "repro")
    (suite,) = done.json["suites"]
    (mismatch,) = suite["mismatches"]
    assert (done.returncode, mismatch["kind"], suite["errors"]) == (1, "invariant", [])
    assert f"both violate the {config.lower().split()[0]} {config.split()[1]}" in done.stdout
    assert (mismatch["trace"][-1]["action"], mismatch["trace"][-1]["args"]) == ("Withdraw", [2])
    assert mismatch["invariant"] == config.split()[1] and ", in the spec:" not in done.stdout
    assert mismatch["actual"]["balance"] == mismatch["trace"][-1]["state"]["balance"]
    assert re.search(rf"\| .*{re.escape(conjunct)}", done.stdout), done.stdout
    expected = {"": "failed", "too late": "failed", "cap": "passed", "crash": "skipped"}
    for mend, outcome in (expected | {"raise": after_raising}).items():
        monkeypatch.setenv("MEND", mend)
        assert outcome_of_repro(tmp_path) == outcome, mend


@pytest.mark.parametrize(
    ("config", "driver", "said", "detail"),
    [
        ("Safe", "Chooses", "makes another choice", "-1 in the spec, and 0 in the code"),
        ("Safe", "Guards", "does not follow it there", "At step 2 of 2, Withdraw(2)"),
        ("Safe", "HidesBalance", "does not show", "have state() give all of balance"),
        ("Safe", "NeverAudits", "never takes Audit", "At step 1 of 2"),
        ("Rich", "IsTold", "which the driver is only given", "balance = 1"),
    ],
)
def test_code_that_does_not_show_the_bug_is_not_blamed(tmp_path, config, driver, said, detail):
    done = check(tmp_path, f"INVARIANT {config}", driver)
    assert done.returncode == 2 and not done.json["suites"][0]["mismatches"]
    assert f"the spec violates its invariant {config}, but" in done.stderr
    assert said in done.stderr and detail in done.stderr, done.stderr


def test_a_worker_of_xdist_replays_the_path_that_the_controller_has_found(tmp_path):
    suite = '[tool.tlaconform.suites.bank]\nspec = "Bank.tla"\nimpl = "bank.py:Bank"\n'
    tests = "from tlaconform.pytest_plugin import suite_tests\ntest_bank = suite_tests('bank')\n"
    write(project(tmp_path, "INVARIANT Safe"), {"pyproject.toml": suite, "test_all.py": tests})
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-n", "1"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1 and "both violate the invariant Safe" in done.stdout, done.stdout
