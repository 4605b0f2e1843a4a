"""The lock server agrees with its spec, and each edit that the manual suggests is caught."""

import pytest

from benchmarks.network.faults import FAULTS, PROTOCOL
from support import ROOT

# The nodes that may be blamed, and a run that fails. A search may take hundreds to find one,
# and goes on from these if they no longer fail.
FAILURES = {
    "grants-an-old-request": (["server"], "a9a3bfd1/long:2-0f1u12"),
    "takes-an-old-grant": (["a", "b"], "cbdc33bf:1-0f2d2.9617"),
    "stops-asking": (["a", "b"], "c042c3b1:2-2f1o,0-0f2o,0-1f2o,2-3f0o"),
    "grants-before-saving": (["server"], "f889bb20:2-4c"),
    "frees-any-lock": (["server"], "76de254f/long:0-2c"),
}


def test_the_lock_server_agrees_through_faults_and_crashes(project):
    done = project.check("lockserver-nodes", "--schedules", 16)
    assert done.returncode == 0, done.output
    (suite,) = done.json["suites"]
    assert (suite["states"], suite["schedules"]) == (403, 16) and suite["crashes"] > 0
    taken = {row["name"] for row in suite["coverage"] if row["checked"]}
    assert taken == {"Acquire", "Grant", "Enter", "Release", "Free", "Crash"}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_of_the_manual_is_found(project, name):
    assert f"`{name}`" in (ROOT / "docs/examples.md").read_text(encoding="utf-8")
    nodes, run = FAILURES[name]
    project.edit(PROTOCOL, *FAULTS[name])
    done = project.check("lockserver-nodes", "--schedules=8000", f"--only=schedule@6fba3963/{run}")
    assert done.returncode == 1, done.output
    heading = "MISMATCH node {}: the nodes show what no behaviour of the spec does"
    assert done.stdout.splitlines()[0] in map(heading.format, nodes)
