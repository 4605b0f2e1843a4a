"""A small spec for tests of logs, and a way to decide many runs with one TLC."""

import json
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial

from support import module, write
from tlaconform.actions.machine import Machine
from tlaconform.driving.declared import declared_by
from tlaconform.explore.properties import Check
from tlaconform.judging.search import Search
from tlaconform.project.model import Model
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.validation.decision import Decider
from tlaconform.validation.limits import Limits
from tlaconform.validation.loaded import LoadedSpec
from tlaconform.validation.ordering import order_of
from tlaconform.validation.reading import read_logs

MAIL = """
    EXTENDS Naturals, Sequences
    CONSTANT Nodes
    VARIABLES sent, wire, inbox
    Init == sent = [n \\in Nodes |-> 0] /\\ wire = <<>> /\\ inbox = <<>>
    Send(n) == /\\ sent' = [sent EXCEPT ![n] = @ + 1]
               /\\ wire' = Append(wire, [fromNode |-> n])
               /\\ UNCHANGED inbox
    Deliver == /\\ wire # <<>>
               /\\ inbox' = Append(inbox, Head(wire)) /\\ wire' = Tail(wire)
               /\\ UNCHANGED sent
    Read == inbox # <<>> /\\ inbox' = Tail(inbox) /\\ UNCHANGED <<sent, wire>>
    Next == Deliver \\/ Read \\/ \\E n \\in Nodes : Send(n)
    Natural == \\A n \\in Nodes : sent[n] \\in Nat
    Modest == \\A n \\in Nodes : sent[n] <= 2
"""
MAIL_CONFIG = "CONSTANT Nodes = {n1, n2} INIT Init NEXT Next INVARIANTS Natural Modest"
MAIL_OPTIONS = {"returns": ("Read=Head(inbox).fromNode",), "internal": ("Deliver",)}
MAIL_FLAGS = ["--returns", *MAIL_OPTIONS["returns"], "--internal", "Deliver"]


def write_mail(folder):
    return write(folder, {"Mail.tla": module("Mail", MAIL), "Mail.cfg": MAIL_CONFIG})


def write_logs(folder, **logs):
    """Write each list of lines as NAME.jsonl, and give the paths."""
    for name, lines in logs.items():
        texts = (each if isinstance(each, str) else json.dumps(each) + "\n" for each in lines)
        (folder / f"{name}.jsonl").write_text("".join(texts))
    return [folder / f"{name}.jsonl" for name in logs]


def send(node, **keys):
    return {"action": "Send", "args": [node], **keys}


def read(node, **keys):
    return {"action": "Read", "result": node, **keys}


@contextmanager
def searcher(spec, *, is_plain=False, named_choices=(), **options):
    """Gives a function that says whether the spec allows some logs, without saying why not.

    The plain search has no reductions, and TLC goes through all of each set for it.
    """
    suite = Suite(name="", settings=Settings(spec=spec), impl="", **options)
    model, declarations = Model(suite.settings), declared_by(suite)
    machine = Machine(
        model,
        offers=True,
        narrows=not is_plain,
        declarations=declarations,
        named_choices=named_choices,
    )

    def allows(files, skew=0):
        logs = read_logs(replace(suite, logs=tuple(files)), machine, lambda *_: None).logs
        limits = Limits(600, time.monotonic() + 600, 1_000_000, lambda *_: None)
        order = order_of(logs, skew)
        if not is_plain:
            return Decider(loaded, logs, limits).has_explanation(order, limits)
        rules = loaded.rules(limits, (), tlc_checks=False)
        search = PlainSearch(rules, order, loaded.demands)
        return any(search.explanations(order.start, rules.space.initial))

    with LoadedSpec(machine, [], invariants=suite.invariants, max_internal=100) as loaded:
        yield allows


class PlainSearch(Search):
    def __init__(self, rules, order, demands):
        super().__init__(rules, order)
        self.after = cache(partial(demands.after, rules.space, frozenset()))

    def _admits(self, source, node):
        return not isinstance(self.after(source and source.state, node.state), Check)
