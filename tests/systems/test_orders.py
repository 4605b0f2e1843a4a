"""The shop agrees with its spec, and the edit that the manual suggests brings in a race."""

from support import ROOT

SHOP = "python_impl/orders/shop.py"
LOCKING = 'database.execute("BEGIN IMMEDIATE")'


def test_the_shop_agrees_under_concurrent_calls(project):
    done = project.check("orders-threads")
    assert done.returncode == 0, done.output
    (suite,) = done.json["suites"]
    assert (suite["states"], suite["schedules"]) == (8, 300)
    assert suite["checked"] == suite["transitions"] == 20


def test_without_its_lock_the_shop_fails_only_under_concurrent_calls(project):
    assert LOCKING in (ROOT / "docs/examples.md").read_text(encoding="utf-8")
    project.edit(SHOP, f"            {LOCKING}\n", "")
    done = project.check("orders-threads")
    assert done.returncode == 1, done.output
    (suite,) = done.json["suites"]
    assert suite["checked"] == suite["transitions"]
    assert {mismatch["kind"] for mismatch in suite["mismatches"]} == {"race"}
