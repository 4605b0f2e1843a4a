"""The workers agree with their spec, and each edit that the manual suggests is caught."""

import pytest

from support import ROOT

WORKER = "python_impl/workers/worker.py"


def test_the_workers_agree_through_crashes(project):
    done = project.check("workers-nodes", "--schedules", 60)
    assert done.returncode == 0, done.output
    (suite,) = done.json["suites"]
    assert suite["schedules"] == 60 and suite["crashes"] > 10
    taken = {row["name"] for row in suite["coverage"] if row["checked"]}
    assert taken >= {"Claim", "Finish", "Expire", "Crash"}


@pytest.mark.parametrize(
    ("in_manual", "old", "new", "stalls", "rule"),
    [
        (" AND status = 'queued'", " AND status = 'queued'", "", 0, 'status[j] = "queued"'),
        ("attempts >= ?", "attempts = ?", "attempts >= ?", 1, r"\in holding[w]"),
        ("self.db.commit()", "if marked", "self.db.commit()\n            if marked", 0, "results"),
    ],
)
def test_a_fault_of_the_manual_is_found_with_its_rule(project, in_manual, old, new, stalls, rule):
    assert f"`{in_manual}`" in (ROOT / "docs/examples.md").read_text(encoding="utf-8")
    project.edit(WORKER, old, new)
    done = project.check("workers-nodes", "--schedules", 800)
    assert done.returncode == 1, done.output
    assert bool(done.json["suites"][0]["mismatches"][0]["run"]["stalls"]) == bool(stalls)
    assert rule in done.stdout.partition("why:")[2]
