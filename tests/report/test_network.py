"""What the terminal, the page and the JSON keep of a run of nodes on the network."""

import re

import pytest

from report.network_runs import Run, long_election, with_every_fault, with_markup
from tlaconform.report.content.suites import suites_document
from tlaconform.report.data import results_data
from tlaconform.report.document import View
from tlaconform.report.html.pages import MAX_BYTES, page
from tlaconform.report.terminal import document_text
from tlaconform.report.timelines import columns


def lines_of(run):
    """The short form, with single blanks."""
    return [" ".join(line.split()) for line in columns(run.entries)]


def test_a_message_has_one_line_with_the_step_that_it_leads_to():
    assert lines_of(with_every_fault()) == [
        "a starts",
        "b starts",
        "c starts",
        '0.250 s a wakes on a timer Ask("a")',
        'a -> c LOST: [bal |-> 1, type |-> "ask"]',
        'a -> b DUPLICATED: [bal |-> 1, type |-> "ask"]',
        'a -> a [bal |-> 1, type |-> "ask"]',
        'a -> b [bal |-> 1, type |-> "ask"] Vote("b")',
        "b is killed",
        'b -> a DELAYED by 0.35 s: [bal |-> 1, type |-> "vote"]',
        "the network cuts off c",
        '0.600 s b -> a [bal |-> 1, type |-> "vote"]',
        'a -> c LOST at the partition: [type |-> "won"]',
        "the network is whole again",
        "b restarts",
        'b -> c RESET: [type |-> "hello"]',
        "c -> b reset",
        'a -> b [bal |-> 1, type |-> "ask"]',
        'b sends to a: [bal |-> 1, type |-> "veto"] at peer.py:12',
        "^ no step explains this",
    ]


@pytest.mark.parametrize("nodes", ["ab", "abcde", [f"localhost:432{n}" for n in range(7)]])
def test_the_short_form_of_a_long_run_keeps_the_faults_and_the_end(nodes):
    text = document_text(suites_document([long_election(nodes, 12, 12).result()]), View.BRIEF)
    heading, *lines = re.search(r"(?m)^  timeline.*\n(    .*\n)+", text)[0].splitlines()
    assert heading == f"  timeline ({len(nodes)} nodes, 0 crashes, 1 partition, 0 switches):"
    assert len(lines) <= 28 and max(map(len, lines)) <= 100
    assert "1.200 s" in lines[0] and lines[0].endswith(f"the network cuts off {nodes[1]}")
    assert lines[-2].endswith("^ violates ElectionSafety")
    assert re.match(r" +left out as routine: [\d,]+ messages \(12 lost\), \d+ timers", lines[-1])


def test_all_faults_are_kept_however_many_they_are():
    run = Run("a", "b")
    for _ in range(40):
        run.network("loses", run.send("a", "b", "[n |-> 1]"))
        run.heartbeats(3)
    assert sum("LOST" in line for line in lines_of(run.fails())) == 40


def test_many_delays_are_only_counted():
    run = Run("a", "b")
    for _ in range(40):
        run.network("delays", run.send("a", "b", "[n |-> 1]"))
    assert len(lines := lines_of(run)) <= 28 and re.search(r"\(\d\d delayed\)", lines[-1])


def test_a_step_does_not_move_above_an_earlier_one():
    run = Run("a", "b")
    run.deliver("b", "a", "[n |-> 1]")
    run.does("b", "wakes")
    run.takes("First")
    run.send("a", "b", "[n |-> 2]")
    run.takes("Second")
    assert lines_of(run)[2:] == [
        "b -> a [n |-> 1]",
        "b wakes on a timer First",
        "a sends to b: [n |-> 2] Second",
    ]


def test_a_timer_is_shown_only_if_it_leads_to_something():
    run = Run("a", "b")
    run.deliver("a", "b", "[n |-> 1]")
    for _ in range(100):
        run.passes(0.05)
        run.does("a", "wakes")
        run.does("a", "waits")
    run.does("a", "shows", "term = 2")
    run.passes(1)
    assert lines_of(run.fails())[3:] == [
        "5.000 s a wakes on a timer term = 2",
        "6.000 s time passes",
        "^ no step explains this",
    ]


def test_one_stall_has_one_line():
    run = Run("a", "b")
    for _ in range(3):
        run.does("b", "is stalled")
        run.passes(1)
        run.send("a", "b", "[n |-> 1]")
    assert lines_of(run.fails()).count("b is stalled") == 1


def test_a_long_record_loses_whole_fields_from_its_middle():
    run = Run("a", "b")
    fields = "".join(f"field{number} |-> {number}, " for number in range(9))
    run.deliver("a", "b", f'[{fields}type |-> "ask"]')
    assert re.fullmatch(r'a -> b \[(field\d \|-> \d, )+\.\.\., type \|-> "ask"]', lines_of(run)[-1])


def test_a_message_gives_the_terminal_no_command():
    lines = columns(with_markup().entries)
    assert all(line.isprintable() and not line.lstrip().startswith("::") for line in lines)
    assert any(r"\x1b[2J" in line for line in lines)


def test_a_run_without_packets_has_a_table_with_each_poll_that_changes_something():
    run = Run("a", "b")
    for term in range(3):
        run.does("a", "sends", "SELECT 1")
        run.does("a", "waits")
        run.does("a", "shows", f"term = {term}")
    lines = lines_of(run.fails())
    assert lines[0] == "node a | node b | the spec"
    assert [sum(word in line for line in lines) for word in ("SELECT", "shows")] == [3, 3]


def test_the_page_folds_routine_and_adds_up_its_time():
    run = long_election()
    markup = page(suites_document([run.result()]))
    assert len(run.entries) > 5000 and markup.count('<div class="row ') < 60
    assert "routine: 245 messages (35 lost), 35 timers in 3.4 s" in markup


def test_the_page_of_thousands_of_steps_stays_small_and_has_the_last_states():
    run = Run("a", "b")
    for term in range(1, 2000):
        run.deliver("a", "b", f"[term |-> {term}]")
        run.takes(f"Learn({term})", term=term)
        run.does("b", "waits")
    markup = page(suites_document([run.fails().result()]))
    assert len(markup.encode()) < MAX_BYTES / 4
    assert "<summary><b>Learn(1999)</b> <span>term = 1999</span>" in markup
    assert re.search(r"left out: [\d,]+ messages, 1,\d+ steps", markup)


def test_the_json_has_packets_peers_and_faults():
    (mismatch,) = results_data([with_every_fault().result()])["suites"][0]["mismatches"]
    events = {event["event"]: event for event in reversed(mismatch["timeline"])}
    assert (events["sends"]["packet"], events["sends"]["peers"]) == (1, ["node b"])
    assert "peers" not in events["loses"] and "packet" not in events["is cut off"]
    assert mismatch["run"]["faults"] == ["loss", "duplicate", "delay", "partition", "reset"]


def test_a_cut_leaves_no_part_of_an_item():
    run = Run("a", "b")
    run.deliver("b", "a", '[src |-> "b", term |-> 1, type |-> "request for a vote"]')
    run.does("a", "shows", 'term.a = 0, role.a = "follower", voted.a = "none"')
    assert lines_of(run)[-1].endswith('term.a = 0, ..., voted.a = "none"')


def test_what_tcp_sends_by_itself_is_told_in_words():
    run = Run("a", "b", "c")
    run.network("loses", run.send("a", "b", "end"), "as its receiver is down")
    run.send("a", "b", "connect")
    run.send("a", "c", "connect")
    assert lines_of(run.fails())[3:] == ["a connects to b, c", "^ no step explains this"]
