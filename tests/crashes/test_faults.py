"""Each kind of fault that a crash brings out is found, and the mended code agrees."""

from contextlib import ExitStack

import pytest

from benchmarks.servers import NotInstalled, servers
from concurrency_support import agrees, kinds
from crashes_support import crash_of, deaths


@pytest.mark.parametrize(
    ("spec", "driver"),
    [
        ("Bank", "Sqlite"),
        ("Bank", "Undoing"),
        ("Count", "TornLog"),
        ("Cache", "Cache"),
        ("Cache", "WriteBehind"),
    ],
)
def test_the_fault_is_found_and_the_mended_code_agrees(check, spec, driver):
    assert crash_of(check(spec, driver, faulty=True))
    suite = check(spec, driver)
    assert agrees(suite)
    assert suite["crashes"]


@pytest.mark.parametrize(("driver", "server"), [("Redis", "redis"), ("Postgres", "postgres")])
def test_the_process_dies_between_two_requests_to_a_server(check, driver, server):
    pytest.importorskip("redis" if server == "redis" else "psycopg")
    with ExitStack() as stack:
        try:
            stack.enter_context(servers([server]))
        except NotInstalled as error:
            pytest.skip(str(error))
        assert "target" in crash_of(check("Bank", driver, faulty=True))["crash"]["source"]
        assert agrees(check("Bank", driver))


@pytest.mark.parametrize(
    ("driver", "source"),
    [
        ("Script", "self.db.executescript("),
        ("Mapped", 'self.coins["ab".index(target)] += 1'),
        ("Aiosqlite", 'await db.execute("UPDATE coins SET n = n + 1 WHERE name = ?", target)'),
    ],
)
def test_the_report_has_the_users_line_whoever_does_the_writing(check, driver, source):
    assert crash_of(check("Bank", driver))["crash"]["source"] == source


def test_damage_that_shows_later_is_reported_with_the_crash_that_did_it(check):
    mismatch = crash_of(check("Count", "TornLog", faulty=True))
    assert [step.get("killed", False) for step in mismatch["trace"]][:3] == [True, False, True]
    assert mismatch["crash"]["source"] == r'self.log.write(b"%d\n" % self.count)'


def test_state_does_not_save_a_write_by_flushing_it(check):
    assert crash_of(check("Count", "Unflushed"))["crash"]["then"] == "state"


def test_a_fault_that_takes_two_crashes_is_shown_with_two(check):
    mismatch = crash_of(check("Count", "CarelessRepair"))
    assert len(deaths(mismatch)) == len(mismatch["trace"]) == 2


def test_a_walk_finds_a_rare_call_and_its_other_crashes_are_shrunk_away(check):
    mismatch = crash_of(check("Count", "RareCompaction", walks=1))
    assert (len(deaths(mismatch)), len(mismatch["trace"])) == (1, 5)


def test_a_recovery_that_waits_for_a_dead_process_is_a_mismatch(check):
    assert crash_of(check("Count", "StaleLock"))["crash"]["then"] == "stuck"


def test_a_hidden_variable_that_is_lost_shows_in_a_later_result(check):
    assert crash_of(check("Count", "Tickets"))["crash"]["then"] == "returned"


def test_a_fault_that_needs_no_crash_is_not_blamed_on_one(check):
    assert kinds(check("Count", "Miscounting", walks=1)) == {"state"}


def test_calls_in_which_the_spec_never_allows_a_crash_are_listed_as_not_checked(check):
    suite = check("Dirty", "Cache", faulty=True, strict=True)
    assert "the process never dies in Flush" in str(suite)
