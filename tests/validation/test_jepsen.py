"""Runs of real clients against etcd get the verdicts that Porcupine gives them."""

from logs_support import searcher
from support import run_json

RETURNS = ("Read=value", "Cas=value = old")


def test_each_run_gets_the_verdict_in_its_name(shared):
    logs = sorted((shared / "jepsen-etcd").glob("*.jsonl"))
    with searcher(shared / "jepsen-etcd" / "Register.tla", returns=RETURNS) as allows:
        verdicts = ["allowed" if allows([log]) else "refused" for log in logs]
    assert verdicts == [log.name.partition("-")[0] for log in logs]
    assert len(logs) == 26


def test_a_stale_read_is_named(shared, tmp_path):
    folder, options = shared / "jepsen-etcd", [f"--returns={each}" for each in RETURNS]
    done = run_json(
        tmp_path, "validate", folder / "refused-000.jsonl", folder / "Register.tla", *options
    )
    failure = done.json["unexplained"]
    assert (done.returncode, failure["line"], failure["kind"]) == (1, 44, "returned")
    assert failure["differences"] == [{"path": "result", "expected": 0, "actual": 2}]
    assert len(done.json["order"]) == done.json["checked"]
