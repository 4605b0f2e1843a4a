"""The inputs of the tests of crashes, and what they ask of a result."""

from support import ROOT

DATA = ROOT / "tests/data/crashes"


def impl_of(driver):
    return f"{DATA / 'stores.py'}:{driver}"


def crash_of(suite):
    """The first mismatch, which must be a crash."""
    assert not suite["errors"], suite["errors"]
    assert {mismatch["kind"] for mismatch in suite["mismatches"]} == {"crash"}
    return suite["mismatches"][0]


def deaths(mismatch):
    return [entry for entry in mismatch["timeline"] if entry["event"] == "is killed"]
