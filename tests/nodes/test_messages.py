"""What a node sends must be among the spec's messages, however the spec keeps those."""

import itertools
import json
import time

import pytest

from nodes_support import ADDRESS, OverUdp, having, udp, verdicts
from support import module, write

# Each has the initial value of `wire`, and its value once `from` has sent `m` to `to`.
WIRES = {
    "a set": ("{}", r"wire \cup {m}"),
    "a bag": ("<<>>", "(m :> 1) @@ wire"),
    "a queue": ("<<>>", "Append(wire, m)"),
    "inboxes": (r"[n \in Nodes |-> <<>>]", "[wire EXCEPT ![to] = Append(@, m)]"),
    "channels": (
        r"[n \in Nodes |-> [o \in Nodes |-> <<>>]]",
        "[wire EXCEPT ![from][to] = Append(@, m)]",
    ),
    "pairs": (r"[p \in Nodes \X Nodes |-> {}]", r"[wire EXCEPT ![from, to] = @ \cup {m}]"),
}


def greeting_spec(folder, wire):
    initial, sent = WIRES[wire]
    text = rf"""
        EXTENDS Naturals, Sequences, TLC
        CONSTANTS a, b, c, Hello
        VARIABLES wire, count
        Nodes == {{a, b, c}}
        Sent(from, to, m) == {sent}
        Init == wire = {initial} /\ count = 0
        Next == /\ count < 2 /\ count' = count + 1
                /\ wire' = Sent(a, b, [msgKind |-> Hello, n |-> count, note |-> "any"])
    """
    config = "CONSTANTS a = a b = b c = c Hello = Hello\nINIT Init\nNEXT Next\n"
    return write(folder, {"Greet.tla": module("Greet", text), "Greet.cfg": config}) / "Greet.tla"


@pytest.fixture(scope="module")
def greetings(tmp_path_factory):
    return {wire: greeting_spec(tmp_path_factory.mktemp("greet"), wire) for wire in WIRES}


class Greets:
    nodes, messages = "Nodes", "wire"
    address, numbers, receiver, note = ADDRESS, (0, 1), "b", "any"

    def node(self, id: str):
        sock = udp(self.address[id])
        for number in self.numbers if id == "a" else ():
            sock.sendto(b"noise", self.address["c"])
            sock.sendto(b"%d" % number, self.address[self.receiver])
        time.sleep(1)

    def message(self, sender, receiver, data):
        assert sender == "a"
        if data != b"noise":
            return {"msgKind": "Hello", "n": int(data), "note": self.note}


@pytest.mark.parametrize("wire", WIRES)
def test_a_record_that_the_spec_lacks_is_a_mismatch(check, greetings, wire):
    assert verdicts(check(Greets, greetings[wire], schedules=8)) == []
    (mismatch,) = check(having(Greets, numbers=(0, 5)), greetings[wire])["mismatches"]
    assert (mismatch["path"], mismatch["actual"]) == ("the message.n", 5)


@pytest.mark.parametrize("wire", ["inboxes", "channels", "pairs"])
def test_a_message_to_the_wrong_node_is_a_mismatch(check, greetings, wire):
    assert verdicts(check(having(Greets, receiver="c"), greetings[wire])) == ["state"]


def test_sends_are_judged_though_each_run_has_other_ports(check, greetings):
    class OnNewPorts(Greets):
        ports = itertools.count(2000)

        def __init__(self):
            self.address = {name: ("127.0.0.1", next(self.ports)) for name in "abc"}

    assert verdicts(check(OnNewPorts, greetings["a set"], schedules=8)) == []
    assert verdicts(check(having(OnNewPorts, numbers=(5,)), greetings["a set"])) == ["state"]


def test_the_spec_may_hold_more_than_was_sent(check, greetings):
    assert verdicts(check(having(Greets, numbers=(1,)), greetings["a set"], schedules=8)) == []


def test_a_field_of_the_messages_can_be_ignored(check, greetings):
    driver, spec = having(Greets, note="other"), greetings["a set"]
    assert verdicts(check(driver, spec)) == ["state"]
    assert verdicts(check(driver, spec, schedules=8, ignore=["wire[*].note"])) == []


