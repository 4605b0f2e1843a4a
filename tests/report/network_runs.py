"""Timelines of nodes on the network, written by hand, and the results that hold them."""

from itertools import count

from tlaconform.checking.results import SuiteResult
from tlaconform.judging.evidence import NodeRun
from tlaconform.judging.mismatch import Mismatch
from tlaconform.project.suite import Suite
from tlaconform.scheduling.timeline import CLOCK, SPEC, THE_NETWORK, Entry, Place
from tlaconform.statespace.calls import Step

MARKUP = "</svg><script>alert(\"x\")</script>' onload='"


class Run:
    def __init__(self, *nodes):
        self.nodes, self.entries, self.trace, self.faults = nodes, [], [], []
        self.initial = {"term": 0, "msgs": frozenset()}
        self._numbers, self._packets = count(1), {}
        for node in nodes:
            self.does(node, "starts")
            self.does(node, "waits")

    def does(self, node, what, text=""):
        self.entries.append(Entry(f"node {node}", what, text=text))

    def send(self, sender, receiver, text):
        number, peers = next(self._numbers), (f"node {receiver}",) if receiver else ()
        self._packets[number] = sender, receiver, text
        place = Place("peer.py", 12) if text.startswith("[") else Place()
        self.entries.append(Entry(f"node {sender}", "sends", place, text, number, peers))
        return number

    def receive(self, number):
        sender, receiver, text = self._packets[number]
        peers = (f"node {sender}",)
        self.entries.append(Entry(f"node {receiver}", "receives", Place(), text, number, peers))

    def deliver(self, sender, receiver, text):
        number = self.send(sender, receiver, text)
        self.does(sender, "waits")
        self.receive(number)

    def network(self, what, packet=0, text="", peers=()):
        self.entries.append(Entry(THE_NETWORK, what, text=text, packet=packet, peers=peers))

    def passes(self, seconds):
        self.entries.append(Entry(CLOCK, "passes", text=repr(seconds)))

    def takes(self, call, **changes):
        before = self.trace[-1].state if self.trace else self.initial
        self.trace.append(Step(call.partition("(")[0], state=before | changes))
        self.entries.append(Entry(SPEC, "takes", text=call))

    def fails(self, text="no step explains this"):
        self.entries.append(Entry(SPEC, "explains", text=text))
        return self

    def heartbeats(self, rounds, *, down=()):
        """The first node sends one to each other every 0.1 s. All tick in between."""
        leader, *others = self.nodes
        for _ in range(rounds):
            self.passes(0.05)
            for node in self.nodes:
                self.does(node, "wakes")
                self.does(node, "waits")
            self.passes(0.05)
            self.does(leader, "wakes")
            beats = {node: self.send(leader, node, '[type |-> "beat"]') for node in others}
            self.does(leader, "waits")
            for node, number in beats.items():
                if node in down:
                    self.network("loses", number, "at the partition")
                    continue
                self.receive(number)
                self.deliver(node, leader, '[type |-> "ok"]')
                self.does(leader, "waits")

    def result(self):
        run = NodeRun(
            ids=self.nodes,
            start=self.initial,
            last_node=self.nodes[0],
            ends_in_crash_step=False,
            schedule="",
            forbidden=(),
            is_forbidden_anywhere=False,
            crashes=sum(entry.what == "is killed" for entry in self.entries),
            switches=0,
            stalls=(),
            faults=tuple(self.faults),
            found_after=1,
        )
        mismatch = Mismatch(
            kind="state",
            action="Next",
            initial=self.initial,
            trace=tuple(self.trace),
            timeline=tuple(self.entries),
            node_run=run,
        )
        suite = Suite(name="peers", settings=None, impl="peers")
        return SuiteResult(suite=suite, mismatches=[mismatch])


def with_every_fault():
    run = Run("a", "b", "c")
    run.faults = ["loss", "duplicate", "delay", "partition", "reset"]
    run.deliver("a", "b", "connect")
    run.deliver("b", "a", "accept")
    run.does("a", "waits")
    run.passes(0.25)
    run.does("a", "wakes")
    to_a, to_b, to_c = (run.send("a", node, '[bal |-> 1, type |-> "ask"]') for node in "abc")
    run.does("a", "waits")
    run.takes('Ask("a")', term=1, msgs=frozenset({"ask"}))
    run.network("loses", to_c)
    run.network("duplicates", to_b)
    run.receive(to_a)
    run.does("a", "waits")
    run.receive(to_b)
    run.does("b", "does", "writes vote.json")
    vote = run.send("b", "a", '[bal |-> 1, type |-> "vote"]')
    run.takes('Vote("b")', msgs=frozenset({"ask", "vote"}))
    run.does("b", "is killed")
    run.network("delays", vote, "by 0.35 s")
    run.network("is cut off", text="node c", peers=("node c",))
    run.passes(0.35)
    run.receive(vote)
    run.network("loses", run.send("a", "c", '[type |-> "won"]'), "at the partition")
    run.does("a", "waits")
    run.network("is joined")
    run.does("b", "starts")
    run.network("resets", run.send("b", "c", '[type |-> "hello"]'))
    run.entries.append(Entry("node b", "receives", text="reset", packet=99, peers=("node c",)))
    run.send("b", "", '[type |-> "anyone"]')
    run.does("b", "waits")
    run.receive(to_b)
    run.send("b", "a", '[bal |-> 1, type |-> "veto"]')
    return run.fails()


def long_election(nodes="abcde", terms=4, rounds=35):
    """Only invariants are judged. Its one partition is near the start."""
    run = Run(*nodes)
    first, second, *_ = nodes
    run.faults = ["partition"]
    run.heartbeats(rounds)
    run.network("is cut off", text=f"node {second}", peers=(f"node {second}",))
    run.heartbeats(rounds, down=[second])
    run.network("is joined")
    for term in range(1, terms + 1):
        run.does(second, "wakes")
        ask = f'[last_index |-> 4, last_term |-> 1, term |-> {term}, type |-> "request_vote"]'
        asks = {node: run.send(second, node, ask) for node in nodes if node != second}
        run.does(second, "waits")
        run.does(second, "shows", f'term["{second}"] = {term}, role["{second}"] = "candidate"')
        for node, number in asks.items():
            run.receive(number)
            run.does(node, "waits")
            run.does(node, "shows", f'term["{node}"] = {term}')
        run.heartbeats(rounds)
    run.deliver(first, second, '[term |-> 1, type |-> "vote"]')
    run.does(second, "shows", f'role["{second}"] = "leader"')
    return run.fails("violates ElectionSafety")


def with_markup():
    run = Run("a", MARKUP)
    run.deliver("a", MARKUP, f"[\x1b[2J\n::error::{MARKUP}]")
    run.takes(MARKUP, term=MARKUP)
    run.network("is cut off", peers=(f"node {MARKUP}",))
    run.send(MARKUP, "a", MARKUP)
    run.does(MARKUP, "shows", MARKUP)
    return run.fails()