def test_a_misnamed_field_is_marked_at_its_send_and_set_against_the_next_record(check):
    class Misnames(OverUdp):
        messages = "wire"

        def message(self, sender, receiver, data):
            return {"number": 2} if data == b"02" else None

    (mismatch,) = check(Misnames, "Stream", schedules=1)["mismatches"]
    *_, sent, mark = mismatch["timeline"]
    assert (sent["text"], mark["event"]) == ("[number |-> 2]", "explains")
    assert (mismatch["path"], mismatch["expected"]) == ("the message.n", 2)


def test_a_step_that_comes_too_early_is_blamed_on_its_guard(check, tmp_path):
    text = r"""
        VARIABLES phase, wire
        Init == phase = "new" /\ wire = {}
        Prepare == phase' = "ready" /\ UNCHANGED wire
        Vote == phase = "ready" /\ wire' = {"yes"} /\ UNCHANGED phase
        Next == Prepare \/ Vote
    """
    write(tmp_path, {"Vote.tla": module("Vote", text), "Vote.cfg": "INIT Init\nNEXT Next\n"})
    members = {"state": lambda _: {"phase": "new"}, "message": lambda *_: "yes"}
    driver = having(OverUdp, messages="wire", node_state=lambda *_: {}, **members)
    (mismatch,) = check(driver, tmp_path / "Vote.tla", schedules=1)["mismatches"]
    assert mismatch["why"][-1]["text"] == 'phase = "ready"'
    assert mismatch["timeline"][-2]["text"] == 'phase = "new"'  # it is wrong, though not new


def test_one_send_may_have_several_records(check, greetings):
    def message(self, sender, receiver, data):
        for number in range(3) if data != b"noise" else ():
            yield {"msgKind": "Hello", "n": number, "note": "any"}

    (mismatch,) = check(having(Greets, message=message), greetings["a set"])["mismatches"]
    assert mismatch["actual"] == 2


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"messages": "wires"}, "`messages` names wires, and the spec has no such variable"),
        ({"messages": None}, "nothing says where they belong"),
        ({"message": None}, "nothing says what a send means"),
        ({"message": lambda *_: 1 / 0}, "message() raises ZeroDivisionError"),
        ({"message": lambda *_: 0.5}, "in what message() gives"),
        ({"message": lambda *_: None}, "nothing was compared"),
    ],
)
def test_a_driver_that_cannot_tell_its_messages_is_an_error(check, greetings, members, words):
    (error,) = check(having(Greets, **members), greetings["a set"], schedules=8)["errors"]
    assert words in error["message"]


class Offers:
    """Each node offers ever higher numbers, for ever, from a set that TLC cannot list."""

    nodes, messages = ("a", "b"), "wire"
    seen = 0

    def node(self, id):
        (sock := udp(ADDRESS[id])).settimeout(1)
        for number in range(10 + (id == "a"), 17, 2):
            self.tell(sock, kind="offer", n=number)
            try:
                while message := json.loads(sock.recv(99)):
                    if message["kind"] == "offer" and self.accepts(message["n"]):
                        self.seen = message["n"]
                        self.tell(sock, kind="accept", n=self.seen, by=id)
            except TimeoutError:
                pass

    def accepts(self, number):
        return number > self.seen

    def tell(self, sock, **message):
        for name in self.nodes:
            sock.sendto(json.dumps(message).encode(), ADDRESS[name])

    def node_state(self, id):
        return {f"seen[{id}]": self.seen}

    def message(self, sender, receiver, data):
        return json.loads(data)


def test_tlc_follows_nodes_through_an_endless_model(check):
    suite = check(Offers, "Tickets", schedules=16)
    assert verdicts(suite) == []
    assert any("n \\in Nat other than 0" in line for line in suite["not_checked"])


def test_a_fault_is_refuted_in_an_endless_model(check):
    (mismatch,) = check(having(Offers, accepts=lambda *_: True), "Tickets")["mismatches"]
    assert mismatch["kind"] == "state" and not mismatch["run"]["faults"]


def test_steps_for_messages_that_the_driver_hides_raise_no_alarm(check):
    def message(self, sender, receiver, data):
        return record if (record := json.loads(data))["kind"] == "accept" else None

    assert verdicts(check(having(Offers, message=message), "Tickets", schedules=16)) == []
